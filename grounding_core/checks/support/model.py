"""The fitted score of a sentence: a logistic regression on its overlap with the evidence."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from operator import mul
from typing import NamedTuple

from grounding_core.checks.support.overlap import Overlap
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.vocabulary import Vocabulary
from grounding_core.text.answer import Answer
from grounding_core.text.asides import is_list_item
from grounding_core.text.lexicon import DATA_FOLDER

MODEL_FILE = DATA_FOLDER / "support" / "model.json"
MODEL_VERSION = 1
_LEAST_IF_BASELESS = 0.6
_MOST_IF_ALL_SEEN = 0.05
_SHORT_ANSWER = 3
FEATURES = (
    "constant",
    "unseen_words",
    "unseen_share",
    "concrete_words",
    "concrete_share",
    "longest_unseen_run",
    "unseen_capitalised",
    "unseen_word_length",
    "pairs_found_share",
    "pairs_missing",
    "position",
    "is_last",
    "is_list_item",
    "proved_words",
    "closest_passage_share",
    "concrete_share_before",
    "answer_flagged",
    "answer_sentences",
    "answer_unseen_words",
    "answer_concrete_share",
    "answer_pairs_found_share",
)


class Sample(NamedTuple):
    """All that the model sees of an answer.

    Attributes:
        features: For each sentence, the values of `FEATURES`.
        bounds: For each sentence, the least and the most that it may score.
    """

    features: list[list[float]]
    bounds: list[tuple[float, float]]
    of_records: bool


@dataclass(frozen=True)
class SupportModel:
    """Weights in the order of `FEATURES`, and the default threshold.

    Text written from records must add more words of its own than text written from prose, so
    each kind of evidence has its weights.
    """

    prose: Sequence[float]
    records: Sequence[float]
    threshold: float

    def scores(self, sample: Sample) -> list[float]:
        """Each sentence's chance of holding something that the evidence does not support."""
        weights = self.records if sample.of_records else self.prose
        chances = (_logistic(sum(map(mul, weights, row))) for row in sample.features)
        return [
            round(min(max(chance, least), most), 3)
            for chance, (least, most) in zip(chances, sample.bounds, strict=True)
        ]

    def to_json(self) -> str:
        """The model as `MODEL_FILE` holds it."""
        saved = {
            "version": MODEL_VERSION,
            "threshold": self.threshold,
            "prose": dict(zip(FEATURES, self.prose, strict=True)),
            "records": dict(zip(FEATURES, self.records, strict=True)),
        }
        return json.dumps(saved, indent=2) + "\n"


@cache
def shipped_model() -> SupportModel:
    """The model that `python -m benchmarks.fit_support` wrote."""
    saved = json.loads(MODEL_FILE.read_text(encoding="utf-8"))
    prose, records = (
        tuple(saved[kind][name] for name in FEATURES) for kind in ("prose", "records")
    )
    return SupportModel(prose, records, saved["threshold"])


def sample_of(overlaps: Sequence[Overlap], answer: Answer, evidence: EvidenceIndex) -> Sample:
    """The model's input for the sentences of one answer."""
    of_records = evidence.view(Vocabulary).of_records
    return Sample(list(_features(overlaps, answer)), list(_bounds(overlaps)), of_records)


def _bounds(overlaps: Sequence[Overlap]) -> Iterator[tuple[float, float]]:
    """The model is fitted on long answers, and alone would let a short baseless one through."""
    mostly_unseen = sum(map(_excess, overlaps)) >= 0
    for overlap in overlaps:
        # In a long answer, general words alone are a remark that links two facts.
        unseen = len(overlap.unseen) if len(overlaps) <= _SHORT_ANSWER else overlap.concrete - 1
        foreign = not overlap.stated and (unseen > 1 or len(overlaps) == 1)
        has_new_name = len(overlaps) <= _SHORT_ANSWER and overlap.has_unseen_name()
        if foreign or has_new_name or (mostly_unseen and overlap.unseen and _excess(overlap) >= 0):
            yield _LEAST_IF_BASELESS, 1.0
        else:
            yield 0.0, 1.0 if overlap.unseen else _MOST_IF_ALL_SEEN


def _excess(overlap: Overlap) -> int:
    """How far the unseen words outnumber the others. A word that a rule supported counts thrice."""
    return len(overlap.unseen) - overlap.stated - overlap.asked - 2 * overlap.proved


def _features(overlaps: Sequence[Overlap], answer: Answer) -> Iterator[list[float]]:
    pairs = [overlap.pairs() for overlap in overlaps]
    unseen_in_all = sum(len(overlap.unseen) for overlap in overlaps)
    of_answer = (
        any(overlap.flagged for overlap in overlaps),
        len(overlaps),
        unseen_in_all,
        _share(sum(one.concrete for one in overlaps), sum(one.size for one in overlaps)),
        _share(sum(found for found, _ in pairs), sum(map(sum, pairs))),
    )
    for position, (overlap, (found, missing)) in enumerate(zip(overlaps, pairs, strict=True)):
        unseen, sentence = overlap.unseen, overlap.sentence
        before = overlaps[max(position - 1, 0)]
        values = (
            len(unseen),
            _share(len(unseen), overlap.size),
            overlap.concrete,
            _share(overlap.concrete, overlap.size),
            overlap.longest_run,
            sum(answer.text[start].isupper() for start, _ in unseen if start > sentence.start),
            _share(sum(end - start for start, end in unseen), len(unseen)),
            _share(found, found + missing),
            missing,
            position / len(overlaps),
            position == len(overlaps) - 1,
            is_list_item(sentence, answer),
            overlap.proved,
            overlap.closest_share(),
            _share(before.concrete, before.size),
        )
        yield [1.0, *map(math.log1p, values + of_answer)]


def _logistic(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
