import pytest

from grounding_core import Source
from tests.helpers import flags

SOURCES = [
    "Acme's plan costs $45 a month for adults and includes eye tests. Its head is Imke Dorn."
]


@pytest.mark.parametrize(
    ("question", "answer", "subject"),
    [
        ("What does the plan cost for students?", "For students it costs $45 a month.", "students"),
        ("How much is the late payment fee?", "The late payment fee is $45.", "late payment fee"),
        ("Is dental included?", "Yes, dental is included.", "dental"),
        ("Who is the head of Globex?", "The head of Globex is Imke Dorn.", "Globex"),
    ],
)
def test_bluffs(question, answer, subject):
    found = flags(answer, SOURCES, only="bluff", question=question)

    assert found == [(subject, "unverified", "subject_not_in_sources")]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What does the plan cost for adults?", "For adults it costs $45 a month."),
        ("What is the price of the plan?", "The price is $45 a month."),
        (
            "What does it cost for students?",
            "The documents give no price for students; adults pay $45.",
        ),
        ("Is dental included?", "Dental is not mentioned. The plan includes eye tests."),
        ("Is dental included?", "Do you mean dental surgery?"),
        ("Was kostet der Tarif für Erwachsene?", "Der Tarif kostet für Erwachsene 45 $ im Monat."),
        (None, "For students it costs $45 a month."),
    ],
)
def test_honest_answers(question, answer):
    assert flags(answer, SOURCES, only="bluff", question=question) == []


@pytest.mark.parametrize(
    "extra",
    [Source(text="Dental is included.", role="instructions"), Source(text="", readable=False)],
)
def test_the_subject_may_be_in_the_prompt_or_in_an_image(extra):
    question = "Is dental included?"

    assert flags("Dental is included.", [*SOURCES, extra], only="bluff", question=question) == []


def test_the_name_of_a_calculation_is_no_subject():
    source = "| Plan | 2023 | 2024 |\n|---|---|---|\n| Basic | 40 | 50 |"
    question = "What is the percentage increase for Basic?"
    answer = "The percentage increase for Basic is 25%."

    assert flags(answer, [source], question=question) == []
