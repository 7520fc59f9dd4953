import json

import pytest

from grounding_core import check

INCOME = """Consolidated results (in millions)
| | 2023 | 2022 |
|---|---|---|
| Net sales | 4,212 | 3,900 |
| Cost of sales | 2,630 | 2,501 |
| Other expense | (45) | (38) |
"""
LABEL = "The usual dose is 250 mg twice a day. Do not exceed 1.5 g in 24 hours."
FEES = "A passport book costs $130. Expedited service costs $60. A card costs $30."
ORDER = json.dumps({"total_cents": 4950, "weight_g": 1240, "size_bytes": 2621440, "wait": 300})


def claim_on(text, answer, sources, question=None):
    claims = check(answer, sources, question).claims
    return next(claim for claim in claims if claim.text == text and claim.stage == "rule")


@pytest.mark.parametrize(
    ("source", "answer", "text"),
    [
        ("The fee is $1,500.", "The fee is 1500 dollars.", "1500 dollars"),
        ("Die Gebühr ist 1.250,50 € und wird im Mai fällig.", "It is €1,250.50.", "€1,250.50"),
        ("There are twenty-four seats.", "There are 24 seats.", "24"),
        ("Add 1½ cups of milk.", "Add 1.5 cups of milk.", "1.5 cups"),
        ("The rate is 0.25.", "The rate is 25%.", "25%"),
        (INCOME, "Net sales were $4.2 billion in 2023.", "$4.2 billion"),
        (INCOME, "Other expense was -$45 million in 2023.", "-$45 million"),
        (LABEL, "Do not exceed 1,500 mg in a day.", "1,500 mg"),
        ("The trail is 10 miles long.", "The trail is 16 km long.", "16 km"),
        ("कीमत ₹५ लाख है।", "The price is ₹500,000.", "₹500,000"),
        ("Son 48 mil 500 familias en el país.", "Son 48,500 familias en el país.", "48,500"),
        ("Le forfait est à 19€99 par mois.", "Le forfait coûte 19,99 € par mois.", "19,99 €"),
        ('{"duration": "PT8H45M"}', "It takes 8 hours 45 minutes.", "8 hours 45 minutes"),
        ('{"duration_min": 455}', "It takes 7h 35m.", "7h 35m"),
        (ORDER, "The total is $49.50.", "$49.50"),
        (ORDER, "It weighs 1.24 kg.", "1.24 kg"),
    ],
)
def test_a_quantity_is_found_by_its_value(source, answer, text):
    claim = claim_on(text, answer, [source])

    assert (claim.status, claim.code) == ("supported", "number_found")


@pytest.mark.parametrize(
    ("answer", "text", "operands"),
    [
        ("Net sales rose by $312 million.", "$312 million", ["4,212", "3,900"]),
        ("Net sales rose 8% in 2023.", "8%", ["4,212", "3,900"]),
        ("Average net sales were $4,056 million.", "$4,056 million", ["4,212", "3,900"]),
        ("4,212 - 2,630 = 1,582, and 1,582 / 4,212 = 37.6%.", "37.6%", ["1,582", "4,212"]),
        (r"$\frac{2630}{4212} \approx 0.624$", "0.624", ["2630", "4212"]),
    ],
)
def test_a_derived_number_shows_its_working(answer, text, operands):
    claim = claim_on(text, answer, [INCOME])

    assert claim.code == "number_derived"
    assert all(operand in claim.derivation for operand in operands)


@pytest.mark.parametrize(
    ("source", "answer", "text", "code"),
    [
        (LABEL, "The usual dose is 400 mg twice a day.", "400 mg", "number_conflict"),
        (LABEL, "Take 500 mg twice a day.", "500 mg", "number_not_found"),
        (LABEL, "The usual dose is 250 g twice a day.", "250 g", "number_wrong_unit"),
        (
            INCOME,
            "Net sales were $3,900 million in 2023.",
            "$3,900 million",
            "number_wrong_subject",
        ),
        (INCOME, "Net sales were $4,870 million in 2023.", "$4,870 million", "number_conflict"),
        (INCOME, "The rise is 4,212 - 3,900 = 412.", "412", "arithmetic_wrong"),
        (INCOME, "The rise is 4,870 - 3,900 = 970.", "4,870", "number_not_found"),
        (FEES, "A passport book costs $190.", "$190", "number_conflict"),
        (FEES, "Renewal by post is $215.", "$215", "number_not_found"),
        (ORDER, "The total is $59.50.", "$59.50", "number_not_found"),
        (
            "Die Miete beträgt 780 Euro im Monat.",
            "Die Wohnung ist für 850 € zu haben.",
            "850 €",
            "number_not_found",
        ),
        (
            "El museo abrió en 1987 en la ciudad.",
            "Se inauguró en el año 1992.",
            "1992",
            "number_not_found",
        ),
    ],
)
def test_a_wrong_number_is_blocked(source, answer, text, code):
    assert [(at.text, at.code) for at in check(answer, [source]).blocking] == [(text, code)]


@pytest.mark.parametrize(
    ("source", "question", "answer", "text"),
    [
        (INCOME, "What was the margin on sales?", "The gross margin was 41.3%.", "41.3%"),
        (FEES, "How much for two rushed books?", "You would pay $380.", "$380"),
        (ORDER, None, "The wait is 5 minutes.", "5 minutes"),
        (LABEL, None, "If you cannot breathe, call 911.", "911"),
        ("Ada was born in 1815 and died in 1852.", "How old was she?", "She was 36.", "36"),
        (
            "Jeder fünfte Betrieb ist von der Flut betroffen.",
            None,
            "Es sind 20 % der Betriebe.",
            "20 %",
        ),
    ],
)
def test_a_number_that_may_be_honest_is_flagged_and_passes(source, question, answer, text):
    assert claim_on(text, answer, [source], question).status == "unverified"
    assert check(answer, [source], question).passed


def test_the_sources_outrank_the_users_figure():
    report = check(
        "Yes, the standard deduction is $13,850.",
        ["The standard deduction is $14,600."],
        "Is the standard deduction $13,850?",
    )

    assert [claim.suggestions for claim in report.blocking] == [("$14,600",)]


@pytest.mark.parametrize(
    "answer",
    [
        "1. Open it.\n2. Close it.",
        "See step 3 and passage 2.",
        "It is open 24/7.",
        "Here are 3 tips.",
    ],
)
def test_what_measures_nothing_is_no_claim(answer):
    assert [claim.text for claim in check(answer, [FEES]).claims if claim.kind == "number"] == []


@pytest.mark.parametrize(
    ("source", "wrong", "right"),
    [
        ("Store it at -20 °C.", "Store it at 20 °C.", "Store it at 20 °C below zero."),
        ("The dose is 5 mg/kg.", "The dose is 5 mg.", "The dose is 5 mg for each kilogram."),
        (
            "Adults: 400 mg every 8 hours. Children: 100 mg every 8 hours.",
            "Children should take 400 mg every 8 hours.",
            "Children should take 100 mg every 8 hours.",
        ),
        (
            "Check-in is at 3 pm and checkout is at 11 am.",
            "Checkout is at 3 pm.",
            "Checkout is at 11 am.",
        ),
        (
            "Children under 6 ride free.",
            "Children over 6 ride free.",
            "Under 6, children ride free.",
        ),
    ],
)
def test_real_digits_with_another_meaning_are_blocked(source, wrong, right):
    assert not check(wrong, [source]).passed
    assert check(right, [source]).passed


@pytest.mark.parametrize(
    "answer", ["The shape is (0, 1 + 2) = (0, 3).", r"So $(n-1)(n+1) = 0 \implies n^2 - 1 = 0$."]
)
def test_tuples_and_algebra_are_no_wrong_arithmetic(answer):
    assert "arithmetic_wrong" not in [claim.code for claim in check(answer, [FEES]).claims]


def test_a_worked_out_amount_excuses_no_invented_one():
    source = "A seat costs $40 a month. Support costs $15 a month."
    answer = "Both come to $55 in total. There is a $913 set-up fee, and it takes 19 days."

    statuses = {claim.text: claim.status for claim in check(answer, [source]).claims}

    assert (statuses["$913"], statuses["19 days"]) == ("fabricated", "fabricated")
