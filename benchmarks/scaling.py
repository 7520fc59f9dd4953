"""How time and memory grow with the evidence, with the answer, and over an agent's turns."""

from __future__ import annotations

import argparse
import itertools
import multiprocessing
import time
import tracemalloc
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks.data import read_set
from benchmarks.scoring import print_table
from grounding_core import check
from grounding_core.evidence.content import CONTENT_CACHE

_EVIDENCE_SIZES = (50_000, 500_000, 5_000_000, 50_000_000)
_ANSWER_SIZES = (10_000, 100_000, 1_000_000)
_TURNS = 50


def _filled(texts: Iterable[str], size: int) -> list[str]:
    """Texts that add up to `size` characters. Repeats are made distinct, so no cache helps."""
    taken = []
    for number, text in enumerate(itertools.cycle(dict.fromkeys(texts))):
        taken.append(f"{text}\n{number}"[:size])
        size -= len(taken[-1])
        if size == 0:
            break
    return taken


def _cost(answer: str, sources: list[str]) -> tuple[float, float]:
    """CPU seconds and, from a second run, the peak of megabytes allocated."""
    CONTENT_CACHE.clear()
    start = time.process_time()
    report = check(answer, sources)
    seconds = time.process_time() - start
    if report.failure:
        raise RuntimeError(report.detail)
    CONTENT_CACHE.clear()
    tracemalloc.start()
    check(answer, sources)
    return seconds, tracemalloc.get_traced_memory()[1] / 1e6


def _growth(inputs: Iterable[tuple[int, str, list[str]]]) -> Iterator[list[object]]:
    before = None
    for size, answer, sources in inputs:
        with multiprocessing.Pool(1) as pool:
            cost = pool.apply(_cost, (answer, sources))
        factors = (
            [now / then for now, then in zip(cost, before, strict=True)] if before else ["", ""]
        )
        yield [f"{size:,}", f"{cost[0]:.2f}", factors[0], cost[1], factors[1]]
        before = cost


def _agent_turns(answer: str, outputs: list[str]) -> list[float]:
    CONTENT_CACHE.clear()
    times = []
    for turn in [*range(1, _TURNS + 1), None]:
        if turn is None:
            CONTENT_CACHE.clear()
        start = time.process_time()
        check(answer, outputs[: turn or _TURNS])
        times.append(1000 * (time.process_time() - start))
    return times[-2:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--largest", type=int, default=max(_EVIDENCE_SIZES), help="characters")
    arguments = parser.parse_args()
    rows = read_set(arguments.data, "ragtruth")
    rows.sort(key=lambda row: row["group"][::-1])  # mixes the three tasks at every size
    texts = [source["text"] for row in rows for source in row["sources"]]
    answers = [row["answer"] for row in rows]
    for row in rows[:200]:
        check(row["answer"], [source["text"] for source in row["sources"]])

    columns = ["seconds", "times the last", "MB", "times the last"]
    answer, sources = "\n\n".join(answers[:18:6]), _filled(texts, 20_000)
    sizes = [size for size in _EVIDENCE_SIZES if size <= arguments.largest]
    print_table(["evidence", *columns], _growth((n, answer, _filled(texts, n)) for n in sizes))
    print_table(
        ["answer", *columns],
        _growth((n, "\n".join(_filled(answers, n)), sources) for n in _ANSWER_SIZES),
    )

    run = max(read_set(arguments.data, "agent_runs"), key=lambda run: len(run["sources"]))
    turn = max((t["text"] for t in run["turns"] if t["sources_seen"] <= _TURNS), key=len)
    outputs = [source["text"] for source in run["sources"]]
    print_table(["turn 50 after the first 49, ms", "alone, ms"], [_agent_turns(turn, outputs)])


if __name__ == "__main__":
    main()
