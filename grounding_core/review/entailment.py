"""A local entailment model. Needs the `nli` extra, which is imported when a model is loaded."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from grounding_core.extras import needs_extra
from grounding_core.locks import ProcessLock

Pair = tuple[str, str]
"""A premise and a hypothesis."""

_MOST_TOKENS = 512


class Inference(NamedTuple):
    """The probabilities that a premise entails, and that it contradicts, a hypothesis."""

    entailment: float
    contradiction: float


class EntailmentModel:
    """A three-way NLI classifier from Hugging Face or a folder. Thread-safe."""

    def __init__(self, name: str, *, device: str = "cpu", batch_size: int = 8) -> None:
        if batch_size < 1:
            raise ValueError(f"batch_size is {batch_size}; pass 1 or more")
        with needs_extra("nli"):
            import torch
            from transformers import AutoModelForSequenceClassification, AutoTokenizer
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(name)
            model = AutoModelForSequenceClassification.from_pretrained(name)
        except (OSError, ValueError) as error:
            raise OSError(
                f"the model {name!r} could not be loaded; pass a name on Hugging Face, or a folder "
                f"written by save_pretrained(). {error}"
            ) from error
        self._columns = _label_columns(name, model.config.id2label)
        # A model saved in half precision is many times slower on a CPU.
        self._model = (model.float() if device == "cpu" else model.to(device)).eval()
        self._inference_mode = torch.inference_mode
        self._batch_size = batch_size
        self._lock = ProcessLock()  # a fast tokenizer may not be shared between threads

    def __call__(self, pairs: Sequence[Pair]) -> list[Inference]:
        """The model's reading of each pair."""
        # Pairs of like length go together, so that little of a batch is padding.
        ordered = sorted(set(pairs), key=lambda pair: (len(pair[0]) + len(pair[1]), pair))
        inferred: dict[Pair, Inference] = {}
        for start in range(0, len(ordered), self._batch_size):
            batch = ordered[start : start + self._batch_size]
            inferred.update(zip(batch, self._infer(batch), strict=True))
        return [inferred[pair] for pair in pairs]

    def _infer(self, batch: Sequence[Pair]) -> list[Inference]:
        premises, hypotheses = (
            [text.encode(errors="replace").decode() for text in texts]  # no lone surrogates
            for texts in zip(*batch, strict=True)
        )
        with self._lock, self._inference_mode():
            inputs = self._tokenizer(
                premises,
                hypotheses,
                padding=True,
                truncation=True,
                max_length=_MOST_TOKENS,
                return_tensors="pt",
            )
            logits = self._model(**inputs.to(self._model.device)).logits
            rows = logits.float().softmax(-1)[:, self._columns].tolist()
        return [Inference(*row) for row in rows]


def _label_columns(name: str, labels: Mapping[int, str]) -> list[int]:
    """The model's outputs for entailment and contradiction. Models order them differently."""
    columns = {label.lower()[:6]: column for column, label in labels.items()}
    if not {"entail", "contra"} <= columns.keys():
        raise ValueError(
            f"the model {name!r} has the labels {', '.join(labels.values())}; pass an NLI model "
            "whose labels include entailment and contradiction"
        )
    return [columns["entail"], columns["contra"]]
