"""Peak memory of `grounding audit` on every answer in the data, and on many times that.

python -m benchmarks.audit_memory DATA [--times 1 10]
"""

from __future__ import annotations

import argparse
import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.data import Row, read_set
from benchmarks.scoring import print_table

_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


def answers(data: Path) -> Iterator[Row]:
    """Each answer of each set as a log row. An agent's turn has the sources that it had seen."""
    for file in sorted(data.glob("*.jsonl.gz")):
        for row in read_set(data, file.name.removesuffix(".jsonl.gz")):
            if "turns" not in row:
                yield {"sources": None} | row
            for turn in row.get("turns", ()):
                seen = row["sources"][: turn["sources_seen"]]
                yield {"question": row["question"], "answer": turn["text"], "sources": seen}


def write_log(data: Path, file: Path) -> int:
    """Write all the answers as one gzipped log, and return its size unpacked."""
    with gzip.open(file, "wb", compresslevel=1) as log:
        return sum(log.write(f"{json.dumps(row)}\n".encode()) for row in answers(data))


def measure(log: Path, out: Path) -> list[object]:
    """Run the command in a process of its own."""
    command = [sys.executable, "-m", "grounding_audit", "audit", str(log), "--out", str(out)]
    with subprocess.Popen(command, stdout=sys.stderr) as process:
        _, _, usage = os.wait4(process.pid, 0)
    summary = json.loads((out / "summary.json").read_text(encoding="utf-8"))
    seconds, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * _MAXRSS_BYTES
    return [f"{summary['rows']:,}", summary["bad_rows"], round(seconds), round(peak / 1e6)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10])
    arguments = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        once = Path(scratch, "once.jsonl.gz")
        # A child's peak starts from its parent's, so this process must never hold the data.
        with ProcessPoolExecutor(1) as helper:
            size = helper.submit(write_log, arguments.data, once).result()
        for times in arguments.times:
            log = Path(scratch, f"{times}.jsonl.gz")
            with log.open("wb") as copies:
                for _ in range(times):
                    with once.open("rb") as copy:
                        shutil.copyfileobj(copy, copies)
            figures = measure(log, Path(scratch, f"{times}.audit"))
            rows.append([times, round(size * times / 1e6), *figures])
            print(rows[-1], file=sys.stderr)
    print_table(["times", "log MB", "rows", "bad rows", "CPU seconds", "peak MB"], rows)


if __name__ == "__main__":
    main()
