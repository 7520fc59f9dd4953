"""Numbers that need no source: conventions, the calendar's, and the answer's own choices."""

from __future__ import annotations

import re

from grounding_core.checks.code.cues import cue_words
from grounding_core.checks.code.own_code import numbers_in_blocks
from grounding_core.checks.values.calendar.index import dates_of, times_of, years_of
from grounding_core.checks.values.numbers.conflicts import noun_after
from grounding_core.checks.values.quantities import Quantity
from grounding_core.checks.values.units import DURATION
from grounding_core.checks.values.value_in_context import Wording
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.activity import is_about_code, is_exploring
from grounding_core.text.cues import cue, pooled
from grounding_core.text.stance import Stance
from grounding_core.text.words import WORD, stem

_CENTURY = re.compile(r"(?:th|st|nd|rd)[ -]centur")
_MINUTES_AND_SECONDS = re.compile(r":[0-5]\d\b")
_OFFERS = ("you'd like a ", "you want a ")
_ERA = re.compile(r"'?s\b")
_PERIODS_IN_A_YEAR = (26, 52, 365, 366)
_PERIODS = re.compile(r"(?: [a-z-]{1,12}){0,2} (?:pay|period|week)")
_UNKNOWN_OF_FORMULA = re.compile(r" ?[a-z]_?\{?\d")
_OPENS_WITH_A_GIVEN = re.compile(r"(?:so,? )?(?:at|with|for|given) (?:an? |the default of )?\d")
_CONCLUDES = re.compile(r"(?:so|that|that's|this)\b")


def may_need_no_source(wording: Wording[Quantity], evidence: EvidenceIndex) -> bool:
    """Whether a number may be the answer's own choice, or be read off the calendar."""
    number, answer = wording.value, wording.answer
    if number.value == 0 or (number.is_share and number.value == 100):
        return True
    if answer.stance_at(number.start) is Stance.INTENT:
        return True
    if _is_emergency_line(wording) or _is_convention(wording):
        return True
    about_code = answer.regions.code_blocks or answer.regions.inline_code
    if about_code and not number.unit and not noun_after(answer.folded, number):
        return True
    if _is_own_choice(wording, evidence):
        return True
    if number.is_year and any(number.value + step in evidence.view(years_of) for step in (-1, 1)):
        return True
    return may_be_era(wording, evidence) or _may_be_time_span(wording, evidence)


def may_be_era(wording: Wording[Quantity], evidence: EvidenceIndex) -> bool:
    """Whether "the '80s" or "the 1700s" holds a year or a century of the evidence."""
    number, folded = wording.value, wording.answer.folded
    if _CENTURY.match(folded, number.end):
        return any(year // 100 + 1 == number.value for year in evidence.view(years_of))
    if number.unit or number.value % 10 or not _ERA.match(folded, number.end):
        return False
    years = evidence.view(years_of)
    if not number.is_year:
        return any(0 <= year % 100 - number.value < 10 for year in years)
    if number.value % 100:
        return any(0 <= year - number.value < 10 for year in years)
    texts = (source.content.folded for source in evidence.documents)
    in_century = any(0 <= year - number.value < 100 for year in years)
    return in_century or any("centur" in text for text in texts)


def _is_own_choice(wording: Wording[Quantity], evidence: EvidenceIndex) -> bool:
    """Whether talk of code describes its own, works through an example, or counts output."""
    number, answer, start = wording.value, wording.answer, wording.sentence.start
    if own := answer.view(numbers_in_blocks):
        follows_code = answer.regions.code_blocks[0].end < start
        if number.value in own or (follows_code and _CONCLUDES.match(answer.folded, start)):
            return True
    if evidence.view(is_exploring) and not number.unit:
        following = map(stem, WORD.findall(answer.folded, number.end, number.end + 40)[:2])
        if not set(map(stem, cue_words("countable"))).isdisjoint(following):
            return True
    works_through = _OPENS_WITH_A_GIVEN.match(answer.folded, start)
    return evidence.view(is_about_code) and works_through is not None


def _may_be_time_span(wording: Wording[Quantity], evidence: EvidenceIndex) -> bool:
    number, years = wording.value, evidence.view(years_of)
    if number.unit is None or number.unit.dimension != DURATION:
        return False
    if number.unit.name == "year":
        return any(year + number.value + slip in years for year in years for slip in (-1, 0, 1))
    on_clock = number.unit.name in ("hour", "minute")
    contents = (source.content for source in evidence.supporting)
    marks = sum(len(at.view(times_of) if on_clock else at.view(dates_of)) for at in contents)
    sentence = wording.answer.folded[slice(*wording.sentence)]
    return marks > 1 and bool(cue("figures", "spanning").search(sentence))


def _is_convention(wording: Wording[Quantity]) -> bool:
    """Whether it is the weeks in a year, the $1 of "for every $1", a coefficient or the like."""
    number, folded = wording.value, wording.answer.folded
    if number.value in _PERIODS_IN_A_YEAR and not number.unit:
        return _PERIODS.match(folded, number.end) is not None
    if _MINUTES_AND_SECONDS.match(folded, number.end) or folded.endswith(_OFFERS, 0, number.start):
        return True
    leads = tuple(f" {word} " for word in pooled("figures", "per_unit"))
    if number.value in (1, 100) and folded.endswith(leads, 0, number.start):
        return True
    return number.step < 1 and _UNKNOWN_OF_FORMULA.match(folded, number.end) is not None


def _is_emergency_line(wording: Wording[Quantity]) -> bool:
    """Advice to call for help must never be held back for want of a source."""
    if wording.written not in pooled("figures", "emergency_lines"):
        return False
    return bool(cue("figures", "calling").search(wording.answer.folded, *wording.sentence))
