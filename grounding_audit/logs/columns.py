"""Which column of a log holds what."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from grounding_audit.files import InputError
from grounding_core.text.messages import excerpt

# Earlier names win: beside `response`, `answer` is usually the reference, and beside
# `retrieval_context`, so is `context`.
_USUAL_NAMES = {
    "answer": "actual_output response generated_answer prediction completion answer output result",
    "sources": "retrieved_contexts retrieval_context source_documents source_nodes contexts "
    "sources documents passages context",
    "question": "user_input question input query",
    "history": "history chat_history",
    "id": "id run_id trace_id",
    "model": "model model_name",
    # A bare `label` is never guessed at, since 1 may mean either.
    "hallucinated": "hallucinated is_hallucinated is_hallucination",
    "faithful": "faithful is_faithful is_grounded",
}
_REQUIRED = ("answer", "sources")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_COLUMNS_LISTED = 12


class BadRow(ValueError):
    """One row cannot be read. The others can."""


@dataclass(frozen=True)
class Columns:
    """The user's own column names, and the usual ones for whatever they leave out."""

    mapped: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for role in self.mapped:
            if role not in _USUAL_NAMES:
                raise InputError(f"cannot map {role!r}; map one of {', '.join(_USUAL_NAMES)}")

    def find(self, row: Mapping[str, object]) -> dict[str, str]:
        """For each role that a row fills, its column; or a dotted path, where one is mapped."""
        present = {_plain(name): name for name in row}
        taken = set(map(_plain, self.mapped.values()))
        found = {}
        for role, usual in _USUAL_NAMES.items():
            if (wanted := self.mapped.get(role)) is None:
                names = (name for name in map(_plain, usual.split()) if name not in taken)
                column = next((present[name] for name in names if name in present), None)
            else:
                column = wanted if _has(row, wanted) else present.get(_plain(wanted))
            if column is not None:
                found[role] = column
        return found

    def missing(self, row: Mapping[str, object]) -> list[str]:
        """The roles without which a row cannot be checked, and that it does not fill."""
        found = self.find(row)
        return [role for role in _REQUIRED if role not in found]

    def cells(self, row: Mapping[str, object]) -> dict[str, object]:
        """A row's values by role."""
        found = self.find(row)
        if not all(role in found for role in _REQUIRED):
            raise BadRow(self.complaint(self.missing(row)[0], row))
        return {role: _at(row, column) for role, column in found.items()}

    def complaint(self, role: str, names: Iterable[str]) -> str:
        """That no column fills a role, and how to name one."""
        listed = ", ".join(excerpt(name, 30) for name in list(names)[:_COLUMNS_LISTED])
        what = repr(self.mapped[role]) if role in self.mapped else f"for the {role}"
        return f"there is no column {what} among ({listed}); name it with --map {role}=COLUMN"


@lru_cache(maxsize=1024)
def _plain(name: str) -> str:
    """The same for "User Input", "userInput" and "user_input"."""
    return _NOT_ALPHANUMERIC.sub("", name).lower()


def _has(row: Mapping[str, object], path: str) -> bool:
    try:
        _at(row, path)
    except (LookupError, TypeError, ValueError):
        return False
    return True


def _at(row: Mapping[str, object], path: str) -> object:
    if path in row:
        return row[path]
    value: object = row
    for step in path.split("."):
        value = value[int(step)] if isinstance(value, list) else value[step]  # type: ignore[index]
    return value
