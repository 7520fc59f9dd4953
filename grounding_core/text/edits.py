"""A text with some stretches replaced, and the map between its offsets and the original's."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from operator import itemgetter

from grounding_core.text.spans import Located, Span

Edit = tuple[int, int, str]
"""The offsets of a stretch, and what takes its place."""

_PLACE, _START = itemgetter(0, 1), itemgetter(0)


class Edited:
    """`written` with edits applied, as `text`. Of two edits that overlap, the earlier wins."""

    __slots__ = ("_after", "_before", "text", "written")

    def __init__(self, written: str, edits: Iterable[Edit] = ()) -> None:
        self.written = written
        before: list[Span] = []
        after: list[Span] = []
        pieces: list[str] = []
        position = shift = 0
        for start, end, replacement in sorted(edits, key=_PLACE):
            if start < position:
                continue
            pieces += (written[position:start], replacement)
            position = end
            if len(replacement) != end - start:
                before.append(Span(start, end))
                after.append(Span(start + shift, start + shift + len(replacement)))
                shift += len(replacement) - (end - start)
        self._before, self._after = tuple(before), tuple(after)
        self.text = "".join([*pieces, written[position:]]) if pieces else written

    def to_written(self, span: Located) -> Span:
        """The stretch of the original that a stretch of `text` stands for."""
        return _mapped(span, self._after, self._before)

    def to_text(self, span: Located) -> Span:
        """The stretch of `text` that stands for a stretch of the original."""
        return _mapped(span, self._before, self._after)


def _mapped(span: Located, ours: Sequence[Span], theirs: Sequence[Span]) -> Span:
    """What was removed at either end of a span stays outside it."""
    start, end = span.start, span.end
    if (last := bisect_right(ours, start, key=_START) - 1) >= 0:
        inside = start < ours[last].end
        start = theirs[last].start if inside else start - ours[last].end + theirs[last].end
    if (last := bisect_left(ours, end, key=_START) - 1) >= 0:
        end = max(end - ours[last].end, 0) + theirs[last].end
    return Span(start, max(start, end))
