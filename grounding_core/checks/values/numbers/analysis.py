"""Softens hard findings in an answer that calculates, and so may not show every step."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from grounding_core.checks.values.numbers import findings
from grounding_core.checks.values.numbers.conflicts import noun_after
from grounding_core.checks.values.numbers.doubts import Doubts
from grounding_core.checks.values.numbers.ledger import Ledger
from grounding_core.checks.values.numbers.search import Search
from grounding_core.checks.values.quantities import Quantity
from grounding_core.checks.values.value_in_context import Wording
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.subjects import light_terms
from grounding_core.text.cues import cue

_RESULTS_OF_ANALYSIS = 2

_Number = Wording[Quantity]


class Analysis:
    """What the results in a ledger say of the numbers beside them."""

    def __init__(
        self, ledger: Ledger, evidence: EvidenceIndex, search: Search, doubts: Doubts
    ) -> None:
        self._ledger = ledger
        self._evidence = evidence
        self._search = search
        self._doubts = doubts

    @property
    def has_results(self) -> bool:
        """Whether any number so far is taken to be calculated."""
        return any(map(findings.is_result, self._ledger.settled.values()))

    def excuse(self, pending: Sequence[_Number]) -> None:
        """Settle again those of some numbers that may be results too."""
        self._excuse_from_data(pending)
        self._excuse_beside_results(pending)

    def _excuse_from_data(self, pending: Sequence[_Number]) -> None:
        """One who calculates from data, or for the user's own case, shows only some steps."""
        settled = self._ledger.settled
        hard = [(at, found) for at in pending if (found := settled[at.value]) and found.status.hard]
        if not hard:
            return
        results = {number.value for number, found in settled.items() if findings.is_result(found)}
        scales = cue("figures", "scaling").search(self._search.question)
        calculates = len(results) >= _RESULTS_OF_ANALYSIS
        for_user = scales or (len(results) > _RESULTS_OF_ANALYSIS and self._search.from_user)
        from_data = calculates and (self._doubts.has_data or self._search.from_user)
        for wording, found in hard:
            is_excused = for_user or (
                from_data and findings.is_missing(found) and self._is_of_data(wording)
            )
            if is_excused and not self._ledger.is_operand(wording.value):
                settled[wording.value] = findings.not_reproduced(wording.written)

    def _excuse_beside_results(self, pending: Sequence[_Number]) -> None:
        """Absence proves little of an amount, once the answer has worked out another like it."""
        settled = self._ledger.settled
        units = {at.unit for at, found in settled.items() if at.unit and findings.is_result(found)}
        for wording in [at for at in pending if findings.is_missing(settled[at.value])]:
            number = wording.value
            is_operand = self._ledger.is_operand(number)
            if self._skips_steps(wording) if is_operand else number.unit in units:
                settled[number] = findings.not_reproduced(wording.written)

    def _skips_steps(self, wording: _Number) -> bool:
        """Whether another operand of the same working was itself reached without working."""
        others = (at.value for at in wording.neighbours if self._ledger.is_operand(at.value))
        found = filter(None, map(self._ledger.settled.get, others))
        return any(finding.code == "number_not_reproduced" for finding in found)

    def _is_of_data(self, wording: _Number) -> bool:
        """False for "7,450 customers" on its own, where the evidence has no customers."""
        settled = self._ledger.settled
        if any(findings.is_result(settled.get(other.value)) for other in wording.neighbours):
            return True
        noun = noun_after(wording.answer.folded, replace(wording.value, unit=None))
        return not noun or noun in self._evidence.terms or noun in light_terms()
