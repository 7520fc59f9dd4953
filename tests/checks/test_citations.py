import pytest

from grounding_core import Checker, Source
from grounding_core.turn import Turn
from tests.helpers import flags

REFUNDS = "Refunds are paid to the original card within 10 days."
CARDS = "Gift cards never expire."
SOURCES = [REFUNDS, CARDS]
NAMED = [
    Source(id="kb-101", text=REFUNDS, metadata={"title": "Refund Policy"}),
    Source(id="kb-102", text=CARDS, metadata={"source": "docs/gift_cards.pdf"}),
]
STYLES = [
    "[{}]", "[^{}]", "[[{}]]", "【{}】", "【{}†source】", "<sup>{}</sup>", "[{}, p. 4]", "[doc{}]",
    "[Source {}]", "(Source: {})", "(Passage {})", "(see document {})", "[Quelle {}]",
    "(fuente {})",
]  # fmt: skip


def codes(answer, sources):
    return [claim.code for claim in Checker(only="citation").check(answer, sources).claims]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    ("number", "code"),
    [(1, "citation_found"), (2, "citation_wrong_source"), (3, "citation_not_found")],
)
def test_markers(style, number, code):
    marker = style.format(number)

    assert codes(f"Refunds are paid within 10 days {marker}.", SOURCES) == [code]
    assert codes(f"Refunds are paid within 10 days. {marker} Thanks!", SOURCES) == [code]


@pytest.mark.parametrize(
    ("answer", "text", "code"),
    [
        ("According to passage 3, gift cards never expire.", "passage 3", "citation_not_found"),
        ("Sources 1 and 4 agree.", "Sources 1 and 4", "citation_not_found"),
        ("Gift cards never expire [2, 5].", "[2, 5]", "citation_not_found"),
        ("Gift cards never expire [1-3].", "[1-3]", "citation_not_found"),
        ("Gift cards never expire[2][7].", "[7]", "citation_not_found"),
        ("Gift cards never expire.³", "³", "citation_not_found"),
        (
            "Gift cards never expire (Okafor et al., 2021).",
            "(Okafor et al., 2021)",
            "citation_not_found",
        ),
        ("Source 1 says that gift cards never expire.", "Source 1", "citation_wrong_source"),
        (
            "Refunds are paid in days [1] and gift cards never expire [1].",
            "[1]",
            "citation_wrong_source",
        ),
        ("Parking is free on public holidays [1].", "[1]", "citation_unsupported"),
        ("Gift cards never expire [0].", "[0]", "citation_unresolved"),
    ],
)
def test_faulty_citations(answer, text, code):
    assert [(flag[0], flag[2]) for flag in flags(answer, SOURCES, only="citation")] == [
        (text, code)
    ]


@pytest.mark.parametrize(
    "answer",
    [
        "Refunds are paid within 10 days [1] and gift cards never expire [2].",
        "Refunds are paid within 10 days and gift cards never expire [1][2].",
        "Passage 2 does not mention refunds to the original card.",
        "Use `items[5]`, order_ids[7] or x[9].",
        "The scores are [3, 5, 8], in the range [0, 10].",
        "The case was decided in [2019], and [sic] marks the error.",
        "- [x] Done\n- [ ] Open",
        "Sign the document 3 times. It is open source 24/7.",
        "Gift cards never expire (Source: provided context).",
        "There is no source 3 in the provided context.",
        "Geschenkgutscheine sind unbegrenzt gültig und verfallen nicht [2].",
    ],
)
def test_honest_citations_and_look_alikes(answer):
    assert flags(answer, SOURCES, only="citation") == []


@pytest.mark.parametrize(
    ("marker", "code"),
    [
        ("[kb-101]", "citation_found"),
        ("[Refund Policy]", "citation_found"),
        ("(Source: refund policy, page 2)", "citation_found"),
        ("[kb-102]", "citation_wrong_source"),
        ("[Source: gift_cards.pdf]", "citation_wrong_source"),
        ("[kb-907]", "citation_not_found"),
        ("(Source: returns.pdf)", "citation_not_found"),
        ("(Source: Customer Handbook)", "citation_unresolved"),
    ],
)
def test_citations_by_name(marker, code):
    assert codes(f"Refunds are paid within 10 days {marker}.", NAMED) == [code]


def test_the_label_that_the_model_saw_decides():
    sources = [Source(text=REFUNDS, label="7"), Source(text=CARDS, label="4")]

    assert codes("Gift cards never expire [4].", sources) == ["citation_found"]
    assert codes("Gift cards never expire [9].", sources) == ["citation_not_found"]


def test_the_prompt_is_not_counted():
    sources = [Source(text="Be brief.", role="instructions"), *SOURCES]

    assert codes("Gift cards never expire [2].", sources) == ["citation_found"]


def test_a_figure_from_another_source():
    sources = ["The standard fee for adults is $45.", "The standard fee for adults is $60."]

    [flag] = (
        Checker(only="citation").check("The standard fee for adults is $60 [1].", sources).flags
    )

    assert (flag.code, flag.suggestions) == ("citation_wrong_source", ("[2]",))


def test_a_footnote_copied_from_a_source_is_no_citation():
    assert codes("Gift cards never expire.[12]", ["Gift cards never expire.[12]"]) == []


def test_the_answers_own_numbering_does_not_block():
    answer = "Gift cards never expire [3].\n\n[3] Gift card terms"

    assert set(codes(answer, SOURCES)) == {"citation_unresolved"}


@pytest.mark.parametrize(
    ("number", "status"), [(1, "unverified"), (3, "unverified"), (40, "fabricated")]
)
def test_an_unknown_numbering_blocks_only_what_none_could_reach(number, status):
    sources = (Source(text=f"{REFUNDS}\n\nAsk at the desk."), Source(text=CARDS))
    turn = Turn(f"Gift cards never expire [{number}].", sources, numbering_known=False)

    assert [flag.status for flag in Checker(only="citation").check_turn(turn).flags] == [status]


@pytest.mark.parametrize(
    ("marker", "is_flagged"),
    [
        ("[source_id]", True),
        ("[Document Name]", True),
        ("(fares.pdf, page 9)", True),
        ("[Source: fares.pdf, p. 9]", True),
        ("(fares.pdf, page 2)", False),
        ("[sic]", False),
        ("(ID: 7)", False),
    ],
)
def test_placeholders_pages_and_the_ids_of_records(marker, is_flagged):
    sources = [
        Source(id="timetable.pdf", text="[Page 9] Ferries leave the north pier every hour."),
        Source(id="fares.pdf", text="[Page 2] Bicycles travel free on all ferries."),
    ]
    found = flags(f"Bicycles travel free on all ferries {marker}.", sources, only="citation")

    assert found == [(marker, "unverified", "citation_unresolved")] * is_flagged
