"""The Markdown regions of an answer that are not plain prose."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from grounding_core.text.spans import Span, blank_out

_THINKING_TAG = re.compile(r"<(/?)(?:think|thinking|reasoning)>", re.IGNORECASE)
_FENCE = re.compile(r"^[ \t>]{0,12}(`{3,}+|~{3,}+)([^\n`]*+)$", re.MULTILINE)
_INLINE_CODE = re.compile(r"(?<!`)(`{1,3}+)(?!`)((?:[^`\n]|(?!\1)`){1,600}+)\1")
URL = re.compile(r"(?<![A-Za-z0-9])(?:(?:https?|ftp)://|www\.)[!#-&(-;=?-\[\]_a-z~¡-ɏ]++")
_LINK_TARGET = re.compile(r"\]\(((?:[^()\s]|\([^()\s]{0,80}+\)){1,600}+)(?: \"[^\"\n]{0,200}\")?\)")
_LINE_MARKER = re.compile(
    r"^[ \t]{0,16}+(?:(?:#{1,6}|[-*+•>]|\*{0,2}\(?\d{1,3}[.)]\*{0,2})[ \t]++)++", re.MULTILINE
)
_CITATION_AT_END = re.compile(r"(?:\[\d{1,3}\]){1,8}$")
_AFTER_URL = ".,;:!?*_»"
_CLOSING_BRACKETS = {")": "(", "]": "["}


@dataclass(frozen=True, slots=True)
class Code:
    """Inline code or a fenced block. The offsets leave out the backticks."""

    start: int
    end: int
    text: str
    language: str = ""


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
    body = blank_out(visible, (outer for outer, _ in fenced))
    body = _LINE_MARKER.sub(lambda marker: " " * len(marker[0]), body)
    inline = list(_INLINE_CODE.finditer(body)) if "`" in body else []
    targets = [Span(*link.span(1)) for link in _LINK_TARGET.finditer(body)]
    urls = find_urls(body)
    return Regions(
        visible=visible,
        body=body,
        prose=blank_out(body, [*(Span(*code.span()) for code in inline), *urls, *targets]),
        code_blocks=[code for _, code in fenced],
        inline_code=[Code(*code.span(2), code[2]) for code in inline],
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


def _fenced_blocks(text: str) -> Iterator[tuple[Span, Code]]:
    opening: re.Match[str] | None = None
    for fence in _FENCE.finditer(text):
        if opening is None:
            opening = fence
        elif fence[1].startswith(opening[1]) and not fence[2].strip():
            yield _block(text, opening, fence.start(), fence.end())
            opening = None
    if opening is not None:
        yield _block(text, opening, len(text), len(text))


def _block(text: str, opening: re.Match[str], code_end: int, end: int) -> tuple[Span, Code]:
    start = min(opening.end() + 1, code_end)
    language = opening[2].strip().partition(" ")[0].lower()
    return Span(opening.start(), end), Code(start, code_end, text[start:code_end], language)
