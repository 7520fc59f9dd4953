"""`finditer` for patterns that can start in few places.

`re` takes ten times as long to pass over a character as `bytes.translate` and `find` do, so these
find the places first, and try the pattern only there.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from grounding_core.text.lexicon import any_of
from grounding_core.text.words import only_letters

# Encoding turns what is not ASCII into "?", and that may be a digit too.
_DIGITS_MARKED = bytes(c in b"0123456789?" for c in range(256))
_FEWEST_CHARS_PER_DIGIT = 12


def at_digits(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """The matches of a pattern that starts with a digit, or with a character that is not ASCII."""
    marks = text.encode("ascii", "replace").translate(_DIGITS_MARKED)
    if marks.count(1) * _FEWEST_CHARS_PER_DIGIT > len(marks):
        yield from pattern.finditer(text)
        return
    end = 0
    while (start := marks.find(1, end)) >= 0:
        if match := pattern.match(text, start):
            yield match
        end = match.end() if match else start + 1


class Openings:
    """The ways in which the matches of a pattern start, each of them at the start of a word."""

    def __init__(self, phrases: Iterable[str]) -> None:
        words = (only_letters(phrase).partition(" ")[0] for phrase in phrases if phrase.isascii())
        self._opening = re.compile(f" {any_of(words)}")

    def find(self, pattern: re.Pattern[str], folded: str) -> Iterator[re.Match[str]]:
        """The matches of the pattern."""
        if not folded.isascii():
            yield from pattern.finditer(folded)
            return
        end = 0
        for opening in self._opening.finditer(f" {only_letters(folded)}"):
            if opening.start() >= end and (match := pattern.match(folded, opening.start())):
                yield match
                end = match.end()
