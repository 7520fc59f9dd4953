"""Settles each number of an answer: by look-up, by its working, by derivation, or as missing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from grounding_core.evidence import number_findings as findings
from grounding_core.evidence.conflicts import conflict_in_prose, conflict_in_sheets
from grounding_core.evidence.copies import is_copied
from grounding_core.evidence.derivations import Operand
from grounding_core.evidence.deriving import Deriver
from grounding_core.evidence.figures import (
    Figure,
    Fit,
    Match,
    amounts,
    background_figures,
    document_figures,
    same_dimension,
    same_value,
)
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.number_findings import Finding
from grounding_core.evidence.rivals import Rivals
from grounding_core.model import Role, Status
from grounding_core.text.answer import Answer
from grounding_core.text.hedges import admitted_range, is_supposed
from grounding_core.text.ordered import preceding, within
from grounding_core.text.quantities import Quantity
from grounding_core.text.stated import stated_quantities
from grounding_core.text.wording import Wording
from grounding_core.text.working import Outcome, Step, gives, read_working, working_text

# Past this many, numbers that are not simply found stay unverified. It bounds the work.
_SEARCHED_PER_ANSWER = 300
_LARGEST_COUNT = 12
_CONSTANTS = frozenset({24, 30, 52, 60, 90, 100, 360, 365, 1e3, 1e4, 1e6, 1e9})
_RECENT = 6


class Reckoning:
    """The numbers of one answer against its evidence."""

    def __init__(self, answer: Answer, evidence: EvidenceIndex, question: str | None) -> None:
        self._answer = answer
        self._evidence = evidence
        self._documents = evidence.view(document_figures)
        self._rivals = Rivals(evidence, amounts, same_dimension, same_value)
        self._deriver = Deriver(evidence, question or "")
        self._peers = [number for number in answer.view(stated_quantities) if not number.is_year]
        self._working = answer.view(read_working)
        self._step_giving = {n: step for step in self._working.steps for n in step.result.numbers}
        self._settled: dict[Quantity, Finding | None] = {}
        self._calculated: dict[float, Finding] = {}
        self._searches = 0

    def findings(self, numbers: Sequence[Quantity]) -> Iterator[tuple[Quantity, Finding]]:
        """Each number with what was found. Constants and counts that claim nothing are left out."""
        wordings = [Wording(self._answer, number, self._peers) for number in numbers]
        matched = {wording: self._documents.matches(wording.value) for wording in wordings}
        pending = [wording for wording in wordings if not self._look_up(wording, matched[wording])]
        # Twice, as a result is often stated before its working.
        for _ in range(2):
            pending = [wording for wording in pending if not self._calculate(wording)]
        for wording in pending:
            self._settled[wording.value] = self._explain(wording, matched[wording])
        for number in numbers:
            if finding := self._settled[number]:
                yield number, finding

    def _look_up(self, wording: Wording[Quantity], matches: list[Match]) -> bool:
        """Settle a number that the documents hold for no other subject."""
        if not matches or matches[0].fit > Fit.ROUNDED or self._misplaced(wording, matches):
            return False
        self._settled[wording.value] = findings.found(wording.written, matches[0].figure)
        return True

    def _misplaced(self, wording: Wording[Quantity], matches: list[Match]) -> Figure | None:
        number = wording.value
        if number.is_year or number.in_words or number in self._in_calculations:
            return None
        rival = self._rivals.rightful(wording, [match.figure for match in matches])
        if rival is None or is_copied(self._answer, number, self._evidence):
            return None
        # A rounded or spelled-out form of the number may belong to the right subject.
        everywhere = self._documents.matches(number, within=Fit.ROUNDED)
        return self._rivals.rightful(wording, [match.figure for match in everywhere])

    @cached_property
    def _in_calculations(self) -> frozenset[Quantity]:
        written = (*(step.calculation for step in self._working.steps), *self._working.loose)
        return frozenset(number for calculation in written for number in calculation.numbers)

    def _calculate(self, wording: Wording[Quantity]) -> bool:
        """Settle a number that follows from its working, or from numbers that the words name."""
        number = wording.value
        step = self._step_giving.get(number)
        if step and step.outcome is Outcome.RIGHT:
            finding = self._from_step(wording, step)
        elif repeated := self._repeated(number):
            finding = repeated
        elif number.is_year or self._is_constant(number) or not self._may_search():
            finding = None
        else:
            finding = self._from_loose_working(wording) or self._from_words(wording)
        if finding:
            self._settled[number] = finding
            self._results.append((number, finding))
        return finding is not None

    @cached_property
    def _results(self) -> list[tuple[Quantity, Finding]]:
        """The calculated numbers so far, starting with those worked out in code."""
        stated = frozenset(self._answer.view(stated_quantities))
        return [
            (number, findings.worked_out(written, working_text(self._answer, step.calculation), ()))
            for number, step in self._step_giving.items()
            if step.outcome is Outcome.RIGHT
            and number not in stated
            and (written := self._answer.text[number.start : number.end])
            and all(map(self._is_grounded, step.calculation.numbers))
        ]

    def _repeated(self, number: Quantity) -> Finding | None:
        for result, finding in self._results[-_SEARCHED_PER_ANSWER:]:
            as_share = number.is_share and abs(number.value - result.value * 100) <= number.step / 2
            if as_share or (same_dimension(number, result) and same_value(number, result)):
                return finding
        return None

    def _from_step(self, wording: Wording[Quantity], step: Step) -> Finding | None:
        inputs = step.calculation.numbers
        if not all(map(self._is_grounded, inputs)):
            return None
        quoted = [at for number in inputs if (f := self._settled.get(number)) for at in f.evidence]
        working = working_text(self._answer, step.calculation)
        return findings.worked_out(wording.written, working, quoted[: 2 * _RECENT])

    def _is_grounded(self, number: Quantity) -> bool:
        if finding := self._settled.get(number):
            return finding.status is Status.SUPPORTED
        step = self._step_giving.get(number)
        return (
            self._is_constant(number, written_out=True)
            or any(match.fit <= Fit.ROUNDED for match in self._anywhere(number))
            or bool(step and step.outcome is Outcome.RIGHT and number not in self._stated)
        )

    @cached_property
    def _stated(self) -> frozenset[Quantity]:
        return frozenset(self._answer.view(stated_quantities))

    def _anywhere(self, number: Quantity) -> list[Match]:
        background = self._evidence.view(background_figures)
        return [*self._documents.matches(number), *background.matches(number)]

    def _is_constant(self, number: Quantity, *, written_out: bool = False) -> bool:
        if not written_out and number not in self._in_calculations:
            return False
        is_money = number.unit is not None and number.unit.is_money
        small = number.step == 1 and number.value <= _LARGEST_COUNT and not number.is_share
        return not is_money and (small or number.value in _CONSTANTS)

    def _may_search(self) -> bool:
        self._searches += 1
        return self._searches <= 3 * _SEARCHED_PER_ANSWER

    def _from_loose_working(self, wording: Wording[Quantity]) -> Finding | None:
        """Working without an equals sign, as in "$312 million (4,212 - 3,900)"."""
        for calculation in within(self._working.loose, wording.sentence):
            if wording.value not in calculation.numbers and gives(calculation, wording.value):
                step = Step(calculation, calculation, Outcome.RIGHT, wording.value.value)
                return self._from_step(wording, step)
        return None

    def _from_words(self, wording: Wording[Quantity]) -> Finding | None:
        earlier = preceding(self._peers, wording.sentence.start, _RECENT)
        own = self._operands(within(self._peers, wording.sentence))
        derivation = self._deriver.derive(wording, own, self._operands(earlier))
        return findings.derived(wording.written, derivation) if derivation else None

    def _operands(self, numbers: Sequence[Quantity]) -> list[Operand]:
        return [
            Operand(number, number.signed, self._answer.text[number.start : number.end])
            for number in numbers
            if (finding := self._settled.get(number)) and finding.status is Status.SUPPORTED
        ]

    def _explain(self, wording: Wording[Quantity], matches: list[Match]) -> Finding | None:
        """What to say of a number that is neither in the documents nor derived from them."""
        number, written = wording.value, wording.written
        best = matches[0] if matches else None
        if best and best.fit <= Fit.ROUNDED and (rival := self._misplaced(wording, matches)):
            return findings.contradicted("number_wrong_subject", written, rival, best.figure)
        if self._is_constant(number):
            return None
        if number.parts and all(map(self._is_grounded_part, number.parts)):
            return findings.found(written, self._anywhere(number.parts[0])[0].figure)
        if admitted := self._admitted(wording):
            return findings.found(written, admitted)
        searched = self._may_search()
        conflict = self._conflict(wording) if searched else None
        for fit, figure in self._evidence.view(background_figures).matches(number)[:1]:
            asked = figure.source.content.source.role is Role.USER and self._agrees(wording)
            if fit <= Fit.ROUNDED and not (conflict and asked):
                return findings.found(written, figure)
        if soft := self._excuse(wording, best, searched=searched):
            return soft
        if best and best.fit > Fit.LOOSE and self._has_other_unit(wording, best, conflict):
            return findings.contradicted("number_wrong_unit", written, best.figure)
        if conflict:
            return findings.contradicted("number_conflict", written, conflict)
        return self._missing(wording, best)

    def _is_grounded_part(self, part: Quantity) -> bool:
        return any(match.fit is Fit.EXACT for match in self._anywhere(part)[:1])

    def _admitted(self, wording: Wording[Quantity]) -> Figure | None:
        """A figure that "about 4,000" or "over 90%" fairly stands for."""
        reach = admitted_range(self._answer.folded, wording.value)
        return next(self._documents.near(wording.value, *reach), None) if reach else None

    def _conflict(self, wording: Wording[Quantity]) -> Figure | None:
        evidence = self._evidence
        return conflict_in_sheets(wording, evidence) or conflict_in_prose(wording, evidence)

    def _agrees(self, wording: Wording[Quantity]) -> bool:
        """Whether the answer takes the user's number over as a fact of the documents."""
        sentence = self._answer.sentence_at(wording.value.start)
        words = set(sentence.words) if sentence else set()
        return wording.is_plain and words.isdisjoint(("you", "your", "you're", "if", "no"))

    def _excuse(
        self, wording: Wording[Quantity], best: Match | None, *, searched: bool
    ) -> Finding | None:
        """A finding for a number that is missing for a reason other than invention."""
        number, written = wording.value, wording.written
        step = self._step_giving.get(number)
        if step and step.outcome is not Outcome.WRONG:
            right = step.outcome is Outcome.RIGHT
            why = "its working uses numbers that are not" if right else "its working is unclear"
            self._results.append((number, findings.not_reproduced(written, why)))
            return self._results[-1][1]
        if repeated := self._repeated(number):
            return repeated
        if best and best.fit is Fit.LOOSE:
            return findings.inexact(written, best.figure)
        if not searched or is_supposed(self._answer, number):
            return findings.unconfirmed(written)
        return None

    def _has_other_unit(
        self, wording: Wording[Quantity], best: Match, conflict: Figure | None
    ) -> bool:
        number, held = wording.value, best.figure.value
        if conflict:
            return conflict.value is held
        return number.digits > 2 and same_dimension(number, held) and not number.is_share

    def _missing(self, wording: Wording[Quantity], best: Match | None) -> Finding | None:
        number, written = wording.value, wording.written
        is_count = not number.unit and number.value <= _LARGEST_COUNT and number.step == 1
        if number.in_words and not number.unit and number.scale == 1:
            return None if is_count else findings.unconfirmed(written)
        low, high = number.value - number.round_step / 2, number.value + number.round_step / 2
        if not number.is_year and number.round_step > number.step:
            rounded = self._documents.near(
                number, max(low, number.value * 0.95), min(high, number.value * 1.05)
            )
            if figure := next(rounded, None):
                return findings.inexact(written, figure)
        if is_count or number.in_words or number.value == 0 or self._deriver.is_implied(wording):
            return findings.unconfirmed(written)
        if self._deriver.may_be_calculated(wording, is_operand=number in self._in_calculations):
            return findings.not_reproduced(written)
        near = self._documents.near(number, number.value / 2, number.value * 2)
        alike = [
            at for at in near if at.value.unit is number.unit and at.value.scale == number.scale
        ]
        alike.sort(key=lambda at: (abs(at.value.value - number.value), at.written))
        return findings.not_found(written, alike)
