"""Streams rows out of JSON Lines, a JSON array, or an object that holds the rows."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from grounding_audit.logs.columns import Columns
from grounding_audit.logs.rows import FENCE, REMARK, RawRow

_STRING_BODY = r'"(?:[^"\\\n]++|\\.?)*+'
_ONE_LINE_OBJECT = re.compile(r"^\{.*\}[ \t]*+$", re.MULTILINE)
_LIST_OF_ROWS = re.compile(
    rf'\{{(?:\s*+{_STRING_BODY}"\s*+:\s*+(?:{_STRING_BODY}"|[\w.+-]++)\s*+,)*+'
    r'\s*+"(?:data|rows|records|samples|results|items|examples|test_?[cC]ases)"\s*+:\s*+\['
)
_ARRAY = re.compile(r"\[")
_PREAMBLE = re.compile(rf"(?:\s++|{REMARK.pattern})*+")
_OPENS_JSON = re.compile(rf"""{_PREAMBLE.pattern}(?:(?:\[\s*+)?\{{\s*+["'}}]|\[\s*+\]\s*+\Z)""")
_BETWEEN_ROWS = re.compile(rf"(?:[\s,]++|{FENCE.pattern})*+")
_ROW_OPENING = re.compile(rf'\{{\s*+{_STRING_BODY}"')
_CHUNK_CHARS = 1 << 20
# Streaming parsers refuse the NaN that pandas writes, and cannot go on after a bad row.
_DECODER = json.JSONDecoder(strict=False)


def opens_json(head: str) -> bool:
    """Whether a file that starts with this text holds JSON objects."""
    return bool(_OPENS_JSON.match(head))


def json_rows(stream: TextIO, head: str, columns: Columns) -> Iterator[RawRow]:
    """The rows of a JSON file that starts with `head`."""
    preamble = _PREAMBLE.match(head)
    start = preamble.end() if preamble else 0
    opening = _ARRAY.match(head, start)
    if not opening and "\n" in head[start:].strip() and _ONE_LINE_OBJECT.search(head):
        lines = enumerate(map(str.strip, stream), start=1)
        return (RawRow(n, text) for n, text in lines if text and not REMARK.fullmatch(text))
    opening = opening or _LIST_OF_ROWS.match(head, start)
    skipped = stream.read(opening.end() if opening else start)
    values = _values(stream, line=1 + skipped.count("\n"), in_array=bool(opening))
    return values if opening else (row for whole in values for row in _spread(whole, columns))


def _values(stream: TextIO, line: int, *, in_array: bool) -> Iterator[RawRow]:
    """One value after another. After a bad one, reading goes on where a row opens as others do."""
    text, at, opening = "", 0, ""
    while True:
        start = gap.end() if (gap := _BETWEEN_ROWS.match(text, at)) else at
        if in_array and text.startswith("]", start):
            if (text[start + 1 :] + stream.read(_CHUNK_CHARS)).lstrip()[:1] in ("[", "{"):
                line += text.count("\n", at, start) + 1
                yield RawRow(line, "", "more follows the list of rows, and is unread")
            return
        opening = opening or (first[0] if (first := _ROW_OPENING.match(text, start)) else "")
        try:
            value, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            end = text.find(opening, max(getattr(error, "pos", 0), start + 1)) if opening else -1
            if end < 0 and (more := stream.read(max(_CHUNK_CHARS, len(text) - at))):
                text, at = text[at:] + more, 0
                continue
            value = error
        line += text.count("\n", at, start)
        if end < 0:
            if start < len(text):
                yield RawRow(
                    line, "", "it is not valid JSON or is never closed; the rest is unread"
                )
            elif in_array:
                yield RawRow(line, "", "the list of rows is never closed; the file is cut short")
            return
        yield RawRow(line, value if isinstance(value, dict) else text[start:end])
        line, at = line + text.count("\n", start, end), end


def _spread(whole: RawRow, columns: Columns) -> Iterator[RawRow]:
    """The rows in one object: itself, its columns side by side, or a list under some key."""
    fields = whole.content if isinstance(whole.content, dict) else {}
    rows: Any = _side_by_side(fields, columns)
    if not rows and not columns.is_trace(fields):
        rows = next((rows for rows in (fields, *fields.values()) if _are_rows(rows, columns)), None)
    if rows:
        listed = rows.values() if isinstance(rows, dict) else rows
        yield from (_parsed_row(whole.line, row) for row in listed)
    else:
        yield whole


def _parsed_row(line: int, row: object) -> RawRow:
    return RawRow(line, row if isinstance(row, dict) else json.dumps(row))


def _are_rows(value: object, columns: Columns) -> bool:
    if not isinstance(value, list | dict):
        return False
    first = next(iter(value.values() if isinstance(value, dict) else value), None)
    return isinstance(first, dict) and columns.fits(first)


def _side_by_side(fields: dict[str, Any], columns: Columns) -> list[dict[str, Any]]:
    """Rows from `{"answer": [...], ...}`, or from the `{"answer": {"0": ...}}` of pandas."""
    if not columns.fits(fields) or not all(isinstance(v, list | dict) for v in fields.values()):
        return []
    if ("messages" in columns.find(fields) or columns.is_trace(fields)) and any(
        isinstance(column, list) for column in fields.values()
    ):
        return []  # the list is one row's messages or spans
    indexed = {
        name: column if isinstance(column, dict) else dict(enumerate(column))
        for name, column in fields.items()
    }
    positions = dict.fromkeys(at for column in indexed.values() for at in column)
    by_span_id = "context.trace_id" in fields  # the index of Phoenix's table
    if not by_span_id and not all(str(at).isdecimal() for at in positions):
        return []
    return [{name: cells[at] for name, cells in indexed.items() if at in cells} for at in positions]
