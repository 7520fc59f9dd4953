"""The columns that tell saved reports apart, and the lookup of one by name."""

from __future__ import annotations

from collections.abc import Iterable

from grounding_audit.files import InputError
from grounding_core import Report
from grounding_core.text.messages import excerpt

NO_VALUE = "(none)"
_PLACE_IN_LOG = ("row", "line")


def columns_of(report: Report) -> dict[str, object]:
    """The model, the label, the day, and the row's other columns or a live run's metadata."""
    if (run := report.run) is None:
        return {}
    others = run.metadata.get("columns")
    columns = {
        "model": run.model,
        "day": run.time and run.time.date().isoformat(),
        "tags": ", ".join(run.tags) or None,
    }
    noted = {name: value for name, value in run.metadata.items() if name not in _PLACE_IN_LOG}
    return {
        name: value
        for part in (columns, others if isinstance(others, dict) else {}, noted)
        for name, value in part.items()
        if isinstance(value, str | int | float)
    }


def value_in(columns: dict[str, object], name: str) -> str:
    """A column's value as text. Case does not matter, and "tier" finds "metadata.tier"."""
    wanted = name.casefold()
    alike = (key for key in columns if wanted in (key.casefold(), key.casefold().partition(".")[2]))
    key = name if name in columns else next(alike, None)
    return NO_VALUE if key is None else str(columns[key])


def no_such_column(name: str, known: Iterable[str]) -> InputError:
    """The error for a column that no report has."""
    listed = ", ".join(excerpt(column, 30) for column in sorted(known)[:30]) or "none"
    return InputError(f"no row has a column {name!r}; the columns are: {listed}")
