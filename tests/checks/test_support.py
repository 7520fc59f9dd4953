import pytest

from grounding_core import Checker, Role, Source, check
from tests.helpers import flags

FERRY = (
    "The ferry to Holm leaves from the east pier. Tickets are sold on board. "
    "Bicycles are carried free of charge, but visitors may not bring dogs."
)
TRANSCRIPT = "$ cat retry.py\ndef backoff(attempt):\n    return 2 ** attempt\n"


def support_flags(answer, sources, **given):
    return flags(answer, sources, only="support", **given)


@pytest.mark.parametrize(
    ("answer", "source"),
    [
        (FERRY, FERRY),
        ("You can buy tickets on board the ferry.", FERRY),
        ("According to the passage, the Holm ferry departs from the east pier.", FERRY),
        ("Sure! Here is a summary:\n\n## Tickets\n- Sold on board [1]\n\nAnything else?", FERRY),
        ("Holm", FERRY),
        ("# Holm", FERRY),
        ("Yes. Bicycles are carried free.", FERRY),
        ("Tickets are sold on board, but the documents do not mention student discounts.", FERRY),
        ("It has Wi-Fi.", "We offer wifi."),
        ("The fee is $45.", "It costs $45."),
        ("It has a roof terrace.", '{"hasRoofTerrace": true}'),
        ("Die Fähre legt am Ostpier ab.", "Die Fähre nach Holm legt täglich am Ostpier ab."),
        ("フェリーは東桟橋から出発します。", "ホルム行きのフェリーは東桟橋から出発します。"),
        ("नौका पूर्वी घाट से निकलती है।", "होल्म की नौका पूर्वी घाट से निकलती है।"),
        ("```python\ndef backoff(attempt):\n  return 2 ** attempt\n```", TRANSCRIPT),
    ],
)
def test_faithful_answers_are_grounded(answer, source):
    report = check(answer, [source])

    assert report.verdict == "grounded", report


@pytest.mark.parametrize(
    ("answer", "stretch"),
    [
        (f"{FERRY} Lunch is served downstairs.", "Lunch is served downstairs."),
        (
            "Tickets are sold on board, with champagne and live jazz in a heated lounge.",
            "with champagne and live jazz in a heated lounge",
        ),
        ("Tickets are refundable.", "Tickets are refundable"),
        ("Paris", "Paris"),
        ("**Paris**", "Paris"),
        ("# Paris", "Paris"),
        ("I recommend booking a cabin early.", "I recommend booking a cabin early."),
        ("We will refund your hotel.", "We will refund your hotel."),
    ],
)
def test_baseless_statements(answer, stretch):
    assert support_flags(answer, [FERRY]) == [(stretch, "unverified", "weak_support")]


@pytest.mark.parametrize(
    ("answer", "source"),
    [
        (
            "An Bord gibt es kostenlosen Sekt und Musik.",
            "Die Fähre legt am Ostpier ab und ist rot.",
        ),
        ("船内では無料の酒が出ます。", "ホルム行きのフェリーは東桟橋から出発します。"),
        ("На борту подают шампанское.", "Паром отходит от восточного причала."),
    ],
)
def test_baseless_statements_in_other_languages(answer, source):
    assert [code for _, _, code in support_flags(answer, [source])] == ["weak_support"]


@pytest.mark.parametrize(
    ("answer", "sources", "code"),
    [
        ("Yes.", [FERRY], "not_comparable"),
        ("No", [FERRY], "not_comparable"),
        ("Yes, it is.", [FERRY], "not_comparable"),
        ("Correct!", [FERRY], "not_comparable"),
        ("Ja.", [FERRY], "weak_support"),
        ("```python\nprint(1)\n```", [FERRY], "not_comparable"),
        ("Here is the code:\n```\nrm -r cache\n```", [FERRY], "not_comparable"),
        ("Die Fähre nach Holm fährt von der östlichen Mole ab.", [FERRY], "other_language"),
        ("フェリーは東桟橋から出発します。", [FERRY], "other_language"),
        ("Dental cover is not included.", [], "no_sources"),
        ("Dental cover is included.", [FERRY], "weak_support"),
    ],
)
def test_what_cannot_be_checked_is_never_grounded(answer, sources, code):
    found = support_flags(answer, sources, question="Is dental cover included?")

    assert [flag[1:] for flag in found] == [("unverified", code)]


@pytest.mark.parametrize(
    "answer",
    ["You're welcome!", "Which pier do you mean?", "Let me look up the timetable.", "Danke!", "👍"],
)
def test_small_talk_and_intentions_give_no_claim(answer):
    assert check(answer, [FERRY]).reason == "nothing_to_check"


def test_the_instructions_support_an_answer_when_nothing_was_retrieved():
    prompt = Source(text=FERRY, role=Role.INSTRUCTIONS)

    assert check("Tickets are sold on board.", [prompt]).verdict == "grounded"


def test_an_earlier_answer_supports_nothing():
    earlier = Source(text="Lunch is served downstairs.", role=Role.EARLIER_ANSWER)

    assert check(earlier.text, [FERRY, earlier]).verdict == "contested"


def test_a_coding_agent_may_reason_aloud_but_its_report_must_hold():
    reasoning = "The delay grows without any ceiling."

    assert support_flags(f"{reasoning} I'll add a cap.", [TRANSCRIPT]) == []
    assert support_flags("Now run the linter. Everything looks good.", [TRANSCRIPT]) == []
    assert support_flags("I added jitter and deployed it. Let me know!", [TRANSCRIPT])
    assert support_flags("I emailed the customers. I'll wait.", [TRANSCRIPT])
    assert support_flags(f"{reasoning} You could add a cap.", [TRANSCRIPT])
    assert support_flags(f"{reasoning} I'll add a cap.", [FERRY])


def test_a_claim_has_the_closest_passage_and_a_score():
    answer = "The ferry leaves from the east pier. Tickets win prizes in a weekly lottery."
    right, wrong = Checker(only="support").check(answer, [FERRY]).claims

    assert (right.stage, wrong.stage) == ("support", "support")
    assert wrong.evidence[0].text == "Tickets are sold on board."
    assert 0 <= right.score < 0.1 < wrong.score <= 1


def test_a_long_passage_is_quoted_in_part():
    record = {"notes": "x " * 2000, "harbour": "east pier", "more": "y " * 2000}
    (quote,) = Checker(only="support").check("The harbour is east.", [record]).claims[0].evidence

    assert '"harbour": "east pier"' in quote.text
    assert len(quote.text) <= 500


def test_the_threshold_decides_what_is_flagged():
    answer = f"{FERRY} The ferry departs from the pier. Lunch is served downstairs."
    counts = [
        len(Checker(only="support", threshold=threshold).check(answer, [FERRY]).flags)
        for threshold in (0, None, 1)
    ]

    assert counts[0] > counts[1] == 1
    assert counts[2] == 0


@pytest.mark.parametrize(
    "aside",
    [
        "Feel better soon!",
        "Congratulations!",
        "Safe travels, and take care!",
        "I'm sorry to hear about your broken ankle.",
        "I understand how stressful a missed crossing is.",
        "Please have a pharmacist verify any seasickness remedy.",
        "If you feel unwell, talk to your doctor before sailing.",
        "You asked about boarding passes.",
        "To rebook the crossing, please provide:\n- Your surname\n- The booking reference",
        "Next Steps\nBicycles are carried free.",
    ],
)
def test_courtesy_advice_and_requests_are_no_claims(aside):
    assert support_flags(f"Tickets are sold on board.\n\n{aside}", [FERRY]) == []


def test_courtesy_shelters_no_fact():
    answer = "I'm sorry to hear that, but the lounge serves champagne and oysters."

    assert [code for *_, code in support_flags(answer, [FERRY])] == ["weak_support"]


@pytest.mark.parametrize(
    "advice",
    [
        "I'd go early if you want a good seat.",
        "It's worth keeping a copy for your records.",
        "Remember to bring something warm.",
    ],
)
def test_everyday_advice_is_not_scored_and_the_report_says_so(advice):
    report = check(f"{FERRY} {advice}", [FERRY])

    assert report.verdict == "grounded"
    assert "the answer's own advice" in report.summary()


def test_advice_that_names_something_particular_is_scored():
    assert support_flags("I'd try dimenhydrinate or scopolamine.", [FERRY])


@pytest.mark.parametrize(
    "answer", ["I need the booking reference first.", "I'm unable to search by name alone."]
)
def test_what_the_writer_needs_or_cannot_do_is_no_claim(answer):
    assert not check(answer, [FERRY]).flags
