"""Derived numbers on TAT-QA: right answers should pass, and the same answers changed should not."""

from __future__ import annotations

import argparse
import random
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks.data import Row, check_row, read_set
from benchmarks.scoring import blocked, flagged, percent, print_table
from grounding_core import Checker, Report

_NUMBER = re.compile(r"\d[\d,]*(?:\.(\d+))?")
_ASKING = re.compile(r"\b(?:what|how much) (?:is|was|are|were)\b", re.IGNORECASE)


def changed(row: Row) -> str | None:
    """The answer with its number moved by 15 to 40%; None if it is too small to change."""
    number = _NUMBER.search(row["answer"])
    if number is None:
        return None
    chance = random.Random(row["id"])
    right = float(number[0].replace(",", ""))
    wrong = right * (1 + chance.choice((-1, 1)) * chance.uniform(0.15, 0.4))
    written = f"{wrong:.{len(number[1] or '')}f}"
    return None if float(written) == right else row["answer"].replace(number[0], written, 1)


def as_sentence(row: Row, answer: str) -> str:
    """The answer in a sentence made of the question's words."""
    subject, asked = _ASKING.subn("", row["question"].strip(" ?"), count=1)
    subject = " ".join(subject.split()) if asked else "the answer"
    return f"{subject[0].upper()}{subject[1:]} is {answer}."


def with_working(row: Row, answer: str) -> str:
    """The sentence, followed by the data's own derivation."""
    return f"{as_sentence(row, answer)}\n\nCalculation: {row['derivation'].strip()} = {answer}"


FORMS: dict[str, Callable[[Row, str], str]] = {
    "bare": lambda _, answer: answer,
    "sentence": as_sentence,
    "with working": with_working,
}


def _shares(reports: Sequence[Report]) -> list[float]:
    return [percent(sum(map(test, reports)), len(reports)) for test in (blocked, flagged)]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data")
    parser.add_argument("--only", nargs="+", metavar="CHECK", help="run only these checks")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take each N-th row")
    options = parser.parse_args(arguments)
    checker = Checker(only=options.only)
    rows = read_set(options.data, "tatqa")[:: options.every]
    sums = [row for row in rows if row["answer_type"] == "arithmetic"]
    wrong = [(row, answer) for row in sums if (answer := changed(row))]
    lines = []
    for name, form in FORMS.items():
        passing = [check_row(row, checker, form(row, row["answer"])) for row in sums]
        failing = [check_row(row, checker, form(row, answer)) for row, answer in wrong]
        lines.append([f"arithmetic, {name}", len(sums), *_shares(passing), *_shares(failing)])
    others = [check_row(row, checker) for row in rows if row["answer_type"] != "arithmetic"]
    lines.append(["spans and counts, bare", len(others), *_shares(others), "", ""])
    header = "answers, rows, right blocked, right flagged, changed blocked, changed flagged"
    print_table(header.split(", "), lines)


if __name__ == "__main__":
    main()
