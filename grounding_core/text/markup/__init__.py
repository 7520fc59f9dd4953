"""Turns an answer or a source into plain text, so that no check has to know about markup.

Each reader yields edits. What carries meaning stays: code in backticks, list markers, table
rows, links, and citations, which all become `[n]`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import chain

from grounding_core.text.edits import Edit, Edited
from grounding_core.text.markdown import find_urls, read_regions
from grounding_core.text.markup.characters import character_edits
from grounding_core.text.markup.citations import marker_edits
from grounding_core.text.markup.fences import holds_prose
from grounding_core.text.markup.html import html_edits
from grounding_core.text.markup.inline import emphasis_edits, heading_edits, is_value
from grounding_core.text.markup.latex import latex_edits
from grounding_core.text.markup.wraps import address_edits, wrap_edits
from grounding_core.text.model_output import self_ratings
from grounding_core.text.spans import Span, blank_out

_Reader = Callable[[str], Iterable[Edit]]

_INLINE: tuple[_Reader, ...] = (html_edits, latex_edits, emphasis_edits)
# Stands for code and addresses while the rest is read. It is neither a space nor a letter.
_HIDDEN = "\x01"


def plain_answer(written: str) -> Edited:
    """An answer as plain text."""
    return _plain(
        written, (marker_edits, _rating_edits, heading_edits, *_INLINE, wrap_edits), is_answer=True
    )


def plain_source(written: str, *, keeps_lines: bool = False) -> Edited:
    """A document as plain text. `keeps_lines` is for a file whose lines may be cited."""
    return _plain(written, (emphasis_edits,) if keeps_lines else (*_INLINE, wrap_edits))


def _rating_edits(text: str) -> Iterable[Edit]:
    """A model's rating of its own confidence says nothing of the sources."""
    return ((start, end, "") for start, end in self_ratings(text))


def _plain(written: str, readers: Iterable[_Reader], *, is_answer: bool = False) -> Edited:
    edits: list[Edit] = list(address_edits(written))
    hidden = find_urls(written)
    if "`" in written or "~~~" in written:
        regions = read_regions(written)
        for block in regions.code_blocks:
            if is_answer and holds_prose(block, written):
                edits += ((block.outer.start, block.start, ""), (block.end, block.outer.end, ""))
            else:
                hidden.append(block.outer)
        for code in regions.inline_code:
            if is_value(code.text):
                edits += ((code.outer.start, code.start, ""), (code.end, code.outer.end, ""))
            else:
                hidden.append(Span(code.start, code.end))
    shown = blank_out(written, hidden, _HIDDEN)
    read = (reader(shown) for reader in readers)
    return Edited(written, chain(edits, *read, character_edits(shown)))
