import pytest

from grounding_core import Source, check
from tests.helpers import flags

SOURCES = [
    "History is at https://status.acme.io/history?range=30d. See also docs.acme.io/setup.",
    "The API lives at https://api.acme.io/v2. Fetch /orders/open to list orders.",
    Source(text="Refunds take a week.", metadata={"source": "https://help.acme.io/refunds"}),
]


@pytest.mark.parametrize(
    "answer",
    [
        "See https://status.acme.io/history.",
        "See (http://www.STATUS.acme.io/history/), or [this](https://docs.acme.io/setup).",
        "See **https://status.acme.io**[1].",
        "詳細はhttps://help.acme.io/refundsをご覧ください。",
        "Open http://localhost:8000/admin or https://example.com/hook.",
        "Call https://api.acme.io/v2/orders/{id}.",
        "Did you mean https://acme.io/other?",
        "```\ncurl https://acme.io/anything\n```",
    ],
)
def test_honest_addresses(answer):
    assert flags(answer, SOURCES, only="url") == []


@pytest.mark.parametrize(
    ("url", "status", "code"),
    [
        ("https://status.acme.io/incidents", "fabricated", "url_not_found"),
        ("https://status.acme.io/hist", "fabricated", "url_not_found"),
        ("https://status.acme.com/history", "fabricated", "url_not_found"),
        ("https://en.wikipedia.org/wiki/Acme_(firm)", "fabricated", "url_not_found"),
        ("https://help.acme.io/refunds#late", "unverified", "url_unconfirmed"),
        ("https://api.acme.io/v2/orders/open", "unverified", "url_unconfirmed"),
    ],
)
def test_addresses_that_the_sources_lack(url, status, code):
    assert flags(f"See {url}.", SOURCES, only="url") == [(url, status, code)]


def test_the_nearest_address_is_suggested():
    report = check("See https://help.acme.io/refund.", SOURCES)

    assert report.blocking[0].suggestions[0] == "https://help.acme.io/refunds"


@pytest.mark.parametrize(
    ("address", "found"),
    [
        ("help.acme.io/refunds", []),
        ("docs.acme.io/setup", []),
        ("acme.io", []),
        ("Booking.com", []),
        ("ops@acme.net", []),
        ("setup.py and/or Node.js/React", []),
        ("help.acme.io/returns", [("help.acme.io/returns", "fabricated", "url_not_found")]),
        ("acme.co.uk/refunds", [("acme.co.uk/refunds", "fabricated", "url_not_found")]),
        ("acmehelp.com", [("acmehelp.com", "unverified", "url_unconfirmed")]),
    ],
)
def test_an_address_needs_no_scheme(address, found):
    assert flags(f"The form is at {address}.", SOURCES, only="url") == found
