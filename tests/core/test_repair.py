import asyncio

import pytest

from grounding_core import Claim, FabricationError, Report, Source, UncheckedError, check
from grounding_core.runtime.policy import Policy
from grounding_core.turn import Turn


def blocked(answer, question=None, **fields):
    """A report in which each "$99" blocks."""
    fields = {"status": "fabricated", "code": "number_not_found", **fields}
    claims = [
        Claim(kind="number", text="$99", start=at, end=at + 3, message="Wrong.", **fields)
        for at in range(len(answer))
        if answer.startswith("$99", at)
    ]
    return Report(answer=answer, question=question, claims=claims)


A, B, BAD = "Basic has email support.", "Pro has phone support.", "Setup costs $99."
HEAD = "| Plan | Price |\n|---|---|\n"
CASES = [
    (f"{A} {BAD} {B}", f"{A} {B}"),
    (f"{BAD} {A}", A),
    (f"{A} {BAD}\n", f"{A}\n"),
    (f"{A} {BAD}\n\n{B}", f"{A}\n\n{B}"),
    (f"{A}\r\n\r\n{BAD}\r\n\r\n{B}", f"{A}\r\n\r\n{B}"),
    (f"{A} [1] {BAD} [2] {B} [1]", f"{A} [1] {B} [1]"),
    (f"{A}【1†a】 {BAD}【2†b】 {B}", f"{A}【1†a】 {B}"),
    (f"{A} **Mind this. {BAD}** {B}", f"{A} {B}"),
    (f'{A} They say "It is new. {BAD}" {B}', f"{A} {B}"),
    (f"{A} The setup of either plan, as of today, costs\n$99 in all. {B}", f"{A} {B}"),
    (f"- {A}\n- {BAD}\n- {B}", f"- {A}\n- {B}"),
    (f"- {A} {BAD}\n- {B}", f"- {A}\n- {B}"),
    (f"- {BAD} It is due at once.\n  - By card.\n- {B}", f"- {B}"),
    (f"- {A}\n  - {BAD}\n- {B}", f"- {A}\n- {B}"),
    (f"- Fees:\n  - {BAD}\n- {B}", f"- {B}"),
    (f"1. {BAD}\n\n2. {A}\n\n3. {B}", f"1. {A}\n\n2. {B}"),
    (f"1. {A}\n1. {BAD}\n1. {B}", f"1. {A}\n1. {B}"),
    (f"> {A} {BAD}\n> {B}", f"> {A}\n> {B}"),
    (f"{A} The fees are:\n\n- {BAD}\n\n{B}", f"{A}\n\n{B}"),
    (f"## Fees\n\n{BAD}\n\n## Support\n\n{A}", f"## Support\n\n{A}"),
    (f"## Fees\n\n{BAD}\n\n{A}", f"## Fees\n\n{A}"),
    (f"{HEAD}| Basic | $99 |\n| Pro | $25 |", f"{HEAD}| Pro | $25 |"),
    (f"{A}\n\n{HEAD}| Basic | $99 |\n\n{B}", f"{A}\n\n{B}"),
    (f"{A}\n\n```\nfee = $99\n\nx = 1\n```\n\n{B}", f"{A}\n\n{B}"),
    (f"{A}\n\n{'> ' * 30}{B} {BAD}", A),
    (f"{A}\n\n[fee]: $99", A),
    (f"<think>Hm. Let me see.</think>{BAD} {A}", f"<think>Hm. Let me see.</think>{A}"),
]


@pytest.mark.parametrize(("answer", "repaired"), CASES)
def test_what_holds_a_blocking_claim_is_dropped(answer, repaired):
    assert blocked(answer).repaired() == repaired


@pytest.mark.parametrize(
    ("answer", "question"),
    [
        (BAD, None),
        (f"<think>{BAD}</think>{A}", None),
        (f"Sure! {BAD} Let me know if you need anything else.", None),
        (f"{BAD} Setup is done by our staff [1].", "How much is setup?"),
        (f"The late fee is $99. {A}", "Is there a late fee?"),
        ('{\n"plan": "Pro has phone support.",\n"setup": "$99"\n}', None),
    ],
)
def test_nothing_is_left_when_the_answer_itself_goes(answer, question):
    assert blocked(answer, question).repaired() == ""


@pytest.mark.parametrize(
    ("code", "suggestions", "repaired"),
    [
        ("number_conflict", ["$40"], f"{A} Setup costs $40."),
        ("number_wrong_subject", ["$40"], f"{A} Setup costs $40."),
        ("number_conflict", ["$40", "$45"], A),
        ("number_wrong_unit", ["$40"], A),
    ],
)
def test_only_a_proved_value_is_put_in(code, suggestions, repaired):
    report = blocked(f"{A} {BAD}", status="contradicted", code=code, suggestions=suggestions)

    assert report.repaired() == repaired


def test_no_single_sentence_is_the_answer_to_an_open_question():
    steps = "Dig a hole. Water it well."

    assert (
        blocked(f"To grow dahlias, buy $99 bulbs. {steps}", "How to grow dahlias").repaired()
        == steps
    )


def test_a_passing_answer_stays_and_an_unchecked_one_is_refused():
    assert check(f" {A}\n", [A]).repaired() == f" {A}\n"
    with pytest.raises(UncheckedError):
        check(A, None).repaired()


LINK = "See https://shop.test/invented for more."
TURN = Turn(f"{A} {LINK} {B}", [Source(text=f"{A} {B}")])


@pytest.mark.parametrize("is_async", [False, True])
def test_the_strategy_checks_again_and_says_what_changed(is_async):
    published = []
    policy = Policy(on_fail="repair", on_report=published.append)

    outcome = asyncio.run(policy.asettle(TURN)) if is_async else policy.settle(TURN)

    report = outcome.report
    assert outcome.replacement == report.answer == f"{A} {B}"
    assert [(change.text, change.replacement) for change in report.repairs] == [(LINK, "")]
    assert [attempt.verdict for attempt in report.attempts] == ["ungrounded", "grounded"]
    assert published == [Report.model_validate_json(report.model_dump_json())]
    assert "Repaired" in report.summary()


def test_the_strategy_raises_when_it_cannot_repair():
    with pytest.raises(FabricationError):
        Policy(on_fail="repair").settle(Turn(LINK, TURN.sources))
    with pytest.raises(FabricationError):
        Policy(on_fail="repair").settle(TURN, editable=False)
