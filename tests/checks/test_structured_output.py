import json
from enum import Enum
from typing import Literal

import pytest
from pydantic import BaseModel

from grounding_core import Source, check

ORDERS = [
    {"id": "A-17", "status": "pending", "gift_wrapped": False},
    {"id": "B-42", "status": "shipped", "gift_wrapped": True},
]
DOSE = Source(id="label", text="Take 250 mg twice a day.")


class State(Enum):
    PENDING = "pending"
    SHIPPED = "shipped"


class Order(BaseModel):
    id: str = "A-17"
    status: State = State.PENDING
    gift_wrapped: bool = False
    tone: Literal["calm", "urgent"] = "calm"
    needs_escalation: bool = True


@pytest.mark.parametrize("form", [dict, json.dumps, lambda fields: Order(**fields)])
def test_a_boolean_is_held_against_its_record(form):
    right, wrong = (form({"id": "A-17", "gift_wrapped": value}) for value in (False, True))

    assert check(right, [ORDERS]).verdict == "grounded"
    assert [claim.code for claim in check(wrong, [ORDERS]).blocking] == ["field_contradicted"]


def test_an_enum_member_is_held_against_its_record():
    [flag] = check(Order(status=State.SHIPPED), [ORDERS]).flags

    assert (flag.text, flag.suggestions) == ("shipped", ("pending",))


def test_choices_that_no_field_settles_are_listed():
    [skipped] = check(Order(), [ORDERS]).skipped

    assert skipped.reason == "no field of the sources settles Tone, Needs escalation"


@pytest.mark.parametrize("form", [dict, json.dumps])
@pytest.mark.parametrize(
    ("extra", "verdict"),
    [
        ({"confidence": 0.95}, "grounded"),
        ({"confidence_score": "high"}, "grounded"),
        ({"citations": ["label"]}, "grounded"),
        ({"citations": [1]}, "grounded"),
        ({"citations": [7]}, "ungrounded"),
        ({"source_ids": ["label", "leaflet-2"]}, "ungrounded"),
    ],
)
def test_ratings_and_citations(form, extra, verdict):
    assert check(form({"answer": DOSE.text, **extra}), [DOSE]).verdict == verdict
