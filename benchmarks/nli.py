"""Fits the NLI reviewer's score, and measures it beside the rules alone.

It is fitted on the open part, where it is cross-validated. The part set aside is the fair
comparison, since the rules' support score was fitted on the open part too.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import random
import time
import zlib
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.cases import Case, read_cases
from benchmarks.scoring import flagged, print_table
from grounding_core import Report, Stage
from grounding_core.review.case import Case as UnderReview
from grounding_core.review.entailment import EntailmentModel, Inference, Pair
from grounding_core.review.nli import DEFAULT_MODEL, WEIGHTS_FILE, NLIReviewer, features
from grounding_core.review.statements import assertions, statements
from grounding_core.text.sentences import Sentence

_FOLDS = 5
_RESAMPLES = 2_000
# Faults were planted in about 60% of SummEdits. This brings them to RAGTruth's natural 30%, so
# that the score does not learn that a short answer is probably wrong.
_WEIGHT_OF_EDITED = 0.3
_SETS = {
    "RAGTruth QA and summaries": ("QA", "Summary"),
    "RAGTruth QA": ("QA",),
    "RAGTruth summaries": ("Summary",),
    "SummEdits": (None,),
}

Model = Callable[[Sequence[Pair]], list[Inference]]


class Judged(NamedTuple):
    """An answer, the rules' report, and each judged sentence's features and label."""

    case: Case
    report: Report
    sentences: list[tuple[dict[str, float], bool]]

    @property
    def fold(self) -> int:
        """The part set aside is one more fold, on which nothing is fitted."""
        return _FOLDS if self.case.set_aside else zlib.crc32(self.case.group.encode()) % _FOLDS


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


def undecided(pairs: Sequence[Pair]) -> list[Inference]:
    """No model at all, to show what refitting the support score gains alone."""
    return [Inference(1 / 3, 1 / 3)] * len(pairs)


def judge(case: Case, report: Report, model: Model) -> Judged:
    under_review = UnderReview(report)
    found = list(statements(assertions(under_review.context.answer), under_review))
    by_rule = [(flag.start, flag.end) for flag in report.flags if flag.stage is Stage.RULE]
    sentences = [
        (features(one, inference, under_review, len(found)), _is_faulty(one.sentence, case))
        for one, inference in zip(found, model([one.pair for one in found]), strict=True)
        # The score is for the faults that no rule finds.
        if not _overlaps(one.sentence, by_rule)
    ]
    return Judged(case, report, sentences)


def _is_faulty(sentence: Sentence, case: Case) -> bool:
    if original := case.row.get("original_answer"):
        return case.faulty and sentence.text not in original
    return _overlaps(sentence, [(span["start"], span["end"]) for span in case.row["spans"]])


def _overlaps(sentence: Sentence, spans: Sequence[tuple[int, int]]) -> bool:
    return any(start < sentence.end and sentence.start < end for start, end in spans)


def fit(answers: Sequence[Judged]) -> dict[str, float]:
    """The weights of a logistic regression over the sentences of the open answers."""
    answers = [one for one in answers if not one.case.set_aside]
    rows, labels = zip(*(sentence for one in answers for sentence in one.sentences), strict=True)
    fitted = LogisticRegression(fit_intercept=False, C=10, max_iter=1_000)
    weights = [
        _WEIGHT_OF_EDITED if one.case.faulty and "original_answer" in one.case.row else 1.0
        for one in answers
        for _ in one.sentences
    ]
    fitted.fit([list(row.values()) for row in rows], labels, sample_weight=weights)
    return dict(zip(rows[0], fitted.coef_[0].round(4).tolist(), strict=True))


def held_out(answers: Sequence[Judged], model: Model, threshold: float) -> list[bool]:
    """Whether each answer is flagged by a reviewer that was fitted on other sources."""
    reviewers = [NLIReviewer(model, threshold=threshold) for _ in range(_FOLDS + 1)]
    for fold, reviewer in enumerate(reviewers):
        reviewer._weights = fit([one for one in answers if one.fold != fold])
    return [flagged(reviewers[one.fold].review(one.report)) for one in answers]


def figures(counts: np.ndarray) -> np.ndarray:
    """Balanced accuracy, F1 and clean flagged, from rows of four counts."""
    passes, alarms, misses, hits = counts.T
    false_alarms = alarms / (alarms + passes)
    balanced = (hits / (hits + misses) + 1 - false_alarms) / 2
    return 100 * np.array([balanced, 2 * hits / (2 * hits + alarms + misses), false_alarms])


def print_set(name: str, cases: Sequence[Case], systems: dict[str, np.ndarray]) -> None:
    """Each system's figures and its gain over the first, with 95% intervals by source."""
    groups, group_of = np.unique([case.group for case in cases], return_inverse=True)
    faulty = np.array([case.faulty for case in cases])
    draws = np.random.default_rng(0).integers(len(groups), size=(_RESAMPLES, len(groups)))
    measured = {}
    for system, flags in systems.items():
        counts = np.zeros((len(groups), 4))
        np.add.at(counts, (group_of, 2 * faulty + flags), 1)
        measured[system] = figures(np.vstack([counts.sum(0), counts[draws].sum(1)]))
    first = next(iter(measured.values()))
    print(f"{name}: {len(cases)} answers, {len(groups)} sources\n")
    print_table(
        ["system", "balanced accuracy", "F1", "clean flagged", "gain in F1"],
        (
            [system, *map(_with_interval, [*own, own[1] - first[1]])]
            for system, own in measured.items()
        ),
    )


def _with_interval(values: np.ndarray) -> str:
    low, high = np.nanpercentile(values[1:], [2.5, 97.5])
    return f"{values[0]:.1f} ({low:.1f} to {high:.1f})"


def print_time(cases: Sequence[Case], model: CachedModel) -> None:
    reviewer, reports = NLIReviewer(model.model), [case.check() for case in cases]
    started = time.process_time()
    for report in reports:
        reviewer.review(report)
    print(f"{(time.process_time() - started) / len(cases):.1f} s of CPU for each RAGTruth answer")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--cache", type=Path, metavar="FILE", help="keep the model's scores here")
    parser.add_argument("--part", choices=("open", "all"), default="all")
    parser.add_argument("--threshold", type=float, nargs="+", default=[0.3])
    parser.add_argument("--timed", type=int, default=0, metavar="N", help="answers to time")
    parser.add_argument("--write", action="store_true", help="save the weights")
    options = parser.parse_args(arguments)
    model = CachedModel(options.model, options.cache)
    ragtruth = read_cases(options.data, "ragtruth", options.part)
    cases = [case for case in ragtruth if case.row["task"] != "Data2txt"]
    cases += read_cases(options.data, "summedits", options.part)
    answers = [judge(case, case.check(), model) for case in cases]
    if options.write:
        WEIGHTS_FILE.write_text(json.dumps(fit(answers), indent=2) + "\n")
    systems = {"rules": [flagged(one.report) for one in answers]}
    unread = [judge(one.case, one.report, undecided) for one in answers]
    for threshold in options.threshold:
        systems[f"rules + NLI, {threshold}"] = held_out(answers, model, threshold)
        systems[f"no model, {threshold}"] = held_out(unread, undecided, threshold)
    parts = {"open": [False], "set aside": [True], "all": [False, True]}
    for part in parts if options.part == "all" else ["open"]:
        for name, tasks in _SETS.items():
            own = [
                case.set_aside in parts[part] and case.row.get("task") in tasks for case in cases
            ]
            chosen = {system: np.array(flags)[own] for system, flags in systems.items()}
            print_set(f"{name}, {part}", list(compress(cases, own)), chosen)
    if options.timed:
        prose = [case for case in cases if "task" in case.row]
        print_time(random.Random(0).sample(prose, options.timed), model)


if __name__ == "__main__":
    main()
