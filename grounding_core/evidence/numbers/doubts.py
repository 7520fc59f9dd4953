"""The reasons why a number may be missing from the evidence without being invented."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

from grounding_core.evidence.activity import is_about_code, is_exploring
from grounding_core.evidence.calendar import dates_of, times_of, years_of
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.numbers.conflicts import noun_after
from grounding_core.evidence.numbers.derivations import Calculation, announced_in
from grounding_core.evidence.numbers.figures import UNSTATED_SCALES, document_figures
from grounding_core.evidence.numbers.operands import (
    every_line,
    loose_lines,
    passage_operands,
    sheets_of,
)
from grounding_core.evidence.numbers.search import Search
from grounding_core.evidence.slots import Sheet
from grounding_core.text.code_cues import cue_words
from grounding_core.text.cues import cue, pooled
from grounding_core.text.ordered import preceding
from grounding_core.text.own_code import numbers_in_blocks
from grounding_core.text.quantities import Quantity
from grounding_core.text.stance import Stance
from grounding_core.text.subjects import light_terms
from grounding_core.text.units import DURATION
from grounding_core.text.views import lazy
from grounding_core.text.wording import Wording
from grounding_core.text.words import WORD, stem
from grounding_core.text.working import read_working

_LEAD_IN = 160
_RECENT = 4
_SIDE_BY_SIDE = re.compile(r"\d[\d)%][ \t\n$(€£]{1,8}+\d{1,3}[\d,.]\d")
_FEWEST_ROWS = 3
_CENTURY = re.compile(r"(?:th|st|nd|rd)[ -]centur")
_ERA = re.compile(r"'?s\b")
_PERIODS_IN_A_YEAR = (26, 52, 365, 366)
_PERIODS = re.compile(r"(?: [a-z-]{1,12}){0,2} (?:pay|period|week)")
_UNKNOWN_OF_FORMULA = re.compile(r" ?[a-z]_?\{?\d")
_OPENS_WITH_A_GIVEN = re.compile(r"so\b|(?:at|with|for|given) (?:an? |the default of )?\d")
_CONCLUDES = re.compile(r"(?:so|that|that's|this)\b")


class Doubts:
    """Weighs the missing numbers of one turn."""

    def __init__(self, evidence: EvidenceIndex, search: Search) -> None:
        self._evidence = evidence
        self._search = search

    @lazy
    def has_table(self) -> bool:
        """Whether the documents hold a table, from which almost anything may be calculated."""
        if any(sheet.is_table for _, sheet in self._evidence.view(sheets_of)):
            return True
        # Text from a PDF keeps a table's numbers side by side, and loses its lines.
        texts = (source.content.text for source in self._evidence.documents)
        return any(len(_SIDE_BY_SIDE.findall(text)) >= _FEWEST_ROWS for text in texts)

    @property
    def has_data(self) -> bool:
        """Whether the documents hold a table, records or a query's rows."""
        texts = (source.content.text for source in self._evidence.documents)
        return self.has_table or bool(self._sheets) or any(text.startswith("[(") for text in texts)

    def may_need_no_source(self, wording: Wording[Quantity]) -> bool:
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
        if self._is_own_choice(wording):
            return True
        if number.is_year and any(
            number.value + step in self._evidence.view(years_of) for step in (-1, 1)
        ):
            return True
        return self.may_be_era(wording) or self._may_be_time_span(wording)

    def _is_own_choice(self, wording: Wording[Quantity]) -> bool:
        """Whether talk of code describes its own, works through an example, or counts output."""
        number, answer, start = wording.value, wording.answer, wording.sentence.start
        if own := answer.view(numbers_in_blocks):
            follows_code = answer.regions.code_blocks[0].end < start
            if number.value in own or (follows_code and _CONCLUDES.match(answer.folded, start)):
                return True
        if self._evidence.view(is_exploring) and not number.unit:
            following = map(stem, WORD.findall(answer.folded, number.end, number.end + 40)[:2])
            if not set(map(stem, cue_words("countable"))).isdisjoint(following):
                return True
        works_through = _OPENS_WITH_A_GIVEN.match(answer.folded, start)
        return self._evidence.view(is_about_code) and works_through is not None

    def may_be_era(self, wording: Wording[Quantity]) -> bool:
        """Whether "the '80s" or "the 1700s" holds a year or a century of the evidence."""
        number, folded = wording.value, wording.answer.folded
        if _CENTURY.match(folded, number.end):
            return any(year // 100 + 1 == number.value for year in self._evidence.view(years_of))
        if number.unit or number.value % 10 or not _ERA.match(folded, number.end):
            return False
        years = self._evidence.view(years_of)
        if not number.is_year:
            return any(0 <= year % 100 - number.value < 10 for year in years)
        if number.value % 100:
            return any(0 <= year - number.value < 10 for year in years)
        texts = (source.content.folded for source in self._evidence.documents)
        in_century = any(0 <= year - number.value < 100 for year in years)
        return in_century or any("centur" in text for text in texts)

    def _may_be_time_span(self, wording: Wording[Quantity]) -> bool:
        number, years = wording.value, self._evidence.view(years_of)
        if number.unit is None or number.unit.dimension != DURATION:
            return False
        if number.unit.name == "year":
            return any(year + number.value + slip in years for year in years for slip in (-1, 0, 1))
        on_clock = number.unit.name in ("hour", "minute")
        contents = (source.content for source in self._evidence.supporting)
        marks = sum(len(at.view(times_of) if on_clock else at.view(dates_of)) for at in contents)
        sentence = wording.answer.folded[slice(*wording.sentence)]
        return marks > 1 and bool(cue("figures", "spanning").search(sentence))

    def is_put_as_result(self, wording: Wording[Quantity]) -> bool:
        """Whether a number's own clause, or what introduces its list, speaks of a calculation."""
        folded, clause = wording.answer.folded, wording.clause
        before = WORD.findall(folded[slice(*clause.before)])
        said = announced_in(folded[clause.before.start : clause.after.end], surely=True)
        if before and before[-1] in pooled("figures", "levels"):
            said -= {Calculation.CHANGE}
        if wording.cell:
            row, cell = wording.cell
            said |= announced_in(f"{row.label} {row.header(cell)}".lower(), surely=True)
        if not said and (wording.cell or ":" in folded[slice(*clause.before)]):
            start = wording.sentence.start
            return bool(announced_in(folded[max(start - _LEAD_IN, 0) : start], surely=True))
        return bool(said)

    def may_be_calculated(self, wording: Wording[Quantity], *, is_operand: bool) -> bool:
        """Whether a number that was not reproduced may still be the result of a calculation."""
        number, search = wording.value, self._search
        like = self._evidence.view(document_figures).count_like(number)
        if like + len(search.from_user) < 2:
            return False
        if number.is_year:  # a bare result may look like one
            return self.has_table and self.is_near_some_sum(number) and not wording.terms
        if self.has_table and _is_ratio(number) and wording.answer.view(read_working).steps:
            return True
        if not is_operand and self._has_numeric_records and self._is_total(wording):
            return True
        if not is_operand:
            shows_working = bool(wording.answer.view(read_working).steps)
            is_bare = not wording.terms - light_terms()
            if shows_working or (self.has_table and (_is_ratio(number) or is_bare)):
                return True
            if search.from_user and (number.unit or search.asked):
                return True
            if self.has_table and (search.asked_surely or self.is_put_as_result(wording)):
                return True
            put_as_result = self.is_put_as_result(wording) or (is_bare and search.asked_surely)
            if put_as_result and self._has_operands_at_hand(wording):
                return True
        return self.has_table and self.is_near_some_sum(number)

    @lazy
    def _has_numeric_records(self) -> bool:
        return any(not sheet.is_table and len(sheet.things) > 1 for _, sheet in self._sheets)

    def _is_total(self, wording: Wording[Quantity]) -> bool:
        """Whether an amount or a share is put as what some records come to."""
        number, folded = wording.value, wording.answer.folded
        is_amount = number.is_share or (number.unit is not None and number.unit.is_money)
        return is_amount and bool(
            cue("figures", "totalling").search(folded, *wording.clause.before)
        )

    def _has_operands_at_hand(self, wording: Wording[Quantity]) -> bool:
        """Whether the passages on the subject, or the answer, have numbers of the right kind."""
        number = wording.value
        passages = passage_operands(self._evidence, wording.sentence_terms | self._search.terms)
        nearby = [operand.quantity for passage in passages for operand in passage]
        nearby += preceding(wording.peers, wording.sentence.end, _RECENT)
        alike = {
            other.value
            for other in nearby
            if other is not number
            and (
                number.is_share
                or not (number.unit or other.is_share)
                or _has_unit_of(other, number)
            )
        }
        return len(alike) > 1 or any(len(s.things) > 1 and number.unit for _, s in self._sheets)

    @property
    def _sheets(self) -> list[tuple[IndexedSource, Sheet]]:
        return self._evidence.view(sheets_of)

    def is_near_some_sum(self, number: Quantity, at_least_digits: int = 1) -> bool:
        """A blind search: whether two cells of a line, or a run of them, add up to a number."""
        scales = (1, *UNSTATED_SCALES[:3]) if number.scale > 1 else (1,)
        sought = [(number.value / scale, number.step / scale / 2) for scale in scales]
        return number.digits >= at_least_digits and any(
            _has_between(values, target + offset - slack, target + offset + slack)
            for values, offsets in self._lines
            for target, slack in (*sought, (2 * number.value, number.step))  # the last is a mean
            for offset in offsets
        )

    @lazy
    def _lines(self) -> list[tuple[list[float], list[float]]]:
        """For each row and column: its sizes, and its running totals, with what to add to each."""
        lines = []
        in_sheets = ([operand.value for operand in line] for line in every_line(self._evidence))
        for values in (*in_sheets, *loose_lines(self._evidence)):
            sizes = sorted(map(abs, values))
            running = sorted(accumulate(values, initial=0.0))
            lines += [(sizes, sizes + [-size for size in sizes]), (running, running)]
        return lines


def _is_ratio(number: Quantity) -> bool:
    return number.is_share or number.step < 1


def _is_convention(wording: Wording[Quantity]) -> bool:
    """Whether it is the weeks in a year, the $1 of "for every $1", or a formula's coefficient."""
    number, folded = wording.value, wording.answer.folded
    if number.value in _PERIODS_IN_A_YEAR and not number.unit:
        return _PERIODS.match(folded, number.end) is not None
    leads = tuple(f" {word} " for word in pooled("figures", "per_unit"))
    if number.value in (1, 100) and folded.endswith(leads, 0, number.start):
        return True
    return number.step < 1 and _UNKNOWN_OF_FORMULA.match(folded, number.end) is not None


def _is_emergency_line(wording: Wording[Quantity]) -> bool:
    """Advice to call for help must never be held back for want of a source."""
    if wording.written not in pooled("figures", "emergency_lines"):
        return False
    return bool(cue("figures", "calling").search(wording.answer.folded, *wording.sentence))


def _has_unit_of(other: Quantity, number: Quantity) -> bool:
    return bool(other.unit and number.unit and other.unit.dimension == number.unit.dimension)


def _has_between(ordered: Sequence[float], low: float, high: float) -> bool:
    place = bisect_left(ordered, low)
    return place < len(ordered) and ordered[place] <= high
