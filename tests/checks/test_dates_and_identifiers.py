import json

import pytest

from grounding_core import check

LEASE = "The lease starts on 1 April 2024 and runs for 24 months. Keys are handed over at 17:30."
HOURS = json.dumps({"hours": dict.fromkeys(("Monday", "Tuesday", "Wednesday"), "9:00-17:00")})
TICKET = "Order ORD-58213 ships with v2.14.1. Call (415) 555-0142 or write to help@acme.io."
STATUTE = "See section 401(k)(2) and doi:10.1038/s41586-020-2649-2."


@pytest.mark.parametrize(
    ("source", "text", "code"),
    [
        (LEASE, "April 1, 2024", "date_found"),
        (LEASE, "2024-04-01", "date_found"),
        (LEASE, "1. April 2024", "date_found"),
        (LEASE, "April 2024", "date_found"),
        (LEASE, "1 April 2026", "date_derived"),
        (LEASE, "31 March 2026", "date_unconfirmed"),
        (LEASE, "April 9, 2024", "date_not_found"),
        (LEASE, "1 April 2021", "date_not_found"),
        ('{"created": 1741098129}', "March 4, 2025", "date_found"),
        (LEASE, "5:30 PM", "time_found"),
        (LEASE, "4:15 PM", "time_not_found"),
        ('{"sunrise": 1718451060}', "5:31 AM", "time_unconfirmed"),
        (TICKET, "ORD-58213", "identifier_found"),
        (TICKET, "ORD-58231", "identifier_not_found"),
        (TICKET, "2.14.1", "identifier_found"),
        (TICKET, "v2.15.0", "identifier_not_found"),
        (TICKET, "415-555-0142", "identifier_found"),
        (TICKET, "415-555-0199", "identifier_not_found"),
        (TICKET, "support@acme.io", "identifier_not_found"),
        (STATUTE, "401(k)(2)", "identifier_found"),
        (STATUTE, "403(b)(7)", "identifier_not_found"),
        (STATUTE, "10.1038/s41586-021-9999-1", "identifier_not_found"),
    ],
)
def test_each_spelling_is_compared_by_what_it_means(source, text, code):
    claims = check(f"The one we have is {text}.", [source]).claims

    assert [(at.text, at.code) for at in claims if at.stage == "rule"] == [(text, code)]


def test_a_wrong_weekday_is_contradicted():
    [claim] = check("The lease starts on Friday, 1 April 2024.", [LEASE]).blocking

    assert (claim.code, claim.suggestions) == ("date_wrong_weekday", ("Monday",))


@pytest.mark.parametrize(
    ("answer", "passes"),
    [
        ("It is open Monday to Wednesday from 9 AM to 5 PM.", True),
        ("It is open Monday to Friday from 9 AM to 5 PM.", False),
        ("It is open on Tuesday from 9 AM to 8 PM.", False),
    ],
)
def test_hours_are_compared_day_by_day(answer, passes):
    assert check(answer, [HOURS]).passed is passes


@pytest.mark.parametrize("term", ["COVID-19", "SHA-256", "FY2024E", "FY2021-FY2023", "12-of-20"])
def test_vocabulary_is_no_identifier(term):
    claims = check(f"It mentions {term}.", [TICKET]).claims

    assert [claim.text for claim in claims if claim.kind == "identifier"] == []


def test_the_verb_may_is_no_month():
    assert check("only 1 may be a refill", ["Limits: only 1 may be a refill."]).passed
