"""Bluffs: a confident answer about something that the sources never mention."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import ClassVar

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.checks.values.arithmetic.verify import read_working
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.language import may_translate
from grounding_core.model import Claim, Role, Status
from grounding_core.text.answer import Answer
from grounding_core.text.asides import read_asides
from grounding_core.text.citations import citation_spans
from grounding_core.text.messages import excerpt
from grounding_core.text.phrases import word_set
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span
from grounding_core.text.stance import Stance
from grounding_core.text.words import content_terms, fold, stem

# A longer message is a task that brings its own facts, not a question to look up.
_LONGEST_QUESTION_CHARS = 300
_LONGEST_PASSAGE_WORDS = 100
_ROOT_LETTERS = 5
_CAPITALISED = re.compile(r"(?<=[\w,] )[A-Z](?:[a-z]|[A-Z]{2})\w*")
_ARTICLES = ("a", "an", "the")


class BluffCheck(Check[Sentence]):
    """Looks in the documents for what the question asks about and the answer speaks of."""

    name = "bluff"
    phase = Phase.ATTRIBUTION
    languages = frozenset({"en"})
    whole_sentences = True
    codes: ClassVar[Mapping[str, str]] = {
        "subject_not_in_sources": "The answer speaks of something in the question that no "
        "source mentions.",
    }

    def find(self, answer: Answer) -> Iterator[Sentence]:
        asides = answer.view(read_asides)
        return (sentence for sentence in answer.sentences if sentence not in asides)

    def judge(self, found: Sequence[Sentence], context: Context) -> Iterator[Claim]:
        question, answer = (context.question or "").strip(), context.answer
        if len(question) > _LONGEST_QUESTION_CHARS or "\n" in question:
            return
        asked = content_terms(question) - _asking_terms()
        repeated = frozenset().union(*(asked & sentence.terms for sentence in found))
        missing = {term for term in repeated if not _is_mentioned(term, context.evidence)}
        if not missing or not context.evidence.readable or may_translate(answer, context.evidence):
            return
        if answer.view(read_working).steps:
            return  # a ratio that the answer works out need not be named in the sources
        central = _central(question, asked, missing)
        for sentence in found:
            if subject := _subject(sentence, missing, central, context):
                text = excerpt(answer.text[subject.start : subject.end])
                message = f'The sources never mention "{text}", yet the answer speaks of it.'
                code = "subject_not_in_sources"
                yield self.claim(context, subject, Status.UNVERIFIED, code, message)
                return


def _central(question: str, asked: frozenset[str], missing: set[str]) -> set[str]:
    """The missing stems that the question turns on: its names, or the most of it."""
    asks_yes_or_no = fold(question).partition(" ")[0] in word_set("bluffs", "closed_openers")
    if (asks_yes_or_no and len(missing) * 2 >= len(asked)) or len(missing) == len(asked) > 1:
        return missing
    if question.istitle() or question.isupper():
        return set()
    return missing & content_terms(" ".join(_CAPITALISED.findall(question)))


def _is_mentioned(term: str, evidence: EvidenceIndex) -> bool:
    """Whether any source but the question has the stem, or a word that starts like it."""
    root = term[:_ROOT_LETTERS]
    return any(character.isdigit() for character in term) or any(
        root in source.content.folded
        for source in evidence.supporting
        if source.id != "question" or source.content.source.role is not Role.USER
    )


def _subject(
    sentence: Sentence, missing: set[str], central: set[str], context: Context
) -> Span | None:
    """The first asserted run of missing words that is central, or that is given a figure."""
    if missing.isdisjoint(sentence.terms):
        return None
    answer, spans = context.answer, sentence.word_spans()
    gives_figure = any(
        word.isdigit() and not answer.view(citation_spans).overlaps(*span)
        for word, span in zip(sentence.words, spans, strict=True)
    )
    for first, last in _runs(sentence, missing):
        lead = [word for word in sentence.words[max(first - 2, 0) : first] if word not in _ARTICLES]
        names_a_case = lead[-1:] == ["for"] or first < last or _has_rival(sentence, last, context)
        matters = (gives_figure and names_a_case) or central.intersection(
            sentence.stems[first : last + 1]
        )
        if matters and answer.stance_at(spans[first].start) is Stance.ASSERTED:
            return Span(spans[first].start, spans[last].end)
    return None


def _has_rival(sentence: Sentence, position: int, context: Context) -> bool:
    """Whether a sentence opens with a word in whose place the sources have another subject."""
    following = sentence.stems[position + 1 : position + 3]
    if position > 1 or len(following) < 2:
        return False
    return any(
        theirs.stems[at + 1] == following[0]
        and word in theirs.terms
        and word not in sentence.terms
        and not following[0].isdigit()
        for _, theirs in context.evidence.closest(sentence.terms)[:2]
        for at, word in enumerate(
            theirs.stems[: min(len(theirs.stems) - 1, _LONGEST_PASSAGE_WORDS)]
        )
    )


def _runs(sentence: Sentence, missing: set[str]) -> list[tuple[int, int]]:
    """The first and last position of each run of missing words, which "of" may join."""
    runs: list[tuple[int, int]] = []
    for position, word_stem in enumerate(sentence.stems):
        if word_stem in missing:
            joined = runs and sentence.words[runs[-1][1] + 1 : position] in ([], ["of"])
            runs.append((runs.pop()[0] if joined else position, position))
    return runs


@cache
def _asking_terms() -> frozenset[str]:
    return frozenset(map(stem, word_set("bluffs", "asking") | word_set("bluffs", "calculating")))
