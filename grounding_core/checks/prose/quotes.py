"""Quotations: words given as someone's must be in the evidence."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from grounding_core.checks.base import Check, Context
from grounding_core.checks.code.paths.mentions import path_mentions
from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex, Passage
from grounding_core.evidence.language import may_translate
from grounding_core.evidence.tools.activity import is_exploring
from grounding_core.model import Claim, Evidence, Status
from grounding_core.text.answer import Answer
from grounding_core.text.find_quote import QuoteFinder
from grounding_core.text.messages import excerpt
from grounding_core.text.spans import SpanSet
from grounding_core.text.speech import Quotation, read_quotations
from grounding_core.text.words import WORD, content_terms, fold

_PAUSE = re.compile(r"[.!?]\s")
# Fewer words are as often a term, a title or irony as a quotation.
_FEWEST_WORDS = 4
# With this share of its content words in one place, a quotation is loose, not invented.
_LOOSE = 0.75
_SEARCHED_CHARS = 500_000_000


class QuoteCheck(Check[Quotation]):
    """Looks quotations up word for word, forgiving typography, ellipses and [notes]."""

    name = "quote"
    codes: ClassVar[Mapping[str, str]] = {
        "quote_found": "The quoted words are in the evidence.",
        "quote_inexact": "The quotation rewords a passage, may translate one, or may come from "
        "a file that was not read.",
        "quote_not_found": "Words attributed to someone are not in the evidence.",
    }

    def find(self, answer: Answer) -> list[Quotation]:
        return answer.view(read_quotations)

    def judge(self, found: Sequence[Quotation], context: Context) -> Iterator[Claim]:
        size = sum(len(source.content.text) for source in context.evidence.supporting)
        for number, quotation in enumerate(found):
            words = context.answer.text[quotation.start : quotation.end]
            if len(WORD.findall(fold(words))) < _FEWEST_WORDS:
                continue
            searched = number * size <= _SEARCHED_CHARS
            if searched and (quoted := _look_up(words, context.evidence)):
                message = f'"{excerpt(words)}" is in the sources.'
                yield self.claim(
                    context, quotation, Status.SUPPORTED, "quote_found", message, evidence=[quoted]
                )
            elif quotation.attributed:
                yield self._missing(quotation, words, context, searched=searched)

    def _missing(
        self, quotation: Quotation, words: str, context: Context, *, searched: bool
    ) -> Claim:
        terms = content_terms(words)
        closest = context.evidence.closest(terms)[:1]
        status, code = Status.FABRICATED, "quote_not_found"
        message = f'The quotation "{excerpt(words)}" is not in the sources'
        is_loose = any(_share_nearby(terms, passage) >= _LOOSE for passage in closest)
        if is_loose or not searched or _may_have_other_origin(quotation, context):
            status, code = Status.UNVERIFIED, "quote_inexact"
            message += " word for word"
        suggestions = [excerpt(passage.sentence.text, 200) for passage in closest]
        hint = f'; nearest: "{excerpt(suggestions[0])}"' if suggestions else ""
        return self.claim(
            context,
            quotation,
            status,
            code,
            f"{message}{hint}.",
            evidence=[passage.quote() for passage in closest],
            suggestions=suggestions,
        )


def _may_have_other_origin(quotation: Quotation, context: Context) -> bool:
    """Whether it may be a translation, or come from a part of a project that was not read."""
    if may_translate(context.answer, context.evidence):
        return True
    if not context.workspace and not context.evidence.view(is_exploring):
        return False
    sentence = context.answer.sentence_at(quotation.start)
    start = sentence.start if sentence else quotation.start
    return not context.answer.view(_files).overlaps(start, quotation.start)


def _files(answer: Answer) -> SpanSet:
    return SpanSet(answer.view(path_mentions))


def _finder(content: Content) -> QuoteFinder:
    return QuoteFinder(content.text)


def _look_up(words: str, evidence: EvidenceIndex) -> Evidence | None:
    # Reporters break a quotation between its sentences, to say who spoke.
    joined = _PAUSE.sub(" … ", words)
    for source in evidence.supporting:
        finder = source.content.view(_finder)
        if span := finder.find(words) or (joined != words and finder.find(joined)):
            return source.quote(*span)
    return None


def _share_nearby(terms: frozenset[str], passage: Passage) -> float:
    """The share of some terms in and around a passage, since quotations join sentences."""
    sentence = passage.sentence
    reach = 12 * len(terms)
    around = passage.source.content.text[max(sentence.start - reach, 0) : sentence.end + reach]
    return len(terms & content_terms(around)) / len(terms)
