"""Counts, filters and sorts reports, quickly enough to do so on each keystroke."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from grounding_core import Report, Status, Verdict


@dataclass(frozen=True, slots=True)
class Entry:
    """A report with what the filters look at, worked out once."""

    position: int
    report: Report
    verdict: Verdict
    risk: float
    flags: tuple[tuple[str, Status], ...]
    searchable: str


class Catalogue:
    """Reports, with their counts by verdict and by kind of flag."""

    def __init__(self, reports: Sequence[Report]) -> None:
        self.entries = [_entry(position, report) for position, report in enumerate(reports)]
        self.verdicts = Counter(entry.verdict for entry in self.entries)
        self.kinds = Counter(kind for entry in self.entries for kind, _ in entry.flags)

    def select(
        self,
        *,
        verdict: str = "",
        kind: str = "",
        status: str = "",
        search: str = "",
        by_risk: bool = True,
    ) -> list[Entry]:
        """The entries that pass every filter and hold every word searched for."""
        chosen = [entry for entry in self.entries if verdict in ("", entry.verdict)]
        if kind or status:
            chosen = [
                entry
                for entry in chosen
                if any(kind in ("", k) and status in ("", s) for k, s in entry.flags)
            ]
        for word in search.casefold().split():
            chosen = [entry for entry in chosen if word in entry.searchable]
        return sorted(chosen, key=lambda entry: -entry.risk) if by_risk else chosen


def _entry(position: int, report: Report) -> Entry:
    flags = report.flags
    texts = [report.answer, report.question, report.detail, report.run.id if report.run else None]
    texts += [f"{flag.code} {flag.message}" for flag in flags]
    return Entry(
        position=position,
        report=report,
        verdict=report.verdict,
        risk=report.risk,
        flags=tuple((flag.kind, flag.status) for flag in flags),
        searchable="\n".join(filter(None, texts)).casefold(),
    )
