"""What every reviewer does around its model: families, routing, the guard and the record."""

from __future__ import annotations

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TypedDict, Unpack

from grounding_core.model import Finding, Review, ReviewFailure
from grounding_core.report import Reason, Report, Skipped
from grounding_core.review.case import Case, appealable
from grounding_core.review.families import Families, FamilyError, families_of, family_name
from grounding_core.review.guard import Guard, Powers
from grounding_core.review.routing import Budget, Route
from grounding_core.text.messages import excerpt

logger = logging.getLogger("grounding")

_SKIPPED_CHECK = "review"
_ONLY_DOUBTS = Powers()


class RoutingOptions(TypedDict, total=False):
    """Which answers a reviewer sees. With no condition set, all that the rules did not block.

    Attributes:
        contested: Review answers with an unverified claim.
        sample: Review this share of answers, from 0 to 1, chosen by a hash of their text.
        high_stakes: Review runs with the tag "high-stakes" or a true `high_stakes` in metadata.
        risk_above: Review answers with a higher `risk`. See `risk_threshold`.
        max_calls: Stop after this many calls to the model.
        per_seconds: Apply `max_calls` to any stretch of this length, not to the reviewer's life.
        required: An answer that is due for review and gets none is `unchecked`, and fails.
    """

    contested: bool
    sample: float | None
    high_stakes: bool
    risk_above: float | None
    max_calls: int | None
    per_seconds: float | None
    required: bool


@dataclass
class Opinion:
    """What a model has said so far, unverified, and what that cost. See `Review`."""

    findings: list[Finding] = field(default_factory=list)
    served_model: str | None = None
    failure: ReviewFailure | None = None
    detail: str | None = None
    omitted: str | None = None
    calls: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached: bool = False
    started: float = field(default_factory=time.monotonic)

    def add_tokens(self, read: int | None, written: int | None) -> None:
        """Count one call's tokens, where they are known."""
        if isinstance(read, int):
            self.input_tokens = (self.input_tokens or 0) + read
        if isinstance(written, int):
            self.output_tokens = (self.output_tokens or 0) + written

    def as_review(self, asked: str, family: str | None = None) -> Review:
        """The record of asking a model, with its findings still unverified."""
        return Review(
            model=self.served_model or asked,
            family=family,
            failure=self.failure,
            detail=self.detail and excerpt(self.detail, 300),
            findings=tuple(self.findings),
            omitted=self.omitted,
            calls=self.calls,
            input_tokens=self.input_tokens,
            output_tokens=self.output_tokens,
            seconds=round(time.monotonic() - self.started, 3),
            cached=self.cached,
        )


class BaseReviewer(ABC):
    """A second opinion on a report. A subclass supplies the opinion, which is not trusted.

    Attributes:
        model: The model's name.
        required: Whether an answer fails when it is due for review and gets none.
        appeals: Whether it sees answers that the rules blocked.
    """

    def __init__(
        self,
        model: str,
        families: Families,
        drafter_families: Families = frozenset(),
        powers: Powers = _ONLY_DOUBTS,
        /,
        **routing: Unpack[RoutingOptions],
    ) -> None:
        if unknown := sorted(routing.keys() - RoutingOptions.__annotations__.keys()):
            raise TypeError(
                f"unknown option {unknown[0]!r}; the routing options are "
                f"{', '.join(RoutingOptions.__annotations__)}"
            )
        self.model = model
        self.required = routing.get("required", False)
        self.appeals = powers.appeals
        self._powers = powers
        self._families = families
        self._drafter_families = drafter_families
        self._budget = Budget(routing.get("max_calls"), routing.get("per_seconds"))
        self._route = Route(
            contested=routing.get("contested", False),
            sample=routing.get("sample"),
            high_stakes=routing.get("high_stakes", False),
            risk_above=routing.get("risk_above"),
            appeals=powers.appeals,
        )

    @property
    def family(self) -> str | None:
        """The model's family, such as "claude"."""
        return family_name(self._families)

    def review(self, report: Report) -> Report:
        """The report with this reviewer's verified findings, or with the reason for none.

        Raises:
            FamilyError: The reviewer is not known to be of another family than the drafter.
        """
        case = Case(_reopened(report))
        return self._passed_over(case.report) or self._conclude(case, self._opine(case))

    async def areview(self, report: Report) -> Report:
        """The async twin of `review`."""
        case = Case(_reopened(report))
        if unreviewed := self._passed_over(case.report):
            return unreviewed
        return await asyncio.to_thread(self._conclude, case, await self._aopine(case))

    def expect_drafter(self, model_name: str | None) -> None:
        """Raise `FamilyError` now if the model that is going to answer is of this family.

        A name that shows no family, such as a deployment's, is left for its reply to settle.
        """
        if families_of(model_name) and (conflict := self._conflict(model_name)):
            raise FamilyError(conflict)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.model}>"

    @abstractmethod
    def _opine(self, case: Case) -> Opinion | None:
        """Ask the model. A failure is returned, not raised; None means the budget is spent."""

    async def _aopine(self, case: Case) -> Opinion | None:
        return await asyncio.to_thread(self._opine, case)

    def _conflict(self, drafter: str | None, served: str | None = None) -> str | None:
        """Why this reviewer, or the model that was served for it, may not judge a drafter."""
        drafters = families_of(drafter) or self._drafter_families
        if shared := drafters & (families_of(served) or self._families):
            asked = f"{self.model!r} (served as {served!r})" if served else repr(self.model)
            wrote = f"the drafter {drafter!r}" if families_of(drafter) else "the drafter"
            return (
                f"the reviewer {asked} and {wrote} are both of the {family_name(shared)} family, "
                "and so share blind spots; pass a reviewer of another family, or several"
            )
        if drafters or not self._families:
            return None
        if drafter:
            return f"the family of the drafter {drafter!r} is not known; {_NAME_THE_DRAFTER}"
        return f"the model that wrote the answer is not known; {_NAME_THE_DRAFTER}"

    def _passed_over(self, report: Report) -> Report | None:
        """The report with the reason why it is not due for review; None when it is."""
        conflict = self._conflict(_drafter_of(report))
        # A reviewer of the wrong family is refused even for an answer that routing passes over.
        if conflict and Route(appeals=self.appeals).selects(report):
            review = Review(model=self.model, family=self.family)
            raise self._not_independent(report, review, conflict)
        reason = self._route.reason_to_skip(report)
        return _skipped(report, reason) if reason else None

    def _conclude(self, case: Case, opinion: Opinion | None) -> Report:
        report = case.report
        if opinion is None:
            spent = f"the reviewer's budget (max_calls={self._budget.max_calls}) is spent"
            return self._unreviewed(_skipped(report, spent), spent)
        served = opinion.served_model
        family = family_name(families_of(served)) or self.family
        review = opinion.as_review(self.model, family)
        if conflict := self._conflict(_drafter_of(report), served):
            raise self._not_independent(report, review, conflict)
        if review.failure:
            logger.warning("The review failed (%s): %s", review.failure, review.detail)
            # Without the client's own message, since this one reaches users and may hold a key.
            cause = f"the review gave no opinion ({review.failure}); see report.review.detail"
            return self._unreviewed(_with_review(report, review), cause)
        guard = Guard(case, self._powers, saw_all=review.omitted is None)
        kept, dropped = guard.sift(opinion.findings)
        review = review.model_copy(update={"findings": kept, "dropped": dropped})
        return _with_review(report.with_claims(guard.claims), review)

    def _unreviewed(self, report: Report, cause: str) -> Report:
        """A report whose answer got no review. An appeal that was not heard leaves its block."""
        if not self.required or appealable(report):
            return report
        return report.model_copy(update={"failure": Reason.REVIEW_FAILED, "detail": cause})

    def _not_independent(self, report: Report, review: Review, conflict: str) -> FamilyError:
        failure = {"failure": ReviewFailure.NOT_INDEPENDENT, "detail": conflict, "findings": ()}
        failed = _with_review(report, review.model_copy(update=failure))
        return FamilyError(conflict, self._unreviewed(failed, conflict))


_NAME_THE_DRAFTER = (
    'give the reviewer drafter_family="gpt" or the like, or name the model with '
    "check(..., drafter=...)"
)


def _drafter_of(report: Report) -> str | None:
    return report.run.model if report.run else None


def _other_skips(report: Report) -> tuple[Skipped, ...]:
    return tuple(skipped for skipped in report.skipped if skipped.check != _SKIPPED_CHECK)


def _skipped(report: Report, reason: str) -> Report:
    if report.review is not None:
        return report
    skipped = (*_other_skips(report), Skipped(check=_SKIPPED_CHECK, reason=reason))
    return report.model_copy(update={"skipped": skipped})


def _with_review(report: Report, review: Review) -> Report:
    return report.model_copy(update={"review": review, "skipped": _other_skips(report)})


def _reopened(report: Report) -> Report:
    """A report that failed only for want of a review may be reviewed again."""
    if report.failure is not Reason.REVIEW_FAILED:
        return report
    return report.model_copy(update={"failure": None, "detail": None})
