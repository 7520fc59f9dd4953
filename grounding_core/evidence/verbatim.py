"""Whether an answer's sentence is copied from the evidence, which then answers for it."""

from __future__ import annotations

from grounding_core.evidence.index import EvidenceIndex
from grounding_core.text.answer import Answer
from grounding_core.text.spans import Located

# Bounds the work, as each search reads all the evidence.
_SEARCHES_PER_ANSWER = 100


def is_copied(answer: Answer, span: Located, evidence: EvidenceIndex) -> bool:
    """Whether a document holds the sentence around a span, word for word."""
    sentence = answer.sentence_at(span.start)
    if sentence is None:
        return False
    text, known = sentence.text.rstrip("."), evidence.view(_searched)
    if text not in known and len(known) < _SEARCHES_PER_ANSWER:
        known[text] = any(_holds(source.content.text, text) for source in evidence.documents)
    return known.get(text, False)


def _searched(_: EvidenceIndex) -> dict[str, bool]:
    return {}


def _holds(document: str, text: str) -> bool:
    at = document.find(text)
    if at < 0:
        return False
    around = (
        document[max(at - 1, 0) : at]
        + document[at + len(text) : at + len(text) + 2].lstrip(".,")[:1]
    )
    return not any(map(str.isdecimal, around))
