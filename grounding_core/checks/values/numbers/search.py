"""Decides which calculations a number may come from, and over which operands."""

from __future__ import annotations

import re
from collections.abc import Iterator

from grounding_core.checks.values.figures import amounts
from grounding_core.checks.values.hedges import hedge_of
from grounding_core.checks.values.numbers.counting import counted, time_spans
from grounding_core.checks.values.numbers.derivations import (
    Calculation,
    Derivation,
    Group,
    Operand,
    Target,
    announced_in,
)
from grounding_core.checks.values.numbers.operands import operand_of, passage_operands, sheet_groups
from grounding_core.checks.values.quantities import Quantity
from grounding_core.checks.values.value_in_context import Wording
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.subjects import Terms, label_terms, light_terms
from grounding_core.model import Role
from grounding_core.text.views import lazy
from grounding_core.text.words import fold

_MOST_FROM_USER = 4
_LEAD_IN = 200
_LONGEST_QUESTION = 1_000
_PER_YEAR = {"month": 12, "week": 52, "day": 365, "quarter": 4}
_PER_PERIOD = re.compile(rf"[^.\d]{{0,20}}?({'|'.join(_PER_YEAR)})")
_ALL = frozenset(Calculation)


class Search:
    """Derivations over one turn's evidence."""

    def __init__(self, evidence: EvidenceIndex, question: str) -> None:
        self._evidence = evidence
        self._written = question[-_LONGEST_QUESTION:]
        self.question = fold(self._written)

    @lazy
    def terms(self) -> Terms:
        """The stems of the question."""
        return label_terms(self._written)

    @lazy
    def asked(self) -> frozenset[Calculation]:
        """The calculations that the question may ask for."""
        return announced_in(self.question)

    @lazy
    def asked_surely(self) -> bool:
        """Whether the question asks for a calculation in so many words."""
        return bool(announced_in(self.question, surely=True))

    @lazy
    def from_user(self) -> list[Operand]:
        """The last few numbers that the user typed."""
        typed = (s for s in self._evidence.background if s.content.source.role is Role.USER)
        found = [(s, n) for s in typed for n in s.content.view(amounts)[-_MOST_FROM_USER:]]
        return [operand_of(*pair) for pair in found[-_MOST_FROM_USER:]]

    def derive(
        self, wording: Wording[Quantity], own: list[Operand], earlier: list[Operand]
    ) -> Derivation | None:
        """A calculation that gives a number.

        `own` are the supported numbers of its sentence, and `earlier` those just before it.
        """
        number, evidence = wording.value, self._evidence
        terms = wording.sentence_terms | self.terms
        if found := counted(wording, terms, self.from_user, evidence):
            return found
        if found := next(time_spans(wording, terms, evidence), None):
            return found
        wanted = self._said(wording) | self.asked
        rough = hedge_of(wording.answer.folded, number) is not None
        # Some calculation gives any one digit, so it must be announced and its operands named.
        is_vague = number.digits < 2 and not number.is_share
        # A sentence that shows its operands needs no word for what it does with them.
        attempts = [(wanted if is_vague else _ALL, iter([Group(own, is_series=True)]))]
        if number.is_share and wanted.isdisjoint((Calculation.MEAN, Calculation.SUM)):
            wanted |= {Calculation.CHANGE}
        if self.from_user and not is_vague:
            attempts.append((wanted | {Calculation.PRODUCT}, self._with_user(number, terms, own)))
        attempts.append((wanted, self._groups(wording, terms, own, earlier)))
        derivations = (
            Target(number, calculations, rough).derive(groups)
            for calculations, groups in attempts
            if calculations
        )
        return next(filter(None, derivations), None)

    def _said(self, wording: Wording[Quantity]) -> frozenset[Calculation]:
        """The calculations that a number's sentence, or its table's labels, announce."""
        said = wording.answer.folded[slice(*wording.sentence)]
        if wording.cell:
            said += f" {fold(wording.cell[0].header(wording.cell[1]))}"
        return announced_in(said)

    def _with_user(self, number: Quantity, terms: Terms, own: list[Operand]) -> Iterator[Group]:
        # The user's 5% must not prove itself, as 5% - 0.5% rounds to it.
        others = [typed for typed in self.from_user if typed.quantity.value != number.value]
        for passage in (own, *passage_operands(self._evidence, terms)):
            yield from (Group([typed, held]) for typed in others for held in passage)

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
        for size in range(3, len(earlier)):
            yield Group(earlier[-size:], is_series=True, paired=False)
        if len(passages) > 1:
            yield Group([*passages[0][:4], *passages[1][:4]])
        start = wording.sentence.start
        if lead_in := label_terms(answer.prose[max(start - _LEAD_IN, 0) : start]):
            yield from sheet_groups(evidence, terms | lead_in)
        for operand in (*own, *earlier[-2:], *(passages[0] if passages else ())):
            folded = operand.source.content.folded if operand.source else answer.folded
            if period := _PER_PERIOD.match(folded, operand.quantity.end):
                yield Group([operand, Operand.constant(_PER_YEAR[period[1]])])
