"""The yes-or-no and short text fields of the evidence, indexed by the words that name them."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import NamedTuple

from grounding_core.checks.fields.presence import field_words, singular
from grounding_core.evidence.content import Content
from grounding_core.evidence.records import Field, FieldKind, Record, key_words, read_fields
from grounding_core.evidence.sheets import tables_of
from grounding_core.text.spans import Span, blank_out
from grounding_core.text.tables import Cell, Table
from grounding_core.text.words import fold, stopwords, words_in

_QUOTED_KEY = re.compile(r"""["'][\w -]{1,60}+["']: ?[\[{]""")
_AMOUNT = re.compile(r"-?\d+\.\d+|true|false")
_LONGEST_KEY = 60
_LONGEST_VALUE = 60
LONGEST_VALUE_WORDS = 6

Words = tuple[str, ...]
_LABELLED_LINE = re.compile(
    r"^[ \t]{0,12}+(?:[-*] )?([A-Za-z][\w ?-]{0,40}+): ++([^\n]{1,80}+)$",
    re.MULTILINE,
)
_UNINDENTED = re.compile(r"\n(?:\n+(?![ \n])|\n$|[^ \n])")


class Name(NamedTuple):
    """How an answer may refer to a key.

    Attributes:
        words: In the singular, without such words as "has" and "allowed".
        inverted: Whether the key denies them, as "no_smoking" does.
    """

    words: Words
    inverted: bool


@dataclass
class Facts:
    """One source's fields.

    Attributes:
        switches: The fields that are true, false or null, by path.
        texts: The fields that hold a short text, by its words.
        paths: Every path of a field.
        valued: The paths at which some field holds a text or a number.
    """

    switches: dict[Words, list[Field]] = field(default_factory=dict)
    texts: dict[Words, list[Field]] = field(default_factory=dict)
    paths: dict[Words, None] = field(default_factory=dict)
    valued: set[Words] = field(default_factory=set)


def read_facts(content: Content) -> Facts:
    """Sort the fields of a source's records, tables and "key: value" lines."""
    facts = Facts()
    for item in content.view(_all_fields):
        facts.paths[item.path] = None
        if item.kind is FieldKind.TEXT and len(item.raw) <= _LONGEST_VALUE:
            value = fold(item.value).strip()
            if kind := spelled_kind(value):
                facts.switches.setdefault(item.path, []).append(item._replace(kind=kind))
                continue
            facts.valued.add(item.path)
            if 0 < len(words := words_of(value)) <= LONGEST_VALUE_WORDS:
                facts.texts.setdefault(words, []).append(item)
        elif item.kind in (FieldKind.TRUE, FieldKind.FALSE, FieldKind.NULL):
            facts.switches.setdefault(item.path, []).append(item)
        elif item.kind is FieldKind.NUMBER:
            facts.valued.add(item.path)
            if len(item.raw) > 2 and is_identifier(item):
                facts.texts.setdefault((item.raw,), []).append(item)
    return facts


def is_identifier(item: Field) -> bool:
    """Whether a field says which thing its record is: by its key, or as its first text."""
    words = name_of(item.path).words
    if words and words[-1] in field_words("identifiers"):
        return True
    is_first = item.record.listed and item.record.fields[0] is item
    return is_first and item.kind is FieldKind.TEXT and not _AMOUNT.fullmatch(item.raw)


def words_of(folded: str) -> Words:
    """The words of a folded text."""
    return tuple(words_in(folded))


def free_words(content: Content) -> frozenset[str]:
    """The words of a source outside its keys, in the singular, and each two of them joined."""
    keys = [Span(item.key_start, item.start) for item in content.view(_all_fields)]
    if not content.view(read_fields):
        keys += [Span(one.start, one.rows[0].cells[0].start) for one in content.view(tables_of)]
    text = _QUOTED_KEY.sub(" ", blank_out(content.folded, keys)).replace("\\n", " ")
    words = list(map(singular, words_of(text)))
    return frozenset([*words, *map(str.__add__, words, words[1:])])


@lru_cache(maxsize=4096)
def _name_of(key: str) -> Name:
    written = [word for word in key_words(key) if word not in field_words("key_negators")]
    inverted = len(written) < len(key_words(key))
    return Name(tuple(singular(w) for w in written if w not in field_words("carriers")), inverted)


def name_of(path: Words) -> Name:
    """The name of the last key that says what it is about: "pool" for `pool.available`."""
    for key in reversed(path):
        if len(key) <= _LONGEST_KEY and (name := _name_of(key)).words:
            return name
    return Name((), inverted=False)


def names_by_path(paths: dict[Words, None]) -> dict[Words, list[Words]]:
    """Each path's name, and its name without a first word that several keys use as a prefix."""
    keys = {name_of(path[: depth + 1]).words for path in paths for depth in range(len(path))}
    prefixes = Counter(words[0] for words in keys if len(words) > 1)
    names = defaultdict(list)
    for path in paths:
        if words := name_of(path).words:
            names[path].append(words)
            if prefixes[words[0]] > 1 and not stopwords().issuperset(words[1:]):
                names[path].append(words[1:])
    return names


def spelled_kind(folded: str) -> FieldKind | None:
    """The kind that a text such as "yes" or "n/a" stands for."""
    return _spelled_kinds().get(folded)


@cache
def _spelled_kinds() -> dict[str, FieldKind]:
    lists = {
        "yes_values": FieldKind.TRUE,
        "no_values": FieldKind.FALSE,
        "blank_values": FieldKind.NULL,
    }
    return {value: kind for name, kind in lists.items() for value in field_words(name)}


def _all_fields(content: Content) -> list[Field]:
    """A source's fields, but for the numbers in its tables. Use it as a view."""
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
