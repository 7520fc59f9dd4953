"""Cuts documents into the passages that are retrieved and asked about."""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from grounding_core import Source
from grounding_core.model import Frozen
from grounding_core.text.sentences import sentence_spans

_MARKDOWN_HEADING = re.compile(r"#{1,6}\s+(.+)")
_TITLE = re.compile(r"[A-Z][^.,:;$%|]{1,68}[^\d.,:;$%|]")
_WORKED_EXAMPLE = re.compile(r"Example(?: \d{1,2})?[.:—]")
_LIST_ITEM = re.compile(r"[-*•□|]|\d{1,2}[.)]\s")
_CONTROL = re.compile(r"\x1b\[[0-9;]{0,20}m|[\x00-\x08\x0e-\x1f\x7f]")
_SHORTEST_WRAPPED_LINE = 60
# A title that recurs more often than this is a page header.
_MOST_TITLE_REPEATS = 5


class Passage(Frozen):
    """A few sentences of a document, one a line, and the heading that they stand under.

    Attributes:
        example: Whether it is part of a worked example, whose values hold only inside its story.
    """

    id: str
    heading: str = ""
    body: str
    example: bool = False

    @property
    def text(self) -> str:
        """The passage as a model is shown it."""
        return f"{self.heading}\n{self.body}" if self.heading else self.body

    def as_source(self) -> Source:
        return Source(id=self.id, text=self.text)


def split_passages(documents: Iterable[Source], max_chars: int) -> list[Passage]:
    """The passages of some documents. No body is longer than `max_chars`."""
    passages = []
    for document in documents:
        bodies = (
            (heading, body, example)
            for heading, lines in _sections(document.text)
            for example, paragraphs in groupby(_paragraphs(lines), key=_is_example)
            for body in _packed(_sentences(paragraphs, max_chars), max_chars)
        )
        passages += [
            Passage(id=f"{document.id}#{number}", heading=heading, body=body, example=example)
            for number, (heading, body, example) in enumerate(bodies, start=1)
        ]
    return passages


def _sections(text: str) -> Iterator[tuple[str, list[str]]]:
    lines = [" ".join(_CONTROL.sub("", line).split()) for line in text.splitlines()]
    marked = any(map(_MARKDOWN_HEADING.fullmatch, lines))
    repeats = Counter(lines)
    heading = ""
    section: list[str] = []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        title = _markdown_title(line) if marked else _plain_title(line, following)
        if title and (marked or repeats[line] <= _MOST_TITLE_REPEATS):
            yield heading, section
            heading, section = title, []
        else:
            section.append(line)
    yield heading, section


def _markdown_title(line: str) -> str | None:
    match = _MARKDOWN_HEADING.fullmatch(line)
    return match[1] if match else None


def _plain_title(line: str, following: str) -> str | None:
    opens_paragraph = len(following) >= _SHORTEST_WRAPPED_LINE and following[0].isupper()
    capitalised = all(word[0].isupper() for word in line.split() if len(word) > 4)
    return line if opens_paragraph and capitalised and _TITLE.fullmatch(line) else None


def _paragraphs(lines: list[str]) -> list[str]:
    text = "".join(
        line + (" " if _wraps(line, following) else "\n")
        for line, following in zip(lines, [*lines[1:], ""], strict=False)
    )
    return text.split("\n")


def _is_example(paragraph: str) -> bool:
    return bool(_WORKED_EXAMPLE.match(paragraph))


def _sentences(paragraphs: Iterable[str], max_chars: int) -> Iterator[str]:
    for paragraph in paragraphs:
        for start, end in sentence_spans(paragraph):
            yield from textwrap.wrap(paragraph[start:end], max_chars, break_on_hyphens=False)


def _wraps(line: str, following: str) -> bool:
    opens_block = not following or _LIST_ITEM.match(following) or _is_example(following)
    return len(line) >= _SHORTEST_WRAPPED_LINE and not opens_block


def _packed(sentences: Iterable[str], max_chars: int) -> Iterator[str]:
    body = ""
    for sentence in sentences:
        if body and len(body) + 1 + len(sentence) > max_chars:
            yield body
            body = ""
        body = f"{body}\n{sentence}" if body else sentence
    if body:
        yield body
