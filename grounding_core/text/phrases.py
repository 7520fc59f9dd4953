"""Patterns for turns of phrase, written as templates in the data files.

A template is literal text, matched on whole folded words, in which:

    {name}   is any entry of the list `name` in the same file
    (a|b)    is either
    [a ]     is optional
    ...      is a few words of anything, or none
"""

from __future__ import annotations

import re
from functools import cache
from typing import Any

from grounding_core.text.lexicon import any_of, lexicon
from grounding_core.text.words import WORD, stopwords

_TEMPLATE_PART = re.compile(r"\{(\w+)\}|\.\.\. |.")
_INNERMOST_CHOICE = re.compile(r"\{(\w+)\}|\(([^()\[\]{]*)\)|\[([^()\[\]{]*)\]")
_SYNTAX = {
    "(": "(?:",
    "|": "|",
    ")": ")",
    "[": "(?:",
    "]": ")?",
    "... ": r"(?:[^;]{1,80}?(?<!\w))??",
    " ": r"[\s*_]{1,200}+",  # emphasis, and inline code blanked out
}
_TEMPLATE_MARKS = frozenset("{([.")


@cache
def phrases(topic: str, name: str, language: str = "en") -> re.Pattern[str]:
    """The pattern for a list of templates. It matches nothing where there is no such list."""
    return re.compile(rf"(?<![^\W_]){_alternatives(lexicon(topic, language), name)}(?![^\W_])")


@cache
def key_words(topic: str, names: tuple[str, ...], language: str = "en") -> frozenset[str]:
    """Words of which every match of some short lists has one: a test far cheaper than a search."""
    lists = lexicon(topic, language)
    common = stopwords(language)
    return frozenset(
        max(WORD.findall(phrase), key=lambda word: (word not in common, len(word)))
        for name in names
        for template in _entries(lists, name)
        for phrase in _spelled_out(lists, template)
    )


@cache
def word_set(topic: str, name: str, language: str = "en") -> frozenset[str]:
    """A list that its file writes as one string of words."""
    return frozenset(lexicon(topic, language).get(name, "").split())


def _entries(lists: dict[str, Any], name: str) -> list[str]:
    entries = lists.get(name, [])
    return entries.split() if isinstance(entries, str) else list(entries)


def _spelled_out(lists: dict[str, Any], template: str) -> list[str]:
    choice = _INNERMOST_CHOICE.search(template)
    if choice is None:
        return [template]
    name, either, optional = choice.groups()
    options = _entries(lists, name) if name else either.split("|") if either else [optional, ""]
    before, after = template[: choice.start()], template[choice.end() :]
    return [text for option in options for text in _spelled_out(lists, before + option + after)]


def _alternatives(lists: dict[str, Any], name: str) -> str:
    entries = _entries(lists, name)
    literals = [entry for entry in entries if _TEMPLATE_MARKS.isdisjoint(entry)]
    templates = [_translated(lists, entry) for entry in entries if entry not in literals]
    return f"(?:{'|'.join([*templates, any_of(literals)])})"


def _translated(lists: dict[str, Any], template: str) -> str:
    return "".join(
        _alternatives(lists, part[1]) if part[1] else _SYNTAX.get(part[0]) or re.escape(part[0])
        for part in _TEMPLATE_PART.finditer(template)
    )
