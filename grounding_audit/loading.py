"""The forms in which the explorer, tuning and comparison take reports."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from grounding_core import Report
from grounding_core.runtime.store import ReportStore
from grounding_core.sink import read_reports

Reports: TypeAlias = Iterable[Report] | Report | ReportStore | str | os.PathLike[str]
"""Reports, one report, a handler, or the path of a saved file."""


def each_report(given: Reports, *, skip_bad: bool = False) -> Iterator[Report]:
    """The reports, one at a time."""
    if isinstance(given, str | os.PathLike):
        yield from read_reports(Path(given), skip_bad=skip_bad)
    elif isinstance(given, ReportStore):
        yield from given.reports
    else:
        for report in (
            [given] if isinstance(given, Report) or not isinstance(given, Iterable) else given
        ):
            if not isinstance(report, Report):
                raise TypeError(
                    f"expected reports and got a {type(report).__name__}; pass a handler, its "
                    ".reports, or the path of a saved file"
                )
            yield report


def marks_file(given: Reports) -> Path:
    """Where the marks on some reports are kept unless the user names a file."""
    if isinstance(given, str | os.PathLike):
        return Path(given).absolute().with_suffix(".marks.jsonl")
    return Path("grounding-marks.jsonl")
