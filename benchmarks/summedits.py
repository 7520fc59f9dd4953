"""Summaries with small edits: flipped directions and negations caught, clean ones left alone."""

from __future__ import annotations

import argparse
from pathlib import Path

from benchmarks.data import Row, check_row, read_set
from benchmarks.scoring import blocked, flagged, percent, print_table, score
from grounding_core import Checker

POLARITY_EDITS = frozenset({"antonym_swap", "negation_insertion_removal"})


def figures(name: str, checker: Checker, rows: list[Row]) -> list[object]:
    """One line of the table."""
    reports = [check_row(row, checker) for row in rows]
    faulty = [row["hallucinated"] for row in rows]
    blocks, flags = score(map(blocked, reports), faulty), score(map(flagged, reports), faulty)
    flipped = [
        blocked(report)
        for row, report in zip(rows, reports, strict=True)
        if row["hallucinated"] and not POLARITY_EDITS.isdisjoint(row["edit_types"])
    ]
    return [
        name,
        blocks.false_alarms,
        flags.false_alarms,
        percent(sum(flipped), len(flipped)),
        blocks.balanced_accuracy,
        flags.balanced_accuracy,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of benchmark sets")
    rows = read_set(parser.parse_args().data, "summedits")
    checkers = {"all": Checker(), "polarity": Checker(only="polarity")}
    print_table(
        [
            "Checks",
            "Clean blocked %",
            "Clean flagged %",
            "Antonym and negation edits blocked %",
            "Balanced accuracy, blocks",
            "Balanced accuracy, flags",
        ],
        (figures(name, checker, rows) for name, checker in checkers.items()),
    )


if __name__ == "__main__":
    main()
