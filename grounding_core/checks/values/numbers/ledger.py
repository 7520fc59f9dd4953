"""What is settled so far about an answer's numbers, so that one result can feed the next step."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Sequence

from grounding_core.checks.values.arithmetic.parse import Expression
from grounding_core.checks.values.arithmetic.verify import (
    Outcome,
    gives,
    read_working,
    working_text,
)
from grounding_core.checks.values.figures import (
    Fit,
    background_figures,
    document_figures,
    same_dimension,
    same_value,
)
from grounding_core.checks.values.numbers import findings
from grounding_core.checks.values.numbers.derivations import Operand
from grounding_core.checks.values.numbers.findings import Finding
from grounding_core.checks.values.quantities import Quantity
from grounding_core.checks.values.stated import stated_quantities
from grounding_core.checks.values.value_in_context import Wording
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.model import Status
from grounding_core.text.answer import Answer
from grounding_core.text.ordered import within

LARGEST_COUNT = 12
_OF_TIME = {24, 26, 30, 52, 60, 90, 360, 365, 365.25, 366, 1440, 2080, 3600, 8760, 43_200, 86_400}
_CONSTANTS = frozenset({*_OF_TIME, 100, 1e3, 1024, 1e4, 1e6, 1e9})
_OPERATOR_BEFORE = re.compile(r"(?:[-+×*/÷]|\bx|\\times|\\frac\{) ?$")
_OPERATOR_AFTER = re.compile(r" ?(?:[-+×*/÷] |x |\\times)")
_FORMULA_REACH = 160
_RESULTS_KEPT = 100
_MOST_QUOTED = 12


class Ledger:
    """The findings for one answer's numbers, and the arithmetic that links them."""

    def __init__(self, answer: Answer, evidence: EvidenceIndex) -> None:
        self._answer = answer
        self._evidence = evidence
        self._working = answer.view(read_working)
        self.settled: dict[Quantity, Finding | None] = {}
        steps = self._working.steps
        self._step_giving = {number: step for step in steps for number in step.result.numbers}
        written = (*(step.calculation for step in steps), *self._working.loose)
        self._operands = {number for calculation in written for number in calculation.numbers}
        self._results: deque[tuple[Quantity, Finding]] = deque(maxlen=_RESULTS_KEPT)
        stated = frozenset(answer.view(stated_quantities) if steps else ())
        for number, step in self._step_giving.items():
            # Results within code claim nothing themselves, but the prose may repeat them.
            if number not in stated and step.outcome is Outcome.RIGHT:
                written_result = answer.text[number.start : number.end]
                if finding := self._over_grounded(written_result, step.calculation):
                    self.record_result(number, finding)

    def record_result(self, number: Quantity, finding: Finding) -> None:
        """Settle a calculated number, which the answer may state again."""
        self.settled[number] = finding
        self._results.append((number, finding))

    def is_operand(self, number: Quantity) -> bool:
        """Whether a number is an input of a written calculation."""
        return number in self._operands or not self._operands.isdisjoint(number.parts)

    def is_unproven_result(self, number: Quantity) -> bool:
        """Whether a number is the result of a written step, and stands on nothing else."""
        finding = self.settled.get(number)
        return number in self._step_giving and not (finding and finding.status is Status.SUPPORTED)

    def is_constant(self, number: Quantity) -> bool:
        """Whether a number is an input that needs no source: a count, 100, the days in a year."""
        if number.unit and number.unit.is_money:
            return False
        if not self.is_operand(number) and not self._is_in_formula(number):
            return False
        small = number.step == 1 and number.value <= LARGEST_COUNT and not number.is_share
        return small or number.value in _CONSTANTS

    def _is_in_formula(self, number: Quantity) -> bool:
        """As the 365 of "DSO = (receivables / revenue) × 365", which has no other numbers."""
        if number.unit or (number.value != 1 and number.value not in _CONSTANTS):
            return False
        folded = self._answer.folded
        before = folded[max(number.start - _FORMULA_REACH, 0) : number.start].rpartition("\n")[2]
        is_joined = _OPERATOR_BEFORE.search(before) or _OPERATOR_AFTER.match(folded, number.end)
        return "=" in before and bool(is_joined)

    def supported(self, numbers: Sequence[Quantity]) -> list[Operand]:
        """Those of some numbers that are supported, as operands."""
        return [
            Operand(number, number.signed, self._answer.text[number.start : number.end])
            for number in numbers
            if (finding := self.settled.get(number)) and finding.status is Status.SUPPORTED
        ]

    def worked_out(self, wording: Wording[Quantity]) -> Finding | None:
        """The finding for a number that right working over supported numbers gives."""
        number = wording.value
        step = self._step_giving.get(number)
        if step and step.outcome is Outcome.RIGHT:
            return self._over_grounded(wording.written, step.calculation)
        # "$312 million (4,212 - 3,900)" has no equals sign.
        for calculation in within(self._working.loose, wording.sentence):
            if number not in calculation.numbers and gives(calculation, number):
                return self._over_grounded(wording.written, calculation)
        return None

    def unproven_result(self, wording: Wording[Quantity]) -> Finding | None:
        """The finding for a result whose working is unclear, or rests on unsupported numbers."""
        step = self._step_giving.get(wording.value)
        if step is None:
            return None
        is_right = step.outcome is Outcome.RIGHT
        why = (
            "nor are all the numbers it is worked out from"
            if is_right
            else "its working is unclear"
        )
        return findings.not_reproduced(wording.written, why)

    def repeated(self, number: Quantity) -> Finding | None:
        """The finding for an earlier result that a number states again, perhaps rounded."""
        for result, finding in reversed(self._results):
            if number.is_share and result.unit is None:
                if abs(number.value - result.value * 100) <= number.step / 2:
                    return finding
                same = result.value == number.value
            else:
                same = same_dimension(number, result) and same_value(number, result)
            if same and (
                number.digits > 1 or abs(number.value - result.value) <= result.value / 10
            ):
                return finding
        return None

    def _over_grounded(self, written: str, calculation: Expression) -> Finding | None:
        if not all(map(self._is_grounded, calculation.numbers)):
            return None
        inputs = filter(None, map(self.settled.get, calculation.numbers))
        quoted = list(dict.fromkeys(quote for finding in inputs for quote in finding.evidence))
        working = working_text(self._answer, calculation)
        return findings.worked_out(written, working, quoted[:_MOST_QUOTED])

    def _is_grounded(self, number: Quantity) -> bool:
        if finding := self.settled.get(number):
            return finding.status is Status.SUPPORTED
        if self.is_constant(number) or self.repeated(number):
            return True
        figures = (self._evidence.view(view) for view in (document_figures, background_figures))
        return any(match.fit <= Fit.ROUNDED for at in figures for match in at.matches(number))
