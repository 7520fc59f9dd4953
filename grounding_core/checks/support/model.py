"""The fitted score of a sentence: a logistic regression on its overlap with the evidence."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from operator import mul
from typing import NamedTuple

from grounding_core.checks.base import Context
from grounding_core.checks.support.overlap import Overlap
from grounding_core.text.asides import is_list_item
from grounding_core.text.lexicon import DATA_FOLDER
from grounding_core.text.phrases import word_set

MODEL_FILE = DATA_FOLDER / "support" / "model.json"
_LEAST_IF_BASELESS = 0.5
_MOST_IF_ALL_SEEN = 0.02
_SHORT_ANSWER = 3
_VOICES = ("of_self", "to_reader", "citing")
FEATURES = (
    *(
        "constant",
        "novelty",
        "novelty_share",
        "novelty_before",
        "answer_novelty",
        "answer_novelty_share",
    ),
    *("unseen_words", "unseen_share", "rare_words", "longest_unseen_run", "unseen_capitalised"),
    *("pairs_found_share", "pairs_missing", "closest_passage_share", "proved_words"),
    *("position", "is_last", "is_list_item", "speaks_of_self", "speaks_to_reader", "cites"),
    *("answer_sentences", "answer_unseen_share", "answer_pairs_found_share", "of_tools"),
)


class Sample(NamedTuple):
    """All that the model sees of a sentence.

    Attributes:
        unseen: The stems that the evidence lacks.
        size: The number of content words.
        measures: The values of the `FEATURES` that need no fitted word list.
        bounds: The least and the most that it may score.
    """

    unseen: list[str]
    size: int
    measures: list[float]
    bounds: tuple[float, float]


@dataclass(frozen=True)
class SupportModel:
    """Weights in the order of `FEATURES`, and the default threshold.

    Attributes:
        records: The weights for text written from records, which must add words of its own.
        paraphrases: For a stem, on how many subjects honest answers brought it in.
    """

    prose: Sequence[float]
    records: Sequence[float]
    threshold: float
    paraphrases: Mapping[str, int]

    def scores(self, samples: Sequence[Sample], *, of_records: bool) -> list[float]:
        """Each sentence's chance of holding something that the evidence does not support."""
        weights = self.records if of_records else self.prose
        odds = (sum(map(mul, weights, row)) for row in features(samples, self.paraphrases))
        return [
            round(min(max(0.5 + math.tanh(log_odds / 2) / 2, one.bounds[0]), one.bounds[1]), 3)
            for log_odds, one in zip(odds, samples, strict=True)
        ]


@cache
def shipped_model() -> SupportModel:
    """The model that `python -m benchmarks.fit_support` wrote."""
    saved = json.loads(MODEL_FILE.read_text(encoding="utf-8"))
    prose, records = ([saved[kind][name] for name in FEATURES] for kind in ("prose", "records"))
    counted = saved["paraphrases"].items()
    paraphrases = {term: int(count) for count, terms in counted for term in terms.split()}
    return SupportModel(prose, records, saved["threshold"], paraphrases)


def features(samples: Sequence[Sample], paraphrases: Mapping[str, int]) -> Iterator[list[float]]:
    """The values of `FEATURES`. An unseen word is the less novel the more paraphrases use it."""
    novelty = [sum((1 + paraphrases.get(at, 0)) ** -0.5 for at in one.unseen) for one in samples]
    shares = [novel / one.size for novel, one in zip(novelty, samples, strict=True)]
    of_answer = math.log1p(sum(novelty)), _share(sum(novelty), sum(one.size for one in samples))
    for at, one in enumerate(samples):
        before = shares[max(at - 1, 0)]
        yield [1.0, math.log1p(novelty[at]), shares[at], before, *of_answer, *one.measures]


def samples_of(overlaps: Sequence[Overlap], context: Context) -> list[Sample]:
    """The model's input for the sentences of one answer."""
    answer, pairs = context.answer, [overlap.pairs() for overlap in overlaps]
    of_tools = context.evidence.has_tool_results
    of_answer = (
        len(overlaps),
        _share(sum(len(one.unseen) for one in overlaps), sum(one.size for one in overlaps)),
        _share(sum(found for found, _ in pairs), sum(map(sum, pairs))),
    )
    common, samples = word_set("common_words", "stems"), []
    voices = [word_set("support", name) for name in _VOICES]
    for position, (overlap, (found, missing)) in enumerate(zip(overlaps, pairs, strict=True)):
        unseen, sentence = overlap.unseen, overlap.sentence
        measures = (
            len(unseen),
            len(unseen) / overlap.size,
            len(unseen) - sum(map(common.__contains__, overlap.unseen_terms)),
            overlap.longest_run,
            sum(answer.text[start].isupper() for start, _ in unseen if start > sentence.start),
            _share(found, found + missing),
            missing,
            overlap.closest_share(),
            overlap.proved,
            position / len(overlaps),
            position == len(overlaps) - 1,
            is_list_item(sentence, answer),
            *[not voice.isdisjoint(sentence.words) for voice in voices],
            *of_answer,
            of_tools,
        )
        bounds = _bounds(overlap, overlaps, of_tools=of_tools)
        samples.append(
            Sample(overlap.unseen_terms, overlap.size, [*map(math.log1p, measures)], bounds)
        )
    return samples


def _bounds(
    overlap: Overlap, overlaps: Sequence[Overlap], *, of_tools: bool
) -> tuple[float, float]:
    """The model is fitted on long answers, and alone would let a short baseless one through."""
    if not overlap.unseen and (overlap.stated or len(overlaps) > 1):
        return 0.0, _MOST_IF_ALL_SEEN
    if len(overlaps) > _SHORT_ANSWER:
        # In a long answer, general words alone are a remark that links two facts.
        is_baseless = not overlap.stated and overlap.concrete >= _SHORT_ANSWER
    else:
        is_foreign = not overlap.stated and (len(overlap.unseen) > 1 or len(overlaps) == 1)
        is_mostly_unseen = overlap.excess >= 0 and sum(one.excess for one in overlaps) >= 0
        is_baseless = is_foreign or is_mostly_unseen or overlap.has_unseen_name()
    is_everyday = word_set("common_words", "stems").issuperset(overlap.unseen_terms)
    # A tool's result is terse, so a reply that rests on one needs everyday words of its own.
    is_filled_out = of_tools and is_everyday and any(one.proved for one in overlaps)
    if is_baseless and not is_filled_out:
        return _LEAST_IF_BASELESS, 1.0
    is_paraphrase = is_everyday and len(overlap.unseen) <= 1 + bool(overlap.proved)
    return 0.0, _MOST_IF_ALL_SEEN if is_paraphrase else 1.0


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
