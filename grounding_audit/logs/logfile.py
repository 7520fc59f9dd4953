"""Opens a log in whatever format it was saved."""

from __future__ import annotations

import gzip
import io
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO, cast

from grounding_audit.files import BadRow, InputError, NotTextError, text_stream
from grounding_audit.logs.columns import Columns
from grounding_audit.logs.csv_rows import csv_rows
from grounding_audit.logs.joining import joined_by_trace
from grounding_audit.logs.json_rows import json_rows, opens_json
from grounding_audit.logs.rows import RawRow
from grounding_audit.logs.table_rows import table_reader
from grounding_audit.traces.formats import format_of

_GZIP_SIGNATURE = b"\x1f\x8b"
_HEAD_CHARS = 1 << 20
_ROWS_PREVIEWED = 100


class LogFile:
    """A log whose rows can be read, in constant memory, any number of times.

    Attributes:
        found: The column for each role or, for an export of traces, the name of its format.
        share_read: How far the latest reading has come, from 0 to 1.

    Raises:
        InputError: The file is not a log, or a mapping fits nothing in it.
    """

    def __init__(self, path: Path, columns: Columns, encoding: str | None = None) -> None:
        if not path.is_file():
            what = "is not a regular file" if path.exists() else "does not exist"
            raise InputError(f"{path} {what}; pass a JSON Lines, JSON, CSV, Parquet or xlsx file")
        self.path = path
        self.columns = columns
        self.share_read = 0.0
        self._encoding = encoding
        self.found = self._preview()

    def rows(self) -> Iterator[RawRow]:
        """One row for each answer, and so for each trace."""
        if "traces" not in self.found:
            yield from self._saved_rows()
            return
        for row, share in joined_by_trace(self._saved_rows(), self.columns):
            self.share_read = share
            yield row

    def _preview(self) -> dict[str, str]:
        found: dict[str, list[str]] = {}
        names: dict[str, None] = {}
        problem = None
        for row in islice(self._saved_rows(), _ROWS_PREVIEWED):
            try:
                if self.columns.is_trace(fields := row.fields()) and not found:
                    return self._preview_traces(fields)
                self.columns.require(fields)
            except BadRow as error:
                problem = problem or f"line {row.line}: {error}"
                continue
            names |= dict.fromkeys(fields)
            for role, named in self.columns.find(fields).items():
                if role not in found or role in self.columns.mapped:
                    found[role] = list(dict.fromkeys([*found.get(role, ()), *named]))
        if not found:
            raise InputError(f"{self.path}, {problem}" if problem else f"{self.path} has no rows")
        for role in sorted(self.columns.mapped):
            for wanted in self.columns.wanted(role):
                present = dict.fromkeys(found.get(role, ()))
                if role not in Columns({role: wanted}).find(present):
                    raise InputError(f"{self.path}: {self.columns.complaint(role, names, wanted)}")
        return {role: " + ".join(named) for role, named in found.items()}

    def _preview_traces(self, fields: dict[str, object]) -> dict[str, str]:
        for role in self.columns.mapped.keys() & {"answer", "question", "history", "system"}:
            raise InputError(
                f"{self.path} holds traces, in which the {role} needs no mapping; leave it out, "
                "or map the sources too, to read each row as it is"
            )
        mapped = {role: self.columns.wanted(role)[0] for role in self.columns.mapped}
        return {"traces": known.name if (known := format_of(fields)) else "", **mapped}

    def _saved_rows(self) -> Iterator[RawRow]:
        with self.path.open("rb") as raw:
            signature = raw.read(4)
            raw.seek(0)
            try:
                if read_table := table_reader(signature):
                    for row, share in read_table(self.path, self.columns):
                        self.share_read = share
                        yield row
                else:
                    yield from self._text_rows(raw, signature.startswith(_GZIP_SIGNATURE))
            except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                raise InputError(f"{self.path} is a damaged gzip file: {error}") from error
            except NotTextError:
                raise InputError(f"{self.path} is not text; export it as CSV or JSON") from None
            except InputError as error:
                raise InputError(f"{self.path}: {error}") from None

    def _text_rows(self, raw: BinaryIO, packed: bool) -> Iterator[RawRow]:
        size = self.path.stat().st_size
        data = cast(BinaryIO, gzip.GzipFile(fileobj=raw)) if packed else raw
        with text_stream(data, "it", self._encoding) as text:
            for row in self._rows_of(text):
                self.share_read = min(raw.tell() / size, 1)
                yield row

    def _rows_of(self, text: io.TextIOWrapper) -> Iterator[RawRow]:
        head = text.read(_HEAD_CHARS)
        text.seek(0)
        if not head.strip():
            return iter(())
        if opens_json(head) or {".jsonl", ".ndjson"} & set(self.path.suffixes):
            return json_rows(text, head, self.columns)
        return csv_rows(text, self.columns)
