"""The words around numbers and dates, pooled over all languages: an answer may mix them."""

from __future__ import annotations

import re
from functools import cache

from grounding_core.text.lexicon import any_of, entries_of, languages_of, lexicon
from grounding_core.text.words import LETTER


@cache
def pooled(topic: str, key: str) -> tuple[str, ...]:
    """The phrases of one list in every language."""
    files = (lexicon(topic, language) for language in languages_of(topic))
    return tuple(phrase for lists in files for phrase in entries_of(lists, key))


@cache
def first_words(topic: str, *keys: str) -> frozenset[str]:
    """The word that opens each phrase of some lists: a test far cheaper than a search."""
    return frozenset(phrase.split()[0] for key in keys for phrase in pooled(topic, key))


@cache
def ranked(topic: str, key: str) -> dict[str, int]:
    """Each spelling in an ordered list, such as the months, with its place from 0."""
    return {
        spelling: place
        for language in languages_of(topic)
        for place, spellings in enumerate(lexicon(topic, language).get(key, "").split())
        for spelling in spellings.split("|")
    }


def weekday_name(day: int) -> str:
    """The English name of a weekday, from 0 for Monday."""
    name: str = lexicon("calendar")["weekdays"].split()[day]
    return name.capitalize()


def whole(pattern: str) -> str:
    """A pattern that matches only whole words, in any script."""
    return rf"(?<![{LETTER}])(?:{pattern})(?![{LETTER}])"


@cache
def cue(topic: str, *keys: str) -> re.Pattern[str]:
    """A pattern for any phrase of some lists."""
    return re.compile(whole(any_of(phrase for key in keys for phrase in pooled(topic, key))))
