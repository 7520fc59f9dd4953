"""Patterns for turns of phrase, written as templates in the data files.

A template is literal text, matched on whole folded words, in which:

    {name}   is any entry of the list `name` in the same file
    (a|b)    is either
    [a ]     is optional
    ...      is a few words of anything, or none
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from grounding_core.text.lexicon import any_of, entries_of, lexicon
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


def may_match(words: Sequence[str], topic: str, names: tuple[str, ...], language: str) -> bool:
    """Whether some phrase of some short lists has only these words: far cheaper than a search."""
    by_key_word = _by_key_word(topic, names, language)
    if by_key_word.keys().isdisjoint(words):
        return False
    held = set(words)
    return any(any(map(held.issuperset, by_key_word[word])) for word in by_key_word.keys() & held)


@cache
def _by_key_word(topic: str, names: tuple[str, ...], language: str) -> dict[str, list[list[str]]]:
    lists, common = lexicon(topic, language), stopwords(language)
    found: dict[str, list[list[str]]] = {}
    for template in (template for name in names for template in entries_of(lists, name)):
        for words in map(WORD.findall, _spelled_out(lists, template)):
            key_word = max(words, key=lambda word: (word not in common, len(word)))
            found.setdefault(key_word, []).append(words)
    return found


@cache
def word_set(topic: str, name: str, language: str = "en") -> frozenset[str]:
    """The entries of a list, which its file may write as one string of words."""
    return frozenset(entries_of(lexicon(topic, language), name))


def _spelled_out(lists: dict[str, Any], template: str) -> list[str]:
    choice = _INNERMOST_CHOICE.search(template)
    if choice is None:
        return [template]
    name, either, optional = choice.groups()
    options = entries_of(lists, name) if name else either.split("|") if either else [optional, ""]
    before, after = template[: choice.start()], template[choice.end() :]
    return [text for option in options for text in _spelled_out(lists, before + option + after)]


def _alternatives(lists: dict[str, Any], name: str) -> str:
    entries = entries_of(lists, name)
    literals = [entry for entry in entries if _TEMPLATE_MARKS.isdisjoint(entry)]
    templates = [_translated(lists, entry) for entry in entries if entry not in literals]
    return f"(?:{'|'.join([*templates, any_of(literals)])})"


def _translated(lists: dict[str, Any], template: str) -> str:
    return "".join(
        _alternatives(lists, part[1]) if part[1] else _SYNTAX.get(part[0]) or re.escape(part[0])
        for part in _TEMPLATE_PART.finditer(template)
    )
