"""A claim's evidence with the text around it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from grounding_core.model import Evidence, Source

_CONTEXT_CHARS = 90
_LONGEST_MATCH = 600


class Surrounded(NamedTuple):
    """A quote in its passage."""

    source_id: str
    before: str
    match: str
    after: str


def surround(evidence: Evidence, sources: Sequence[Source]) -> Surrounded:
    """The quote with the rest of its line, where the report still holds the source's text."""
    match = evidence.text
    if len(match) > _LONGEST_MATCH:
        return Surrounded(evidence.source_id, "", f"{match[:_LONGEST_MATCH]}…", "")
    index = evidence.source_index
    text = sources[index].text if index is not None and index < len(sources) else ""
    if text[evidence.start : evidence.end] != match:
        return Surrounded(evidence.source_id, "", match, "")
    before = text[max(evidence.start - _CONTEXT_CHARS, 0) : evidence.start].rpartition("\n")[2]
    after = text[evidence.end : evidence.end + _CONTEXT_CHARS].partition("\n")[0]
    if len(before) == _CONTEXT_CHARS:
        before = f"…{before.split(' ', 1)[-1]}"
    if len(after) == _CONTEXT_CHARS:
        after = f"{after.rsplit(' ', 1)[0]}…"
    return Surrounded(evidence.source_id, before, match, after)
