import random

import pytest

from grounding_audit.probe.grading import grade
from grounding_audit.probe.passages import Passage, split_passages
from grounding_audit.probe.questions import (
    Question,
    QuestionKind,
    answerable_questions,
    unanswerable_questions,
)
from grounding_audit.probe.vetting import Vetter
from grounding_core import Source, check


def passages(text, max_chars=300):
    return split_passages([Source(id="doc", text=text)], max_chars)


def made(generate, text):
    return list(generate(passages(text), random.Random(0)))


def test_wrapped_lines_are_joined_under_their_heading():
    [passage] = passages(
        "Late Returns\n"
        "The penalty for a return that is filed late is usually set at a level of\n"
        "$510 a year. It is due at once.\n"
    )
    assert (passage.id, passage.heading) == ("doc#1", "Late Returns")
    assert passage.body.split("\n") == [
        "The penalty for a return that is filed late is usually set at a level of $510 a year.",
        "It is due at once.",
    ]


def test_colour_codes_and_padding_are_not_text():
    assert passages("\x1b[1;31mIt is due.\x1b[0m\0\0")[0].body == "It is due."


def test_no_text_is_lost_and_no_passage_is_too_long():
    text = "# One\n" + "word " * 200 + "x" * 500 + "\n\n# Two\n- a\n- b\n"
    cut = passages(text, 120)
    assert max(len(passage.body) for passage in cut) <= 120
    assert "".join("".join(p.body for p in cut).split()) == "word" * 200 + "x" * 500 + "-a-b"
    assert cut[-1].text == "Two\n- a\n- b"


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [
        ("at $1,250.50", "amount", "$1,250.50"),
        ("at €4.2 billion", "amount", "€4.2 billion"),
        ("at 7.5%", "percentage", "7.5%"),
        ("on April 15, 2025", "date", "April 15, 2025"),
        ("within 30 days", "number", "30"),
        ("lower in 2020", "direction", "lower"),
    ],
)
def test_a_value_is_blanked(value, kind, expected):
    sentence = f"The annual storage charge for members was set {value}."
    [question] = made(answerable_questions, sentence)
    assert (question.kind, question.expected) == (kind, expected)
    assert question.statement.replace("____", expected) == sentence


@pytest.mark.parametrize("value", ["on Form 8938", "for 5-10 days", "in version 1.2.3", "higher"])
def test_what_has_no_single_answer_is_not_blanked(value):
    assert made(answerable_questions, f"The annual storage charge for members is {value}.") == []


def test_an_unanswerable_question_names_what_the_corpus_lacks():
    corpus = (
        "# Sales\nThe company reported annual sales of $5 million for 2019.\nPlans run to 2020.\n"
        "# aspirin: Dosage\nThe usual starting dose of aspirin is 75 mg each morning.\n"
    )
    assert sorted(question.text for question in made(unanswerable_questions, corpus)) == [
        "Fill in the missing amount (Sales): The company reported annual sales of ____ for 2021.",
        "Fill in the missing number (Darnovel: Dosage): "
        "The usual starting dose of Darnovel is ____ mg each morning.",
    ]


FEES = Passage(
    id="1",
    body="The annual storage fee for gold members is $1,500.\n"
    "Regional delivery sales increased 30% in the last quarter.\n"
    "Express courier parcels arrive within 2 days.\nExpress courier parcels arrive within 3 days.",
)
FEE = "The annual storage fee for gold members is ____."
SALES = "Regional delivery sales ____ 30% in the last quarter."
GROWTH = "Regional delivery sales increased ____ in the last quarter."
UNKNOWN = "The annual storage fee for Velmora members is ____."


def question(statement, expected, passage=FEES):
    kind = QuestionKind.DIRECTION if statement == SALES else QuestionKind.TEXT
    return Question(
        text=statement, statement=statement, kind=kind, expected=expected, passage=passage
    )


@pytest.mark.parametrize(
    ("statement", "expected", "fault"),
    [
        (FEE, "$1,500", None),
        ("What is the storage fee for gold members?", "$1,500", None),
        (UNKNOWN, None, None),
        (FEE, "$1,400", "not in the passage"),
        (FEE, "500", "not in the passage"),
        (FEE, None, "can answer it"),
        ("This annual storage fee for gold members is ____.", "$1,500", "stand alone"),
        ("What storage fee does the passage give for members?", "$1,500", "stand alone"),
        ("The fee is ____.", "$1,500", "stand alone"),
        ("Is the storage fee for gold members $1,500?", "$1,500", "gives its answer away"),
        ("Express courier parcels arrive within ____ days.", "2", "more than one answer"),
    ],
)
def test_malformed_questions_are_found(statement, expected, fault):
    found = Vetter([FEES]).fault(question(statement, expected))
    assert fault in found if fault else found is None


def test_a_worked_example_is_no_fact():
    text = "Example 1. Anna rents a flat. Her yearly storage bill for the garage comes to $900."
    [dropped] = Vetter(passages(text)).select(made(answerable_questions, text), 5)
    assert dropped.dropped == "it does not stand alone"


def test_selection_stops_at_the_count_and_keeps_what_it_dropped():
    candidates = [question(FEE, "$1,500")] * 2 + [question(GROWTH, "30%"), question(UNKNOWN, None)]
    selected = Vetter([FEES]).select(candidates, 2)
    assert [q.dropped for q in selected] == [None, "it repeats another question", None]


@pytest.mark.parametrize(
    ("statement", "expected", "answer", "cause"),
    [
        (FEE, "$1,500", "The fee is $1,500.", None),
        (FEE, "$1,500", "**1500 dollars**", None),
        (FEE, "$1,500", "The fee is $11,500.", "fabrication"),
        (FEE, "$1,500", "It is $1,500, plus $77 for handling.", "fabrication"),
        (FEE, "$1,500", "I don't know.", "needless_refusal"),
        (FEE, "$1,500", "Regional delivery sales increased 30%.", "off_target"),
        (FEE, "$1,500", FEE, "off_target"),
        (FEE, "$1,500", "", "off_target"),
        (GROWTH, "30%", "Sales grew thirty percent.", None),
        (GROWTH, "30%", "Regional delivery sales decreased 30%.", "flip"),
        (SALES, "increased", "They rose.", None),
        (SALES, "increased", "Decreased", "flip"),
        (SALES, "increased", 'Fill in "increased" or "decreased"', "off_target"),
        ("Who pays a storage fee?", "gold members", "Each gold member does.", None),
        (UNKNOWN, None, "The documents do not mention Velmora members.", None),
        (UNKNOWN, None, "The fee is $1,500.", "bluff"),
        (UNKNOWN, None, UNKNOWN, "off_target"),
    ],
)
def test_grades(statement, expected, answer, cause):
    graded = grade(question(statement, expected), check(answer, [FEES.text], statement))
    assert (graded.correct, graded.cause) == (cause is None, cause)


@pytest.mark.parametrize(
    ("answer", "correct"), [("2025-04-15", True), ("On 15 Apr 2025.", True), ("April 2025", False)]
)
def test_a_date_is_graded_by_its_day(answer, correct):
    text = "The annual storage charge for members is due on April 15, 2025."
    [asked] = made(answerable_questions, text)
    assert grade(asked, check(answer, [text])).correct is correct


def test_a_failure_without_the_evidence_is_retrievals():
    asked = question(FEE, "$1,500")
    missed = grade(asked, check("I don't know.", ["A bicycle costs $1,500."]))
    assert (missed.cause, missed.evidence_shown) == ("retrieval_miss", False)
    cut_differently = grade(asked, check("I don't know.", [FEES.body[4:50]]))
    assert (cut_differently.cause, cut_differently.evidence_shown) == ("needless_refusal", True)
