"""Pydantic field types whose values must resolve."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import GetCoreSchemaHandler, ValidationInfo
from pydantic_core import CoreSchema, PydanticCustomError, core_schema

from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.sources import SourceLike, as_sources
from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.plans.references import Refers, Resolver

CONTEXT_KEY = "grounding"
DEFERRED = object()
"""In place of the evidence, while `check_plan` parses a plan that it will check as a whole."""


def validation_context(
    sources: Iterable[SourceLike] | SourceLike = (), *, workspace: Workspace | None = None
) -> dict[str, Any]:
    """The `context=` for `model_validate`. It is a plain dict, so you can add keys to it."""
    if workspace is not None and not isinstance(workspace, Workspace):
        raise TypeError(f"workspace is {workspace!r}; pass Workspace(path)")
    return {CONTEXT_KEY: Resolver(EvidenceIndex(as_sources(sources)), workspace)}


@dataclass(frozen=True)
class MustResolve:
    """Marks a field, for pydantic's validation and for `check_plan`."""

    refers: Refers

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        return core_schema.with_info_after_validator_function(self._validate, handler(source))

    def _validate(self, value: str, info: ValidationInfo) -> str:
        resolver = info.context.get(CONTEXT_KEY) if isinstance(info.context, Mapping) else None
        if self.refers is Refers.NEW_PATH or resolver is DEFERRED:
            return value
        if not isinstance(resolver, Resolver):
            # No ValidationError: the fault is the caller's, and no retry of the model mends it.
            raise TypeError(
                f"{info.field_name or 'the value'} cannot be checked without evidence; validate "
                "with context=validation_context(sources, workspace=...), or pass the raw data "
                "to check_plan(data, ..., schema=Model)"
            )
        claim = resolver.rule_on(self.refers, value)
        if claim.status.hard:
            details = {"suggestions": claim.suggestions, "message": claim.message}
            raise PydanticCustomError("reference_not_found", "{message}", details)
        return value


GroundedPath = Annotated[str, MustResolve(Refers.PATH)]
"""A file or folder in the workspace or, without one, in the sources."""

NewPath = Annotated[str, MustResolve(Refers.NEW_PATH)]
"""A path that a plan's step creates, and that later steps may use."""

GroundedSymbol = Annotated[str, MustResolve(Refers.SYMBOL)]
"""A function, type or `Class.member` in the sources or the workspace."""

GroundedQuote = Annotated[str, MustResolve(Refers.QUOTE)]
"""Words that a source holds, with typography and ellipses forgiven."""
