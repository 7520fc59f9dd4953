"""Refits the sentence-support model on RAGTruth, and writes it into the package."""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.data import Row, check_row
from benchmarks.ragtruth_data import read_ragtruth
from grounding_core import Checker, Claim, Status
from grounding_core.checks.base import Context
from grounding_core.checks.support.check import SupportCheck, measure
from grounding_core.checks.support.model import MODEL_FILE, Sample, SupportModel, sample_of
from grounding_core.text.markdown import Code
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span, SpanSet

# The share of clean answers that all checks together may flag, in the data fitted on.
CLEAN_FLAGGED = 0.155
FOLDS = 5
_ANY_THRESHOLD = 1.001
# Should the rules alone flag more than that, plainly baseless sentences must still be flagged.
_HIGHEST_THRESHOLD = 0.5
_REGULARISATION = 0.2
# Below 1, this keeps the weights for records near those for prose unless the data insists.
_RECORDS_SCALE = 0.7


@dataclass
class Example:
    """A labelled answer, with what the support check sees of each of its sentences."""

    row: Row
    flagged_by_rules: bool = False
    sample: Sample = field(default_factory=lambda: Sample([], [], of_records=False))
    labels: list[bool | None] = field(default_factory=list)


class _Recorder(SupportCheck):
    """Stands in the pipeline where the support check does, and notes what that would see."""

    def __init__(self, example: Example) -> None:
        self._example = example

    def judge(self, found: Sequence[Sentence | Code], context: Context) -> Iterator[Claim]:
        example, overlaps = self._example, measure(found, context)
        labelled = SpanSet(Span(span["start"], span["end"]) for span in example.row["spans"])
        example.sample = sample_of(overlaps, context.answer, context.evidence)
        example.labels = [
            None if one.flagged else labelled.overlaps(one.sentence.start, one.sentence.end)
            for one in overlaps
        ]
        return iter(())


def with_support(check: SupportCheck) -> Checker:
    """The default checker, with another support check in place of its own."""
    return Checker(disable="support", extra_checks=[check])


def read_example(row: Row) -> Example:
    """Run the rules on a row."""
    example = Example(row)
    report = check_row(row, with_support(_Recorder(example)))
    example.flagged_by_rules = any(claim.status is not Status.SUPPORTED for claim in report.claims)
    return example


def fit(examples: Sequence[Example]) -> SupportModel:
    """The weights, and the threshold that flags `CLEAN_FLAGGED` of these clean answers."""
    # What a rule flagged is known to be wrong, and would teach nothing about the rest.
    sentences = [
        (row[1:], label, [example.sample.of_records])
        for example in examples
        for row, label in zip(example.sample.features, example.labels, strict=True)
        if label is not None
    ]
    features, labels, of_records = map(np.array, zip(*sentences, strict=True))
    mean, spread = features.mean(axis=0), features.std(axis=0) + 1e-9
    shared = (features - mean) / spread
    columns = np.hstack([of_records, shared, shared * of_records * _RECORDS_SCALE])
    fitted = LogisticRegression(C=_REGULARISATION, max_iter=1000).fit(columns, labels)
    offset, (common, extra) = fitted.coef_[0, 0], np.split(fitted.coef_[0, 1:], 2)

    def unscaled(constant: float, weights: np.ndarray) -> list[float]:
        plain = [constant - weights @ (mean / spread), *(weights / spread)]
        return [round(float(weight), 3) for weight in plain]

    model = SupportModel(
        prose=unscaled(fitted.intercept_[0], common),
        records=unscaled(fitted.intercept_[0] + offset, common + extra * _RECORDS_SCALE),
        threshold=1,
    )
    clean = [highest_score(one, model) for one in examples if not one.row["hallucinated"]]
    return replace(
        model,
        threshold=min(round(float(np.quantile(clean, 1 - CLEAN_FLAGGED)), 3), _HIGHEST_THRESHOLD),
    )


def highest_score(example: Example, model: SupportModel) -> float:
    """The threshold below which an answer is flagged."""
    return (
        _ANY_THRESHOLD
        if example.flagged_by_rules
        else max(model.scores(example.sample), default=0.0)
    )


def held_out(examples: Sequence[Example]) -> Iterator[tuple[list[Example], SupportModel]]:
    """Each fold, with a model and threshold fitted on the others. A source is in one fold."""
    groups = sorted({str(example.row["group"]) for example in examples})
    fold_of = {group: number % FOLDS for number, group in enumerate(groups)}
    for fold in range(FOLDS):
        inside = [one for one in examples if fold_of[str(one.row["group"])] == fold]
        yield inside, fit([one for one in examples if fold_of[str(one.row["group"])] != fold])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data")
    model = fit([read_example(row) for row in read_ragtruth(parser.parse_args().data)])
    MODEL_FILE.write_text(model.to_json(), encoding="utf-8")
    print(f"Wrote {MODEL_FILE}; the threshold is {model.threshold}.")


if __name__ == "__main__":
    main()
