"""The Markdown regions of an answer that are not plain prose."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from grounding_core.text.spans import Span, blank_out

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_THINKING_TAG = re.compile(r"<(/?)(?:think|thinking|reasoning)>", re.IGNORECASE)
_FENCE_MARK = re.compile(r"```|~~~")
_LINE_END = re.compile(r"\r\n?|\n")
# The parser is slow on hostile text, so it is given a few fences at a time.
_MOST_MARKS_PARSED = 8
_MOST_LINES_PARSED = 200
_LONGEST_LINE_PARSED = 100
_INLINE_CODE = re.compile(r"(?<!`)(`{1,3}+)(?!`)((?:[^`\n]|(?!\1)`){1,600}+)\1")
URL = re.compile(r"(?<![A-Za-z0-9])(?:(?:https?|ftp)://|www\.)[!#-&(-;=?-\[\]_a-z~¡-ɏ]++")
_LINK_TARGET = re.compile(r"\]\(((?:[^()\s]|\([^()\s]{0,80}+\)){1,600}+)(?: \"[^\"\n]{0,200}\")?\)")
_LINE_MARKER = re.compile(
    r"^[ \t]{0,16}+(?:(?:#{1,6}|[-*+•>]|\*{0,2}\(?\d{1,3}[.)]\*{0,2})[ \t]++)++", re.MULTILINE
)
_CITATION_AT_END = re.compile(r"(?:\[\d{1,3}\]){1,8}$")
_NOWHERE = Span(0, 0)
_AFTER_URL = ".,;:!?*_»"
_CLOSING_BRACKETS = {")": "(", "]": "["}


@dataclass(frozen=True, slots=True)
class Code:
    """Inline code or a fenced block. The offsets leave out the backticks; `outer` has them."""

    start: int
    end: int
    text: str
    language: str = ""
    outer: Span = _NOWHERE


@dataclass(frozen=True, slots=True)
class Regions:
    """The regions of an answer.

    Attributes:
        visible: The answer with its thinking blanked out.
        body: `visible` with fenced blocks, and the markers of lists and headings, blanked out.
        prose: `body` with inline code, URLs and link targets blanked out.
    """

    visible: str
    body: str
    prose: str
    code_blocks: list[Code]
    inline_code: list[Code]
    urls: list[Span]
    link_targets: list[Span]


def read_regions(text: str) -> Regions:
    """Find the regions. Every text in the result has the offsets of the original."""
    visible = blank_out(text, _thinking(text)) if "<" in text else text
    fenced = list(_fenced_blocks(visible)) if "```" in visible or "~~~" in visible else []
    body = blank_out(visible, (block.outer for block in fenced))
    body = _LINE_MARKER.sub(lambda marker: " " * len(marker[0]), body)
    inline = list(_INLINE_CODE.finditer(body)) if "`" in body else []
    targets = [Span(*link.span(1)) for link in _LINK_TARGET.finditer(body)]
    urls = find_urls(body)
    return Regions(
        visible=visible,
        body=body,
        prose=blank_out(body, [*(Span(*code.span()) for code in inline), *urls, *targets]),
        code_blocks=fenced,
        inline_code=[Code(*code.span(2), code[2], outer=Span(*code.span())) for code in inline],
        urls=urls,
        link_targets=targets,
    )


def find_urls(text: str) -> list[Span]:
    """The web addresses in a text, without the punctuation that follows them."""
    if "://" not in text and "www." not in text:
        return []
    return [Span(url.start(), url.start() + _url_length(url[0])) for url in URL.finditer(text)]


def _url_length(candidate: str) -> int:
    depth = {"(": 0, "[": 0}
    for position, character in enumerate(candidate):
        if character in depth:
            depth[character] += 1
        elif opening := _CLOSING_BRACKETS.get(character):
            depth[opening] -= 1
            if depth[opening] < 0:
                candidate = candidate[:position]
                break
    uncited = _CITATION_AT_END.sub("", candidate.rstrip(_AFTER_URL))
    return len(uncited.rstrip(_AFTER_URL))


def _thinking(text: str) -> Iterator[Span]:
    opened: int | None = None
    for number, tag in enumerate(_THINKING_TAG.finditer(text)):
        if text[tag.start() - 1 : tag.start()] == "`":
            continue
        if not tag[1]:
            opened = tag.start() if opened is None else opened
        elif opened is not None or number == 0:
            # Some chat templates put the opening tag in the prompt.
            yield Span(opened or 0, tag.end())
            opened = None
    if opened is not None and not text[:opened].strip():
        yield Span(opened, len(text))


@cache
def _block_parser() -> MarkdownIt:
    from markdown_it import MarkdownIt  # slow to import, and most answers have no fence

    # Models indent prose and fences freely, so indentation alone makes no code.
    return MarkdownIt("zero").enable(["fence", "list", "blockquote"]).disable("inline")


def _fenced_blocks(text: str) -> Iterator[Code]:
    starts = [0, *(end.end() for end in _LINE_END.finditer(text)), len(text)]
    lines = [text[start:end].rstrip("\r\n") for start, end in pairwise(starts)]
    marked = [number for number, line in enumerate(lines) if _FENCE_MARK.search(line)]
    place = 0
    while place < len(marked):
        first, fence = _next_fence(lines, marked[place : place + _MOST_MARKS_PARSED])
        place = bisect_right(marked, first)
        if fence is None:
            continue
        # By CommonMark a fence ends with its list item, but models often fail to indent the code.
        while place < len(marked) and not _closes(lines[marked[place]], fence.markup):
            place += 1
        last = marked[place] if place < len(marked) else None
        start, end = starts[first + 1], len(text) if last is None else starts[last]
        opening = starts[first] + lines[first].index(fence.markup)
        outer = Span(opening, end if last is None else end + len(lines[last]))
        yield Code(start, end, text[start:end], fence.info.strip().partition(" ")[0].lower(), outer)
        place += 1


def _next_fence(lines: list[str], marked: list[int]) -> tuple[int, Token | None]:
    """The first fence that opens on one of some lines; failing that, the last line looked at."""
    end = min(marked[-1], marked[0] + _MOST_LINES_PARSED) + 1
    part = "\n".join(line[:_LONGEST_LINE_PARSED] for line in lines[marked[0] : end])
    for token in _block_parser().parse(part):
        if token.type == "fence" and token.map:
            return marked[0] + token.map[0], token
    return end - 1, None


def _closes(line: str, opening: str) -> bool:
    mark = line.strip(" \t>")
    return mark.startswith(opening) and not mark.strip(opening[0])
