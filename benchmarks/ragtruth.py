"""Detection on RAGTruth: per answer, per character and per code."""

from __future__ import annotations

import argparse
import statistics
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.data import Row, check_row
from benchmarks.ragtruth_data import read_ragtruth
from benchmarks.scoring import blocked, flagged, percent, print_table, score
from grounding_core import Checker, Claim, Report
from grounding_core.checks.support.check import SupportCheck
from grounding_core.evidence.content import CONTENT_CACHE

_RISKIEST_SHARE = 0.05
_THRESHOLDS = (0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.7, 1.0)
_FEWEST_SOURCES_TO_FOLD = 50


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


def print_cross_validated(rows: Sequence[Row]) -> None:
    """Check each row end to end with a model and a threshold that never saw its source."""
    from benchmarks import fit_support  # needs scikit-learn, which nothing else here does

    results, highest = [], []
    for examples, model in fit_support.held_out(list(map(fit_support.read_example, rows))):
        checker = fit_support.with_support(SupportCheck(model))
        results += run((example.row for example in examples), checker)
        highest += [fit_support.highest_score(example, model) for example in examples]
    print(f"Cross-validated: {fit_support.FOLDS} folds by source, threshold chosen per fold.")
    print("The rules were written with these rows in view; folds do not correct for that.\n")
    print_answers(results)
    print_codes(results)
    print_thresholds(results, highest)


def print_thresholds(results: Sequence[Result], highest: Sequence[float]) -> None:
    """What each threshold costs and catches, given each answer's highest score."""
    faulty = [result.row["hallucinated"] for result in results]
    lines = []
    for threshold in _THRESHOLDS:
        found = score((value > threshold for value in highest), faulty)
        lines.append(
            [f"{threshold:g}", found.false_alarms, found.recall, found.precision, found.f1]
        )
    print_table(["threshold", "clean flagged", "faulty flagged", "precision", "F1"], lines)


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
    parser.add_argument("--in-sample", action="store_true", help="leave out cross-validation")
    options = parser.parse_args(arguments)
    rows = [
        row
        for row in read_ragtruth(options.data)
        if options.task in (None, row["task"]) and options.split in (None, row["split"])
    ][:: options.every]
    if not rows:
        raise SystemExit("no row has that task and split; leave out --task or --split")
    results = run(rows, Checker(only=options.only))
    print("Shipped defaults: in-sample for any row that they were fitted on.\n")
    print_answers(results)
    is_part = options.only or options.task or options.every > 1
    if (
        options.in_sample
        or is_part
        or len({row["group"] for row in rows}) < _FEWEST_SOURCES_TO_FOLD
    ):
        print_codes(results)
    else:
        print_cross_validated(rows)
    if options.show:
        print_false_alarms(results, options.show)


if __name__ == "__main__":
    main()
