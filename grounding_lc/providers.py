"""Evidence that is in no message: a model's settings, and what its provider looked up."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.tools import BaseTool
from pydantic import BaseModel

from grounding_core import Role, Source, ToolCall
from grounding_core.evidence.sources import record_text
from grounding_core.runtime.chat_formats import Tool, read_tools
from grounding_core.runtime.conversation import Message
from grounding_core.text.finish_reasons import field_of
from grounding_lc.content import read_content

# Each names a conversation, a prompt or files that only the provider holds.
_STORED_CONTEXT = (
    "cached_content",
    "conversation",
    "data_sources",
    "previous_interaction_id",
    "previous_response_id",
    "prompt",
)
# These always search, and their clients drop the citations.
_SEARCHING_MODELS = ("search-preview", "search-api", "sonar", ":online")
# Each switches on a search of the provider's own, even when it is empty.
_SEARCH_SETTINGS = ("enable_search", "search_parameters", "web_search_options")
# Any other server tool shows only part of what the model read, so it never proves an absence.
_SHOWN_WHOLE = ("code_interpreter", "remote_mcp")
_FINDS_TOOLS = "tool_search"


def told_in_settings(settings: Mapping[str, Any]) -> Iterator[Message]:
    """The system prompt among a call's settings, and a mark for context that cannot be read."""
    for told in filter(None, map(settings.get, ("system", "instructions"))):
        text, documents, readable = read_content(told)
        yield Message("system", text, readable, documents=documents)
    if has_unseen_context(settings):
        yield Message("system", "", readable=False)


def has_unseen_context(settings: Mapping[str, Any]) -> bool:
    settings = {**settings, **(settings.get("extra_body") or {})}
    model = str(settings.get("model") or settings.get("model_name"))
    return (
        any(map(settings.get, _STORED_CONTEXT))
        or any(settings.get(name) not in (None, False) for name in _SEARCH_SETTINGS)
        or any(field_of(plugin, "id") == "web" for plugin in settings.get("plugins") or ())
        or any(name in model for name in _SEARCHING_MODELS)
        # Gemini's reply keeps no trace of the pages that this tool read.
        or any(tool.get("url_context") is not None for tool in _tools(settings))
    )


def _tools(settings: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    offered = settings.get("tools") or settings.get("functions")
    tools = offered if isinstance(offered, list | tuple) else ()
    plain = (t.model_dump(exclude_none=True) if _is_sdk_object(t) else t for t in tools)
    return [tool for tool in plain if isinstance(tool, Mapping)]


def _is_sdk_object(tool: object) -> bool:
    return isinstance(tool, BaseModel) and not isinstance(tool, BaseTool)


def may_look_things_up(settings: Mapping[str, Any]) -> bool:
    """Whether a tool may run at the provider, whose evidence only the whole reply shows."""
    return any(map(_runs_at_provider, _tools(settings)))


def _runs_at_provider(tool: Mapping[str, Any]) -> bool:
    if "type" in tool:
        return not str(tool["type"]).startswith(("function", "custom", _FINDS_TOOLS))
    given = {key for key, value in tool.items() if value is not None}
    return "name" not in given and not given <= {"function_declarations", "toolSpec"}


def tools_by_name(settings: Mapping[str, Any]) -> dict[str, Tool]:
    """The description and the schema of each tool that a model has."""
    declared = (tool.get("function_declarations") or [tool] for tool in _tools(settings))
    return read_tools(tool for tools in declared for tool in tools)


def offered_tools(settings: Mapping[str, Any]) -> list[Source]:
    """The definitions of the tools that a model has."""
    tools = _tools(settings)
    return [Source(text=record_text(tools), role=Role.INSTRUCTIONS)] if tools else []


def provider_results(message: BaseMessage) -> list[Message]:
    """What tools that ran at the provider, such as web search, returned inside a reply."""
    grounding = message.response_metadata.get("grounding_metadata") or {}
    if isinstance(message.content, str) and not grounding:
        return []
    blocks: list[dict[str, Any]] = list(map(dict, message.content_blocks))
    results = {b.get("tool_call_id"): b for b in blocks if b["type"] == "server_tool_result"}
    said = [
        _server_result(block, results.get(block.get("id"), {}))
        for block in blocks
        if block["type"] == "server_tool_call" and not block["name"].startswith(_FINDS_TOOLS)
    ]
    notes = (note for block in blocks for note in block.get("annotations") or ())
    found = [{"url": note["url"], "title": note.get("title")} for note in notes if note.get("url")]
    for chunk in grounding.get("grounding_chunks") or ():
        found += ({k: v for k, v in part.items() if v} for part in chunk.values() if part)
    if found or grounding.get("web_search_queries") or grounding.get("retrieval_queries"):
        said.append(Message("tool", record_text(found), False, ToolCall(name="provider_tool")))
    return said


def _server_result(call: Mapping[str, Any], result: Mapping[str, Any]) -> Message:
    output = result.get("output") or ""
    tool_call = ToolCall(
        name=call.get("extras", {}).get("tool_name") or call["name"],
        arguments=call.get("args") or {},
        succeeded=result.get("status") != "error",
    )
    text = output if isinstance(output, str) else record_text(output)
    return Message("tool", text, bool(output) and call["name"] in _SHOWN_WHOLE, tool_call)
