import pytest

from grounding_core import check
from tests.helpers import flags

TAX = "Short-term gains are taxed at a higher rate than long-term gains."
READING = "Students read faster on tablets than on paper."
FARES = "The tram is cheaper than the bus."


@pytest.mark.parametrize(
    ("source", "answer", "text"),
    [
        (
            TAX,
            "Long-term gains are taxed at a higher rate than short-term gains.",
            "higher rate than",
        ),
        (
            READING,
            "Students read more quickly on paper than on tablets.",
            "more quickly on paper than",
        ),
        (FARES, "The bus is cheaper than the tram.", "cheaper than"),
        (FARES, "The tram is more expensive than the bus.", "more expensive than"),
    ],
)
def test_the_other_order_blocks(source, answer, text):
    assert flags(answer, [source], only="comparison") == [
        (text, "contradicted", "comparison_reversed")
    ]


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        (TAX, "Long-term gains are taxed at a lower rate than short-term gains."),
        (READING, "Students read more slowly on paper than on tablets."),
        (FARES, "The bus is more expensive than the tram."),
        (FARES, "The tram is less expensive than the bus."),
        (
            "The system was less accurate than radiologists.",
            "Radiologists were more accurate than the system.",
        ),
        (
            f"{FARES} At night the bus is cheaper than the tram.",
            "The bus is cheaper than the tram at night.",
        ),
        ("Oslo has a higher rent than Bergen.", "Bergen has a higher rainfall than Oslo."),
    ],
)
def test_the_same_order_from_the_other_side_passes(source, answer):
    assert check(answer, [source]).passed


def test_a_comparison_under_a_condition_is_only_doubted():
    source = "If you ride daily, the tram is cheaper than the bus."

    assert flags("The bus is cheaper than the tram.", [source], only="comparison") == [
        ("cheaper than", "unverified", "comparison_doubtful")
    ]
