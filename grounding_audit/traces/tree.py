"""The spans of one trace, and how they nest."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from grounding_audit.payloads import answer_in, question_in
from grounding_audit.traces.span import Span

# What frameworks note for their own use.
_INTERNAL_COLUMNS = ("ls_", "lc_", "langgraph_", "checkpoint_", "resourceAttributes", "scope")


class Tree:
    """Spans in the order in which they began. One that was exported twice counts once."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._by_id = {span.id: span for span in spans}
        # Where one model span wraps another, the inner one has the prompt as it was sent.
        for span in [span for span in self._by_id.values() if span.kind == "model"]:
            if (outer := self._by_id.get(span.parent or "")) and outer.kind == "model":
                self._by_id[outer.id] = outer._replace(kind="other", input=None)
        self.spans = list(self._by_id.values())
        if all(span.start is not None for span in self.spans):
            self.spans.sort(key=lambda span: span.start or 0)
        self._order = {span.id: position for position, span in enumerate(self.spans)}
        self._children: dict[str | None, list[Span]] = defaultdict(list)
        for span in self.spans:
            self._children[span.parent if span.parent in self._by_id else None].append(span)

    @property
    def root(self) -> Span:
        """The outermost span or, where the export lacks it, the first of those below it."""
        tops = self._children[None] or self.spans
        return next((span for span in tops if span.parent is None), tops[0])

    @property
    def involves_a_model(self) -> bool:
        """False for a health check, the indexing of documents and the like."""
        root = self.root
        has_steps = any(span.kind != "other" for span in self.spans)
        return has_steps or bool(question_in(root.input) or answer_in(root.output))

    @property
    def columns(self) -> dict[str, Any]:
        """What describes the whole trace."""
        root = self.root
        noted = {k: v for k, v in root.columns.items() if not k.startswith(_INTERNAL_COLUMNS)}
        return {"name": root.name, **noted, "id": root.trace}

    def steps(self, owner: Span | None = None) -> list[Span]:
        """The outermost models, retrievers and tools within a span, or within the whole trace."""
        found, seen = [], {owner.id} if owner else set()
        waiting = list(self._children[owner.id if owner else None])
        while waiting:
            span = waiting.pop()
            if span.id in seen:
                continue
            seen.add(span.id)
            if span.kind == "other":
                waiting += self._children[span.id]
            else:
                found.append(span)
        return sorted(found, key=lambda span: self._order[span.id])

    def ancestors(self, span: Span) -> Iterator[Span]:
        """The spans around one that `steps` gave, innermost first."""
        while span.parent in self._by_id:
            span = self._by_id[span.parent or ""]
            yield span
