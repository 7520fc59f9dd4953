"""Fits the NLI reviewer's score, and cross-validates it beside the rules alone."""

from __future__ import annotations

import argparse
import hashlib
import json
import time
import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.cases import Case, read_cases
from benchmarks.scoring import flagged, print_table, score
from grounding_core import Report, Stage
from grounding_core.review.case import Case as UnderReview
from grounding_core.review.entailment import EntailmentModel, Inference, Pair
from grounding_core.review.nli import DEFAULT_MODEL, WEIGHTS_FILE, NLIReviewer, features
from grounding_core.review.statements import assertions, statements
from grounding_core.text.sentences import Sentence

_FOLDS = 5
_RESAMPLES = 500
# Faults were planted in about 60% of SummEdits. This brings them to RAGTruth's natural 30%, so
# that the score does not learn that a short answer is probably wrong.
_WEIGHT_OF_EDITED = 0.3


class Judged(NamedTuple):
    """An answer, the rules' report, and each judged sentence's features and label."""

    case: Case
    report: Report
    sentences: list[tuple[dict[str, float], bool]]

    @property
    def fold(self) -> int:
        return zlib.crc32(self.case.group.encode()) % _FOLDS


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


def sample(folder: Path, answers: int) -> dict[str, list[Case]]:
    """A fixed sample of the open part: some RAGTruth answers, and two thirds as many edits."""
    prose = [case for case in read_cases(folder, "ragtruth") if case.row["task"] != "Data2txt"]
    return {
        "RAGTruth QA and summaries": sorted(prose, key=_drawn)[:answers],
        "SummEdits": sorted(read_cases(folder, "summedits"), key=_drawn)[: answers * 2 // 3],
    }


def _drawn(case: Case) -> str:
    return hashlib.sha256(case.id.encode()).hexdigest()


def judge(case: Case, model: CachedModel) -> Judged:
    under_review = UnderReview(report := case.check())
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
    """The weights of a logistic regression over the answers' sentences."""
    rows, labels = zip(*(sentence for one in answers for sentence in one.sentences), strict=True)
    fitted = LogisticRegression(fit_intercept=False, C=10, max_iter=1_000)
    weights = [
        _WEIGHT_OF_EDITED if one.case.faulty and "original_answer" in one.case.row else 1.0
        for one in answers
        for _ in one.sentences
    ]
    fitted.fit([list(row.values()) for row in rows], labels, sample_weight=weights)
    return dict(zip(rows[0], fitted.coef_[0].round(4).tolist(), strict=True))


def cross_validated(
    answers: Sequence[Judged], model: CachedModel, threshold: float
) -> dict[str, bool]:
    """Whether each answer is flagged by a reviewer that was fitted on the other folds' sources."""
    reviewers = [NLIReviewer(model, threshold=threshold) for _ in range(_FOLDS)]
    for fold, reviewer in enumerate(reviewers):
        reviewer._weights = fit([one for one in answers if one.fold != fold])
    return {one.case.id: flagged(reviewers[one.fold].review(one.report)) for one in answers}


def table_rows(answers: Sequence[Judged], reviewed: dict[str, bool]) -> Iterator[list[object]]:
    """The rules, the rules with the model, and the 95% interval of the gain, by source."""
    flags = np.array([(flagged(a.report), reviewed[a.case.id], a.case.faulty) for a in answers])

    def figures(rows: np.ndarray, system: int) -> np.ndarray:
        got = score(rows[:, system].tolist(), rows[:, -1].tolist())
        return np.array([got.balanced_accuracy, got.f1, got.false_alarms])

    yield ["rules", *figures(flags, 0).tolist()]
    yield ["rules + NLI", *figures(flags, 1).tolist()]
    groups = np.array([one.case.group for one in answers])
    by_group = [flags[groups == group] for group in np.unique(groups)]
    draws = np.random.default_rng(0).integers(len(by_group), size=(_RESAMPLES, len(by_group)))
    resamples = (np.concatenate([by_group[at] for at in draw]) for draw in draws)
    gains = [figures(rows, 1) - figures(rows, 0) for rows in resamples]
    bounds = np.nanpercentile(gains, [2.5, 97.5], axis=0).T
    yield ["gain, 95% interval", *(f"{low:+.1f} to {high:+.1f}" for low, high in bounds)]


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
    parser.add_argument("--answers", type=int, default=230, metavar="N", help="from RAGTruth")
    parser.add_argument("--threshold", type=float, default=0.3)
    parser.add_argument("--timed", type=int, default=0, metavar="N", help="answers to time")
    parser.add_argument("--write", action="store_true", help="save the weights fitted on them all")
    options = parser.parse_args(arguments)
    model, cases = CachedModel(options.model, options.cache), sample(options.data, options.answers)
    sets = {name: [judge(case, model) for case in part] for name, part in cases.items()}
    answers = [one for part in sets.values() for one in part]
    if options.write:
        WEIGHTS_FILE.write_text(json.dumps(fit(answers), indent=2) + "\n")
    reviewed = cross_validated(answers, model, options.threshold)
    print_table(
        ["set", "answers", "system", "balanced accuracy", "F1", "clean flagged"],
        (
            [name, len(part), *row]
            for name, part in sets.items()
            for row in table_rows(part, reviewed)
        ),
    )
    if options.timed:
        print_time([one.case for one in answers[: options.timed]], model)


if __name__ == "__main__":
    main()
