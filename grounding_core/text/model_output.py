"""The checkable text of what a model returned: content blocks or parsed values."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator, Mapping
from enum import Enum

from pydantic import BaseModel

from grounding_core.text.lexicon import lexicon

_WORD_JOINT = re.compile(r"[_-]+|(?<=[a-z])(?=[A-Z])")
_TEXT_BLOCKS = ("text", "output_text")


def answer_text(content: object) -> str:
    """The text of a string, a list of content blocks, or a parsed value such as a dict."""
    # LangChain's and LlamaIndex's messages and responses, known without importing them.
    if hasattr(content, "additional_kwargs") and hasattr(content, "content"):
        return answer_text(content.content or "")
    if hasattr(content, "source_nodes"):
        return str(content)
    if isinstance(content, str):
        return str(content)
    if isinstance(content, list | tuple) and _are_content_blocks(content):
        return "".join(map(_block_text, content))
    return values_text(content)


def values_text(parsed: object) -> str:
    """Structured output as one "field: value" line for each value that states something.

    Nulls, booleans, enum members and the model's ratings of itself are choices that the
    schema asked for, not statements about the sources, and are left out.
    """
    return "\n".join(_lines(parsed, field=""))


def _are_content_blocks(items: list[object] | tuple[object, ...]) -> bool:
    blocks = [item for item in items if not isinstance(item, str)]
    kinds = lexicon("structured")["content_block_types"]
    return bool(blocks) and all(
        isinstance(block, Mapping) and block.get("type") in kinds for block in blocks
    )


def _block_text(block: object) -> str:
    if isinstance(block, Mapping):
        return str(block.get("text", "")) if block["type"] in _TEXT_BLOCKS else ""
    return str(block)


def _lines(value: object, field: str) -> Iterator[str]:
    if isinstance(value, BaseModel):
        value = dict(value)
    elif dataclasses.is_dataclass(value):
        value = {part.name: getattr(value, part.name) for part in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        for key, item in value.items():
            name = _WORD_JOINT.sub(" ", str(key)).lower().strip()
            if name not in lexicon("structured")["self_ratings"]:
                yield from _lines(item, name)
    elif isinstance(value, list | tuple | set | frozenset):
        for item in sorted(value, key=str) if isinstance(value, set | frozenset) else value:
            yield from _lines(item, field)
    elif value is not None and not isinstance(value, bool | Enum) and value != "":
        # A capital stops the line from being read as the wrapped end of the one before.
        yield f"{field.capitalize()}: {value}" if field else str(value)
