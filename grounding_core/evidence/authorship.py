"""Who wrote each piece of evidence, and so what it can support."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cache

from grounding_core.evidence.tools.names import keeps_notes, leaves
from grounding_core.model import Role, Source
from grounding_core.text.lexicon import any_of, lexicon

_SHORTEST_ECHO = 3
_LONGEST_NOTICE = 300
_FEWEST_WORDS_OF_FREE_TEXT = 3
_MOST_NOTES = 200
_RUNS_INTO = re.compile(r"\w ?\Z")
_RUNS_ON = re.compile(r" ?\w")


class Author(Enum):
    """Who wrote a piece of evidence."""

    DOCUMENT = auto()  # a retrieved document or a tool's result: citable, and outranks the rest
    APPLICATION = auto()  # the instructions, or what a write that succeeded made true
    USER = auto()  # supports a value, unless the documents say otherwise
    INDEX = auto()  # an id, a path or metadata: supports a mention of itself, never an amount
    MODEL = auto()  # an earlier answer: supports nothing


_AUTHORS = {
    Role.INSTRUCTIONS: Author.APPLICATION,
    Role.USER: Author.USER,
    Role.EARLIER_ANSWER: Author.MODEL,
}


def author_of(source: Source) -> Author:
    """The author of a source's own text."""
    return _AUTHORS.get(source.role, Author.DOCUMENT)


def echoes_in(sources: Sequence[Source]) -> Iterator[tuple[str, ...]]:
    """For each source, the model's own words that a tool only gave back."""
    notes: list[str] = []
    for source in sources:
        call = source.tool_call
        if call is None:
            yield ()
            continue
        given = (str(value).strip() for _, value in leaves(call.arguments))
        arguments = [text for text in given if len(text) >= _SHORTEST_ECHO]
        if is_notebook := keeps_notes(call):
            arguments = [text for text in arguments if " " in text or text[0].isdigit()]
            notes = [*notes, *arguments][-_MOST_NOTES:]
        elif not _came_to_nothing(source):
            arguments = [text for text in arguments if _is_quoted_back(text, source.text)]
        read_back = (note for note in notes if is_notebook or _is_quoted_back(note, source.text))
        spellings = (form for text in (*arguments, *read_back) for form in _spellings(text))
        yield tuple(dict.fromkeys(form for form in spellings if form in source.text))


def without_echoes(text: str, echoes: Sequence[str]) -> str:
    """The text, blank where it only echoes the model."""
    for echo in sorted(echoes, key=len, reverse=True):
        text = text.replace(echo, " " * len(echo))
    return text


def _spellings(text: str) -> tuple[str, ...]:
    return (
        text,
        text.lower(),
        text.upper(),
        json.dumps(text)[1:-1],
        json.dumps(text, ensure_ascii=False)[1:-1],
        repr(text)[1:-1],
    )


def _is_quoted_back(argument: str, result: str) -> bool:
    """Whether free text comes back whole, and not as words that a document happens to share."""
    is_free_text = len(argument.split()) >= _FEWEST_WORDS_OF_FREE_TEXT
    if " " in argument and argument == result.strip():
        return True
    for form in _spellings(argument) if is_free_text else ():
        if (start := result.find(form)) >= 0:
            runs_into = _RUNS_INTO.search(result, max(start - 2, 0), start)
            runs_on = form[-1] not in ".!?" and _RUNS_ON.match(result, start + len(form))
            return not runs_into and not runs_on
    return False


def _came_to_nothing(source: Source) -> bool:
    failed = source.tool_call is not None and not source.tool_call.succeeded
    return failed or (len(source.text) < _LONGEST_NOTICE and bool(_nothing().match(source.text)))


@cache
def _nothing() -> re.Pattern[str]:
    """One line that tells of an error or of no results, as many tools return instead of raising."""
    notices = any_of(lexicon("actions")["output"]["nothing"])
    return re.compile(
        rf"""(?:\W{{0,4}}error\b(?!["']: ?(?:null|none|false))|.*\b{notices}\b).*$""", re.I
    )
