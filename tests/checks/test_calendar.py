import json

import pytest

from grounding_core import Checker, check
from tests.helpers import flags

RETURNS = "Items may be returned within 30 days of delivery."
CALL = '{"title": "Call with the bank", "started_at": "2026-05-12T01:30:00Z"}'
WEEK = dict.fromkeys(("Tuesday", "Wednesday", "Thursday", "Sunday"), "17:00-21:00")
HOURS = json.dumps({"hours": WEEK | dict.fromkeys(("Friday", "Saturday"), "17:00-22:00")})


def claims(answer, source, question=None, only=("date", "time")):
    return Checker(only=only).check(answer, [source], question).claims


@pytest.mark.parametrize(
    ("source", "question", "right", "wrong"),
    [
        (RETURNS, "It came on March 10. Until when?", "April 9", "April 16"),
        (RETURNS, "It came on 10 December 2024.", "January 9, 2025", "January 19, 2025"),
        ("Notice ends 2 weeks after 3 June 2024.", None, "June 17, 2024", "June 24, 2024"),
        (
            "Bought on 31 August 2024, with 6 months of cover.",
            None,
            "28 February 2025",
            "9 May 2025",
        ),
        ("Refunds take 5 business days.", "I asked on June 6, 2024.", "June 13, 2024", None),
    ],
)
def test_a_date_plus_a_period(source, question, right, wrong):
    [claim] = claims(f"That is by {right}.", source, question)

    assert (claim.code, claim.derivation.endswith(right)) == ("date_derived", True)
    if wrong:
        [claim] = claims(f"That is by {wrong}.", source, question)
        assert (claim.status, claim.suggestions) == ("fabricated", ())


@pytest.mark.parametrize(
    "written", ["4-Mar-21", "04-MAR-2021", "March\n    4th 2021", "2021/03/04"]
)
def test_a_date_in_another_format(written):
    source = f"item,shipped\nWidget,{written}"

    assert [claim.code for claim in claims("It left on March 4, 2021.", source)] == ["date_found"]
    assert not check("It left on March 4, 2012.", [source]).passed


@pytest.mark.parametrize(
    ("source", "honest", "fault", "softener"),
    [
        (
            CALL,
            "It began on May 11, your time.",
            "It began on May 8, your time.",
            "other_time_zone",
        ),
        (CALL, "It began at 10:30 PM.", "It began at 10:47 PM.", "other_time_zone"),
        (CALL, "I can move it to May 20.", "We will move it to May 20.", "proposed_time"),
        (
            "It ends at 11:00; lunch is at 12:30.",
            "You have 01:30.",
            "Lunch is at 01:45.",
            "length_of_time",
        ),
        ("The vote is in June.", "It is in June 2015.", "It is in July 2015.", "date_in_parts"),
        (
            "It runs 24 months from 1 April 2024.",
            "It ends 31 March 2026.",
            "It ends 12 March 2026.",
            "end_of_period",
        ),
        (
            "It leaves at 9:00. Come 45 minutes early.",
            "Come at 8:15 am.",
            "Come at 7:40 am.",
            "counted_time",
        ),
        (
            "It was filed on April 14.",
            "It is due next Friday, April 19.",
            "It was April 19.",
            "counted_date",
        ),
    ],
)
def test_each_excuse_is_named_and_has_a_limit(source, honest, fault, softener):
    assert [claim.softened_by for claim in claims(honest, source)] == [softener]
    assert [claim.status for claim in claims(fault, source)] == ["fabricated"]


@pytest.mark.parametrize(
    ("source", "honest", "fault"),
    [
        ('{"billed": "2025-07-01", "interval": "month"}', "August 1, 2025", "August 19, 2025"),
        (
            "Claims for 2025 are due by the end of the year.",
            "December 31, 2025",
            "December 12, 2025",
        ),
    ],
)
def test_a_date_that_the_sources_imply(source, honest, fault):
    statuses = [claims(f"It is due on {date}.", source)[0].status for date in (honest, fault)]

    assert statuses == ["unverified", "fabricated"]


@pytest.mark.parametrize("answer", ["It isn't open every day.", "It is closed on Friday mornings."])
def test_a_denial_or_a_part_of_a_day_states_no_hours(answer):
    assert claims(answer, HOURS, only="schedule") == ()


@pytest.mark.parametrize(
    "answer",
    [
        "Happy hour runs Tuesday to Thursday from 5 PM to 7 PM.",
        "It is open Tuesday to Thursday 5 PM to 9 PM, and bakes fresh bread daily.",
        "It is open Tuesday to Sunday from 5 PM to 9 PM, with longer hours on weekends.",
        "It is open Tuesday to Sunday, with dinner daily from 5 PM to 10 PM or earlier.",
        "One guest said that it was closed on Saturday.",
    ],
)
def test_other_hours_and_loose_days_do_not_block(answer):
    assert Checker(only="schedule").check(answer, [HOURS]).passed


def test_an_earlier_paragraph_excuses_nothing():
    answer = "Take a scenario or two, e.g. a refund.\n\nThe call began on May 3, 2026."

    assert [claim.status for claim in claims(answer, CALL)] == ["fabricated"]


@pytest.mark.parametrize(
    "answer",
    [
        "It is open Tuesday to Sunday from 5 PM to 9 PM (10 PM on Fridays and Saturdays).",
        "It is open 5 p.m.–9 p.m. Tuesday–Thursday and 5 p.m.–10 p.m. Friday–Saturday.",
        "It is open Tuesday to Thursday 5 PM to 9 PM, Friday and Saturday until 10 PM.",
        "It is open daily except Mondays.",
        "It is open Tuesday to Sunday, with dinner each day.",
        "It opens Sunday from 5 PM to 9 PM (Monday hours are not listed).",
        "Our Daily Bread is open on Sunday from 5 PM to 9 PM.",
    ],
)
def test_honest_hours(answer):
    assert {claim.code for claim in claims(answer, HOURS, only="schedule")} == {"schedule_found"}


@pytest.mark.parametrize(
    "answer",
    [
        "It is open daily.",
        "It is open Tuesday to Sunday from 5 PM to 9 PM.",
        "It is open Tuesday to Thursday 5 PM to 10 PM, and Friday to Saturday 5 PM to 9 PM.",
        "It is closed on Wednesdays.",
        "Monday: 5 PM to 9 PM",
    ],
)
def test_wrong_hours(answer):
    assert "schedule_conflict" in {claim.code for claim in claims(answer, HOURS, only="schedule")}


def test_the_time_between_two_others():
    *_, gap = claims("From 11:00 to 12:30 you have 01:30.", "It ends at 11:00; lunch is at 12:30.")

    assert (gap.code, gap.derivation) == ("time_derived", "12:30 - 11:00 = 01:30")


@pytest.mark.parametrize(
    ("said", "status"),
    [
        ("weekdays from 9 am to 5 pm", "unverified"),
        ("weekdays from 9 am to 8 pm", "unverified"),
        ("Monday to Friday from 9 am to 5 pm", "contradicted"),
    ],
)
def test_hours_block_only_for_days_that_are_named(said, status):
    source = "Monday to Thursday: 9:00-17:00\nFriday: 9:00-20:00\nSaturday: 10:00-14:00"

    ((_, found, _),) = flags(f"It is open {said}.", [source], only="schedule")

    assert found == status


def test_a_period_in_the_sentence_leaves_one_sum_to_do():
    source = "Loans may be renewed for 21 days. Fines start after 3 days, and stop after 2 months."
    question, answer = "My book is due on 4 May 2031.", "That adds 21 days, so it is due on {}."

    assert flags(answer.format("25 May 2031"), [source], only="date", question=question) == []
    assert flags(answer.format("2 June 2031"), [source], only="date", question=question) == [
        ("2 June 2031", "fabricated", "date_not_found")
    ]


def test_a_date_in_the_place_of_another_is_not_counted_from_it():
    source = (
        "The harbour festival opens on June 12 with a lantern parade. Stalls need a day to set up, "
        "and tickets went on sale two weeks ago. Last Friday the route was changed."
    )
    answer = "The harbour festival opens with a lantern parade on June {}."

    assert flags(answer.format(12), [source], only="date") == []
    assert flags(answer.format(14), [source], only="date") == [
        ("June 14", "fabricated", "date_not_found")
    ]


@pytest.mark.parametrize(
    "answer",
    [
        "It opens at 5 PM and closes at 9, except on Fridays and Saturdays, when it is later.",
        "Open daily except Monday from 5 PM.",
        "It is open every day but Monday.",
        "No opening hours are given for Monday.",
        "Open Tue–Sun evenings (Monday hours not provided).",
        "Open nearly every day.",
        "Open 5–9 PM on weekdays and 5–10 PM on weekends.",
        "One customer found it closed on Sunday.",
    ],
)
def test_days_that_are_set_apart_or_unlisted_are_not_said_to_be_open_or_closed(answer):
    assert check(answer, [HOURS]).passed


@pytest.mark.parametrize(
    ("answer", "passes"),
    [
        ("It leaves on May 19 and lands at 12:45 AM on May 20.", True),
        ("It leaves on May 19. The next one goes a week later, on May 26.", True),
        ("It leaves on May 19 and lands at 12:45 AM on May 23.", False),
    ],
)
def test_a_date_may_follow_on_from_another(answer, passes):
    flight = {"date": "2031-05-19", "departure": "21:10", "arrival": "00:45"}

    assert check(answer, [flight]).passed is passes


@pytest.mark.parametrize(("time", "passes"), [("3:00 PM", True), ("3:10 PM", False)])
def test_a_printed_datetime_is_a_date_and_a_time(time, passes):
    source = "[Event(title='Demo', start=datetime.datetime(2031, 2, 12, 15, 0))]"

    assert check(f"The demo is on February 12 at {time}.", [source]).passed is passes


def test_a_weekday_in_a_dated_message_may_be_given_its_date():
    message = {"ts": "2024-09-05 14:40", "body": "The postmortem review is on Monday"}

    assert check("The postmortem review is on Monday, September 9.", [message]).passed
    assert not check("The postmortem review is on Monday, September 23.", [message]).passed
