"""The evidence that a chat reviewer is shown: all of it, or the most relevant that fits."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, zip_longest

from grounding_core.evidence.index import IndexedSource, Passage
from grounding_core.review.case import Case
from grounding_core.review.premise import Excerpt, densest_part
from grounding_core.text.words import content_terms

Shown = list[tuple[IndexedSource, str]]

_GAP = "\n[...]\n"
# What the prompt spends on enclosing a source.
_CHARS_PER_SOURCE = 60


def select_evidence(
    case: Case, headings: Mapping[IndexedSource, str], max_chars: int
) -> tuple[Shown, str | None]:
    """Each source to show with its text and, when that is not everything, a sentence saying so."""
    sources = list(headings)
    overhead = {source: _CHARS_PER_SOURCE + len(headings[source]) for source in sources}
    size = sum(len(source.content.text) + overhead[source] for source in sources)
    if size <= max_chars and not any(source.content.is_excerpt for source in sources):
        return [(source, source.content.text) for source in sources], None
    chosen: dict[IndexedSource, list[Excerpt]] = {}
    seen: set[Passage] = set()
    room = max_chars
    for passage, terms in _by_relevance(case):
        if passage in seen or passage.source not in headings:
            continue
        seen.add(passage)
        quoted = densest_part(passage, terms)
        cost = (
            len(quoted.text) + len(_GAP) + overhead[passage.source] * (passage.source not in chosen)
        )
        if cost <= room:
            chosen.setdefault(passage.source, []).append(quoted)
            room -= cost
        elif room < 2 * _CHARS_PER_SOURCE:
            break
    total = sum(len(source.content.source.text) for source in sources)
    size = sum(len(quoted.text) for quoted in chain.from_iterable(chosen.values()))
    return [(source, _joined(source, chosen[source])) for source in sources if source in chosen], (
        f"The reviewer saw {size:,} of {total:,} characters of evidence, chosen by relevance; "
        "max_evidence_chars= raises the limit."
    )


def _by_relevance(case: Case) -> Iterator[tuple[Passage, frozenset[str]]]:
    """Each sentence's best passage, then its second best and so on, then what stands near them."""
    evidence = case.context.evidence
    topics = [sentence.terms for sentence in case.context.answer.sentences]
    topics.append(content_terms(case.report.question or ""))
    ranked = ([(passage, terms) for passage in evidence.closest(terms)] for terms in topics)
    best = list(filter(None, chain.from_iterable(zip_longest(*ranked))))
    yield from best
    for passage, terms in best:
        sentences = passage.source.content.sentences
        at = bisect_left(sentences, passage.sentence.start, key=lambda sentence: sentence.start)
        for neighbour in sentences[max(at - 1, 0) : at + 2]:
            yield Passage(passage.source, neighbour), terms
    if not best:  # no word in common, as when the answer is in another language
        for source in case.quotable:
            yield from ((Passage(source, each), frozenset()) for each in source.content.sentences)


def _joined(source: IndexedSource, passages: Sequence[Excerpt]) -> str:
    pieces, end = [], 0
    for passage in sorted(passages, key=lambda passage: passage.start):
        between = source.content.text[end : passage.start]
        pieces += [between[:1] if between.isspace() or not between else _GAP]
        pieces += [source.content.text[passage.start : passage.end]]
        end = passage.end
    return "".join(pieces)
