"""The parts of an answer that tell the reader something."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from grounding_core.text.answer import Answer
from grounding_core.text.asides import Aside, read_asides
from grounding_core.text.markdown import Code
from grounding_core.text.phrases import phrases, word_set
from grounding_core.text.sentences import Sentence
from grounding_core.text.stance import Stance

_DEED = re.compile(r"i(?:'ve| have)? (?:also )?[a-z]{2,20}(?<!e)ed\b")
# "Now I'll ...", "OK, next let me ..."
_WORDS_BEFORE_INTENT = 4


def read_statements(answer: Answer) -> list[Sentence | Code]:
    """The sentences that assert something; failing those, the code or headings in their place."""
    asides = answer.view(read_asides)
    body = [sentence for sentence in answer.sentences if sentence not in asides]
    if body:
        told = [sentence for sentence in body if not _is_only_intent(sentence, answer)]
        of_the_world = [sentence for sentence in told if not _is_about_answering(sentence)]
        return [*(of_the_world or told)]
    if answer.regions.code_blocks:
        return [code for code in answer.regions.code_blocks if code.text.strip()]
    return [*asides] if set(asides.values()) == {Aside.HEADING} else []


def reports_of_agent(parts: Sequence[Sentence | Code], answer: Answer) -> list[Sentence | Code]:
    """What a coding agent reports, without its notes to itself.

    While it still announces next steps it reasons aloud, so only what it says it did counts.
    """
    if any(_announces_a_step(sentence, answer) for sentence in answer.sentences):
        return [part for part in parts if _DEED.match(answer.folded, part.start, part.end)]
    return [part for part in parts if isinstance(part, Code) or not _is_note(part, answer)]


def _announces_a_step(sentence: Sentence, answer: Answer) -> bool:
    return answer.stance_at(sentence.end - 1) is Stance.INTENT and word_set(
        "support", "offering", "en"
    ).isdisjoint(sentence.words)


def _is_note(sentence: Sentence, answer: Answer) -> bool:
    return bool(
        phrases("support", "working_openers", "en").match(sentence.folded)
        or phrases("support", "working_remarks", "en").search(sentence.folded)
        or answer.stance_at(sentence.start) is Stance.GUESS
    )


def _is_about_answering(sentence: Sentence) -> bool:
    """Whether it only weighs how well the sources serve, or sends the reader for more help."""
    if _answering_words().isdisjoint(sentence.words) or any(map(str.isdigit, sentence.words)):
        return False
    return bool(phrases("support", "about_answering", "en").search(sentence.folded))


@cache
def _answering_words() -> frozenset[str]:
    return word_set("support", "answering") | word_set("support", "helper")


def _is_only_intent(sentence: Sentence, answer: Answer) -> bool:
    if answer.stance_at(sentence.end - 1) is not Stance.INTENT:
        return False
    opening = (word.start for word in sentence.word_spans()[:_WORDS_BEFORE_INTENT])
    is_advice = not word_set("support", "advice", "en").isdisjoint(sentence.words[:2])
    return not is_advice and Stance.INTENT in map(answer.stance_at, opening)
