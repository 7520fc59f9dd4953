"""The forms in which the notebook calls take reports."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from grounding_core import Report
from grounding_core.runtime.store import ReportStore
from grounding_core.sink import read_reports

Reports: TypeAlias = Iterable[Report] | Report | ReportStore | str | os.PathLike[str]
"""Reports, one report, a handler, or the path of a saved file."""


def load_reports(given: Reports) -> list[Report]:
    """The reports, as a list."""
    if isinstance(given, str | os.PathLike):
        return list(read_reports(Path(given)))
    if isinstance(given, ReportStore):
        return given.reports
    if isinstance(given, Report):
        return [given]
    reports = list(given) if isinstance(given, Iterable) else [given]
    for report in reports:
        if not isinstance(report, Report):
            raise TypeError(
                f"expected reports and got a {type(report).__name__}; pass a handler, its "
                ".reports, or the path of a saved file"
            )
    return reports
