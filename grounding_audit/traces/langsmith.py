"""LangSmith's runs: one a row, or nested under `child_runs`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from grounding_audit.traces.span import Span, first, kind_of, mapping, parsed, seconds, text_of


def recognises(row: Mapping[str, object]) -> bool:
    return "run_type" in row and "id" in row


def spans(run: Mapping[str, Any], parent: Span | None = None) -> Iterator[Span]:
    extra = mapping(first(run, "extra"))
    metadata = mapping(extra.get("metadata") or first(run, "metadata"))
    # The dotted order lists a run's ancestors from the root, each as a time, "Z" and an id.
    root = str(first(run, "dotted_order") or "").partition(".")[0].partition("Z")[2]
    parent_id = parent.id if parent else text_of(first(run, "parent_run_id"))
    span = Span(
        trace=parent.trace if parent else str(first(run, "trace_id") or root or _own_trace(run)),
        id=str(run.get("id")),
        parent=parent_id,
        kind=kind_of(run.get("run_type")),
        name=str(run.get("name")),
        start=seconds(first(run, "start_time")),
        input=parsed(first(run, "inputs")) or None,
        output=_bare(parsed(first(run, "outputs")) or None),
        failed=first(run, "error") is not None,
        model=text_of(first(metadata, "ls_model_name")),
        columns={"tags": parsed(first(run, "tags")), **metadata},
        tools=mapping(extra.get("invocation_params")).get("tools"),
    )
    yield span
    for child in parsed(first(run, "child_runs")) or ():
        yield from spans(child, span)


def _own_trace(run: Mapping[str, Any]) -> object:
    if first(run, "parent_run_id"):
        raise ValueError("a child run needs its trace_id")
    return run["id"]


def _bare(outputs: Any) -> Any:
    """LangSmith puts any output that is not a dict under "output"."""
    return outputs["output"] if mapping(outputs).keys() == {"output"} else outputs
