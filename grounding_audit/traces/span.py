"""One step of a traced run, in no tracer's terms."""

from __future__ import annotations

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

Kind = Literal["model", "retriever", "tool", "other"]

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("llm", "chat_model", "generation"), "model"),
    **dict.fromkeys(("chat", "text_completion", "generate_content"), "model"),
    **dict.fromkeys(("retriever", "retrieval", "reranker"), "retriever"),
    **dict.fromkeys(("tool", "execute_tool"), "tool"),
}
_HIDDEN = ("", "__REDACTED__")
# Beyond this, the year 5138, a time counts thousandths of a second or less.
_LATEST_SECOND = 1e11


class Span(NamedTuple):
    """A step with its input and output, as the application's framework saved them.

    Attributes:
        start: In seconds since 1970.
        columns: What the application noted about the run, such as its tags and metadata.
        tools: For a model, the definitions of the tools that it was given.
        unfinished: For a model, why its reply is not whole, where `output` does not say.
    """

    trace: str
    id: str
    parent: str | None
    kind: Kind
    name: str
    start: float | None
    input: Any
    output: Any
    failed: bool
    model: str | None
    columns: dict[str, Any]
    tools: Any = None
    unfinished: str | None = None


def kind_of(name: object) -> Kind:
    """The kind of step that a tracer's own word stands for."""
    return _KINDS.get(str(name).strip().lower(), "other")


def first(fields: Mapping[str, Any], *names: str) -> Any:
    """The first of some fields that has a value. pandas writes NaN where there is none."""
    values = map(fields.get, names)
    return next((v for v in values if v is not None and v == v and v not in _HIDDEN), None)


def text_of(value: object) -> str | None:
    """An id or a name as text."""
    return None if value is None else str(value)


def parsed(value: object) -> Any:
    """The JSON that a text holds, since tracers save objects as text. Else the value itself."""
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[", '"')):
        return value
    try:
        return json.loads(value, strict=False)
    except ValueError:
        return value


def mapping(value: object) -> dict[str, Any]:
    """An object, perhaps saved as text; empty for anything else."""
    return fields if isinstance(fields := parsed(value), dict) else {}


def seconds(time: object) -> float | None:
    """An ISO time, or a count since 1970 in any unit, as seconds. A bare time is in UTC."""
    try:
        if isinstance(time, int | float) or str(time).isdecimal():
            count = float(str(time))
            counts = (count / 1000**step for step in range(4))
            return next((count for count in counts if 0 <= count < _LATEST_SECOND), None)
        moment = datetime.fromisoformat(str(time))
        return seconds(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    except ValueError:
        return None
