import asyncio
import pickle
import threading

import pytest

from grounding_core import Review
from grounding_core.review import Reply, is_reviewing
from grounding_core.review.cache import RecentReviews
from tests.review.support import (
    CONTRADICTION,
    SOURCE,
    Script,
    claim,
    drop_reasons,
    reply,
    report_of,
    reviewer,
)

FOUND = reply(CONTRADICTION)


@pytest.mark.parametrize(
    "text",
    [
        FOUND,
        f"```json\n{FOUND}\n```",
        f"Sure {{happy}} to help!\n```\n{FOUND}\n```\nAnything else?",
        f'<think>Perhaps {{"findings": [{{"kind"</think>\n{FOUND}',
        f'<think>Perhaps {{"findings": [{{"kind"</think>Here it is: {FOUND}',
        f"{reply()} Wait, no: {FOUND}",
        f"I cannot confirm all of it. {FOUND}",
        f'{{"summary": "One fault.", {FOUND[1:]}',
        FOUND.removeprefix('{"findings": ').removesuffix("}"),
        FOUND.replace("Delivery is", "Delivery\nis"),
    ],
)
def test_json_is_read_out_of_fences_and_chatter(text):
    report = reviewer(Script(text)).review(report_of())
    assert (report.verdict, report.review.calls) == ("ungrounded", 1)


UNREADABLE = [
    "",
    "Looks good to me.",
    "{}",
    '{"findings": null}',
    '{"findings": [',
    FOUND[:-10],
    f"{reply()} or rather {FOUND[:-10]}",
    f"<think>Perhaps {reply()}",
    reply({"verdict": "bad"}),
    "[" * 20_000,
    '{"findings": ' + "[" * 20_000,
    '{"findings": [' + "9" * 20_000 + "]}",
    Reply(reply(), stop_reason="length"),
]


@pytest.mark.parametrize("text", UNREADABLE, ids=range(len(UNREADABLE)))
def test_unreadable_reply_gets_one_repair_and_is_no_approval(text):
    before = report_of(claims=[claim("free", "unverified")])
    script = Script(text)
    after = reviewer(script).review(before)
    assert (after.review.failure, after.review.calls) == ("unreadable_reply", 2)
    assert after.claims == before.claims
    assert "could not be read" in script.prompts[1]


def test_repair_can_succeed_and_tokens_add_up():
    script = Script(Reply("Hm.", None, 100, 2), Reply(FOUND, "claude-opus-4", 120, 30))
    review = reviewer(script).review(report_of()).review
    assert (review.failure, review.detail, review.model) == (None, None, "claude-opus-4")
    assert (review.calls, review.input_tokens, review.output_tokens) == (2, 220, 32)


def test_one_malformed_finding_does_not_lose_the_others():
    report = reviewer(Script(reply("oops", CONTRADICTION))).review(report_of())
    assert (report.verdict, drop_reasons(report)) == ("ungrounded", ["malformed"])


class RateLimitError(Exception):
    pass


@pytest.mark.parametrize(
    ("given", "failure"),
    [
        (RateLimitError("slow down"), "rate_limited"),
        (TimeoutError(), "timeout"),
        (ConnectionError("down"), "error"),
        (None, "error"),
        ("I’m sorry, but I can’t help with that.", "refused"),
        (f"I cannot review this. {reply()}", "refused"),
        (Reply("", stop_reason="content_filter"), "refused"),
        (Reply("", stop_reason="RECITATION"), "refused"),
    ],
)
async def test_failure_leaves_the_rules_verdict(given, failure, caplog):
    before = report_of(claims=[claim("free", "unverified")])
    failing = reviewer(Script(given))
    for after in (failing.review(before), await failing.areview(before)):
        assert (after.review.failure, after.review.calls) == (failure, 1)
        assert after.model_copy(update={"review": None}) == before
    assert failure in caplog.text


def test_finding_nothing_is_no_refusal():
    script = Script(f"I can't find any fault. {reply()}")
    assert reviewer(script).review(report_of()).review.failure is None


async def test_a_function_that_hangs_times_out():
    release = threading.Event()
    hanging = reviewer(lambda prompt: release.wait(30), timeout=0.02)
    reports = [hanging.review(report_of()), await hanging.areview(report_of())]
    release.set()
    assert [report.review.failure for report in reports] == ["timeout", "timeout"]
    assert "timeout=" in reports[1].review.detail


async def test_cancellation_is_not_swallowed():
    started = asyncio.Event()

    async def waits(prompt):
        started.set()
        await asyncio.sleep(30)

    task = asyncio.create_task(reviewer(waits).areview(report_of()))
    await started.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


async def test_plain_and_async_functions_are_marked_as_reviewing():
    def plain(prompt):
        return FOUND if is_reviewing() else reply()

    async def awaited(prompt):
        return plain(prompt)

    for each in (reviewer(plain), reviewer(awaited)):
        assert not each.review(report_of()).passed
        assert not (await each.areview(report_of())).passed
    assert not is_reviewing()


def test_the_same_request_is_paid_for_once():
    script = Script(Reply(FOUND, "claude-opus-4", 100, 20))
    once = reviewer(script, max_calls=1)
    first, again = once.review(report_of()), once.review(report_of(id="another run"))
    assert (again.claims, again.review.model) == (first.claims, "claude-opus-4")
    assert (again.review.cached, again.review.calls, again.review.input_tokens) == (True, 0, None)
    assert (first.review.cached, len(script.prompts)) == (False, 1)


async def test_a_cache_of_ones_own_outlives_the_reviewer():
    cache, script = {}, Script(TimeoutError(), Reply(FOUND, None, 100, 20))
    for _ in range(3):
        report = await reviewer(script, cache=cache).areview(report_of())
    assert (report.verdict, len(script.prompts)) == ("ungrounded", 2)
    [saved] = map(Review.model_validate_json, cache.values())
    assert (saved.calls, saved.input_tokens) == (1, 100)
    reviewer(script, cache=cache).review(report_of(sources=[f"{SOURCE} More."]))
    reviewer(script, cache=cache, model="gemini-2.5-pro").review(report_of())
    assert len(script.prompts) == 4


def test_a_reply_with_a_lone_surrogate_is_kept_too():
    once = reviewer(Script(reply({**CONTRADICTION, "explanation": "\ud800"})))
    first, again = once.review(report_of()), once.review(report_of())
    assert (again.review.cached, again.claims) == (True, first.claims)


def test_the_default_cache_is_bounded():
    cache = RecentReviews()
    for number in range(1_500):
        cache[str(number)] = ""
    assert (len(cache), "1499" in cache, "0" in cache) == (1_000, True, False)


def test_a_reviewer_pickles_with_what_it_has_heard():
    first = reviewer(Script(FOUND), max_calls=5)
    first.review(report_of())
    assert pickle.loads(pickle.dumps(first)).review(report_of()).review.cached
