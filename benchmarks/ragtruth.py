"""Detection on RAGTruth: per answer, per character and per code."""

from __future__ import annotations

import argparse
import statistics
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, get_args

from benchmarks.cases import Part, is_set_aside
from benchmarks.data import Row, check_row
from benchmarks.ragtruth_data import read_ragtruth
from benchmarks.scoring import blocked, flagged, percent, print_table, score
from grounding_core import Checker, Claim, Report
from grounding_core.evidence.cache import CONTENT_CACHE

_RISKIEST_SHARE = 0.05


class Result(NamedTuple):
    """A labelled answer, its report, and the CPU time that the check took."""

    row: Row
    report: Report
    milliseconds: float


def run(rows: Iterable[Row], checker: Checker) -> list[Result]:
    """Check each row, with sources that no cache has seen."""
    results = []
    for row in rows:
        CONTENT_CACHE.clear()
        started = time.process_time()
        report = check_row(row, checker)
        results.append(Result(row, report, 1000 * (time.process_time() - started)))
    return results


def print_answers(results: Sequence[Result]) -> None:
    """The figures of each task, and of all together."""
    tasks = sorted({result.row["task"] for result in results})
    parts = {task: [result for result in results if result.row["task"] == task] for task in tasks}
    header = "task, answers, precision, recall, F1, clean flagged, clean blocked, block precision, "
    header += "block recall, span F1, riskiest 5%, median ms"
    parts["overall"] = list(results)
    print_table(header.split(", "), ([name, *_figures(part)] for name, part in parts.items()))


def _figures(results: Sequence[Result]) -> list[float]:
    faulty = [result.row["hallucinated"] for result in results]
    flags = score((flagged(result.report) for result in results), faulty)
    blocks = score((blocked(result.report) for result in results), faulty)
    return [
        len(results),
        *(flags.precision, flags.recall, flags.f1, flags.false_alarms),
        *(blocks.false_alarms, blocks.precision, blocks.recall),
        span_f1(results),
        riskiest_precision(results),
        statistics.median(result.milliseconds for result in results),
    ]


def span_f1(results: Iterable[Result]) -> float:
    """F1 over the characters that are flagged and those that are labelled."""
    shared = total = 0
    for row, report, _ in results:
        labelled = {at for span in row["spans"] for at in range(span["start"], span["end"])}
        marked = {at for flag in report.flags for at in range(flag.start, flag.end)}
        shared += len(labelled & marked)
        total += len(labelled) + len(marked)
    return percent(2 * shared, total)


def riskiest_precision(results: Sequence[Result]) -> float:
    """The share of faulty answers among the riskiest. Of two equal risks, the clean goes first."""
    ranked = sorted(results, key=lambda result: (-result.report.risk, result.row["hallucinated"]))
    riskiest = ranked[: max(1, round(len(ranked) * _RISKIEST_SHARE))]
    return percent(sum(result.row["hallucinated"] for result in riskiest), len(riskiest))


def print_codes(results: Sequence[Result]) -> None:
    """For each code, how often it fires on clean answers and how often it is right."""
    fired: defaultdict[tuple[str, str, str], list[tuple[Row, Claim]]] = defaultdict(list)
    for row, report, _ in results:
        for flag in report.flags:
            fired[flag.kind, flag.code, flag.status.value].append((row, flag))
    clean = sum(not result.row["hallucinated"] for result in results)
    lines = []
    for key, flags in sorted(fired.items()):
        labels = list({row["id"]: row["hallucinated"] for row, _ in flags}.values())
        on_span = sum(_is_labelled(flag, row) for row, flag in flags)
        shares = (labels.count(False), clean), (sum(labels), len(labels)), (on_span, len(flags))
        lines.append([*key, len(labels), *(percent(*share) for share in shares)])
    header = "check, code, status, answers, % of clean answers, precision, % on a labelled span"
    print_table(header.split(", "), lines)


def print_false_alarms(results: Iterable[Result], wanted: str) -> None:
    """Each flag of some check, code or status that falls on a clean answer."""
    for row, report, _ in results:
        for flag in () if row["hallucinated"] else report.flags:
            if wanted in (flag.kind, flag.code, flag.status):
                around = row["answer"][max(flag.start - 80, 0) : flag.end + 40]
                print(f"{row['id']} {flag.code}: {flag.message}\n    {around!r}")


def _is_labelled(flag: Claim, row: Row) -> bool:
    return any(flag.start < span["end"] and span["start"] < flag.end for span in row["spans"])


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data")
    parser.add_argument("--only", nargs="+", metavar="CHECK", help="run only these checks")
    parser.add_argument("--task", choices=["QA", "Data2txt", "Summary"])
    parser.add_argument("--split", choices=["train", "test"])
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take each N-th row")
    parser.add_argument("--show", metavar="CODE", help="list a code's, check's or status's errors")
    parser.add_argument("--part", choices=get_args(Part), default="aside")
    options = parser.parse_args(arguments)
    rows = [
        row
        for row in read_ragtruth(options.data)
        if options.part in ("all", "aside" if is_set_aside(str(row["group"])) else "open")
        and options.task in (None, row["task"])
        and options.split in (None, row["split"])
    ][:: options.every]
    if not rows:
        raise SystemExit("no row has that task and split; leave out --task or --split")
    results = run(rows, Checker(only=options.only))
    print_answers(results)
    print_codes(results)
    if options.show:
        print_false_alarms(results, options.show)


if __name__ == "__main__":
    main()
