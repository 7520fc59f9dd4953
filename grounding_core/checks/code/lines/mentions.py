"""The lines of files that an answer points at."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from grounding_core.checks.code.paths.mentions import PathMention, Shape, path_mentions
from grounding_core.text.answer import Answer

_RANGE = r"L?(\d{1,9})(?:(?:[-–—]| [-–] | to | through |\.\.)L?(\d{1,9}))?(?![\w%]|\.\d)"
_ONE_RANGE = re.compile(_RANGE)
_SUFFIX = re.compile(rf"`?(?::|#(?=L)|#lines-){_RANGE}(?::\d{{1,4}})?(?:,{_RANGE}){{0,20}}")
_IN_WORDS = re.compile(
    rf"\b(?:[Ll]ines?:? [*~`]{{0,2}}|(?<=[(\[])(?=L\d)){_RANGE}"
    rf"(?:(?:,|, and| and| &) {_RANGE}(?=[,.):;]| and| of| in| &|$)){{0,20}}"
)
_THEN_FILE = re.compile(r"[)*`]{0,2} (?:of|in|from) (?:the )?(?:file )?[`*\[]{0,3}")
_AFTER_FILE = re.compile(
    r"[`*)\]]{0,3}(?: file)?[ ,:(\[—–|-]{1,4}"
    r"(?:(?:at|on|in|around|near|see|starting at) ){0,2}\*{0,2}"
)


@dataclass(frozen=True, slots=True)
class LineMention:
    """A line or a range of lines.

    Attributes:
        file: The file that it is in; when it is `loose`, the last one named before it.
        loose: Whether the answer leaves the file to be understood.
    """

    start: int
    end: int
    first: int
    last: int
    file: PathMention | None
    loose: bool = False


def line_mentions(answer: Answer) -> list[LineMention]:
    """The lines that an answer names, in order. Use it as a view."""
    text = answer.regions.body
    files = [path for path in answer.view(path_mentions) if path.shape is not Shape.FOLDER]
    mentions: list[LineMention] = []
    for file in files:
        if suffix := _SUFFIX.match(text, file.end):
            mentions += _ranges(text, suffix, file, loose=False)
    starts = [file.start for file in files]
    for phrase in _IN_WORDS.finditer(text) if "ine" in text or files else ():
        position = bisect_right(starts, phrase.start())
        before = files[position - 1] if position else None
        after = files[position] if position < len(files) else None
        if after and _THEN_FILE.fullmatch(text, phrase.end(), after.start):
            mentions += _ranges(text, phrase, after, loose=False)
        else:
            tied = before and _AFTER_FILE.fullmatch(text, before.end, phrase.start())
            mentions += _ranges(text, phrase, before, loose=not tied)
    return sorted(mentions, key=lambda mention: mention.start)


def _ranges(
    text: str, phrase: re.Match[str], file: PathMention | None, *, loose: bool
) -> Iterator[LineMention]:
    for number, found in enumerate(_ONE_RANGE.finditer(text, *phrase.span())):
        first, last = int(found[1]), int(found[2] or found[1])
        with_word = number == 0 and phrase[0][0].isalpha()
        start = phrase.start() if with_word else found.start()
        if number and text[start - 1] == ":":  # a column, which is part of the claim before it
            continue
        yield LineMention(start, found.end(), first, max(first, last), file, loose)
