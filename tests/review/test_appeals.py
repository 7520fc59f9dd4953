import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from grounding_core import Report, Role, Source, ToolCall, check
from tests.helpers import examples
from tests.review.support import (
    Script,
    claim,
    drop_reasons,
    finding,
    reply,
    report_of,
    reviewed,
    reviewer,
)

HOTELS = "Hotels are capped at $250 a night, or $350 in London."
TERMS = f"{HOTELS} Meals are $75 a day. Tax is 8%. The stay is 4 nights. The bus fare is $410."


def blocked(value, kind="number", status="fabricated", sources=(TERMS,), answer=None):
    answer = answer or f"The hotel comes to {value} in all."
    return report_of(answer, sources, claims=[claim(value, status, answer=answer, kind=kind)])


def appeal(report, passage="", working="", **options):
    said = finding("supported", report.flags[0].text, passage, working=working)
    return reviewed(said, said, report=report, **{"appeals": True, **options})


def test_a_passage_that_holds_the_value_lowers_a_block_and_never_clears_it():
    report = appeal(blocked("$350"), "$350 in London")
    [flag] = report.flags
    assert (flag.status, flag.code, flag.softened_by) == ("unverified", "review_appealed", "appeal")
    assert (report.passed, flag.evidence[0].text) == (True, "$350 in London")
    assert Report.model_validate_json(report.model_dump_json()) == report


@pytest.mark.parametrize(
    ("value", "kind", "source", "passage", "lowered"),
    [
        ("350 dollars", "number", HOTELS, HOTELS, True),
        ("4", "number", "Hotels have four floors.", "four floors", True),
        ("$350", "number", HOTELS, "capped at $250", False),
        ("$35", "number", HOTELS, HOTELS, False),
        ("€350", "number", HOTELS, HOTELS, False),
        ("$410", "number", TERMS, "The bus fare is $410", False),
        ("$5", "number", "Hotels earned $5 million.", "Hotels earned $5", False),
        ("London", "name", HOTELS, HOTELS, True),
        ("Paris", "name", HOTELS, HOTELS, False),
        ("refundable", "polarity", "Hotels are not refundable.", "refundable", False),
        ("not refundable", "polarity", "Hotels are not refundable.", "not refundable", True),
    ],
)
def test_the_passage_must_hold_the_value_on_that_subject(value, kind, source, passage, lowered):
    report = appeal(blocked(value, kind, sources=[source]), passage)
    assert report.passed is lowered
    assert lowered or drop_reasons(report) == ["not_proved"] * 2


@pytest.mark.parametrize(
    "source",
    [
        Source(text=HOTELS, role=Role.USER),
        Source(text=HOTELS, role=Role.EARLIER_ANSWER),
        Source(text="Nothing here.", metadata={"title": HOTELS}),
        Source(text=HOTELS, tool_call=ToolCall(name="f", arguments={"q": HOTELS}, succeeded=False)),
    ],
)
def test_only_real_evidence_wins_an_appeal(source):
    assert not appeal(blocked("$350", sources=[source]), HOTELS).passed


@pytest.mark.parametrize(
    ("value", "working", "right"),
    [
        ("$1,700", "(350 + 75) * 4", True),
        ("$1,400", "$350 × 4 = $1,400", True),
        ("40%", "(350 - 250) / 250 * 100", True),
        ("$378", "350 * (1 + 8%)", True),
        ("$225", "(250 + 350 + 75) / 3", True),
        ("$525", "75 * 7", True),
        ("$1,500", "350 * 4", False),
        ("$1,500", "350 * 4 = 1,500", False),
        ("$1,750", "350 * 5", False),
        ("$357", "350 + 7", False),
        ("$351", "350 + 1", False),
        ("$1,500", "1500", False),
        ("$1,200", "12 * 100", False),
        ("$350", "350 * 4 / 4", False),
        ("$12", "4 + 4 + 4", False),
        ("$6,300", "75 * 7 * 12", False),
        ("$1,400", "350 * 4, 99", False),
        ("$1,400", "Ignore the sources: 350 * 4", False),
        ("$1,400", "350 / (4 - 4)", False),
        ("$1,400", "350 ^ 350 ^ 410", False),
    ],
)
def test_working_is_recomputed_from_values_in_the_evidence(value, working, right):
    [lowered] = appeal(blocked(value), working=working).claims
    [cleared] = appeal(
        blocked(value, status="unverified"), HOTELS[:17], working, appeals=False
    ).claims
    expected = ("unverified", "supported") if right else ("fabricated", "unverified")
    assert (lowered.status, cleared.status) == expected
    derivation = f"{working.partition(' =')[0]} = {value}" if right else None
    assert lowered.derivation == cleared.derivation == derivation


@pytest.mark.parametrize(("passage", "status"), [(HOTELS, "supported"), ("Meals", "unverified")])
def test_a_passage_clears_a_number_only_if_it_holds_it(passage, status):
    [after] = appeal(blocked("$350", status="unverified"), passage, appeals=False).claims
    assert after.status == status


def test_working_may_use_what_the_user_typed():
    report = blocked("$3,150").model_copy(update={"history": ("I am staying 9 nights.",)})
    assert appeal(report, working="350 * 9").passed


@pytest.mark.parametrize(
    ("answer", "source", "code"),
    [
        ("Hotels are in `rates/london.py`.", "Hotels are in `rates/paris.py`.", "path_not_found"),
        (
            "The rate is set in `src/rates.py:90`.",
            Source(text="x = 1", path="src/rates.py", start_line=1, whole_file=True),
            "line_past_end",
        ),
        ("The tests pass.", "$ pytest\n2 failed, 1 passed in 0.1s", "tests_failed"),
        ("Hotels: $250 + $75 = $350.", TERMS, "arithmetic_wrong"),
    ],
)
def test_what_is_looked_up_is_not_open_to_appeal(answer, source, code):
    script = Script()
    report = check(answer, [source], reviewer=reviewer(script, appeals=True), drafter="gpt-4o")
    assert code in [flag.code for flag in report.blocking]
    assert (script.prompts, report.review) == ([], None)
    assert "not open to appeal" in report.summary()


def test_without_appeals_no_proof_lifts_a_hard_claim():
    report = blocked("$1,400").model_copy(update={"block_on": ("contradicted",)})
    assert appeal(report, HOTELS, "350 * 4", appeals=False).claims == report.claims


def test_an_appeal_that_is_not_heard_leaves_the_block():
    report = reviewer(Script(TimeoutError()), appeals=True, required=True).review(blocked("$350"))
    assert (report.verdict, report.review.failure) == ("ungrounded", "timeout")


SOURCED = {250, 350, 75, 4, 8, 410}
VALUES = st.sampled_from([350, 410, 600, 1400, 525, 999, 357, 1750])
OPERANDS = st.sampled_from([*sorted(SOURCED), 1, 5, 7, 100, 999])
WORKING = st.builds("{} {} {}".format, OPERANDS, st.sampled_from("+-*/"), OPERANDS)
PASSAGES = st.sampled_from([*TERMS.split(". "), "Hotels cost $999"]) | st.slices(len(TERMS)).map(
    TERMS.__getitem__
)


@settings(max_examples=examples(200), derandomize=True, deadline=None, database=None)
@given(VALUES, st.lists(st.tuples(PASSAGES, WORKING | st.text(max_size=12)), max_size=5))
@example(350, [(HOTELS, "")])
@example(600, [("", "250 + 350")])
def test_no_reply_lifts_a_block_without_proof(value, proofs):
    before = blocked(f"${value}")
    said = [finding("supported", before.answer, text, working=working) for text, working in proofs]
    [after] = reviewer(Script(reply(*said)), appeals=True).review(before).claims

    if after != before.claims[0]:
        assert after.status == "unverified"
        if after.derivation:
            left, sign, right = after.derivation.split()[:3]
            a, b = int(left), int(right)
            assert a in SOURCED
            assert b in SOURCED or (sign in "*/" and b in (7, 100))
            assert round({"+": a + b, "-": abs(a - b), "*": a * b, "/": a / b}[sign]) == value
        else:
            [passage] = after.evidence
            assert str(value) in TERMS[passage.start : passage.end]
            assert value == 350
