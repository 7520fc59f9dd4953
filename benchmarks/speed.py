"""Time beside two other rule checkers, on the RAGTruth answers with cold caches."""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.data import Row, read_set
from benchmarks.scoring import print_table
from grounding_core import check
from grounding_core.evidence.cache import CONTENT_CACHE

_IMPORT_RUNS = 12
_TIMED_IMPORT = (
    "import time; start = time.perf_counter(); import grounding_core; "
    "imported = time.perf_counter(); grounding_core.check('It costs $5.', ['It costs $6.']); "
    "print(imported - start, time.perf_counter() - imported)"
)


def _checkers() -> dict[str, Callable[[Row, list[str]], object]]:
    import corroborate
    import reshimu_shor

    return {
        "grounding-middleware": lambda row, texts: check(row["answer"], texts, row["question"]),
        "reshimu-shor": lambda row, texts: reshimu_shor.classify(row["answer"], "\n\n".join(texts)),
        "corroborate": lambda row, texts: corroborate.check_answer(
            row["question"] or "", texts, row["answer"]
        ),
    }


def _compare(rows: list[Row]) -> None:
    checkers = _checkers()
    times: dict[str, list[float]] = {name: [] for name in checkers}
    for run in checkers.values():
        run(rows[0], ["A first call loads the word lists."])
    for row in rows:
        texts = [source["text"] for source in row["sources"]]
        CONTENT_CACHE.clear()  # six answers share each source
        for name, run in checkers.items():
            start = time.thread_time()
            run(row, texts)
            times[name].append(1000 * (time.thread_time() - start))
    peer = statistics.median(times["reshimu-shor"])
    print_table(
        ["checker", "median ms", "p99 ms", "median / reshimu-shor's"],
        [
            [name, median, statistics.quantiles(taken, n=100)[-1], f"{median / peer:.2f}"]
            for name, taken in times.items()
            for median in [statistics.median(taken)]
        ],
    )


def _start_up() -> None:
    command = [sys.executable, "-c", _TIMED_IMPORT]
    # An installed package has its bytecode, which a first, untimed run writes here.
    with tempfile.TemporaryDirectory() as bytecode:
        env = {**os.environ, "PYTHONPYCACHEPREFIX": bytecode, "PYTHONDONTWRITEBYTECODE": ""}
        _, *runs = (subprocess.check_output(command, env=env).split() for _ in range(_IMPORT_RUNS))
    medians = [1000 * statistics.median(map(float, column)) for column in zip(*runs, strict=True)]
    print_table(["import grounding_core, ms", "first check, ms"], [medians])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    _compare(read_set(parser.parse_args().data, "ragtruth"))
    _start_up()


if __name__ == "__main__":
    main()
