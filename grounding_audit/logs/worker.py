"""Checks one batch of rows. It touches no file, so it can run on another machine."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from grounding_audit.logs.row_check import Settings, check_row
from grounding_audit.logs.rows import RawRow
from grounding_audit.logs.tally import Tally
from grounding_core import Report
from grounding_core.render.safe import printable
from grounding_core.sink import report_line
from grounding_core.text.messages import excerpt

if TYPE_CHECKING:
    from grounding_audit.logs.reviewing import Reviewing

REPORTS_FILE, FLAGS_FILE, BAD_ROWS_FILE = "reports.jsonl", "flags.csv", "bad_rows.csv"
CSV_HEADERS = {
    FLAGS_FILE: ("line", "id", "verdict", "status", "code", "text", "message"),
    BAD_ROWS_FILE: ("line", "problem"),
}
_OPENS_FORMULA = ("=", "+", "-", "@")


class Checked(NamedTuple):
    """A batch's counts, and what to append to each output file."""

    tally: Tally
    additions: dict[str, bytes]


def check_batch(
    rows: Sequence[RawRow], first_row: int, settings: Settings, reviewing: Reviewing | None = None
) -> Checked:
    tally = Tally()
    lines: list[bytes] = []
    flags: list[Sequence[object]] = []
    for number, row in enumerate(rows, start=first_row):
        try:
            report = check_row(row, number, settings)
        except (ValueError, RecursionError) as error:
            tally.count_bad_row(row.line, excerpt(str(error), 500))
            continue
        if reviewing:
            report, routes = reviewing.review(report)
            tally.count_routes(routes)
        lines.append(report_line(report, include_sources=settings.include_sources))
        tally.count_report(report, len(lines[-1]))
        flags += _flag_rows(row.line, report)
    additions = {
        REPORTS_FILE: b"".join(lines),
        FLAGS_FILE: csv_bytes(flags),
        BAD_ROWS_FILE: csv_bytes(tally.bad_rows),
    }
    return Checked(tally, additions)


def _flag_rows(line: int, report: Report) -> Iterator[Sequence[object]]:
    name, verdict = report.run.id if report.run else "", report.verdict
    for flag in report.flags:
        yield line, name, verdict, flag.status, flag.code, flag.text, flag.message


def csv_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    """Rows as CSV in which a spreadsheet finds no formula."""
    text = io.StringIO()
    # Quoted throughout, so that a spreadsheet that splits on semicolons cannot start a cell either.
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerows(map(_as_text, row) for row in rows)
    return text.getvalue().encode()


def _as_text(cell: object) -> str:
    text = printable(str(cell))
    return f"'{text}" if text.lstrip().startswith(_OPENS_FORMULA) else text
