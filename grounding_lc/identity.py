"""Which model stands behind a runnable, and which one really answered."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from langchain_core.runnables import RunnableSequence

_NAME_FIELDS = ("model_name", "model_id", "model")
# Bindings, fallbacks and configurable models each keep the model in a field of their own.
_WRAPPED_FIELDS = ("bound", "runnable", "default")


def model_name(model: object) -> str | None:
    """The configured name of a model, through any wrappers; None if it does not say.

    Behind a gateway or an Azure deployment only a reply knows: see `answering_model`.
    """
    if isinstance(model, RunnableSequence):
        return next(filter(None, map(model_name, reversed(model.steps))), None)
    # Not getattr, because wrappers forward it, and a configurable model then builds a client.
    fields = getattr(model, "__dict__", {})
    for named in (fields.get("kwargs"), fields, fields.get("_default_config")):
        if name := _name_in(named):
            return name
    wrapped = next((fields[field] for field in _WRAPPED_FIELDS if field in fields), None)
    return None if wrapped is None else model_name(wrapped)


def answering_model(
    response_metadata: Mapping[str, Any], run_metadata: Mapping[str, Any] | None = None
) -> str | None:
    """The model that a reply names, or else the one that was asked for."""
    return _name_in(response_metadata) or (run_metadata or {}).get("ls_model_name") or None


def _name_in(fields: object) -> str | None:
    names = map(fields.get, _NAME_FIELDS) if isinstance(fields, Mapping) else ()
    return next((name for name in names if name and isinstance(name, str)), None)
