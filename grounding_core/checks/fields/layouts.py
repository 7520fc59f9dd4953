"""The fields of a source in any layout: records, "key: value" lines and tables."""

from __future__ import annotations

import re
from collections.abc import Iterator

from grounding_core.checks.fields.presence import field_words, singular
from grounding_core.evidence.content import Content
from grounding_core.evidence.records import Field, FieldKind, Record, key_words, read_fields
from grounding_core.evidence.sheets import tables_of
from grounding_core.text.tables import Cell, Table

_LABELLED_LINE = re.compile(
    r"^[ \t]{0,12}+(?:[-*] )?([A-Za-z][\w ?-]{0,40}+): ++([^\n]{1,80}+)$",
    re.MULTILINE,
)
_UNINDENTED = re.compile(r"\n(?:\n+(?![ \n])|\n$|[^ \n])")


def all_fields(content: Content) -> list[Field]:
    """A source's fields, but for the numbers in its tables. Use as `content.view(all_fields)`."""
    if fields := content.view(read_fields):
        return [kept for item in fields if (kept := _unpaired(item))]
    if "\n" not in content.text:
        return []
    runs = _runs_of_lines(content.text) if content.text.count(": ") > 1 else []
    records = [record for record in runs if len(record.fields) > 1]
    for table in content.view(tables_of):
        records += _columns(table) if _lists_features(table) else _rows(table)
    return [item for record in records for item in record.fields]


def _unpaired(item: Field) -> Field | None:
    """`{"name": "GPS", "value": "No"}` in a list is one field of the record that has the list."""
    record = item.record
    if len(record.fields) != 2 or record.parent is None:
        return item
    name, value = record.fields
    if name.kind is not FieldKind.TEXT or value.path[-1] not in field_words("value_keys"):
        return item
    if item is name:
        return None
    path = (*record.path, name.value)
    return value._replace(path=path, key_start=name.key_start, record=record.parent)


def _runs_of_lines(text: str) -> list[Record]:
    """Runs of "key: value" lines, which is how loaders write a row and YAML a flat object."""
    records: list[Record] = []
    end = 0
    for line in _LABELLED_LINE.finditer(text):
        # In YAML, deeper lines and the items of a list lie between the keys of one record.
        is_apart = _UNINDENTED.search(text, end, line.start()) or (
            line[0].startswith("- ") and text.startswith("\n  ", line.end())
        )
        if not records or is_apart or _starts_again(records[-1], line[1]):
            records.append(_new_record())
        raw, end = line[2].rstrip(), line.end()
        _add(
            records[-1],
            line[1],
            Cell(line.start(2), line.start(2) + len(raw), raw, 0),
            line.start(1),
        )
    return records


def _starts_again(record: Record, key: str) -> bool:
    return record.fields[0].path == (key,) != record.fields[-1].path


def _lists_features(table: Table) -> bool:
    """Whether the things are a table's columns, and its rows what they have."""
    corner, *others = [key_words(header) for header in table.rows[0].headers] or [[]]
    return field_words("feature_headings").issuperset(map(singular, corner)) or all(
        field_words("carriers").issuperset(words) for words in others
    )


def _rows(table: Table) -> Iterator[Record]:
    for row in table.rows:
        record = _new_record()
        for cell in row.cells:
            if cell.column == 0 or _is_text(cell):
                _add(record, row.header(cell), cell, row.cells[0].start)
        if len(record.fields) > 1:
            yield record


def _columns(table: Table) -> Iterator[Record]:
    records: dict[int, Record] = {}
    for row in table.rows:
        for cell in filter(_is_text, row.cells[1:]):
            if cell.column not in records:
                records[cell.column] = _new_record()
                heading = Cell(table.start, table.start, row.header(cell), cell.column)
                _add(records[cell.column], "", heading, table.start)
            _add(records[cell.column], row.label, cell, row.cells[0].start)
    return iter(records.values())


def _is_text(cell: Cell) -> bool:
    return bool(cell.text) and not any(map(str.isdigit, cell.text[:3]))


def _new_record() -> Record:
    return Record((), None, listed=True)


def _add(record: Record, key: str, cell: Cell, key_start: int) -> None:
    record.fields.append(
        Field((key,), FieldKind.TEXT, cell.text, cell.start, cell.end, key_start, record)
    )
