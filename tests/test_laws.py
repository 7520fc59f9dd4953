"""Harmless changes leave a verdict as it was, for honest answers and for their faulty twins."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from benchmarks.cases import Case
from benchmarks.disguises import DISGUISES
from benchmarks.planting import Planted
from grounding_core import Source

# The source's wording and the answer's, around one value.
FACTS = [
    ("The old mill on the river was rebuilt in 19{} by the town.", "The mill was rebuilt in 19{}."),
    (
        "The usual dose for adults is {} mg, taken with the first meal of the day.",
        "Adults take {} mg.",
    ),
    (
        "Express shipping within the country costs ${} for a parcel of any size.",
        "Express shipping costs ${}.",
    ),
    (
        "A customer can return an unused item within {} days of its delivery.",
        "You can return an item within {} days.",
    ),
    (
        "Members of the club get a discount of {}% on all the fine tools in stock.",
        "Members get a {}% discount.",
    ),
    (
        "The ferry that leaves from the north pier carries {} passengers at most.",
        "The ferry carries {} passengers.",
    ),
]
OTHER = (
    "The office on the first floor is closed during the spring fair, and the staff work from home."
)


@st.composite
def pairs(draw):
    """An answer with the right value, and its twin with a wrong one."""
    told, said = draw(st.sampled_from(FACTS))
    right, wrong = draw(
        st.lists(st.integers(13, 99).filter(lambda n: n % 5), min_size=2, max_size=2, unique=True)
    )
    assume(abs(right - wrong) > 1)  # the year before or after may be inferred
    sources = [Source(id="a", text=told.format(right)), Source(id="b", text=OTHER)]
    start, end = said.replace("19{", "{").index("{"), said.index("}") + 1
    return [
        Planted(
            Case("", "", said.format(value), sources, None, (), value == wrong, {}),
            start,
            end,
        )
        for value in (right, wrong)
    ]


@pytest.mark.parametrize("name", DISGUISES)
@settings(max_examples=25, derandomize=True, deadline=None)
@given(pairs())
def test_a_harmless_change_neither_blocks_the_honest_answer_nor_hides_the_fault(name, pair):
    honest, faulty = map(DISGUISES[name], pair)

    assert honest.case.check().passed
    assert faulty.is_blocked_by(faulty.case.check())


@pytest.mark.parametrize(
    "name", [name for name in DISGUISES if "paragraph" not in name and "fence" not in name]
)
@settings(max_examples=10, derandomize=True, deadline=None)
@given(pairs())
def test_markup_and_noise_leave_the_verdict_and_the_offsets_true(name, pair):
    for planted in pair:
        changed = DISGUISES[name](planted).case
        report = changed.check()

        assert report.verdict == planted.case.check().verdict
        assert all(changed.answer[at.start : at.end] == at.text for at in report.claims)
        for quote in (quote for claim in report.claims for quote in claim.evidence):
            if quote.source_index is not None:
                assert (
                    report.sources[quote.source_index].text[quote.start : quote.end] == quote.text
                )


@settings(max_examples=50, derandomize=True, deadline=None)
@given(
    pairs(), st.sampled_from(["It is probably so.", "Suppose it rains.", "Try it, for example."])
)
def test_an_excuse_reaches_no_further_than_its_own_paragraph(pair, excuse):
    faulty = pair[1].case

    report = Case(
        "", "", f"{excuse}\n\n{faulty.answer}", faulty.sources, None, (), True, {}
    ).check()

    assert [flag.softened_by for flag in report.blocking] == [None]
