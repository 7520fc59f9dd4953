"""Turns exchanges into graded records, asking the reviewer about the contested ones."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from grounding_audit.probe.arms import Arm, Exchange
from grounding_audit.probe.grading import grade
from grounding_audit.probe.journal import Journal
from grounding_audit.probe.records import Record, save_records, saved_records
from grounding_audit.saving import fingerprint
from grounding_core import Checker, Report
from grounding_core.report import RunInfo
from grounding_core.review import ReviewStep
from grounding_core.turn import Turn


@dataclass(frozen=True)
class Grader:
    """Grades one model's answers on one corpus.

    Attributes:
        drafter: The model that really answered, for the reviewer's family check.
        reviewer_name: Tells one reviewer's saved reviews from another's.
    """

    corpus: str
    model: str
    drafter: str | None
    checker: Checker
    journal: Journal
    reviewer: ReviewStep | None
    reviewer_name: str

    def record(self, arm: Arm, exchange: Exchange) -> Record:
        question = exchange.question
        report = _check(self.checker, exchange, self.drafter)
        reviewed = self._review(report) if grade(question, report).contested else None
        return Record(
            corpus=self.corpus,
            model=self.model,
            arm=arm,
            question=question,
            passages=report.sources,
            drafts=tuple(exchange.drafts),
            grade=grade(question, report, reviewed),
            reviewed=reviewed,
        )

    def _review(self, report: Report) -> Report | None:
        if self.reviewer is None:
            return None
        key = fingerprint("review", self.reviewer_name, report.model_dump_json())
        if key in self.journal:
            return Report.model_validate_json(self.journal[key])
        reviewed = self.reviewer.review(report)
        if reviewed.review and not reviewed.review.failure:  # a failed one is tried again next run
            self.journal[key] = reviewed.model_dump_json()
        return reviewed


def grade_again(out: Path, checker: Checker) -> None:
    """Grade every saved record afresh, calling no model."""
    for records in saved_records(out):
        save_records(out, [_graded_again(record, checker) for record in records])


def _graded_again(record: Record, checker: Checker) -> Record:
    report = _check(checker, Exchange(record.question, record.passages, record.drafts), None)
    return record.model_copy(update={"grade": grade(record.question, report, record.reviewed)})


def _check(checker: Checker, exchange: Exchange, drafter: str | None) -> Report:
    answer, asked = exchange.drafts[-1], exchange.question.text
    return checker.check_turn(Turn(answer, exchange.passages, asked, run=RunInfo(model=drafter)))
