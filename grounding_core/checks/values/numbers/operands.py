"""The numbers that a sentence's words point to, grouped for calculating with."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from grounding_core.checks.values.figures import (
    amounts,
    declared_scales,
    in_digits,
    in_words,
    is_in_name,
)
from grounding_core.checks.values.numbers.calculation import Operand
from grounding_core.checks.values.quantities import Quantity
from grounding_core.checks.values.stored_units import unit_in
from grounding_core.checks.values.units import Unit, unit_named
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.sheets import Sheet, Slot, Slots, Thing
from grounding_core.evidence.subjects import Terms, light_terms, years_in
from grounding_core.text.lexicon import lexicon
from grounding_core.text.ordered import within

_PER = re.compile(
    r"(?: [a-z]{1,12}){0,2}?"
    r"(?:(?: ?/ ?| (?:per|an?|each|every|pro|par|al?) )([a-zä]++)| ([a-z]+ly)\b)"
)
_MOST_SHEETS = 12
_MOST_NAMED = 4
_MOST_SLOTS = 30
_MOST_THINGS = 400
_MOST_PASSAGES = 3
_MOST_IN_PASSAGE = 8
_TOTAL = "total"


class Group(NamedTuple):
    """Operands that belong together. Unless `paired`, they are only summed or averaged."""

    operands: Sequence[Operand]
    paired: bool = True


def rate_unit(folded: str, quantity: Quantity) -> Unit | None:
    """The unit that a number is a rate of: "hour" for "$20 an hour" or "$20 hourly"."""
    found = _PER.match(folded, quantity.end)
    return period_named(found[1] or found[2]) if found else None


def period_named(word: str) -> Unit | None:
    """The unit of "hour" or of "hourly"."""
    return unit_named(lexicon("figures")["periodic"].get(word, word))


def operand_of(source: IndexedSource, quantity: Quantity) -> Operand:
    """A source's number as an operand. In a table, brackets make it negative."""
    content, value = source.content, quantity.signed
    written = content.text[quantity.start : quantity.end]
    around = content.text[max(quantity.start - 1, 0) : quantity.end + 1]
    slot = content.view(Slots).at(quantity)
    # A heading such as "(in millions)" shows a table, though it may have lost its shape.
    is_cell = slot is not None or (not quantity.unit and bool(content.view(declared_scales)))
    if (
        slot
        and not quantity.unit
        and not slot.thing.sheet.is_table
        and (unit := unit_in(slot.title))
    ):
        quantity = replace(quantity, unit=unit)
    if is_cell and "(" in around and ")" in around:
        value, written = (
            -quantity.value,
            "-" + written.replace("(", "").replace(")", "").lstrip("-"),
        )
    return Operand(quantity, value, written, source, rate_unit(content.folded, quantity), is_cell)


class SheetCells:
    """A source's sheet, whose cells are each read as an operand once."""

    def __init__(self, source: IndexedSource, sheet: Sheet) -> None:
        self.source = source
        self.sheet = sheet
        self._read: dict[Slot, Operand | None] = {}

    def operands(self, slots: Sequence[Slot]) -> list[Operand]:
        """The number in each slot that holds just one."""
        values = self.source.content.view(in_digits)  # 1700 in a column of amounts is no year
        for slot in slots:
            if slot not in self._read:
                held = within(values, slot) if slot.key != 0 else ()
                is_amount = len(held) == 1 and not is_in_name(self.source.content, held[0])
                self._read[slot] = operand_of(self.source, held[0]) if is_amount else None
        return [operand for slot in slots if (operand := self._read[slot]) is not None]


def sheets_of(evidence: EvidenceIndex) -> list[SheetCells]:
    """The documents' tables and lists of records. Use as a view."""
    return [
        SheetCells(source, sheet)
        for source in evidence.documents
        for sheet in source.content.view(Slots).sheets
    ]


def bears_on(source: IndexedSource, terms: Terms, evidence: EvidenceIndex) -> bool:
    """False for a document that has none of a subject's words, while another has."""
    words = frozenset(filter(str.isalpha, terms - light_terms())) | years_in(terms)
    is_asked_for = source.content.source.tool_call is not None
    return is_asked_for or bool(words & source.content.terms) or not evidence.closest(words)


def passage_operands(evidence: EvidenceIndex, terms: Terms) -> Iterator[list[Operand]]:
    """The numbers of each sentence that is close to some stems."""
    for source, sentence in evidence.closest(terms)[:_MOST_PASSAGES]:
        spelled = [at for at in within(source.content.view(in_words), sentence) if at.value != 1]
        found = [*within(source.content.view(amounts), sentence), *spelled][:_MOST_IN_PASSAGE]
        if found:
            yield [operand_of(source, at) for at in found if not is_in_name(source.content, at)]


def sheet_groups(evidence: EvidenceIndex, terms: Terms) -> Iterator[Group]:
    """The rows and columns that some stems name, cut down to the years that they name."""
    for cells in evidence.view(sheets_of)[-_MOST_SHEETS:]:
        if bears_on(cells.source, terms, evidence):
            yield from _Selection(cells, terms).groups()


def _columns(things: Sequence[Thing]) -> list[list[Slot]]:
    by_key: dict[object, list[Slot]] = {}
    for thing in things:
        for slot in thing.slots[:_MOST_SLOTS]:
            by_key.setdefault(slot.key, []).append(slot)
    return list(by_key.values())[:_MOST_SLOTS]


class _Selection:
    """What some stems name in one sheet."""

    def __init__(self, cells: SheetCells, terms: Terms) -> None:
        self._cells = cells
        self._sheet = cells.sheet
        self._terms = terms
        self._words = terms - years_in(terms) - light_terms() | (terms & {_TOTAL})
        self._years = years_in(terms)

    def groups(self) -> Iterator[Group]:
        named = self._named_things()
        totals = [thing for thing in self._sheet.things[:_MOST_THINGS] if _is_total(thing)]
        for thing in named[:2] or totals[-1:] or self._sheet.things[:1]:
            yield from self._along(thing.slots[:_MOST_SLOTS])
        for size in range(2, len(named) + 1):
            yield from self._down(named[:size])
        for total in totals[-_MOST_NAMED:]:
            for thing in named[:2]:
                yield from self._down([thing, total])
            if total not in named[:2]:
                yield from self._along(total.slots[:_MOST_SLOTS])
        for thing in named[2:]:
            yield from self._along(thing.slots[:_MOST_SLOTS])
        yield from self._whole_columns(named)

    def _named_things(self) -> list[Thing]:
        def rank(thing: Thing) -> float:
            label = thing.names[0] if self._sheet.is_table else thing.terms
            shared = len(label & self._terms)
            return -(shared * (1 + shared / (len(label) or 1)) + len(thing.terms & self._terms) / 4)

        holding = (t for t in self._sheet.named_by(self._words | self._years) if len(t.slots) > 1)
        return sorted(holding, key=rank)[:_MOST_NAMED]

    def _along(self, slots: Sequence[Slot]) -> Iterator[Group]:
        """One thing's values: those of the named years, for each kind of column."""
        dated = self._of_named_years(slots, at_least=2)
        kinds: dict[Terms, list[Slot]] = {}
        for slot in dated:
            kinds.setdefault(slot.terms - years_in(slot.terms), []).append(slot)
        named = [slot for slot in dated if slot.terms & self._words]
        for chosen in (*(kinds.values() if len(kinds) > 1 else ()), named, dated):
            yield from self._groups(chosen)

    def _of_named_years(self, slots: Sequence[Slot], at_least: int) -> Sequence[Slot]:
        years = {int(year) for year in self._years}
        if len(years) < at_least:
            years |= {year + step for year in years for step in (-1, -2)}
        exact = [slot for slot in slots if years & set(map(int, years_in(slot.terms)))]
        return exact if len(exact) >= at_least else slots

    def _down(self, things: Sequence[Thing]) -> Iterator[Group]:
        """Some things' values, in each column of the named years."""
        columns = {column[0]: column for column in _columns(things)}
        chosen = self._of_named_years(list(columns), at_least=1)
        for head in [
            head for head in chosen if head.terms & self._words and not self._sheet.is_table
        ] or chosen:
            yield from self._groups(columns[head])

    def _whole_columns(self, named: Sequence[Thing]) -> Iterator[Group]:
        """Each column's series: whole, within a named section, and over the named years."""
        things = [thing for thing in self._sheet.things[:_MOST_THINGS] if not _is_total(thing)]
        sections = {thing.labels[1] for thing in named[:2] if self._sheet.is_table}
        parts = [things, *([t for t in things if t.labels[1] == name] for name in sorted(sections))]
        for part in parts:
            for group in self._down(part):
                yield group._replace(paired=len(group.operands) <= _MOST_NAMED)
        if len(self._years) == 2:
            first, last = sorted(self._years)
            for thing in named[:2]:
                spanned = [
                    s for s in thing.slots if any(first <= y <= last for y in years_in(s.terms))
                ]
                yield from (group._replace(paired=False) for group in self._groups(spanned))
            spanning = [t for t in things if any(first <= y <= last for y in years_in(t.terms))]
            yield from (group._replace(paired=False) for group in self._down(spanning))

    def _groups(self, slots: Sequence[Slot]) -> Iterator[Group]:
        operands = self._cells.operands(slots)
        for is_share in (False, True):
            alike = [operand for operand in operands if operand.quantity.is_share is is_share]
            if len(alike) > 1:
                yield Group(alike)


def _is_total(thing: Thing) -> bool:
    return thing.sheet.is_table and (_TOTAL in thing.names[0] or not thing.labels[0])
