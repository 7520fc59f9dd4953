"""Refusals recognised, and honest answers left alone, on MTRAG-UN and CLAPnq."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

from benchmarks.data import Row, check_row, read_set
from benchmarks.scoring import blocked, flagged, percent, print_table
from grounding_core import Checker, Verdict


def figures(name: str, rows: Sequence[Row]) -> list[object]:
    """One line of the table."""
    reports = [check_row(row, Checker()) for row in rows]
    counts = (
        sum(report.verdict is Verdict.ABSTAINED for report in reports),
        sum(map(blocked, reports)),
        sum(map(flagged, reports)),
    )
    return [name, len(rows), *(percent(count, len(rows)) for count in counts)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of benchmark sets")
    folder = parser.parse_args().data
    turns = read_set(folder, "mtrag_un")
    groups = {
        f"mtrag_un, {kind.lower()}": [row for row in turns if row["answerability"] == kind]
        for kind in ("UNANSWERABLE", "ANSWERABLE", "PARTIAL", "UNDERSPECIFIED")
    }
    groups["mtrag_un, all"] = turns
    groups["clapnq, answered"] = [row for row in read_set(folder, "clapnq") if row["answer"]]
    print_table(
        ["Reference answers", "Rows", "Abstained %", "Blocked %", "Flagged %"],
        (figures(name, rows) for name, rows in groups.items()),
    )


if __name__ == "__main__":
    main()
