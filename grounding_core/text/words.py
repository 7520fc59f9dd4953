"""Words and their stems, in any script."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterable
from functools import cache
from itertools import filterfalse
from string import ascii_lowercase, digits

import Stemmer

from grounding_core.text.lexicon import lexicon

# `\b` fails in Indic scripts, whose vowel signs are not `\w`, and in those without spaces.
LETTER = "a-zß-öø-ɏа-я\u0900-\u0963"
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# `\w` leaves out combining marks, and would cut Indic and Arabic words at each vowel sign.
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[{_MARKS}])"
WORD = re.compile(rf"[{_UNSPACED}]|{_LETTER}++(?:'{_LETTER}++)*+")
_ASCII_WORD = re.compile(r"[a-z0-9]++(?:'[a-z0-9]++)*+")

_WORDS_KEPT = bytes(c if chr(c) in f"{ascii_lowercase}{digits}'" else 32 for c in range(256))
_LETTERS_KEPT = bytes(c if chr(c) in ascii_lowercase else 32 for c in range(256))
_LOOSE_APOSTROPHE = re.compile(r"'(?:(?![a-z0-9])|(?<![a-z0-9]'))")

_TYPOGRAPHY = str.maketrans(
    "‘’‚′“”„‟‐‑‒–—−\u00a0\u2009\u202f\u200b\u200e\u200f\ufeffİ",
    "''''\"\"\"\"------       i",
)
_TYPOGRAPHIC = re.compile(f"[{''.join(map(chr, _TYPOGRAPHY))}]")
_STEM_CACHE_WORDS = 50_000
_LONGEST_CACHED_WORD = 40


def fold(text: str) -> str:
    """Lower case with plain quotes, dashes and spaces. Offsets into the text still hold."""
    if not text.isascii():
        text = _TYPOGRAPHIC.sub(lambda match: match[0].translate(_TYPOGRAPHY), text)
    return text.lower()


def word_pattern(folded: str) -> re.Pattern[str]:
    """The fastest pattern that finds the words of a folded text."""
    return _ASCII_WORD if folded.isascii() else WORD


def only_words(folded: str) -> str:
    """An ASCII text with spaces for all but its words. Splitting it is faster than a pattern."""
    spaced = folded.encode().translate(_WORDS_KEPT).decode()
    return _LOOSE_APOSTROPHE.sub(" ", spaced) if "'" in spaced else spaced


def only_letters(folded: str) -> str:
    """An ASCII text with spaces for all but its letters."""
    return folded.encode().translate(_LETTERS_KEPT).decode()


def words_in(folded: str) -> list[str]:
    """The words of a folded text."""
    return only_words(folded).split() if folded.isascii() else WORD.findall(folded)


class _ThreadsStemmer(threading.local):
    """A stemmer keeps state while it works, so threads cannot share one."""

    def __init__(self) -> None:
        self.stem = Stemmer.Stemmer("english", 0).stemWord


class _Stems(dict[str, str]):
    def __init__(self) -> None:
        self._own = _ThreadsStemmer()

    def __missing__(self, word: str) -> str:
        if len(word) > _LONGEST_CACHED_WORD:
            return word
        if len(self) >= _STEM_CACHE_WORDS:
            self.clear()
        try:
            stemmed: str = self._own.stem(word)
        except UnicodeEncodeError:  # a lone surrogate
            stemmed = word
        self[word] = stemmed
        return stemmed


stem = _Stems().__getitem__
"""The English stem of a folded word."""


@cache
def stopwords(language: str = "en") -> frozenset[str]:
    """The words of a language that carry no content."""
    return frozenset(lexicon("stopwords", language).get("words", "").split())


def content_terms(text: str) -> frozenset[str]:
    """The stems of a text's content words."""
    return terms_of(words_in(fold(text)))


def terms_of(words: Iterable[str]) -> frozenset[str]:
    """The stems of the content words among some folded words."""
    return frozenset(map(stem, filterfalse(stopwords().__contains__, words)))
