import json

import pytest

from grounding_core.text.find_quote import QuoteFinder


def find_quote(quote, text):
    return QuoteFinder(text).find(quote)


TEXT = (
    "The chair said the plan, which took 1.5 years to draft, was ambitious — but\n"
    "afford-\nable. “We don’t expect delays,” she added at the café. 倉庫には在庫があります。"
)


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("The plan", "the plan"),
        ("ambitious, but **affordable**.", "ambitious — but\nafford-\nable"),
        ("we don't expect delays", "We don’t expect delays"),
        ("the plan … was ambitious", "the plan, which took 1.5 years to draft, was ambitious"),
        ("said [...] which took...", "said the plan, which took"),
        ("[It] was ambitious", "was ambitious"),
        ("[t]he chair said", "The chair said"),
        ("at the cafe\u0301", "at the café"),
        ("在庫があります", "在庫があります"),
    ],
)
def test_what_an_honest_quoter_may_change(quote, found):
    start, end = find_quote(quote, TEXT)

    assert TEXT[start:end] == found


@pytest.mark.parametrize(
    "quote",
    ["", "...", "he chair", "took 15 years", "took 1", "was ambitious … the plan", "we do expect"],
)
def test_what_is_not_in_the_text(quote):
    assert find_quote(quote, TEXT) is None


def test_json_escapes_are_read():
    record = json.dumps({"review": "Lovely.\nThe café isn’t cheap"})

    start, end = find_quote("the café isn't cheap", record)

    assert record[start:end] == r"The caf\u00e9 isn\u2019t cheap"


def test_an_ellipsis_does_not_join_distant_words():
    assert find_quote("sales … fell", "Sales rose. " + "More text. " * 500 + "Rain fell.") is None
