"""Finds a quotation in a text, forgiving what an honest quoter may change."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left
from itertools import accumulate

from grounding_core.text.spans import Span
from grounding_core.text.views import lazy
from grounding_core.text.words import WORD, fold

_OMISSION = re.compile(r"…|\.(?: ?\.){2,5}|\[[^\[\]]{0,60}+\]")
# Escapes stand in sources that are JSON or Python reprs.
_ESCAPED_SPACE_OR_MARK = re.compile(r"\\(?:[nrt]|u20[0-6][0-9a-f]|[ux]0{0,2}a0)")
_ESCAPED_LETTER = re.compile(r"\\u([0-9a-f]{4})")
_NUMBER = r"\d++(?:[.,]\d++)*+"
_ASCII_TOKEN = re.compile(rf"{_NUMBER}|[a-z]++|\\u[0-9a-f]{{4}}")
# Compiled on first use: classes this wide would slow the first check.
_TOKEN = rf"{_NUMBER}|\\u[0-9a-f]{{4}}|{WORD.pattern}"
_LONGEST_OMISSION = 1_500
_PLACES_TRIED = 200


class QuoteFinder:
    """A text prepared for looking up quotations.

    Letter case, punctuation, white space, Markdown emphasis and JSON escapes are ignored. An
    ellipsis or a [bracketed note] stands for omitted text. Words and numbers must be whole.
    """

    def __init__(self, text: str) -> None:
        self._text = _plain(text)
        tokens = _tokens(self._text)
        self._letters = "".join(tokens)
        self._boundaries = [0, *accumulate(map(len, tokens))]

    def find(self, quote: str) -> Span | None:
        """Where the text has the quotation, from its first word to its last."""
        parts = ["".join(_tokens(_plain(part))) for part in _OMISSION.split(quote)]
        whole = "".join(_tokens(_plain(quote)))
        parts = [part for part in parts if part]
        found = self._chain([whole]) if whole else None
        if found is None and parts and parts != [whole]:
            found = self._chain(parts)
        if found is None:
            return None
        first, after_last = (bisect_left(self._boundaries, offset) for offset in found)
        return Span(self._spans[first][0], self._spans[after_last - 1][1])

    def _chain(self, parts: list[str]) -> Span | None:
        """The parts in order, each close behind the one before."""
        start = -1
        for _ in range(_PLACES_TRIED):
            start = self._next(parts[0], start + 1, len(self._letters))
            if start < 0:
                break
            end = start + len(parts[0])
            for part in parts[1:]:
                at = self._next(part, end, end + _LONGEST_OMISSION + len(part))
                if at < 0:
                    break
                end = at + len(part)
            else:
                return Span(start, end)
        return None

    def _next(self, part: str, start: int, end: int) -> int:
        for _ in range(_PLACES_TRIED):
            at = self._letters.find(part, start, end)
            if at < 0 or (self._is_boundary(at) and self._is_boundary(at + len(part))):
                return at
            start = at + 1
        return -1

    def _is_boundary(self, offset: int) -> bool:
        return self._boundaries[bisect_left(self._boundaries, offset)] == offset

    @lazy
    def _spans(self) -> list[tuple[int, int]]:
        return [token.span() for token in _token_pattern(self._text).finditer(self._text)]


def _plain(text: str) -> str:
    """The folded text, at the same offsets, with apostrophes and escaped marks as spaces."""
    plain = fold(text).replace("'", " ")
    if "\\" in plain:
        plain = _ESCAPED_SPACE_OR_MARK.sub(lambda escape: " " * len(escape[0]), plain)
    return plain


def _token_pattern(plain: str) -> re.Pattern[str]:
    return _ASCII_TOKEN if plain.isascii() else re.compile(_TOKEN)


def _tokens(plain: str) -> list[str]:
    tokens: list[str] = _token_pattern(plain).findall(plain)
    if plain.isascii() and "\\u" not in plain:
        return tokens
    return [token if token.isascii() and token[0] != "\\" else _normal(token) for token in tokens]


def _normal(token: str) -> str:
    decoded = _ESCAPED_LETTER.sub(lambda escape: chr(int(escape[1], 16)), token)
    return unicodedata.normalize("NFKD", decoded).casefold()
