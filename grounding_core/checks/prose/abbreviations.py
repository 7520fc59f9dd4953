"""Abbreviations: "ECG" must not stand where the evidence has "EEG"."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from operator import eq
from typing import ClassVar

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.checks.prose.spellings import Spellings
from grounding_core.evidence.index import Passage
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.messages import not_in_sources
from grounding_core.text.phrases import word_set
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span
from grounding_core.text.words import stem

_ABBREVIATION = re.compile(r"[A-Z](?<!\w.)[A-Z]{1,5}+(?!\w)")
_FEWEST_SAME_WORDS = 4
_LONGEST_SENTENCE_WORDS = 150
_SEARCHED_PER_ANSWER = 50


class AbbreviationCheck(Check[Span]):
    """Two abbreviations may mean the same, so this only doubts."""

    name = "abbreviation"
    phase = Phase.STATEMENT
    codes: ClassVar[Mapping[str, str]] = {
        "abbreviation_replaced": "The abbreviation is not in the evidence, which has another "
        "name amid the same words.",
    }

    def find(self, answer: Answer) -> list[Span]:
        return [Span(*found.span()) for found in _ABBREVIATION.finditer(answer.prose)]

    def judge(self, found: Sequence[Span], context: Context) -> Iterator[Claim]:
        answer, evidence = context.answer, context.evidence
        unseen = [at for at in found if stem(answer.folded[slice(*at)]) not in evidence.terms]
        for span in unseen[:_SEARCHED_PER_ANSWER]:
            sentence = answer.sentence_at(span.start)
            if not sentence or context.claimed(span) or _is_known(span, context):
                continue
            for passage in evidence.closest(sentence.terms):
                if other := _replaced(span, sentence, passage, answer):
                    quoted = passage.source.quote(*other)
                    yield self.claim(
                        context,
                        span,
                        Status.UNVERIFIED,
                        "abbreviation_replaced",
                        not_in_sources(answer.text[slice(*span)], [quoted.text]),
                        evidence=[quoted],
                        suggestions=[quoted.text],
                    )
                    break


def _is_known(span: Span, context: Context) -> bool:
    short = context.answer.folded[slice(*span)]
    is_common = short in word_set("names", "common_abbreviations")
    return is_common or context.evidence.view(Spellings).has_initials(short)


def _replaced(span: Span, ours: Sentence, passage: Passage, answer: Answer) -> Span | None:
    """The capitalised word that a passage has amid the same words, if the answer lacks it."""
    theirs = passage.sentence
    if max(len(ours.words), len(theirs.words)) > _LONGEST_SENTENCE_WORDS:
        return None
    if span not in ours.word_spans():
        return None
    at = ours.word_spans().index(span)
    if ours.words[at] in "".join(word[0] for word in theirs.words):
        return None  # it shortens the passage's own words
    for place, other in enumerate(theirs.word_spans()):
        word = theirs.words[place]
        if word in answer.words or not theirs.text[other.start - theirs.start].isupper():
            continue
        left = _same(ours.stems[:at][::-1], theirs.stems[:place][::-1])
        right = _same(ours.stems[at + 1 :], theirs.stems[place + 1 :])
        is_shortening = word.startswith(ours.words[at]) or ours.words[at].startswith(word)
        if left and right and left + right >= _FEWEST_SAME_WORDS and not is_shortening:
            return other
    return None


def _same(ours: Sequence[str], theirs: Sequence[str]) -> int:
    """How many words two runs have in common from their start."""
    return sum(takewhile(bool, map(eq, ours, theirs)))
