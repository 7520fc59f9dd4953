"""Time and memory on large evidence of four kinds, and the growth of the cache.

Each figure comes from a new process. `--beside COMMIT` also runs that commit on 5 MB of prose.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import count, cycle
from pathlib import Path

from benchmarks.data import read_set
from benchmarks.scoring import print_table
from benchmarks.verdicts import ROOT, export_core

_MEMORY_CAP = 2 * 2**30
_CACHE_MB = 64
_WORDS = [
    "north",
    "south",
    "east",
    "west",
    "copper",
    "maple",
    "harbor",
    "willow",
    "quartz",
    "amber",
]
_ABOUT_ROWS = "Order 1040 from the west region came to $9,999.25, and the average was $512.40."
_ANSWERS = {
    "csv": _ABOUT_ROWS,
    "json": _ABOUT_ROWS,
    "shell": "I ran the tests, and they pass. `load_77` is in `src/maple/part_77.py`.",
    "cjk": "订单的金额是 9,999 元。",
}


def _pieces(kind: str, folder: Path, chance: random.Random) -> Iterator[str]:
    if kind == "prose":
        rows = [row for row in read_set(folder, "ragtruth") if row["task"] != "Data2txt"]
        texts = list(dict.fromkeys(source["text"] for row in rows for source in row["sources"]))
        yield from (f"{text} {chance.random()}\n\n" for text in cycle(texts))
    for number in count(1):
        word, amount, units = (
            chance.choice(_WORDS),
            chance.randrange(10**5) / 100,
            chance.randrange(500),
        )
        yield {
            "csv": f"{number},{word},{amount},{units},{chance.random():.4f}\n",
            "json": json.dumps({"order": number, "region": word, "amount": amount, "units": units})
            + ", ",
            "shell": f"$ grep -n def src/{word}/part_{number}.py\n{units}:def load_{number}():\n",
            "cjk": "".join(chr(0x4E00 + chance.randrange(3_000)) for _ in range(20)) + "。",
        }[kind]


def _texts(kind: str, size: int, folder: Path) -> Iterator[str]:
    pieces = _pieces(kind, folder, random.Random(0))
    opening, closing = {"csv": ("order,region,amount,units,rate\n", ""), "json": ("[", "{}]")}.get(
        kind, ("", "")
    )
    while True:
        taken, length = [opening], 0
        while length < size:
            taken.append(next(pieces))
            length += len(taken[-1])
        yield "".join([*taken, closing])


def _answer(kind: str, folder: Path) -> str:
    if kind != "prose":
        return _ANSWERS[kind]
    return next(row["answer"] for row in read_set(folder, "ragtruth") if row["task"] == "Summary")


def _resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def _peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def _measure(what: str, kind: str, size: int, folder: Path) -> list[float]:
    import grounding_core

    answer, texts = _answer(kind, folder), _texts(kind, size, folder)
    check: Callable[[str, str], object] = grounding_core.check
    if what == "peer":
        from reshimu_shor import classify as check
    text = next(texts)
    check(answer, text[:2_000])
    before, start = _resident_mb(), time.process_time()
    if what == "cache":
        grounding_core.set_cache_size(_CACHE_MB * 10**6)
        for _ in range(2 * 10**6 // size):
            check(answer, next(texts))
        return [time.process_time() - start, _resident_mb() - before]
    if size > 10**7:
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_CAP, _MEMORY_CAP))
    if getattr(report := check(answer, text), "failure", None):
        raise SystemExit(str(report))
    return [time.process_time() - start, _peak_mb() - before]


def _run(folder: Path, what: str, kind: str, size: int, core: Path = ROOT) -> list[float]:
    command = [
        sys.executable,
        "-P",
        "-m",
        "benchmarks.large",
        str(folder),
        "--one",
        what,
        kind,
        str(size),
    ]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, (core, ROOT)))}
    seconds, megabytes = json.loads(subprocess.check_output(command, env=environment))
    return [round(seconds, 2), megabytes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--beside", metavar="COMMIT")
    parser.add_argument("--one", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    folder = options.folder.resolve()
    if options.one:
        what, kind, size = options.one
        print(json.dumps(_measure(what, kind, int(size), folder)))
        return
    runs = {
        "1 MB of CSV": _run(folder, "check", "csv", 10**6),
        "1 MB of CSV, reshimu-shor": _run(folder, "peer", "csv", 10**6),
        "5 MB of prose": _run(folder, "check", "prose", 5 * 10**6),
    }
    if options.beside:
        with tempfile.TemporaryDirectory() as core:
            export_core(options.beside, Path(core))
            runs[f"5 MB of prose, {options.beside}"] = _run(
                folder, "check", "prose", 5 * 10**6, Path(core)
            )
    for kind in ("prose", "csv", "json", "shell"):
        runs[f"50 MB of {kind}"] = _run(folder, "check", kind, 5 * 10**7)
    print_table(
        ["evidence", "CPU seconds", "peak MB added"],
        [[name, f"{at[0]}", at[1]] for name, at in runs.items()],
    )
    growth = [[kind, _run(folder, "cache", kind, 10_000)[1]] for kind in ("prose", *_ANSWERS)]
    print_table(["ever-new documents", f"MB added, with a cache of {_CACHE_MB}"], growth)


if __name__ == "__main__":
    main()
