"""Finds the header of a table that may have titles above it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar

from grounding_audit.files import InputError
from grounding_audit.logs.columns import Columns

ROWS_SEARCHED = 50

_Place = TypeVar("_Place")


class NoHeaderError(InputError):
    """No row names the columns that are needed."""


def find_header(
    rows: Iterable[tuple[_Place, list[str]]], columns: Columns
) -> tuple[_Place, list[str]]:
    """The first row that names the needed columns, with its place."""
    likeliest: list[str] = []
    for place, cells in rows:
        names = list(map(str.strip, cells))
        found = columns.find(dict.fromkeys(names))
        # One word alone, such as "Conversation", is more likely a title.
        if columns.fits(dict.fromkeys(names)) and (
            sum(map(bool, names)) > 1 or "messages" in names
        ):
            for name in (name for named in found.values() for name in named):
                if names.count(name) > 1:
                    raise InputError(f"two columns are called {name!r}; rename or delete one")
            return place, names
        if _likeness(names, columns) > _likeness(likeliest, columns):
            likeliest = names
    role, *_ = *columns.missing(dict.fromkeys(likeliest)), "answer"
    raise NoHeaderError(columns.complaint(role, likeliest))


def _likeness(names: list[str], columns: Columns) -> tuple[int, bool, bool]:
    return len(columns.find(dict.fromkeys(names))), len(names) > 1, any(names)
