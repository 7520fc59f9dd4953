"""Audits each sample export beside the same runs checked directly, and measures peak memory.

python -m benchmarks.traces DATA [--copies 100 1000]

Each export is read as it is and with an invented price planted in every answer. For memory, the
OpenTelemetry sample is copied under new trace ids, with each trace's spans spread over the file.
"""

from __future__ import annotations

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.audit_memory import measure
from benchmarks.data import Row
from benchmarks.scoring import print_table
from grounding_audit import audit_logs
from grounding_core import Report, check, read_reports

_PLANTED = " It costs $9,999 in all."
_PLACE_CHARS = 40


def rows_in(text: str) -> list[Row]:
    return [json.loads(line) for line in text.split("\n") if line]


def planted(export: str, runs: list[Row]) -> str:
    """The export with a price after some words that only a run's answer has."""
    for run in runs:
        words = run["output"].strip()[-_PLACE_CHARS:]
        if words not in export or words in json.dumps(run["observations"][0]):
            raise ValueError(f"{words!r} does not tell where the answer ends")
        export = export.replace(words, words + _PLANTED)
    return export


def outcome(report: Report) -> object:
    return report.question, report.answer, report.verdict, [(f.text, f.code) for f in report.flags]


def directly(run: Row) -> Report:
    documents = run["observations"][0]["output"]
    return check(run["output"], [document["page_content"] for document in documents], run["input"])


def agreement(samples: Path, scratch: Path) -> list[list[object]]:
    simplest = (samples / "langfuse_traces.jsonl").read_text("utf-8")
    runs = rows_in(simplest)
    direct = [directly(run) for run in runs + rows_in(planted(simplest, runs))]
    table: list[list[object]] = []
    for file in sorted(samples.glob("*.jsonl")):
        export, reports = file.read_text("utf-8"), []
        for name, text in (("as-is", export), ("planted", planted(export, runs))):
            (log := scratch / f"{name}-{file.name}").write_text(text, "utf-8")
            audit_logs(log, out=log.with_suffix(".audit"))
            reports += read_reports(log.with_suffix(".audit"))
        same = sum(outcome(a) == outcome(b) for a, b in zip(reports, direct, strict=True))
        table.append([file.name, f"{same} of {len(direct)}", sum(not r.passed for r in reports)])
    return table


def memory(samples: Path, scratch: Path, copies: int) -> list[object]:
    log = scratch / f"{copies}.jsonl"
    with log.open("w", encoding="utf-8") as file:
        for span in rows_in((samples / "otel_spans.jsonl").read_text("utf-8")):
            for copy in range(copies):
                context = span["context"] | {"trace_id": f"{span['context']['trace_id']}{copy}"}
                print(json.dumps(span | {"context": context}), file=file)
    return [round(log.stat().st_size / 1e6), *measure(log, log.with_suffix(".audit"))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--copies", type=int, nargs="+", default=[100, 1000])
    arguments = parser.parse_args()
    samples = arguments.data / "traces"
    with tempfile.TemporaryDirectory() as scratch:
        # A child's peak starts from its parent's, so memory is measured before anything is checked.
        peaks = [memory(samples, Path(scratch), copies) for copies in arguments.copies]
        print_table(["export", "same as direct", "blocked"], agreement(samples, Path(scratch)))
    print_table(["export MB", "traces", "bad rows", "CPU seconds", "peak MB"], peaks)


if __name__ == "__main__":
    main()
