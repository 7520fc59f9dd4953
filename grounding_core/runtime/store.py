"""The latest reports, as a handler keeps them."""

from __future__ import annotations

import sys
from collections import deque
from typing import Unpack

from grounding_core.locks import ProcessLock
from grounding_core.report import Report
from grounding_core.runtime.policy import Options, Policy

DEFAULT_MAX_REPORTS = 1_000
DEFAULT_MAX_BYTES = 64_000_000
_BYTES_PER_OBJECT = 1_200


class ReportStore:
    """A thread-safe list of reports, bounded in count and bytes. The newest always stays."""

    def __init__(
        self, *, max_reports: int = DEFAULT_MAX_REPORTS, max_bytes: int = DEFAULT_MAX_BYTES
    ) -> None:
        if max_reports < 1 or max_bytes < 1:
            raise ValueError("max_reports and max_bytes must be at least 1")
        self._max_reports = max_reports
        self._max_bytes = max_bytes
        self._entries: deque[tuple[Report, int]] = deque()
        self._bytes = 0
        self._lock = ProcessLock()

    def add(self, report: Report) -> None:
        """Keep a report, dropping the oldest to make room."""
        size = _estimated_bytes(report)
        with self._lock:
            self._entries.append((report, size))
            self._bytes += size
            while len(self._entries) > 1 and (
                len(self._entries) > self._max_reports or self._bytes > self._max_bytes
            ):
                self._bytes -= self._entries.popleft()[1]

    @property
    def reports(self) -> list[Report]:
        """The reports, oldest first."""
        with self._lock:
            return [report for report, _ in list(self._entries)]

    @property
    def last(self) -> Report | None:
        """The newest report."""
        with self._lock:
            return self._entries[-1][0] if self._entries else None

    def get(self, run_id: object) -> Report | None:
        """The report of a run, if it is still kept."""
        wanted = str(run_id)
        return next((r for r in reversed(self.reports) if r.run and r.run.id == wanted), None)

    def clear(self) -> None:
        """Drop every report."""
        with self._lock:
            self._entries.clear()
            self._bytes = 0


class Observer(ReportStore):
    """What both frameworks' handlers are: a store, and a policy that never acts."""

    def __init__(
        self,
        *,
        max_reports: int = DEFAULT_MAX_REPORTS,
        max_bytes: int = DEFAULT_MAX_BYTES,
        **options: Unpack[Options],
    ) -> None:
        if "on_fail" in options or "release" in options:
            raise TypeError("a handler only observes; to act on an answer use guard(on_fail=...)")
        ReportStore.__init__(self, max_reports=max_reports, max_bytes=max_bytes)
        self._policy = Policy(**options)

    def _keep(self, report: Report) -> None:
        self.add(report)  # first, so that `on_report` finds it here
        self._policy.publish(report)

    async def _akeep(self, report: Report) -> None:
        self.add(report)
        await self._policy.apublish(report)


def _estimated_bytes(report: Report) -> int:
    texts = [report.answer, report.question or "", repr(report.run.metadata) if report.run else ""]
    texts += [*report.history, *(attempt.answer for attempt in report.attempts)]
    for source in report.sources:
        texts += [source.text, repr((source.metadata, source.tool_call))]
    quotes = [quote.text for claim in report.claims for quote in claim.evidence]
    objects = 2 + len(report.sources) + len(report.claims) + len(quotes)
    return sum(map(sys.getsizeof, texts + quotes)) + objects * _BYTES_PER_OBJECT
