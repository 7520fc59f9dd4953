"""Line breaks that only wrap a sentence, as in text from a PDF, and their hyphens."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from grounding_core.text.edits import Edit
from grounding_core.text.words import stopwords

_PARAGRAPH = re.compile(r"[^\n]++(?:\n(?![ \t\r]*+\n)[^\n]++)++|[^\n]++")
_LINE = re.compile(r"\S(?:[^\n]*\S)?")
# A list item, a heading, a table's row, a field, or a line of code.
_OPENS_BLOCK = re.compile(
    r"[-*+•#>|`<{}\[\x01]|\(?\w{1,3}[.)] |[\w -]{1,30}+ ?[:=]|.*(?:\||\t|\w,\w+,)"
)
_NO_PROSE = re.compile(r"^#|\||\t|\w,\w+,")
_BROKEN_WORD = re.compile(r"([a-z]{2,20})-$")
_FIRST_WORD = re.compile(r"[a-z]++")
_ENDS_SENTENCE = re.compile(r"[a-z][a-z ]*+\.")
# A hyphen, or a slash with more of a path to come, at which a long address was broken.
_BROKEN_ADDRESS = re.compile(
    r"(?:://|@)[^\s]{1,300}?(?:-|/(?=\r?\n[a-z0-9]++[-/_][a-z0-9]))(\r?\n)(?=[a-z0-9])"
)
_WIDEST = 140
_FEWEST_SPACES = 3
_SEARCHED = 20_000


def address_edits(text: str) -> Iterator[Edit]:
    """Joins the lines of each wrapped web or e-mail address, and keeps its hyphen."""
    for address in _BROKEN_ADDRESS.finditer(text) if "://" in text or "@" in text else ():
        yield (*address.span(1), "")


def wrap_edits(text: str) -> Iterator[Edit]:
    """Joins the lines of each wrapped sentence."""
    for paragraph in _PARAGRAPH.finditer(text) if "\n" in text.strip() else ():
        if "\n" in paragraph[0]:
            yield from _joins(list(_LINE.finditer(text, *paragraph.span())))


def _joins(lines: list[re.Match[str]]) -> Iterator[Edit]:
    breaks = [pair for pair in pairwise(lines) if _may_run_on(pair[0][0], pair[1][0])]
    sure = [len(line[0]) for line, following in breaks if _runs_on(line[0], following[0])]
    for line, following in breaks if sure else ():
        first_word = following[0].partition(" ")[0]
        is_full = len(line[0]) + len(first_word) >= min(sure) and not _both_end_in_figures(
            line[0], following[0]
        )
        if _runs_on(line[0], following[0]) or (is_full and len(line[0]) <= _WIDEST):
            yield _join(line, following)


def _may_run_on(line: str, following: str) -> bool:
    if line.endswith((".", "!", "?", ":", ";", ">", "}", "\x01")) or _OPENS_BLOCK.match(following):
        return False
    ends_in_half = _BROKEN_WORD.search(line[-22:]) or (
        line[-1].isdecimal() and _ENDS_SENTENCE.match(following)
    )
    is_long = line.count(" ") >= _FEWEST_SPACES or bool(ends_in_half)
    return is_long and not _NO_PROSE.search(line)


def _runs_on(line: str, following: str) -> bool:
    if _both_end_in_figures(line, following):
        return False
    return following[0].islower() or line[-1] == "," or line.rpartition(" ")[2] in stopwords()


def _both_end_in_figures(line: str, following: str) -> bool:
    """As two rows of a table do."""
    return all(text.rstrip(")% ")[-1:].isdecimal() for text in (line, following))


def _join(line: re.Match[str], following: re.Match[str]) -> Edit:
    broken, rest = _BROKEN_WORD.search(line[0][-22:]), _FIRST_WORD.match(following[0])
    if not broken or not rest or "@" in line[0].rpartition(" ")[2]:
        return line.end(), following.start(), "" if broken else " "
    # The hyphen is the word's own if the text has it elsewhere, or has each half as a word.
    near = line.string[max(line.end() - _SEARCHED, 0) : line.end() + _SEARCHED]
    is_compound = f"{broken[1]}-{rest[0]}" in near or (
        f" {broken[1]} " in near and broken[1] + rest[0] not in near and len(broken[1]) > 3
    )
    return line.end() - (not is_compound), following.start(), ""
