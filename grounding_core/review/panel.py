"""One or several reviewers, as the pipeline's review step."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol, TypeAlias, runtime_checkable

from grounding_core.report import Report, RunInfo
from grounding_core.review.chat import ReviewFunction, UnnamedReviewer
from grounding_core.review.families import FamilyError, families_of


@runtime_checkable
class ReviewStep(Protocol):
    """A second opinion on a report."""

    def review(self, report: Report) -> Report: ...

    async def areview(self, report: Report) -> Report: ...

    def expect_drafter(self, model_name: str | None) -> None: ...


ReviewerLike: TypeAlias = ReviewStep | ReviewFunction | Sequence[ReviewStep | ReviewFunction]
"""What `reviewer=` takes: a reviewer, a function from prompt to text, or several of them."""


def as_review_step(given: ReviewerLike) -> Panel:
    """The step that asks the first of the given reviewers that is of another family."""
    several = given if isinstance(given, list | tuple) else [given]
    if not several:
        raise ValueError("reviewer is empty; pass at least one reviewer, or None for no review")
    return Panel([_as_reviewer(one) for one in several])


def _as_reviewer(given: object) -> ReviewStep:
    if not isinstance(given, type):
        if isinstance(given, ReviewStep):
            return given
        if callable(given) and not hasattr(given, "invoke"):
            return UnnamedReviewer(given)
    raise TypeError(
        f"reviewer is a {type(given).__name__}; pass grounding_lc.Reviewer(chat_model), "
        "grounding_li.Reviewer(llm), NLIReviewer() or a function from prompt to text"
    )


class Panel:
    """Reviewers in order of preference. `required` and `appeals` hold if they do for any."""

    def __init__(self, reviewers: Sequence[ReviewStep]) -> None:
        self.required = any(getattr(reviewer, "required", False) for reviewer in reviewers)
        self.appeals = any(getattr(reviewer, "appeals", False) for reviewer in reviewers)
        self._reviewers = reviewers
        self._expected_drafter: str | None = None

    def expect_drafter(self, model_name: str | None) -> None:
        """Raise if no reviewer suits this model. It stands in where a run names no model."""
        errors = []
        for reviewer in self._reviewers:
            try:
                reviewer.expect_drafter(model_name)
            except FamilyError as error:
                errors.append(error)
        if len(errors) == len(self._reviewers):
            raise _none_suits(errors)
        self._expected_drafter = model_name or self._expected_drafter

    def review(self, report: Report) -> Report:
        errors = []
        for reviewer in self._reviewers:
            try:
                return _with_run(reviewer.review(self._naming_drafter(report)), report.run)
            except FamilyError as error:
                errors.append(error)
        raise _none_suits(errors)

    async def areview(self, report: Report) -> Report:
        errors = []
        for reviewer in self._reviewers:
            try:
                return _with_run(await reviewer.areview(self._naming_drafter(report)), report.run)
            except FamilyError as error:
                errors.append(error)
        raise _none_suits(errors)

    def _naming_drafter(self, report: Report) -> Report:
        run = report.run or RunInfo()
        if self._expected_drafter is None or families_of(run.model):
            return report
        return _with_run(report, run.model_copy(update={"model": self._expected_drafter}))


def _with_run(report: Report, run: RunInfo | None) -> Report:
    return report if report.run is run else report.model_copy(update={"run": run})


def _none_suits(errors: Sequence[FamilyError]) -> FamilyError:
    messages = dict.fromkeys(map(str, errors))
    return FamilyError("\n".join(messages), errors[0].report)
