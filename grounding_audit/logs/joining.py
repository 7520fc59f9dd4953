"""Gathers each trace's spans, which an export may scatter, on disk rather than in memory."""

from __future__ import annotations

import logging
import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing

from grounding_audit.files import BadRow, InputError
from grounding_audit.logs.columns import Columns
from grounding_audit.logs.rows import RawRow
from grounding_audit.traces.formats import read_spans
from grounding_audit.traces.span import Span
from grounding_audit.traces.tree import Tree

logger = logging.getLogger("grounding")


def joined_by_trace(rows: Iterable[RawRow], columns: Columns) -> Iterator[tuple[RawRow, float]]:
    """A row for each trace and each bad row, by first appearance, with the share that is done."""
    # A database with no name is a private temporary file, which is gone however the process ends.
    with closing(sqlite3.connect("")) as store:
        store.execute("CREATE TABLE parts (trace BLOB, line INTEGER, part BLOB)")
        store.executemany("INSERT INTO parts VALUES (?, ?, ?)", _parts(rows))
        store.execute("CREATE INDEX by_trace ON parts (trace)")
        [(total,)] = store.execute("SELECT count(DISTINCT trace) FROM parts")
        firsts = store.execute("SELECT trace, min(line) FROM parts GROUP BY 1 ORDER BY min(rowid)")
        unrelated = 0
        fitted: set[str] = set()
        for done, (trace, line) in enumerate(firsts, start=1):
            saved = store.execute("SELECT part FROM parts WHERE trace = ? ORDER BY rowid", [trace])
            parts = [pickle.loads(part) for (part,) in saved]
            if isinstance(parts[0], str):
                yield RawRow(line, "", parts[0]), done / total
            elif (tree := Tree(parts)).involves_a_model:
                fields = tree.columns
                fitted.update(columns.find(fields))
                yield RawRow(line, fields, spans=tree.spans), done / total
            else:
                unrelated += 1
    if unrelated == total:
        raise InputError("no trace in the log has a model, retriever, tool, question or answer")
    if unrelated:
        logger.warning(
            "Left out %d traces with no model, retriever, tool, question or answer", unrelated
        )
    for role in columns.mapped.keys() - fitted:
        logger.warning("No trace's metadata has %r, for the %s", columns.wanted(role)[0], role)


def _parts(rows: Iterable[RawRow]) -> Iterator[tuple[bytes, int, bytes]]:
    for number, row in enumerate(rows):
        try:
            spans: list[Span] = read_spans(row.fields())
            yield from [
                (ascii(span.trace).encode(), row.line, pickle.dumps(span)) for span in spans
            ]
        except BadRow as error:
            yield b"%d" % number, row.line, pickle.dumps(str(error))
        except RecursionError:
            yield b"%d" % number, row.line, pickle.dumps("it is nested too deeply to read")
