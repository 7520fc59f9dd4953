"""The numbers that a sentence's words point to, grouped for calculating with."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from grounding_core.checks.values.figures import amounts
from grounding_core.checks.values.numbers.derivations import Group, Operand
from grounding_core.checks.values.quantities import Quantity
from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.sheets import Sheet, Slot, Slots, Thing, tables_of
from grounding_core.evidence.subjects import Terms, light_terms, years_in
from grounding_core.text.ordered import within

_BETWEEN_CELLS = " \t\r\n$€£()%—"
_MOST_SHEETS = 12
_MOST_NAMED = 4
_MOST_SLOTS = 30
_MOST_THINGS = 400
_MOST_PASSAGES = 3
_MOST_IN_PASSAGE = 8
_TOTAL = "total"


def operand_of(source: IndexedSource, quantity: Quantity) -> Operand:
    """A source's number as an operand. In a table, brackets make it negative."""
    text = source.content.text
    written = text[quantity.start : quantity.end]
    around = text[max(quantity.start - 1, 0) : quantity.end + 1]
    if "(" in around and ")" in around and source.content.view(Slots).at(quantity):
        plain = written.replace("(", "").replace(")", "").lstrip("-")
        return Operand(quantity, -quantity.value, f"-{plain}", source)
    return Operand(quantity, quantity.signed, written, source)


def sheets_of(evidence: EvidenceIndex) -> list[tuple[IndexedSource, Sheet]]:
    """The documents' tables and lists of records. Use as a view."""
    return [
        (source, sheet)
        for source in evidence.documents
        for sheet in source.content.view(Slots).sheets
    ]


def passage_operands(evidence: EvidenceIndex, terms: Terms) -> Iterator[list[Operand]]:
    """The numbers of each sentence that is close to some stems."""
    for source, sentence in evidence.closest(terms)[:_MOST_PASSAGES]:
        found = within(source.content.view(amounts), sentence)[:_MOST_IN_PASSAGE]
        if found and not sentence.text.startswith("|"):
            yield [operand_of(source, quantity) for quantity in found]


def sheet_groups(evidence: EvidenceIndex, terms: Terms) -> Iterator[Group]:
    """The rows and columns that some stems name, cut down to the years that they name."""
    for source, sheet in evidence.view(sheets_of)[-_MOST_SHEETS:]:
        yield from _Selection(source, sheet, terms).groups()


def every_line(evidence: EvidenceIndex) -> Iterator[list[Operand]]:
    """The numbers of each row and each column, for a blind search."""
    for source, sheet in evidence.view(sheets_of)[-_MOST_SHEETS:]:
        things = sheet.things[: 2 * _MOST_SLOTS]
        for slots in (*(thing.slots for thing in things), *_columns(things)):
            yield _operands(source, slots[: 2 * _MOST_SLOTS])


def loose_lines(evidence: EvidenceIndex) -> Iterator[list[float]]:
    """The rows and columns of tables that lost their shape, as with one cell on each line."""
    for source in evidence.documents[-_MOST_SHEETS:]:
        if not source.content.view(tables_of):
            rows = source.content.view(_runs_of_numbers)
            yield from rows
            for width in {len(row) for row in rows}:
                yield from map(list, zip(*(row for row in rows if len(row) == width), strict=True))


def _runs_of_numbers(content: Content) -> list[list[float]]:
    runs: list[list[float]] = []
    end = 0
    for number in content.view(amounts)[: _MOST_SLOTS**2]:
        if not runs or content.text[end : number.start].strip(_BETWEEN_CELLS):
            runs.append([])
        is_bracketed = content.text.startswith(")", number.end)
        runs[-1].append(-number.value if is_bracketed else number.signed)
        end = number.end
    return [run for run in runs if 1 < len(run) <= _MOST_SLOTS]


def _columns(things: Sequence[Thing]) -> list[list[Slot]]:
    by_key: dict[object, list[Slot]] = {}
    for thing in things:
        for slot in thing.slots[:_MOST_SLOTS]:
            by_key.setdefault(slot.key, []).append(slot)
    return list(by_key.values())[:_MOST_SLOTS]


def _operands(source: IndexedSource, slots: Sequence[Slot]) -> list[Operand]:
    values = source.content.view(amounts)
    found = (within(values, slot) for slot in slots if slot.key != 0)
    return [operand_of(source, held[0]) for held in found if len(held) == 1]


class _Selection:
    """What some stems name in one sheet."""

    def __init__(self, source: IndexedSource, sheet: Sheet, terms: Terms) -> None:
        self._source = source
        self._sheet = sheet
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
        operands = _operands(self._source, slots)
        for is_share in (False, True):
            alike = [operand for operand in operands if operand.quantity.is_share is is_share]
            if len(alike) > 1:
                yield Group(alike, is_series=True)


def _is_total(thing: Thing) -> bool:
    return thing.sheet.is_table and (_TOTAL in thing.names[0] or not thing.labels[0])
