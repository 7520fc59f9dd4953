"""Real figures in the wrong place, and missing ones where the sources have another."""

import json

import pytest

from grounding_core import Source, check

RENTALS = """| Boat | Hourly rate | Deposit | Weight limit |
|---|---|---|---|
| Kayak | $18 | $60 | 130 kg |
| Canoe | $26 | $90 | 310 kg |
| Rowing skiff | $34 | $150 | 280 kg |"""
TARIFF = """| Meter | Price in 2030 | Price in 2031 |
|---|---|---|
| Domestic | $4.15 | $4.45 |
| Trade | $6.20 | $6.85 |"""
SHIFTS = """Call-out pay:
- Saturday (8 am to 8 pm): $42 per visit
- Holiday (all day): $77 per visit"""
PUMPS = (
    "The Aster pump has a warranty of 18 months. The Brio pump has a warranty of 30 months. "
    "Both are made in Leeds."
)
ORDERS = [
    {"ref": "OR-5521", "vendor": "Halden Paper", "quantity": 340},
    {"ref": "OR-5590", "vendor": "Mirel Inks", "quantity": 815},
]
PRINTING = (
    "Posters are printed on 170 gsm paper. Framing costs $22.50 and delivery costs $7.25. "
    "Orders of 40 or more posters get 15% off."
)
BILL = "A tuning is $140 and each new string is $12. Members get $35 off. Tax is 10%."


@pytest.mark.parametrize(
    ("source", "question", "answer", "right", "wrong"),
    [
        (
            RENTALS,
            "canoe?",
            "A canoe is $26 an hour, plus a deposit of {} at the desk.",
            "$90",
            "$60",
        ),
        (
            RENTALS,
            "Tell me about the skiff",
            "- Rate: $34\n- Limit: 280 kg\n- Deposit: {}",
            "$150",
            "$90",
        ),
        (
            RENTALS,
            "What about a kayak?",
            "It's $18 an hour. The deposit is {}.",
            "$60",
            "$150",
        ),
        (TARIFF, None, "In 2031, a trade meter with 2 dials costs {} a unit.", "$6.85", "$6.20"),
        (SHIFTS, None, "On a holiday, with 2 staff, you get {} per visit.", "$77", "$42"),
        (
            PUMPS,
            "warranty?",
            "With the Brio, 2 parts aside, the warranty is {}.",
            "30 months",
            "18 months",
        ),
        (ORDERS, None, "OR-5590, for {} tins from Mirel Inks, is open.", "815", "340"),
    ],
)
def test_the_figure_of_a_parallel_place_is_contradicted(source, question, answer, right, wrong):
    assert check(answer.format(right), [source], question).passed

    (flag,) = check(answer.format(wrong), [source], question).blocking

    assert (flag.text, flag.code) == (wrong, "number_wrong_subject")
    assert flag.suggestions[0] in right


@pytest.mark.parametrize(
    "answer",
    [
        "A canoe needs a $90 deposit, and the smallest boat only $60.",
        "Skip the canoe and take a kayak. Its deposit is $60.",
        "Unlike the canoe, the $18 boat takes 130 kg.",
        "With the canoe in the middle, deposits range from $60 to $150.",
    ],
)
def test_an_answer_may_move_on_to_another_row(answer):
    assert check(answer, [RENTALS], "Is the canoe any good?").passed


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("On our {} gsm paper, 12 posters would look sharp.", "170", "235"),
        ("For your 12 posters, delivery is {}.", "$7.25", "$9.85"),
        ("With 12 posters you are short of the {}% off.", "15", "23"),
    ],
)
def test_the_users_own_number_does_not_make_every_figure_a_result(answer, right, wrong):
    question = "How much for 12 posters?"

    assert check(answer.format(right), [PRINTING], question).passed
    assert not check(answer.format(wrong), [PRINTING], question).passed


def test_a_result_may_stand_where_its_operand_does():
    answer = "Framing costs $67.50 for your three posters."

    assert check(answer, [PRINTING], "I want three posters framed").passed


@pytest.mark.parametrize(
    ("lines", "right", "wrong"),
    [
        ("- Tuning: $140\n- Strings: 5 × $12 = $60\n- Subtotal: $200\n- Tax: $20", "$220", "$223"),
        (
            "- Tuning: $140\n- Strings: 5 × $12 = $60\n- Subtotal: $200\n- Member: $35",
            "$165",
            "$168",
        ),
    ],
)
def test_a_total_is_held_to_the_lines_after_a_subtotal(lines, right, wrong):
    question = "Cost with 5 strings?"
    assert check(f"{lines}\n\nTotal: {right}", [BILL], question).passed

    (flag,) = check(f"{lines}\n\nTotal: {wrong}", [BILL], question).blocking

    assert (flag.code, flag.suggestions) == ("total_wrong", (right[1:],))


def test_the_next_of_a_series_is_no_total():
    answer = "It waits 30 seconds in total. The delays are 2, 4, 8 and 16 seconds."
    source = "The client retries four times. The first delay is 2 seconds, and each one doubles."

    assert check(answer, [source], "How long in total?").passed


@pytest.mark.parametrize("written", ["3-7", "3–7", "5-9"])
def test_both_ends_of_a_range_are_checked(written):
    source = "Refunds reach your card in 5 to 7 business days."

    assert check("Refunds take 5–7 business days.", [source]).verdict == "grounded"
    assert not check(f"Refunds take {written} business days.", [source]).passed


def test_a_count_of_the_items_listed_is_derived():
    source = "Today: a review with Omar, lunch with Bea, a call with Tuva."
    items = "\n\n1. Review\n   With Omar\n\n2. Lunch with Bea\n3. Call with Tuva"

    right, wrong = (check(f"You have {n} appointments:{items}", [source]) for n in (3, 4))

    assert [at.code for at in right.claims if at.kind == "number"] == ["number_derived"]
    assert [at.text for at in wrong.flags if at.kind == "number"] == ["4"]


OTHERS = [
    f"Step {step}: fold part {what} and press the seam. It was first sewn in {year}."
    for step, what, year in zip(range(4, 10), "abcdef", range(1950, 2010, 10), strict=True)
]


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("The foal weighed {} at birth.", "91 pounds, 3 ounces", "5 pounds, 10 ounces"),
        ("The foal was weaned after {}% of the season.", "45", "7"),
        ("The foal's stable opened in {}.", "1924", "1971"),
    ],
)
def test_chunks_on_other_subjects_neither_support_nor_excuse(answer, right, wrong):
    source = (
        "The foal weighed 91 pounds, 3 ounces at birth, and was weaned after 45% of the season. "
        "Its stable opened in 1924."
    )

    assert check(answer.format(right), [source, *OTHERS]).passed
    assert not check(answer.format(wrong), [source, *OTHERS]).passed


def test_digits_elsewhere_do_not_hide_the_number_in_words():
    report = check("Steep the tea for 5 minutes.", ["Steep the tea for five minutes.", *OTHERS])

    assert report.verdict == "grounded"


def test_a_table_on_another_subject_derives_nothing():
    sources = ["Private degrees cost about 62% more than public ones.", TARIFF]
    report = check("Private degrees cost about 40% more than public ones.", sources)

    assert [flag.text for flag in report.blocking] == ["40%"]


STAY = {
    "guests": 2,
    "breakfast_per_day": 16,
    "insurance": {"per_guest": 35},
    "fares_gbp": {"adult": 58.4, "child": 29.2},
}


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("Breakfast for two is {} a day.", "€32", "€37"),
        ("That is done. The {} you paid for insurance is not refunded.", "€70", "€85"),
    ],
)
def test_a_price_may_be_given_for_several(answer, right, wrong):
    assert check(answer.format(right), [STAY], "Change my stay").passed
    assert not check(answer.format(wrong), [STAY], "Change my stay").passed


@pytest.mark.parametrize(
    "answer",
    [
        "The strings come to $60 (5 × $12), plus $140 for tuning, for a total of $200.",
        "- Tuning: $140\n- Strings: $60\n\nWithout the old ones, the same would cost $195.",
    ],
)
def test_not_every_amount_before_a_result_is_part_of_it(answer):
    assert check(answer, [BILL], "Cost with 5 strings?").passed


NEWS = (
    "The plan saves $200 million to $250 million and supports 80,000 to 120,000 jobs. "
    "About 7,500 residents were ordered to leave, and another 3,000 residents were warned to."
)


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("The plan saves {}.", "$200-250M", "$200-280M"),
        ("The plan saves {} a year.", "$200–250 M", "$150–250 M"),
        ("The plan supports {} jobs.", "80–120k", "60–120k"),
        ("About {} residents were ordered or warned to leave.", "10,500", "11,500"),
    ],
)
def test_a_summary_may_shorten_a_range_or_add_up_a_sentence(answer, right, wrong):
    assert check(answer.format(right), [NEWS]).passed
    assert not check(answer.format(wrong), [NEWS]).passed


def test_a_result_over_a_tools_records_retells_none_of_them():
    fares = [{"route": "Oslo Bergen", "cabin": "economy", "fare": f"${n}"} for n in (96, 131, 118)]
    found = Source(text=json.dumps(fares), role="tool_result", tool_call={"name": "search_fares"})
    answer = "The Oslo Bergen economy cabin fare for your party of 2 and bags: $240."

    assert check(answer, [found], "How much for 2?").verdict == "contested"


def test_bare_digits_on_another_subject_support_no_amount():
    answer = "The lentil soup recipe calls for 45 grams of butter."

    assert check(answer, ["Lentil soup is cheap.", "Butter for the soup, in grams: 45."]).passed
    assert not check(answer, ["Lentil soup is cheap.", "The goalkeeper retired at 45."]).passed


def test_a_range_beside_written_working_is_no_subtraction():
    answer = "Delivery takes {} days. The fee is $20 + $5 = $25."
    sources = ["Delivery takes 10-14 days. The fee is $20 plus $5."]

    assert check(answer.format("10-14"), sources).passed
    assert not check(answer.format("5-7"), sources).passed


def test_among_many_documents_a_year_is_counted_only_from_those_on_its_subject():
    answer = "The harbour bridge opened in 1963."
    others = [
        "Otters sleep in kelp beds.",
        "Basil needs warm soil.",
        "Violins have spruce tops.",
        "Glaciers carve deep valleys.",
        "A comet was seen in 1964.",
    ]

    assert check(
        answer, ["The harbour bridge opened a year before the 1964 flood.", *others]
    ).passed
    assert not check(answer, ["The harbour bridge opened to great applause.", *others]).passed
