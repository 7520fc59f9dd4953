"""OpenTelemetry's spans: as OTLP's JSON, the Python SDK's JSON, or Phoenix's tables and API."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from grounding_audit.traces.conventions import read_attributes
from grounding_audit.traces.span import Span, first, mapping, seconds, text_of

_BATCHES = ("resourceSpans", "resource_spans", "batches")
_FAILED = ("ERROR", "STATUS_CODE_ERROR", "2")


def recognises(row: Mapping[str, object]) -> bool:
    if isinstance(context := row.get("context"), dict):
        return "span_id" in context
    is_bare = "attributes" in row and not row.keys().isdisjoint(("spanId", "span_id"))
    return is_bare or any(isinstance(row.get(name), list) for name in _BATCHES)


def recognises_phoenix(row: Mapping[str, object]) -> bool:
    return "context.trace_id" in row or ("span_kind" in row and recognises(row))


def spans(row: Mapping[str, Any]) -> Iterator[Span]:
    if (batches := first(row, *_BATCHES)) is None:
        yield _span(row)
    for batch in batches or ():
        for scope in first(batch, "scopeSpans", "scope_spans") or ():
            yield from map(_span, scope.get("spans") or ())


def _span(row: Mapping[str, Any]) -> Span:
    row = {**row, **{f"context.{key}": id for key, id in mapping(row.get("context")).items()}}
    trace = first(row, "context.trace_id", "traceId", "trace_id")
    own_id = first(row, "context.span_id", "spanId", "span_id")
    if trace is None or own_id is None:
        raise ValueError("a span needs its trace id and its own")
    status = first({**row, **mapping(row.get("status"))}, "status_code", "code")
    return Span(
        trace=str(trace),
        id=str(own_id),
        parent=text_of(first(row, "parent_id", "parentSpanId", "parent_span_id")),
        start=seconds(first(row, "start_time", "startTimeUnixNano", "start_time_unix_nano")),
        failed=str(status) in _FAILED,
        **read_attributes(_attributes(row), row.get("span_kind"), row.get("name")),
    )


def _attributes(row: Mapping[str, Any]) -> dict[str, Any]:
    given = first(row, "attributes")
    attributes = _key_values(given) if isinstance(given, list) else mapping(given)
    return attributes | {
        name.removeprefix("attributes."): row[name]
        for name in row
        if name.startswith("attributes.")
    }


def _key_values(pairs: list[Any]) -> dict[str, Any]:
    return {pair["key"]: _any_value(pair.get("value") or {}) for pair in pairs}


def _any_value(typed: Mapping[str, Any]) -> Any:
    """OTLP wraps each value in an object that names its type."""
    if not typed:
        return None
    kind, value = next(iter(typed.items()))
    if kind.startswith("array"):
        return list(map(_any_value, value.get("values", ())))
    return _key_values(value.get("values", ())) if kind.startswith("kvlist") else value
