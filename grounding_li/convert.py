"""LlamaIndex's nodes and messages in the core's terms."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from llama_index.core.base.llms.types import (
    AudioBlock,
    CitableBlock,
    DocumentBlock,
    ImageBlock,
    VideoBlock,
)
from llama_index.core.llms import ChatMessage, TextBlock
from llama_index.core.schema import DEFAULT_TEXT_NODE_TMPL, BaseNode, MetadataMode, NodeWithScore

from grounding_core.model import Role, Source, ToolCall
from grounding_core.runtime.conversation import Message, Speaker
from grounding_core.runtime.documents import document_source

_CITATION_HEADER = re.compile(r"Source (\d{1,6}):\n")
_LEADING_LABEL = re.compile(r"\[(\d{1,4})\]")
_SUB_ANSWER = re.compile(r"Sub question: [^\n]*+\nResponse: ")
# The node that a SQL engine makes of an error. It quotes the model's query.
_SQL_ERROR = re.compile(r"Error: Statement (.+) is invalid SQL\.", re.DOTALL)
_MEDIA_FIELDS = (
    "image",
    "image_path",
    "image_url",
    "image_resource",
    "audio_resource",
    "video_resource",
)
_ROLES: dict[str, Speaker] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "tool": "tool",
    "function": "tool",
}


def sources_of(nodes: Iterable[NodeWithScore | BaseNode]) -> list[Source]:
    """The nodes as sources, labelled where their text starts with a citation label."""
    sources = [_source(item.node if isinstance(item, NodeWithScore) else item) for item in nodes]
    labels = [_LEADING_LABEL.match(source.text) for source in sources]
    if len(sources) > 1 and all(labels):
        return [
            source.model_copy(update={"label": label and label[1]})
            for source, label in zip(sources, labels, strict=True)
        ]
    return sources


def without_sub_answers(sources: Sequence[Source]) -> list[Source]:
    """The sources, less the answers that SubQuestionQueryEngine lists ahead of their nodes."""
    return [source for source in sources if not _SUB_ANSWER.match(source.text)] or list(sources)


def queries_behind(nodes: Iterable[NodeWithScore]) -> list[Source]:
    """The SQL that found rows. A model wrote it, but an answer may well repeat its conditions."""
    found = [node.metadata for node in nodes if node.metadata.get("result")]
    queries = dict.fromkeys(filter(None, (metadata.get("sql_query") for metadata in found)))
    return [Source(text=str(query), role=Role.EARLIER_ANSWER) for query in queries]


def _source(node: BaseNode) -> Source:
    text = node.get_content(MetadataMode.NONE)
    if not text or getattr(node, "text_template", None) != DEFAULT_TEXT_NODE_TMPL:
        text = node.get_content(MetadataMode.LLM)
    if failed := _SQL_ERROR.match(text):
        call = ToolCall(name="sql", arguments={"query": failed[1]}, succeeded=False)
        return Source(text=text, id=node.node_id, role=Role.TOOL_RESULT, tool_call=call)
    header = _CITATION_HEADER.match(text)
    hidden = set(node.excluded_llm_metadata_keys)
    shown = {
        key: value if isinstance(value, str | int | float | None) else str(value)
        for key, value in node.metadata.items()
        if key not in hidden
    }
    source = document_source(
        text[header.end() :] if header else text,
        node.metadata,
        metadata=shown,
        id=node.node_id,
        readable=not any(vars(node).get(name) for name in _MEDIA_FIELDS),
    )
    # CitationQueryEngine splits a node, and gives each part the whole one's metadata.
    return source.model_copy(update={"label": header[1], "start_line": None}) if header else source


def message_of(message: ChatMessage) -> Message:
    """A chat message, without its reasoning and tool calls."""
    role = _ROLES.get(message.role.value, "assistant")
    return Message(role, *read_blocks(message.blocks))


def read_blocks(blocks: Sequence[Any]) -> tuple[str, bool]:
    """The text of content blocks, and whether that is all that they hold."""
    parts = list(_block_texts(blocks))
    return "\n".join(part for part in parts if part is not None), None not in parts


def _block_texts(blocks: Sequence[Any]) -> Iterator[str | None]:
    for block in blocks:
        if isinstance(block, TextBlock):
            yield block.text
        elif isinstance(block, CitableBlock):
            yield from (block.title, block.source, *_block_texts(block.content))
        elif isinstance(block, DocumentBlock) and isinstance(block.data, bytes) and _is_text(block):
            yield base64.b64decode(block.data).decode(errors="replace")
        elif isinstance(block, ImageBlock | AudioBlock | VideoBlock | DocumentBlock):
            yield None


def _is_text(document: DocumentBlock) -> bool:
    return (document.document_mimetype or "").startswith("text/")
