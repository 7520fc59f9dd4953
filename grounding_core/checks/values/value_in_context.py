"""What an answer says each of its values belongs to."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from grounding_core.evidence.subjects import Clause, Terms, clause_of, label_terms
from grounding_core.text.answer import Answer
from grounding_core.text.cues import cue
from grounding_core.text.ordered import within
from grounding_core.text.spans import Located, Span
from grounding_core.text.tables import Cell, Row, read_tables
from grounding_core.text.views import lazy

V = TypeVar("V", bound=Located)

_REACH = 400
_MOST_NEIGHBOURS = 12


@dataclass(eq=False)
class Wording(Generic[V]):
    """The words around one value. `peers` are the answer's values of its kind, in order."""

    answer: Answer
    value: V
    peers: Sequence[V]
    question: str = ""

    @property
    def written(self) -> str:
        """The value as the answer writes it."""
        return self.answer.text[self.value.start : self.value.end]

    @lazy
    def sentence(self) -> Span:
        """Its sentence, or as much of a very long one as is near."""
        sentence = self.answer.sentence_at(self.value.start) or self.value
        start = max(sentence.start, self.value.start - _REACH)
        return Span(start, min(sentence.end, self.value.end + _REACH))

    @lazy
    def cell(self) -> tuple[Row, Cell] | None:
        """Its place, if it stands in a table."""
        cells = self.answer.view(_cells)
        place = bisect_right(cells, self.value.start, key=lambda pair: pair[1].start) - 1
        return cells[place] if place >= 0 and self.value.start < cells[place][1].end else None

    @lazy
    def clause(self) -> Clause:
        """The part of the sentence, or of the cell, that speaks of this value."""
        bounds = self.cell[1] if self.cell else self.sentence
        return clause_of(self.value, self.peers, bounds, self.answer.folded)

    @lazy
    def terms(self) -> Terms:
        """The stems of its clause, and in a table those of its row's label and its column."""
        own = self.clause.terms(self.answer.regions.body)
        if self.cell is None:
            return own
        row, cell = self.cell
        return own | label_terms(row.label) | label_terms(row.header(cell))

    @lazy
    def sentence_terms(self) -> Terms:
        """The stems of its whole sentence."""
        return self.terms | label_terms(self.answer.regions.body[slice(*self.sentence)])

    @lazy
    def neighbours(self) -> list[Wording[V]]:
        """The other values of its sentence."""
        near = within(self.peers, self.sentence)[:_MOST_NEIGHBOURS]
        return [Wording(self.answer, peer, self.peers) for peer in near if peer is not self.value]

    @lazy
    def is_plain(self) -> bool:
        """Whether its clause gives the value to its subject, and does not compare or list."""
        folded, clause = self.answer.folded, self.clause
        return (
            clause.apart
            and "respective" not in folded[slice(*self.sentence)]
            and not cue("figures", "comparing").search(
                folded, clause.before.start, clause.after.end
            )
        )


def _cells(answer: Answer) -> list[tuple[Row, Cell]]:
    tables = read_tables(answer.prose) if "|" in answer.prose else []
    return [(row, cell) for table in tables for row in table.rows for cell in row.cells]
