"""Quotations: words given as someone's must be in the evidence."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from grounding_core.checks.base import Check, Context, Flag, Ruling, Softener
from grounding_core.checks.code.paths.mentions import path_mentions
from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex, with_text
from grounding_core.evidence.language import may_translate
from grounding_core.evidence.tools.activity import is_exploring
from grounding_core.model import Claim, Evidence, Status
from grounding_core.text.answer import Answer
from grounding_core.text.find_quote import QuoteFinder
from grounding_core.text.messages import excerpt
from grounding_core.text.phrases import word_set
from grounding_core.text.spans import SpanSet
from grounding_core.text.speech import Quotation, read_quotations
from grounding_core.text.words import content_terms, fold, words_in

_PAUSE = re.compile(r"[.!?]\s")
# Fewer words are as often a term, a title or irony as a quotation.
_FEWEST_WORDS = 4
# With this share of its content words in one place, a quotation is loose, not invented.
_LOOSE = 0.75
_SEARCHED_CHARS = 500_000_000
# A longer omission may leave out a whole clause, denial and all.
_SHORT_OMISSION_WORDS = 3


def _is_loose(flag: Flag[Quotation]) -> bool:
    """Whether most of its words are in and around one passage, since quotations join sentences."""
    terms = content_terms(flag.claim.text)
    reach = 12 * len(terms)
    return any(
        len(terms & content_terms(source.content.text[max(at.start - reach, 0) : at.end + reach]))
        >= _LOOSE * len(terms)
        for source, at in flag.context.evidence.closest(terms)[:1]
    )


def _may_be_unread(flag: Flag[Quotation]) -> bool:
    """Whether it may come from a part of a project that was not read, as it names no file."""
    context, start = flag.context, flag.claim.start
    if not context.workspace and not context.evidence.view(is_exploring):
        return False
    sentence = context.answer.sentence_at(start) or flag.claim
    return not SpanSet(context.answer.view(path_mentions)).overlaps(sentence.start, start)


def _may_be_translated(flag: Flag[Quotation]) -> bool:
    return may_translate(flag.context.answer, flag.context.evidence)


class QuoteCheck(Check[Quotation]):
    """Looks quotations up word for word, forgiving typography, ellipses and [notes]."""

    name = "quote"
    codes: ClassVar[Mapping[str, str]] = {
        "quote_found": "The quoted words are in the evidence.",
        "quote_inexact": "The quotation rewords a passage, may translate one, or may come from "
        "a file that was not read.",
        "quote_not_found": "Words attributed to someone are not in the evidence.",
        "quote_distorted": "An ellipsis leaves out the passage's denial.",
    }
    softeners = (
        Softener("loose_quote", "it rewords a passage", _is_loose, "quote_inexact"),
        Softener(
            "translated_quote", "it may be a translation", _may_be_translated, "quote_inexact"
        ),
        Softener("unread_quote", "it may be from an unread file", _may_be_unread, "quote_inexact"),
    )

    def find(self, answer: Answer) -> list[Quotation]:
        return answer.view(read_quotations)

    def judge(self, found: Sequence[Quotation], context: Context) -> Iterator[Claim]:
        size = sum(len(source.content.text) for source in context.evidence.supporting)
        for number, quotation in enumerate(found):
            words = context.answer.text[quotation.start : quotation.end]
            if len(words_in(fold(words))) < _FEWEST_WORDS:
                continue
            if number * size > _SEARCHED_CHARS:
                message = f'There are too many quotations to look "{excerpt(words)}" up.'
                yield self.claim(context, quotation, Status.UNVERIFIED, "quote_inexact", message)
            elif quoted := _look_up(words, context.evidence):
                status, code = Status.SUPPORTED, "quote_found"
                message = f'"{excerpt(words)}" is in the sources.'
                if _omits_denial(words, quoted.text):
                    status, code = Status.CONTRADICTED, "quote_distorted"
                    message = f'The quotation leaves out the denial in "{excerpt(quoted.text)}".'
                yield self.claim(context, quotation, status, code, message, evidence=[quoted])
            elif quotation.attributed:
                yield _missing(quotation, words, context.evidence).as_claim(self, context)


def _missing(quotation: Quotation, words: str, evidence: EvidenceIndex) -> Ruling:
    closest = evidence.closest(content_terms(words))[:1]
    near = tuple(excerpt(passage.sentence.text, 200) for passage in closest)
    hint = f'; nearest: "{excerpt(near[0])}"' if near else ""
    message = f'The quotation "{excerpt(words)}" is not in the sources{hint}.'
    shown = closest[0].quote() if closest else None
    return Ruling(quotation, Status.FABRICATED, "quote_not_found", message, shown, near)


def _omits_denial(quotation: str, passage: str) -> bool:
    ours, theirs = (Counter(words_in(fold(text))) for text in (quotation, passage))
    omitted, denials = theirs - ours, word_set("speech", "denials")
    is_short = omitted.total() <= _SHORT_OMISSION_WORDS and {"only", "just"}.isdisjoint(omitted)
    return is_short and not denials.isdisjoint(omitted) and denials.isdisjoint(ours - theirs)


def quote_finder(content: Content) -> QuoteFinder:
    """A source, prepared for looking up quotations. Use it as a view."""
    return QuoteFinder(content.text)


def _look_up(words: str, evidence: EvidenceIndex) -> Evidence | None:
    # Reporters break a quotation between its sentences, to say who spoke.
    joined = _PAUSE.sub(" … ", words)
    for source in with_text(evidence.supporting):
        finder = source.content.view(quote_finder)
        if span := finder.find(words) or (joined != words and finder.find(joined)):
            return source.quote(*span)
    return None
