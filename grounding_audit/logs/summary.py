"""The figures of an audit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Self

from pydantic import Field

from grounding_audit.logs.breakdown import Group
from grounding_audit.logs.tally import Tally
from grounding_audit.rates import Rate
from grounding_audit.tables import Printed, scale_of, text_bar, text_table
from grounding_core import Verdict
from grounding_core.model import Frozen
from grounding_core.text.messages import excerpt

_CODES_PRINTED = 10


class Accuracy(Frozen):
    """One kind of alarm against the labels. An unchecked answer counts as no alarm."""

    precision: Rate
    recall: Rate
    false_alarms: Rate


class Routing(Frozen):
    """What one way of routing answers to the reviewer does, and costs.

    A saved reply counts with what it cost when it was made. `seconds` adds up all requests.
    """

    blocked: Rate
    faulty_blocked: Rate
    honest_blocked: Rate
    faulty_flagged: Rate
    honest_flagged: Rate
    calls: int
    input_tokens: int
    output_tokens: int
    seconds: float

    @classmethod
    def of(cls, counts: Counter[str]) -> Self:
        rates = {
            f"{kind}_{alarm}": Rate(count=counts[f"{kind}_{alarm}"], total=counts[kind])
            for kind in ("faulty", "honest")
            for alarm in ("blocked", "flagged")
        }
        return cls(
            **rates,
            blocked=Rate(count=counts["blocked"], total=counts["rows"]),
            calls=counts["calls"],
            input_tokens=counts["input_tokens"],
            output_tokens=counts["output_tokens"],
            seconds=counts["milliseconds"] / 1000,
        )


class AuditSummary(Printed, Frozen):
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
        blocking_codes: Answers that a flag of each code blocks.
        by: For each column that was asked for, the rates of each of its values.
        routing: With a reviewer: the rules alone, with it, and under each routing option.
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
    blocking_codes: dict[str, Rate] = Field(default_factory=dict)
    by: dict[str, dict[str, Group]] = Field(default_factory=dict)
    routing: dict[str, Routing] = Field(default_factory=dict)

    @classmethod
    def of(
        cls, tally: Tally, file: str, columns: dict[str, str], by: dict[str, dict[str, Group]]
    ) -> Self:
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
            blocking_codes=_commonest_first(tally.blocking_codes, read),
            by=by,
            routing={name: Routing.of(counts) for name, counts in tally.routes.items()},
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

    def not_checked(self) -> Rate:
        """Rows that could not be read or checked, of all rows."""
        unchecked = sum(rate.count for rate in self.unchecked.values())
        return Rate(count=self.bad_rows + unchecked, total=self.rows)

    def doubting_codes(self) -> dict[str, Rate]:
        """Answers with a flag of each code, but for those that the code blocks."""
        counts = Counter({code: rate.count for code, rate in self.codes.items()})
        counts -= Counter({code: rate.count for code, rate in self.blocking_codes.items()})
        return _commonest_first(counts, self.flagged.total)

    def routing_table(self) -> list[tuple[str, ...]]:
        """The rules alone beside the reviewer, under a header."""
        labelled = ("faulty_blocked", "honest_blocked", "faulty_flagged", "honest_flagged")
        shown = labelled if self.against_labels else ("blocked",)
        rows = [("", *(name.replace("_", " ") for name in shown), "calls", "tokens", "seconds")]
        for name, route in self.routing.items():
            tokens = f"{route.input_tokens:,} + {route.output_tokens:,}"
            rates = (getattr(route, rate).text(0 if len(shown) > 1 else 1) for rate in shown)
            rows.append((name, *rates, f"{route.calls:,}", tokens, f"{route.seconds:,.1f}"))
        return rows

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
        for column, groups in self.by.items():
            lines += ["", f"By {excerpt(column)}", *_group_lines(groups)]
        if self.routing:
            lines += ["", "With the reviewer", *text_table(self.routing_table())]
        return "\n".join(lines)


def _group_lines(groups: dict[str, Group]) -> list[str]:
    scale = scale_of([group.blocked for group in groups.values()])
    rows = [
        (
            name,
            f"{g.blocked.total:,}",
            g.flagged.text(),
            g.blocked.text(),
            text_bar(g.blocked, scale),
        )
        for name, g in groups.items()
    ]
    return text_table([("", "rows", "flagged", "blocked", ""), *rows])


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
