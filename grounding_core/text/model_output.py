"""The checkable text of what a model returned: content blocks or parsed values."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from functools import cache
from typing import Literal, get_args, get_origin

from pydantic import BaseModel

from grounding_core.text.lexicon import lexicon
from grounding_core.text.spans import Span

_WORD_JOINT = re.compile(r"[_-]+|(?<=[a-z])(?=[A-Z])")
_CHOICE = re.compile(
    r'(?:^|(?<="))(?P<key>[^\W\d][\w -]{0,60}?)(?:"?: (?:true|false)\b| \(choice\): .++)',
    re.MULTILINE,
)
_ID = re.compile(r'"([^"\s]++(?: [^"\s]++){0,3})"|"[^"]*+"()|([\w./#:-]++)')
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

    A member of an enum or a `Literal` is marked as a choice. Nulls, and the model's ratings of
    itself, are left out.
    """
    return "\n".join(_lines(parsed, field=""))


def choices(text: str) -> Iterator[re.Match[str]]:
    """Each boolean or marked choice in structured output or JSON, with its `key`."""
    may_choose = ": true" in text or ": false" in text or "(choice)" in text
    return _CHOICE.finditer(text) if may_choose else iter(())


def self_ratings(text: str) -> list[Span]:
    """The fields in which JSON, or a line such as "Confidence: 0.9", rates the answer itself."""
    return [Span(*field.span()) for field in _fields_in(text, "self_ratings")]


def cited_ids(text: str) -> list[Span]:
    """The ids in fields such as `"citations": ["faq", 2]`. Longer text there is a statement."""
    return [
        Span(*item.span(item.lastindex or 0))
        for field in _fields_in(text, "citation_fields")
        for item in _ID.finditer(text, *field.span("value"))
        if item[item.lastindex or 0] not in ("", "null")
    ]


def _fields_in(text: str, name: str) -> Iterable[re.Match[str]]:
    may_have = ":" in text and any(map(text.lower().__contains__, _key_endings(name)))
    return _fields(name).finditer(text) if may_have else ()


@cache
def _key_endings(name: str) -> frozenset[str]:
    keys = lexicon("structured")[name]
    return frozenset(key.split()[-1] + end for key in keys for end in (":", '":'))


@cache
def _fields(name: str) -> re.Pattern[str]:
    keys = "|".join(key.replace(" ", "[ _]?") for key in lexicon("structured")[name])
    value = r"""\[[^\[\]{}]{0,2000}+\]|"[^"\n]{0,200}+"|[\w./#:%-]{1,200}+(?= *+(?:[,}]|$))"""
    return re.compile(rf'(?:"(?:{keys})"|^(?:{keys})): *+(?P<value>{value})', re.I | re.M)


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


def _is_literal(annotation: object) -> bool:
    return get_origin(annotation) is Literal or any(map(_is_literal, get_args(annotation)))


def _lines(value: object, field: str, *, chosen: bool = False) -> Iterator[str]:
    literals = set()
    if isinstance(value, BaseModel):
        declared = type(value).model_fields.items()
        literals = {key for key, info in declared if _is_literal(info.annotation)}
        value = dict(value)
    elif dataclasses.is_dataclass(value):
        value = {part.name: getattr(value, part.name) for part in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        for key, item in value.items():
            name = _WORD_JOINT.sub(" ", str(key)).lower().strip()
            if name not in lexicon("structured")["self_ratings"]:
                yield from _lines(item, name, chosen=key in literals)
    elif isinstance(value, list | tuple | set | frozenset):
        for item in sorted(value, key=str) if isinstance(value, set | frozenset) else value:
            yield from _lines(item, field, chosen=chosen)
    elif value is not None and value != "":
        # A capital stops the line from being read as the wrapped end of the one before.
        label = field.capitalize()
        if isinstance(value, bool):
            yield f"{label or 'Answer'}: {str(value).lower()}"
        elif chosen or isinstance(value, Enum):
            member = (
                value.name
                if isinstance(value, Enum) and not isinstance(value.value, str)
                else getattr(value, "value", value)
            )
            yield f"{label or 'Answer'} (choice): {member}"
        else:
            yield f"{label}: {value}" if field else str(value)
