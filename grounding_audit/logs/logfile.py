"""Opens a log in whatever format and encoding it was saved."""

from __future__ import annotations

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import BinaryIO, cast

from grounding_audit.files import InputError, NotTextError, detect_encoding
from grounding_audit.logs.columns import BadRow, Columns
from grounding_audit.logs.csv_rows import csv_rows
from grounding_audit.logs.json_rows import json_rows, opens_json
from grounding_audit.logs.rows import RawRow

_GZIP_SIGNATURE = b"\x1f\x8b"
_HEAD_CHARS = 1 << 20
_ROWS_PREVIEWED = 100
_WINDOWS_FALLBACK = "grounding-cp1252"


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    """A stream cannot be read twice to learn its encoding, so bytes that are not UTF-8 decide."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_WINDOWS_FALLBACK, _as_windows_text)


class LogFile:
    """A log whose rows can be read, in constant memory, any number of times.

    Attributes:
        share_read: How far the latest reading has come, from 0 to 1.
    """

    def __init__(self, path: Path, columns: Columns) -> None:
        if not path.is_file():
            what = "is not a regular file" if path.exists() else "does not exist"
            raise InputError(f"{path} {what}; pass a JSON Lines, JSON or CSV file")
        self.path = path
        self.columns = columns
        self.share_read = 0.0

    def rows(self) -> Iterator[RawRow]:
        with ExitStack() as stack:
            raw = stack.enter_context(self.path.open("rb"))
            size = self.path.stat().st_size
            try:
                for row in self._rows_of(stack.enter_context(self._text(raw))):
                    self.share_read = min(raw.tell() / size, 1)
                    yield row
            except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                raise InputError(f"{self.path} is a damaged gzip file: {error}") from error

    def preview(self) -> dict[str, str]:
        """The column for each role. Raises if the file is not a log or a mapping fits nothing."""
        found: dict[str, str] = {}
        names: dict[str, None] = {}
        problem = None
        for row in islice(self.rows(), _ROWS_PREVIEWED):
            try:
                self.columns.cells(fields := row.fields())
            except BadRow as error:
                problem = problem or f"line {row.line}: {error}"
                continue
            names |= dict.fromkeys(fields)
            found = self.columns.find(fields) | found
        if not found:
            raise InputError(f"{self.path}, {problem}" if problem else f"{self.path} has no rows")
        for role in sorted(self.columns.mapped.keys() - found.keys()):
            raise InputError(f"{self.path}: {self.columns.complaint(role, names)}")
        return found

    def _text(self, raw: BinaryIO) -> io.TextIOWrapper:
        packed = raw.read(len(_GZIP_SIGNATURE)) == _GZIP_SIGNATURE
        raw.seek(0)
        data = cast(BinaryIO, gzip.GzipFile(fileobj=raw)) if packed else raw
        try:
            encoding = detect_encoding(data.read(_HEAD_CHARS), str(self.path))
        except NotTextError:
            raise InputError(f"{self.path} is not text; export it as CSV or JSON Lines") from None
        data.seek(0)
        if encoding.startswith(("utf-16", "utf-32")):
            return io.TextIOWrapper(data, encoding, errors="replace")
        return io.TextIOWrapper(data, "utf-8-sig", errors=_WINDOWS_FALLBACK)

    def _rows_of(self, text: io.TextIOWrapper) -> Iterator[RawRow]:
        head = text.read(_HEAD_CHARS)
        text.seek(0)
        if not head.strip():
            return
        if opens_json(head) or {".jsonl", ".ndjson"} & set(self.path.suffixes):
            yield from json_rows(text, head, self.columns)
            return
        try:
            yield from csv_rows(text, self.columns)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None
