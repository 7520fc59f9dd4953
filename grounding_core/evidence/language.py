"""The language of the evidence: an answer that translates it shares none of its wording."""

from __future__ import annotations

from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.text.answer import Answer
from grounding_core.text.language import detect_language

_SAMPLE_CHARS = 600


def language_of(content: Content) -> str:
    """The language in which a source starts. Use `content.view(language_of)`."""
    return detect_language((content.text or content.source.text)[:_SAMPLE_CHARS])


def may_translate(answer: Answer, evidence: EvidenceIndex) -> bool:
    """Whether some document is in another language than the answer."""
    return bool(evidence.view(_languages) - {answer.language})


def is_all_english(answer: Answer, evidence: EvidenceIndex) -> bool:
    """Whether no part of a turn is seen to be in another language."""
    return {answer.language, *evidence.view(_languages)} <= {"en"}


def _languages(evidence: EvidenceIndex) -> frozenset[str]:
    return frozenset(document.content.view(language_of) for document in evidence.documents)
