"""Turns what callers pass as sources into `Source` objects."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from pydantic import BaseModel

from grounding_core.model import Source

SourceLike: TypeAlias = Source | str | Mapping[str, Any] | list[Any]
"""A source, its text, or a JSON record."""


def as_sources(given: Iterable[SourceLike] | SourceLike) -> tuple[Source, ...]:
    """The sources, each with an id. One source may be given without a list around it."""
    if isinstance(given, BaseModel | str | Mapping | bytes) or not isinstance(given, Iterable):
        given = [given]
    return tuple(_as_source(item, str(number)) for number, item in enumerate(given, start=1))


def _as_source(item: object, default_id: str) -> Source:
    if isinstance(item, Source):
        return item if item.id is not None else item.model_copy(update={"id": default_id})
    if isinstance(item, str):
        return Source(text=item, id=default_id)
    if isinstance(item, Mapping | list):
        return Source(text=record_text(item), id=default_id)
    # LangChain's documents and LlamaIndex's nodes, known without importing them.
    text = (
        item.get_content() if hasattr(item, "get_content") else getattr(item, "page_content", None)
    )
    if isinstance(text, str):
        return Source(text=text, id=default_id, metadata=getattr(item, "metadata", {}))
    raise TypeError(
        f"source {default_id} is a {type(item).__name__}; pass a str, a dict or list (a JSON "
        "record), or Source(text=..., metadata=...)"
    )


def record_text(record: object) -> str:
    """A record as JSON. Values that JSON lacks, such as dates, are written as text."""
    return json.dumps(_with_text_keys(record), ensure_ascii=False, default=str)


def _with_text_keys(value: object) -> object:
    if isinstance(value, Mapping):
        return {str(key): _with_text_keys(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_text_keys(item) for item in value]
    return value
