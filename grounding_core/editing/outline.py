"""An answer as written, in the parts that can be dropped, cited or released on their own."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from grounding_core.text.sentences import sentence_spans

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_LINE_END = re.compile(r"\r\n?|\n")
_THINKING = re.compile(r"\s*+<(think|thinking|reasoning)>.*?</\1>", re.IGNORECASE | re.DOTALL)
_JSON = re.compile(r'\s*+(?:\[\s*+)?(?:\{\s*+"|\[\s*+")')
_FIRST_MARGIN = re.compile(r"[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]++[ \t>]*+)*+")
_MARGIN = re.compile(r"(?<=\n)[ \t>]++")
_MARKER = (
    r"\[[^\n\]]{0,80}+\](?:\]|\([^\s)]{0,600}+\))?(?! [a-z])|【[^\n】]{0,80}+】|\([^\n()]{0,60}\d\)"
    r"|<(?:sup|cite)\b[^\n]{0,200}?(?:/>|</(?:sup|cite)>)|\{\{[^\n}]{0,80}+\}\}|##\d++\$\$"
    r"|\ue200[^\n\ue201]{0,200}+\ue201|[¹²³⁴⁵⁶⁷⁸⁹⁰]"
    r"|[\[【(<{#\ue200][^\n.]{0,80}+\Z"  # one that may still be arriving
)
_CITED_STOP = re.compile(rf"([.!?。！？])[\"'”’)*_]{{0,4}}+(?: ?(?:{_MARKER})){{1,20}}+")
# What is left open at the end of the text counts as closed there, since more may be coming.
_ENCLOSED = re.compile(
    r"(?:\$\$|\\\[)(?:(?!\$\$|\\[\[\]])(?s:.)){1,2000}+(?:\$\$|\\\]|\Z)"
    r"|(?<![^\W_])(\*{1,3}+|_{1,2}+|~~|`++|\")(?=\S).{1,600}?(?:\1|\Z)"
    r"|\([^\n()]{1,600}+(?:\)|\Z)|\[[^\n\[\]]{1,600}+(?:\]|\Z)|“[^\n“”]{1,600}+(?:”|\Z)"
    r"|<([a-z]++)[^\n<>]{0,200}+>.{0,600}?(?:</\2>|\Z)"
)
_INNER_STOP = re.compile(r"[.!?。！？](?![\"'”’»)\]*_~`]*+\Z)|\n")
_SOFT_WRAP = re.compile(r"(?<=[a-z,]) ?\n(?= *+[a-z$€£])")
_LEADS_IN = re.compile(r"(?:[:：][*_]{0,3}|\A(\*\*|__)[^*\n]{0,80}[^*\n.!]\1|\A\|.*)\Z")


@dataclass(eq=False, slots=True)
class Part:
    """A block of Markdown, or a sentence of a paragraph. It ends with its last character.

    Attributes:
        kind: "sentence", or markdown-it's name, such as "list_item", "tr" or "fence".
        level: For a heading, 1 to 6.
    """

    kind: str
    start: int
    end: int
    level: int = 0
    parts: list[Part] = field(default_factory=list)

    def units(self) -> Iterator[Part]:
        """The sentences, rows, headings and fences within it, in order."""
        for part in self.parts:
            yield from part.units() if part.parts else (part,)

    def leads_in(self, text: str) -> bool:
        """Whether it only makes sense with what follows, as a heading or a table's header does."""
        if self.kind == "sentence":
            return _LEADS_IN.search(text[self.start : self.end]) is not None
        return self.kind in ("heading", "header", "hr")


def outline(text: str) -> Part:
    """The parts of an answer. Its reasoning is in none of them, and JSON is all one."""
    thinking = _THINKING.match(text)
    start, end = thinking.end() if thinking else 0, len(text.rstrip())
    opened = [Part("answer", start, end)]
    if _JSON.match(text, start):
        return Part("answer", start, end, parts=[Part("json", start, end)])
    lines = [start, *(at.end() for at in _LINE_END.finditer(text, start)), len(text)]
    for token in _parser().parse(text[start:]):
        kind = token.type.removesuffix("_open").removesuffix("_close")
        if kind in ("inline", "thead", "tbody", "th", "td"):
            continue
        if token.nesting < 0 or token.map is None:
            closed = opened.pop()
            closed.end = closed.parts[-1].end if closed.parts else closed.end
            continue
        first, last = (lines[line] for line in token.map)
        part = Part(kind, first, first + len(text[first:last].rstrip()))
        if kind == "paragraph":
            part.parts = list(_sentences(text, part))
        elif kind == "heading":
            part.level = int(token.tag[1])
        elif kind == "tr" and not opened[-1].parts:
            part = Part(
                "header", first, len(text[first : lines[token.map[1] + 1]].rstrip()) + first
            )
        opened[-1].parts.append(part)
        if token.nesting:
            opened.append(part)
    return opened[0]


def _sentences(text: str, paragraph: Part) -> Iterator[Part]:
    """No sentence ends within quotes, brackets or emphasis, or before its citation."""
    margin = _FIRST_MARGIN.match(text, paragraph.start, paragraph.end)
    start = margin.end() if margin else paragraph.start
    body = _MARGIN.sub(lambda margin: " " * len(margin[0]), text[start : paragraph.end])
    body = _SOFT_WRAP.sub(lambda wrap: " " * len(wrap[0]), body)
    body = _CITED_STOP.sub(lambda cited: cited[1].rjust(len(cited[0]), "x"), body)
    body = _ENCLOSED.sub(lambda enclosed: _INNER_STOP.sub("x", enclosed[0]), body)
    for first, last in sentence_spans(body):
        yield Part("sentence", start + first, start + last)


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt  # slow to import

    return (
        MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "reference"])
    )
