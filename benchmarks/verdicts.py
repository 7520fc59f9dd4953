"""Lists the verdicts that differ between two commits, over all the data.

Each commit's reports are made by its own `grounding_core`, and kept in `--cache`.
"""

from __future__ import annotations

import argparse
import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.cases import SETS, read_cases
from benchmarks.data import Row

ROOT = Path(__file__).parent.parent


def git(*arguments: str) -> bytes:
    return subprocess.check_output(["git", *arguments], cwd=ROOT)


def export_core(commit: str, folder: Path) -> None:
    """Write a commit's `grounding_core` into a folder."""
    with tarfile.open(fileobj=io.BytesIO(git("archive", commit, "grounding_core"))) as tar:
        tar.extractall(folder, filter="data")


def write_outcomes(folder: Path, name: str, every: int) -> None:
    """Print a line for each case of a set, as the `grounding_core` on the path judges it."""
    for case in read_cases(folder, name, part="all")[::every]:
        report = case.check()
        outcome = {
            "id": case.id,
            "faulty": case.faulty,
            "aside": case.set_aside,
            "verdict": report.verdict,
            "digest": hashlib.sha256(report.model_dump_json().encode()).hexdigest(),
            "flags": [f"{flag.status} {flag.code}: {flag.text[:80]!r}" for flag in report.flags],
        }
        print(json.dumps(outcome))


def outcomes(commit: str | None, name: str, options: argparse.Namespace) -> list[Row]:
    """The outcomes of a set at a commit, or in the working tree."""
    command = [sys.executable, "-P", "-m", "benchmarks.verdicts", str(options.folder.resolve())]
    command += ["--write", name, "--every", str(options.every)]

    def run(*path: object) -> bytes:
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, path))}
        return subprocess.check_output(command, env=environment)

    if commit is None:
        return [json.loads(line) for line in run(ROOT).splitlines()]
    tree = git("rev-parse", f"{commit}:grounding_core").decode().strip()
    kept = options.cache / f"{tree}-{name}-{options.every}.jsonl"
    if not kept.exists():
        with tempfile.TemporaryDirectory() as exported:
            export_core(commit, Path(exported))
            lines = run(exported, ROOT)
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(lines)
    return [json.loads(line) for line in kept.read_bytes().splitlines()]


def describe(name: str, before: list[Row], after: list[Row], most: int) -> list[str]:
    """The changes in one set. Rows that are set aside are counted, and never shown."""
    pairs = list(zip(before, after, strict=True))
    changed = [(old, new) for old, new in pairs if old["verdict"] != new["verdict"]]
    differing = sum(old["digest"] != new["digest"] for old, new in pairs)
    lines = [f"{name}: of {len(pairs)}, {differing} reports and {len(changed)} verdicts differ"]
    moves = Counter(_move(old, new) for old, new in changed)
    lines += [f"  {count:5} {move}" for move, count in sorted(moves.items())]
    for old, new in [pair for pair in changed if not pair[0]["aside"]][:most]:
        lines.append(f"  {old['id']}: {_move(old, new)}")
        lines += [f"    - {flag}" for flag in old["flags"] if flag not in new["flags"]]
        lines += [f"    + {flag}" for flag in new["flags"] if flag not in old["flags"]]
    return lines


def _move(old: Row, new: Row) -> str:
    return f"{'faulty' if old['faulty'] else 'honest'}, {old['verdict']} -> {new['verdict']}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("before", nargs="?", default="HEAD")
    parser.add_argument("after", nargs="?", help="by default, the working tree")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--every", type=int, default=1, help="take every N-th row")
    parser.add_argument("--show", type=int, default=20, help="rows to list for each set")
    parser.add_argument("--cache", type=Path, default=ROOT / "build" / "verdicts")
    parser.add_argument("--write", choices=SETS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.write:
        write_outcomes(options.folder, options.write, options.every)
        return
    for name in options.sets:
        before, after = (outcomes(at, name, options) for at in (options.before, options.after))
        print("\n".join(describe(name, before, after, options.show)), flush=True)


if __name__ == "__main__":
    main()
