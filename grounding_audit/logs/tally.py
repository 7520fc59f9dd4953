"""What an audit has counted so far. It stays small however many rows there are."""

from __future__ import annotations

from collections import Counter

from pydantic import BaseModel, Field

from grounding_core import Report

RISKIEST_KEPT = 50
EXAMPLES_KEPT = 3
BAD_ROWS_KEPT = 20


class Tally(BaseModel):
    """Counts over some rows. Those of consecutive batches add up.

    Attributes:
        outcomes: Rows by `blocked`, `flagged`, `unchecked`, `failed` and `bad`.
        labelled: Labelled rows: all, `hallucinated`, and those counts again among the blocked and
            among the flagged.
        codes: For each code, the answers with such a flag.
        blocking_codes: For each code, the answers that such a flag blocks.
        examples: The offsets in the reports file of the first answers with each reason, each code,
            and each "blocks CODE".
        routes: For each way of routing answers to a reviewer, its outcomes and its cost.
        riskiest: The risk, and the offset in the reports file, of the riskiest flagged answers.
        bad_rows: The line and the problem of the first few rows that could not be read.
    """

    rows: int = 0
    report_bytes: int = 0
    outcomes: Counter[str] = Field(default_factory=Counter)
    verdicts: Counter[str] = Field(default_factory=Counter)
    reasons: Counter[str] = Field(default_factory=Counter)
    codes: Counter[str] = Field(default_factory=Counter)
    labelled: Counter[str] = Field(default_factory=Counter)
    blocking_codes: Counter[str] = Field(default_factory=Counter)
    examples: dict[str, list[int]] = Field(default_factory=dict)
    routes: dict[str, Counter[str]] = Field(default_factory=dict)
    riskiest: list[tuple[float, int]] = Field(default_factory=list)
    bad_rows: list[tuple[int, str]] = Field(default_factory=list)

    def count_report(self, report: Report, saved_bytes: int) -> None:
        flags = report.flags
        alarms = [name for name, on in (("blocked", report.blocking), ("flagged", flags)) if on]
        self.outcomes.update(alarms)
        self.outcomes["failed"] += not report.passed
        self.verdicts[report.verdict.value] += 1
        codes, blocking = ({flag.code for flag in some} for some in (flags, report.blocking))
        self.codes.update(codes)
        self.blocking_codes.update(blocking)
        for code in codes:
            name = f"blocks {code}" if code in blocking else code
            self.examples.setdefault(name, []).append(self.report_bytes)
        if report.failure:
            self.outcomes["unchecked"] += 1
            self.reasons[report.failure.value] += 1
            self.examples.setdefault(report.failure.value, []).append(self.report_bytes)
        if report.run and (label := report.run.metadata.get("hallucinated")) is not None:
            self.labelled.update(["all", *alarms])
            if label:
                self.labelled.update(["hallucinated", *(f"rightly_{name}" for name in alarms)])
        if flags:
            self.riskiest.append((report.risk, self.report_bytes))
        self.rows += 1
        self.report_bytes += saved_bytes

    def count_routes(self, routes: dict[str, Counter[str]]) -> None:
        for name, counts in routes.items():
            self.routes.setdefault(name, Counter()).update(counts)

    def count_bad_row(self, line: int, problem: str) -> None:
        self.rows += 1
        self.outcomes.update(["bad", "failed"])
        self.bad_rows.append((line, problem))

    def extend(self, later: Tally) -> None:
        """Add the rows that come next."""
        self.riskiest += [(risk, self.report_bytes + offset) for risk, offset in later.riskiest]
        self.riskiest = sorted(self.riskiest, key=lambda at: (-at[0], at[1]))[:RISKIEST_KEPT]
        self.bad_rows = (self.bad_rows + later.bad_rows)[:BAD_ROWS_KEPT]
        for code, offsets in later.examples.items():
            moved = [self.report_bytes + offset for offset in offsets]
            self.examples[code] = [*self.examples.get(code, ()), *moved][:EXAMPLES_KEPT]
        self.count_routes(later.routes)
        self.rows += later.rows
        self.report_bytes += later.report_bytes
        for name in ("outcomes", "verdicts", "reasons", "codes", "blocking_codes", "labelled"):
            getattr(self, name).update(getattr(later, name))
