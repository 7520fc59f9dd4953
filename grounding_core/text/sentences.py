"""Sentence splitting that keeps offsets, for answers and sources alike."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain
from typing import Any, TypeVar

from grounding_core.text.cues import pooled
from grounding_core.text.spans import Span
from grounding_core.text.words import WORD, only_words, stem, stopwords, terms_of, word_pattern

T = TypeVar("T")

_MARKER = r"\[(?:[\w ^]{0,12}\d[\d, -]{0,20}|[Uu]nverified)\]"
# A stop takes its closing quotes and citation markers with it.
_BOUNDARY = re.compile(
    r"[.!?\n。！？।؟]"
    r"(?:(?<=\n)\n*+|(?<=[。！？।؟])[」』”]?"
    rf"|[.!?]{{0,5}}+[\"'”’»)*_]{{0,4}}+(?: ?{_MARKER}){{0,8}}(?=\s|$))"
)
_WORD_BEFORE = re.compile(r"[^\W\d][\w.]*+$|\d++$")
_NEXT_CHARACTER = re.compile(r"\s{0,8}(.?)")
_INITIALS = re.compile(r"(?:[a-z]\.)+[a-z]")
_LONGEST_ABBREVIATION = 12
_WRAPPED_LINE_LENGTH = 40
_SHORT_SENTENCE = 600
_as_span = partial(tuple.__new__, Span)  # several times quicker than Span(start, end)


class Sentence:
    """A sentence, list item, heading or table row, with its words.

    Attributes:
        text: The sentence as written.
        folded: The same length as `text`, folded, and blank where it is not prose.
        words: The words of `folded`.
        terms: The stems of the content words.
    """

    __slots__ = (
        "_spaced",
        "_stems",
        "_views",
        "_word_spans",
        "end",
        "folded",
        "start",
        "terms",
        "text",
        "words",
    )

    def __init__(self, start: int, text: str, folded: str) -> None:
        self.start = start
        self.end = start + len(text)
        self.text = text
        self.folded = folded
        self._spaced = only_words(folded) if folded.isascii() else ""
        self.words: list[str] = self._spaced.split() if self._spaced else WORD.findall(folded)
        self.terms = terms_of(self.words)
        self._stems: list[str] | None = None
        self._word_spans: list[Span] | None = None
        self._views: dict[object, Any] | None = None

    @property
    def stems(self) -> list[str]:
        """The stem of each word."""
        if self._stems is None:
            self._stems = list(map(stem, self.words))
        return self._stems

    def view(self, reader: Callable[[Sentence, str], T], language: str) -> T:
        """`reader(self, language)`, computed once. Never alter the result."""
        if self._views is None:
            self._views = {}
        if (key := (reader, language)) not in self._views:
            self._views[key] = reader(self, language)
        result: T = self._views[key]
        return result

    def word_span(self, position: int) -> Span:
        """The offsets of one word in the whole text."""
        if not 0 < len(self._spaced) <= _SHORT_SENTENCE:
            return self.word_spans()[position]
        start = self.end - len(self._spaced.split(None, position)[-1])
        return _as_span((start, start + len(self.words[position])))

    def word_spans(self) -> list[Span]:
        """The offsets of each word in the whole text."""
        if self._word_spans is None:
            found, offset = word_pattern(self.folded).finditer(self.folded), self.start
            self._word_spans = [_as_span((offset + at.start(), offset + at.end())) for at in found]
        return self._word_spans

    def __repr__(self) -> str:
        return f"Sentence({self.start}, {self.text!r})"


def split_sentences(text: str, folded: str) -> list[Sentence]:
    """The sentences of a text, given its folded form."""
    return [
        Sentence(start, text[start:end], folded[start:end]) for start, end in sentence_spans(text)
    ]


def sentence_spans(text: str) -> Iterator[Span]:
    """The offsets of each sentence, without the white space around it."""
    start = 0
    for boundary in chain(_BOUNDARY.finditer(text), [None]):
        if boundary is None or _ends_sentence(text, boundary, start):
            end = len(text) if boundary is None else boundary.end()
            if piece := text[start:end].lstrip():
                first = end - len(piece)
                yield _as_span((first, first + len(piece.rstrip())))
            start = end


def _ends_sentence(text: str, boundary: re.Match[str], sentence_start: int) -> bool:
    at, mark = boundary.start(), boundary[0]
    if mark[0] == "\n":
        goes_on = text[at + 1 : at + 3].removeprefix(" ")[:1].islower()
        return not (goes_on and _is_wrapped_line(text, at, sentence_start))
    ending = text[max(at - _LONGEST_ABBREVIATION, 0) : at].rpartition(" ")[2]
    is_plain_word = len(ending) > 1 and ending.isalpha() and ending.lower() not in _shortened()
    if mark[0] not in ".!?" or (mark == "." and is_plain_word):
        return True
    following = _NEXT_CHARACTER.match(text, boundary.end())
    next_character = following[1] if following else ""
    if mark != ".":
        return not next_character.islower()
    word = _WORD_BEFORE.search(text, max(sentence_start, at - len(ending)), at)
    if word is None:
        return True
    if word[0].isdigit():
        numbers_an_item = (
            word.start() - sentence_start < 20 and not text[sentence_start : word.start()].strip()
        )
        return not numbers_an_item and not _is_ordinal(text, word, sentence_start)
    folded = word[0].lower()
    if folded in _abbreviations("always") or (len(folded) == 1 and word[0].isupper()):
        return False
    if _INITIALS.fullmatch(folded) and next_character.isupper():  # "the U.S. Air Force"
        return (
            text[boundary.end() : at + 2 * _LONGEST_ABBREVIATION].lower().split()[0] in stopwords()
        )
    if folded in _abbreviations("unless_capital_follows") or "." in folded:
        return next_character.isupper() or not next_character.isalnum()
    return True


def _is_ordinal(text: str, digits: re.Match[str], sentence_start: int) -> bool:
    """Whether a full stop makes an ordinal, as in the German "am 3. März"."""
    before = text[max(sentence_start, digits.start() - 8) : digits.start()].lower().split()
    return len(digits[0]) <= 2 and bool(before) and before[-1] in _abbreviations("before_ordinal")


def _is_wrapped_line(text: str, at: int, sentence_start: int) -> bool:
    """Whether a line break only wraps a sentence, as in text taken from a PDF."""
    last = text[at - 2 : at].removesuffix(" ")[-1:]
    return (
        at - sentence_start >= _WRAPPED_LINE_LENGTH
        and (last.isalpha() or last == ",")
        and text.count(" ", at - _WRAPPED_LINE_LENGTH, at) >= 4
    )


@cache
def _shortened() -> frozenset[str]:
    return _abbreviations("always") | _abbreviations("unless_capital_follows")


@cache
def _abbreviations(group: str) -> frozenset[str]:
    return frozenset(pooled("abbreviations", group))
