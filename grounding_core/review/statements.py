"""An answer's assertions, each paired with a premise for an entailment model."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from grounding_core.evidence.records import read_fields
from grounding_core.review.case import Case
from grounding_core.review.entailment import Pair
from grounding_core.review.premise import Excerpt, premise_for, premise_text
from grounding_core.text.answer import Answer
from grounding_core.text.asides import read_asides
from grounding_core.text.citations import Style, read_citations
from grounding_core.text.phrases import phrases
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import blank_out
from grounding_core.text.stance import Stance
from grounding_core.text.words import content_terms, fold

_EMPHASIS = re.compile(r"\*{1,3}|`")
_SPACE_BEFORE_STOP = re.compile(r" (?=[.,;:](?: |$))")
_FEWEST_TERMS = 2
_LONGEST_STATEMENT = 1_000
_NOT_ASSERTING = (Stance.MARKED_UNVERIFIED, Stance.QUESTION, Stance.ABSENCE, Stance.EXAMPLE)


class Statement(NamedTuple):
    """A sentence, its wording for the model, and the passages that best cover it, best first."""

    sentence: Sentence
    hypothesis: str
    passages: list[Excerpt]

    @property
    def pair(self) -> Pair:
        """What the model reads."""
        return premise_text(self.passages), self.hypothesis


def assertions(answer: Answer) -> list[Sentence]:
    """The sentences that assert something."""
    asides = answer.view(read_asides)
    return [
        sentence
        for sentence in answer.sentences
        if sentence not in asides
        and sentence.terms
        and answer.stance_at(sentence.start) not in _NOT_ASSERTING
    ]


def statements(sentences: list[Sentence], case: Case) -> Iterator[Statement]:
    """Those of some sentences that a model trained on prose can judge, against prose."""
    answer, evidence = case.context.answer, case.context.evidence
    prose = {source.position for source in case.quotable if not source.content.view(read_fields)}
    for sentence in sentences:
        if sentence.text.startswith("|") or len(sentence.text) > _LONGEST_STATEMENT:
            continue
        hypothesis = _hypothesis(answer.view(_uncited)[sentence.start : sentence.end])
        if phrases("review", "about_sources").search(fold(hypothesis)):
            continue
        terms = content_terms(hypothesis)
        passages = premise_for(terms, evidence) if len(terms) >= _FEWEST_TERMS else []
        if passages and passages[0].source.position in prose:
            yield Statement(sentence, hypothesis, passages)


def _uncited(answer: Answer) -> str:
    citations = answer.view(read_citations)
    return blank_out(
        answer.text, (cited for cited in citations if cited.style is not Style.MENTION)
    )


def _hypothesis(sentence: str) -> str:
    text = " ".join(_EMPHASIS.sub("", sentence).split())
    if credit := phrases("review", "attributions").match(fold(text)):
        text = text[credit.end() :].lstrip()
    return _SPACE_BEFORE_STOP.sub("", text)
