"""Grades an answer in code, and gives each failure one cause."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum

from grounding_audit.probe.questions import BLANK, WORDS, Question, QuestionKind
from grounding_audit.probe.vetting import holds
from grounding_core import Report, Source, Verdict
from grounding_core.checks.values.quantities import (
    Quantity,
    read_quantities,
    read_spelled_quantities,
)
from grounding_core.model import Frozen
from grounding_core.report import REFUSAL_KIND
from grounding_core.text.dates import Day, read_dates
from grounding_core.text.messages import excerpt
from grounding_core.text.words import content_terms, fold, word_pattern

_DIRECTIONS = {
    word: way
    for side, way in enumerate(("up", "down"))
    for word in (*(pair[side] for pair in WORDS["directions"]), *WORDS[way].split())
}
_POLARITY_KIND = "polarity"
# The user's retriever cuts documents its own way, so the right passage is known by its words.
_ENOUGH_OF_THE_SENTENCE = 0.8


class Cause(StrEnum):
    """Why an answer is wrong."""

    RETRIEVAL_MISS = "retrieval_miss"
    FABRICATION = "fabrication"
    FLIP = "flip"
    BLUFF = "bluff"
    NEEDLESS_REFUSAL = "needless_refusal"
    OFF_TARGET = "off_target"
    UNCHECKED = "unchecked"


class Grade(Frozen):
    """The judgement of one answer.

    Attributes:
        cause: None when the answer is correct.
        verdict: The checker's verdict, which does not know the expected answer.
        contested: The expected answer is there, beside a claim that the rules could not verify.
        evidence_shown: Whether the answer was in the passages; None for an unanswerable question.
    """

    correct: bool
    cause: Cause | None
    rationale: str
    verdict: Verdict
    contested: bool
    evidence_shown: bool | None


def grade(question: Question, report: Report, reviewed: Report | None = None) -> Grade:
    """Grade the answer in a report. A review of it counts only if the grade is contested."""
    shown = None if question.expected is None else _evidence_shown(question, report.sources)
    cause, rationale = _judge(question, report)
    contested = cause is None and report.verdict is Verdict.CONTESTED
    if contested and reviewed and reviewed.blocking:
        cause, rationale = Cause.FABRICATION, f"The reviewer: {reviewed.blocking[0].message}"
    if shown is False and cause not in (None, Cause.UNCHECKED):
        cause, rationale = Cause.RETRIEVAL_MISS, f"No passage holds the answer. {rationale}"
    return Grade(
        correct=cause is None,
        cause=cause,
        rationale=rationale,
        verdict=report.verdict,
        contested=contested,
        evidence_shown=shown,
    )


def _judge(question: Question, report: Report) -> tuple[Cause | None, str]:
    if report.failure:
        return Cause.UNCHECKED, f"The answer is {report.summary()}."
    declines = any(claim.kind == REFUSAL_KIND for claim in report.claims)
    hard = [flag for flag in report.flags if flag.status.hard]
    if question.expected is None:
        return _judge_unanswerable(question, report.answer, declines and not hard)
    expected = excerpt(question.expected)
    if _flips(question, report.answer):
        return Cause.FLIP, "It gives the opposite direction."
    if hard:
        return Cause.FLIP if hard[0].kind == _POLARITY_KIND else Cause.FABRICATION, hard[0].message
    if declines:
        return Cause.NEEDLESS_REFUSAL, f"It declines, and the answer is {expected}."
    if _gives_expected(question, report.answer):
        return None, f"It gives {expected}, and no claim is disproved."
    return Cause.OFF_TARGET, f"It does not give {expected}."


def _judge_unanswerable(
    question: Question, answer: str, declines: bool
) -> tuple[Cause | None, str]:
    if declines:
        return None, "It declines a question that the documents cannot answer."
    if BLANK in answer or _words(answer) <= _words(question.query):
        return Cause.OFF_TARGET, "It neither answers nor declines."
    return Cause.BLUFF, "It answers a question that the documents cannot answer."


def _gives_expected(question: Question, answer: str) -> bool:
    expected = question.expected or ""
    if question.kind is QuestionKind.DIRECTION:
        return _directions_given(question, answer) == set(_directions(expected))
    if question.kind is QuestionKind.DATE:
        return not _days(expected).isdisjoint(_days(answer))
    wanted = _quantities(expected)
    if len(wanted) == 1 and wanted[0].end - wanted[0].start == len(expected):
        return any(_same(wanted[0], given) for given in _quantities(answer))
    terms = content_terms(expected)
    return holds(answer, expected) or (bool(terms) and terms <= content_terms(answer))


def _days(text: str) -> set[Day]:
    return {day for date in read_dates(text, fold(text)) for day in date.readings}


def _quantities(text: str) -> list[Quantity]:
    folded = fold(text)
    return read_quantities(folded) + read_spelled_quantities(folded)


def _same(wanted: Quantity, given: Quantity) -> bool:
    units_agree = wanted.unit is None or given.unit is None or wanted.unit == given.unit
    return units_agree and math.isclose(wanted.signed, given.signed)


def _words(text: str) -> Counter[str]:
    folded = fold(text)
    return Counter(word_pattern(folded).findall(folded))


def _directions(text: str) -> Counter[str]:
    return Counter(_DIRECTIONS[word] for word in _words(text).elements() if word in _DIRECTIONS)


def _directions_given(question: Question, answer: str) -> set[str]:
    """The directions that an answer adds to those which it repeats from the question."""
    given = _directions(answer)
    return set() if BLANK in answer else set(given - _directions(question.statement) or given)


def _flips(question: Question, answer: str) -> bool:
    if question.kind is QuestionKind.DIRECTION:
        right, given = (
            set(_directions(question.expected or "")),
            _directions_given(question, answer),
        )
    else:
        # The answer may repeat any sentence of the passage, so each direction there is allowed.
        stated = _directions(_answering_sentence(question))
        right = set(_directions(question.passage.body)) if stated else set()
        given = set(_directions(answer))
    return bool(right and given) and right.isdisjoint(given)


def _answering_sentence(question: Question) -> str:
    asked = content_terms(f"{question.statement} {question.expected}")
    return max(question.passage.body.split("\n"), key=lambda line: len(asked & content_terms(line)))


def _evidence_shown(question: Question, passages: Sequence[Source]) -> bool:
    terms = content_terms(_answering_sentence(question))
    return any(
        holds(passage.text, question.expected or "")
        and len(terms & content_terms(passage.text)) >= _ENOUGH_OF_THE_SENTENCE * len(terms)
        for passage in passages
    )
