"""The terms and figures that every benchmark uses."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from grounding_core import Report, Verdict


def blocked(report: Report) -> bool:
    """Whether some claim has a hard status."""
    return report.verdict is Verdict.UNGROUNDED


def flagged(report: Report) -> bool:
    """Whether some claim is not supported."""
    return report.verdict in (Verdict.UNGROUNDED, Verdict.CONTESTED)


def percent(part: float, whole: float) -> float:
    """A share from 0 to 100; NaN when there is nothing to divide."""
    return 100 * part / whole if whole else float("nan")


@dataclass(frozen=True)
class Scores:
    """Per-answer figures, in percent."""

    precision: float
    recall: float
    f1: float
    false_alarms: float

    @property
    def balanced_accuracy(self) -> float:
        """The mean of the accuracies on faulty and on clean answers."""
        return (self.recall + 100 - self.false_alarms) / 2


def score(predicted: Iterable[bool], faulty: Iterable[bool]) -> Scores:
    """Compare predictions with labels."""
    pairs = list(zip(predicted, faulty, strict=True))
    hits, alarms = pairs.count((True, True)), pairs.count((True, False))
    misses, passes = pairs.count((False, True)), pairs.count((False, False))
    return Scores(
        precision=percent(hits, hits + alarms),
        recall=percent(hits, hits + misses),
        f1=percent(2 * hits, 2 * hits + alarms + misses),
        false_alarms=percent(alarms, alarms + passes),
    )


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, with floats to one decimal place."""
    for row in (header, ["---"] * len(header), *rows):
        cells = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |")
    print()
