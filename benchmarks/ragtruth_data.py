"""Reads RAGTruth, from its own release or from rows in the benchmarks' common form."""

from __future__ import annotations

import json
import re
from pathlib import Path

from benchmarks.data import Row, read_set

_PASSAGE_LABEL = re.compile(r"^(passage \d+):", re.MULTILINE)


def read_ragtruth(folder: Path) -> list[Row]:
    """The rows of `response.jsonl` and `source_info.jsonl`, or else of `ragtruth.jsonl.gz`."""
    if not (folder / "response.jsonl").is_file():
        return read_set(folder, "ragtruth")
    tasks = {task["source_id"]: task for task in _read_lines(folder / "source_info.jsonl")}
    return [_row(line, tasks[line["source_id"]]) for line in _read_lines(folder / "response.jsonl")]


def _read_lines(file: Path) -> list[Row]:
    if not file.is_file():
        raise SystemExit(f"{file} is missing; copy it from RAGTruth's dataset folder")
    with file.open(encoding="utf-8", newline="\n") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def _row(response: Row, task: Row) -> Row:
    given = task["source_info"]
    question = None
    if task["task_type"] == "QA":
        question = given["question"]
        _, *pieces = _PASSAGE_LABEL.split(given["passages"])
        texts = dict(zip(pieces[::2], map(str.strip, pieces[1::2]), strict=True))
    else:
        texts = {"1": given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)}
    return {
        "id": response["id"],
        "group": response["source_id"],
        "task": task["task_type"],
        "split": response["split"],
        "question": question,
        "sources": [{"id": id, "text": text} for id, text in texts.items()],
        "answer": response["response"],
        "hallucinated": bool(response["labels"]),
        "spans": response["labels"],
    }
