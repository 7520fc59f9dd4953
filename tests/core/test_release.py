import asyncio
from itertools import accumulate
from types import SimpleNamespace

import pytest

from grounding_core import Check, Checker, FabricationError, Reviewer, Source, UncheckedError
from grounding_core.runtime.policy import Policy
from grounding_core.runtime.release import Release
from grounding_core.turn import Turn

A, B = "The Basic plan costs $10 a month.", "The Pro plan costs $25 a month."
C = "Support answers every message by email on working days."
BAD = "A courier will collect the parcel for $7,319."
TAIL = f" {C}" * 12
SOURCES = [Source(text=f"{A} {B} {C}")]


@pytest.fixture(params=["sync", "async"])
def stream(request):
    def run(answer, on_fail="raise", redrafts=(), size=3, unfinished=None, **options):
        sources = options.pop("sources", SOURCES)
        policy = Policy(on_fail=on_fail, release="sentence", **options)
        release = Release(policy, lambda text: Turn(text, sources))
        seen = SimpleNamespace(pieces=[], written=0, error=None, asked=[], release=release)
        drafts = iter(redrafts)

        def tokens(text):
            for at in range(0, len(text), size):
                seen.written += size
                yield text[at : at + size]

        def again(draft, feedback):
            seen.asked.append(feedback)
            return tokens(next(drafts))

        async def awaited(given):
            for token in given:
                yield token

        async def read():
            async for piece in release.astream(
                awaited(tokens(answer)), lambda *asked: awaited(again(*asked)), lambda: unfinished
            ):
                seen.pieces.append(piece)

        try:
            if request.param == "async":
                asyncio.run(read())
            else:
                for piece in release.stream(tokens(answer), again, lambda: unfinished):
                    seen.pieces.append(piece)
        except (FabricationError, UncheckedError) as error:
            seen.error = error
        seen.text = "".join(seen.pieces)
        return seen

    return run


@pytest.mark.parametrize("size", [1, 7])
@pytest.mark.parametrize(
    "pieces",
    [
        [A, f" {B}", f"\r\n\r\n{C}\n"],
        [f"{A} [1]", f" {B}[1]", f" {C} (Source 1)"],
        [f"## Plans\n\n- {A}", f"\n- {B}"],
        [f"The plans:\n\n1. {A}", f"\n2. {B}"],
        ["| Plan | Cost |\n|---|---|\n| Basic | $10 |", "\n| Pro | $25 |\n"],
        [A, "\n\n```\nfirst. Line\n\nsecond\n```", f"\n\n{B}"],
        [f"<think>It is $3. Or $4.\n\nNo.</think>{A}", f" {B}"],
        [f'It says "{A} {B}"', f" {C}"],
    ],
)
def test_each_unit_goes_out_whole_and_byte_for_byte(stream, pieces, size):
    seen = stream("".join(pieces), size=size)

    assert seen.pieces == pieces
    assert seen.release.outcome.report == Policy().assess(Turn("".join(pieces), SOURCES))


def test_a_failure_raises_and_stops_the_model(stream):
    answer = f"{A} {BAD}{TAIL}"

    seen = stream(answer)

    assert seen.text == A
    assert [flag.text for flag in seen.error.report.blocking] == ["$7,319"]
    assert seen.written < len(answer) / 2


def test_a_sentence_waits_for_its_citation(stream):
    seen = stream(f"{A} {B} [7] {C}")

    assert (seen.text, type(seen.error)) == (A, FabricationError)


def test_a_sentence_waits_for_its_working(stream):
    answer = f"{A} You will pay $275.\n\n{C}\n\n$25 × 11 = $275.{TAIL}"
    question = [*SOURCES, Source(text="The contract runs for 11 months.")]
    unstreamed = Policy().assess(Turn(answer, question))

    assert unstreamed.passed
    assert stream(answer, sources=question).text == answer


@pytest.mark.parametrize(
    "answer",
    [
        f"{A} {BAD}{TAIL}",
        f"{A}\n\n## Returns\n\nMind this:\n\n- {BAD}\n\n## Help\n\n{TAIL.strip()}",
        f"1. {A}\n2. {BAD} {C}\n3. {B}\n\n{TAIL.strip()} {BAD}",
    ],
)
def test_repair_gives_what_it_gives_unstreamed(stream, answer):
    unstreamed = Policy(on_fail="repair").settle(Turn(answer, SOURCES))

    seen = stream(answer, "repair")

    assert seen.text == unstreamed.replacement
    assert seen.release.outcome == unstreamed
    assert "7,319" not in seen.text
    assert len(seen.pieces) > 3


@pytest.mark.parametrize("redraft", [B, f"{A} {C} {B}", f" {C} {B}"])
def test_retry_goes_on_from_what_was_released(stream, redraft):
    seen = stream(f"{A} {C} {BAD}{TAIL}", "retry", [redraft])

    report = seen.release.outcome.report
    assert seen.text == report.answer == f"{A} {C} {B}"
    assert [attempt.verdict for attempt in report.attempts] == ["ungrounded", "grounded"]
    assert "$7,319" in seen.asked[0]
    assert seen.asked[0].endswith(f'{C}"')


def test_retry_gives_up_when_the_fault_comes_back(stream):
    seen = stream(f"{A} {BAD}", "retry", [BAD, BAD])

    assert (seen.text, len(seen.asked), type(seen.error)) == (A, 1, FabricationError)


def test_a_function_sees_the_whole_answer_and_its_words_follow(stream):
    seen = stream(f"{A} {BAD}{TAIL}", lambda report: f"Withheld {len(report.answer)}.")

    assert seen.text == f"{A}\n\nWithheld {len(f'{A} {BAD}{TAIL}')}."


def test_what_cannot_be_checked_is_held(stream):
    uncaptured = stream(f"{A} {B}", sources=None)
    cut = stream(f"{A} The Pro plan costs $2", unfinished="cut off")

    assert (uncaptured.text, uncaptured.error.report.reason) == ("", "no_evidence_captured")
    assert (cut.text, cut.error.report.reason) == (A, "incomplete_answer")
    assert stream(f"{A} {B}", sources=None, on_unchecked="warn").text == f"{A} {B}"


def test_the_text_that_is_checked_grows_linearly():
    sizes = []

    class Counting(Check):
        name = "counting"

        def find(self, answer):
            sizes.append(len(answer.text))
            return []

        def judge(self, found, context):
            return []

    policy = Policy(on_fail="raise", checker=Checker(only=[], extra_checks=[Counting()]))
    release = Release(policy, lambda text: Turn(text, SOURCES))

    assert "".join(release.stream([f"{C} "] * 300)) == f"{C} " * 300
    assert all(total < 34 * size for total, size in zip(accumulate(sizes), sizes, strict=True))


def test_a_reviewer_sees_the_whole_answer_once_and_may_not_be_required(stream):
    prompts = []

    def opine(prompt):
        prompts.append(prompt)
        return '{"findings": []}'

    def reviewer(**options):
        return Reviewer(opine, model="claude-sonnet-4", drafter_family="gpt", **options)

    assert stream(f"{A} {B} {C}", reviewer=reviewer()).pieces == [A, f" {B}", f" {C}"]
    assert len(prompts) == 1
    appealed = stream(f"{A} {BAD}{TAIL}", reviewer=reviewer(appeals=True))
    assert (appealed.text, appealed.error.report.answer) == (A, f"{A} {BAD}{TAIL}")
    with pytest.raises(ValueError, match="drop required=True"):
        stream(A, reviewer=reviewer(required=True))
