"""The yes-or-no and short text fields of the evidence, indexed by the words that name them."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import NamedTuple

from grounding_core.checks.fields.layouts import all_fields
from grounding_core.checks.fields.presence import field_words, singular
from grounding_core.evidence.content import Content
from grounding_core.evidence.records import Field, FieldKind, key_words, read_fields
from grounding_core.evidence.sheets import tables_of
from grounding_core.text.spans import Span, blank_out
from grounding_core.text.words import fold, stopwords, words_in

_QUOTED_KEY = re.compile(r"""["'][\w -]{1,60}+["']: ?[\[{]""")
_AMOUNT = re.compile(r"-?\d+\.\d+|true|false")
_LONGEST_KEY = 60
_LONGEST_VALUE = 60
LONGEST_VALUE_WORDS = 6

Words = tuple[str, ...]


class Name(NamedTuple):
    """How an answer may refer to a key.

    Attributes:
        words: In the singular, without such words as "has" and "allowed".
        inverted: Whether the key denies them, as "no_smoking" does.
    """

    words: Words
    inverted: bool


@dataclass
class Facts:
    """One source's fields.

    Attributes:
        switches: The fields that are true, false or null, by path.
        texts: The fields that hold a short text, by its words.
        paths: Every path of a field.
        valued: The paths at which some field holds a text or a number.
    """

    switches: dict[Words, list[Field]] = field(default_factory=dict)
    texts: dict[Words, list[Field]] = field(default_factory=dict)
    paths: dict[Words, None] = field(default_factory=dict)
    valued: set[Words] = field(default_factory=set)


def read_facts(content: Content) -> Facts:
    """Sort the fields of a source's records, tables and "key: value" lines."""
    facts = Facts()
    for item in content.view(all_fields):
        facts.paths[item.path] = None
        if item.kind is FieldKind.TEXT and len(item.raw) <= _LONGEST_VALUE:
            value = fold(item.value).strip()
            if kind := spelled_kind(value):
                facts.switches.setdefault(item.path, []).append(item._replace(kind=kind))
                continue
            facts.valued.add(item.path)
            if 0 < len(words := words_of(value)) <= LONGEST_VALUE_WORDS:
                facts.texts.setdefault(words, []).append(item)
        elif item.kind in (FieldKind.TRUE, FieldKind.FALSE, FieldKind.NULL):
            facts.switches.setdefault(item.path, []).append(item)
        elif item.kind is FieldKind.NUMBER:
            facts.valued.add(item.path)
            if len(item.raw) > 2 and is_identifier(item):
                facts.texts.setdefault((item.raw,), []).append(item)
    return facts


def is_identifier(item: Field) -> bool:
    """Whether a field says which thing its record is: by its key, or as its first text."""
    words = name_of(item.path).words
    if words and words[-1] in field_words("identifiers"):
        return True
    is_first = item.record.listed and item.record.fields[0] is item
    return is_first and item.kind is FieldKind.TEXT and not _AMOUNT.fullmatch(item.raw)


def words_of(folded: str) -> Words:
    """The words of a folded text."""
    return tuple(words_in(folded))


def free_words(content: Content) -> frozenset[str]:
    """The words of a source outside its keys, in the singular, and each two of them joined."""
    keys = [Span(item.key_start, item.start) for item in content.view(all_fields)]
    if not content.view(read_fields):
        keys += [Span(one.start, one.rows[0].cells[0].start) for one in content.view(tables_of)]
    text = _QUOTED_KEY.sub(" ", blank_out(content.folded, keys)).replace("\\n", " ")
    words = list(map(singular, words_of(text)))
    return frozenset([*words, *map(str.__add__, words, words[1:])])


@lru_cache(maxsize=4096)
def _name_of(key: str) -> Name:
    written = [word for word in key_words(key) if word not in field_words("key_negators")]
    inverted = len(written) < len(key_words(key))
    return Name(tuple(singular(w) for w in written if w not in field_words("carriers")), inverted)


def name_of(path: Words) -> Name:
    """The name of the last key that says what it is about: "pool" for `pool.available`."""
    for key in reversed(path):
        if len(key) <= _LONGEST_KEY and (name := _name_of(key)).words:
            return name
    return Name((), inverted=False)


def names_by_path(paths: dict[Words, None]) -> dict[Words, list[Words]]:
    """Each path's name, and its name without a first word that several keys use as a prefix."""
    keys = {name_of(path[: depth + 1]).words for path in paths for depth in range(len(path))}
    prefixes = Counter(words[0] for words in keys if len(words) > 1)
    names = defaultdict(list)
    for path in paths:
        if words := name_of(path).words:
            names[path].append(words)
            if prefixes[words[0]] > 1 and not stopwords().issuperset(words[1:]):
                names[path].append(words[1:])
    return names


def spelled_kind(folded: str) -> FieldKind | None:
    """The kind that a text such as "yes" or "n/a" stands for."""
    return _spelled_kinds().get(folded)


@cache
def _spelled_kinds() -> dict[str, FieldKind]:
    lists = {
        "yes_values": FieldKind.TRUE,
        "no_values": FieldKind.FALSE,
        "blank_values": FieldKind.NULL,
    }
    return {value: kind for name, kind in lists.items() for value in field_words(name)}
