"""Counts and sums over a list of records or a query's rows, filtered by the values named."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from grounding_core.checks.values.numbers.calculation import Operand
from grounding_core.checks.values.numbers.mention import Mention, content_of
from grounding_core.checks.values.numbers.operands import sheets_of, slot_operands
from grounding_core.checks.values.quantities import Quantity
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.sheets import Sheet, Slot, Thing
from grounding_core.evidence.subjects import Terms, label_terms
from grounding_core.text.cues import pooled
from grounding_core.text.views import lazy

ALL_BUT = "all but"

_MOST_SHEETS = 6
_MOST_COLUMNS = 8
_MOST_FILTERS = 4


class Selection(NamedTuple):
    """Some of a sheet's rows, and the words for them."""

    name: str
    things: Sequence[Thing]


class Rows:
    """One sheet, as some words divide it."""

    def __init__(self, source: IndexedSource, sheet: Sheet, terms: Terms) -> None:
        self.source = source
        self.sheet = sheet
        self._terms = terms

    @lazy
    def _named(self) -> dict[str, list[Thing]]:
        named: dict[str, list[Thing]] = {}
        for thing in self.sheet.things:
            for label, name in zip(thing.labels, thing.names, strict=False):
                if name and name <= self._terms:
                    named.setdefault(label, []).append(thing)
        return dict(list(named.items())[:_MOST_FILTERS])

    @lazy
    def selections(self) -> list[Selection]:
        """The rows with each named value, with two, with either, without one, and all."""
        things, named = self.sheet.things, self._named
        found = [Selection(f"the {label} rows", rows) for label, rows in named.items()]
        for (first, ours), (second, theirs) in combinations(named.items(), 2):
            both = list(set(ours).intersection(theirs))
            found.append(Selection(f"the {first} and {second} rows", both or [*ours, *theirs]))
        for label, rows in named.items():
            found.append(
                Selection(f"{ALL_BUT} the {label} rows", list(set(things).difference(rows)))
            )
        return [*found, Selection("all the rows", things)]

    @lazy
    def vocabulary(self) -> Terms:
        """The stems of its title, its columns and the values that are named."""
        titles = (slot.title for slot in self.sheet.things[0].slots)
        return label_terms(" ".join([self.sheet.title, *titles, *self._named]))

    def explains(self, mention: Mention) -> bool:
        """Whether the sentence and the question speak of nothing but these rows."""
        left = (
            content_of(mention.subject)
            - self.vocabulary
            - label_terms(" ".join(pooled("figures", "querying")))
        )
        return not left and self.is_whole

    @property
    def is_whole(self) -> bool:
        """Whether nothing in the source says that there are more rows than it shows."""
        content = self.source.content
        return not content.is_excerpt and not any(
            word in content.folded for word in pooled("figures", "paging")
        )

    def counts(self) -> list[Operand]:
        """The size of each selection."""
        return [Operand.plain(len(rows), f"the count of {name}") for name, rows in self.selections]

    def sums(self) -> Iterator[list[Operand]]:
        """For each column of numbers, its sum over each selection."""
        for column in self.sheet.things[0].slots[:_MOST_COLUMNS]:
            sums = [self._sum(column, selection) for selection in self.selections]
            if found := [total for total in sums if total]:
                yield found

    def _sum(self, column: Slot, selection: Selection) -> Operand | None:
        slots = [
            slot for thing in selection.things for slot in thing.slots if slot.key == column.key
        ]
        cells = slot_operands(self.source, slots)
        if not cells or len(cells) < len(slots):
            return None
        if len(cells) == 1:
            return cells[0]
        written = f"the sum of {column.title or 'a column'} over {selection.name}"
        total = sum(cell.value for cell in cells)
        return Operand(
            Quantity(0, 0, total, unit=cells[0].quantity.unit), total, written, is_cell=True
        )


def rows_for(mention: Mention, evidence: EvidenceIndex) -> list[Rows]:
    """The latest sheets of several rows that a number's words may speak of."""
    terms = mention.subject | label_terms(mention.lead_in)
    sheets = [pair for pair in evidence.view(sheets_of) if len(pair[1].things) > 1]
    return [Rows(source, sheet, terms) for source, sheet in reversed(sheets[-_MOST_SHEETS:])]
