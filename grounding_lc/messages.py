"""LangChain's documents and messages in the core's terms."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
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

from grounding_core import Source, ToolCall
from grounding_core.runtime.chat_formats import Tool
from grounding_core.runtime.conversation import Message, Speaker
from grounding_core.runtime.documents import document_source
from grounding_core.runtime.policy import REPORT_KEY
from grounding_lc.content import read_content
from grounding_lc.providers import has_unseen_context, provider_results, tools_by_name
from grounding_lc.replies import words_of

MODEL_WRITTEN = {"model_written": True}
"""The mark, in its metadata, of a tool's result that holds a model's text."""

_SPEAKERS: dict[str, Speaker] = {
    "system": "system",
    "developer": "system",
    "assistant": "assistant",
    "ai": "assistant",
    "tool": "tool",
}
# What create_agent writes in a ToolMessage of its own, repeating the model's structured output.
_STRUCTURED_ECHOES = ("Returning structured response:", "Error: Failed to parse structured output")


def as_source(document: Document) -> Source:
    """A retrieved document, with the file and line that its metadata names."""
    id = document.id or document.metadata.get("id")
    return document_source(document.page_content, document.metadata, id=id)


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


def speaker(message: BaseMessage) -> Speaker:
    """Who wrote a message. What a harness adds, such as a summary, is not the user's."""
    if isinstance(message, ChatMessage):
        return _SPEAKERS.get(message.role, "user")
    if isinstance(message, ToolMessage | FunctionMessage):
        return "assistant" if message.text.startswith(_STRUCTURED_ECHOES) else "tool"
    if _added_by(message) == "summarization" or isinstance(message, AIMessage):
        return "assistant"
    if _added_by(message) and isinstance(message, HumanMessage):
        return "tool"
    return "system" if isinstance(message, SystemMessage) else "user"


def _added_by(message: BaseMessage) -> object:
    return message.additional_kwargs.get("lc_source")


def read_messages(messages: Sequence[BaseMessage]) -> Iterator[tuple[BaseMessage, Message]]:
    """Each message in the core's terms, beside the one that it came from."""
    calls: dict[str | None, Mapping[str, Any]] = {}
    for message in messages:
        role = speaker(message)
        if role == "assistant":
            calls.update((call["id"], call) for call in getattr(message, "tool_calls", ()))
            yield from ((message, result) for result in provider_results(message))
            yield message, Message(role, words_of(message))
            continue
        text, documents, readable = read_content(message.content)
        if role == "tool" and isinstance(message, HumanMessage):
            # A notification may relay a fact or a sub-agent's invention: neither proof nor gap.
            yield message, Message(role, text, readable, model_written=True)
        elif role == "tool":
            call = calls.get(getattr(message, "tool_call_id", None), {})
            tool_call = ToolCall(
                name=call.get("name") or message.name or "tool",
                arguments=call.get("args") or {},
                succeeded=getattr(message, "status", None) != "error",
            )
            documents += map(as_source, as_documents(getattr(message, "artifact", None)))
            if message.response_metadata.get(REPORT_KEY) == MODEL_WRITTEN:
                yield message, Message(role, text, readable, tool_call, documents or None, True)
            else:
                yield message, Message(role, text, readable, tool_call, documents)
        else:
            yield message, Message(role, text, readable, documents=documents)


def described(messages: Iterable[Message], tools: Mapping[str, Tool]) -> Iterator[Message]:
    """The messages, with each tool's description on the calls to it."""
    for said in messages:
        if (call := said.tool_call) and (tool := tools.get(call.name)):
            said = replace(
                said, tool_call=call.model_copy(update={"description": tool.description})
            )
        yield said


def shows_all_calls(
    thread: Sequence[BaseMessage], settings: Mapping[str, Any], *, is_saved: bool
) -> bool:
    """Whether a thread is an agent's, and holds every tool call that was made in it.

    Args:
        is_saved: Whether a checkpointer keeps it. A history that the application keeps often
            has only what was said.
    """
    roles = [speaker(message) for message in thread if speaker(message) != "system"]
    # A summary, or a cut, leaves a thread that does not open with the user.
    if roles[:1] != ["user"] or has_unseen_context(settings):
        return False
    earlier = roles[: len(roles) - roles[::-1].index("user")]
    is_whole = is_saved or "assistant" not in earlier or "tool" in earlier
    return is_whole and ("tool" in roles or bool(tools_by_name(settings)))
