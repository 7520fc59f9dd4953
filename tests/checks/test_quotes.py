import pytest

from grounding_core import Checker, Source
from tests.helpers import flags

SOURCES = [
    'The chair said the plan, which took a year to draft, was ambitious but affordable. "We will '
    'start in May," she added. "Nobody will lose a job."'
]
INVENTED = "the scheme is reckless and far too expensive"


@pytest.mark.parametrize(
    "template",
    [
        'The chair said, "{}."',
        "“{},” the chair told reporters.",
        "According to the chair, '{}'.",
        'The minutes state: *"{}"*',
        'It is "{}" [1].',
        "The chair wrote:\n\n> {}",
    ],
)
def test_invented_quotations(template):
    [(text, status, code)] = flags(template.format(INVENTED), SOURCES, only="quote")

    assert (text.rstrip(".,"), status, code) == (INVENTED, "fabricated", "quote_not_found")


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("Der Plan ist laut der Chefin bezahlbar.", "Sie sagte: „Das Vorhaben ist viel zu teuer.“"),
        (
            "Le plan est abordable pour la ville.",
            "Elle a déclaré : « Le projet est bien trop cher. »",
        ),
        ("社長は計画は妥当だと述べた。", "社長は「費用が高すぎる」と述べた[1]。"),
        ("अध्यक्ष ने कहा कि योजना किफायती है।", 'अध्यक्ष ने कहा, "यह परियोजना बहुत महंगी होगी"।'),
    ],
)
def test_other_languages(source, answer):
    assert [flag[1] for flag in flags(answer, [source], only="quote")] == ["fabricated"]


@pytest.mark.parametrize(
    "quote",
    [
        "The plan … was ambitious but affordable",
        "[It] was **ambitious**, but affordable.",
        "We will start in May. Nobody will lose a job.",
    ],
)
def test_faithful_quotations(quote):
    [claim] = Checker(only="quote").check(f"She said “{quote}”", SOURCES).claims

    assert claim.code == "quote_found"
    assert claim.evidence[0].text in SOURCES[0]


@pytest.mark.parametrize(
    "answer",
    [
        'She said it was no "vanity project".',
        'You could say "please send me the full budget".',
        'Say "open the budget report now" to the assistant.',
        'Search for "how much will the scheme cost".',
        'She said to cut a 4" board and then a longer 6" board.',
        "She said the workers' plan and the owners' plan differ.",
        'It says `print("hello there my old friend")`.',
        'The documents do not say "the scheme is far too expensive".',
        "Note:\n\n> Check the figures with your own accountant first.",
    ],
)
def test_quotation_marks_that_quote_nobody(answer):
    assert flags(answer, SOURCES, only="quote") == []


@pytest.mark.parametrize(
    "answer",
    [
        'She said "the plan is ambitious and affordable".',
        "Sie sagte, der Plan sei „ehrgeizig, aber für die Stadt bezahlbar“.",
    ],
)
def test_a_loose_or_translated_quotation_does_not_block(answer):
    assert [flag[1:] for flag in flags(answer, SOURCES, only="quote")] == [
        ("unverified", "quote_inexact")
    ]


@pytest.mark.parametrize(
    ("words", "codes"),
    [
        ("the tenant is ... entitled to sublet the flat", ["quote_distorted"]),
        ("the tenant is […] entitled to sublet", ["quote_distorted"]),
        ("the tenant is not entitled to sublet ... during the first year", []),
        ("the tenant is not ... to sublet the flat", []),
    ],
)
def test_an_ellipsis_may_not_hide_a_denial(words, codes):
    lease = "Under section 4, the tenant is not entitled to sublet the flat during the first year."

    assert [code for *_, code in flags(f'It says "{words}".', [lease], only="quote")] == codes


@pytest.mark.parametrize(
    ("words", "codes"),
    [
        ("The landlord waives rent whenever repairs are outstanding.", ["quote_not_found"]),
        ("Rent is payable on the first day of each month.", []),
    ],
)
def test_a_cite_tag_quotes(words, codes):
    lease = Source(id="lease", text="[Page 3] Rent is payable on the first day of each month.")
    found = flags(f'<cite doc="lease" page="3">{words}</cite>', [lease], only="quote")

    assert [code for *_, code in found] == codes
