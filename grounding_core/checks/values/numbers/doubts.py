"""Whether a number that no search reproduced may still be calculated from the evidence."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

from grounding_core.checks.values.arithmetic.verify import read_working
from grounding_core.checks.values.figures import UNSTATED_SCALES, document_figures
from grounding_core.checks.values.numbers.derivations import Calculation, announced_in
from grounding_core.checks.values.numbers.operands import (
    every_line,
    loose_lines,
    passage_operands,
    sheets_of,
)
from grounding_core.checks.values.numbers.search import Search
from grounding_core.checks.values.quantities import Quantity
from grounding_core.checks.values.value_in_context import Wording
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.sheets import Sheet
from grounding_core.evidence.subjects import light_terms
from grounding_core.text.cues import cue, pooled
from grounding_core.text.ordered import preceding
from grounding_core.text.views import lazy
from grounding_core.text.words import WORD

_LEAD_IN = 160
_RECENT = 4
_SIDE_BY_SIDE = re.compile(r"\d[\d)%][ \t\n$(€£]{1,8}+\d{1,3}[\d,.]\d")
_FEWEST_ROWS = 3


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


def _has_unit_of(other: Quantity, number: Quantity) -> bool:
    return bool(other.unit and number.unit and other.unit.dimension == number.unit.dimension)


def _has_between(ordered: Sequence[float], low: float, high: float) -> bool:
    place = bisect_left(ordered, low)
    return place < len(ordered) and ordered[place] <= high
