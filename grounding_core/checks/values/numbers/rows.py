"""Counts and sums over a list of records or a query's rows, filtered by the values named."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from math import prod
from typing import NamedTuple

from grounding_core.checks.values.numbers.calculation import Operand
from grounding_core.checks.values.numbers.mention import Mention, content_of
from grounding_core.checks.values.numbers.operands import SheetCells, bears_on, sheets_of
from grounding_core.checks.values.quantities import Quantity
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.sheets import Slot, Thing
from grounding_core.evidence.subjects import Terms, label_terms
from grounding_core.text.cues import cue, pooled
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

    def __init__(self, cells: SheetCells, terms: Terms, *, leaves_out: bool) -> None:
        self.source = cells.source
        self.sheet = cells.sheet
        self._cells = cells
        self._terms = terms
        self._leaves_out = leaves_out

    @lazy
    def _named(self) -> dict[str, list[Thing]]:
        named: dict[str, list[Thing]] = {}
        for thing in self.sheet.things:
            for label, name in zip(thing.labels, thing.names, strict=False):
                if name and name <= self._terms:
                    named.setdefault(label, []).append(thing)
        return dict(list(named.items())[:_MOST_FILTERS])

    @property
    def is_filtered(self) -> bool:
        """Whether the words name a value that several rows share, and no row by itself."""
        return bool(self._named) and all(len(things) > 1 for things in self._named.values())

    @lazy
    def selections(self) -> list[Selection]:
        """The rows with each named value, with two, with either, without one, and all."""
        things, named = self.sheet.things, self._named
        found = [Selection(f"the {label} rows", rows) for label, rows in named.items()]
        for (first, ours), (second, theirs) in combinations(named.items(), 2):
            both = list(set(ours).intersection(theirs))
            found.append(Selection(f"the {first} and {second} rows", both or [*ours, *theirs]))
        for label, rows in named.items() if self._leaves_out else ():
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
        figures = {term for term in (*mention.subject, *self.vocabulary) if term[0].isdigit()}
        has_bounds = figures - label_terms(
            " ".join(at.written for at in (mention, *mention.neighbours))
        )
        has_totals = any("total" in thing.terms for thing in self.sheet.things)
        return not left and not has_totals and not has_bounds and self.is_whole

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

    @lazy
    def sums(self) -> list[list[Operand]]:
        """For each column of numbers, alone or times a quantity, its sum over each selection."""
        columns = self.sheet.things[0].slots[:_MOST_COLUMNS]
        weights = [at for at in columns if at.title.lower() in pooled("figures", "quantity_keys")]
        products = [
            (weight, column) for weight in weights for column in columns if column is not weight
        ]
        sums = (
            [total for selection in self.selections if (total := self._sum(factors, selection))]
            for factors in (*zip(columns), *products)
        )
        return [found for found in sums if found]

    def _sum(self, factors: Sequence[Slot], selection: Selection) -> Operand | None:
        slots = [slot for thing in selection.things for slot in thing.slots]
        columns = [
            self._cells.operands([at for at in slots if at.key == factor.key]) for factor in factors
        ]
        if any(len(cells) != len(selection.things) or not cells for cells in columns):
            return None
        if len(factors) == len(selection.things) == 1:
            return columns[0][0]
        total = sum(prod(cell.value for cell in row) for row in zip(*columns, strict=True))
        titles = " × ".join(factor.title or "a column" for factor in factors)
        number = Quantity(0, 0, total, unit=columns[-1][0].quantity.unit)
        return Operand(number, total, f"the sum of {titles} over {selection.name}", is_cell=True)


def rows_for(mention: Mention, evidence: EvidenceIndex) -> list[Rows]:
    """The latest sheets of several rows that a number's words may speak of."""
    terms = mention.subject | label_terms(mention.lead_in)
    sheets = [
        cells
        for cells in evidence.view(sheets_of)
        if len(cells.sheet.things) > 1 and bears_on(cells.source, terms, evidence)
    ]
    leaves_out = bool(
        cue("figures", "the_rest").search(f"{mention.said} {mention.question.lower()}")
    )
    return [Rows(cells, terms, leaves_out=leaves_out) for cells in reversed(sheets[-_MOST_SHEETS:])]
