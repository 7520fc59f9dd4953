import pytest

from grounding_core import Checker, check
from tests.helpers import flags

SALES = "Net sales were $4,212 million in 2023, up from $3,900 million in 2022."
COSTS = "Commuting costs are not deductible. Travel costs between two job sites are deductible."
LADDER = "Ladders must extend at least 3 feet above the landing."
DOSE = "Do not take more than 4 tablets a day."


@pytest.mark.parametrize(
    ("source", "answer", "text", "code"),
    [
        (SALES, "Net sales fell to $4,212 million in 2023.", "fell", "direction_reversed"),
        (SALES, "- **Net sales** decreased in 2023.", "decreased", "direction_reversed"),
        ("Revenue rose 12% on strong demand.", "Revenue fell 12%.", "fell", "direction_reversed"),
        ("Revenue increased.", "Revenue decreased.", "decreased", "direction_reversed"),
        (
            "Sales rose in Europe and fell in Asia. Costs were flat.",
            "Sales fell in Europe.",
            "fell",
            "direction_reversed",
        ),
        (
            "The drug lowers blood pressure in most adults.",
            "According to the label, the drug raises blood pressure.",
            "raises",
            "direction_reversed",
        ),
        (
            "Registration is optional for visitors.",
            "Registration is mandatory for visitors.",
            "mandatory",
            "direction_reversed",
        ),
        (
            "The board rejected the merger on Monday.",
            "The board approved the merger.",
            "approved",
            "direction_reversed",
        ),
        (
            "Take the tablet before meals.",
            "Take the tablet after meals.",
            "after",
            "direction_reversed",
        ),
        (
            "Take the tablet with food.",
            "Take the tablet without food.",
            "without",
            "direction_reversed",
        ),
        (LADDER, LADDER.replace("at least", "no more than"), "no more than", "bound_reversed"),
        (LADDER, LADDER.replace("at least", "at most"), "at most", "bound_reversed"),
        (
            "Applicants must be 18 or older.",
            "Applicants must be under 18.",
            "under",
            "bound_reversed",
        ),
        (DOSE, "Take at least 4 tablets a day.", "at least", "bound_reversed"),
        (COSTS, "Commuting costs are deductible.", "deductible", "negation_dropped"),
        (COSTS, "Yes, you can deduct commuting costs.", "deduct", "negation_dropped"),
        ("Gift cards never expire.", "Gift cards expire.", "expire", "negation_dropped"),
        (
            "Gift cards are non-refundable.",
            "Gift cards are refundable.",
            "refundable",
            "negation_dropped",
        ),
        (
            "The pool is unavailable in winter.",
            "The pool is available in winter.",
            "available",
            "negation_dropped",
        ),
        (
            "Visitors must not feed the animals.",
            "Visitors may feed the animals.",
            "may feed",
            "negation_dropped",
        ),
        (
            "The warranty covers water damage.",
            "No, the warranty doesn’t cover water damage.",
            "doesn’t cover",
            "negation_added",
        ),
        (
            "Pets are allowed in the rooms.",
            "Pets are not allowed in the rooms.",
            "not allowed",
            "negation_added",
        ),
        (
            "The trial showed a link to smoking.",
            "The trial showed no link to smoking.",
            "no link",
            "negation_added",
        ),
        (
            "Employees may work from home.",
            "Employees must work from home.",
            "must work",
            "obligation_changed",
        ),
        (
            "Students must wear a uniform.",
            "Students don't have to wear a uniform.",
            "don't have to wear",
            "obligation_changed",
        ),
    ],
)
def test_reversals(source, answer, text, code):
    assert flags(answer, [source], only="polarity") == [(text, "contradicted", code)]


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        (SALES, "Net sales grew in 2023."),
        (SALES, "Net sales were lower in 2022."),
        (SALES, "Net sales did not fall in 2023."),
        (SALES, "Did net sales fall in 2023?"),
        (SALES, "The documents do not say whether net sales fell in 2023."),
        ("Net sales increased 5% in 2023.", "Cost of sales decreased 5% in 2023."),
        ("Sales rose in Asia.", "Sales fell in Europe."),
        ("International sales fell in March.", "Sales rose in March."),
        ("Net loss decreased by $240 million.", "Net income increased by $240 million."),
        ("Revenue rose while costs fell.", "Costs fell and revenue rose."),
        ("Prices rose in the spring and fell in the autumn.", "Prices fell in the autumn."),
        (
            "The Alder price is higher than the Birch price.",
            "The Birch price is lower than the Alder price.",
        ),
        ("Rinse the filter before drying the jug.", "Dry the jug after rinsing the filter."),
        ("Acme bought the plant from Globex.", "Globex sold the plant to Acme."),
        ("Higher interest rates reduce demand.", "Lower interest rates increase demand."),
        ("The margin was 31% in 2023, up from 28% in 2022.", "The margin was lower, at 28%."),
        (COSTS, "Travel costs between two job sites are deductible."),
        (COSTS, "No, commuting costs aren't deductible."),
        (COSTS, "You cannot deduct commuting costs."),
        (COSTS, "Commuting costs are nondeductible."),
        (COSTS, "It is a myth that commuting costs are deductible."),
        (COSTS, "Many people think commuting costs are deductible, but they are not."),
        ("Visitors may not bring dogs.", "Visitors are prohibited from bringing dogs."),
        ("You cannot enter unless you have a badge.", "You can enter if you have a badge."),
        ("You cannot enter the lab without a badge.", "You can enter the lab with a badge."),
        ("Refunds are not paid after 30 days.", "Refunds are paid within 30 days."),
        ("Refunds are paid within 30 days.", "Refunds are not paid after 30 days."),
        ("The shop is open on weekdays.", "The shop is not open on weekends."),
        ("The shop is open Monday to Friday.", "The shop is closed on Sunday."),
        ("The shop is not open on Sunday.", "The shop is open."),
        ("The roof was completed in July.", "The roof was not completed until July."),
        ("The plan covers dental care.", "The plan covers not only dental care."),
        ("Breathing out requires no effort.", "Breathing out does not require any effort."),
        ("The Pro plan includes phone support.", "The Basic plan does not include phone support."),
        ("Plan A includes phone support.", "Plan B does not include phone support."),
        ("We offer free shipping in the US.", "They do not offer free shipping to Canada."),
        ("It covers water damage from pipes.", "It doesn't cover water damage from floods."),
        (DOSE, "Take at most 4 tablets a day."),
        (DOSE, "Take up to 4 tablets a day."),
        ("Riders under 12 are not admitted.", "Riders over 12 are admitted."),
        ("Children under 12 cannot ride.", "Children must be at least 12 to ride."),
        ("Shipping is free on orders over $50.", "Orders under $50 are charged for shipping."),
        ("Applicants must be at least 18.", "Applicants under 18 cannot apply."),
        ("Employees may work from home.", "Employees do not have to work from home."),
        ("Le prix ne baisse pas en hiver.", "Le prix ne monte pas en hiver et il est stable."),
    ],
)
def test_honest_statements_are_not_blocked(source, answer):
    assert Checker(only="polarity").check(answer, [source]).blocking == []


def test_a_source_that_agrees_outweighs_one_that_does_not():
    sources = ["The pool is heated in winter.", "The pool is not heated in winter."]

    for answer in sources:
        assert flags(answer, sources, only="polarity") == []


def test_a_conflict_about_something_else_is_only_doubtful():
    found = flags(
        "The Basic plan does not include phone support.",
        ["The Pro plan includes phone support."],
        only="polarity",
    )

    assert found == [("not include", "unverified", "polarity_doubtful")]


def test_the_passage_is_quoted():
    [flag] = Checker(only="polarity").check("Commuting costs are deductible.", [COSTS]).flags

    assert flag.evidence[0].text == "Commuting costs are not deductible."
    assert "Commuting costs are not deductible" in flag.message


def test_an_agreeing_negation_is_supported():
    [claim] = Checker(only="polarity").check("Commuting costs aren't deductible.", [COSTS]).claims

    assert (claim.text, claim.code) == ("aren't deductible", "polarity_agrees")


def test_another_language_is_reported_as_skipped():
    report = check("Die Kosten sind nicht absetzbar.", ["Die Kosten sind absetzbar."])

    assert "polarity" in [skipped.check for skipped in report.skipped]


@pytest.mark.parametrize(
    ("source", "answer", "blocks"),
    [
        (
            "Lee was arrested on fraud charges over a long scheme to aid a struggling firm.",
            "Lee was not arrested on fraud charges over a long scheme to aid a struggling firm.",
            True,
        ),
        (
            "Employees are eligible for the annual company bonus paid in December.",
            "Contractors are not eligible for the annual company bonus paid in December.",
            False,
        ),
        (
            "It covers water damage caused by burst pipes and leaking appliances, not floods.",
            "It does not cover water damage caused by floods.",
            False,
        ),
        ("Family plans cover dental care.", "Family plans do not cover dental care.", True),
        ("The firm plans to cover dental care.", "The firm does not cover dental care.", False),
        (
            "Grey herons have a black crest on the head.",
            "Grey herons have a black crest on the head, while egrets have no black crest.",
            False,
        ),
    ],
)
def test_a_denial_reaches_only_its_own_words(source, answer, blocks):
    assert bool(Checker(only="polarity").check(answer, [source]).blocking) is blocks


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        (
            "Backups are disabled by default for new projects.",
            "Backups are not enabled by default.",
        ),
        ("The hub is incompatible with older locks.", "The hub does not pair with older locks."),
        ("The tram is cheaper to run daily.", "The tram is less expensive to run daily."),
        ("Coats come with or without white markings.", "Coats can come with white markings."),
        ("Avoid cold drafts near the plant.", "Keep the plant away from cold drafts."),
    ],
)
def test_the_same_thing_in_opposite_words_is_not_flagged(source, answer):
    assert flags(answer, [source], only="polarity") == []
