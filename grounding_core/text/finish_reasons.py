"""Reads why a reply ended, in whichever provider's words."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from grounding_core.text.lexicon import lexicon

_KINDS = ("cut_off", "filtered", "failed")
_DEEPEST = 4


def field_of(record: object, name: str) -> Any:
    """A field of a provider's response, which may be a dict or an object; None if it has none."""
    return record.get(name) if isinstance(record, Mapping) else getattr(record, name, None)


def kind_of_stop(reason: str) -> str | None:
    """Whether a reason means "cut_off", "filtered" or "failed"; None for an ordinary finish."""
    words = lexicon("finish_reasons")
    return next((kind for kind in _KINDS if reason in words[kind].split()), None)


def early_stop_in(*metadata: object, depth: int = 0) -> str | None:
    """The reason, in lower case, by which some dicts or objects say that a reply is not whole."""
    words = lexicon("finish_reasons")
    for holder in metadata if depth <= _DEEPEST else ():
        holder = holder[0] if isinstance(holder, list | tuple) and holder else holder
        for key in words["keys"].split():
            value = field_of(holder, key)
            if kind_of_stop(reason := str(getattr(value, "name", value)).lower()):
                return reason
        inner = filter(None, (field_of(holder, key) for key in words["holders"].split()))
        if found := early_stop_in(*inner, depth=depth + 1):
            return found
    return None
