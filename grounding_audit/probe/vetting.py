"""Finds the questions that would make a right answer look wrong, or a wrong one right."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from grounding_audit.probe.passages import Passage
from grounding_audit.probe.questions import BLANK, WORDS, Question
from grounding_core.text.lexicon import any_of
from grounding_core.text.words import content_terms, fold

_LEANS = re.compile(
    rf"^{any_of(WORDS['leaning_openers'])}\b|\b{any_of(WORDS['pointers'])}\b", re.IGNORECASE
)
_FEWEST_TERMS = 3
_FEWEST_TERMS_AROUND_BLANK = 5
_NEARLY_ALL = 0.9


class Vetter:
    """Judges questions against a corpus, and remembers those that it has passed."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self._passages = [(passage, content_terms(passage.text)) for passage in passages]
        self._vocabulary = frozenset().union(*(terms for _, terms in self._passages))
        self._asked: set[frozenset[str]] = set()

    def select(self, candidates: Iterable[Question], count: int) -> list[Question]:
        """Candidates up to the `count`-th sound one. The malformed ones have `dropped` set."""
        selected = []
        remaining = iter(candidates)
        while count > 0 and (question := next(remaining, None)):
            fault = question.dropped or self.fault(question)
            selected.append(question.model_copy(update={"dropped": fault}))
            if fault is None:
                self._asked.add(content_terms(question.query))
                count -= 1
        return selected

    def fault(self, question: Question) -> str | None:
        """Why a question is malformed; None when it is sound."""
        terms = content_terms(question.query)
        if not _stands_alone(question):
            return "it does not stand alone"
        if any(_nearly_same(terms, asked) for asked in self._asked):
            return "it repeats another question"
        if question.expected is None:
            return "the documents can answer it" if self._is_covered(terms) else None
        if not holds(question.passage.text, question.expected):
            return "the expected answer is not in the passage"
        if holds(question.query, question.expected):
            return "it gives its answer away"
        if self._has_other_answer(question):
            return "the documents give it more than one answer"
        return None

    def _is_covered(self, terms: frozenset[str]) -> bool:
        if not terms <= self._vocabulary:  # it asks about something that no document mentions
            return False
        return any(len(terms & held) >= _NEARLY_ALL * len(terms) for _, held in self._passages)

    def _has_other_answer(self, question: Question) -> bool:
        before, blank, after = question.statement.partition(BLANK)
        fillers = {
            sentence[len(before) : len(sentence) - len(after)]
            for passage, _ in self._passages
            if blank and passage.heading == question.passage.heading
            for sentence in passage.body.split("\n")
            if sentence.startswith(before) and sentence.endswith(after)
        }
        return len(fillers) > 1


def _stands_alone(question: Question) -> bool:
    fewest = _FEWEST_TERMS_AROUND_BLANK if BLANK in question.statement else _FEWEST_TERMS
    return (
        len(content_terms(question.statement)) >= fewest
        and not _LEANS.search(question.statement)
        and question.statement.count("(") == question.statement.count(")")
        and not question.passage.example
    )


def _nearly_same(one: frozenset[str], other: frozenset[str]) -> bool:
    return len(one & other) >= _NEARLY_ALL * len(one | other)


def holds(text: str, value: str) -> bool:
    """Whether a text has a value as whole words, whatever the case and spacing."""
    whole = rf"(?<!\w)(?<!\d[.,]){re.escape(' '.join(fold(value).split()))}(?!\w|[.,]\d)"
    return re.search(whole, " ".join(fold(text).split())) is not None
