"""What the sources really say about a reviewer's quotes."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cache

from grounding_core.evidence.content import Content
from grounding_core.evidence.index import IndexedSource
from grounding_core.model import Evidence
from grounding_core.review.locate import Searchable
from grounding_core.text.lexicon import any_of, lexicon
from grounding_core.text.spans import Span
from grounding_core.text.words import content_terms

_LETTER = re.compile(r"[^\W\d_]")
_NEARBY_CHARS = 300


class Held(IntEnum):
    """How the sources hold a text."""

    NOT = 0
    WITHIN_SENTENCE = 1  # and nothing before it in that sentence denies it
    AS_SENTENCE = 2


def find_passage(quote: str | None, sources: Sequence[IndexedSource]) -> Evidence | None:
    """Where the sources have a quote. One of only words like "the" proves nothing."""
    if quote and content_terms(quote):
        for source, span in _places(quote, sources):
            return source.quote(*span)
    return None


def how_held(text: str, sources: Sequence[IndexedSource]) -> Held:
    """The strongest way in which any source holds a text."""
    ways = (_held_at(source.content, span) for source, span in _places(text, sources))
    return max(ways, default=Held.NOT)


def _places(text: str, sources: Sequence[IndexedSource]) -> Iterator[tuple[IndexedSource, Span]]:
    for source in sources:
        for span in source.content.view(_searchable).find(text):
            yield source, span


def _searchable(content: Content) -> Searchable:
    return Searchable(content.text)


def _held_at(content: Content, span: Span) -> Held:
    first, last = (
        content.sentences[max(bisect_right(content.sentences, at, key=lambda s: s.start) - 1, 0)]
        for at in (span.start, span.end - 1)
    )
    before = content.folded[max(first.start, span.start - _NEARBY_CHARS) : span.start]
    after = content.folded[span.end : min(last.end, span.end + _NEARBY_CHARS)]
    if not _LETTER.search(before + after):
        return Held.AS_SENTENCE
    return Held.NOT if _denial().search(before) else Held.WITHIN_SENTENCE


@cache
def _denial() -> re.Pattern[str]:
    return re.compile(rf"\b{any_of(lexicon('review')['denials'])}\b|n't\b")
