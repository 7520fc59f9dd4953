"""A local entailment model as the reviewer."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Unpack

from grounding_core.model import Finding, FindingKind, ReviewFailure, Stage
from grounding_core.review.base import BaseReviewer, Opinion, RoutingOptions
from grounding_core.review.case import Case
from grounding_core.review.entailment import EntailmentModel, Inference, Pair
from grounding_core.review.routing import require_share
from grounding_core.review.statements import Statement, assertions, statements

DEFAULT_MODEL = "cross-encoder/nli-deberta-v3-base"

_ENTAILED = 0.9
_CONTRADICTED = 0.5
# Against passages on another subject the model reports contradictions that are none.
_LEAST_COVER = 0.5
# However long the answer, these odds are enough.
_HIGHEST_BAR = 1_000.0
# Keeps the model's doubt below a rule's proof when answers are ranked by risk.
_HIGHEST_SCORE = 0.8


class NLIReviewer(BaseReviewer):
    """A second opinion with no key: each sentence is judged against its best-covering passages.

    It catches flips of meaning that word overlap cannot see, and its findings are never hard. It
    does not judge table rows or JSON records, and the default model reads only English.

    Args:
        model: A three-way NLI model's name on Hugging Face, or its folder; or a function from
            (premise, hypothesis) pairs to their (entailment, contradiction) probabilities.
        threshold: Flag a sentence when contradiction has more than this share of the two
            probabilities. Higher flags less. The bar rises with the length of the answer.
        max_sentences: Judge no more than these; `review.omitted` counts the rest.
        device: Where torch runs the model, such as "cuda".
        batch_size: The sentences that the model reads at once.
        routing: See `RoutingOptions`.
    """

    # Each sentence is another chance of a false alarm, so each past the second multiplies the
    # odds that a flag needs by this.
    _bar_growth = 8.0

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
        bar = self._bar(len(judged))
        for statement, inference in readings:
            if _odds(inference) > bar and statement.cover >= _LEAST_COVER:
                opinion.findings.append(_flag(statement, inference, bar))
            elif inference.entailment > _ENTAILED:
                opinion.findings += _clearings(statement, inference, case)
        return opinion

    def _bar(self, sentences: int) -> float:
        """The odds of contradiction against entailment above which a sentence is flagged."""
        lowest = _odds(Inference(1 - self._threshold, self._threshold))
        raised = lowest * self._bar_growth ** min(max(sentences - 2, 0), 20)
        return max(lowest, min(raised, _HIGHEST_BAR))

    def _omitted(self, judged: int, asserted: int) -> str | None:
        if judged == asserted:
            return None
        why = "the rest are not prose with passages of prose to compare"
        if judged == self._max_sentences:
            why = "max_sentences= raises the limit"
        return f"The model judged {judged} of {asserted} sentences; {why}."


def _odds(inference: Inference) -> float:
    # Neutral is left out: it is high for any honest summary, and says little.
    return inference.contradiction / max(inference.entailment, 1e-12)


def _flag(statement: Statement, inference: Inference, bar: float) -> Finding:
    contradicted = inference.contradiction > _CONTRADICTED
    return Finding(
        kind=FindingKind.CONTRADICTED if contradicted else FindingKind.UNSUPPORTED,
        quote=statement.sentence.text,
        source_quote=statement.passages[0].text,
        explanation=_explained(inference),
        score=round(_HIGHEST_SCORE * _odds(inference) / (_odds(inference) + bar), 3),
    )


def _clearings(statement: Statement, inference: Inference, case: Case) -> Iterator[Finding]:
    """Entailment settles a doubt about wording, not one about a number or a name."""
    sentence = statement.sentence
    for doubt in case.doubts:
        if doubt.stage is Stage.SUPPORT and sentence.start <= doubt.start < sentence.end:
            yield Finding(
                kind=FindingKind.SUPPORTED,
                quote=doubt.text,
                source_quote=statement.passages[0].text,
                explanation=_explained(inference),
                score=round(1 - inference.entailment, 3),
            )


def _explained(inference: Inference) -> str:
    return f"Entailment {inference.entailment:.4f}, contradiction {inference.contradiction:.4f}."
