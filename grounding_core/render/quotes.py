"""A claim's evidence with the text around it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from grounding_core.model import Evidence, Source

_BREAK = re.compile(r"\n|(?<=[a-z\d]{2}[.!?]) (?=[A-Z]|$)")
_CONTEXT_CHARS = 90
_LONGEST_MATCH = 600


class Surrounded(NamedTuple):
    """A quote in its passage."""

    source_id: str
    before: str
    match: str
    after: str


def surround(evidence: Evidence, sources: Sequence[Source]) -> Surrounded:
    """The quote with the rest of its sentence, where the report still holds the source's text."""
    match = evidence.text
    if len(match) > _LONGEST_MATCH:
        return Surrounded(evidence.source_id, "", f"{match[:_LONGEST_MATCH]}…", "")
    index = evidence.source_index
    text = sources[index].text if index is not None and index < len(sources) else ""
    if text[evidence.start : evidence.end] != match:
        return Surrounded(evidence.source_id, "", match, "")
    before = _BREAK.split(text[max(evidence.start - _CONTEXT_CHARS, 0) : evidence.start])[-1]
    ended = _BREAK.match(text, evidence.end)
    after = "" if ended else _BREAK.split(text[evidence.end : evidence.end + _CONTEXT_CHARS])[0]
    if len(before) == _CONTEXT_CHARS:
        before = f"…{before.split(' ', 1)[-1]}"
    if len(after) == _CONTEXT_CHARS:
        after = f"{after.rsplit(' ', 1)[0]}…"
    return Surrounded(evidence.source_id, before, match, after)
