"""Blocks on quintd: text that models wrote from JSON and CSV, with errors marked by a crowd."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

from benchmarks.data import check_row, read_set
from benchmarks.scoring import blocked, flagged, print_table, score
from grounding_core import Checker


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data")
    parser.add_argument("--only", nargs="+", metavar="CHECK", help="run only these checks")
    options = parser.parse_args(arguments)
    checker = Checker(only=options.only)
    rows = read_set(options.data, "quintd")
    faulty = [row["hallucinated"] for row in rows]
    reports = [check_row(row, checker) for row in rows]
    lines = []
    for test in (blocked, flagged):
        scores = score(map(test, reports), faulty)
        figures = (scores.precision, scores.recall, scores.false_alarms)
        lines.append([test.__name__, len(rows), sum(faulty), *figures])
    print_table(["answers", "rows", "faulty", "precision", "recall", "share of clean"], lines)


if __name__ == "__main__":
    main()
