"""A stretch of an answer, and what the evidence says about it."""

from __future__ import annotations

from enum import StrEnum
from typing import Self

from pydantic import model_validator

from grounding_core.model.frozen import Frozen


class Status(StrEnum):
    """What the evidence says about a claim."""

    SUPPORTED = "supported"
    UNVERIFIED = "unverified"
    FABRICATED = "fabricated"
    CONTRADICTED = "contradicted"

    @property
    def hard(self) -> bool:
        """Whether the status rests on proof, and so blocks by default."""
        return self in (Status.FABRICATED, Status.CONTRADICTED)

    @property
    def severity(self) -> int:
        """0 for supported, rising to 3 for contradicted."""
        return _SEVERITY[self]


_SEVERITY = {status: rank for rank, status in enumerate(Status)}


class Stage(StrEnum):
    """The part of the pipeline that decided a claim."""

    RULE = "rule"
    SUPPORT = "support"
    REVIEW = "review"


class Evidence(Frozen):
    """A quoted stretch of a source.

    `source_index` is the position in `Report.sources`, whose text the offsets slice. It is
    None for what has no such position: the question, the history, metadata, a workspace file.
    """

    source_id: str
    start: int
    end: int
    text: str
    source_index: int | None = None


class Claim(Frozen):
    """A stretch of the answer and what the evidence says about it.

    Attributes:
        kind: What is claimed, such as "path" or "number".
        text: Always `answer[start:end]`.
        code: A stable, machine-readable reason, such as "path_not_found".
        message: One sentence, fit for a person and for a retry prompt.
        suggestions: The nearest real values.
        derivation: The working that gives a derived value.
        score: From 0 to 1, how likely the claim is to be wrong, where a model estimates that.
        softened_by: The name of the softener that lowered a hard flag to `unverified`.
    """

    kind: str
    text: str
    start: int
    end: int
    status: Status
    code: str
    message: str
    evidence: tuple[Evidence, ...] = ()
    suggestions: tuple[str, ...] = ()
    stage: Stage = Stage.RULE
    derivation: str | None = None
    score: float | None = None
    softened_by: str | None = None

    @model_validator(mode="after")
    def _offsets_fit_text(self) -> Self:
        if self.start < 0 or self.end - self.start != len(self.text):
            raise ValueError("start and end must be the offsets of text in the answer")
        return self
