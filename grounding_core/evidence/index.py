"""All the evidence for one answer, sorted by how much it proves."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

from grounding_core.evidence.authorship import Author, author_of, echoes_in
from grounding_core.evidence.cache import CONTENT_CACHE
from grounding_core.evidence.content import Content, path_of
from grounding_core.evidence.narrowing import (
    HIGHEST_COST_PER_CHARACTER,
    cuts_around,
    narrow,
    parsing_cost,
)
from grounding_core.evidence.tools.effects import effects_of
from grounding_core.model import Evidence, Role, Source
from grounding_core.text.cues import pooled
from grounding_core.text.edits import Edit
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span
from grounding_core.text.views import Viewable, lazy

T = TypeVar("T")

_LONGEST_METADATA_LIST = 50
# Bounds the work for one look-up, so that time grows with the answer or the evidence, not both.
_SENTENCES_SCORED = 1_000
_RANDOM_ID = re.compile(r"(?=\d*+[a-f])[0-9a-f]{8}")
_CLOSEST = 5
_LONGEST_QUESTION = 2_000
_LONGEST_KEPT_WHOLE = 100_000

# Past any of these, only what bears on the answer is parsed. A cost is a `parsing_cost`.
LARGE_EVIDENCE_CHARS = 200_000
_COSTLIEST_SOURCE = 200_000
_COSTLIEST_RETRIEVAL = 100_000


@dataclass(frozen=True, slots=True, eq=False)
class IndexedSource:
    """A source's content at its place in one turn."""

    content: Content
    id: str
    position: int | None = None
    label: str | None = None
    author: Author = Author.DOCUMENT

    def quote(self, start: int, end: int) -> Evidence:
        """A stretch of the content's text, as a claim's evidence."""
        return self.quote_written(*self.content.to_written(Span(start, end)))

    def quote_written(self, start: int, end: int) -> Evidence:
        """A stretch of the source's own text, as a claim's evidence."""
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

    def view(self, reader: Callable[[Sentence], T]) -> T:
        """`reader(self.sentence)`, computed once and kept with the source's content."""
        readings, key = self.source.content.view(_sentence_views), (reader, self.sentence)
        if key not in readings:
            readings[key] = reader(self.sentence)
        result: T = readings[key]
        return result


def _sentence_views(content: Content) -> dict[object, Any]:
    return {}


_as_passage = partial(tuple.__new__, Passage)  # several times quicker than Passage(...)


class EvidenceIndex(Viewable):
    """The evidence for one answer. Of a large one, only what bears on `about` is parsed.

    Attributes:
        documents: Retrieved documents and tool results, in order. Only these can be cited.
        background: Their metadata, what tools wrote, the instructions and what the user typed.
            These support a value, but the documents outrank them.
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
        about: str | None = None,
    ) -> None:
        super().__init__()
        self._about = about
        self.documents: list[IndexedSource] = []
        self.background: list[IndexedSource] = []
        self.earlier_answers: list[IndexedSource] = []
        cuts, is_searched = _narrowed(
            sources, about and f"{about}\n{(question or '')[-_LONGEST_QUESTION:]}"
        )
        for position, echoes in enumerate(echoes_in(sources)):
            source, left_out = sources[position], cuts.get(position)
            # Which of many chunks are kept depends on the answer, so they are not worth caching.
            if left_out or (left_out is not None and not _is_from_tool(source)):
                content = Content(source, echoes, left_out)
            else:
                content = CONTENT_CACHE.read(source, echoes)
            self._add(source, content, position)
        for number, message in enumerate(history, start=1):
            self._add_background(Source(text=message, role=Role.USER), f"history {number}")
        self._add_background(Source(text=question or "", role=Role.USER), "question")
        self.supporting = self.documents + self.background
        self.readable = is_searched and all(source.readable for source in sources)
        self.numbering_known = numbering_known
        self._closest: dict[frozenset[str], list[Passage]] = {}
        self._passages: dict[str, list[Passage]] = {}

    def _add(self, source: Source, content: Content, position: int) -> None:
        id, author = source.id or str(position + 1), author_of(source)
        indexed = IndexedSource(content, id, position, source.label, author)
        if author is Author.MODEL:
            self.earlier_answers.append(indexed)
        elif author is not Author.DOCUMENT:
            self.background.append(indexed)
        else:
            self.documents.append(indexed)
            if names := "\n".join(_naming_lines(source, self._about)):
                self._add_background(Source(text=names), f"{id} metadata", Author.INDEX)
            for effect in content.view(effects_of) if source.tool_call else ():
                self._add_background(effect, f"{id} call", Author.APPLICATION)

    def _add_background(self, source: Source, id: str, author: Author = Author.USER) -> None:
        if source.text:
            self.background.append(IndexedSource(CONTENT_CACHE.read(source), id, author=author))

    def written_by(self, *authors: Author) -> list[IndexedSource]:
        """The supporting sources of some authors."""
        return [source for source in self.supporting if source.author in authors]

    @lazy
    def has_tool_results(self) -> bool:
        """Whether any of the documents came from a tool call."""
        return any(source.content.source.tool_call for source in self.documents)

    @lazy
    def terms(self) -> frozenset[str]:
        """The content stems of all supporting sources."""
        return frozenset().union(*[source.content.terms for source in with_text(self.supporting)])

    def passages_with(self, term: str) -> list[Passage]:
        """The sentences of the documents and instructions that hold a content stem."""
        if term not in self._passages:
            self._passages[term] = self._search.holding(term)
        return self._passages[term]

    def closest(self, terms: frozenset[str]) -> list[Passage]:
        """Up to five sentences that best cover some content stems, best first."""
        if terms not in self._closest:
            self._closest[terms] = self._search.rank(terms)
        return self._closest[terms]

    @lazy
    def _search(self) -> _SentenceSearch:
        instructions = (s for s in self.background if s.content.source.role is Role.INSTRUCTIONS)
        return _SentenceSearch(with_text([*self.documents, *instructions]))


def with_text(sources: Iterable[IndexedSource]) -> list[IndexedSource]:
    """Those that have something to read. Of many chunks, most are cut down to nothing."""
    return [source for source in sources if source.content.text]


class _SentenceSearch:
    """Finds sentences by their stems. Not cached: its many lists would slow the collector."""

    def __init__(self, sources: Sequence[IndexedSource]) -> None:
        # A text that was retrieved twice counts once.
        firsts: dict[Content, IndexedSource] = {}
        for source in sources:
            firsts.setdefault(source.content, source)
        self._passages = [
            _as_passage((source, sentence))
            for content, source in firsts.items()
            for sentence in content.sentences
        ]
        places: defaultdict[str, list[int]] = defaultdict(list)
        for place, (_, sentence) in enumerate(self._passages):
            for term in sentence.terms:
                places[term].append(place)
        self._places = places

    def holding(self, term: str) -> list[Passage]:
        return [self._passages[place] for place in self._places.get(term, ())]

    def rank(self, terms: frozenset[str]) -> list[Passage]:
        """Rare stems weigh more. Ties go to the shorter sentence, not to the earlier source."""
        scores = self._scores(terms)
        floor = sorted(scores.values())[-_CLOSEST] if len(scores) > _CLOSEST else 0.0
        passages = self._passages
        best = [
            (-score, len((sentence := passages[place].sentence).terms), sentence.text, place)
            for place, score in scores.items()
            if score >= floor
        ]
        return [passages[entry[-1]] for entry in sorted(best)[:_CLOSEST]]

    def _scores(self, terms: frozenset[str]) -> dict[int, float]:
        scores: dict[int, float] = {}
        budget, places = _SENTENCES_SCORED, self._places
        for count, term in sorted([(len(places[term]), term) for term in places.keys() & terms]):
            weight = 1 / math.log2(3 + count)
            if not scores:
                scores = dict.fromkeys(places[term][:budget], weight)
            elif count <= budget:
                for place in places[term]:
                    scores[place] = scores[place] + weight if place in scores else weight
            else:
                for place in scores:
                    scores[place] += weight * (term in self._passages[place].sentence.terms)
            budget -= count
        return scores


def _is_large(sources: Sequence[Source]) -> bool:
    if (size := sum([len(source.text) for source in sources])) > LARGE_EVIDENCE_CHARS:
        return True
    if size * HIGHEST_COST_PER_CHARACTER <= _COSTLIEST_RETRIEVAL:
        return False
    costs = [parsing_cost(source.text) for source in sources]
    # Retrieved chunks are new in each turn, while an agent's results stay in the cache.
    retrieved = [
        cost
        for cost, source in zip(costs, sources, strict=True)
        if source.role is Role.DOCUMENT and not _is_from_tool(source)
    ]
    is_many = sum(retrieved) - max(retrieved, default=0) > _COSTLIEST_RETRIEVAL
    return is_many or max(costs) > _COSTLIEST_SOURCE


def _is_from_tool(source: Source) -> bool:
    return source.tool_call is not None or source.text.startswith("$ ")


def _narrowed(sources: Sequence[Source], about: str | None) -> tuple[dict[int, list[Edit]], bool]:
    """What to leave out of each source, and whether all was searched for all of the answer."""
    if not about or not _is_large(sources):
        return {}, True
    stretches, is_searched = narrow([source.text for source in sources], about)
    cuts = {}
    for position, source in enumerate(sources):
        is_tool = _is_from_tool(source)
        # Lines and definitions can be checked only in a file that is all there.
        name = (path_of(source) or "").rpartition("/")[2]
        is_named = name and name in about
        is_kept_whole = len(source.text) <= _LONGEST_KEPT_WHOLE and (
            is_named
            or (
                stretches[position]
                and (name or is_tool)
                and parsing_cost(source.text) <= _COSTLIEST_SOURCE
            )
        )
        if not is_kept_whole:
            cuts[position] = cuts_around(source.text, stretches[position], with_ends=is_tool)
    return cuts, is_searched


def _naming_lines(source: Source, about: str | None) -> Iterator[str]:
    if source.path:
        yield f"Path: {source.path}"
    # The digits of a random id mean nothing, unless the answer quotes it.
    is_noise = (
        about is not None
        and (random := _RANDOM_ID.match(source.id or ""))
        and random[0] not in about
    )
    if source.id and not source.id.isdigit() and not is_noise:
        yield f"Id: {source.id}"
    for key, value in source.metadata.items():
        if re.split(r"[\W_]", key.lower())[-1] in pooled("figures", "bookkeeping_keys"):
            continue
        # A long list is an embedding, whose numbers would support anything.
        if value is not None and not (
            isinstance(value, list) and len(value) > _LONGEST_METADATA_LIST
        ):
            yield f"{key[:1].upper()}{key[1:]}: {value}"
