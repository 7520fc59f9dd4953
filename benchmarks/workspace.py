"""A workspace of 100,000 generated files: the time to be ready, and then for each reference."""

from __future__ import annotations

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.code import WORDS
from benchmarks.scoring import print_table
from grounding_core import Checker, Workspace

_FILES_PER_FOLDER = 20
_REFERENCES = 300
# A workspace watches a folder closely for a while after it changes.
_SETTLING_SECONDS = 3


def generate(root: Path, count: int, rng: random.Random) -> list[str]:
    paths: set[str] = set()
    while len(paths) < count:
        folder = "/".join(rng.sample(WORDS, 3))
        (root / folder).mkdir(parents=True, exist_ok=True)
        for _ in range(_FILES_PER_FOLDER):
            paths.add(path := f"{folder}/{'_'.join(rng.sample(WORDS, 3))}.py")
            (root / path).write_text("pass\n")
    return sorted(paths)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100_000)
    rng, checker = random.Random(0), Checker(only="path")
    with tempfile.TemporaryDirectory() as root:
        paths = generate(Path(root), parser.parse_args().files, rng)
        time.sleep(_SETTLING_SECONDS)
        workspace = Workspace(root)

        def milliseconds(path: str, code: str) -> float:
            started = time.perf_counter()
            [claim] = checker.check(f"It is in `{path}`.", [], workspace=workspace).claims
            assert claim.code == code, claim
            return 1000 * (time.perf_counter() - started)

        print(f"ready in {milliseconds('overdraft.py', 'path_not_found') / 1000:.1f} s\n")
        real = rng.sample(paths, _REFERENCES)
        kinds = {
            "real path": (real, "path_not_retrieved"),
            "real name alone": ([Path(path).name for path in real], "path_not_retrieved"),
            "invented file": ([path.replace(".py", "s2.py") for path in real], "path_not_found"),
            "invented folder": ([f"extra/{path}" for path in real], "path_not_found"),
        }
        rows = []
        for kind, (references, code) in kinds.items():
            times = sorted(milliseconds(path, code) for path in references)
            rows.append([kind, statistics.median(times), statistics.mean(times), times[-1]])
        print_table(["reference", "median ms", "mean ms", "slowest ms"], rows)


if __name__ == "__main__":
    main()
