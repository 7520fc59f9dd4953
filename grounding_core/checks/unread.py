"""What no check could read must not pass for checked: other languages, and a fence's figures."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.asides import read_asides
from grounding_core.text.markdown import Code
from grounding_core.text.messages import excerpt
from grounding_core.text.spans import SpanSet
from grounding_core.text.stance import Stance

_IN_CHARACTERS = re.compile(r"[〇零一二两三四五六七八九十百千万億亿]{2,20}+")
_FIGURE = re.compile(r"(?<![\w.])\d[\d.,]*\d(?![\w.])")
_DATA = ("", "text", "txt", "plaintext", "json", "yaml", "yml", "toml", "ini", "xml", "csv")
_MOST_SEARCHED = 50
_REASONS = {
    "numeral": "numbers in Chinese characters are not read",
    "language": "the meaning of prose is checked in English only",
    "fence": "the figures in a code block are not checked",
}


class _Part(NamedTuple):
    start: int
    end: int
    sort: str


class UnreadCheck(Check[_Part]):
    """Leaves unverified what the other checks passed over, unless the sources have it verbatim."""

    name = "unread"
    phase = Phase.UNREAD
    whole_sentences = True
    codes: ClassVar[Mapping[str, str]] = {
        "not_read": "No check can read this part, and the evidence does not hold it word for word.",
    }

    def find(self, answer: Answer) -> Iterator[_Part]:
        if not answer.text.isascii():
            yield from (
                _Part(*at.span(), "numeral") for at in _IN_CHARACTERS.finditer(answer.prose)
            )
        if answer.language != "en":
            asides = answer.view(read_asides)
            prose = (at for at in answer.sentences if at not in asides and len(at.terms) > 3)
            yield from (_Part(at.start, at.end, "language") for at in prose)
        for block in answer.regions.code_blocks:
            if _is_stated_data(block, answer):
                figures = _FIGURE.finditer(answer.text, block.start, block.end)
                yield from (_Part(*at.span(), "fence") for at in figures)

    def judge(self, found: Sequence[_Part], context: Context) -> Iterator[Claim]:
        flagged = SpanSet(claim for claim in context.claims if claim.status is not Status.SUPPORTED)
        for number, part in enumerate(found):
            text = context.answer.text[part.start : part.end]
            if flagged.overlaps(part.start, part.end) or (
                number < _MOST_SEARCHED and _is_held(part, context)
            ):
                continue
            message = f'"{excerpt(text)}" was not checked: {_REASONS[part.sort]}.'
            yield self.claim(context, part, Status.UNVERIFIED, "not_read", message)

    def unread(self, context: Context) -> list[str]:
        sorts = {part.sort for part in self.find(context.answer)}
        if any(_FIGURE.search(block.text) for block in context.answer.regions.code_blocks):
            sorts.add("fence")
        return [reason for sort, reason in _REASONS.items() if sort in sorts]


def _is_stated_data(block: Code, answer: Answer) -> bool:
    """A program's figures, or those of an example or a plan, are the answer's own choice."""
    lead_in = len(answer.text[: block.outer.start].rstrip()) - 1
    return block.language in _DATA and answer.stance_at(max(lead_in, 0)) is Stance.ASSERTED


def _is_held(part: _Part, context: Context) -> bool:
    if part.sort == "language":
        sentence = context.answer.sentence_at(part.start)
        words = (
            frozenset(term for term in sentence.terms if not term.isdecimal())
            if sentence
            else frozenset()
        )
        return any(words <= passage.sentence.terms for passage in context.evidence.closest(words))
    whole = re.compile(rf"{re.escape(context.answer.text[part.start : part.end])}(?!\d)")
    return any(whole.search(source.content.text) for source in context.evidence.supporting)
