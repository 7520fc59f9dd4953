"""Langfuse's traces with their observations, or its observations one a row."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from grounding_audit.traces.span import Span, first, kind_of, mapping, parsed, seconds, text_of

_TRACE_ID = ("traceId", "trace_id")
_START = ("startTime", "start_time")
_PARENT_ID = ("parentObservationId", "parent_observation_id")


def recognises(row: Mapping[str, object]) -> bool:
    if "observations" in row:
        return "id" in row and ("timestamp" in row or isinstance(row["observations"], list))
    groups = ("id",), ("type",), _TRACE_ID, (*_START, *_PARENT_ID)
    return not any(row.keys().isdisjoint(names) for names in groups)


def spans(row: Mapping[str, Any]) -> Iterator[Span]:
    if "observations" not in row:
        if (trace := first(row, *_TRACE_ID)) is None:
            raise ValueError("an observation needs its traceId")
        yield _span(row, str(trace), None)
        return
    # A trace's id may be that of its outermost observation too.
    whole = _span(row, str(row["id"]), None)._replace(id="trace")
    yield whole
    for observation in parsed(first(row, "observations")) or ():
        if isinstance(observation, dict):  # a list of traces gives only their ids
            yield _span(observation, whole.trace, whole.id)


def _span(row: Mapping[str, Any], trace: str, top: str | None) -> Span:
    return Span(
        trace=trace,
        id=str(row.get("id")),
        parent=text_of(first(row, *_PARENT_ID)) or top,
        kind=kind_of(row.get("type")),
        name=str(row.get("name")),
        start=seconds(first(row, *_START, "timestamp")),
        input=parsed(first(row, "input")),
        output=parsed(first(row, "output")),
        failed=str(row.get("level")).upper() == "ERROR",
        model=text_of(first(row, "model", "providedModelName", "provided_model_name")),
        columns={
            "session": first(row, "sessionId", "session_id"),
            "tags": parsed(first(row, "tags")),
            **{name: first(row, name) for name in ("release", "version", "environment")},
            **mapping(first(row, "metadata")),
        },
    )
