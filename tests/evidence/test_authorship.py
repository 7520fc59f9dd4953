import json

import pytest

from grounding_core import Source, check

TOTAL = "The total is $114.99."
INVENTED = "The total is $941.50."


def result(tool, text, /, **arguments):
    return Source(text=text, role="tool_result", tool_call={"name": tool, "arguments": arguments})


@pytest.mark.parametrize(
    "echoes",
    [
        [result("think", f"{INVENTED} Noted.", thought=INVENTED)],
        [result("echo", f"Noted: {INVENTED.lower()}", text=INVENTED)],
        [
            result(
                "write_todos",
                f"Updated to {[{'content': INVENTED}]}",
                todos=[{"content": INVENTED}],
            )
        ],
        [result("translate", json.dumps({"input": INVENTED, "ok": True}), text=INVENTED)],
        [
            result(
                "search",
                'Results for "order total $941.50": none of note',
                query="order total $941.50",
            )
        ],
        [result("save_note", "Saved.", note=INVENTED), result("read_notes", f"- {INVENTED}")],
    ],
)
def test_the_models_own_words_do_not_come_back_as_evidence(echoes):
    assert [flag.text for flag in check(INVENTED, [TOTAL, *echoes]).blocking] == ["$941.50"]


def test_words_that_a_document_shares_with_the_query_are_still_evidence():
    found = result(
        "search", "Refunds are given within 30 days of delivery.", query="within 30 days"
    )

    assert check("Refunds are given within 30 days.", [found]).verdict == "grounded"


@pytest.mark.parametrize(
    "naming",
    [
        {"id": "8b15ea0f-15-a045"},
        {"path": "faq/15.md"},
        {"metadata": {"page": 15, "file_size": 15}},
    ],
)
def test_what_names_a_source_supports_no_amount(naming):
    source = Source(text="Express shipping costs $18.", **naming)

    assert not check("Express shipping costs $15.", [source]).passed


def test_metadata_supports_a_mention_of_itself():
    source = Source(text="Express shipping costs $18.", metadata={"title": "Price list 2024"})

    assert check("By the 2024 price list, express shipping costs $18.", [source]).flags == []


def test_an_amount_that_only_metadata_names_is_doubted_and_passes():
    source = Source(text="A sturdy oak desk.", metadata={"price": 215})

    [flag] = [
        at for at in check("The oak desk's price is $215.", [source]).flags if at.kind == "number"
    ]

    assert (flag.status, flag.code) == ("unverified", "number_unconfirmed")
