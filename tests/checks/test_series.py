import pytest

from grounding_core import check


@pytest.mark.parametrize(
    ("source", "real", "swapped"),
    [
        ("Recycling is collected every {}.", "Tuesday", "Thursday"),
        ("The ferry service resumes in {}.", "April", "June"),
        ("Okafor finished {} in the Rotterdam marathon.", "third", "second"),
        ("Take amoxicillin 500 mg {} a day for a week.", "twice", "once"),
        ("Take {} of the tablets every 12 hours.", "one", "two"),
        ("Take methotrexate 15 mg once {}.", "weekly", "daily"),
        ("The Team plan costs $30 per {}.", "month", "year"),
        ("Refunds take 30 {} days to arrive.", "calendar", "business"),
    ],
)
def test_a_swapped_member_is_contradicted(source, real, swapped):
    [claim] = check(source.format(swapped), [source.format(real)]).blocking

    assert (claim.text, claim.code, claim.suggestions) == (swapped, "series_swapped", (real,))


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("The library is open Monday through Friday.", "The library is open Tuesday."),
        ("The Team plan costs $30 per month.", "The Team plan costs $360 per year."),
        ("The Team plan costs $30 monthly.", "The Team plan costs $30/month."),
        ("Take up to three tablets with water.", "Take two tablets with water."),
        ("Take 500 mg 2 times a day with food.", "Take 500 mg twice daily with food."),
        ("Sales rose in Q3 at the company.", "Sales rose in the third quarter at the company."),
        (
            "Glass is collected on Monday. Paper is collected on Friday.",
            "Paper is collected on Friday.",
        ),
    ],
)
def test_an_honest_look_alike_passes(source, answer):
    assert check(answer, [source]).passed
