"""What is settled so far about an answer's numbers, so that one result can feed the next step."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable

from grounding_core.checks.values.arithmetic.parse import Expression
from grounding_core.checks.values.arithmetic.verify import (
    Outcome,
    gives,
    read_working,
    working_text,
)
from grounding_core.checks.values.figures import (
    Fit,
    document_figures,
    same_dimension,
    same_value,
    typed_figures,
)
from grounding_core.checks.values.numbers import findings
from grounding_core.checks.values.numbers.calculation import Operand
from grounding_core.checks.values.numbers.findings import Finding
from grounding_core.checks.values.numbers.mention import LARGEST_COUNT
from grounding_core.checks.values.numbers.operands import rate_unit
from grounding_core.checks.values.quantities import Quantity
from grounding_core.checks.values.stated import stated_quantities
from grounding_core.checks.values.value_in_context import Wording
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.model import Status
from grounding_core.text.answer import Answer
from grounding_core.text.ordered import within
from grounding_core.text.spans import Span

_OF_TIME = {24, 26, 30, 52, 60, 90, 360, 365, 365.25, 366, 1440, 2080, 3600, 8760, 43_200, 86_400}
_CONSTANTS = frozenset({*_OF_TIME, 100, 1e3, 1024, 1e4, 1e6, 1e9})
_OPERATOR_BEFORE = re.compile(r"(?:[-+×*/÷]|\bx) ?$")
_OPERATOR_AFTER = re.compile(r" ?(?:[-+×*/÷] |x )")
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
        self.tentative: set[Quantity] = set()  # missing, but perhaps calculated
        steps = self._working.steps
        self._step_giving = {number: step for step in steps for number in step.result.numbers}
        self._inputs = {number for step in steps for number in step.calculation.numbers}
        loose = (at.numbers for at in self._working.loose if not _is_range(at, answer.folded))
        self._operands = self._inputs.union(*loose)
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
        self.tentative.discard(number)
        if not finding.status.hard:
            self._results.append((number, finding))

    @property
    def has_results(self) -> bool:
        """Whether the answer shows working, or numbers so far are calculated or may be."""
        return bool(self._results or self._working.steps or len(self.tentative) > 2)

    def results_within(self, passage: Span, but: Quantity) -> int:
        """How many other numbers of a passage are calculated, or may be."""
        results = {*(number for number, _ in self._results), *self.tentative} - {but}
        return sum(passage.start <= number.start < passage.end for number in results)

    def is_operand(self, number: Quantity) -> bool:
        """Whether a number is an input of a written calculation."""
        return number in self._operands or not self._operands.isdisjoint(number.parts)

    def is_input_of_step(self, number: Quantity) -> bool:
        """Whether it is an input of a calculation whose result the answer states."""
        return number in self._inputs

    def is_constant(self, number: Quantity) -> bool:
        """Whether a number is an input that needs no source: a count, 100, the days in a year."""
        if number.unit and number.unit.is_money:
            return False
        is_label = self._working.steps and self._answer.folded.startswith(
            ("-year", "-month"), number.start + 1
        )
        if not (is_label or self.is_operand(number) or self._is_in_formula(number)):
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

    def operands(self, numbers: Iterable[Quantity], wanted: Quantity) -> list[Operand]:
        """Those of some numbers that stand so far. A result must not excuse its own input."""
        text, folded = self._answer.text, self._answer.folded
        return [
            Operand(
                number,
                number.signed,
                text[number.start : number.end],
                per=rate_unit(folded, number),
            )
            for number in numbers
            if number in self.tentative
            or ((found := self.settled.get(number)) and not found.status.hard)
            if not ((step := self._step_giving.get(number)) and wanted in step.calculation.numbers)
        ]

    def are_supported(self, operands: Iterable[Operand]) -> bool:
        """Whether none of some operands is a number of the answer that is itself in doubt."""
        numbers = [operand.quantity for operand in operands]
        found = filter(None, map(self.settled.get, numbers))
        return self.tentative.isdisjoint(numbers) and all(
            at.status is Status.SUPPORTED for at in found
        )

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
        figures = (self._evidence.view(view) for view in (document_figures, typed_figures))
        return any(match.fit <= Fit.ROUNDED for at in figures for match in at.matches(number))


def _is_range(expression: Expression, folded: str) -> bool:
    """Whether it is "5-7", which is no subtraction."""
    numbers = expression.numbers
    return len(numbers) == 2 and folded[numbers[0].end : numbers[1].start] == "-"
