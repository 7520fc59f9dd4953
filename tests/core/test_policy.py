import asyncio
import pickle
import threading

import pytest

from grounding_core import Check, Checker, FabricationError, Source, UncheckedError
from grounding_core.runtime.endings import Draft, why_unfinished
from grounding_core.runtime.policy import Policy
from grounding_core.runtime.store import ReportStore
from grounding_core.turn import Turn

RIGHT = "Returns start at https://shop.test/returns."
SOURCES = [Source(text=RIGHT)]


def wrong(page="refunds"):
    return f"Returns start at https://shop.test/{page}."


@pytest.fixture(params=["sync", "async"])
def settle(request):
    def run(policy, answer, redrafts=(), sources=SOURCES):
        drafts = iter(redrafts)
        turn = Turn(answer, sources)
        if request.param == "sync":
            return policy.settle(turn, lambda report: next(drafts))

        async def redraft(report):
            return next(drafts)

        return asyncio.run(policy.asettle(turn, redraft))

    return run


def test_warn_logs_and_leaves_the_answer(settle, caplog):
    outcome = settle(Policy(), wrong())

    assert (outcome.report.passed, outcome.replacement) == (False, None)
    assert "https://shop.test/refunds is not in the sources" in caplog.text


def test_annotate_names_the_claim(settle):
    replacement = settle(Policy(on_fail="annotate"), wrong()).replacement

    assert replacement.startswith(wrong())
    assert "https://shop.test/refunds is not in the sources" in replacement


def test_a_function_may_replace_the_answer(settle):
    assert settle(Policy(on_fail=lambda report: "Sorry."), wrong()).replacement == "Sorry."
    assert settle(Policy(on_fail=lambda report: "Sorry."), RIGHT).replacement is None


def test_the_error_carries_the_report_across_processes(settle):
    with pytest.raises(FabricationError) as raised:
        settle(Policy(on_fail="raise"), wrong())

    assert not isinstance(raised.value, ValueError)
    assert pickle.loads(pickle.dumps(raised.value)).report == raised.value.report


def test_retry_keeps_every_attempt_and_publishes_once(settle):
    published = []

    outcome = settle(Policy(on_fail="retry", on_report=published.append), wrong(), [RIGHT])

    assert [attempt.verdict for attempt in outcome.report.attempts] == ["ungrounded", "grounded"]
    assert published == [outcome.report]


@pytest.mark.parametrize(
    ("pages", "attempts"), [(["refunds"] * 9, 2), (["one", "two", "three", "four"], 4)]
)
def test_retry_stops_when_nothing_changes_or_after_three(settle, pages, attempts):
    with pytest.raises(FabricationError) as raised:
        settle(Policy(on_fail="retry"), wrong(), map(wrong, pages))

    assert len(raised.value.report.attempts) == attempts


def test_could_not_check_is_a_sibling_error_or_a_warning(settle, caplog):
    with pytest.raises(UncheckedError) as raised:
        settle(Policy(on_fail="retry"), RIGHT, sources=None)
    outcome = settle(Policy(on_fail="raise", on_unchecked="warn"), RIGHT, sources=None)

    assert not isinstance(raised.value, FabricationError)
    assert not outcome.report.passed
    assert "no_evidence_captured" in caplog.text


def test_on_report_cannot_break_a_run(settle, caplog):
    assert settle(Policy(on_report=lambda report: 1 / 0), RIGHT).report.passed
    assert "ZeroDivisionError" in caplog.text


async def test_a_large_check_leaves_the_event_loop():
    threads = []

    class Where(Check):
        name = "where"

        def find(self, answer):
            threads.append(threading.current_thread())
            return []

        def judge(self, found, context):
            return []

    policy = Policy(checker=Checker(extra_checks=[Where()]))
    await policy.aassess(Turn(RIGHT, [Source(text="Filler text. " * 5_000)]))

    assert threads[0] is not threading.current_thread()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"on_fail": "block"}, "'warn'"),
        ({"release": "word"}, "'sentence'"),
        ({"release": "sentence"}, 'on_fail="raise"'),
        ({"allow": ["x"]}, "checker=Checker"),
        ({"workspace": "."}, "Workspace"),
        ({"max_retries": -1}, "0 or more"),
    ],
)
def test_a_wrong_option_names_the_fix(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Policy(**options)


@pytest.mark.parametrize(("limit", "kept"), [({"max_reports": 3}, 3), ({"max_bytes": 250_000}, 2)])
def test_a_store_drops_its_oldest_reports(limit, kept):
    store = ReportStore(**limit)
    reports = [Checker().check("", [f"{n}" * 100_000]) for n in range(5)]

    for report in reports:
        store.add(report)

    assert store.reports == reports[-kept:]


def test_callbacks_may_be_async(settle):
    published = []

    async def keep(report):
        await asyncio.sleep(0)
        published.append(report)

    async def apologise(report):
        await asyncio.sleep(0)
        return "Sorry."

    outcome = settle(Policy(on_fail=apologise, on_report=keep), wrong())

    assert (outcome.replacement, published) == ("Sorry.", [outcome.report])


async def test_async_callbacks_work_from_sync_code_within_a_loop():
    published = asyncio.Queue()

    async def apologise(report):
        return "Sorry."

    outcome = Policy(on_fail=apologise, on_report=published.put).settle(Turn(wrong(), SOURCES))

    assert (outcome.replacement, await published.get()) == ("Sorry.", outcome.report)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"finish_reason": "length"}, "cut off"),
        ({"choices": [{"finish_reason": "content_filter"}]}, "withheld"),
        ({"delta": {"stop_reason": "max_tokens"}}, "cut off"),
        ({"stopReason": "guardrail_intervened"}, "withheld"),
        ({"candidates": [{"finish_reason": "SAFETY"}]}, "withheld"),
        ({"response": {"incomplete_details": {"reason": "max_output_tokens"}}}, "cut off"),
    ],
)
def test_a_redraft_that_did_not_finish_is_unchecked(settle, reply, cause):
    with pytest.raises(UncheckedError, match=cause):
        settle(Policy(on_fail="retry"), wrong(), [Draft(RIGHT, why_unfinished(reply))])


def test_an_ordinary_finish_is_whole():
    replies = [{"finish_reason": "stop"}, {"stop_reason": "tool_use"}, {"status": "completed"}]

    assert why_unfinished(*replies, None, {"choices": []}) is None


def test_a_cut_answer_that_is_let_through_has_its_whole_sentences_checked():
    policy, turn = Policy(on_fail="raise", on_unchecked="warn"), Turn("", SOURCES)

    with pytest.raises(FabricationError):
        policy.settle(Draft(f"{wrong()} It is", "cut off").ending(turn))
    cut = policy.settle(Draft(f"{RIGHT} See https://shop.test/ret", "cut off").ending(turn))
    assert (cut.report.reason, cut.report.blocking) == ("incomplete_answer", [])
