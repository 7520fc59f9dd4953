"""A megabyte of each kind of text that makes patterns backtrack, under a memory cap."""

from __future__ import annotations

import argparse
import multiprocessing
import resource
import time

from benchmarks.scoring import print_table
from grounding_core import check

_MEMORY_CAP_BYTES = 2 * 2**30
_PATIENCE_SECONDS = 120
_ORDINARY = 'The fee rose to $40 on 4 March 2025 [1], says `load()` in src/a.py:3: "it is not due".'
_UNITS = {
    "digits": "7",
    "spaced digits": "7 ",
    "grouped digits": "1,234.",
    "arithmetic": "1 + 2 = 3 ",
    "slashes": "/",
    "path segments": "a/",
    "dotted names": "a.",
    "backticks": "`",
    "code spans": "`a_b` ",
    "quotes": '"',
    "quoted words": 'said "a b c" ',
    "open brackets": "[",
    "mixed brackets": "([{",
    "citations": "[1]",
    "table bars": "| 1 ",
    "table rows": "| a | 1 |\n",
    "one word": "a",
    "one endless line": "the fee did not rise and ",
    "capitalised words": "Ab Cd ",
    "hedges": "maybe, but ",
    "spaces": " ",
    "line breaks": "a\n",
    "commands": "$ ls\n",
    "addresses": "http://a.b/",
}
_PLACES = ("answer", "source", "both")


def hostile_texts(size: int) -> dict[str, str]:
    """Each kind of text, of about `size` characters."""
    texts = {name: (unit * (size // len(unit)))[:-1] + "x" for name, unit in _UNITS.items()}
    depth = min(10_000, size // 7)
    return {**texts, "nested JSON": '{"a":' * depth + "1" + "}" * depth}


def _timed_check(text: str, place: str) -> str:
    resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_CAP_BYTES, _MEMORY_CAP_BYTES))
    start = time.process_time()
    report = check(
        _ORDINARY if place == "source" else text, _ORDINARY if place == "answer" else text
    )
    seconds = f"{time.process_time() - start:.1f}"
    return f"{seconds} ({report.failure})" if report.failure else seconds


def _in_own_process(text: str, place: str) -> str:
    with multiprocessing.Pool(1) as pool:
        try:
            return pool.apply_async(_timed_check, (text, place)).get(_PATIENCE_SECONDS)
        except multiprocessing.TimeoutError:
            return f"over {_PATIENCE_SECONDS}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000, help="characters in each text")
    texts = hostile_texts(parser.parse_args().size)
    check(_ORDINARY, _ORDINARY)  # so that no timed process loads the word lists
    print_table(
        ["text", *(f"seconds as {place}" for place in _PLACES)],
        ([name, *(_in_own_process(text, at) for at in _PLACES)] for name, text in texts.items()),
    )


if __name__ == "__main__":
    main()
