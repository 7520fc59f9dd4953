"""Bluffs: a confident answer about something that the sources never mention."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from typing import ClassVar

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.evidence.empty_results import found_nothing
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.language import may_translate
from grounding_core.model import Claim, Role, Status
from grounding_core.text.answer import Answer
from grounding_core.text.asides import read_asides
from grounding_core.text.messages import excerpt
from grounding_core.text.phrases import word_set
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span
from grounding_core.text.stance import Stance
from grounding_core.text.words import content_terms, fold, stem

# A longer message is a task that brings its own facts, not a question to look up.
_LONGEST_QUESTION_CHARS = 200
# An answer gives what was asked for at its start.
_SENTENCES_READ = 2
_ROOT_LETTERS = 5
_CAPITALISED = re.compile(r"(?<=[\w,] )[A-Z][a-z]\w*")
_CASE = re.compile(r"\bfor (?:an? |the )?$")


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

    def find(self, answer: Answer) -> list[Sentence]:
        asides = answer.view(read_asides)
        return [one for one in answer.sentences if one not in asides][:_SENTENCES_READ]

    def judge(self, found: Sequence[Sentence], context: Context) -> Iterator[Claim]:
        question, evidence = (context.question or "").strip(), context.evidence
        # A tool's result answers its call, and need not repeat the question's words.
        is_lookup = not evidence.has_tool_results
        if len(question) > _LONGEST_QUESTION_CHARS or not is_lookup or not evidence.readable:
            return
        if not question or found_nothing(evidence):
            return
        asked = content_terms(question) - _asking_terms()
        repeated = frozenset().union(*(asked & sentence.terms for sentence in found))
        missing = {term for term in repeated if not _is_mentioned(term, evidence)}
        if not missing or may_translate(context.answer, evidence) or "=" in context.answer.text:
            return  # a ratio that the answer works out need not be named in the sources
        central = _central(question, asked, missing)
        subjects = (span for one in found for span in _subjects(one, missing, central, context))
        if subject := next(subjects, None):
            text = excerpt(context.answer.text[subject.start : subject.end])
            message = f'The sources never mention "{text}", yet the answer speaks of it.'
            yield self.claim(context, subject, Status.UNVERIFIED, "subject_not_in_sources", message)


def _central(question: str, asked: frozenset[str], missing: set[str]) -> set[str]:
    """The missing stems that the question turns on: its names, or the most of it."""
    asks_yes_or_no = fold(question).partition(" ")[0] in word_set("bluffs", "closed_openers")
    if (asks_yes_or_no and len(missing) * 2 >= len(asked)) or len(missing) == len(asked) > 1:
        return missing
    names = [] if question.istitle() else _CAPITALISED.findall(question)
    return missing & content_terms(" ".join(names))


def _is_mentioned(term: str, evidence: EvidenceIndex) -> bool:
    """Whether any source but the question has the stem, or a word that starts like it."""
    return any(map(str.isdigit, term)) or any(
        term[:_ROOT_LETTERS] in source.content.folded
        for source in evidence.supporting
        if source.id != "question" or source.content.source.role is not Role.USER
    )


def _subjects(
    sentence: Sentence, missing: set[str], central: set[str], context: Context
) -> Iterator[Span]:
    """The asserted runs of missing words that are central, or that are given a figure."""
    answer, stems = context.answer, sentence.stems
    gives_figure = any(map(str.isdigit, sentence.words))
    for is_missing, places in groupby(range(len(stems)), key=lambda at: stems[at] in missing):
        run = list(places)
        span = Span(sentence.word_span(run[0]).start, sentence.word_span(run[-1]).end)
        if is_missing and answer.stance_at(span.start) is Stance.ASSERTED:
            # "The business account" is another account, and "for a home deck" is still a deck.
            is_qualifier = not sentence.terms.isdisjoint(stems[run[-1] + 1 :][:1])
            follows_for = _CASE.search(answer.folded, sentence.start, span.start)
            is_a_case = len(run) > 1 or (
                stems[: run[0]] == ["the"] if is_qualifier else follows_for
            )
            if (gives_figure and is_a_case) or central.intersection(stems[at] for at in run):
                yield span


@cache
def _asking_terms() -> frozenset[str]:
    lists = (word_set("bluffs", name) for name in ("asking", "calculating", "circumstances"))
    return frozenset(map(stem, word_set("names", "not_names").union(*lists)))
