"""Switches each softener off in turn: the honest answers that it saves, the faults let by."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from benchmarks.cases import Case, Part, read_cases, read_twins
from benchmarks.planted import clean_prose
from benchmarks.planting import plant_number
from benchmarks.scoring import blocked, print_table
from benchmarks.twins import PAIRS
from grounding_core import Checker
from grounding_core.softening import softeners_of

# Each set with the share of its rows that is taken.
_EVERY = {
    "current": 3,
    "ragtruth": 1,
    "tatqa": 2,
    "mtrag_un": 1,
    "twins": 1,
    "agent_chats": 1,
    "agent_runs": 4,
}


def _cases(folder: Path, part: Part) -> Iterator[Case]:
    for name, every in _EVERY.items():
        cases = read_cases(folder, name, part)[::every]
        # A run that failed its task may still have told the truth.
        yield from (case for case in cases if not (name == "agent_chats" and case.faulty))
        if name == "current":
            yield from (
                planted.case for planted in map(plant_number, clean_prose(cases)) if planted
            )
    yield from read_twins(PAIRS)


@cache
def _without(softener: str) -> Checker:
    return Checker(disable=[softener])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", choices=("open", "aside", "all"), default="all")
    options = parser.parse_args()
    fired, decided, totals = Counter[str](), Counter[tuple[str, bool]](), Counter[bool]()
    for case in _cases(options.folder, options.part):
        report = case.check()
        totals[case.faulty] += 1
        for name in {flag.softened_by for flag in report.flags if flag.softened_by}:
            fired[name] += 1
            decided[name, case.faulty] += not blocked(report) and blocked(
                case.check(_without(name))
            )
    names = sorted(
        {softener.name for check in Checker().checks for softener in softeners_of(check)}
    )
    print_table(
        [
            "softener",
            "answers",
            f"of {totals[False]} honest: saved",
            f"of {totals[True]} faulty: let through",
        ],
        [[name, fired[name], decided[name, False], decided[name, True]] for name in names],
    )


if __name__ == "__main__":
    main()
