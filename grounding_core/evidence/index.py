"""All the evidence for one answer, sorted by how much it proves."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from grounding_core.evidence.content import CONTENT_CACHE, Content
from grounding_core.model import Evidence, Role, Source
from grounding_core.text.sentences import Sentence
from grounding_core.text.views import Viewable

_LONGEST_METADATA_LIST = 50
# Bounds the work for one look-up, so that time grows with the answer or the evidence, not both.
_SENTENCES_SCORED = 2_000


@dataclass(frozen=True, slots=True, eq=False)
class IndexedSource:
    """A source's content at its place in one turn."""

    content: Content
    id: str
    position: int | None = None
    label: str | None = None

    def quote(self, start: int, end: int) -> Evidence:
        """A stretch of this source, as a claim's evidence."""
        text = self.content.source.text[start:end]
        return Evidence(
            source_id=self.id, start=start, end=end, text=text, source_index=self.position
        )


class Passage(NamedTuple):
    """A sentence of the evidence."""

    source: IndexedSource
    sentence: Sentence

    def quote(self) -> Evidence:
        """The sentence, as a claim's evidence."""
        return self.source.quote(self.sentence.start, self.sentence.end)


class EvidenceIndex(Viewable):
    """The evidence for one answer.

    Attributes:
        documents: Retrieved documents and tool results, in order. Only these can be cited.
        background: Their metadata, the instructions and what the user typed. These support a
            value, but the documents outrank them.
        supporting: `documents`, then `background`.
        earlier_answers: What the model said before, which proves nothing.
        readable: False when part of the evidence, such as an image, could not be read.
        numbering_known: Whether `[n]` surely means the source so labelled, or else the n-th.
    """

    def __init__(
        self,
        sources: Sequence[Source],
        *,
        question: str | None = None,
        history: Sequence[str] = (),
        numbering_known: bool = True,
    ) -> None:
        super().__init__()
        self.documents: list[IndexedSource] = []
        self.background: list[IndexedSource] = []
        self.earlier_answers: list[IndexedSource] = []
        for position, source in enumerate(sources):
            self._add(source, position)
        for number, message in enumerate(history, start=1):
            self._add_background(message, f"history {number}", Role.USER)
        self._add_background(question or "", "question", Role.USER)
        self.supporting = self.documents + self.background
        self.readable = all(source.readable for source in sources)
        self.numbering_known = numbering_known
        self._closest: dict[frozenset[str], list[Passage]] = {}

    def _add(self, source: Source, position: int) -> None:
        id = source.id or str(position + 1)
        indexed = IndexedSource(CONTENT_CACHE.read(source), id, position, source.label)
        if source.role is Role.EARLIER_ANSWER:
            self.earlier_answers.append(indexed)
        elif source.role in (Role.INSTRUCTIONS, Role.USER):
            self.background.append(indexed)
        else:
            self.documents.append(indexed)
            self._add_background("\n".join(_naming_lines(source)), f"{id} metadata", Role.DOCUMENT)

    def _add_background(self, text: str, id: str, role: Role) -> None:
        if text:
            content = CONTENT_CACHE.read(Source(text=text, role=role))
            self.background.append(IndexedSource(content, id))

    @cached_property
    def terms(self) -> frozenset[str]:
        """The content stems of all supporting sources."""
        return frozenset().union(*(source.content.sentences_by_term for source in self.supporting))

    def passages_with(self, term: str) -> list[Passage]:
        """The sentences of the documents and instructions that hold a content stem."""
        known = self._passages_by_term
        if term not in known:
            known[term] = [
                Passage(source, sentence)
                for source in self._stating
                for sentence in source.content.sentences_by_term.get(term, ())
            ]
        return known[term]

    def closest(self, terms: frozenset[str]) -> list[Passage]:
        """Up to five sentences that best cover some content stems, best first.

        Rare stems weigh more. Ties go to the shorter sentence, not to the earlier source.
        """
        if terms not in self._closest:
            self._closest[terms] = self._rank(terms)
        return self._closest[terms]

    def _rank(self, terms: frozenset[str]) -> list[Passage]:
        scores: dict[Passage, float] = {}
        budget = _SENTENCES_SCORED
        for count, term in sorted((len(self.passages_with(term)), term) for term in terms):
            weight = 1 / math.log2(3 + count)
            if count <= budget or not scores:
                for passage in self.passages_with(term)[:budget]:
                    scores[passage] = scores.get(passage, 0.0) + weight
                budget = max(budget - count, 0)
            else:
                for passage in scores:
                    scores[passage] += weight * (term in passage.sentence.terms)
        ranked = heapq.nsmallest(
            5,
            scores.items(),
            key=lambda item: (-item[1], len(item[0].sentence.terms), item[0].sentence.text),
        )
        return [passage for passage, _ in ranked]

    @cached_property
    def _passages_by_term(self) -> dict[str, list[Passage]]:
        return {}

    @cached_property
    def _stating(self) -> list[IndexedSource]:
        instructions = (s for s in self.background if s.content.source.role is Role.INSTRUCTIONS)
        return [*self.documents, *instructions]


def _naming_lines(source: Source) -> Iterator[str]:
    if source.path:
        yield f"Path: {source.path}"
    if source.id and not source.id.isdigit():
        yield f"Id: {source.id}"
    for key, value in source.metadata.items():
        # A long list is an embedding, whose numbers would support anything.
        if value is not None and not (
            isinstance(value, list) and len(value) > _LONGEST_METADATA_LIST
        ):
            yield f"{key[:1].upper()}{key[1:]}: {value}"
