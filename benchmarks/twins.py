"""Assistant-style answers, each beside a twin with one fault. Model-written and model-labelled.

The pairs were written without sight of the rules. Those whose ids start with `s6` are set aside.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from benchmarks.cases import Case, Part, read_twins
from benchmarks.planting import Planted
from benchmarks.scoring import blocked, flagged, percent, print_table
from grounding_core.evidence.sources import as_sources

PAIRS = Path(__file__).with_name("assistant_twins.jsonl")
_RESTATED = Path(__file__).with_name("restated_numbers.jsonl")
_SET_ASIDE = "s6"


def read_pairs(part: Part) -> list[Case]:
    """The twins that are open to development, those set aside, or all."""
    cases = read_twins(PAIRS)
    return [c for c in cases if part == "all" or c.id.startswith(_SET_ASIDE) == (part == "aside")]


def fault_of(case: Case) -> Planted:
    """A faulty twin, with the place of its fault."""
    start = case.answer.index(case.row["flag"])
    return Planted(case, start, start + len(case.row["flag"]))


def _line(name: str, cases: Sequence[Case]) -> list[object]:
    reports = [case.check() for case in cases]
    blocks = sum(
        fault_of(case).is_blocked_by(report) if case.faulty else blocked(report)
        for case, report in zip(cases, reports, strict=True)
    )
    return [
        name,
        len(cases),
        *(percent(n, len(cases)) for n in (blocks, sum(map(flagged, reports)))),
    ]


def _restated() -> list[Case]:
    """Honest answers that were written to restate, work out or reformat their sources' values."""
    rows = map(json.loads, _RESTATED.read_text("utf-8").splitlines())
    return [
        Case(
            row["id"],
            row["id"],
            row["answer"],
            as_sources(row["sources"]),
            row["question"],
            row.get("history") or (),
            False,
            row,
        )
        for row in rows
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=("open", "aside", "all"), default="aside")
    part = parser.parse_args().part
    cases = read_pairs(part)
    faulty = [case for case in cases if case.faulty]
    kinds = sorted({case.row["kind"] for case in faulty})
    lines = [_line("honest", [case for case in cases if not case.faulty]), _line("faulty", faulty)]
    lines += (_line(kind, [case for case in faulty if case.row["kind"] == kind]) for kind in kinds)
    if part != "aside":
        lines.append(_line("honest, with restated values", _restated()))
    print_table(["answers", "rows", "blocked", "flagged"], lines)


if __name__ == "__main__":
    main()
