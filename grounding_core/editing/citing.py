"""Ties each supported sentence of an answer to the sources that support it."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cache
from typing import TypeAlias

from grounding_core.editing.outline import outline
from grounding_core.model import Claim, Evidence, Frozen, JsonObject, Role, Source, Stage, Status
from grounding_core.text.spans import SpanSet
from grounding_core.text.words import content_terms

_CITING_KINDS = ("citation", "tool_citation")
_CLOSING = re.compile(r"(?:[.!?:;。！？]++|[ \t]++\||\|)\Z")


class Citation(Frozen):
    """A sentence or row of the answer, and a source that supports it.

    Attributes:
        text: Always `answer[start:end]`.
        label: The label that the model saw, or else the source's number among the documents.
        evidence: The passage, with its source's id and its place in `Report.sources`.
        metadata: The source's.
    """

    text: str
    start: int
    end: int
    label: str
    evidence: Evidence
    metadata: JsonObject


Marker: TypeAlias = str | Callable[[Citation], str]
"""A function, or a template that may name `{label}`, `{id}` and keys of the source's metadata."""


def find_citations(
    answer: str, claims: Sequence[Claim], sources: Sequence[Source]
) -> Iterator[Citation]:
    """A citation for each sentence or row that has no flag, and that one source mostly holds."""
    citable = [n for n, s in enumerate(sources) if s.role in (Role.DOCUMENT, Role.TOOL_RESULT)]
    labels = {at: sources[at].label or str(number) for number, at in enumerate(citable, start=1)}
    if any(sources[at].label for at in citable):  # a number might be another source's label
        labels = {at: label for at, label in labels.items() if sources[at].label}
    flagged = SpanSet(claim for claim in claims if claim.status is not Status.SUPPORTED)
    claims = sorted(claims, key=lambda claim: claim.end)
    ends = [claim.end for claim in claims]
    terms_of_source = cache(lambda at: content_terms(sources[at].text))
    for unit in outline(answer).units():
        is_statement = unit.kind in ("sentence", "tr") and not unit.leads_in(answer)
        if not is_statement or flagged.overlaps(unit.start, unit.end):
            continue
        text = answer[unit.start : unit.end]
        within = claims[bisect_left(ends, unit.start + 1) : bisect_left(ends, unit.end + 1)]
        quote = _best_quote(text, within, labels, terms_of_source)
        if quote and (at := quote.source_index) is not None:
            yield Citation(
                text=text,
                start=unit.start,
                end=unit.end,
                label=labels[at],
                evidence=quote,
                metadata=sources[at].metadata,
            )


def _best_quote(
    text: str,
    claims: Sequence[Claim],
    citable: Container[int],
    terms_of_source: Callable[[int], frozenset[str]],
) -> Evidence | None:
    """The claims' quote from the source that holds most of a sentence, if that is over half."""
    terms = content_terms(text)
    held: defaultdict[int, set[str]] = defaultdict(set)
    quotes: list[tuple[int, Evidence]] = []
    for claim in claims:
        for quote in claim.evidence:
            if (at := quote.source_index) is not None and at in citable:
                quotes.append((at, quote))
                # A rule has matched its value, however the source spells it.
                matched = claim.text if claim.stage is Stage.RULE else ""
                held[at] |= terms & (terms_of_source(at) | content_terms(f"{quote.text} {matched}"))
    fitting = [(at, quote) for at, quote in quotes if 2 * len(held[at]) > max(len(terms), 2)]
    if not fitting:
        return None
    return max(fitting, key=lambda q: (len(held[q[0]]), len(terms & content_terms(q[1].text))))[1]


def with_markers(
    answer: str, citations: Sequence[Citation], claims: Sequence[Claim], marker: Marker
) -> str:
    """The answer with a marker before the stop of each sentence that does not cite already."""
    cited = SpanSet(claim for claim in claims if claim.kind in _CITING_KINDS)
    pieces, position = [], 0
    for citation in citations:
        if not cited.overlaps(citation.start, citation.end):
            closing = _CLOSING.search(citation.text[-8:])
            at = citation.end - (len(closing[0]) if closing else 0)
            pieces += [answer[position:at], " " * (at > position), _written(citation, marker)]
            position = at
    return "".join(pieces) + answer[position:]


def _written(citation: Citation, marker: Marker) -> str:
    if callable(marker):
        return marker(citation)
    own = {"label": citation.label, "id": citation.evidence.source_id}
    # Some sources lack a key that others have, and their label is then the next best name.
    return marker.format_map(defaultdict(lambda: citation.label, citation.metadata | own))
