"""Quotations in an answer, and whether they are given as someone's words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from grounding_core.text.answer import Answer
from grounding_core.text.citations import Style, read_candidates
from grounding_core.text.ordered import within
from grounding_core.text.phrases import phrases, word_set
from grounding_core.text.spans import Span, SpanSet
from grounding_core.text.words import WORD, stem

# A straight mark opens only before a word and closes only after one, which keeps 4" out.
_QUOTED = re.compile(
    r"""(?=["“„«»「'‘])(?:"""
    r'(?<![\w"])"(?=[^\s,;:)])([^"“”\n]{1,2000}+)(?<!\s)["”](?!\w)'
    r'|“([^“”"\n]{1,2000}+)[”"]'
    r"|„([^„“”\"\n]{1,2000}+)[“”\"]"
    r"|«\s?([^«»\n]{1,2000}+)»"
    r"|(?<!\S)»(?=\S)([^«»\n]{1,2000}+)«"
    r"|「([^「」\n]{1,2000}+)」"
    r"|(?<!\S)['‘](?=\w)((?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,600}+)['’](?!\w))"
)
_OPENING_MARK = re.compile(r"""["“„«»「'‘](?<!\w['‘])""")
_BLOCK_QUOTE = re.compile(r"(?<=:\n)\s{0,4}> ?+([^\"“„«\n][^\n]{0,2000}+)")
_SENTENCE_END = re.compile(r"[.!?]\s|\n")
_WORDS_BEFORE = 6
_WORDS_AFTER = 4
_CONTEXT_CHARS = 160


@dataclass(frozen=True, slots=True)
class Quotation:
    """Quoted words. The offsets leave out the marks."""

    start: int
    end: int
    attributed: bool


def read_quotations(answer: Answer) -> list[Quotation]:
    """The quotations outside code, in order. Use `answer.view(read_quotations)`."""
    return sorted(_quotations(answer), key=lambda quotation: quotation.start)


@cache
def reporting_terms() -> frozenset[str]:
    """The stems of English words that report what a source says."""
    words = word_set("speech", "attributions") | word_set("speech", "reporting")
    return frozenset(map(stem, words))


def _quotations(answer: Answer) -> Iterator[Quotation]:
    found = list(_QUOTED.finditer(answer.prose)) if _OPENING_MARK.search(answer.prose) else []
    if ">" in answer.text:
        quoted = SpanSet(Quotation(*match.span(), attributed=False) for match in found)
        blocks = _BLOCK_QUOTE.finditer(answer.regions.visible)
        found += [
            block
            for block in blocks
            if answer.sentence_at(block.start(1)) and not quoted.overlaps(*block.span(1))
        ]
    for match in found:
        start, end = match.span(match.lastindex or 0)
        end = start + len(answer.text[start:end].rstrip())
        if start < end:
            yield Quotation(start, end, _is_attributed(answer, *match.span()))


def _is_attributed(answer: Answer, start: int, end: int) -> bool:
    lead = answer.folded[max(start - _CONTEXT_CHARS, 0) : start].rstrip()
    lead = _SENTENCE_END.split(f"{lead} ")[-1]
    before = WORD.findall(lead)
    if phrases("speech", "suggestions", answer.language).search(lead):
        return False
    if before and before[0] in word_set("speech", "imperatives", answer.language):
        return False
    tail = _SENTENCE_END.split(answer.folded[end : end + _CONTEXT_CHARS])[0]
    ends_sentence = answer.text[end - 2 : end - 1] == "."
    after = [] if ends_sentence else WORD.findall(tail)[:_WORDS_AFTER]
    verbs = word_set("speech", "attributions", answer.language)
    if not verbs.isdisjoint((*before[-_WORDS_BEFORE:], *after)):
        return True
    cited = within(answer.view(read_candidates), Span(end, end + 3))
    return any(
        one.style is not Style.BRACKETED_TEXT or not before or " " not in one.name for one in cited
    )
