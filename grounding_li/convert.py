"""LlamaIndex's nodes and messages in the core's terms."""

from __future__ import annotations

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

from grounding_core.model import Source
from grounding_core.runtime.conversation import Message, Speaker

_CITATION_HEADER = re.compile(r"Source (\d{1,6}):\n")
_LEADING_LABEL = re.compile(r"\[(\d{1,4})\]")
_SUB_ANSWER = re.compile(r"Sub question: [^\n]*+\nResponse: ")
_PATH_KEYS = ("file_path", "file_name")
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


def _source(node: BaseNode) -> Source:
    text = node.get_content(MetadataMode.NONE)
    if not text or getattr(node, "text_template", None) != DEFAULT_TEXT_NODE_TMPL:
        text = node.get_content(MetadataMode.LLM)
    header = _CITATION_HEADER.match(text)
    first_line = node.metadata.get("start_line")
    return Source(
        text=text[header.end() :] if header else text,
        id=node.node_id,
        label=header[1] if header else None,
        path=next(filter(None, map(node.metadata.get, _PATH_KEYS)), None),
        # CitationQueryEngine splits a node, and gives each part the whole one's metadata.
        start_line=first_line if isinstance(first_line, int) and not header else None,
        metadata={
            key: value if isinstance(value, str | int | float | None) else str(value)
            for key, value in node.metadata.items()
            if key not in node.excluded_llm_metadata_keys
        },
        readable=not any(vars(node).get(name) for name in _MEDIA_FIELDS),
    )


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
        elif isinstance(block, ImageBlock | AudioBlock | VideoBlock | DocumentBlock):
            yield None
