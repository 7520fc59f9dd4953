"""Reads the benchmark sets."""

from __future__ import annotations

import gzip
import json
from pathlib import Path
from typing import Any

from grounding_core import Checker, Report, Source

Row = dict[str, Any]


def read_set(folder: Path, name: str) -> list[Row]:
    """The rows of `NAME.jsonl.gz`."""
    file = folder / f"{name}.jsonl.gz"
    if not file.is_file():
        raise SystemExit(f"{file} is missing; docs/benchmarks.md says where the data comes from")
    with gzip.open(file, "rt", encoding="utf-8", newline="\n") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def sources_of(row: Row) -> list[Source]:
    """A row's sources."""
    return [Source(id=source["id"], text=source["text"]) for source in row["sources"]]


def check_row(row: Row, checker: Checker, answer: str | None = None) -> Report:
    """Check a row's answer, or another answer against the row's sources."""
    history = [turn["text"] for turn in row.get("history", ()) if turn["role"] == "user"]
    text = row["answer"] if answer is None else answer
    report = checker.check(text, sources_of(row), row.get("question"), history)
    if report.failure:
        raise RuntimeError(f"row {row['id']} could not be checked: {report.detail}")
    return report
