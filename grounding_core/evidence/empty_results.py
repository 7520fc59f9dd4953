"""Turns in which retrieval ran and found nothing, so that no fact has a source."""

from __future__ import annotations

import re

from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.records import key_words
from grounding_core.text.phrases import word_set
from grounding_core.text.words import words_in

_KEY = re.compile(r"""["'][\w -]{1,40}["']:""")
_LONGEST_NOTICE = 300


def found_nothing(evidence: EvidenceIndex) -> bool:
    """Whether every result is empty. With only a prompt, no retrieval may have run."""
    if evidence.earlier_answers or not evidence.readable:
        return False
    if evidence.documents:
        return all(_is_empty_result(source.content) for source in evidence.documents)
    return all(source.position is None for source in evidence.background)


def _is_empty_result(content: Content) -> bool:
    call = content.source.tool_call
    # A tool that acts may succeed in silence.
    if call and word_set("support", "looking_up").isdisjoint(key_words(call.name)):
        return False
    if content.is_excerpt:
        return False
    if len(content.text) > _LONGEST_NOTICE:
        return content.text.isspace()
    return word_set("support", "of_empty_results").issuperset(
        words_in(_KEY.sub("", content.folded))
    )
