"""The few source sentences against which one sentence of the answer is judged."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from grounding_core.evidence.index import EvidenceIndex, IndexedSource, Passage

_PREMISE_CHARS = 700
_PASSAGE_CHARS = 450
_PASSAGES = 5


class Excerpt(NamedTuple):
    """A stretch of a source's plain text."""

    source: IndexedSource
    start: int
    end: int

    @property
    def text(self) -> str:
        """Its words, without markup."""
        return self.source.content.text[self.start : self.end]


def premise_for(terms: frozenset[str], evidence: EvidenceIndex) -> list[Excerpt]:
    """The passages that together cover most of some content stems, the best one first."""
    chosen: list[Excerpt] = []
    room = _PREMISE_CHARS
    for passage in dict.fromkeys(_covering(terms, evidence)):
        quoted = densest_part(passage, terms)
        if len(quoted.text) <= room and len(chosen) < _PASSAGES:
            chosen.append(quoted)
            room -= len(quoted.text)
    return chosen


def premise_text(passages: list[Excerpt]) -> str:
    """The passages as one text, in the order of the sources, so that pronouns still refer back."""
    ordered = sorted(passages, key=lambda passage: (passage.source.position or 0, passage.start))
    return " ".join(passage.text for passage in ordered)


def _covering(terms: frozenset[str], evidence: EvidenceIndex) -> Iterator[Passage]:
    """The best passage for what is still uncovered, in turn; then the runners-up."""
    uncovered = terms
    for _ in range(_PASSAGES):
        for passage in evidence.closest(uncovered)[:1]:
            yield passage
            uncovered -= passage.sentence.terms
    yield from evidence.closest(terms)[:3]


def densest_part(passage: Passage, terms: frozenset[str]) -> Excerpt:
    """The passage or, where it runs on as a transcript does, its stretch with the most terms."""
    sentence = passage.sentence
    if len(sentence.text) <= _PASSAGE_CHARS:
        return Excerpt(passage.source, sentence.start, sentence.end)
    words = sentence.word_spans()
    hits: dict[int, set[str]] = {}
    step = _PASSAGE_CHARS // 3
    for word, stem in zip(words, sentence.stems, strict=True):
        if stem in terms:
            third = (word.start - sentence.start) // step
            for window in range(max(third - 2, 0), third + 1):
                hits.setdefault(window, set()).add(stem)
    start = sentence.start + step * max(hits, key=lambda at: (len(hits[at]), -at), default=0)
    end = min(start + _PASSAGE_CHARS, sentence.end)
    inside = [word for word in words if start <= word.start and word.end <= end]
    if inside:
        start, end = inside[0].start, inside[-1].end
    return Excerpt(passage.source, start, end)
