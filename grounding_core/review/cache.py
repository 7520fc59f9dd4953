"""Keeps a chat model's opinions, unverified, by a digest of the model's name and the request."""

from __future__ import annotations

import hashlib
from typing import Protocol

from grounding_core.locks import ProcessLock
from grounding_core.model import Review
from grounding_core.review.base import Opinion
from grounding_core.review.prompt import Prompt

_KEPT = 1_000


class Cache(Protocol):
    """Any mapping of strings that threads may share. Each value is a `Review` as JSON."""

    def get(self, key: str, /) -> str | None: ...

    def __setitem__(self, key: str, value: str, /) -> None: ...


class RecentReviews(dict[str, str]):
    """A cache that forgets its oldest entries."""

    _lock = ProcessLock()

    def __setitem__(self, key: str, value: str) -> None:
        with self._lock:
            super().__setitem__(key, value)
            if len(self) > _KEPT:
                del self[next(iter(self))]


def recall(cache: Cache | None, model: str, prompt: Prompt) -> Opinion | None:
    """What a model has already said to a request."""
    if cache is None or (saved := cache.get(key_of(model, prompt))) is None:
        return None
    review = Review.model_validate_json(saved)
    served = None if review.model == model else review.model
    return Opinion(list(review.findings), served, omitted=prompt.omitted, cached=True)


def key_of(model: str, prompt: Prompt) -> str:
    """Where a cache keeps a model's opinion on a request."""
    return hashlib.sha256(f"{model}\0{prompt}".encode()).hexdigest()
