"""Finds a real value that an answer attaches to the wrong row, year, field or thing.

A value is misplaced only when the evidence gives it to a subject that the answer does not name,
and gives a rival value to the subject that the answer does name.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from grounding_core.checks.values.value_in_context import Wording
from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.sheets import Slot, Slots
from grounding_core.evidence.subjects import (
    Clause,
    Terms,
    clause_of,
    label_terms,
    light_terms,
    ordered_terms,
    years_in,
)
from grounding_core.model import Evidence
from grounding_core.text.ordered import holding, within
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Located, Span

V = TypeVar("V", bound=Located)

_QUALIFIES = re.compile(r"(?: \w+)? (?:for|in|at|on|to|per|with|from) ")
MOST_PLACES = 6
_MOST_SLOTS = 60
_MOST_IN_SENTENCE = 8
_MOST_UNEXPLAINED = 2


@dataclass(frozen=True, slots=True)
class Held(Generic[V]):
    """A value in the evidence."""

    source: IndexedSource
    value: V

    @property
    def written(self) -> str:
        """The value as the source writes it."""
        return self.source.content.text[self.value.start : self.value.end]

    def quote(self) -> Evidence:
        """The value, as a claim's evidence."""
        return self.source.quote(self.value.start, self.value.end)


class _Contrast(NamedTuple):
    """The stems that set a value's subject apart from a rival's, and the rival's from it."""

    own: Terms
    theirs: Terms


@dataclass(frozen=True)
class Rivals(Generic[V]):
    """The search for one kind of value.

    Attributes:
        values: Reads a source's values of the kind, in order.
        alike: Whether one value could stand in the place of another.
        same: Whether the answer's value is the evidence's.
    """

    evidence: EvidenceIndex
    values: Callable[[Content], Sequence[V]]
    alike: Callable[[V, V], bool]
    same: Callable[[V, V], bool]

    def rightful(self, wording: Wording[V], places: Sequence[Held[V]]) -> Held[V] | None:
        """The value that the answer's subject really has, if each place gives it to another."""
        if len(places) > MOST_PLACES or not wording.terms - light_terms():
            return None
        found = []
        for place in places:
            slot = place.source.content.view(Slots).at(place.value)
            rivals = (
                self._in_slots(wording, place, slot) if slot else self._in_prose(wording, place)
            )
            beaten = (rival for rival, contrast in rivals if self._wins(wording, rival, contrast))
            if (rival := next(beaten, None)) is None:
                return None
            found.append(rival)
        return min(found, key=lambda rival: rival.written, default=None)

    def _wins(self, wording: Wording[V], rival: Held[V], contrast: _Contrast) -> bool:
        own, theirs = contrast
        if (
            not own
            or not theirs
            or own & (wording.terms | label_terms(wording.question))
            or not wording.is_plain
        ):
            return False
        if self.same(wording.value, rival.value):
            return False
        stating = [other for other in wording.neighbours if self.same(other.value, rival.value)]
        if stating:  # both values are there, so they are either swapped or compared
            return all(own & other.terms and not theirs & other.terms for other in stating)
        elsewhere = frozenset().union(*(other.terms for other in wording.neighbours))
        return not own & (wording.sentence_terms - elsewhere)

    def _in_slots(
        self, wording: Wording[V], place: Held[V], slot: Slot
    ) -> Iterator[tuple[Held[V], _Contrast]]:
        values = place.source.content.view(self.values)
        for other, contrast in _named_slots(wording.terms, slot):
            for value in within(values, other)[:1]:
                if self.alike(place.value, value):
                    yield Held(place.source, value), contrast

    def _in_prose(self, wording: Wording[V], place: Held[V]) -> Iterator[tuple[Held[V], _Contrast]]:
        content, named = place.source.content, wording.terms
        sentence = holding(content.sentences, place.value.start)
        if sentence is None or "respective" in sentence.folded:
            return
        values = content.view(self.values)
        clause = clause_of(place.value, values, sentence, content.folded)
        if not clause.apart or clause.terms(content.text) - light_terms() <= named:
            return
        following = within(values, Span(place.value.end, sentence.end), 1)
        tail = content.text[place.value.end : following[0].start if following else sentence.end]
        if (
            not following
            and (label_terms(tail) - light_terms()) & label_terms(wording.question) - named
        ):
            return  # "$350 in Paris, Rome and London", asked about London
        for value in within(values, sentence)[:_MOST_IN_SENTENCE]:
            if value is not place.value and self.alike(place.value, value):
                other = clause_of(value, values, sentence, content.folded)
                contrast = _parallel(clause, other, content.text)
                if other.apart and _names_most(named, contrast.theirs):
                    yield Held(place.source, value), contrast
        yield from self._in_twin_sentences(named, place, sentence)

    def _in_twin_sentences(
        self, named: Terms, place: Held[V], sentence: Sentence
    ) -> Iterator[tuple[Held[V], _Contrast]]:
        """Rivals in sentences that say the same of another subject."""
        for source, twin in self.evidence.closest(named)[:2]:
            values = within(source.content.view(self.values), twin)
            alike = [value for value in values if self.alike(place.value, value)]
            if twin is sentence or len(alike) != 1:
                continue
            ours, theirs = (_wordy(label_terms(one.text)) for one in (sentence, twin))
            contrast = _contrast(ours, theirs)
            shared = len(ours & theirs)
            if (
                contrast.theirs <= named
                and max(map(len, contrast)) <= min(shared + 1, 4)
                and shared
            ):
                yield Held(source, alike[0]), contrast


def _wordy(terms: Terms) -> Terms:
    """The stems without those of numbers other than years."""
    return frozenset(term for term in terms if not term[0].isdigit()) | years_in(terms)


def _contrast(ours: Terms, theirs: Terms) -> _Contrast:
    return _Contrast(ours - theirs - light_terms(), theirs - ours - light_terms())


def _names_most(named: Terms, subject: Terms) -> bool:
    years = years_in(subject)
    return years <= named if years else 2 * len(subject & named) >= len(subject)


def _parallel(ours: Clause, theirs: Clause, text: str) -> _Contrast:
    """What differs between two clauses of a sentence.

    The first also holds what is common to both, so it is cut to the length of the second.
    """
    first, second = sorted((ours, theirs))
    lead = ordered_terms(text[slice(*second.before)])
    opening = ordered_terms(text[slice(*first.before)])
    trailing = [label_terms(text[slice(*clause.after)]) for clause in (first, second)]
    has_lead = bool(frozenset(lead) - light_terms())
    two = frozenset(lead) | trailing[1]
    kept = frozenset(opening[-len(lead) :] if has_lead else ())
    # "A pays 3% interest, while B pays 1%" leaves the last words to be understood.
    has_same_verb = has_lead and lead[-1:] == opening[-1:]
    is_understood = (
        has_same_verb and not trailing[1] and not _QUALIFIES.match(text, first.after.start)
    )
    own_end = frozenset() if is_understood else trailing[0]
    one = kept | own_end | (years_in(frozenset(opening)) if years_in(two) else kept)
    if ours is second:
        return _contrast(two, one)
    return _contrast(one | (frozenset(opening) if has_lead and not trailing[1] else kept), two)


def _named_slots(named: Terms, slot: Slot) -> Iterator[tuple[Slot, _Contrast]]:
    """The slots that an answer's words name in place of the one that holds its value."""
    thing, light = slot.thing, light_terms()
    is_named = any(name - light and _names_most(named, name - light) for name in thing.names)
    alone = len(thing.sheet.things) == 1
    if is_named or alone:
        for other in thing.slots[:_MOST_SLOTS]:
            contrast = _contrast(slot.terms, other.terms)
            if contrast.theirs <= named and other is not slot:
                yield other, contrast
    for rival in () if alone else thing.sheet.named_by(named - thing.terms - light):
        theirs = next(
            (
                name - thing.terms - light
                for name in rival.names
                if name - thing.terms - light and name - light <= named
            ),
            frozenset(),
        )
        if thing.sheet.is_table and not any(
            name - light and _names_most(named, name - light)
            for name in (rival.names[0], *rival.names[2:])
        ):
            continue
        for other in rival.slots[:_MOST_SLOTS]:
            unexplained = named - rival.terms - other.terms - light
            if other.key == slot.key and len(unexplained) <= _MOST_UNEXPLAINED:
                yield other, _Contrast(thing.terms - rival.terms - light, theirs)
