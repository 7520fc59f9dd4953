"""The fitted score of a sentence: a logistic regression on its overlap with the evidence."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from operator import mul

from grounding_core.evidence.overlap import Overlap
from grounding_core.text.answer import Answer
from grounding_core.text.lexicon import DATA_FOLDER
from grounding_core.text.mentions import is_list_item

MODEL_FILE = DATA_FOLDER / "support" / "model.json"
MODEL_VERSION = 1
FEATURES = (
    "constant",
    "unseen_words",
    "unseen_share",
    "longest_unseen_run",
    "unseen_capitalised",
    "unseen_word_length",
    "pairs_found_share",
    "pairs_missing",
    "position",
    "is_last",
    "is_list_item",
    "proved_words",
    "answer_flagged",
    "answer_sentences",
    "answer_unseen_words",
    "answer_unseen_share",
    "answer_pairs_found_share",
)


@dataclass(frozen=True)
class SupportModel:
    """Weights in the order of `FEATURES`, and the default threshold.

    Text written from records must add more words of its own than text written from prose, so
    each kind of evidence has its weights.
    """

    prose: Sequence[float]
    records: Sequence[float]
    threshold: float

    def score(self, features: Sequence[float], *, of_records: bool) -> float:
        """The chance that a sentence holds something that the evidence does not support."""
        odds: float = sum(map(mul, self.records if of_records else self.prose, features))
        return 0.5 + 0.5 * math.tanh(odds / 2)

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


def features_of(overlaps: Sequence[Overlap], answer: Answer) -> Iterator[list[float]]:
    """The values of `FEATURES` for each sentence of an answer."""
    pairs = [overlap.pairs() for overlap in overlaps]
    unseen_in_all = sum(len(overlap.unseen) for overlap in overlaps)
    of_answer = (
        any(overlap.flagged for overlap in overlaps),
        len(overlaps),
        unseen_in_all,
        _share(unseen_in_all, sum(overlap.size for overlap in overlaps)),
        _share(sum(found for found, _ in pairs), sum(map(sum, pairs))),
    )
    for position, (overlap, (found, missing)) in enumerate(zip(overlaps, pairs, strict=True)):
        unseen, sentence = overlap.unseen, overlap.sentence
        values = (
            len(unseen),
            _share(len(unseen), overlap.size),
            overlap.longest_run,
            sum(answer.text[start].isupper() for start, _ in unseen if start > sentence.start),
            _share(sum(end - start for start, end in unseen), len(unseen)),
            _share(found, found + missing),
            missing,
            position / len(overlaps),
            position == len(overlaps) - 1,
            is_list_item(sentence, answer),
            overlap.proved,
        )
        yield [1.0, *map(math.log1p, values + of_answer)]


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
