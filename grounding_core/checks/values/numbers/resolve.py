"""Settles each number of an answer: by look-up, by its working, by derivation, or as missing."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from grounding_core.checks.values.calendar.index import dates_of
from grounding_core.checks.values.figures import (
    Figure,
    Fit,
    Match,
    amounts,
    background_figures,
    document_figures,
    same_dimension,
    same_value,
)
from grounding_core.checks.values.hedges import admitted_range, is_supposed
from grounding_core.checks.values.numbers import findings
from grounding_core.checks.values.numbers.analysis import Analysis
from grounding_core.checks.values.numbers.conflicts import (
    conflict_in_prose,
    conflict_in_sheets,
    is_misread,
    noun_after,
    overall_figure,
    stands_alike,
)
from grounding_core.checks.values.numbers.doubts import Doubts
from grounding_core.checks.values.numbers.excuses import Excuses
from grounding_core.checks.values.numbers.findings import Finding
from grounding_core.checks.values.numbers.ledger import LARGEST_COUNT, Ledger
from grounding_core.checks.values.numbers.search import Search
from grounding_core.checks.values.numbers.sourceless import may_be_era, may_need_no_source
from grounding_core.checks.values.quantities import Quantity
from grounding_core.checks.values.stated import stated_quantities
from grounding_core.checks.values.stored_units import stored_as
from grounding_core.checks.values.units import unit_named
from grounding_core.checks.values.value_in_context import Wording
from grounding_core.checks.values.wrong_subject import MOST_PLACES, Rivals
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.sheets import Slots
from grounding_core.evidence.subjects import light_terms
from grounding_core.evidence.verbatim import is_copied
from grounding_core.model import Role
from grounding_core.text.answer import Answer
from grounding_core.text.cues import cue
from grounding_core.text.ordered import holding, preceding, within

# Once this many searches are spent, a number that is not simply found stays unverified.
_SEARCHES_PER_ANSWER = 600
_ENDS_A_NAME = re.compile(r"[a-z][-_]$")
_RECENT = 6
_FEWEST_OF_A_SUBJECT = 3
_WIDEST_ROUNDING = 0.05

_Number = Wording[Quantity]


class NumberResolver:
    """The numbers of one answer against its evidence."""

    def __init__(self, answer: Answer, evidence: EvidenceIndex, question: str | None) -> None:
        self._answer = answer
        self._evidence = evidence
        self._documents = evidence.view(document_figures)
        self._rivals = Rivals(evidence, amounts, same_dimension, same_value)
        self._search = Search(evidence, question or "")
        self._doubts = Doubts(evidence, self._search)
        self._excuses = Excuses(answer, evidence, self._search)
        self._ledger = Ledger(answer, evidence)
        self._analysis = Analysis(self._ledger, evidence, self._search, self._doubts)
        self._peers = [number for number in answer.view(stated_quantities) if not number.is_year]
        self._searches = 0

    def findings(self, numbers: Sequence[Quantity]) -> Iterator[tuple[Quantity, Finding]]:
        """Each number with what was found. Constants and counts that claim nothing are left out."""
        settled = self._ledger.settled
        pending: dict[_Number, Finding | None] = {}
        for number in numbers:
            wording = Wording(self._answer, number, self._peers)
            finding = self._look_up(wording)
            if finding and not finding.status.hard:
                settled[number] = finding
            else:
                pending[wording] = finding
        # Again while it helps, as a result is often stated before its working.
        for _ in range(3):
            left = {wording: held for wording, held in pending.items() if not self._derive(wording)}
            pending, helped = left, len(left) < len(pending)
            if not helped:
                break
        for wording, misplaced in pending.items():
            settled[wording.value] = misplaced or self._explain(wording)
        self._excuse([at for at in pending if findings.is_missing(settled[at.value])])
        self._analysis.excuse(list(pending))
        return ((number, finding) for number in numbers if (finding := settled[number]))

    def _excuse(self, missing: list[_Number]) -> None:
        """Soften what may be worked out from the rest. One such result may lead to the next."""
        settled = self._ledger.settled
        for _ in range(3 if missing else 0):
            # A result must not excuse the very input that it was worked out from.
            accepted = [
                number
                for number, found in settled.items()
                if not (found and found.status.hard) and not self._ledger.is_unproven_result(number)
            ]
            for wording in [at for at in missing if findings.is_missing(settled[at.value])]:
                if not self._may_search() or self._excuses.may_be_honest(wording, accepted):
                    settled[wording.value] = findings.not_reproduced(wording.written)

    def _may_search(self) -> bool:
        self._searches += 1
        return self._searches <= _SEARCHES_PER_ANSWER

    def _look_up(self, wording: _Number) -> Finding | None:
        """The finding for a number that the documents hold, for its subject or for another."""
        number, matches = wording.value, self._documents.matches(wording.value)
        if not matches or matches[0].fit > Fit.ROUNDED:
            return None
        places = [match.figure for match in matches]
        if all(is_misread(wording, place) for place in places) and not self._typed(wording):
            return findings.misread(wording.written, places[0])
        if not self._ledger.is_operand(number) and (rival := self._rightful(wording, places)):
            return findings.contradicted("number_wrong_subject", wording.written, rival, places[0])
        alike = (place for place in places if len(places) == 1 or stands_alike(wording, place))
        best = next(alike, places[0])
        return findings.found(wording.written, best)

    def _rightful(self, wording: _Number, places: list[Figure]) -> Figure | None:
        number = wording.value
        # Subjects in prose are told apart by English stems and function words.
        if self._answer.language != "en" and not self._doubts.has_table:
            return None
        is_plain_amount = not number.is_year and not number.in_words
        if not (is_plain_amount and self._rivals.rightful(wording, places)):
            rival = overall_figure(wording, places)
            if rival is None and not any(stands_alike(wording, place) for place in places):
                few = len(places) <= MOST_PLACES and self._may_search()
                rival = conflict_in_prose(wording, self._evidence, strict=True) if few else None
        else:
            # A rounded or spelled-out form of the number may belong to the right subject.
            everywhere = self._documents.matches(number, within=Fit.ROUNDED)
            rival = self._rivals.rightful(wording, [match.figure for match in everywhere])
        if (
            rival is None
            or self._is_no_rival(rival, number)
            or is_copied(self._answer, number, self._evidence)
        ):
            return None
        return None if self._typed(wording) or is_supposed(self._answer, number) else rival

    def _is_no_rival(self, figure: Figure, number: Quantity) -> bool:
        """Whether a figure is the number in another unit, or of a kind that cannot replace it."""
        content, held = figure.source.content, figure.value
        is_in_date = not number.is_year and holding(content.view(dates_of), held.start)
        is_in_name = _ENDS_A_NAME.search(content.folded, max(held.start - 2, 0), held.start)
        counts = number.step == 1 and noun_after(self._answer.folded, number)
        is_no_count = counts and held.step < 1 and content.view(Slots).at(held)
        return bool(
            is_in_date or is_in_name or is_no_count or stored_as(number, self._evidence, figure)
        )

    def _derive(self, wording: _Number) -> bool:
        """Settle a number that follows from its working, or from numbers that the words name."""
        number, ledger = wording.value, self._ledger
        finding = ledger.worked_out(wording) or ledger.repeated(number)
        if not (finding or number.is_year or ledger.is_constant(number)) and self._may_search():
            own = ledger.supported(within(self._peers, wording.sentence))
            earlier = ledger.supported(preceding(self._peers, wording.sentence.start, _RECENT))
            if derivation := self._search.derive(wording, own, earlier):
                finding = findings.derived(wording.written, derivation)
        if finding:
            ledger.record_result(number, finding)
        return finding is not None

    def _explain(self, wording: _Number) -> Finding | None:
        """What to say of a number that is neither in the documents nor derived from them."""
        number, written = wording.value, wording.written
        if self._ledger.is_constant(number):
            return None
        if figure := self._in_parts(number) or self._admitted(wording) or self._typed(wording):
            is_echo = self._is_mere_yes(wording, figure)
            return findings.unconfirmed(written) if is_echo else findings.found(written, figure)
        if finding := self._ledger.unproven_result(wording) or self._ledger.repeated(number):
            self._ledger.record_result(number, finding)
            return finding
        if not self._may_search() or is_supposed(self._answer, number):
            return findings.unconfirmed(written)
        return self._against_similar(wording) or self._missing(wording)

    def _against_similar(self, wording: _Number) -> Finding | None:
        """The finding that a figure with like digits, or in the same place, gives."""
        number, written = wording.value, wording.written
        best = next(iter(self._documents.matches(number)), None)
        conflict = self._conflict(wording)
        if stored := stored_as(number, self._evidence, conflict):
            return (findings.found if stored.named else findings.inexact)(written, stored.figure)
        if close := self._close(number, best, conflict):
            return findings.inexact(written, close)
        if best and _has_other_unit(number, best, conflict):
            return findings.contradicted("number_wrong_unit", written, best.figure)
        if best and written.endswith(("²", "³")) and written[:-1] == best.figure.written:
            return findings.inexact(written, best.figure)  # text from a PDF has "m 2"
        if best and _is_in_minutes(number, best.figure):
            return findings.inexact(written, best.figure)
        if conflict and self._excuses.may_be_halved(number, conflict.value):
            return findings.not_reproduced(written)
        if conflict and not self._is_no_rival(conflict, number) and not self._is_stated(conflict):
            return findings.contradicted("number_conflict", written, conflict)
        if conflict and (stored := stored_as(number, self._evidence, None)):
            return findings.inexact(written, stored.figure)
        return None

    def _is_stated(self, figure: Figure) -> bool:
        """Whether the answer gives a figure too, so that its other number is not in that place."""
        return any(same_value(other, figure.value) for other in self._peers)

    def _in_parts(self, number: Quantity) -> Figure | None:
        """The first figure, if "4/5" or "1 hour 30 minutes" is there piece by piece."""
        matches = [self._documents.matches(part) for part in number.parts]
        is_score = len(number.parts) == 2 and number.parts[1].value in (5, 10)
        held = [bool(found) and found[0].fit is Fit.EXACT for found in matches]
        return matches[0][0].figure if held and all(held[:1] if is_score else held) else None

    def _admitted(self, wording: _Number) -> Figure | None:
        """A figure that "about 4,000" or "over 90%" fairly stands for."""
        number = wording.value
        reach = admitted_range(self._answer.folded, number)
        near = self._documents.near(number, *reach) if reach else ()
        is_specific = number.unit is not None or number.value > 1e3
        return next((at for at in near if is_specific or stands_alike(wording, at)), None)

    def _typed(self, wording: _Number) -> Figure | None:
        """The number in the instructions or the user's messages, unless the documents deny it."""
        for fit, figure in self._evidence.view(background_figures).matches(wording.value)[:1]:
            is_asked = figure.source.content.source.role is Role.USER and wording.is_plain
            sentence = self._answer.folded[slice(*wording.sentence)]
            is_affirmed = is_asked and not cue("figures", "about_the_user").search(sentence)
            if fit <= Fit.ROUNDED and not (is_affirmed and self._conflict(wording)):
                return figure
        return None

    def _is_mere_yes(self, wording: _Number, figure: Figure) -> bool:
        """Whether the answer only agrees to the user's figure, where the documents have others."""
        sentence = self._answer.folded[slice(*wording.sentence)]
        if figure.source.id != "question" or not sentence.startswith("yes") or wording.neighbours:
            return False
        is_about_user = cue("figures", "about_the_user").search(sentence)
        return not is_about_user and bool(self._documents.nearest(wording.value))

    def _conflict(self, wording: _Number) -> Figure | None:
        doubts, evidence = self._doubts, self._evidence
        if may_be_era(wording, evidence):
            return None
        if doubts.has_table and doubts.is_near_some_sum(wording.value, at_least_digits=3):
            return None
        calculated = doubts.has_table and doubts.is_put_as_result(wording)
        in_sheets = None if calculated else conflict_in_sheets(wording, evidence)
        # "Per share" alone does not make an analysis' own figure the sources' dividend.
        is_vague = len(wording.terms - light_terms()) < _FEWEST_OF_A_SUBJECT
        strict = calculated or (is_vague and self._analysis.has_results)
        return in_sheets or conflict_in_prose(wording, evidence, strict=strict)

    def _close(
        self, number: Quantity, best: Match | None, conflict: Figure | None
    ) -> Figure | None:
        """A figure that differs from a number only by a careless rounding, either way."""
        if best and best.fit is Fit.LOOSE:
            return best.figure
        if conflict and _is_rounding_of(conflict.value, number):
            return conflict
        if number.is_year or number.round_step == number.step:
            return None
        reach = min(number.round_step / 2, number.value * _WIDEST_ROUNDING)
        near = self._documents.near(number, number.value - reach, number.value + reach)
        return next(
            (at for at in near if number.scale > 1 or bool(at.value.unit) == bool(number.unit)),
            None,
        )

    def _missing(self, wording: _Number) -> Finding | None:
        number, written = wording.value, wording.written
        is_count = not number.unit and number.value <= LARGEST_COUNT and number.step == 1
        if is_count and number.in_words:
            return None
        if is_count or number.in_words or may_need_no_source(wording, self._evidence):
            return findings.unconfirmed(written)
        if self._doubts.may_be_calculated(wording, is_operand=self._ledger.is_operand(number)):
            return findings.not_reproduced(written)
        return findings.not_found(written, self._documents.nearest(number))


def _is_in_minutes(number: Quantity, figure: Figure) -> bool:
    """Whether "74m" may be the answer's 74 minutes."""
    return number.unit is unit_named("min") and figure.written == f"{number.value:g}m"


def _has_other_unit(number: Quantity, best: Match, conflict: Figure | None) -> bool:
    held = best.figure.value
    if conflict:
        return conflict.value is held
    return number.digits > 2 and same_dimension(number, held) and not number.is_share


def _is_rounding_of(coarse: Quantity, fine: Quantity) -> bool:
    is_coarser = coarse.unit is fine.unit and coarse.step > fine.step
    return is_coarser and abs(coarse.value - fine.value) <= coarse.step / 2
