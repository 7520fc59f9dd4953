"""The rules alone beside the rules with the NLI reviewer, on SummEdits and RAGTruth."""

from __future__ import annotations

import argparse
import hashlib
import json
import time
import zlib
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path

from benchmarks.data import Row, check_row, read_set
from benchmarks.ragtruth_data import read_ragtruth
from benchmarks.scoring import Scores, flagged, print_table, score
from grounding_core import Checker, Report
from grounding_core.evidence.content import CONTENT_CACHE
from grounding_core.review.entailment import EntailmentModel, Inference, Pair
from grounding_core.review.nli import DEFAULT_MODEL, NLIReviewer

SUMMEDITS, RAGTRUTH = "SummEdits", "RAGTruth QA and summaries"
_FOLDS = 5
_THRESHOLDS = (0.15, 0.3, 0.6)
_BAR_GROWTHS = (1.0, 3.0, 8.0)

Flags = dict[str, list[bool]]
"""For each set, whether each of its answers is flagged."""


class CachedModel:
    """An entailment model whose scores are kept in a JSON Lines file, by a hash of each pair."""

    def __init__(self, name: str, file: Path | None) -> None:
        self._name = name
        self._file = file
        lines = file.read_text().splitlines() if file and file.exists() else []
        self._scores = {key: Inference(*scores) for key, *scores in map(json.loads, lines)}

    @cached_property
    def model(self) -> EntailmentModel:
        return EntailmentModel(self._name)

    def key(self, pair: Pair) -> str:
        return hashlib.sha256(json.dumps([self._name, *pair]).encode()).hexdigest()[:24]

    def __call__(self, pairs: Sequence[Pair]) -> list[Inference]:
        if new := [pair for pair in pairs if self.key(pair) not in self._scores]:
            scored = dict(zip(map(self.key, new), self.model(new), strict=True))
            self._scores |= scored
            if self._file:
                with self._file.open("a") as lines:
                    lines.writelines(f"{json.dumps([key, *one])}\n" for key, one in scored.items())
        return [self._scores[self.key(pair)] for pair in pairs]


def reviewed(reports: dict[str, list[Report]], reviewer: NLIReviewer) -> Flags:
    """What is flagged after a review."""

    def is_flagged(report: Report) -> bool:
        result = reviewer.review(report)
        if result.review and result.review.failure:
            raise SystemExit(f"the model failed: {result.review.detail}")
        return flagged(result)

    return {name: list(map(is_flagged, part)) for name, part in reports.items()}


def cross_validated(
    sets: dict[str, list[Row]], reports: dict[str, list[Report]], model: CachedModel
) -> Flags:
    """Each answer as flagged by the settings that did best on the other folds' sources."""
    candidates = []
    for threshold, growth in product(_THRESHOLDS, _BAR_GROWTHS):
        reviewer = NLIReviewer(model, threshold=threshold)
        reviewer._bar_growth = growth
        candidates.append(reviewed(reports, reviewer))

    def merit(flags: Flags, held_out: int) -> float:
        edits, answers = (
            _scores(sets[name], flags[name], without_fold=held_out)
            for name in (SUMMEDITS, RAGTRUTH)
        )
        return edits.balanced_accuracy + answers.f1

    best = [max(candidates, key=lambda flags: merit(flags, fold)) for fold in range(_FOLDS)]
    return {
        name: [best[_fold(row)][name][number] for number, row in enumerate(rows)]
        for name, rows in sets.items()
    }


def _fold(row: Row) -> int:
    return zlib.crc32(row["group"].encode()) % _FOLDS


def _scores(rows: list[Row], flags: list[bool], without_fold: int | None = None) -> Scores:
    kept = [number for number, row in enumerate(rows) if _fold(row) != without_fold]
    return score((flags[at] for at in kept), (rows[at]["hallucinated"] for at in kept))


def print_accuracy(sets: dict[str, list[Row]], model: CachedModel) -> None:
    reports = {name: [check_row(row, Checker()) for row in rows] for name, rows in sets.items()}
    systems = {
        "rules": {name: list(map(flagged, part)) for name, part in reports.items()},
        "rules + NLI, cross-validated": cross_validated(sets, reports, model),
        "rules + NLI, as shipped": reviewed(reports, NLIReviewer(model)),
    }
    lines = []
    for (name, rows), (system, flags) in product(sets.items(), systems.items()):
        got = _scores(rows, flags[name])
        figures = got.balanced_accuracy, got.f1, got.precision, got.recall, got.false_alarms
        lines.append([name, len(rows), system, *figures])
    header = "set, answers, system, balanced accuracy, F1, precision, recall, clean flagged"
    print_table(header.split(", "), lines)


def print_times(sets: dict[str, list[Row]], model: CachedModel, count: int) -> None:
    """Mean CPU time on evenly spaced answers, with no cache of scores or sources."""
    reviewer, checker = NLIReviewer(model.model), Checker()
    lines = []
    for name, rows in sets.items():
        sample = rows[:: max(len(rows) // count, 1)][:count]
        rules = _mean_ms(sample, lambda row: check_row(row, checker))
        both = _mean_ms(sample, lambda row: reviewer.review(check_row(row, checker)))
        lines.append([name, len(sample), rules, both])
    print_table(["set", "answers timed", "rules, ms", "rules + NLI, ms"], lines)


def _mean_ms(rows: list[Row], run: Callable[[Row], Report]) -> float:
    started = time.process_time()
    for row in rows:
        CONTENT_CACHE.clear()
        run(row)
    return 1000 * (time.process_time() - started) / len(rows)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--cache", type=Path, metavar="FILE", help="keep the model's scores here")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take each N-th row")
    parser.add_argument("--timed", type=int, default=12, metavar="N", help="answers to time a set")
    options = parser.parse_args(arguments)
    prose = [row for row in read_ragtruth(options.data) if row["task"] != "Data2txt"]
    sets = {
        SUMMEDITS: read_set(options.data, "summedits")[:: options.every],
        RAGTRUTH: prose[:: options.every],
    }
    model = CachedModel(options.model, options.cache)
    print_accuracy(sets, model)
    if options.timed:
        print_times(sets, model, options.timed)


if __name__ == "__main__":
    main()
