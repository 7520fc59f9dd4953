"""Right results are supported with their working, and wrong ones have no excuse."""

import json

import pytest

from grounding_core import Checker, check

ORDERS = [
    {"customer": "Acme", "amount": 1250.0, "status": "paid"},
    {"customer": "Birch", "amount": 830.5, "status": "paid"},
    {"customer": "Acme", "amount": 415.25, "status": "refunded"},
]
RECORDS = json.dumps({"orders": ORDERS})
TUPLES = str([tuple(order.values()) for order in ORDERS])


def number(text, report):
    return next(claim for claim in report.claims if claim.kind == "number" and claim.text == text)


@pytest.mark.parametrize(
    ("source", "question", "answer", "result"),
    [
        ("Mileage is paid at $0.62 per mile.", "I drove 140 miles.", "You get $86.80.", "$86.80"),
        (
            "The late fee is 4% of the bill.",
            "My bill is $385.",
            "Your fee would be $15.40.",
            "$15.40",
        ),
        (
            "Staff get 25 days of leave.",
            "I took 8 days. What is left?",
            "You have 17 days left.",
            "17 days",
        ),
        ("The plan costs $30 per month.", None, "The plan costs $360 per year.", "$360"),
        ("Give 0.5 mg per kg.", "My dog weighs 32 kg.", "The dose would be 16 mg.", "16 mg"),
        (RECORDS, "What is paid?", "Paid orders come to $2,080.50.", "$2,080.50"),
        (RECORDS, "How many orders are paid?", "There are 2 paid orders.", "2"),
        (RECORDS, "What share is Acme?", "Acme has 66.7% of the amount.", "66.7%"),
        (TUPLES, "What is the average?", "The average is $831.92.", "$831.92"),
    ],
)
def test_ordinary_working_is_verified(source, question, answer, result):
    claim = number(result, check(answer, [source], question))

    assert (claim.status, claim.code) == ("supported", "number_derived")
    assert claim.derivation.endswith(f"= {result}")


@pytest.mark.parametrize(
    ("source", "question", "answer", "text"),
    [
        (RECORDS, "Total of the paid orders?", "The paid orders total $2,180.50.", "$2,180.50"),
        (RECORDS, "How many orders are paid?", "There are 5 paid orders.", "5"),
        (
            "A bed costs $85. Linen costs $117.",
            None,
            "- Bed: $85\n- Linen: $117\n\nThat makes $212 in total.",
            "$212",
        ),
        (
            "Roast it at 375°F. Rest it for 15 minutes.",
            None,
            "Roast it for 25 minutes.",
            "25 minutes",
        ),
        ("Mileage is paid at $0.62 per mile.", "I drove 140 miles.", "There is a $45 fee.", "$45"),
    ],
)
def test_a_wrong_result_blocks(source, question, answer, text):
    assert [flag.text for flag in check(answer, [source], question).blocking] == [text]


def test_a_total_with_a_fee_from_the_sources_is_no_slip():
    source = "A bed costs $85. Linen costs $117. Each booking has a fee of $10."

    assert check("- Bed: $85\n- Linen: $117\n\nThat makes $212 in total.", [source]).passed


@pytest.mark.parametrize(
    ("sources", "honest", "fault"),
    [
        (
            ["39 people died in the crash.", "Smith, 55, was held."],
            "The crash killed 39 people.",
            "The crash killed 55 people.",
        ),
        (
            ["Depths:\n- Tulips: 15 cm\n- Daffodils: 12 cm"],
            "Plant tulips at 15 cm.",
            "Plant tulips at 12 cm.",
        ),
        (
            ['{"fund": "Mix", "samples": 64, "return": 0.07}'],
            "The return was 7%.",
            "The return was 64%.",
        ),
        (['{"amount_cents": 2900}'], "You pay $29.", "You pay $2,900."),
        (["Order A-215 ships for $18 on May 12."], "It ships for $18.", "It ships for $215."),
        (["회비는 3만 원입니다."], "회비는 30,000원입니다.", "회비는 3억 원입니다."),
        (["人口は120万人です。"], "人口は1,200,000人です。", "人口は120億人です。"),
    ],
)
def test_equal_digits_support_only_the_same_thing(sources, honest, fault):
    assert check(honest, sources).passed
    assert not check(fault, sources).passed


@pytest.mark.parametrize(
    ("softener", "source", "honest", "fault"),
    [
        ("guess", "The fee is $40.", "Parking is probably $17.", "Parking is $17."),
        ("example", "The fee is $40.", "Suppose parking is $17.", "Parking is $17."),
        ("put_as_result", "Rooms are $40.", "Your stay comes to $917.", "A suite is $917."),
        ("counted", "Ann, Bo and Cy came.", "There were 3 guests.", "There were 31 guests."),
        ("proposed_value", "It is slow.", "I suggest 45 seconds.", "It waits 45 seconds."),
        ("emergency_line", "Rest well.", "If it hurts, call 911.", "If it hurts, call 914."),
        (
            "off_the_calendar",
            "It opened in 1985.",
            "It dates from the '80s.",
            "It dates from the '60s.",
        ),
    ],
)
def test_a_softener_is_named_and_can_be_switched_off(softener, source, honest, fault):
    flags = check(honest, [source]).flags

    assert [flag.softened_by for flag in flags if flag.kind == "number"] == [softener]
    assert not Checker(disable=[softener]).check(honest, [source]).passed
    assert not check(fault, [source]).passed


@pytest.mark.parametrize(
    ("source", "question", "passes"),
    [
        ("Rooms are $40.", None, True),
        ("Rooms are 40 a night.", None, True),
        ("Rooms are let by the night.", "I pay 9 a night. What is my bill?", True),
        ("Rooms are 90% booked, and check-in takes 20 minutes.", None, False),
        ("There are 3 rooms.", None, False),
    ],
)
def test_a_sum_of_money_is_excused_only_by_figures_that_may_be_money(source, question, passes):
    assert check("Your stay costs $917 in all.", [source], question).passed is passes


ROWS = "region,units,price\nEast,120,2.5\nWest,85,4\nEast,1700,2\nWest,95,3"


@pytest.mark.parametrize(
    ("source", "honest", "fault"),
    [
        (ROWS, "East sold 1,820 units in total.", "East's units total 180."),
        (ROWS, "West's total is $625.", "West's total is $652."),
        ("Flight $400. Hotel $600.", "The hotel was 60% of the total.", "The hotel was 72% full."),
        (r"The rate is $3\times10^{-4}$.", "The rate is 0.0003.", "The rate is 9 × 10^-7."),
        ("The rate is 3 × 10⁻⁴.", "The rate is 3e-4.", r"The rate is $7\times10^{-9}$."),
        ("Write to a@north-\nwind.com.", "Write to a@north-wind.com.", "Write to a@northwind.com."),
        (
            "See https://a.org/getting-\nstarted.",
            "See https://a.org/getting-started.",
            "See https://a.org/go.",
        ),
        ("開始は2024年4月1日です。", "It starts on April 1, 2024.", "It starts on April 9, 2024."),
        (
            "She was born in 1901 and died in 1969.",
            "She was 67 when she died.",
            "She was 76 when she died.",
        ),
        (
            "It costs <span>$</span><span>249</span><sup>99</sup>",
            "It costs $249.99.",
            "It costs $294.99.",
        ),
        (
            "The top dose of aceta-\nminophen is 4,000\nmg.",
            "The top dose is 4,000 mg.",
            "The top dose is 4,000 mcg.",
        ),
        (
            "A permit costs $85.\nThe park had 95 visitors.",
            "A permit costs $85.",
            "A permit costs $95.",
        ),
        (
            "It allows 600 requests per minute.",
            "It allows 600 requests a minute.",
            "It allows 600 requests per second.",
        ),
        (
            "sku,name,price\nS-1,walnut desk,249.50\nS-2,garden kit,149.99",
            "The walnut desk costs $249.50.",
            "The walnut desk costs $149.99.",
        ),
        (
            "Flight $420. Hotel $610. Taxi $64.",
            "- Flight: $420\n- Hotel: $610\n- Taxi: $64\n\nTotal: $1,094",
            "- Flight: $420\n- Hotel: $610\n- Taxi: $64\n\nTotal: $1,030",
        ),
    ],
)
def test_a_value_in_another_form_passes_and_its_twin_blocks(source, honest, fault):
    assert check(honest, [source]).blocking == []
    assert check(fault, [source]).blocking


def test_a_number_from_a_passage_with_none_of_the_subjects_words_is_not_grounded():
    sources = ["Items may be returned within 30 days.", "Passwords expire after 90 days."]

    reports = [
        check(f"You have {days} days for that.", sources, "Return window?") for days in (30, 90)
    ]

    assert [
        number(f"{days} days", at).status for days, at in zip((30, 90), reports, strict=True)
    ] == ["supported", "unverified"]


def test_each_total_of_several_options_is_held_to_its_own_items():
    source = "Legs cost $100, $110, $104 and $118."
    answer = "- Out: $100\n- Back: $110\n- Total: $210\n- Out: $104\n- Back: $118\n- Total: $222"

    assert check(answer, [source]).blocking == []
