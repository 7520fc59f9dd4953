"""Finds a reviewer's quote in a text. Only typography, case, emphasis and spacing may differ.

`text.quoting` is too forgiving for an untrusted quoter: an ellipsis there can leave out "not".
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator

from grounding_core.text.spans import Span
from grounding_core.text.words import WORD, fold

# A lone star between two word characters is arithmetic, not emphasis.
_EMPHASIS = r"`++|\*{2,}+|(?<!\w)\*|\*(?!\w)"
_JSON_ESCAPE = r'\\(?:["n]|u[0-9a-f]{4})'
_LAYOUT = re.compile(rf"\s[\s*`]++|[^\S ]|{_EMPHASIS}|{_JSON_ESCAPE}|\u00ad|\.{{3}}|-{{2,3}}")
_REPLACEMENTS = {"...": "…", "--": "-", "---": "-", '\\"': '"', "\\n": " "}
_QUOTE_MARKS = re.compile('["«»]')
_GROUPED_DIGITS = re.compile(r"\d[.,]\d")
_AROUND_QUOTE = " '….,;:!?。"
_PLACES_TRIED = 1_000


class Searchable:
    """A text in the plain form in which quotes are compared, with the way back to its offsets."""

    def __init__(self, text: str) -> None:
        folded = fold(text)
        pieces: list[str] = []
        self._plain_offsets, self._offsets = [0], [0]
        self._replacement_ends: dict[int, int] = {}
        for layout in _LAYOUT.finditer(folded):
            replacement = _replacement(layout[0])
            pieces += [folded[self._offsets[-1] : layout.start()], replacement]
            self._plain_offsets.append(self._plain_offsets[-1] + len(pieces[-2]) + len(replacement))
            self._offsets.append(layout.end())
            if replacement:
                self._replacement_ends[self._plain_offsets[-1]] = layout.end()
        self._plain = _QUOTE_MARKS.sub("'", "".join(pieces) + folded[self._offsets[-1] :])

    def find(self, quote: str) -> Iterator[Span]:
        """Where the quote stands as whole words, with or without the punctuation around it."""
        whole, bare = Searchable(quote)._plain.strip(), plain(quote)
        if not WORD.search(bare):
            return
        lead = whole.index(bare)
        start = -1
        for _ in range(_PLACES_TRIED):
            if (start := self._plain.find(bare, start + 1)) < 0:
                return
            end = start + len(bare)
            if not (self._splits_word(start) or self._splits_word(end)):
                if start >= lead and self._plain.startswith(whole, start - lead):
                    yield self._span(start - lead, start - lead + len(whole))
                else:
                    yield self._span(start, end)

    def _splits_word(self, at: int) -> bool:
        if not 0 < at < len(self._plain):
            return False
        in_number = _GROUPED_DIGITS.search(self._plain, max(at - 2, 0), at + 2)
        return bool(in_number or WORD.fullmatch(self._plain, at - 1, at + 1))

    def _span(self, start: int, end: int) -> Span:
        return Span(self._offset(start), self._replacement_ends.get(end, self._offset(end - 1) + 1))

    def _offset(self, plain_offset: int) -> int:
        piece = bisect_right(self._plain_offsets, plain_offset) - 1
        return self._offsets[piece] + plain_offset - self._plain_offsets[piece]


def plain(text: str) -> str:
    """A text in the form in which quotes are compared, without the punctuation around it."""
    return Searchable(text)._plain.strip(_AROUND_QUOTE)


def _replacement(layout: str) -> str:
    if layout.startswith("\\u"):
        return fold(chr(int(layout[2:], 16)))
    return " " if layout[0].isspace() else _REPLACEMENTS.get(layout, "")
