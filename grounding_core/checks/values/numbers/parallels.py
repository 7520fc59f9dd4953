"""Finds a number that was taken from the row, column, line or clause next to the right one.

Parallel places differ by their names. A number is misplaced when the answer has said nothing that
points to its own place, names a parallel one, and never gives the figure that stands there.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from grounding_core.checks.values.figures import Figure, amounts, document_figures, same_value
from grounding_core.checks.values.numbers.mention import LIST_LINE, Mention, content_of
from grounding_core.checks.values.numbers.operands import sheets_of
from grounding_core.checks.values.quantities import Quantity
from grounding_core.checks.values.wrong_subject import MOST_PLACES, Held
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.sheets import Slot, Slots, Thing
from grounding_core.evidence.subjects import Terms, clause_of, label_terms, light_terms
from grounding_core.text.ordered import holding, within
from grounding_core.text.spans import Span

_LABEL = re.compile(r"[^:,(\n]{1,60}(?=[:,(])")
_NAME = re.compile(r"(?<=[\w,] )[A-Z][\w-]+")
_LOOK_BACK = 600
_MOST_THINGS = 40
_MOST_SHEETS = 6
_MOST_FIGURES = 12
_CROWD = 25
_FEWEST_SHARED = 2


class _Place(NamedTuple):
    """A figure, with the names and the other figures of its row, column, line or clause."""

    figure: Figure
    names: Sequence[Terms]
    beside: Sequence[Quantity] = ()


def parallel_meant(
    mention: Mention, figures: Sequence[Figure], evidence: EvidenceIndex
) -> Figure | None:
    """The figure of the place that the answer speaks of, if the number is of none but others."""
    alike = any(at.value.unit is mention.value.unit for at in mention.neighbours)
    if len(figures) > MOST_PLACES or (alike and not mention.clause.apart):
        return None  # the ends of a range come from several rows
    if len(list(islice(evidence.view(document_figures).like(mention.value), _CROWD))) == _CROWD:
        return None  # among so many, a total or a difference equals one by chance
    reader = _Reader(mention)
    meant: list[Figure] = []
    for figure in figures:
        slot = figure.source.content.view(Slots).at(figure.value)
        pairs = (
            _in_sheets(figure, slot, mention.sentence_terms, evidence)
            if slot
            else _in_prose(mention, figure, evidence)
        )
        rivals = [(reader.pull(own, theirs), theirs.figure) for own, theirs in pairs]
        if not (most := max((pull for pull, _ in rivals), default=0)):
            return None
        meant += (rival for pull, rival in rivals if pull == most)
    is_given = any(same_value(at, meant[0].value) for at in mention.peers)
    return meant[0] if not is_given and len({at.value.value for at in meant}) == 1 else None


class _Reader:
    """What the question, and the answer up to a number, say of its subject."""

    def __init__(self, mention: Mention) -> None:
        text, (start, end) = mention.answer.regions.body, mention.sentence
        before = text[max(start - _LOOK_BACK, 0) : mention.start]
        self._said = (
            label_terms(f"{before} {text[mention.end : end]}")
            | label_terms(mention.question)
            | mention.terms
        )
        self._numbers = [
            at for at in within(mention.peers, mention.passage) if at is not mention.value
        ]

    def pull(self, own: _Place, theirs: _Place) -> int:
        """How much points to another place: its name and its figures. 0 if any points to ours."""
        ours, others = (frozenset().union(*at.names) - light_terms() for at in (own, theirs))
        if self._said & (ours - others) or self._given(own, theirs):
            return 0
        is_named = bool(ours - others) and any(
            name - ours and name - ours <= self._said and 2 * len(name & self._said) >= len(name)
            for name in (name - light_terms() for name in theirs.names)
        )
        given = self._given(theirs, own)
        return 1 + given if is_named or given >= _FEWEST_SHARED else 0

    def _given(self, place: _Place, other: _Place) -> int:
        """How many of the numbers around it stand in one place and not in the other."""
        return sum(
            any(same_value(number, at) for at in place.beside)
            and not any(same_value(number, at) for at in other.beside)
            for number in self._numbers
        )


def _in_sheets(
    figure: Figure, slot: Slot, said: Terms, evidence: EvidenceIndex
) -> Iterator[tuple[_Place, _Place]]:
    """The other columns of its row, and its column in the other rows of its sheet or any table."""
    for other in slot.thing.slots[:_MOST_FIGURES] if slot.thing.sheet.is_table else ():
        is_alike = other is not slot and (slot.terms & other.terms or other.terms <= said)
        if is_alike and (at := _in(figure, other)):
            yield _Place(figure, [slot.terms]), _Place(at, [other.terms])
    own = _Place(figure, slot.thing.names, _figures_of(figure.source, slot.thing))
    for cells in evidence.view(sheets_of)[-_MOST_SHEETS:]:
        things, is_parallel = (
            cells.sheet.things,
            cells.sheet.is_table or cells.sheet is slot.thing.sheet,
        )
        for thing in things if is_parallel and len(things) <= _MOST_THINGS else ():
            for other in thing.slots if thing is not slot.thing else ():
                is_same = other.title == slot.title and other.key == slot.key
                if is_same and (at := _in(figure, other, cells.source)):
                    yield own, _Place(at, thing.names, _figures_of(cells.source, thing))


def _in(like: Figure, slot: Slot, source: IndexedSource | None = None) -> Figure | None:
    source = source or like.source
    held = within(source.content.view(amounts), slot, 2)
    return Held(source, held[0]) if len(held) == 1 and held[0].unit is like.value.unit else None


def _figures_of(source: IndexedSource, thing: Thing) -> Sequence[Quantity]:
    whole = Span(thing.slots[0].start, thing.slots[-1].end)
    return within(source.content.view(amounts), whole, _MOST_FIGURES)


def _in_prose(
    mention: Mention, figure: Figure, evidence: EvidenceIndex
) -> Iterator[tuple[_Place, _Place]]:
    """The other lines of its list, and the clauses that say the same of another name."""
    own, words = _described(figure)
    if not figure.value.unit or not any(own.names):
        return
    for source, sentence in evidence.closest(content_of(mention.subject))[:3]:
        for number in within(source.content.view(amounts), sentence, _MOST_FIGURES):
            if number.unit is figure.value.unit and number is not figure.value:
                theirs, other_words = _described(Held(source, number))
                is_listed = words is None is other_words and source is figure.source
                if is_listed or len((words or set()) & (other_words or set())) >= _FEWEST_SHARED:
                    yield own, theirs


def _described(figure: Figure) -> tuple[_Place, Terms | None]:
    """A place in prose and its clause's stems. A line of a list has a label instead."""
    content = figure.source.content
    sentence = holding(content.sentences, figure.value.start) or figure.value
    figures = content.view(amounts)
    beside = within(figures, sentence, _MOST_FIGURES)
    line = content.text.rfind("\n", max(sentence.start - 8, 0), sentence.start + 1)
    bullet = LIST_LINE.match(content.text, line + 1) if line >= 0 else None
    if bullet and (label := _LABEL.match(content.text, bullet.end(), figure.value.start)):
        return _Place(figure, [label_terms(label[0])], beside), None
    alike = [at for at in beside if at.unit is figure.value.unit]
    clause = clause_of(figure.value, alike, sentence, content.folded)
    names = _NAME.findall(content.text, clause.before.start, clause.before.end)
    place = _Place(figure, [*map(label_terms, names)] if clause.apart else [], beside)
    return place, clause.terms(content.text)
