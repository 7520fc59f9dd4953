"""Saved reports: a JSON Lines file with one `Report` a line."""

from __future__ import annotations

import json
import logging
import os
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from grounding_core.locks import ProcessLock
from grounding_core.model import Source
from grounding_core.report import Report

logger = logging.getLogger("grounding")

_APPENDING = ProcessLock()  # one for all sinks, since two may share a file


class ReportSink:
    """Appends each report to a file. Pass it as `on_report=`; threads may share it.

    The file is opened for each report, so it can be rotated and nothing needs closing.

    Args:
        path: The file. It is created at once, so that a bad path fails here and not in a run.
        include_sources: Also save the sources' text and metadata, and the user's earlier
            messages. By default only the sources' ids and the quoted evidence are kept.
    """

    def __init__(self, path: str | os.PathLike[str], *, include_sources: bool = False) -> None:
        self.path = Path(path).absolute()
        self.include_sources = include_sources
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.open("ab").close()

    def __call__(self, report: Report) -> None:
        line = report_line(report, include_sources=self.include_sources)
        # Unbuffered, so that a forked child inherits no half line to write again.
        with _APPENDING, self.path.open("a+b", buffering=0) as file:
            if file.tell():
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":  # a writer was killed; do not join its half line
                    line = b"\n" + line
            while line:
                line = line[file.write(line) :]


def report_line(report: Report, *, include_sources: bool = False) -> bytes:
    """A report as it is saved, with its line break."""
    if not include_sources:
        withheld = {"sources": tuple(map(_withheld, report.sources)), "history": ()}
        report = report.model_copy(update=withheld)
    return f"{report.model_dump_json()}\n".encode()


def _withheld(source: Source) -> Source:
    # Not readable, so that checking against it again cannot take absence for proof.
    return Source(text="", id=source.id, role=source.role, label=source.label, readable=False)


def read_reports(path: str | os.PathLike[str], *, skip_bad: bool = False) -> Iterator[Report]:
    """The reports in a file written by `ReportSink` or by an audit, one at a time.

    A last line that is still being written is left out, with a warning.

    Args:
        path: The file, or an audit's output folder.
        skip_bad: Log a line that is not a report and go on, instead of raising.

    Raises:
        ValueError: A line is not a report. The message gives its number.
    """
    file = Path(path)
    if file.is_dir():
        file /= "reports.jsonl"
    if not file.is_file():
        raise FileNotFoundError(
            f"{file} does not exist; pass a file written by ReportSink or `grounding audit`"
        )
    return _reports_in(file, skip_bad)


def _reports_in(file: Path, skip_bad: bool) -> Iterator[Report]:
    with file.open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            if not line.strip():
                continue
            try:
                yield _parse(line)
            except (ValueError, RecursionError) as error:
                problem = f"{file}, line {number}, is not a saved report: {_cause(error)}"
                if not skip_bad and not _is_unfinished(line, error):
                    raise ValueError(f"{problem}. In Python, skip_bad=True skips it") from None
                logger.warning("%s", problem)


def _parse(line: bytes) -> Report:
    fields = json.loads(line)
    # A log row with only an answer would otherwise pass for a report with nothing to check.
    if not isinstance(fields, dict) or "schema_version" not in fields:
        raise ValueError("it has no schema_version (`grounding audit` checks logged answers)")
    return Report.model_validate(fields)


def _is_unfinished(line: bytes, error: Exception) -> bool:
    cut = isinstance(error, json.JSONDecodeError | UnicodeDecodeError)
    return cut and line.startswith(b'{"schema_version"') and not line.endswith(b"\n")


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        return f"{field}: {first['msg']}" if field else first["msg"].removeprefix("Value error, ")
    if isinstance(error, json.JSONDecodeError | UnicodeDecodeError | RecursionError):
        return "it is not complete JSON in UTF-8"
    return str(error)
