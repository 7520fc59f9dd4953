"""Word lists, kept as `data/<topic>/<language>.toml`."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

DATA_FOLDER = Path(__file__).parent.parent / "data"


@cache
def lexicon(topic: str, language: str = "en") -> dict[str, Any]:
    """The word lists for a topic; empty when the language has none. Do not modify them."""
    file = DATA_FOLDER / topic / f"{language}.toml"
    return tomllib.loads(file.read_text(encoding="utf-8")) if file.is_file() else {}


def entries_of(lists: dict[str, Any], name: str) -> list[str]:
    """One list of a file. Given as text, it holds single words."""
    entries = lists.get(name, [])
    return entries.split() if isinstance(entries, str) else list(entries)


@cache
def languages_of(topic: str) -> tuple[str, ...]:
    """The languages in which a topic has word lists."""
    return tuple(sorted(file.stem for file in (DATA_FOLDER / topic).glob("*.toml")))


def any_of(phrases: Iterable[str]) -> str:
    """A pattern for the longest of some literal phrases, forgiving spaces and apostrophes.

    The phrases are merged into a trie, which `re` matches far faster than a flat list.
    """
    trie: dict[str, Any] = {}
    for phrase in phrases:
        node = trie
        for character in phrase:
            node = node.setdefault(character, {})
        node[""] = {}
    return f"(?:{_trie_pattern(trie)})" if trie else "(?!)"


_FORGIVING = {" ": r"\s{1,4}", "'": "['’]"}


def _trie_pattern(node: dict[str, Any]) -> str:
    branches = [
        (_FORGIVING.get(character) or re.escape(character)) + _trie_pattern(rest)
        for character, rest in node.items()
        if character
    ]
    if "" in node:
        return f"(?:{'|'.join(branches)})?" if branches else ""
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"
