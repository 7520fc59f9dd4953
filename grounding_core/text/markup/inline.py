"""Markdown within a line: emphasis, backticks around a value, and the numbers of headings."""

from __future__ import annotations

import re
from collections.abc import Iterator

from grounding_core.text.edits import Edit

# CommonMark's own rules would also take apart __init__.py, 2*3*4 and **/*.py.
_EMPHASIS = re.compile(
    r"([*_](?<![A-Za-z0-9*_/\\].)(?:(?<=\*)\*{0,2}+|(?<=_)_{0,2}+))(?![\s/*])(?!\.[a-z])"
    r"((?:[^\n*_]++|\n(?![\n*-])|[*_]){1,40}?)(?<![\s/\\])\1(?![A-Za-z0-9])"
)
_NAME = re.compile(r"[A-Za-z]\w*+")
_ESCAPED = re.compile(r"\\[*_#.~|-]")
_VALUE = re.compile(
    r"(?:[-+~≈<>$€£¥₹]{0,2}|[A-Z]{3} |[A-Z][a-z]{2,8}\.? )(?!0[xob]|\d*\.[a-z])\d[\d,.:/ -]{0,30}+"
    r"(?:[ -]?[A-Za-z%°µ/]{1,12}+){0,3}+(?: \d{4})?"
)
_NUMBERED_HEADING = re.compile(
    r"^#{1,6} [*_]{0,2}((?:\d{1,2}(?:\.\d{1,2}){1,4}\.?|\d{1,2}[.)]) )(?![MBT]r?illion)[A-Z][a-z]",
    re.MULTILINE,
)
_BOLD_HEADING = re.compile(r"^\*\*(?=[^*.!\n]{1,80}+\*\*:?[ \t\r]*+\n\s*+\S)", re.MULTILINE)


def is_value(code: str) -> bool:
    """Whether backticks hold a number, an amount, a date or a time, and so only set it off."""
    return _VALUE.fullmatch(code) is not None and not code.endswith("/")


def emphasis_edits(text: str, start: int = 0, end: int | None = None) -> Iterator[Edit]:
    """Removes the marks of bold and italics, and the backslashes that escape such marks."""
    if end is None and "\\" in text:
        yield from ((mark.start(), mark.start() + 1, "") for mark in _ESCAPED.finditer(text))
    if "*" not in text and "_" not in text:
        return
    for stress in _EMPHASIS.finditer(text, start, len(text) if end is None else end):
        if stress[1][0] == "*" or not _NAME.fullmatch(stress[2]):
            yield from ((*stress.span(1), ""), (stress.end(2), stress.end(), ""))
            if end is None:
                yield from emphasis_edits(text, *stress.span(2))


def heading_edits(text: str) -> Iterator[Edit]:
    """Removes a heading's number, and marks a line that is all bold as a heading."""
    for heading in _NUMBERED_HEADING.finditer(text) if "#" in text else ():
        yield (*heading.span(1), "")
    for heading in _BOLD_HEADING.finditer(text) if "**" in text else ():
        yield (*heading.span(), "# ")
