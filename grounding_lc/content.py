"""The text and the documents in a message's content blocks, in any provider's spelling."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from grounding_core import Source
from grounding_core.evidence.sources import record_text

_DOCUMENT_BLOCKS = ("document", "search_result", "searchResult", "text-plain")
_GUARDED_BLOCKS = ("guardContent", "guard_content")
_MARKER_BLOCKS = ("cachePoint", "tool_use", "tool_reference", "thinking", "reasoning")
_TEXT_FORMATS = ("txt", "md", "csv", "html")


def read_content(content: object) -> tuple[str, list[Source], bool]:
    """The text of content blocks, the documents among them, and whether that is all of it."""
    texts, documents, readable = [], [], True
    for block in content if isinstance(content, list) else [content]:
        if not isinstance(block, Mapping):
            texts.append(str(block))
            continue
        kind, fields = _unwrapped(block)
        if kind in _GUARDED_BLOCKS and isinstance(fields.get("text"), Mapping):
            fields = fields["text"]
        if kind in _DOCUMENT_BLOCKS or "grounding_source" in fields.get("qualifiers", ()):
            documents.append(_document(fields))
        elif isinstance(text := fields.get("text"), str):
            texts.append(text)
        elif "json" in block:
            texts.append(record_text(block["json"]))
        elif kind not in _MARKER_BLOCKS:
            readable = False
    return "\n".join(texts), documents, readable


def _unwrapped(block: Mapping[str, Any]) -> tuple[object, Mapping[str, Any]]:
    """A block's kind and fields. Bedrock nests the fields under the kind, and may omit `type`."""
    kind = block.get("type") or next(iter(block), "")
    nested = block.get(kind)
    return kind, nested if isinstance(nested, Mapping) else block


def _document(block: Mapping[str, Any]) -> Source:
    origin = block.get("source")
    body = block.get("text") or block.get("content")
    if isinstance(origin, Mapping):
        body = origin.get("text") or origin.get("content")
        if origin.get("type") == "text":
            body = origin.get("data")
        elif block.get("format") in _TEXT_FORMATS and isinstance(origin.get("bytes"), bytes):
            body = origin["bytes"].decode(errors="replace")
    text, _, readable = read_content(body or "")
    named = {key: block.get(key) for key in ("title", "name", "source", "context")}
    metadata = {key: value for key, value in named.items() if isinstance(value, str)}
    return Source(text=text, metadata=metadata, readable=readable and bool(body))
