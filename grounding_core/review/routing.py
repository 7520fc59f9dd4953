"""Which answers are worth a review, and how many calls may be spent."""

from __future__ import annotations

import hashlib
import math
import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

from grounding_core.locks import ProcessLock
from grounding_core.report import Report, Verdict
from grounding_core.review.case import appealable
from grounding_core.text.answer import Answer
from grounding_core.text.statements import read_statements

_HIGH_STAKES = frozenset({"high-stakes", "high_stakes"})


@dataclass(frozen=True, kw_only=True)
class Route:
    """Which answers a reviewer with these options sees. See `RoutingOptions`."""

    contested: bool = False
    sample: float | None = None
    high_stakes: bool = False
    risk_above: float | None = None
    appeals: bool = False

    def __post_init__(self) -> None:
        for name in ("sample", "risk_above"):
            if (value := getattr(self, name)) is not None:
                require_share(name, value)

    def selects(self, report: Report) -> bool:
        """Whether the answer of a report from the rules is due for review."""
        return self.reason_to_skip(report) is None

    def reason_to_skip(self, report: Report) -> str | None:
        """Why an answer is not due for review; None when it is."""
        if report.failure:
            return "the answer could not be checked"
        if not report.claims and not read_statements(Answer(report.answer)):
            return "the answer asserts nothing"
        if report.review is not None and report.review.failure is None:
            return "the answer has already been reviewed"
        if not any(claim.status.hard for claim in report.blocking):
            return None if self._admits(report) else "the answer meets no condition for review"
        if not self.appeals:
            return "the rules already blocked the answer"
        return None if appealable(report) else "the rules' block is not open to appeal"

    def _admits(self, report: Report) -> bool:
        return (
            self == Route(appeals=self.appeals)
            or (self.contested and report.verdict is Verdict.CONTESTED)
            or (self.high_stakes and _is_high_stakes(report))
            or (self.risk_above is not None and report.risk > self.risk_above)
            or (self.sample is not None and _draw(report) < self.sample)
        )


class Budget:
    """At most some calls, in all or within any stretch of time. Thread-safe."""

    def __init__(self, max_calls: int | None, per_seconds: float | None) -> None:
        if max_calls is not None and (not isinstance(max_calls, int) or max_calls < 0):
            raise ValueError(f"max_calls is {max_calls!r}; pass a whole number, 0 or more")
        if per_seconds is not None and (max_calls is None or not per_seconds > 0):
            raise ValueError(f"per_seconds is {per_seconds!r}; pass more than 0, with max_calls=")
        self.max_calls = max_calls
        self._window = math.inf if per_seconds is None else per_seconds
        self._spent: deque[float] = deque()
        self._lock = ProcessLock()

    def spend(self) -> bool:
        """Take one call, if one is left."""
        if self.max_calls is None:
            return True
        with self._lock:
            now = time.monotonic()
            while self._spent and now - self._spent[0] >= self._window:
                self._spent.popleft()
            if allowed := len(self._spent) < self.max_calls:
                self._spent.append(now)
            return allowed


def risk_threshold(reports: Iterable[Report], *, share: float = 0.05) -> float:
    """The `risk_above` that would have sent about a share of past answers to review.

    The share is of all the reports, blocked ones included. Answers of equal risk go together,
    so the result is the threshold that comes nearest. Reviewed reports do not serve, since a
    review changes the risk: pass what the rules alone gave.
    """
    require_share("share", share)
    total, risks = 0, []
    for report in reports:
        total += 1
        if report.review is not None and report.review.findings:
            raise ValueError("a review changed the risk of these reports; pass unreviewed ones")
        if Route().selects(report.model_copy(update={"review": None})):
            risks.append(report.risk)
    if not risks:
        raise ValueError("no report is of an answer that a reviewer would see; pass past reports")
    count_above: dict[float, int] = {}
    for position, risk in enumerate([*sorted(risks, reverse=True), 0.0]):
        count_above.setdefault(risk, position)
    return min(count_above, key=lambda risk: abs(count_above[risk] - share * total))


def require_share(name: str, value: float) -> None:
    """Raise unless an option is a number from 0 to 1."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise ValueError(f"{name} is {value!r}; pass a number from 0 to 1, such as 0.05")


def _is_high_stakes(report: Report) -> bool:
    run = report.run
    return run is not None and any(
        mark in run.tags or run.metadata.get(mark) for mark in _HIGH_STAKES
    )


def _draw(report: Report) -> float:
    """A number from 0 up to 1 that is the same for an answer in every process."""
    text = f"{report.question or ''}\0{report.answer}".encode(errors="surrogatepass")
    return int.from_bytes(hashlib.sha256(text).digest()[:6]) / 2**48
