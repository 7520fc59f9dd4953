"""Settles each number of an answer: by look-up, by its working, by calculation, or as missing."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from grounding_core.checks.values.figures import (
    Figure,
    Fit,
    Match,
    amounts,
    document_figures,
    is_in_name,
    metadata_figures,
    same_dimension,
    same_value,
    typed_figures,
)
from grounding_core.checks.values.hedges import admitted_range, hedge_of
from grounding_core.checks.values.numbers import findings
from grounding_core.checks.values.numbers.conflicts import (
    conflict_in_prose,
    conflict_in_sheets,
    is_misread,
    stands_alike,
)
from grounding_core.checks.values.numbers.findings import Finding
from grounding_core.checks.values.numbers.ledger import Ledger
from grounding_core.checks.values.numbers.mention import Mention, noun_after
from grounding_core.checks.values.numbers.parallels import parallel_meant
from grounding_core.checks.values.numbers.pools import users_numbers
from grounding_core.checks.values.numbers.relevance import (
    asked_for,
    better_fit,
    closeness,
    could_be,
    is_elsewhere,
    is_on_other_subject,
    is_plainly_about,
    is_unrelated,
)
from grounding_core.checks.values.numbers.working_out import pools_for, work_out
from grounding_core.checks.values.quantities import Quantity
from grounding_core.checks.values.stored_units import is_in_other_unit, stored_as, unit_in
from grounding_core.checks.values.units import DURATION, unit_named
from grounding_core.checks.values.wrong_subject import MOST_PLACES, Rivals
from grounding_core.evidence.authorship import Author
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.language import is_all_english, may_translate
from grounding_core.evidence.sheets import Slots
from grounding_core.evidence.subjects import label_terms
from grounding_core.evidence.verbatim import is_copied
from grounding_core.text.answer import Answer
from grounding_core.text.cues import cue

# Once this many searches are spent, a number that is not simply found stays unverified.
_SEARCHES_PER_ANSWER = 400
_ASKS_TO_CONFIRM = re.compile(
    r"(?:^|[.?!] )(?:is|are|was|were|does|do|did|so)\b|(?:right|correct)\?", re.I
)
_WIDEST_ROUNDING = 0.05


class NumberResolver:
    """The numbers of one answer against its evidence."""

    def __init__(self, answer: Answer, evidence: EvidenceIndex) -> None:
        self._answer = answer
        self._evidence = evidence
        self._documents = evidence.view(document_figures)
        self._rivals = Rivals(evidence, amounts, same_dimension, same_value)
        self._ledger = Ledger(answer, evidence)
        self._searches = 0
        self._searched: dict[Quantity, object] = {}

    def findings(self, mentions: Sequence[Mention]) -> Iterator[tuple[Mention, Finding]]:
        """Each number with what was found. Constants that claim nothing are left out."""
        settled = self._ledger.settled
        for mention in mentions:
            settled[mention.value] = (
                self._look_up(mention) or self._typed(mention) or self._approximate(mention)
            )
        pending = [at for at in mentions if not (found := settled[at.value]) or found.status.hard]
        # Again while it helps, as a result is often stated before its working.
        for _ in range(3):
            progress = len(self._ledger.tentative) - len(pending)
            pending = [mention for mention in pending if not self._calculate(mention)]
            if progress == len(self._ledger.tentative) - len(pending):
                break
        for mention in pending:
            settled[mention.value] = settled[mention.value] or self._explain(mention)
        return ((at, finding) for at in mentions if (finding := settled[at.value]))

    def _may_search(self) -> bool:
        self._searches += 1
        return self._searches <= _SEARCHES_PER_ANSWER

    def _look_up(self, mention: Mention) -> Finding | None:
        """The finding for a number that the documents hold, for its subject or for another."""
        number, written, evidence = mention.value, mention.written, self._evidence
        places = self._places(mention) or self._places(mention, within=Fit.ROUNDED)
        if not places:
            return None
        if len(places) > 1 and mention.words_near:
            places.sort(key=lambda place: -closeness(mention, place))
        if self._doubt(mention, places) is None:
            if len(places) == 1 and mention.is_reply and (other := asked_for(mention, places[0])):
                return findings.for_another_case(written, other)
            return findings.found(written, places[0])
        # A rounded or spelled-out form of the number may belong to the right subject.
        doubt = self._doubt(mention, self._places(mention, within=Fit.ROUNDED))
        if doubt is None or (
            doubt.code != "number_wrong_unit" and is_copied(self._answer, number, evidence)
        ):
            return findings.found(written, places[0])
        return self._typed(mention) or self._approximate(mention, on_subject=True) or doubt

    def _places(self, mention: Mention, within: Fit | None = None) -> list[Figure]:
        matches = self._documents.matches(mention.value, within=within)
        return [at for fit, at in matches if fit <= Fit.ROUNDED and could_be(mention, at)]

    def _doubt(self, mention: Mention, places: list[Figure]) -> Finding | None:
        """Why none of the figures with a number's digits supports it."""
        written, evidence = mention.written, self._evidence
        if all(is_misread(mention, place) for place in places):
            return findings.misread(written, places[0])
        if all(is_in_other_unit(mention.value, place) for place in places):
            return findings.contradicted("number_wrong_unit", written, places[0])
        if self._ledger.is_operand(mention.value) or is_plainly_about(mention, places[0]):
            return None
        # Subjects in prose are told apart by English stems and function words.
        if (
            not is_all_english(self._answer, evidence)
            and not places[0].source.content.view(Slots).sheets
        ):
            return None
        is_off = not may_translate(self._answer, evidence) and all(
            is_elsewhere(mention, place, evidence) for place in places
        )
        if rival := self._rightful(mention, places, is_off=is_off):
            return findings.contradicted("number_wrong_subject", written, rival, places[0])
        if is_off:
            return findings.only_elsewhere(written, places[0])
        if not mention.value.is_year and all(is_unrelated(mention, at, evidence) for at in places):
            return findings.unconfirmed(
                written, "is in the sources, but perhaps for something else"
            )
        return None

    def _rightful(self, mention: Mention, places: list[Figure], *, is_off: bool) -> Figure | None:
        number = mention.value
        rival = (
            None if number.is_year or number.in_words else self._rivals.rightful(mention, places)
        )
        if rival and not rival.value.unit and not rival.source.content.view(Slots).at(rival.value):
            rival = None  # in prose, nothing shows that two bare numbers count the same thing
        stands_apart = is_off or not any(stands_alike(mention, place) for place in places)
        if rival is None and not number.is_year and not number.in_words and self._may_search():
            rival = parallel_meant(mention, places, self._evidence) or better_fit(
                mention, places, self._evidence
            )
        if rival is None and stands_apart and len(places) <= MOST_PLACES and self._may_search():
            rival = conflict_in_prose(mention, self._evidence, strict=not is_off)
        return None if rival is None or self._is_no_rival(rival, number) else rival

    def _is_no_rival(self, figure: Figure, number: Quantity) -> bool:
        """Whether a figure is the number in another unit, or of a kind that cannot replace it."""
        content, held = figure.source.content, figure.value
        counts = number.step == 1 and noun_after(self._answer.folded, number)
        is_no_count = counts and held.step < 1 and content.view(Slots).at(held)
        is_no_amount = not number.is_year and is_in_name(content, held)
        slot = None if held.unit or not number.unit else content.view(Slots).at(held)
        named = unit_in(slot.title) if slot else None
        is_unlike = named and number.unit and named.dimension != number.unit.dimension
        return bool(
            is_no_amount or is_no_count or is_unlike or stored_as(number, self._evidence, figure)
        )

    def _typed(self, mention: Mention) -> Finding | None:
        """The finding for a number in the instructions or the user's messages."""
        matches = self._evidence.view(typed_figures).matches(mention.value)
        figures = [at for fit, at in matches if fit <= Fit.ROUNDED and could_be(mention, at)]
        if not figures:
            return None
        is_asked = all(figure.source.author is Author.USER for figure in figures)
        is_put_to_us = _ASKS_TO_CONFIRM.search(mention.question) or mention.said.startswith("yes")
        is_echoed = cue("figures", "about_the_user").search(mention.said)
        if is_asked and is_put_to_us and mention.is_plain and not is_echoed:
            if self._conflict(mention):
                return None
            if mention.said.startswith("yes") and not mention.neighbours and mention.value.unit:
                return None  # the user's own guess does not vouch for itself
        return findings.found(mention.written, figures[0])

    def _calculate(self, mention: Mention) -> bool:
        """Settle a number that follows from its working, or from numbers that the words name."""
        number, ledger = mention.value, self._ledger
        finding = ledger.worked_out(mention) or ledger.repeated(number)
        if not (finding or ledger.is_constant(number) or self._is_misplaced(mention)):
            pools = pools_for(mention, ledger, self._evidence)
            state = len(pools.own), len(pools.near), ledger.has_results
            if self._searched.get(number) != state and self._may_search():
                self._searched[number] = state
                finding = work_out(mention, pools, ledger, self._evidence)
        if finding:
            ledger.record_result(number, finding)
        return finding is not None

    def _is_misplaced(self, mention: Mention) -> bool:
        """Whether it is another thing's figure, and nothing suggests that it is calculated."""
        doubt = self._ledger.settled[mention.value]
        return (
            doubt is not None
            and doubt.code == "number_wrong_subject"
            and not (mention.value.is_share or mention.is_put_as_result)
            and not self._evidence.view(users_numbers)
        )

    def _explain(self, mention: Mention) -> Finding | None:
        """What to say of a number that is neither in the documents nor derived from them."""
        number, written = mention.value, mention.written
        if self._ledger.is_constant(number):
            return None
        if finding := self._in_metadata(mention):
            return finding
        if finding := self._ledger.unproven_result(mention) or self._ledger.repeated(number):
            self._ledger.record_result(number, finding)
            return finding
        if not self._may_search():
            return findings.unconfirmed(
                written,
                "is not in the sources; the search for working was cut short",
            )
        if finding := self._against_similar(mention):
            return finding
        if mention.is_small_count and number.in_words:
            return None
        return findings.not_found(written, self._documents.nearest(number))

    def _approximate(self, mention: Mention, *, on_subject: bool = False) -> Finding | None:
        """The finding for "4/5", which is there piece by piece, or for "about 4,000"."""
        number = mention.value
        is_score = len(number.parts) == 2 and number.parts[1].value in (5, 10) and not number.unit
        pieces = [self._piece(mention, part) for part in number.parts[: 1 if is_score else None]]
        if pieces and pieces[0] and all(pieces):
            return findings.found(mention.written, pieces[0])
        reach = admitted_range(self._answer.folded, number)
        is_specific = (number.unit is not None or number.value > 1e3) and not on_subject
        for figure in self._documents.near(number, *reach) if reach else ():
            is_bare = number.unit and not figure.value.unit and number.value < 1e3
            is_alike = (is_specific and not is_bare) or stands_alike(mention, figure)
            side = hedge_of(figure.source.content.folded, figure.value)
            if (
                side in ("above", "below")
                and side == hedge_of(self._answer.folded, number)
                and (number.round_step == number.step or figure.value.digits < 3)
            ):
                continue  # one limit does not stand for another
            if is_alike and could_be(mention, figure) and self._doubt(mention, [figure]) is None:
                return findings.found(mention.written, figure)
        return None

    def _piece(self, mention: Mention, part: Quantity) -> Figure | None:
        exact = (at for fit, at in self._documents.matches(part) if fit is Fit.EXACT)
        return next(
            (at for at in exact if at.value.unit or not is_on_other_subject(mention, at)), None
        )

    def _in_metadata(self, mention: Mention) -> Finding | None:
        """A title's or a date's number is supported. An amount is not, though it may be right."""
        for fit, figure in self._evidence.view(metadata_figures).matches(mention.value):
            line = figure.source.content.folded[: figure.value.start].rpartition("\n")[2]
            if fit > Fit.ROUNDED or line.startswith("id:"):
                continue
            if mention.value.is_year or (closeness(mention, figure) and not mention.value.unit):
                return findings.found(mention.written, figure)
            if figure.value.unit or label_terms(line.replace("_", " ")) & mention.subject:
                return findings.unconfirmed(mention.written, "is only in a source's metadata")
        return None

    def _against_similar(self, mention: Mention) -> Finding | None:
        """The finding that a figure with like digits, or in the same place, gives."""
        number, written, evidence = mention.value, mention.written, self._evidence
        similar = (match for match in self._documents.matches(number) if match.fit > Fit.ROUNDED)
        best = next(
            (
                at
                for at in similar
                if could_be(mention, at.figure) and not is_elsewhere(mention, at.figure, evidence)
            ),
            None,
        )
        conflict = self._conflict(mention)
        stored = stored_as(number, evidence, conflict)
        is_duration = number.unit is not None and number.unit.dimension == DURATION
        if stored and (stored.named or not is_duration or closeness(mention, stored.figure)):
            return (findings.found if stored.named else findings.inexact)(written, stored.figure)
        if close := self._close(mention, best, conflict):
            return findings.inexact(written, close)
        if (
            best
            and number.unit is unit_named("min")
            and best.figure.written == f"{number.value:g}m"
        ):
            return findings.inexact(written, best.figure)
        if best and _has_other_unit(number, best, conflict):
            return findings.contradicted("number_wrong_unit", written, best.figure)
        is_stated = conflict and any(same_value(other, conflict.value) for other in mention.peers)
        if conflict and not self._is_no_rival(conflict, number) and not is_stated:
            return findings.contradicted("number_conflict", written, conflict)
        if conflict and (stored := stored_as(number, evidence, None)):
            return findings.inexact(written, stored.figure)
        return None

    def _conflict(self, mention: Mention) -> Figure | None:
        if mention.value.is_year and self._answer.folded.startswith("s", mention.end):
            return None  # a decade stands for any of its years
        if mention.is_rescaled:
            return None  # every figure is meant to differ
        calculated = mention.may_be_result
        in_sheets = None if calculated else conflict_in_sheets(mention, self._evidence)
        return in_sheets or conflict_in_prose(mention, self._evidence, strict=calculated)

    def _close(
        self, mention: Mention, best: Match | None, conflict: Figure | None
    ) -> Figure | None:
        """A figure that differs from a number only by a careless rounding, either way."""
        number = mention.value
        if best and best.fit is Fit.LOOSE:
            return best.figure
        if conflict and _is_rounding_of(conflict.value, number):
            return conflict
        if number.is_year or number.round_step == number.step:
            return None
        reach = min(number.round_step / 2, number.value * _WIDEST_ROUNDING)
        near = self._documents.near(number, number.value - reach, number.value + reach)
        alike = (at for at in near if number.scale > 1 or bool(at.value.unit) == bool(number.unit))
        return next((at for at in alike if closeness(mention, at) or not mention.terms), None)


def _has_other_unit(number: Quantity, best: Match, conflict: Figure | None) -> bool:
    held = best.figure.value
    if held.in_words and held.value == held.step == 1:
        return False  # "centuries ago"
    if conflict:
        return conflict.value is held
    return number.digits > 2 and same_dimension(number, held) and not number.is_share


def _is_rounding_of(coarse: Quantity, fine: Quantity) -> bool:
    is_coarser = coarse.unit is fine.unit and coarse.step > fine.step
    return is_coarser and abs(coarse.value - fine.value) <= coarse.step / 2
