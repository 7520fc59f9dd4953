"""Tunes on the open part of `current`, and runs the saved settings on the part set aside.

python -m benchmarks.tuning DATA_FOLDER [--every N] [--targets 0.01 0.05]

Marks are simulated from the labels: each flag is Right in a faulty answer and Wrong in an honest
one, and a faulty answer with no flag gets a miss.
"""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.cases import Case, read_cases
from grounding_audit import Marks, tune
from grounding_audit.rates import Rate
from grounding_core import Checker, Report
from grounding_core.report import RunInfo


def report_of(case: Case, checker: Checker) -> Report:
    run = RunInfo(id=case.id, metadata={"group": case.group})
    return case.check(checker).model_copy(update={"run": run, "sources": ()})


def reports_of(cases: Sequence[Case], checker: Checker) -> list[Report]:
    with ProcessPoolExecutor() as pool:
        return list(pool.map(partial(report_of, checker=checker), cases, chunksize=50))


def simulated_marks(cases: Sequence[Case], reports: Sequence[Report], file: Path) -> Marks:
    marks = Marks(file)
    for case, report in zip(cases, reports, strict=True):
        for flag in report.flags:
            marks.set(report, flag, right=case.faulty)
        if case.faulty and not report.flags:
            marks.set_miss(report)
    return marks


def blocked(cases: Sequence[Case], checker: Checker) -> str:
    pairs = list(zip(cases, reports_of(cases, checker), strict=True))
    shares = []
    for name, faulty in (("honest", False), ("faulty", True)):
        among = [bool(report.blocking) for case, report in pairs if case.faulty == faulty]
        shares.append(f"{Rate(count=sum(among), total=len(among)).text()} of {len(among):,} {name}")
    return ", ".join(shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, help="use every Nth answer")
    parser.add_argument("--targets", type=float, nargs="+", default=[0.01, 0.05])
    parser.add_argument("--open-only", action="store_true", help="leave the part set aside unread")
    options = parser.parse_args()
    cases = read_cases(options.folder, "current", "open")[:: options.every]
    reports = reports_of(cases, Checker())
    aside = [] if options.open_only else read_cases(options.folder, "current", "aside")
    aside = aside[:: options.every]
    print(f"Set aside, blocked by default: {blocked(aside, Checker())}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        marks = simulated_marks(cases, reports, Path(scratch, "marks.jsonl"))
        print(f"{len(marks):,} simulated marks")
        for target in options.targets:
            tuning = tune(reports, marks=marks, target=target, group="group")
            tuning.save(settings := Path(scratch, f"{target}.toml"))
            measured = blocked(aside, Checker.from_file(settings))
            print(f"\n{tuning}\nSet aside, blocked when tuned: {measured}", flush=True)


if __name__ == "__main__":
    main()
