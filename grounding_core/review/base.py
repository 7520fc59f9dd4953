"""What every reviewer does around its model: families, routing, the guard and the record."""

from __future__ import annotations

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, TypedDict, Unpack

from grounding_core.model import Finding, Review, ReviewFailure
from grounding_core.report import Report, Skipped
from grounding_core.review.case import Case
from grounding_core.review.families import Families, FamilyError, families_of, family_name
from grounding_core.review.guard import Guard
from grounding_core.review.routing import Budget, Route, needs_no_review
from grounding_core.text.messages import excerpt

logger = logging.getLogger("grounding")

_SKIPPED_CHECK = "review"


class RoutingOptions(TypedDict, total=False):
    """Which answers a reviewer sees. With no condition set, all that the rules did not block.

    Attributes:
        contested: Review answers with an unverified claim.
        sample: Review this share of answers, from 0 to 1, chosen by a hash of their text.
        high_stakes: Review runs with the tag "high-stakes" or a true `high_stakes` in metadata.
        risk_above: Review answers with a higher `risk`. See `risk_threshold`.
        max_calls: Stop after this many calls to the model.
        per_seconds: Apply `max_calls` to any stretch of this length, not to the reviewer's life.
    """

    contested: bool
    sample: float | None
    high_stakes: bool
    risk_above: float | None
    max_calls: int | None
    per_seconds: float | None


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

    def add_tokens(self, read: int | None, written: int | None) -> None:
        """Count one call's tokens, where they are known."""
        if isinstance(read, int):
            self.input_tokens = (self.input_tokens or 0) + read
        if isinstance(written, int):
            self.output_tokens = (self.output_tokens or 0) + written


class BaseReviewer(ABC):
    """A second opinion on a report. A subclass supplies the opinion, which is not trusted.

    Attributes:
        model: The model's name.
        contradictions_block: Whether a verified contradiction gets a hard status.
    """

    contradictions_block: ClassVar[bool] = False

    def __init__(
        self,
        model: str,
        families: Families,
        drafter_families: Families = frozenset(),
        **routing: Unpack[RoutingOptions],
    ) -> None:
        if unknown := sorted(routing.keys() - RoutingOptions.__annotations__.keys()):
            raise TypeError(
                f"unknown option {unknown[0]!r}; the routing options are "
                f"{', '.join(RoutingOptions.__annotations__)}"
            )
        self.model = model
        self._families = families
        self._drafter_families = drafter_families
        self._budget = Budget(routing.get("max_calls"), routing.get("per_seconds"))
        self._route = Route(
            contested=routing.get("contested", False),
            sample=routing.get("sample"),
            high_stakes=routing.get("high_stakes", False),
            risk_above=routing.get("risk_above"),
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
        if reason := self._reason_to_skip(report):
            return _skipped(report, reason)
        started, case = time.monotonic(), Case(report)
        return self._conclude(case, self._opine(case), started)

    async def areview(self, report: Report) -> Report:
        """The async twin of `review`."""
        if reason := self._reason_to_skip(report):
            return _skipped(report, reason)
        started, case = time.monotonic(), Case(report)
        return await asyncio.to_thread(self._conclude, case, await self._aopine(case), started)

    def expect_drafter(self, model_name: str | None) -> None:
        """Raise `FamilyError` now if the model that is going to answer is of this family.

        A name that shows no family, such as a deployment's, is left for its reply to settle.
        """
        if families_of(model_name) and (conflict := self._conflict(model_name)):
            raise FamilyError(conflict)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.model}>"

    @abstractmethod
    def _opine(self, case: Case) -> Opinion:
        """Ask the model. A failure is returned, not raised."""

    async def _aopine(self, case: Case) -> Opinion:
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

    def _reason_to_skip(self, report: Report) -> str | None:
        if reason := needs_no_review(report):
            return reason
        if conflict := self._conflict(_drafter_of(report)):
            raise _not_independent(report, Review(model=self.model, family=self.family), conflict)
        if not self._route.selects(report):
            return "the answer meets none of the reviewer's conditions"
        if not self._budget.spend():
            return f"the reviewer's budget (max_calls={self._budget.max_calls}) is spent"
        return None

    def _conclude(self, case: Case, opinion: Opinion, started: float) -> Report:
        report, served = case.report, opinion.served_model
        review = Review(
            model=served or self.model,
            family=family_name(families_of(served)) or self.family,
            failure=opinion.failure,
            detail=opinion.detail and excerpt(opinion.detail, 300),
            omitted=opinion.omitted,
            calls=opinion.calls,
            input_tokens=opinion.input_tokens,
            output_tokens=opinion.output_tokens,
            seconds=round(time.monotonic() - started, 3),
        )
        if conflict := self._conflict(_drafter_of(report), served):
            raise _not_independent(report, review, conflict)
        if review.failure:
            logger.warning("The review failed (%s): %s", review.failure, review.detail)
            return _with_review(report, review)
        guard = Guard(case, contradictions_block=self.contradictions_block)
        kept, dropped = guard.sift(opinion.findings)
        review = review.model_copy(update={"findings": kept, "dropped": dropped})
        return _with_review(report.with_claims(guard.claims), review)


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


def _not_independent(report: Report, review: Review, conflict: str) -> FamilyError:
    failure = {"failure": ReviewFailure.NOT_INDEPENDENT, "detail": conflict}
    return FamilyError(conflict, _with_review(report, review.model_copy(update=failure)))
