"""The drafts that an agent had rejected, kept across its steps."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from grounding_core.report import Attempt, Report


@dataclass
class RetryState:
    """The rejected drafts of one turn, so that a retry through the tools stays bounded."""

    turn: str | None = None
    attempts: list[Attempt] = field(default_factory=list)

    @classmethod
    def load(cls, saved: Mapping[str, Any] | None, turn: str | None = None) -> Self:
        """What `dump` gave; a fresh state if that was for another turn."""
        attempts = saved.get("attempts", ()) if saved and saved.get("turn") == turn else ()
        return cls(turn, [Attempt.model_validate(attempt) for attempt in attempts])

    def reject(self, report: Report) -> None:
        """Add a draft."""
        self.attempts.append(as_attempt(report))

    def dump(self) -> dict[str, Any] | None:
        """Plain data for a framework's state; None when no draft was rejected."""
        attempts = [attempt.model_dump(mode="json") for attempt in self.attempts]
        return {"turn": self.turn, "attempts": attempts} if attempts else None


def as_attempt(report: Report) -> Attempt:
    """A draft's report, as `Report.attempts` keeps it."""
    return Attempt(answer=report.answer, verdict=report.verdict, flags=tuple(report.flags))
