"""Tables and records in one shape: things, each with names and with values in named slots."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from grounding_core.evidence.content import Content
from grounding_core.evidence.records import Field, FieldKind, Record, key_words, read_fields
from grounding_core.evidence.subjects import Terms, label_terms
from grounding_core.text.ordered import holding
from grounding_core.text.spans import Located
from grounding_core.text.tables import Table, read_tables
from grounding_core.text.views import lazy

_NAME = re.compile(r"[^\W\d_]{2}|\d{4}-\d\d-\d\d|^[A-Z]")
_LONGEST_VALUE = 60
_MOST_NAMES = 6
_MOST_THINGS_PER_TERM = 60


@dataclass(eq=False)
class Slot:
    """A table's cell or a record's field.

    Attributes:
        title: The column's heading, or the field's keys.
        key: What it shares with the same slot of other things.
    """

    start: int
    end: int
    title: str
    key: object
    thing: Thing

    @lazy
    def terms(self) -> Terms:
        """The stems of the title."""
        return label_terms(self.title)


@dataclass(eq=False)
class Thing:
    """A table's row or a record.

    Attributes:
        labels: The texts that name it, such as the row's label and section.
    """

    sheet: Sheet
    labels: list[str]
    slots: list[Slot] = field(default_factory=list)

    @lazy
    def names(self) -> list[Terms]:
        """The stems of each label."""
        return [label_terms(label) for label in self.labels[:_MOST_NAMES]]

    @lazy
    def terms(self) -> Terms:
        """The stems of all its labels."""
        return frozenset().union(*self.names)


@dataclass(eq=False)
class Sheet:
    """The rows of a table, or the records that stand at one path."""

    title: str
    is_table: bool
    things: list[Thing] = field(default_factory=list)

    def named_by(self, terms: Terms) -> list[Thing]:
        """The things that have any of some stems in their names; very common stems are ignored."""
        listed = (self._things_by_term.get(term, ()) for term in sorted(terms))
        few = (things for things in listed if len(things) <= _MOST_THINGS_PER_TERM)
        return list(dict.fromkeys(thing for things in few for thing in things))

    @lazy
    def _things_by_term(self) -> dict[str, list[Thing]]:
        index: dict[str, list[Thing]] = {}
        for thing in self.things:
            for term in thing.terms:
                index.setdefault(term, []).append(thing)
        return index


class Slots:
    """A source's sheets, and the slot at any offset. Use as `content.view(Slots)`."""

    def __init__(self, content: Content) -> None:
        self.sheets = [*map(table_sheet, content.view(tables_of)), *_record_sheets(content)]
        every = (slot for sheet in self.sheets for thing in sheet.things for slot in thing.slots)
        self._slots = sorted(every, key=lambda slot: slot.start)

    def at(self, value: Located) -> Slot | None:
        """The slot that holds a value."""
        return holding(self._slots, value.start)


def tables_of(content: Content) -> list[Table]:
    """A source's tables. Use as `content.view(tables_of)`."""
    return read_tables(content.text)


def table_sheet(table: Table) -> Sheet:
    """A table as a sheet."""
    sheet = Sheet("", is_table=True)
    for row in table.rows:
        others = (cell.text for cell in row.cells[1:] if _is_name(cell.text))
        thing = Thing(sheet, [row.label, row.section, *others])
        thing.slots = [
            Slot(cell.start, cell.end, row.header(cell), cell.column, thing)
            for cell in row.cells
            if 0 < len(cell.text) <= _LONGEST_VALUE
        ]
        sheet.things.append(thing)
    return sheet


def _is_name(text: str) -> bool:
    starts_as_amount = text[:1] in "$€£(" or (text[:1].isdigit() and text[4:5] != "-")
    return len(text) <= _LONGEST_VALUE and not starts_as_amount and bool(_NAME.search(text))


def _record_sheets(content: Content) -> Iterator[Sheet]:
    sheets: dict[tuple[str, ...], Sheet] = {}
    things: dict[Record, Thing] = {}
    titles: dict[tuple[str, ...], str] = {}
    for item in content.view(read_fields):
        if (
            item.kind not in (FieldKind.TEXT, FieldKind.NUMBER, FieldKind.OTHER)
            or len(item.raw) > _LONGEST_VALUE
        ):
            continue
        entity = item.record.entity
        if entity not in things:
            if entity.path not in sheets:
                sheets[entity.path] = Sheet(_title(entity.path), is_table=False)
            things[entity] = Thing(sheets[entity.path], [])
            sheets[entity.path].things.append(things[entity])
        if item.path not in titles:
            titles[item.path] = _title(item.path[len(entity.path) :])
        _add_field(things[entity], item, titles[item.path])
    yield from sheets.values()


def _add_field(thing: Thing, item: Field, title: str) -> None:
    thing.slots.append(Slot(item.start, item.end, title, item.path, thing))
    if item.kind is FieldKind.TEXT and _is_name(item.raw):
        thing.labels.append(item.value)


def _title(path: tuple[str, ...]) -> str:
    return " ".join(word for key in path for word in key_words(key))
