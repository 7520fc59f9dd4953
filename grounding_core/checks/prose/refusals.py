"""Refusals: an answer that declines is abstained, and one with a caveat is not."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.evidence.index import Passage
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.asides import Aside, asserting_clauses, likely_languages, read_asides
from grounding_core.text.citations import citation_spans
from grounding_core.text.messages import excerpt
from grounding_core.text.phrases import phrases, word_set
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span
from grounding_core.text.stance import lacking
from grounding_core.text.words import stem, stopwords, words_in

_THING = re.compile(r" (?:the |an? |any )?([\w' -]{3,60}?)(?= at all| anywhere| in the |[.,;!]|$)")
_DIGIT = re.compile(r"\d")
# A refusal may go on to say what the evidence does hold. Past this, it has become an answer.
_MOST_FURTHER_CLAUSES = 2


class _DeniedMention(NamedTuple):
    start: int
    end: int
    stems: str


class RefusalCheck(Check[Span | _DeniedMention]):
    """Finds the statement with which an answer declines, in English, German, Spanish or French."""

    name = "refusal"
    phase = Phase.STATEMENT
    codes: ClassVar[Mapping[str, str]] = {
        "declined": "The answer says that it, or the evidence, cannot answer the question.",
        "mention_denied": "The answer says that the sources do not mention something, and they do.",
    }

    def find(self, answer: Answer) -> Iterator[Span | _DeniedMention]:
        for language in likely_languages(answer):
            if refusal := _refusal(answer, language):
                yield refusal
                break
        if not word_set("asides", "mentioning").isdisjoint(answer.words):
            yield from _denied_mentions(answer)

    def judge(self, found: Sequence[Span | _DeniedMention], context: Context) -> Iterator[Claim]:
        for span in found:
            if not isinstance(span, _DeniedMention):
                yield self.claim(
                    context, span, Status.SUPPORTED, "declined", "The answer declines."
                )
            elif passage := _mentioning(span.stems, context):
                quoted = passage.quote()
                message = f'The sources do mention it: "{excerpt(quoted.text).rstrip(".")}".'
                yield self.claim(
                    context, span, Status.UNVERIFIED, "mention_denied", message, evidence=[quoted]
                )


def _denied_mentions(answer: Answer) -> Iterator[_DeniedMention]:
    """Each "does not mention X", where X is a plain thing and all the sources are meant."""
    for cue in phrases("asides", "never_mentioned").finditer(answer.folded):
        sentence = answer.sentence_at(cue.start())
        if not sentence or answer.view(citation_spans).overlaps(sentence.start, sentence.end):
            continue
        if not word_set("asides", "one_of_several").isdisjoint(sentence.words):
            continue
        thing = _THING.match(answer.folded, cue.end(), sentence.end)
        words = words_in(thing[1]) if thing else []
        if thing and words and stopwords().isdisjoint(words) and lacking(sentence, "en"):
            yield _DeniedMention(cue.start(), thing.end(), " ".join(map(stem, words)))


def _mentioning(stems: str, context: Context) -> Passage | None:
    for passage in context.evidence.closest(frozenset(stems.split())):
        is_document = passage.source in context.evidence.documents
        if is_document and f" {stems} " in f" {' '.join(passage.sentence.stems)} ":
            return passage
    return None


def _refusal(answer: Answer, language: str) -> Span | None:
    if answer.regions.code_blocks or not any(lacking(one, language) for one in answer.sentences):
        return None
    asides = answer.view(read_asides)
    refusal: Span | None = None
    further = 0
    for sentence in answer.sentences:
        if asides.get(sentence, Aside.REFUSAL) is not Aside.REFUSAL:
            continue
        if refusal is None and (gaps := lacking(sentence, language)):
            refusal = _trimmed(sentence, gaps[0])
        for clause in _answering_clauses(sentence, answer, language):
            if refusal is None or sentence.start + clause.end <= refusal.start:
                return None  # an answer came first
            further += 1
        if further > _MOST_FURTHER_CLAUSES:
            return None
    if (
        refusal
        and further
        and phrases("asides", "caveats", language).search(answer.folded, *refusal)
    ):
        return None
    return refusal


def _answering_clauses(sentence: Sentence, answer: Answer, language: str) -> Iterator[Span]:
    """The clauses that give a figure, or do more than describe the evidence or point elsewhere."""
    referrals = phrases("asides", "referrals", language)
    cited = answer.view(citation_spans)
    for clause in asserting_clauses(sentence, language):
        digits = (
            sentence.start + digit.start() for digit in _DIGIT.finditer(sentence.folded, *clause)
        )
        gives_figure = any(not cited.overlaps(at, at + 1) for at in digits)
        if gives_figure or not referrals.search(sentence.folded, *clause):
            yield clause


def _trimmed(sentence: Sentence, within: Span) -> Span:
    text = sentence.text[within.start : within.end]
    start = sentence.start + within.start + len(text) - len(text.lstrip())
    return Span(start, start + len(text.strip().rstrip(",;")))
