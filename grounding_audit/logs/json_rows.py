"""Streams rows out of JSON Lines, a JSON array, or an object that holds the rows."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from grounding_audit.logs.columns import BadRow, Columns
from grounding_audit.logs.rows import FENCE, REMARK, RawRow

_STRING_BODY = r'"(?:[^"\\\n]++|\\.?)*+'
# A string also ends with its line, so that one lost quote does not swallow the rest of the file.
_TOKEN = re.compile(rf'{_STRING_BODY}"?|[\[\]{{}}]|[^\s,\[\]{{}}"]++')
_NESTED_TOKEN = re.compile(rf'{_STRING_BODY}"?|[\[\]{{}}]')
_ONE_LINE_OBJECT = re.compile(r"^\{.*\}[ \t]*+$", re.MULTILINE)
_LIST_OF_ROWS = re.compile(
    rf'\{{(?:\s*+{_STRING_BODY}"\s*+:\s*+(?:{_STRING_BODY}"|[\w.+-]++)\s*+,)*+'
    r'\s*+"(?:data|rows|records|samples|results|items|examples|test_?[cC]ases)"\s*+:\s*+\['
)
_ARRAY = re.compile(r"\[")
_PREAMBLE = re.compile(rf"(?:\s++|{REMARK.pattern})*+")
_OPENS_JSON = re.compile(rf"""{_PREAMBLE.pattern}(?:(?:\[\s*+)?\{{\s*+["'}}]|\[\s*+\]\s*+\Z)""")
_CHUNK_CHARS = 1 << 16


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
    values = _Scanner(stream, line=1 + skipped.count("\n")).values(in_array=bool(opening))
    return values if opening else (row for whole in values for row in _spread(whole, columns))


class _Scanner:
    """Cuts JSON into its top-level values without parsing them, so a bad one spoils no other."""

    def __init__(self, stream: TextIO, line: int) -> None:
        self._stream = stream
        self._buffer = ""
        self._start = 0  # of what has not been handed out
        self._scanned = 0
        self._line = line  # of `_start`

    def values(self, *, in_array: bool) -> Iterator[RawRow]:
        while token := self._next(_TOKEN):
            self._take(token.start())
            if token[0] == "]" and in_array:
                yield from self._further_arrays()
                return
            if FENCE.fullmatch(token[0]):
                continue
            depth = int(token[0] in "[{")
            while depth and (token := self._next(_NESTED_TOKEN)):
                depth += (token[0] in "[{") - (token[0] in "]}")
            line, text = self._line, self._take(self._scanned)
            if depth:
                yield RawRow(line, "", "it is never closed, so the rest of the file is unread")
                return
            yield RawRow(line, text)
        if in_array:
            yield RawRow(self._line, "", "the list of rows is never closed; the file is cut short")

    def _further_arrays(self) -> Iterator[RawRow]:
        """Whatever follows the list must not pass unseen, unless it is the wrapper's own end."""
        token = self._next(_TOKEN)
        if token and token[0] in "[{":
            self._take(token.start())
            yield RawRow(self._line, "", "more follows the list of rows, and is unread")

    def _next(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        while True:
            token = pattern.search(self._buffer, self._scanned)
            if (token and token.end() < len(self._buffer)) or not self._read_more():
                self._scanned = token.end() if token else len(self._buffer)
                return token

    def _read_more(self) -> bool:
        more = self._stream.read(max(_CHUNK_CHARS, len(self._buffer) - self._start))
        if more:
            self._buffer = self._buffer[self._start :] + more
            self._scanned -= self._start
            self._start = 0
        return bool(more)

    def _take(self, end: int) -> str:
        text = self._buffer[self._start : end]
        self._line += text.count("\n")
        self._start = end
        return text


def _spread(whole: RawRow, columns: Columns) -> Iterator[RawRow]:
    """The rows in one object: itself, its columns side by side, or a list under some key."""
    try:
        fields = whole.fields()
    except BadRow:
        yield whole
        return
    nested = (rows for rows in (fields, *fields.values()) if _are_rows(rows, columns))
    rows: Any = _side_by_side(fields, columns)
    if rows := rows or next(nested, None):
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
    return isinstance(first, dict) and not columns.missing(first)


def _side_by_side(fields: dict[str, Any], columns: Columns) -> list[dict[str, Any]]:
    """Rows from `{"answer": [...], ...}`, or from the `{"answer": {"0": ...}}` of pandas."""
    if columns.missing(fields) or not all(isinstance(v, list | dict) for v in fields.values()):
        return []
    indexed = {
        name: column if isinstance(column, dict) else dict(enumerate(column))
        for name, column in fields.items()
    }
    positions = dict.fromkeys(at for column in indexed.values() for at in column)
    if not all(str(at).isdecimal() for at in positions):
        return []
    return [{name: cells[at] for name, cells in indexed.items() if at in cells} for at in positions]
