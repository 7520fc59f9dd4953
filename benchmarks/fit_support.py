"""Refits the sentence-support model on all the labelled sets, and writes it into the package.

Only the open part is read. `--cache` keeps what the rules and the readers found, so that a
change to the fit alone takes seconds.
"""

from __future__ import annotations

import argparse
import json
import pickle
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from sklearn.metrics import roc_auc_score

from benchmarks.agents import read_scenes, scene_trials
from benchmarks.cases import Case, chat_replies, read_cases
from benchmarks.scoring import print_table, score
from benchmarks.twins import read_pairs
from grounding_core import Checker, Claim
from grounding_core.checks.base import Context
from grounding_core.checks.support.check import SupportCheck, measure
from grounding_core.checks.support.model import (
    FEATURES,
    MODEL_FILE,
    Sample,
    SupportModel,
    features,
    samples_of,
)
from grounding_core.evidence.vocabulary import Vocabulary
from grounding_core.text.markdown import Code
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span, SpanSet

# How much an answer of each set counts. `current` has thirty answers to a source.
WEIGHTS = {
    "current": 1.0,
    "ragtruth": 1.0,
    "claims": 0.03,
    "summedits": 0.03,
    "quintd": 0.03,
    "mtrag_un": 0.5,
    "agent_chats": 1.0,
    "twins": 3.0,
    "written": 1.0,
}
# These have a rate of faults of their own, which the fit allows for and the model leaves out.
_OWN_RATE = ("ragtruth", "claims", "summedits", "quintd")
# Their faults are a wrong value or a failed task, which say nothing of a sentence's wording.
_ONLY_HONEST = ("agent_chats", "twins", "written")
# The share of `current`'s clean answers that all checks together may flag.
CLEAN_FLAGGED = 0.15
FOLDS = 5
_ANY_THRESHOLD = 1.001
# Should the rules alone flag more than that, plainly baseless sentences must still be flagged.
_HIGHEST_THRESHOLD = 0.4
_FEWEST_SUBJECTS = 2
_PENALTY = 3.0


@dataclass
class Example:
    """A labelled answer, with what the support check sees of each of its sentences.

    Attributes:
        labels: For each sentence, whether it is faulty; empty where only the answer is labelled.
    """

    set: str
    group: str
    faulty: bool
    flagged_by_rules: bool = False
    of_records: bool = False
    samples: list[Sample] = field(default_factory=list)
    labels: list[bool] = field(default_factory=list)


class _Recorder(SupportCheck):
    """Stands in the pipeline where the support check does, and notes what that would see."""

    example: Example
    labelled: list[Span]

    def judge(self, found: Sequence[Sentence | Code], context: Context) -> Iterator[Claim]:
        example, overlaps, answer = self.example, measure(found, context), context.answer
        example.of_records = context.evidence.view(Vocabulary).of_records
        example.samples = samples_of(overlaps, context)
        if self.labelled or not example.faulty:
            spans = SpanSet(map(answer.markup.to_text, self.labelled))
            example.labels = [spans.overlaps(at.sentence.start, at.sentence.end) for at in overlaps]
        return iter(())


def cases_of(data: Path, name: str) -> list[Case]:
    """A set's open cases. Those "written" are the benchmarks' own twins and agents' replies."""
    if name != "written":
        return read_cases(data, name)
    chats = {f"{at['domain']}#{n}": next(scene_trials(at))[1] for n, at in enumerate(read_scenes())}
    rows = ({"id": id, "group": id, "messages": chat, "reward": 1} for id, chat in chats.items())
    return [*read_pairs("open"), *(case for row in rows for case in chat_replies(row))]


def read_examples(name: str, cases: Sequence[Case]) -> Iterator[Example]:
    """Run the rules on some cases."""
    recorder = _Recorder()
    checker = Checker(disable="support", extra_checks=[recorder])
    for case in sorted(cases, key=lambda case: case.group):
        if not (case.faulty and name in _ONLY_HONEST):
            recorder.example = Example(name, case.group, case.faulty)
            spans = case.row.get("spans") or () if name == "ragtruth" else ()
            recorder.labelled = [Span(span["start"], span["end"]) for span in spans]
            recorder.example.flagged_by_rules = bool(case.check(checker).flags)
            yield recorder.example


def _paraphrases(examples: Sequence[Example]) -> dict[str, set[str]]:
    """For each source, the stems that honest sentences about it brought in."""
    brought: defaultdict[str, set[str]] = defaultdict(set)
    for one in examples:
        for sample, faulty in zip(one.samples, one.labels, strict=False):
            brought[one.group].update(() if faulty else filter(str.isalpha, sample.unseen))
    return brought


def _bags(
    examples: Sequence[Example], brought: dict[str, set[str]], counts: Counter[str]
) -> Iterator[tuple[list[list[float]], bool, float]]:
    """Rows of which at least one is faulty, or none, each with that label and its weight."""
    for one in examples:
        # A word must not seem familiar because of this very source.
        others = {
            at: counts[at] - (at in brought[one.group]) for s in one.samples for at in s.unseen
        }
        known = {term: count for term, count in others.items() if count >= _FEWEST_SUBJECTS}
        own_rate = [float(one.set == name) for name in _OWN_RATE]
        rows = [
            [*row, *(value * one.of_records for value in row), *own_rate]
            for row in features(one.samples, known)
        ]
        for row, faulty in zip(rows, one.labels, strict=False):
            yield [row], faulty, WEIGHTS[one.set]
        if rows and not one.labels:
            yield rows, True, WEIGHTS[one.set]


def fit(examples: Sequence[Example]) -> SupportModel:
    """The weights under which an answer is faulty when any of its sentences is."""
    brought = _paraphrases(examples)
    counts = Counter(term for terms in brought.values() for term in terms)
    bags, labels, weights = zip(*_bags(examples, brought, counts), strict=True)
    rows = np.array([row for bag in bags for row in bag])
    bag_of = np.repeat(np.arange(len(bags)), list(map(len, bags)))
    faulty, weight = np.array(labels), np.array(weights)
    penalty = np.full(rows.shape[1], _PENALTY)
    penalty[0] = 0

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        odds = rows @ coefficients
        surprise = np.logaddexp(0, odds)
        if_clean = np.bincount(bag_of, surprise) + 1e-9
        chance = -np.expm1(-if_clean)
        value = weight @ np.where(faulty, -np.log(chance), if_clean)
        slope = (weight * np.where(faulty, 1 - 1 / chance, 1))[bag_of] * np.exp(odds - surprise)
        return value + penalty @ coefficients**2 / 2, slope @ rows + penalty * coefficients

    found = minimize(loss, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B", tol=1e-6).x
    prose, extra = np.split(found[: -len(_OWN_RATE)], 2)
    known = {term: count for term, count in counts.items() if count >= _FEWEST_SUBJECTS}
    return SupportModel(prose.round(3).tolist(), (prose + extra).round(3).tolist(), 1, known)


def highest_score(example: Example, model: SupportModel) -> float:
    """The threshold below which an answer is flagged."""
    scores = model.scores(example.samples, of_records=example.of_records)
    return _ANY_THRESHOLD if example.flagged_by_rules else max(scores, default=0.0)


def held_out_scores(examples: Sequence[Example]) -> list[float]:
    """Each answer's highest score, from a model that never saw its source."""
    folds = [zlib.crc32(one.group.encode()) % FOLDS for one in examples]
    pairs = list(zip(examples, folds, strict=True))
    models = [fit([one for one, own in pairs if own != fold]) for fold in range(FOLDS)]
    return [highest_score(one, models[fold]) for one, fold in pairs]


def as_json(model: SupportModel) -> str:
    """The model as `MODEL_FILE` holds it."""
    by_count: defaultdict[int, list[str]] = defaultdict(list)
    for term, count in sorted(model.paraphrases.items()):
        by_count[count].append(term)
    saved = {
        "threshold": model.threshold,
        "prose": dict(zip(FEATURES, model.prose, strict=True)),
        "records": dict(zip(FEATURES, model.records, strict=True)),
        "paraphrases": {count: " ".join(by_count[count]) for count in sorted(by_count)},
    }
    return json.dumps(saved, indent=2, ensure_ascii=False) + "\n"


def print_sets(examples: Sequence[Example], scores: Sequence[float], threshold: float) -> None:
    lines = []
    for name in WEIGHTS:
        own = [
            (at, one.faulty) for at, one in zip(scores, examples, strict=True) if one.set == name
        ]
        highest, faulty = zip(*own, strict=True)
        found = score((value > threshold for value in highest), faulty)
        auroc = 100 * roc_auc_score(faulty, highest) if any(faulty) else float("nan")
        lines.append([name, len(own), found.false_alarms, found.recall, found.f1, auroc])
    print(f"Cross-validated in {FOLDS} folds by source, at the threshold {threshold}.\n")
    print_table(["set", "answers", "clean flagged", "faulty flagged", "F1", "AUROC"], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data")
    parser.add_argument("--cache", type=Path, help="a file; delete it when a check changes")
    options = parser.parse_args()
    if options.cache and options.cache.exists():
        examples = [Example(**saved) for saved in pickle.loads(options.cache.read_bytes())]
    else:
        sets = (read_examples(name, cases_of(options.data, name)) for name in WEIGHTS)
        examples = [one for found in sets for one in found]
        if options.cache:
            options.cache.write_bytes(pickle.dumps(list(map(vars, examples))))
    scores = held_out_scores(examples)
    pairs = zip(scores, examples, strict=True)
    clean = [value for value, one in pairs if one.set == "current" and not one.faulty]
    threshold = min(round(float(np.quantile(clean, 1 - CLEAN_FLAGGED)), 3), _HIGHEST_THRESHOLD)
    print_sets(examples, scores, threshold)
    MODEL_FILE.write_text(as_json(replace(fit(examples), threshold=threshold)), encoding="utf-8")


if __name__ == "__main__":
    main()
