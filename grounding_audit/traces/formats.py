"""Tells which tracer wrote a row."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from grounding_audit.files import BadRow
from grounding_audit.traces import langfuse, langsmith, otel
from grounding_audit.traces.span import Span


class Format(NamedTuple):
    """A tracer's export."""

    name: str
    recognises: Callable[[Mapping[str, Any]], bool]
    spans: Callable[[Mapping[str, Any]], Iterator[Span]]


_FORMATS = (
    Format("LangSmith", langsmith.recognises, langsmith.spans),
    Format("Phoenix", otel.recognises_phoenix, otel.spans),
    Format("OpenTelemetry", otel.recognises, otel.spans),
    Format("Langfuse", langfuse.recognises, langfuse.spans),
)


def format_of(row: Mapping[str, Any]) -> Format | None:
    """The format of a row; None if it is no tracer's."""
    return next((known for known in _FORMATS if known.recognises(row)), None)


def read_spans(row: Mapping[str, Any]) -> list[Span]:
    """The spans in a row."""
    if (known := format_of(row)) is None:
        raise BadRow("it is not a span, as other rows are; audit each export by itself")
    try:
        return list(known.spans(row))
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
        raise BadRow(f"it cannot be read as {known.name} writes it: {error}") from error
