"""The words in the names of tools and arguments, and the values in a call."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cache

from grounding_core.model import ToolCall
from grounding_core.text.lexicon import lexicon

_NAME_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LONGEST_NAME = 300


def name_words(name: str) -> list[str]:
    """The words of a name in any case style, in lower case."""
    return [word.lower() for word in _NAME_WORD.findall(name[:_LONGEST_NAME])]


@cache
def word_set(topic: str, table: str, group: str) -> frozenset[str]:
    """A word list that is kept as one string."""
    return frozenset(lexicon(topic)[table][group].split())


def leaves(value: object, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], object]]:
    """Each plain value in some arguments, with the keys that lead to it."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from leaves(item, (*keys, str(key)))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from leaves(item, keys)
    elif value is not None:
        yield keys, value


def unwrapped(call: ToolCall) -> ToolCall:
    """The call that is meant, where one tool runs any other that it is given the name of."""
    arguments = dict(call.arguments)
    if not isinstance(name := arguments.pop("tool_name", None), str):
        return call
    inner = next((value for value in arguments.values() if isinstance(value, dict)), arguments)
    return ToolCall(name=name, arguments=inner, succeeded=call.succeeded)


def keeps_notes(call: ToolCall) -> bool:
    """Whether a tool only keeps the model's own words, as a to-do list or a scratchpad does."""
    notes = word_set("actions", "tools", "notes")
    takes_only_notes = bool(call.arguments) and call.arguments.keys() <= notes - {"plan"}
    return takes_only_notes or not notes.isdisjoint(name_words(call.name))
