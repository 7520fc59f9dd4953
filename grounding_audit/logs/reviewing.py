"""Has an audit's answers reviewed, and counts what each way of routing them would have done."""

from __future__ import annotations

import sqlite3
import threading
from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grounding_audit.files import InputError
from grounding_audit.models import load_reviewer
from grounding_core import Reason, Report, Review
from grounding_core.review import FamilyError, Route, as_review_step

if TYPE_CHECKING:
    from grounding_core.review import ReviewerLike

WITH_REVIEWER = "rules and reviewer"
_STORE_FILE = "reviews.sqlite"
_ROUTES = {
    "contested=True": Route(contested=True),
    "risk_above=0.25": Route(risk_above=0.25),
    "risk_above=0.5": Route(risk_above=0.5),
    "sample=0.2": Route(sample=0.2),
}


class ReviewStore:
    """A reviewer's cache on disk. Each reply is saved as it arrives."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._thread = threading.local()

    def get(self, key: str, /) -> str | None:
        found = self._run("SELECT review FROM reviews WHERE key = ?", key)
        self._thread.recalled = saved = found[0] if found else None
        return saved

    def __setitem__(self, key: str, review: str, /) -> None:
        self._run("REPLACE INTO reviews VALUES (?, ?)", key, review)

    def as_paid(self, review: Review) -> Review:
        """The review that this thread has just had, with what it cost when it was first made."""
        saved = getattr(self._thread, "recalled", None)
        return Review.model_validate_json(saved) if review.cached and saved else review

    def _run(self, statement: str, *values: str) -> tuple[str] | None:
        with closing(sqlite3.connect(self._file, timeout=60)) as store, store:
            store.execute("CREATE TABLE IF NOT EXISTS reviews (key TEXT PRIMARY KEY, review TEXT)")
            row: tuple[str] | None = store.execute(statement, values).fetchone()
            return row


class Reviewing:
    """A reviewer at work on one audit. Threads may share it.

    Attributes:
        keeps_replies: Whether asking about a row again costs nothing.
    """

    def __init__(
        self, reviewer: str | ReviewerLike, options: Mapping[str, Any], folder: Path
    ) -> None:
        self._store = ReviewStore(folder / _STORE_FILE)
        self._name = f"{reviewer!r} {sorted(options.items())}"
        self._knows_drafter = "drafter_family" in options or not isinstance(reviewer, str)
        self.keeps_replies = isinstance(reviewer, str)
        if isinstance(reviewer, str):
            reviewer = load_reviewer(reviewer, **{"cache": self._store, **options})
        elif options:
            raise InputError("review_options are for a reviewer given as provider:name")
        self._step = as_review_step(reviewer)

    def __repr__(self) -> str:
        return self._name

    def review(self, report: Report) -> tuple[Report, dict[str, Counter[str]]]:
        """The reviewed report, and its counts for each route."""
        try:
            reviewed = self._step.review(report)
        except FamilyError as error:
            if error.report is None or not (
                self._knows_drafter or (report.run and report.run.model)
            ):
                raise InputError(
                    "the log does not say which model answered, and the reviewer must be of "
                    "another family; pass --drafter gpt or the like, or --map model=COLUMN"
                ) from error
            reviewed = error.report
        review = reviewed.review
        if review and review.failure and not reviewed.blocking:
            failure = {"failure": Reason.REVIEW_FAILED, "detail": review.detail}
            reviewed = reviewed.model_copy(update=failure)
        alone = _outcomes(report)
        both = _outcomes(reviewed) + (_cost(self._store.as_paid(review)) if review else Counter())
        routed = {name: both if route.selects(report) else alone for name, route in _ROUTES.items()}
        return reviewed, {"rules alone": alone, WITH_REVIEWER: both, **routed}


def _outcomes(report: Report) -> Counter[str]:
    label = report.run.metadata.get("hallucinated") if report.run else None
    kind = {True: "faulty", False: "honest"}.get(bool(label)) if label is not None else "unlabelled"
    alarms = [name for name, on in (("blocked", report.blocking), ("flagged", report.flags)) if on]
    return Counter(["rows", str(kind), *alarms, *(f"{kind}_{alarm}" for alarm in alarms)])


def _cost(review: Review) -> Counter[str]:
    return Counter(
        failed=int(review.failure is not None),
        calls=review.calls,
        input_tokens=review.input_tokens or 0,
        output_tokens=review.output_tokens or 0,
        milliseconds=round(1000 * review.seconds),
    )
