"""The clauses of a sentence: how far a hedge or a denial reaches."""

from __future__ import annotations

import re
from functools import cache

from grounding_core.text.phrases import phrases
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span

_BEFORE_FIRST_WORD = re.compile(r"[\W_]*+")
_COMMA = re.compile(r",\s")
# "The documents, however, do not say": the word joins sentences, not clauses.
_LONGEST_INTERRUPTED_SUBJECT = 4


def clauses(sentence: Sentence, language: str) -> list[Span]:
    """The offsets of each clause within the sentence. Together they cover it."""
    return sentence.view(_read_clauses, language)


def _read_clauses(sentence: Sentence, language: str) -> list[Span]:
    folded = sentence.folded
    starts = [0]
    for joint in _joints(language).finditer(folded):
        if not _only_interrupts(folded, starts[-1], joint):
            starts.append(joint.end() if joint["mark"] else joint.start())
    found = []
    for start, end in zip(starts, [*starts[1:], len(folded)], strict=True):
        conceded = opens_with("concessions", folded, Span(start, end), language)
        if conceded and (comma := _COMMA.search(folded, conceded + 1, end)):
            found.append(Span(start, comma.end()))
            start = comma.end()
        if start < end:
            found.append(Span(start, end))
    return found


def opens_with(name: str, folded: str, clause: Span, language: str) -> int:
    """Where a phrase from a list of the stance file ends, if the clause starts so; else 0."""
    lead = _BEFORE_FIRST_WORD.match(folded, *clause)
    opening = phrases("stance", name, language).match(folded, lead.end() if lead else 0, clause.end)
    return opening.end() if opening else 0


def _only_interrupts(folded: str, clause_start: int, joint: re.Match[str]) -> bool:
    return (
        not joint["mark"]
        and folded.startswith(",", joint.end())
        and folded.count(" ", clause_start, joint.start()) <= _LONGEST_INTERRUPTED_SUBJECT
    )


@cache
def _joints(language: str) -> re.Pattern[str]:
    word = phrases("stance", "clause_breaks", language).pattern
    opener = phrases("stance", "clause_openers", language).pattern
    statement = phrases("stance", "statement_openers", language).pattern
    return re.compile(rf"(?P<mark>;|\s-{{1,2}}\s|,\s(?={opener})|:\s(?={statement}))|{word}")
