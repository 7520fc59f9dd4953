"""Which words the evidence uses, however it inflects or joins them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache

from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex, with_text
from grounding_core.evidence.records import key_words, read_fields
from grounding_core.model import Role
from grounding_core.text.lexicon import lexicon
from grounding_core.text.views import lazy
from grounding_core.text.words import content_terms, stem

_CAMEL_CASE = re.compile(r"(?<![A-Za-z])[A-Za-z][a-z]{0,30}+(?:[A-Z][a-z]{0,30}+){1,8}+")
_HUMP = re.compile(r"[A-Z](?:(?<=[a-z].)|(?<=[A-Z].)[a-z]{2})")
_AFTER_ESCAPE = re.compile(r"\\[nt](\w{1,40}+)")
_SHARED_PREFIX = 5
_FIRST_UNSPACED = "\u0e00"


class Vocabulary:
    """The content stems of the evidence. Use as `evidence.view(Vocabulary)`.

    Attributes:
        stated: The stems of all that states something.
        asked: The stems of the user's questions, which set the topic but prove nothing.
        of_records: Whether most of the documents' text is records.
    """

    def __init__(self, evidence: EvidenceIndex) -> None:
        documents = [source.content for source in with_text(evidence.documents)]
        self._contents = [source.content for source in with_text(evidence.supporting)]
        self.stated: set[str] = set()
        self.asked: set[str] = set()
        for content in self._contents:
            if content.source.role is Role.USER:
                self._add_message(content)
            else:
                self.stated.update(content.terms, content.view(_hidden_terms))
        in_records = sum(len(one.text) for one in documents if _is_records(one))
        self.of_records = 2 * in_records > sum(len(one.text) for one in documents)

    def _add_message(self, content: Content) -> None:
        for sentence in content.sentences:
            # People leave the question mark off a message of one sentence.
            asks = sentence.text.endswith(("?", "？", "؟")) or len(content.sentences) == 1
            (self.asked if asks else self.stated).update(sentence.terms)

    def has_relative(self, term: str) -> bool:
        """Whether a stated stem means the same, or starts the same, which stemming may miss."""
        if not self.stated.isdisjoint(synonyms_of(term)):
            return True
        return len(term) >= _SHARED_PREFIX and term[:_SHARED_PREFIX] in self._prefixes

    def has_joined(self, first: str, second: str) -> bool:
        """Whether two words are stated as one, or two characters of an unspaced script in turn."""
        if is_character(first) and is_character(second):
            return any(first + second in one.view(_character_pairs) for one in self._contents)
        joined = first + second
        # Stemming a word that nothing starts with would only fill the cache of stems.
        may_be_stated = (
            len(joined) < _SHARED_PREFIX + 3 or joined[:_SHARED_PREFIX] in self._prefixes
        )
        return bool(first and second) and may_be_stated and stem(joined) in self.stated

    @lazy
    def _prefixes(self) -> frozenset[str]:
        return frozenset([term[:_SHARED_PREFIX] for term in self.stated])


def is_character(word: str) -> bool:
    """Whether a word is one character of a script without spaces, and so means little alone."""
    return len(word) == 1 and word >= _FIRST_UNSPACED


def synonyms_of(term: str) -> set[str]:
    """A stem, with those that mean much the same."""
    return _synonyms().get(term) or {term}


@cache
def _synonyms() -> dict[str, set[str]]:
    related: dict[str, set[str]] = {}
    for lines in lexicon("synonyms").values():
        for line in lines.splitlines():
            stems = set(map(stem, line.split()))
            for term in stems:
                related.setdefault(term, set()).update(stems)
    return related


def _is_records(content: Content) -> bool:
    fields = content.view(read_fields)
    return bool(fields) and 2 * (fields[-1].end - fields[0].key_start) > len(content.text)


def _hidden_terms(content: Content) -> frozenset[str]:
    """The stems that plain splitting misses: within camelCase, and after an escaped newline."""
    text = content.text
    is_technical = "{" in text or "=" in text or "(" in text
    if not is_technical or not ("\\" in text or _HUMP.search(text)):
        return frozenset()
    parts: Iterable[str] = (w for name in set(_CAMEL_CASE.findall(text)) for w in key_words(name))
    return frozenset(map(stem, parts)) | content_terms(" ".join(_AFTER_ESCAPE.findall(text)))


def _character_pairs(content: Content) -> frozenset[str]:
    folded = content.folded
    return frozenset() if folded.isascii() else frozenset(map(str.__add__, folded, folded[1:]))
