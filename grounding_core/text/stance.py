"""Whether a stretch of an answer is asserted, guessed, asked or only mentioned."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache

from grounding_core.text.lexicon import any_of, lexicon
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span


class Stance(Enum):
    """How the answer puts something. Where two apply, the one listed first wins."""

    MARKED_UNVERIFIED = auto()  # "... [unverified]"
    QUESTION = auto()
    ABSENCE = auto()  # "the documents do not mention ..."
    EXAMPLE = auto()  # "suppose you earn ..."
    GUESS = auto()  # "probably ..."
    INTENT = auto()  # "I'll ...", "you could ..."
    ASSERTED = auto()


_GOVERNS_WHOLE_CLAUSE = (Stance.GUESS, Stance.ABSENCE)
_CUED = (Stance.MARKED_UNVERIFIED, Stance.ABSENCE, Stance.EXAMPLE, Stance.GUESS, Stance.INTENT)


def read_stances(sentence: Sentence, language: str) -> Iterator[tuple[Span, Stance]]:
    """The stretches of a sentence that are not plain assertions."""
    whole = Span(sentence.start, sentence.end)
    if sentence.text.rstrip("*_\"”')").endswith(("?", "？", "؟")):
        yield whole, Stance.QUESTION
    cues, clause_break = _patterns(language)
    breaks: list[re.Match[str]] | None = None
    for cue in cues.finditer(sentence.folded):
        stance = Stance[str(cue.lastgroup)]
        if stance is Stance.MARKED_UNVERIFIED:
            yield whole, stance
            continue
        if breaks is None:
            breaks = list(clause_break.finditer(sentence.folded))
        start = cue.start()
        if stance in _GOVERNS_WHOLE_CLAUSE:
            start = max((mark.end() for mark in breaks if mark.end() <= start), default=0)
        ends = (mark.start() for mark in breaks if mark.start() >= cue.end())
        yield Span(whole.start + start, whole.start + next(ends, len(sentence.text))), stance


@cache
def _patterns(language: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    words = lexicon("stance", language) or lexicon("stance")
    groups = (f"(?P<{stance.name}>{any_of(words[stance.name.lower()])})" for stance in _CUED)
    return (
        re.compile(rf"(?<!\w)(?:{'|'.join(groups)})(?!\w)"),
        re.compile(rf";|\b{any_of(words['clause_breaks'])}\b"),
    )
