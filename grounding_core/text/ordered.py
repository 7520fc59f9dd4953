"""Look-ups by offset among things that are in the order of their text."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import attrgetter
from typing import TypeVar

from grounding_core.text.spans import Located

V = TypeVar("V", bound=Located)

_START = attrgetter("start")


def within(values: Sequence[V], span: Located, limit: int = 64) -> Sequence[V]:
    """The values that start within a span, up to a limit."""
    first = bisect_left(values, span.start, key=_START)
    last = bisect_left(values, span.end, first, min(first + limit, len(values)), key=_START)
    return values[first:last]


def preceding(values: Sequence[V], offset: int, limit: int) -> Sequence[V]:
    """The last few values that start before an offset."""
    last = bisect_left(values, offset, key=_START)
    return values[max(last - limit, 0) : last]


def holding(values: Sequence[V], offset: int) -> V | None:
    """The value that covers an offset."""
    place = bisect_right(values, offset, key=_START) - 1
    return values[place] if place >= 0 and offset < values[place].end else None
