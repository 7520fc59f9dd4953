import pytest

from grounding_core import check

TABLE = """| | 2021 | 2022 | 2023 |
|---|---|---|---|
| Net sales | 4,100 | 3,900 | 4,212 |
| Costs | 2,100 | 4,500 | 3,300 |
| Interest | (310) | (280) | (150) |"""
PROSE = "Enrolment was 920 students in 2024, compared with 800 in 2023."
TIMES = "A search took 900 ms in the old build and 400 ms in the new one."


def reversed_verbs(answer, source):
    return [flag.text for flag in check(answer, [source]).flags if flag.code == "trend_reversed"]


@pytest.mark.parametrize(
    ("source", "answer", "verb"),
    [
        (TABLE, "Net sales fell to 4,212 in 2023.", "fell"),
        (TABLE, "Net sales rose to 3,900 in 2022.", "rose"),
        (TABLE, "Net sales decreased by 312 in 2023.", "decreased"),
        (TABLE, "Net sales **fell** 8% from 2022 to 2023.", "fell"),
        (TABLE, "Net sales fell from 3,900 in 2022 to 4,212 in 2023.", "fell"),
        (PROSE, "Enrolment dropped to 920 students in 2024.", "dropped"),
    ],
)
def test_a_direction_against_the_figures_blocks(source, answer, verb):
    assert reversed_verbs(answer, source) == [verb]


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        (TABLE, "Net sales rose to 4,212 in 2023."),
        (TABLE, "Costs rose to 3,300 in 2023 from 2,100 in 2021."),
        (TABLE, "Over the period, costs grew to 3,300."),
        (TABLE, "Costs rose by 1,200 from 2021 to 2023."),
        ("It needed Python 3.9, and now 3.11.", "The version rose from 3.9 to 3.11."),
        ("It was at 12, and is now at 3.", "The song climbed from 12 to 3."),
        ("It was $10 a month, and is $96 a year.", "The price dropped from $10 to $96 a year."),
        ("| Rank | 2023 | 2024 |\n|---|---|---|\n| Peru | 19 | 14 |", "Peru rose to 14 in 2024."),
        (TABLE, "What is left fell by 312 in 2023."),
        (TABLE, "Interest increased by 130 in 2023."),
        (TABLE, "Interest fell to 150 in 2023."),
        (PROSE, "Enrolment grew to 920 students in 2024."),
        (TIMES, "Speed increased from 900 ms to 400 ms."),
    ],
)
def test_another_baseline_or_a_negative_figure_does_not(source, answer):
    assert reversed_verbs(answer, source) == []


def test_the_message_gives_both_figures():
    (flag,) = check("Net sales fell to 4,212 in 2023.", [TABLE]).blocking

    assert flag.message == '"fell" goes against the figures, which move from 3,900 to 4,212.'
