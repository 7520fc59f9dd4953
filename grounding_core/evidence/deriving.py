"""Decides which calculations a number may come from, and over which operands."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from grounding_core.evidence.conflicts import noun_after
from grounding_core.evidence.derivations import (
    Calculation,
    Derivation,
    Group,
    Operand,
    Target,
    announced,
)
from grounding_core.evidence.figures import UNSTATED_SCALES, amounts, document_figures, in_digits
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.operands import (
    every_line,
    operand_of,
    passage_operands,
    sheet_groups,
    sheets_of,
)
from grounding_core.model import Role
from grounding_core.text.cues import pooled
from grounding_core.text.hedges import hedge_of
from grounding_core.text.quantities import Quantity
from grounding_core.text.subjects import Terms, label_terms, light_terms
from grounding_core.text.units import DURATION
from grounding_core.text.wording import Wording
from grounding_core.text.words import WORD, fold, stem
from grounding_core.text.working import read_working

_MOST_FROM_USER = 4
_LEAD_IN = 200
_LONGEST_QUESTION = 1_000
_PERIODS = {"month": 12, "week": 52, "day": 365, "quarter": 4}
_ALL = frozenset(Calculation)


class Deriver:
    """Calculations over one turn's evidence."""

    def __init__(self, evidence: EvidenceIndex, question: str) -> None:
        self._evidence = evidence
        self._question = question[-_LONGEST_QUESTION:]

    @cached_property
    def _asked(self) -> frozenset[Calculation]:
        return _announced_in(fold(self._question))

    @cached_property
    def _from_user(self) -> list[Operand]:
        typed = (s for s in self._evidence.background if s.content.source.role is Role.USER)
        found = [
            (source, n) for source in typed for n in source.content.view(amounts)[-_MOST_FROM_USER:]
        ]
        return [operand_of(*pair) for pair in found[-_MOST_FROM_USER:]]

    @cached_property
    def _has_table(self) -> bool:
        sheets = self._evidence.view(sheets_of)
        return any(sheet.is_table and len(sheet.things) > 1 for _, sheet in sheets)

    def derive(
        self, wording: Wording[Quantity], own: list[Operand], earlier: list[Operand]
    ) -> Derivation | None:
        """A calculation that gives a number.

        `own` are the supported numbers of its sentence, and `earlier` those just before it.
        """
        number, folded = wording.value, wording.answer.folded
        said = self._said(wording)
        rough = hedge_of(folded, number) is not None
        if counted := self._counted(wording):
            return counted
        is_vague = number.digits < 2 and not number.is_share
        if is_vague and not said | self._asked:
            return None
        # A sentence that shows its operands needs no word for what it does with them.
        shown = Target(number, said | self._asked if is_vague else _ALL, rough)
        if derivation := shown.derive([Group(own, is_series=True)]):
            return derivation
        wanted = said | self._asked
        if number.is_share and not wanted & {Calculation.MEAN, Calculation.SUM}:
            wanted |= {Calculation.CHANGE}
        terms = wording.sentence_terms | label_terms(self._question)
        if self._from_user and not is_vague:
            priced = Target(number, wanted | {Calculation.PRODUCT}, rough)
            if derivation := priced.derive(self._with_user(terms, own)):
                return derivation
        if not wanted - {Calculation.COUNT}:
            return None
        return Target(number, wanted, rough).derive(self._groups(wording, terms, own, earlier))

    def _said(self, wording: Wording[Quantity]) -> frozenset[Calculation]:
        """The calculations that a number's own sentence, or its table's labels, announce."""
        return _announced_in(wording.answer.folded[slice(*wording.sentence)]) | announced(
            wording.terms
        )

    def _with_user(self, terms: Terms, own: list[Operand]) -> Iterator[Group]:
        for passage in (own, *passage_operands(self._evidence, terms)):
            yield from (Group([typed, held]) for typed in self._from_user for held in passage)

    def _groups(
        self, wording: Wording[Quantity], terms: Terms, own: list[Operand], earlier: list[Operand]
    ) -> Iterator[Group]:
        evidence, answer = self._evidence, wording.answer
        if wording.sentence_terms - light_terms() and terms != wording.sentence_terms:
            yield from sheet_groups(evidence, wording.sentence_terms)
        yield from sheet_groups(evidence, terms)
        passages = list(passage_operands(evidence, terms))
        yield from (Group(passage, is_series=True) for passage in passages)
        if wording.value.digits < 2:
            return
        yield Group(earlier + own, is_series=True)
        yield from (Group(earlier[-size:], True, paired=False) for size in range(3, len(earlier)))
        if len(passages) > 1:
            yield Group([*passages[0][:4], *passages[1][:4]])
        start = wording.sentence.start
        if lead_in := label_terms(answer.prose[max(start - _LEAD_IN, 0) : start]):
            yield from sheet_groups(evidence, terms | lead_in)
        for operand in (*own, *earlier[-2:], *(passages[0] if passages else ())):
            for period, count in _PERIODS.items():
                if operand.quantity.unit and period in _period_after(operand, wording):
                    times = Operand(Quantity(0, 0, count), count, str(count))
                    yield Group([operand, times])

    def _counted(self, wording: Wording[Quantity]) -> Derivation | None:
        """The length of the list of records, or of the table, that a number's noun names."""
        number = wording.value
        noun = noun_after(wording.answer.folded, number)
        for _, sheet in self._evidence.view(sheets_of) if noun else ():
            if len(sheet.things) == number.value:
                first = sheet.things[0].slots[:1]
                title = " ".join([sheet.title, *(slot.title for slot in first)])
                if noun in label_terms(title):
                    return Derivation(number.value, "the count of the listed items", ())
        return None

    def is_implied(self, wording: Wording[Quantity]) -> bool:
        """Whether a number may be worked out from the calendar: a year, an age, a time span."""
        number, sources = wording.value, self._evidence.supporting
        if number.is_year:
            return any(abs(year - number.value) <= 1 for year in self._years) or (
                wording.answer.folded.startswith(("s", "'s"), number.end)
                and any(0 <= year - number.value < 100 for year in self._years)
            )
        if number.unit is None or number.unit.dimension != DURATION:
            return False
        if number.unit.name == "year":
            return any(
                year + number.value + slip in self._years
                for year in self._years
                for slip in (0, 1, -1)
            )
        return False

    @cached_property
    def _years(self) -> frozenset[float]:
        sources = self._evidence.supporting
        return frozenset(n.value for s in sources for n in s.content.view(in_digits) if n.is_year)

    def may_be_calculated(self, wording: Wording[Quantity], *, is_operand: bool) -> bool:
        """Whether a number that was not reproduced is put as the result of some calculation."""
        number, answer = wording.value, wording.answer
        like = self._evidence.view(document_figures).count_like(number)
        if number.is_year or like + len(self._from_user) < 2:
            return False
        before = WORD.findall(answer.folded[slice(*wording.clause.before)])
        is_level = bool(before) and before[-1] in pooled("figures", "levels")
        clause = answer.folded[wording.clause.before.start : wording.clause.after.end]
        wanted = _announced_in(clause) | announced(wording.terms)
        if self._has_table or self._from_user:
            wanted |= self._said(wording) | self._asked
            shows_working = bool(answer.view(read_working).steps)
            if not is_operand and (number.is_share or shows_working or not wording.terms):
                return True
        elif not wording.terms - light_terms():
            wanted |= self._asked
        if wanted - {Calculation.COUNT} and not is_operand and not (is_level and len(wanted) == 1):
            return True
        return self._has_table and self._is_near_some_sum(number)

    def _is_near_some_sum(self, number: Quantity) -> bool:
        """A blind search: whether two cells of a line, or a run of them, add up to a number."""
        scales = (1, *UNSTATED_SCALES[:3]) if number.scale > 1 else (1,)
        sought = [(number.value / scale, number.step / scale / 2) for scale in scales]
        return any(
            _has_between(values, target + offset - slack, target + offset + slack)
            for values, offsets in self._lines
            for target, slack in sought
            for offset in offsets
        )

    @cached_property
    def _lines(self) -> list[tuple[list[float], list[float]]]:
        lines = []
        for operands in every_line(self._evidence):
            sizes = sorted(abs(operand.value) for operand in operands)
            running = sorted(accumulate((operand.value for operand in operands), initial=0.0))
            lines += [(sizes, sizes + [-size for size in sizes]), (running, running)]
        return lines


def _has_between(ordered: Sequence[float], low: float, high: float) -> bool:
    place = bisect_left(ordered, low)
    return place < len(ordered) and ordered[place] <= high


def _announced_in(folded: str) -> frozenset[Calculation]:
    return announced(map(stem, WORD.findall(folded)))


def _period_after(operand: Operand, wording: Wording[Quantity]) -> str:
    folded = operand.source.content.folded if operand.source else wording.answer.folded
    return folded[operand.quantity.end : operand.quantity.end + 24]
