"""Finds, in a sentence, the keys and values of the evidence's fields."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from grounding_core.checks.fields.facts import (
    LONGEST_VALUE_WORDS,
    Words,
    free_words,
    is_identifier,
    name_of,
    names_by_path,
    read_facts,
)
from grounding_core.checks.fields.presence import field_words, singular
from grounding_core.evidence.index import EvidenceIndex, IndexedSource, with_text
from grounding_core.evidence.records import Field, FieldKind, Record
from grounding_core.model import Evidence, Role
from grounding_core.text.sentences import Sentence
from grounding_core.text.views import lazy
from grounding_core.text.words import stopwords

_LONGEST_KEY_WORDS = 5
_OPENING_LETTERS = 2
_OPPOSITE = {FieldKind.TRUE: FieldKind.FALSE, FieldKind.FALSE: FieldKind.TRUE}


class Fact(NamedTuple):
    """A field in its source."""

    source: IndexedSource
    field: Field

    @property
    def entity(self) -> Record:
        """The thing that the field describes."""
        return self.field.record.entity

    @property
    def kind(self) -> FieldKind:
        """The field's kind, as a statement about its name: `no_smoking: true` is false."""
        kind = self.field.kind
        return _OPPOSITE.get(kind, kind) if name_of(self.field.path).inverted else kind

    def quote(self) -> Evidence:
        """The key and its value, as a claim's evidence."""
        return self.source.quote(self.field.key_start, self.field.pair_end)


@dataclass(eq=False)
class Key:
    """All the fields that go by one name.

    Attributes:
        by_kind: One field for each of true, false and null that occurs.
        by_entity: The same for each thing described.
        only_switches: False when the name is also that of another path, with other values.
        valued: Whether some other thing has a text or a number in the same field.
    """

    paths: set[Words] = field(default_factory=set)
    by_kind: dict[FieldKind, Fact] = field(default_factory=dict)
    by_entity: dict[Record, dict[FieldKind, Fact]] = field(default_factory=dict)
    only_switches: bool = True
    valued: bool = False


@dataclass(eq=False)
class Value:
    """All the fields that hold one text.

    Attributes:
        identified: The things that go by this text.
    """

    by_entity: dict[Record, Fact] = field(default_factory=dict)
    paths: set[Words] = field(default_factory=set)
    identified: list[Record] = field(default_factory=list)


class KeyMention(NamedTuple):
    """The words of a sentence, from `first` up to `after`, that name a key."""

    first: int
    after: int
    key: Key


class ValueMention(NamedTuple):
    """The words of a sentence, from `first` up to `after`, that spell a value."""

    first: int
    after: int
    value: Value


class FactIndex:
    """The fields of all documents and instructions. Use as `evidence.view(FactIndex)`."""

    def __init__(self, evidence: EvidenceIndex) -> None:
        given = (s for s in evidence.background if s.content.source.role is Role.INSTRUCTIONS)
        self._sources = with_text([*evidence.documents, *given])
        self._keys: defaultdict[str, Key] = defaultdict(Key)
        self._values: defaultdict[Words, Value] = defaultdict(Value)
        self._texts: defaultdict[Record, list[Fact]] = defaultdict(list)
        for source in self._sources:
            if source.content.view(read_facts).paths:
                self._add_keys(source)
                self._add_values(source)
        self._key_openings = {name[:_OPENING_LETTERS] for name in self._keys}
        self._value_openings = {words[0] for words in self._values}

    def __bool__(self) -> bool:
        return bool(self._keys)

    def _add_keys(self, source: IndexedSource) -> None:
        facts = source.content.view(read_facts)
        for path, names in names_by_path(facts.paths).items():
            for name in names:
                key = self._keys["".join(name)]
                key.paths.add(path)
                key.only_switches &= path in facts.switches
                key.valued |= path in facts.valued
                for item in facts.switches.get(path, ()):
                    fact = Fact(source, item)
                    kind = fact.kind
                    key.by_kind.setdefault(kind, fact)
                    key.by_entity.setdefault(fact.entity, {}).setdefault(kind, fact)

    def _add_values(self, source: IndexedSource) -> None:
        for words, items in source.content.view(read_facts).texts.items():
            if stopwords().issuperset(words) or field_words("carriers").issuperset(words):
                continue
            value = self._values[words]
            for item in items:
                fact = Fact(source, item)
                value.by_entity.setdefault(fact.entity, fact)
                value.paths.add(item.path)
                self._texts[fact.entity].append(fact)
                if is_identifier(item):
                    value.identified.append(fact.entity)

    def keys_in(self, sentence: Sentence) -> Iterator[KeyMention]:
        """The longest names of keys, however they are split: "Wi-Fi" names `wifi`."""
        words, taken = sentence.words, 0
        for first, word in enumerate(words):
            is_opening = word[:_OPENING_LETTERS] in self._key_openings
            if is_opening and first >= taken and (mention := self._key_at(words, first)):
                taken = mention.after
                yield mention

    def _key_at(self, words: list[str], first: int) -> KeyMention | None:
        carriers = field_words("carriers")
        if words[first] in carriers:
            return None
        name, found = "", None
        for after, word in enumerate(words[first : first + _LONGEST_KEY_WORDS], start=first + 1):
            if word not in carriers:
                name += singular(word)
                if name in self._keys and name not in stopwords():
                    found = KeyMention(first, after, self._keys[name])
        return found

    def values_in(self, sentence: Sentence) -> Iterator[ValueMention]:
        """The longest text values."""
        words, taken = sentence.words, 0
        for first, word in enumerate(words):
            if first >= taken and word in self._value_openings:
                for after in range(min(first + LONGEST_VALUE_WORDS, len(words)), first, -1):
                    if value := self._values.get(tuple(words[first:after])):
                        taken = after
                        yield ValueMention(first, after, value)
                        break

    def texts_of(self, entity: Record) -> list[Fact]:
        """The short texts of one thing."""
        return self._texts.get(entity, [])

    @property
    def only_entity(self) -> Record | None:
        """The one thing that the evidence describes; None if there are several."""
        return next(iter(self._texts)) if len(self._texts) == 1 else None

    def in_free_text(self, words: list[str]) -> bool:
        """Whether the evidence uses some words elsewhere than in a key."""
        named = [singular(word) for word in words if word not in field_words("carriers")]
        return "".join(named) in self._free_words or self._free_words.issuperset(named)

    @lazy
    def _free_words(self) -> frozenset[str]:
        return frozenset().union(*(source.content.view(free_words) for source in self._sources))
