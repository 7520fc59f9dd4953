"""LangChain's documents and messages in the core's terms."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from langchain_core.documents import Document
from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    ChatMessage,
    FunctionMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    convert_to_messages,
)
from langchain_core.outputs import ChatGeneration, LLMResult

from grounding_core import Role, Source, ToolCall
from grounding_core.evidence.sources import record_text
from grounding_core.runtime.conversation import Message, Speaker

_SPEAKERS: dict[str, Speaker] = {
    "system": "system",
    "developer": "system",
    "assistant": "assistant",
    "ai": "assistant",
    "tool": "tool",
}
_DOCUMENT_BLOCKS = ("document", "search_result", "text-plain")
_MARKER_BLOCKS = ("cachePoint", "tool_use", "thinking", "reasoning")
# What create_agent writes in a ToolMessage of its own, repeating the model's structured output.
_STRUCTURED_ECHOES = ("Returning structured response:", "Error: Failed to parse structured output")


def as_source(document: Document) -> Source:
    """A retrieved document, with the file and line that its metadata names."""
    metadata = document.metadata
    path = metadata.get("file_path") or metadata.get("source")
    line = metadata.get("start_line")
    return Source(
        text=document.page_content,
        id=document.id or metadata.get("id"),
        path=str(path) if isinstance(path, str | PurePath) and "://" not in str(path) else None,
        start_line=line if isinstance(line, int) else None,
        metadata=metadata,
    )


def as_documents(value: object) -> list[Document]:
    """The documents in a list, where a checkpoint or a trace may have made dicts of them."""
    documents = []
    for item in value if isinstance(value, list | tuple) else [value]:
        if isinstance(item, Document):
            documents.append(item)
        elif isinstance(item, Mapping):
            fields = item.get("kwargs", item)
            if isinstance(fields, Mapping) and isinstance(text := fields.get("page_content"), str):
                metadata = fields.get("metadata") or {}
                documents.append(Document(text, metadata=metadata, id=fields.get("id")))
    return documents


def as_messages(value: object) -> list[BaseMessage]:
    """A chat history in any of the forms that chains take; empty if it is something else."""
    if not isinstance(value, list | tuple) or any(isinstance(item, Document) for item in value):
        return []
    try:
        return convert_to_messages(value)
    except (ValueError, NotImplementedError, KeyError, TypeError):
        exchanges = [pair for pair in value if isinstance(pair, tuple) and len(pair) == 2]
        return [
            kind(str(text))
            for pair in exchanges
            for kind, text in zip((HumanMessage, AIMessage), pair, strict=True)
        ]


def reply_of(result: object) -> BaseMessage:
    """What a model run returned, as a message."""
    if not isinstance(result, LLMResult) or not any(result.generations):
        return AIMessage("")
    generation = result.generations[0][0]
    if isinstance(generation, ChatGeneration):
        return generation.message
    return AIMessage(generation.text, response_metadata=result.llm_output or {})


def speaker(message: BaseMessage) -> Speaker:
    """Who wrote a message. A summary of the thread is a model's work, whatever its role."""
    if isinstance(message, ChatMessage):
        return _SPEAKERS.get(message.role, "user")
    if isinstance(message, ToolMessage | FunctionMessage):
        return "assistant" if message.text.startswith(_STRUCTURED_ECHOES) else "tool"
    is_summary = message.additional_kwargs.get("lc_source") == "summarization"
    if is_summary or isinstance(message, AIMessage):
        return "assistant"
    return "system" if isinstance(message, SystemMessage) else "user"


def read_messages(messages: Sequence[BaseMessage]) -> Iterator[tuple[BaseMessage, Message]]:
    """Each message in the core's terms, beside the one that it came from."""
    calls: dict[str | None, Mapping[str, Any]] = {}
    for message in messages:
        role = speaker(message)
        if role == "assistant":
            calls.update((call["id"], call) for call in getattr(message, "tool_calls", ()))
            yield from ((message, result) for result in provider_results(message))
            yield message, Message(role, str(message.text))
            continue
        text, documents, readable = read_content(message.content)
        if role == "tool":
            call = calls.get(getattr(message, "tool_call_id", None), {})
            tool_call = ToolCall(
                name=call.get("name") or message.name or "tool",
                arguments=call.get("args") or {},
                succeeded=getattr(message, "status", None) != "error",
            )
            documents += map(as_source, as_documents(getattr(message, "artifact", None)))
            yield message, Message(role, text, readable, tool_call, documents)
        else:
            yield message, Message(role, text, readable, documents=documents)


def read_content(content: object) -> tuple[str, list[Source], bool]:
    """The text of content blocks, the documents among them, and whether that is all of it."""
    texts, documents, readable = [], [], True
    for block in content if isinstance(content, list) else [content]:
        if not isinstance(block, Mapping):
            texts.append(str(block))
        elif block.get("type") in _DOCUMENT_BLOCKS:
            documents.append(_block_source(block))
        elif isinstance(text := block.get("text"), str):
            texts.append(text)
        elif "json" in block:
            texts.append(record_text(block["json"]))
        elif block.get("type") not in _MARKER_BLOCKS:
            readable = False
    return "\n".join(texts), documents, readable


def _block_source(block: Mapping[str, Any]) -> Source:
    origin = block.get("source")
    body = block.get("text") or block.get("content")
    if isinstance(origin, Mapping):
        body = origin.get("data") if origin.get("type") == "text" else origin.get("content")
    text, _, readable = read_content(body or "")
    named = {key: block.get(key) for key in ("title", "source", "context")}
    metadata = {key: value for key, value in named.items() if isinstance(value, str)}
    return Source(text=text, metadata=metadata, readable=readable and bool(body))


def provider_results(message: BaseMessage) -> list[Message]:
    """What tools that ran at the provider, such as web search, returned inside a reply.

    Providers show only part of what their model read, so it never proves an absence.
    """
    if isinstance(message.content, str) and "grounding_metadata" not in message.response_metadata:
        return []
    shown: list[object] = []
    searched = False
    for block in map(dict, message.content_blocks):
        searched |= block["type"] in ("server_tool_call", "server_tool_result")
        if block["type"] == "server_tool_result":
            shown.append(block.get("output"))
        notes = block.get("annotations")
        for note in notes if isinstance(notes, list) else ():
            searched |= bool(note.get("url"))
            shown.append({key: note[key] for key in ("url", "title") if key in note})
    if not searched:
        return []
    text = record_text([item for item in shown if item])
    return [Message("tool", text, readable=False, tool_call=ToolCall(name="provider_tool"))]


def parameter_sources(parameters: Mapping[str, Any] | None) -> list[Source]:
    """What a model is told outside its messages: instructions, and the tools that it has."""
    told = map((parameters or {}).get, ("system", "instructions", "tools", "functions"))
    return [
        Source(text=item if isinstance(item, str) else record_text(item), role=Role.INSTRUCTIONS)
        for item in told
        if item
    ]
