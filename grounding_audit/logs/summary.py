"""The figures of an audit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any, Self

from grounding_audit.logs.tally import Tally
from grounding_audit.rates import Rate
from grounding_core import Verdict
from grounding_core.model import Frozen
from grounding_core.text.messages import excerpt

_CODES_PRINTED = 10


class Accuracy(Frozen):
    """One kind of alarm against the labels. An unchecked answer counts as no alarm."""

    precision: Rate
    recall: Rate
    false_alarms: Rate


class AuditSummary(Frozen):
    """The rates of an audit, each with its 95% interval. Printing it gives a table.

    Attributes:
        columns: The column that each role was read from.
        failed: Rows that are blocked, could not be checked or could not be read, of all rows.
        blocked: Answers with a claim that blocks, of the rows that could be read.
        flagged: Answers with any claim that is not supported, likewise.
        unchecked: Answers that could not be checked, by reason.
        codes: Answers with a flag of each code, commonest first.
        against_labels: For "blocked" and "flagged"; empty when no row has a label.
        bad_rows: How many rows could not be read.
        first_bad_rows: The line and the problem of the first few.
    """

    schema_version: int = 1
    file: str
    columns: dict[str, str]
    rows: int
    failed: Rate
    blocked: Rate
    flagged: Rate
    verdicts: dict[str, Rate]
    unchecked: dict[str, Rate]
    codes: dict[str, Rate]
    against_labels: dict[str, Accuracy]
    bad_rows: int
    first_bad_rows: tuple[tuple[int, str], ...]

    @classmethod
    def of(cls, tally: Tally, file: str, columns: dict[str, str]) -> Self:
        read = tally.rows - tally.outcomes["bad"]
        alarms = ("blocked", "flagged") if tally.labelled else ()
        return cls(
            file=file,
            columns=columns,
            rows=tally.rows,
            failed=Rate(count=tally.outcomes["failed"], total=tally.rows),
            blocked=Rate(count=tally.outcomes["blocked"], total=read),
            flagged=Rate(count=tally.outcomes["flagged"], total=read),
            verdicts={v.value: Rate(count=tally.verdicts[v.value], total=read) for v in Verdict},
            unchecked=_commonest_first(tally.reasons, read),
            codes=_commonest_first(tally.codes, read),
            against_labels={alarm: _accuracy(tally.labelled, alarm) for alarm in alarms},
            bad_rows=tally.outcomes["bad"],
            first_bad_rows=tuple(tally.bad_rows),
        )

    def sections(self) -> Iterator[tuple[str, dict[str, Rate]]]:
        """The rates in titled groups, as they are shown."""
        yield (
            "Outcomes",
            {"did not pass": self.failed, "blocked": self.blocked, "flagged": self.flagged},
        )
        yield "Verdicts", self.verdicts
        if self.unchecked:
            yield "Could not be checked", self.unchecked
        if self.codes:
            yield "Commonest flags", dict(list(self.codes.items())[:_CODES_PRINTED])
        for alarm, accuracy in self.against_labels.items():
            rates = {name.replace("_", " "): rate for name, rate in accuracy}
            yield f"{alarm.capitalize()}, against the labels", rates

    def __str__(self) -> str:
        columns = ", ".join(f"{role}={excerpt(name)}" for role, name in self.columns.items())
        lines = [f"{self.file}: {self.rows:,} rows, {self.bad_rows:,} unreadable"]
        lines += [f"Columns: {columns}", "Shares have 95% intervals."]
        for title, rates in self.sections():
            lines += ["", title]
            lines += [
                f"  {name:<26} {f'{rate.count:,} of {rate.total:,}':>18}  {rate.text()}"
                for name, rate in rates.items()
            ]
        return "\n".join(lines)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def _commonest_first(counts: Counter[str], total: int) -> dict[str, Rate]:
    names = sorted(counts, key=lambda name: (-counts[name], name))
    return {name: Rate(count=counts[name], total=total) for name in names}


def _accuracy(labelled: Counter[str], alarm: str) -> Accuracy:
    right, faulty = labelled[f"rightly_{alarm}"], labelled["hallucinated"]
    return Accuracy(
        precision=Rate(count=right, total=labelled[alarm]),
        recall=Rate(count=right, total=faulty),
        false_alarms=Rate(count=labelled[alarm] - right, total=labelled["all"] - faulty),
    )
