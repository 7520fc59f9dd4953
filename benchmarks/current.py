"""False alarms and catches on what today's models write, with default settings."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, get_args

from benchmarks.cases import Case, Part, read_cases
from benchmarks.scoring import blocked, flagged, percent, print_table, score
from grounding_core import Report

SETS = ("current", "agent_chats", "twins", "ragtruth")
_RISK_BANDS = (0, 0.05, 0.1, 0.2, 0.4, 0.6, 1.01)


class Result(NamedTuple):
    """What is kept of a case's report. `codes` has each flag's code, and whether it blocks."""

    case: Case
    blocked: bool
    flagged: bool
    risk: float
    codes: frozenset[tuple[str, bool]]


def result_of(case: Case, report: Report) -> Result:
    if report.reason == "error":
        raise RuntimeError(f"{case.id} could not be checked: {report.detail}")
    codes = frozenset((flag.code, flag.status.hard) for flag in report.flags)
    return Result(case, blocked(report), flagged(report), report.risk, codes)


def _honest(name: str, results: Sequence[Result]) -> list[object]:
    honest = [one for one in results if not one.case.faulty]
    shares = (sum(one.blocked for one in honest), sum(one.flagged for one in honest))
    return [name, len(honest), *(percent(share, len(honest)) for share in shares)]


def _labelled(name: str, results: Sequence[Result]) -> list[object]:
    faulty = [one.case.faulty for one in results]
    blocks = score((one.blocked for one in results), faulty)
    flags = score((one.flagged for one in results), faulty)
    caught = [blocks.precision, blocks.recall, flags.recall, flags.f1, flags.balanced_accuracy]
    return [*_honest(name, results), sum(faulty), *caught]


def _lines(name: str, results: Sequence[Result]) -> Iterator[list[object]]:
    """A set, then its parts. A failed task is no label of a reply, so only successes count."""
    column = "set" if name == "agent_chats" else "task"
    parts = {name: list(results)}
    for one in results:
        if part := one.case.row.get(column):
            parts.setdefault(f"{name}: {part}", []).append(one)
    for title, own in sorted(parts.items()):
        yield [*_honest(title, own), *"-" * 6] if name == "agent_chats" else _labelled(title, own)


def print_codes(by_set: dict[str, list[Result]]) -> None:
    """For each code, the percentage of each set's honest answers that it falls on."""
    honest = [[one for one in results if not one.case.faulty] for results in by_set.values()]
    counts = [Counter(code for one in results for code in one.codes) for results in honest]
    lines = (
        [
            *(code, "yes" if hard else "no"),
            *(
                f"{percent(count[code, hard], len(own)):.2f}"
                for count, own in zip(counts, honest, strict=True)
            ),
        ]
        for code, hard in sorted(set().union(*counts), key=lambda key: (not key[1], key[0]))
    )
    print_table(["false alarms by code", "blocks", *by_set], lines)


def print_calibration(results: Sequence[Result]) -> None:
    lines = []
    for low, high in pairwise(_RISK_BANDS):
        if band := [one for one in results if low <= one.risk < high]:
            risk, faulty = fmean(one.risk for one in band), fmean(one.case.faulty for one in band)
            lines.append([f"{low:g} to {min(high, 1):g}", len(band), 100 * risk, 100 * faulty])
    print_table(["risk on current", "answers", "mean risk", "faulty"], lines)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data")
    parser.add_argument("--part", choices=get_args(Part), default="aside")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    options = parser.parse_args(arguments)
    by_set = {}
    for name in options.sets:
        cases = sorted(read_cases(options.data, name, options.part), key=lambda case: case.group)
        counted = (case for case in cases if name != "agent_chats" or not case.faulty)
        by_set[name] = [result_of(case, case.check()) for case in counted]
    header = "set, honest, honest blocked, honest flagged, faulty, block precision, "
    header += "faulty blocked, faulty flagged, F1, balanced accuracy"
    print_table(header.split(", "), (line for named in by_set.items() for line in _lines(*named)))
    print_codes(by_set)
    if "current" in by_set:
        print_calibration(by_set["current"])


if __name__ == "__main__":
    main()
