"""A local entailment model as the reviewer."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Unpack

from grounding_core.model import Claim, Finding, FindingKind, ReviewFailure, Stage
from grounding_core.review.base import BaseReviewer, Opinion, RoutingOptions
from grounding_core.review.case import Case
from grounding_core.review.entailment import EntailmentModel, Inference, Pair
from grounding_core.review.routing import require_share
from grounding_core.review.statements import Statement, assertions, statements
from grounding_core.text.lexicon import DATA_FOLDER

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
WEIGHTS_FILE = DATA_FOLDER / "review" / "nli.json"

_LIKELY = 0.5
_LEAST_PROBABILITY = 0.0001
# For a sentence that the support check did not score.
_USUAL_SUPPORT_SCORE = 0.01


class NLIReviewer(BaseReviewer):
    """A second opinion with no key: each sentence is judged against its best-covering passages.

    It catches flips of meaning that word overlap cannot see, and its findings are never hard. It
    does not judge table rows or JSON records, and the default model reads only English.

    Args:
        model: A three-way NLI model's name on Hugging Face, or its folder; or a function from
            (premise, hypothesis) pairs to their (entailment, contradiction) probabilities.
        threshold: Flag a sentence whose score is above this. The score is the fitted chance that
            it is faulty, from the model's probabilities and the support score.
        max_sentences: Judge no more than these; `review.omitted` counts the rest.
        device: Where torch runs the model, such as "cuda".
        batch_size: The sentences that the model reads at once.
        routing: See `RoutingOptions`.
    """

    def __init__(
        self,
        model: str
        | os.PathLike[str]
        | Callable[[Sequence[Pair]], Sequence[tuple[float, float]]] = DEFAULT_MODEL,
        *,
        threshold: float = 0.3,
        max_sentences: int = 100,
        device: str = "cpu",
        batch_size: int = 8,
        **routing: Unpack[RoutingOptions],
    ) -> None:
        require_share("threshold", threshold)
        if max_sentences < 1:
            raise ValueError(f"max_sentences is {max_sentences}; pass 1 or more")
        name = getattr(model, "__name__", "unnamed") if callable(model) else os.fspath(model)
        super().__init__(name, frozenset(), **routing)
        self._threshold = threshold
        self._weights: dict[str, float] = json.loads(WEIGHTS_FILE.read_text("utf-8"))
        self._max_sentences = max_sentences
        self._infer = (
            model
            if callable(model)
            else EntailmentModel(name, device=device, batch_size=batch_size)
        )

    @property
    def family(self) -> str:
        """A classifier writes no answers, so it is of no drafter's family."""
        return "nli"

    def _opine(self, case: Case) -> Opinion | None:
        sentences = assertions(case.context.answer)
        judged = list(islice(statements(sentences, case), self._max_sentences))
        opinion = Opinion(omitted=self._omitted(len(judged), len(sentences)))
        if not judged:
            if sentences and self.required:
                opinion.failure, opinion.detail = ReviewFailure.ERROR, opinion.omitted
            return opinion
        if not self._budget.spend():
            return None
        opinion.calls = 1
        try:
            inferred = self._infer([statement.pair for statement in judged])
            readings = [(one, Inference(*pair)) for one, pair in zip(judged, inferred, strict=True)]
        except Exception as error:
            opinion.failure = ReviewFailure.ERROR
            opinion.detail = f"{type(error).__name__}: {error}"
            return opinion
        for statement, inference in readings:
            values = features(statement, inference, case, len(judged))
            log_odds = sum(self._weights[name] * value for name, value in values.items())
            score = round(0.5 + 0.5 * math.tanh(log_odds / 2), 3)
            opinion.findings += self._findings(statement, inference, score, case)
        return opinion

    def _findings(
        self, statement: Statement, inference: Inference, score: float, case: Case
    ) -> Iterator[Finding]:
        said = Finding(
            kind=FindingKind.CONTRADICTED
            if inference.contradiction > _LIKELY
            else FindingKind.UNSUPPORTED,
            quote=statement.sentence.text,
            source_quote=statement.passages[0].text,
            explanation="Entailment {:.4f}, contradiction {:.4f}.".format(*inference),
            score=score,
        )
        if score > self._threshold:
            yield said
        elif inference.entailment > _LIKELY:
            # Entailment settles a doubt about wording, not one about a number or a name.
            doubts = [doubt for doubt in case.doubts if doubt.stage is Stage.SUPPORT]
            for doubt in _within(doubts, statement):
                yield said.model_copy(update={"kind": FindingKind.SUPPORTED, "quote": doubt.text})

    def _omitted(self, judged: int, asserted: int) -> str | None:
        if judged == asserted:
            return None
        why = "the rest are not prose with passages of prose to compare"
        if judged == self._max_sentences:
            why = "max_sentences= raises the limit"
        return f"The model judged {judged} of {asserted} sentences; {why}."


def features(
    statement: Statement, inference: Inference, case: Case, sentences: int
) -> dict[str, float]:
    """What the score of one of an answer's sentences is fitted on."""
    claims = _within(case.report.claims, statement)
    scores = (claim.score for claim in claims if claim.stage is Stage.SUPPORT)
    support = max((score for score in scores if score is not None), default=_USUAL_SUPPORT_SCORE)
    signals = {
        "constant": 1.0,
        # Neutral is left out: it is high for any honest summary, and says little.
        "contradiction": _log_ratio(inference.contradiction, inference.entailment),
        "support_score": _log_ratio(support, 1 - support),
    }
    # The model tells most in a short answer, and the support score in a long one.
    return signals | {f"{name}_per_sentence": value / sentences for name, value in signals.items()}


def _within(claims: Sequence[Claim], statement: Statement) -> Iterator[Claim]:
    sentence = statement.sentence
    return (claim for claim in claims if claim.start < sentence.end and sentence.start < claim.end)


def _log_ratio(one: float, other: float) -> float:
    return math.log(max(one, _LEAST_PROBABILITY) / max(other, _LEAST_PROBABILITY))
