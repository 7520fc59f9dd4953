"""Reads OpenAI's, Anthropic's and LangChain's messages and tools, without importing them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from grounding_core.evidence.sources import as_sources, record_text
from grounding_core.model import Source, ToolCall
from grounding_core.runtime.conversation import Message, Speaker

_SPEAKERS: dict[str, Speaker] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "aimessagechunk", "model"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_CALLS = ("tool_use", "tool_call", "function_call", "custom_tool_call", "mcp_tool_use")
_RESULTS = ("tool_result", "function_call_output", "custom_tool_call_output", "mcp_tool_result")
_DOCUMENTS = ("document", "search_result")
_NO_CONTENT = ("thinking", "redacted_thinking", "reasoning", "server_tool_use", "mcp_list_tools")

Fields = Mapping[str, Any]


class Tool(NamedTuple):
    """What a model was told about a tool."""

    description: str | None = None
    schema: Fields | None = None


def read_tools(tools: Iterable[object]) -> dict[str, Tool]:
    """Tool definitions by name: OpenAI's, Anthropic's, MCP's or LangChain's."""
    read = {}
    for tool in tools:
        fields = _fields(tool, "a tool")
        fields = fields.get("function") or fields
        keys = ("parameters", "input_schema", "inputSchema")
        schema = next(filter(None, map(fields.get, keys)), None) or getattr(tool, "args", None)
        read[fields.get("name", "")] = Tool(fields.get("description"), schema)
    return read


def read_chat(messages: Iterable[object], tools: Mapping[str, Tool] | None = None) -> list[Message]:
    """Messages in the core's terms. Each tool result is a message, and knows its call."""
    if isinstance(messages, str | bytes | Mapping) or not isinstance(messages, Iterable):
        raise TypeError(f"messages is a {type(messages).__name__}; pass a list of messages")
    reader = _Reader(tools or {})
    return [
        message
        for number, given in enumerate(messages, start=1)
        for message in reader.read(_fields(given, f"message {number}"), number)
    ]


def _fields(value: object, what: str) -> Fields:
    if isinstance(value, str):
        return {"role": "user", "content": value}
    if isinstance(value, tuple | list) and len(value) == 2:
        return {"role": value[0], "content": value[1]}
    if not isinstance(value, Mapping):
        if not hasattr(value, "__dict__"):
            raise TypeError(f"{what} is a {type(value).__name__}; pass a dict or an SDK's object")
        return vars(value)
    if "lc" in value and "kwargs" in value:  # LangChain's two ways to save a message
        return {"type": value["id"][-1].removesuffix("Message"), **value["kwargs"]}
    return (
        {"type": value["type"], **value["data"]}
        if value.keys() == {"type", "data"} and isinstance(value["data"], Mapping)
        else value
    )


class _Reader:
    def __init__(self, tools: Mapping[str, Tool]) -> None:
        self._tools = tools
        self._calls: dict[object, ToolCall] = {}

    def read(self, message: Fields, number: int) -> Iterator[Message]:
        named = str(message.get("role") or message.get("type")).lower()
        role, content = _SPEAKERS.get(named), message.get("content")
        if role == "tool":
            yield self._result(message)
            return
        if role is None:  # an item of the Responses API is a block that stands alone
            if message.get("role") or not message.get("type"):
                raise ValueError(
                    f"message {number} has the role {message.get('role')!r}; use system, "
                    "developer, user, assistant or tool"
                )
            role, content = "assistant", [message]
        if (message.get("additional_kwargs") or {}).get("lc_source"):
            # A summary or a notice, which the user did not write and which may stand for calls.
            yield Message("tool", _content(_blocks(content))[0], model_written=True)
            return
        blocks = _blocks(content)
        results = [block for block in blocks if _is_result(block, role)]
        yield from map(self._result, [b for b in results if role != "assistant"])
        listed = message.get("tool_calls") or filter(None, [message.get("function_call")])
        if not isinstance(listed, Iterable):
            raise TypeError(f"tool_calls is a {type(listed).__name__}; pass a list of calls")
        made = [_fields(call, "a tool call") for call in listed]
        calls = [self._call(c) for c in made or [b for b in blocks if b.get("type") in _CALLS]]
        yield from map(self._result, [b for b in results if role == "assistant"])
        answered = {id(self._calls.get(str(block.get("tool_use_id")))) for block in results}
        calls = [call for call in calls if id(call) not in answered]
        text, documents, readable = _content([b for b in blocks if b not in results])
        text = text or message.get("refusal") or ""
        if text or calls or documents or not readable or not blocks:
            yield Message(role, text, readable, documents=documents, calls=calls)

    def _call(self, made: Fields) -> ToolCall:
        call = _fields(made.get("function") or made.get("custom") or made, "a tool call")
        arguments: object = next(filter(None, map(call.get, ("arguments", "args", "input"))), {})
        if isinstance(arguments, str):
            try:
                arguments = json.loads(arguments)
            except ValueError:
                arguments = {UNPARSED if "arguments" in call else "input": arguments}
        name = str(call.get("name") or "tool")
        read = ToolCall(
            name=name,
            arguments=arguments if isinstance(arguments, dict) else {"input": arguments},
            description=self._tools.get(name, Tool()).description,
        )
        self._calls[str(made.get("call_id") or made.get("id") or name)] = read
        return read

    def _result(self, result: Fields) -> Message:
        keys = ("tool_call_id", "tool_use_id", "call_id", "name")
        call = self._calls.get(str(next(filter(None, map(result.get, keys)), None)))
        at_provider = call is None and str(result.get("type")).endswith(("_call", "_tool_result"))
        if call is None:
            call = self._call({"name": result.get("type") if at_provider else None, **result})
        if result.get("is_error") or result.get("error") or result.get("status") == "error":
            call = call.model_copy(update={"succeeded": False})
        held = next(filter(None, map(result.get, ("content", "output", "results", "error"))), "")
        text, documents, readable = _content(_blocks(held), is_result=True)
        artifact = result.get("artifact")
        if isinstance(artifact, list) and all(hasattr(d, "page_content") for d in artifact):
            documents += [s.model_copy(update={"id": None}) for s in as_sources(artifact)]
        # A provider shows only part of what its model read on the web.
        is_partial = at_provider and call.name.startswith(("web_", "file_search"))
        return Message("tool", text, readable and not is_partial, call, documents)


UNPARSED = "unparsed arguments"
"""The one argument of a call whose arguments are not JSON."""


def _is_result(block: Fields, role: Speaker) -> bool:
    kind = str(block.get("type"))
    ran_at_provider = role == "assistant" and kind.endswith(("_call", "_tool_result"))
    return kind in _RESULTS or (ran_at_provider and kind not in _CALLS)


def _blocks(content: object) -> list[Fields]:
    items = content if isinstance(content, list | tuple) else [] if content is None else [content]
    return [
        _fields(item, "a block")
        if isinstance(item, Mapping) or hasattr(item, "type")
        else {"type": "text", "text": str(item)}
        for item in items
    ]


def _content(blocks: list[Fields], *, is_result: bool = False) -> tuple[str, list[Source], bool]:
    """The text of some blocks, the documents among them, and whether that is all of it."""
    texts, documents, readable = [], [], True
    for block in blocks:
        kind = str(block.get("type"))
        if kind in _DOCUMENTS:
            origin = block.get("source")
            inner = origin if isinstance(origin, Mapping) else block
            body = inner.get("data") if inner.get("type") == "text" else inner.get("content")
            text, _, whole = _content(_blocks(body))
            named = {k: block[k] for k in ("title", "source") if isinstance(block.get(k), str)}
            documents.append(Source(text=text, metadata=named, readable=whole and bool(body)))
        elif kind.endswith(("text", "refusal")):
            texts.append(str(block.get("text") or block.get("refusal") or ""))
        elif is_result and not any(medium in kind for medium in ("image", "audio", "file")):
            texts.append(record_text({k: v for k, v in block.items() if k != "encrypted_content"}))
        elif kind not in (*_NO_CONTENT, *_CALLS):
            readable = False
    return "\n".join(texts), documents, readable
