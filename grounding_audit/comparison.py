"""Two audits side by side, as before and after a change of prompt or model."""

from __future__ import annotations

import math
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from grounding_audit.files import InputError
from grounding_audit.loading import Reports, each_report
from grounding_audit.logs.output import finished_summary
from grounding_audit.rates import Rate
from grounding_audit.saving import fingerprint
from grounding_audit.tables import Printed, text_table
from grounding_core.model import Frozen

_OUTCOMES = {"failed": "did not pass", "blocked": "blocked", "flagged": "flagged"}
_CODES_PRINTED = 10
_IDS_PRINTED = 10


class Change(Frozen):
    """A rate before and after, and the 95% interval of its rise (Newcombe's)."""

    before: Rate
    after: Rate
    rise: float
    interval: tuple[float, float]

    def cells(self) -> tuple[str, str, str, str]:
        low, high = self.interval
        points = f"{100 * self.rise:+.1f} ({100 * low:+.1f} to {100 * high:+.1f})"
        beyond_chance = "higher" if low > 0 else "lower" if high < 0 else ""
        return self.before.text(), self.after.text(), points, beyond_chance


class Comparison(Printed, Frozen):
    """How the rates changed from one audit to another. Printing it gives a table.

    Attributes:
        failed: Rows that are blocked, could not be checked or could not be read.
        codes: Answers with a flag of each code, the largest change first.
        paired: Whether both audits answer the same questions, which narrows the intervals.
        newly_failing: The ids, in the later audit, of answers to questions that passed before.
    """

    failed: Change
    blocked: Change
    flagged: Change
    codes: dict[str, Change]
    paired: bool
    newly_failing: tuple[str, ...]
    newly_passing: tuple[str, ...]

    def __str__(self) -> str:
        sizes = f"{self.failed.before.total:,} rows before and {self.failed.after.total:,} after"
        lines = [
            f"{sizes}{', paired by question' if self.paired else ''}. Intervals are at 95%.",
            "",
        ]
        changes = {title: getattr(self, name) for name, title in _OUTCOMES.items()}
        changes |= list(self.codes.items())[:_CODES_PRINTED]
        rows = [(name, *change.cells()) for name, change in changes.items()]
        lines += text_table([("", "before", "after", "change in points", ""), *rows])
        for title, ids in (("failing", self.newly_failing), ("passing", self.newly_passing)):
            if ids:
                more = ", …" if len(ids) > _IDS_PRINTED else ""
                lines += [
                    "",
                    f"Newly {title} ({len(ids):,}): {', '.join(ids[:_IDS_PRINTED])}{more}",
                ]
        return "\n".join(lines)


class _Answer(NamedTuple):
    id: str
    outcomes: frozenset[str]


class _Audit(NamedTuple):
    rows: int
    counts: Counter[str]
    by_question: dict[str, _Answer]


def compare_audits(before: Reports, after: Reports) -> Comparison:
    """Compare two audits' folders, or two sets of reports."""
    old, new = _read(before), _read(after)
    shared = [key for key in new.by_question if key in old.by_question]
    pairs = [(old.by_question[key], new.by_question[key]) for key in shared]
    paired = len(pairs) == old.rows == new.rows
    both = Counter(name for was, now in pairs for name in was.outcomes & now.outcomes)
    changes = {
        name: _change(
            Rate(count=old.counts[name], total=old.rows),
            Rate(count=new.counts[name], total=new.rows),
            both[name] if paired else None,
        )
        for name in sorted({*_OUTCOMES, *old.counts, *new.counts})
    }
    outcomes = {name: changes.pop(name) for name in _OUTCOMES}
    flipped = [now for was, now in pairs if "failed" in was.outcomes ^ now.outcomes]
    return Comparison(
        **outcomes,
        codes=dict(sorted(changes.items(), key=lambda item: -abs(item[1].rise))),
        paired=paired,
        newly_failing=tuple(answer.id for answer in flipped if "failed" in answer.outcomes),
        newly_passing=tuple(answer.id for answer in flipped if "failed" not in answer.outcomes),
    )


def _read(given: Reports) -> _Audit:
    is_folder = isinstance(given, str | Path) and Path(given).is_dir()
    rows = finished_summary(Path(str(given))).bad_rows if is_folder else 0
    counts = Counter(failed=rows)
    by_question: dict[str, _Answer] = {}
    repeated = set()
    for rows, report in enumerate(each_report(given), start=rows + 1):  # noqa: B020
        held = {"failed": not report.passed, "blocked": report.blocking, "flagged": report.flags}
        outcomes = frozenset([*filter(held.get, held), *(flag.code for flag in report.flags)])
        counts.update(outcomes)
        if report.question:
            if (key := fingerprint(report.question)) in by_question:
                repeated.add(key)
            by_question[key] = _Answer((report.run and report.run.id) or str(rows), outcomes)
    if not rows:
        raise InputError("an audit has no reports, so there is nothing to compare")
    return _Audit(rows, counts, {k: v for k, v in by_question.items() if k not in repeated})


def _change(before: Rate, after: Rate, both: int | None) -> Change:
    """Newcombe's interval from the two of Wilson. `both` counts the pairs in both rates."""
    old, new = before.share or 0, after.share or 0
    (old_low, old_high), (new_low, new_high) = before.interval or (0, 1), after.interval or (0, 1)
    correlation = 0.0
    if both is not None and (spread := math.sqrt(old * (1 - old) * new * (1 - new))):
        covariance = both / after.total - old * new
        if covariance > 0:  # Newcombe's correction for continuity
            covariance = max(covariance - 1 / (2 * after.total), 0)
        correlation = covariance / spread

    def margin(one: float, other: float) -> float:
        return math.sqrt(max(one**2 - 2 * correlation * one * other + other**2, 0))

    rise = new - old
    down, up = margin(new - new_low, old_high - old), margin(new_high - new, old - old_low)
    return Change(before=before, after=after, rise=rise, interval=(rise - down, rise + up))
