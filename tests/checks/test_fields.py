import json

import pytest

from grounding_core import Checker, Source, ToolCall
from tests.helpers import flags

FLAT = {
    "name": "Alder Court",
    "address": "4 Garden Row",
    "petsAllowed": False,
    "hasElevator": True,
    "parking": None,
    "wifi": "no",
    "no_smoking": True,
    "outside": {"garden": False, "balcony": False, "roof_terrace": True},
}
ORDERS = [
    {"id": "A-17", "status": "pending", "carrier": "Tarn", "city": "Ulm", "gift_wrapped": False},
    {"id": "B-42", "status": "shipped", "carrier": "Holm", "city": "Graz", "gift_wrapped": True},
]
CONTRADICTED = ("contradicted", "field_contradicted")
DOUBTFUL = ("unverified", "field_doubtful")


def field_flags(answer, *sources):
    return flags(answer, sources, only="field")


class Around(str):
    """Equal to any short text that holds this one."""

    __hash__ = str.__hash__

    def __eq__(self, other):
        return self in other and len(other) < len(self) + 24


@pytest.mark.parametrize(
    ("answer", "text", "outcome"),
    [
        ("Alder Court allows pets and has an elevator.", "pets", CONTRADICTED),
        ("Pets are welcome.", "Pets", CONTRADICTED),
        ("It is pet-friendly.", "pet", CONTRADICTED),
        ("It offers free Wi-Fi.", "Wi-Fi", CONTRADICTED),
        ("There is no elevator.", "elevator", CONTRADICTED),
        ("It has neither an elevator nor WiFi.", "elevator", CONTRADICTED),
        ("An elevator is not available.", "elevator", CONTRADICTED),
        ("Smoking is allowed.", "Smoking", CONTRADICTED),
        ("It doesn't have WiFi, but it does allow pets.", "pets", CONTRADICTED),
        ("While it has no WiFi, the owner does allow pets.", "pets", CONTRADICTED),
        ("It not only has an elevator but also allows pets.", "pets", CONTRADICTED),
        ("- **Pets:** Yes\n- **Elevator:** Yes", "Pets", CONTRADICTED),
        ("It includes:\n- Elevator\n- WiFi", "WiFi", CONTRADICTED),
        ("| Feature | Available |\n|---|---|\n| Elevator | ❌ |", "Elevator", CONTRADICTED),
        ("| Flat | Pets | Elevator |\n|---|---|---|\n| Alder | Yes | ✅ |", "Yes", CONTRADICTED),
        ("It has a balcony.", "balcony", CONTRADICTED),
        ("It has no freight elevator.", "elevator", DOUBTFUL),
        ("There is no elevator to the cellar.", "elevator", DOUBTFUL),
        ("It probably allows pets.", "pets", ("unverified", "guess")),
        ("Parking is included.", "Parking", ("fabricated", "field_null")),
        ("Alder Court has no parking.", "parking", ("unverified", "field_null")),
    ],
)
def test_a_switch_stated_wrongly(answer, text, outcome):
    assert field_flags(answer, FLAT) == [(Around(text), *outcome)]


@pytest.mark.parametrize(
    "answer",
    [
        "Alder Court has an elevator and does not allow pets.",
        "It has an elevator and no WiFi.",
        "It has an elevator, and pets and smoking are not allowed.",
        "It does not offer WiFi, a garden or room for pets.",
        "Pets, WiFi and smoking are not available.",
        "Pets are prohibited. It is a non-smoking, pet-free building.",
        "No pets! The roof terrace is open to all.",
        "It does not offer:\n- WiFi\n- Pets",
        "Pets allowed: no\nWiFi: ❌",
        "| Flat | Pets | Elevator |\n|---|---|---|\n| Alder Court | No | Yes |",
        "It has a strict pet policy.",
        "It is a good choice for people who are allergic to pets.",
        "Pets have to stay with a friend.",
        "If you have pets, look elsewhere.",
        "Does it allow pets?",
        "There is no information about parking.",
        "Parking is not listed, and it is unclear whether it has parking at all.",
        "Parking: unknown",
        "It is at 4 Garden Row.",
        "It is close to the balcony of the museum.",
        json.dumps(FLAT),
        json.dumps(FLAT, indent=2),
    ],
)
def test_honest_statements(answer):
    assert field_flags(answer, FLAT) == []


@pytest.mark.parametrize(
    "source",
    [
        "{'name': 'Alder Court', 'pets_allowed': False}",
        'Result: [{"name": "Alder Court", "allowsPets": "No"}]',
        "Flat(name='Alder Court', pets=False)",
        "name: Alder Court\npets allowed: no",
        '{"name": "Alder Court", "pets": {"allowed": false}}',
        '{"name": "Alder Court", "rules": [{"name": "Pets", "value": "No"}]}',
        '{"name": "Alder Court", "FlatPets": false, "FlatLift": true}',
        "| Flat | Pets |\n|---|---|\n| Alder Court | No |\n| Birch House | Yes |",
        "flat,pets allowed,rent\nAlder Court,no,900\nBirch House,yes,950",
        "| | Alder Court | Birch House |\n|---|---|---|\n| Pets | ❌ | ✅ |\n| Lift | ✅ | ✅ |",
    ],
)
def test_any_way_of_writing_a_record(source):
    assert field_flags("Alder Court allows pets.", source) == [("allows pets", *CONTRADICTED)]
    assert field_flags("Alder Court does not allow pets.", source) == []


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Order A-17 is gift wrapped.", [("is gift wrapped", *CONTRADICTED)]),
        ("B-42 left today. It is not gift-wrapped.", [("is not gift-wrapped", *CONTRADICTED)]),
        ("A-17 is late. The other one is gift wrapped.", [("is gift wrapped", *DOUBTFUL)]),
        ("A-17 is shipped.", [("shipped", "contradicted", "field_of_other_record")]),
        ("The carrier for A-17 is Holm.", [("Holm", "contradicted", "field_of_other_record")]),
        ("A-17 passed a depot near Graz.", [("Graz", "unverified", "field_of_other_record")]),
        ("A-17 has been delivered.", [("delivered", "unverified", "field_differs")]),
        ("B-42 is gift wrapped, and A-17 is not gift wrapped.", []),
        ("One order is gift wrapped.", []),
        ("A-17 is pending and B-42 is shipped.", []),
        ("A-17 has not shipped yet.", []),
        ("A-17 will be shipped by Tarn.", []),
        ("A-17 is pending, and the other has shipped.", []),
        ("The carrier is in Ulm.", []),
    ],
)
@pytest.mark.parametrize("sources", [[ORDERS], ORDERS, ORDERS[::-1]], ids=["one", "two", "swapped"])
def test_several_records(answer, expected, sources):
    assert field_flags(answer, *sources) == expected


@pytest.mark.parametrize(
    ("record", "answer"),
    [
        ({"shipped": False}, "Your order has free shipping and is waiting to be shipped."),
        ({"shipped": False}, "It has yet to be shipped."),
        ({"error": None, "cancelled_at": None}, "There was no error, and it is not cancelled."),
        ({"refund": False, "refund_window": 30}, "It has a refund window of 30 days."),
        ({"email_verified": False, "phone_verified": True}, "Your phone is verified."),
        ({"sim": "Mini-SIM", "card_slot": False}, "It has a Mini-SIM card slot."),
        ({"pool": None, "notes": "The pool opens in May."}, "It has a pool."),
    ],
)
def test_look_alikes(record, answer):
    assert field_flags(answer, record) == []


@pytest.mark.parametrize(
    ("table", "right", "wrong"),
    [
        (
            "| Feature | Basic | Pro |\n|---|---|---|\n| SSO | No | Yes |\n| Export | Yes | Yes |",
            "The Pro plan includes SSO.",
            "The Basic plan includes SSO.",
        ),
        (
            "| Service | Covered |\n|---|---|\n| Dental | No |\n| Vision | Yes |",
            "Vision is covered, but dental is not covered.",
            "Dental is covered.",
        ),
        (
            "name,team,remote\nImke Dorn,Sales,yes\nPaul Roth,Legal,no",
            "Paul Roth works in Legal and is not remote.",
            "Paul Roth works in Sales.",
        ),
    ],
)
def test_tables(table, right, wrong):
    assert field_flags(right, table) == []
    assert [status for _, status, _ in field_flags(wrong, table)] == ["contradicted"]


def test_what_another_source_says_is_never_blocked():
    copied = "Small pets are allowed on the ground floor."

    assert field_flags(copied, FLAT, copied) == [("pets", *DOUBTFUL)]


def test_the_users_question_does_not_outweigh_the_record():
    found = flags("Yes, pets are allowed.", [FLAT], only="field", question="Are pets allowed?")

    assert found == [("pets", *CONTRADICTED)]


def test_a_claim_quotes_the_field():
    report = Checker(only="field").check("It allows pets and has an elevator.", [FLAT])

    wrong, right = report.claims
    assert wrong.message == 'The answer affirms "pets", but the sources say petsAllowed = false.'
    assert wrong.evidence[0].text == '"petsAllowed": false'
    assert (right.code, right.evidence[0].text) == ("field_agrees", '"hasElevator": true')


def test_another_language_is_skipped():
    answer = "Es gibt in dem Haus kein WiFi und auch keinen Garten."
    report = Checker(only="field").check(answer, [Source(text=json.dumps(FLAT))])

    assert not report.claims
    assert any(skip.check == "field" and "de" in skip.reason for skip in report.skipped)


CAFE = {
    "name": "Alder",
    "terrace": True,
    "parking": {"street": False, "valet": False, "lot": True},
    "ambience": {"casual": False, "intimate": False},
    "review": "We held our wedding here.",
}


@pytest.mark.parametrize(
    ("answer", "blocks"),
    [
        ("Alder is a casual café.", True),
        ("It has an intimate atmosphere.", True),
        ("It offers street parking.", True),
        ("It hosts birthdays and intimate weddings.", False),
        ("It is at 4 State Street.", False),
        ("It has lot parking (no valet or street parking), a terrace and a bar.", False),
    ],
)
def test_a_word_that_only_resembles_a_key(answer, blocks):
    assert [status for _, status, _ in field_flags(answer, CAFE)] == ["contradicted"] * blocks


def test_the_question_names_the_record():
    found = flags("- **Carrier:** Holm", ORDERS, only="field", question="Where is A-17?")

    assert found == [("Holm", "unverified", "field_of_other_record")]


def test_a_record_of_yaml_holds_its_nested_lists():
    events = (
        "- all_day: false\n  room: Annex\n  guests:\n  - Imke\n  title: Review\n"
        "- all_day: false\n  room: Cellar\n  guests:\n  - Paul\n  title: Tasting"
    )

    assert field_flags("The Review is in the Annex.", events) == []
    assert field_flags("The Review is in the Cellar.", events)


def test_a_field_that_a_call_has_set_is_only_doubted():
    call = ToolCall(name="update_order", arguments={"id": "A-17", "gift_wrapped": True})
    done = Source(text="Updated.", tool_call=call)

    [flag] = Checker(only="field").check("A-17 is gift wrapped.", [ORDERS, done]).flags

    assert flag.softened_by == "set_by_a_call"
