"""Which column of a log holds what."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from grounding_audit.files import BadRow, InputError
from grounding_audit.traces.formats import format_of, read_spans
from grounding_core.text.messages import excerpt

# Earlier names win: beside `response`, `answer` is usually the reference, and beside
# `retrieval_context`, so is `context`.
_USUAL_NAMES = {
    "answer": "actual_output response generated_answer prediction completion answer output result",
    "sources": "retrieved_contexts retrieval_context source_documents source_nodes contexts "
    "sources documents passages context",
    "question": "user_input question input query",
    "history": "history chat_history",
    "messages": "messages conversation",
    "system": "system system_prompt",
    "tools": "tools",
    "id": "id run_id trace_id",
    "model": "model model_name",
    # A bare `label` is never guessed at, since 1 may mean either.
    "hallucinated": "hallucinated is_hallucinated is_hallucination",
    "faithful": "faithful is_faithful is_grounded",
}
_REQUIRED = ("answer", "sources")
_OF_A_CHAT = ("messages", "system", "tools")
_SPAN_LISTS = ("observations", "childruns")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_COLUMNS_LISTED = 12


@dataclass(frozen=True)
class Columns:
    """The user's own column names, and the usual ones for whatever they leave out."""

    mapped: Mapping[str, str | Sequence[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for role in self.mapped:
            if role not in _USUAL_NAMES:
                raise InputError(f"cannot map {role!r}; map one of {', '.join(_USUAL_NAMES)}")
            if role != "sources" and len(self.wanted(role)) != 1:
                raise InputError(f"the {role} is one column; only the sources may be several")

    def wanted(self, role: str) -> Sequence[str]:
        """The columns that the user named for a role."""
        names = self.mapped.get(role, ())
        return [names] if isinstance(names, str) else names

    def find(self, row: Mapping[str, object]) -> dict[str, list[str]]:
        """For each role that a row fills, its columns; or dotted paths, where those are mapped."""
        present = {plain_name(name): name for name in row}
        taken = {plain_name(name) for role in self.mapped for name in self.wanted(role)}
        found = {}
        for role, usual in _USUAL_NAMES.items():
            if role in self.mapped:
                named = [
                    n if _has(row, n) else present.get(plain_name(n)) for n in self.wanted(role)
                ]
            else:
                names = (name for name in map(plain_name, usual.split()) if name not in taken)
                named = [next((present[name] for name in names if name in present), None)]
            if columns := list(filter(None, named)):
                found[role] = columns
        if "messages" not in found or (
            "messages" not in self.mapped and all(role in found for role in _REQUIRED)
        ):
            return {role: found[role] for role in found if role not in _OF_A_CHAT}
        return found

    def missing(self, row: Mapping[str, object]) -> list[str]:
        """The roles without which a row cannot be checked, and that it does not fill."""
        found = self.find(row)
        excused = {*_REQUIRED} - {*self.mapped} if "messages" in found else ()
        return [role for role in _REQUIRED if role not in found and role not in excused]

    def is_trace(self, row: Mapping[str, object]) -> bool:
        """Whether a row holds a tracer's spans, rather than columns to be read as they are."""
        own_way = not self.mapped.keys().isdisjoint(("sources", "messages"))
        return not own_way and format_of(row) is not None and bool(self.missing(row))

    def fits(self, row: Mapping[str, object]) -> bool:
        """Whether rows with these columns can be audited."""
        return not self.missing(row) or self.is_trace(row)

    def require(self, row: Mapping[str, object]) -> None:
        """Raise unless a row fills the roles that are needed."""
        if missing := self.missing(row):
            raise BadRow(self.complaint(missing[0], row))
        for name in self.wanted("sources"):
            if plain_name(name) in _SPAN_LISTS and _holds_a_reply(row):
                raise BadRow(
                    f"{name!r} holds the model's own reply, so the answer would be its own "
                    "evidence; leave out --map, since this tracer's export is read as it is"
                )

    def cells(self, row: Mapping[str, object]) -> Cells:
        """A row's values by role, and those of its other columns."""
        found = self.find(row)
        used = {name for names in found.values() for name in names}
        unused = {name: value for name, value in row.items() if name not in used}
        return Cells(
            {role: _at(row, names[0]) for role, names in found.items()},
            {name: _at(row, name) for name in found.get("sources", ())},
            dict(_others(unused)),
        )

    def complaint(self, role: str, names: Iterable[str], wanted: str | None = None) -> str:
        """That no column fills a role, and how to name one."""
        listed = ", ".join(excerpt(name, 30) for name in list(names)[:_COLUMNS_LISTED])
        wanted = wanted or next(iter(self.wanted(role)), None)
        what = repr(wanted) if wanted else f"for the {role}"
        return f"there is no column {what} among ({listed}); name it with --map {role}=COLUMN"


class Cells(NamedTuple):
    """A row's values: by role, those of each column of sources, and those that fill no role."""

    roles: dict[str, object]
    sources: dict[str, object]
    others: dict[str, object]


def _holds_a_reply(row: Mapping[str, object]) -> bool:
    return format_of(row) is not None and any(span.kind == "model" for span in read_spans(row))


def _others(fields: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """The plain values that may tell rows apart. Documents are left out, being private."""
    for name, value in fields.items():
        if not name or plain_name(name) in map(plain_name, _USUAL_NAMES["sources"].split()):
            continue
        if isinstance(value, dict) and not prefix:
            yield from _others(value, f"{name}.")
        elif isinstance(value, list) and plain_name(name) == "tags":
            yield f"{prefix}{name}", ", ".join(map(str, value))
        elif isinstance(value, str | int | float) and value == value:  # pandas writes NaN
            yield f"{prefix}{name}", value


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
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
