"""Stretches of text, by offset."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple, Protocol

_OFFSETS = attrgetter("start", "end")


class Located(Protocol):
    """Anything with offsets."""

    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


class Span(NamedTuple):
    """The offsets of `text[start:end]`."""

    start: int
    end: int


class SpanSet:
    """The characters that some spans cover, with look-up in logarithmic time."""

    def __init__(self, spans: Iterable[Located]) -> None:
        self._starts: list[int] = []
        self._ends: list[int] = []
        for start, end in sorted(map(_OFFSETS, spans)):
            if self._ends and start <= self._ends[-1]:
                self._ends[-1] = max(self._ends[-1], end)
            else:
                self._starts.append(start)
                self._ends.append(end)

    def overlaps(self, start: int, end: int) -> bool:
        """Whether any character from start to end is covered."""
        before = bisect_left(self._starts, end) - 1
        return before >= 0 and self._ends[before] > start


def blank_out(text: str, spans: Iterable[Located], filler: str = " ") -> str:
    """The text with spaces in place of the spans, so that offsets still hold."""
    pieces = []
    position = 0
    for start, end in sorted(map(_OFFSETS, spans)):
        if end > position:
            start = max(start, position)
            pieces += [text[position:start], filler * (end - start)]
            position = end
    return "".join(pieces) + text[position:] if pieces else text
