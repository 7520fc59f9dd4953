"""Wrong values planted in current models' clean answers: how many block, and what hides them."""

from __future__ import annotations

import argparse
import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks import planting
from benchmarks.cases import Case, read_cases
from benchmarks.disguises import DISGUISES
from benchmarks.planting import Planted
from benchmarks.scoring import blocked, percent, print_table
from grounding_core import Source

_CHUNK_CHARS = 1_000


def clean_prose(cases: Sequence[Case]) -> list[Case]:
    return [case for case in cases if not case.faulty and case.row["task"] != "Data2txt"]


def padding(
    cases: Sequence[Case], enough: Callable[[list[Source]], bool]
) -> Callable[[Case], Case]:
    """Adds chunks of other groups' sources after a case's own, until there are enough."""
    texts = {source.text: case.group for case in cases for source in case.sources}
    chunks = [
        (group, text[start : start + _CHUNK_CHARS])
        for text, group in texts.items()
        for start in range(0, len(text), _CHUNK_CHARS)
    ]

    def pad(case: Case) -> Case:
        added: list[Source] = []
        for group, text in random.Random(case.group).sample(chunks, len(chunks)):
            if group != case.group and not enough(added):
                added.append(Source(text=text))
        return replace(case, sources=[*case.sources, *added])

    return pad


def _is_caught(planted: Planted) -> bool:
    return planted.is_blocked_by(planted.case.check())


def _sample(
    cases: Sequence[Case], plant: Callable[[Case], Planted | None], size: int
) -> list[tuple[Case, Planted]]:
    shuffled = random.Random(0).sample(cases, len(cases))
    pairs = ((case, planted) for case in shuffled if (planted := plant(case)))
    return [pair for pair, _ in zip(pairs, range(size), strict=False)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", choices=("open", "aside", "all"), default="aside")
    parser.add_argument("--rows", type=int, default=500, help="answers for each line")
    options = parser.parse_args()
    everything = clean_prose(read_cases(options.folder, "current", "all"))
    cases = clean_prose(read_cases(options.folder, "current", options.part))
    numbers = _sample(cases, planting.plant_number, options.rows)
    contexts: dict[str, tuple[Callable[[Case], Case], int]] = {
        "number": (lambda case: case, options.rows),
        "number, among 15 more chunks": (
            padding(everything, lambda added: len(added) == 15),
            options.rows,
        ),
        "number, within 400,000 characters": (
            padding(everything, lambda added: sum(len(source.text) for source in added) >= 400_000),
            options.rows // 4,
        ),
    }
    lines = []
    for name, (pad, size) in contexts.items():
        caught = sum(_is_caught(at._replace(case=pad(at.case))) for _, at in numbers[:size])
        false = sum(blocked(pad(case).check()) for case, _ in numbers[:size])
        size = len(numbers[:size])
        lines.append([name, size, percent(caught, size), percent(false, size)])
    for kind in ("date", "name", "id", "url"):
        pairs = _sample(cases, getattr(planting, f"plant_{kind}"), options.rows // 4)
        lines.append(
            [kind, len(pairs), percent(sum(_is_caught(at) for _, at in pairs), len(pairs)), ""]
        )
    print_table(["planted", "answers", "blocked", "blocked without it"], lines)

    caught_plainly = [planted for _, planted in numbers if _is_caught(planted)]
    lost = {
        name: sum(not _is_caught(change(at)) for at in caught_plainly)
        for name, change in DISGUISES.items()
    }
    print_table(
        ["change", f"% of {len(caught_plainly)} blocks lost"],
        [[name, percent(count, len(caught_plainly))] for name, count in lost.items()],
    )


if __name__ == "__main__":
    main()
