"""Counts, filters and sorts reports, quickly enough to do so on each keystroke."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from grounding_audit.report_columns import columns_of, value_in
from grounding_audit.tuning.marks import Marks
from grounding_core import Claim, Report, Verdict
from grounding_core.render.html import cards_order

BLOCKING = "blocking"
_MOST_VALUES_LISTED = 50


@dataclass(frozen=True, slots=True)
class Entry:
    """A report with what the filters look at, worked out once.

    Attributes:
        flags: By their position among the claims, in the order of their cards.
        blocking: The positions of those that block.
    """

    position: int
    report: Report
    verdict: Verdict
    risk: float
    flags: dict[int, Claim]
    blocking: frozenset[int]
    columns: dict[str, object]
    searchable: str


@dataclass(frozen=True, kw_only=True)
class Filters:
    """What the explorer lists. An empty value lets everything through.

    Attributes:
        status: A status, or "blocking".
        columns: The value that each of some columns must have.
        unmarked: Only answers with a flag that has no mark.
        search: Words that must all be in the question, the answer, the id or a flag.
        by_risk: Blocked answers first and then by risk, rather than in order.
    """

    verdict: str = ""
    code: str = ""
    status: str = ""
    columns: Mapping[str, object] = field(default_factory=dict)
    unmarked: bool = False
    search: str = ""
    by_risk: bool = True

    def flags_of(self, entry: Entry) -> list[int]:
        """The positions of an entry's flags that have the code and the status asked for."""
        return [
            at
            for at, flag in entry.flags.items()
            if self.code in ("", flag.code)
            if self.status in ("", flag.status)
            or (self.status == BLOCKING and at in entry.blocking)
        ]


class Catalogue:
    """Reports, with their counts by verdict, by code and by the values of their columns."""

    def __init__(self, reports: Iterable[Report]) -> None:
        self.entries = [_entry(position, report) for position, report in enumerate(reports)]
        self.verdicts = Counter(entry.verdict for entry in self.entries)
        self.codes = Counter(
            code for entry in self.entries for code in {flag.code for flag in entry.flags.values()}
        )
        values: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for entry in self.entries:
            for name, value in entry.columns.items():
                values[name][str(value)] += 1
        self.column_values = [
            (name, value, count)
            for name, counts in values.items()
            if len(counts) <= _MOST_VALUES_LISTED
            for value, count in sorted(counts.items())
            if count < len(self.entries)
        ]

    def select(self, filters: Filters, marks: Marks) -> list[Entry]:
        """The entries that pass every filter."""
        chosen = [entry for entry in self.entries if filters.verdict in ("", entry.verdict)]
        if filters.code or filters.status:
            chosen = list(filter(filters.flags_of, chosen))
        for name, value in filters.columns.items():
            chosen = [entry for entry in chosen if value_in(entry.columns, name) == str(value)]
        for word in filters.search.casefold().split():
            chosen = [entry for entry in chosen if word in entry.searchable]
        if filters.unmarked:
            chosen = [
                entry
                for entry in chosen
                if any(
                    marks.get(entry.report, entry.flags[at]) is None
                    for at in filters.flags_of(entry)
                )
            ]
        return (
            sorted(chosen, key=lambda e: (not e.blocking, -e.risk)) if filters.by_risk else chosen
        )


def _entry(position: int, report: Report) -> Entry:
    blocking, doubted, _ = cards_order(report)
    flags = {at: report.claims[at] for at in (*blocking, *doubted)}
    texts = [report.answer, report.question, report.detail, report.run.id if report.run else None]
    texts += [f"{flag.code} {flag.message}" for flag in flags.values()]
    return Entry(
        position=position,
        report=report,
        verdict=report.verdict,
        risk=report.risk,
        flags=flags,
        blocking=frozenset(blocking),
        columns=columns_of(report),
        searchable="\n".join(filter(None, texts)).casefold(),
    )
