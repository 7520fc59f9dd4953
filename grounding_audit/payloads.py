"""Documents, messages and answers, in the shapes that frameworks give them when saved."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from grounding_core import Source
from grounding_core.evidence.sources import record_text
from grounding_core.text.model_output import answer_text

_TEXT_KEYS = ("page_content", "pageContent", "text", "content")
_ID_KEYS = ("id", "id_")
# What frameworks save beside a document's text, and the model never saw.
_BOOKKEEPING = frozenset({"type", "class_name", "embedding", "relationships", "score", "metadata"})
_DOCUMENT_KEYS = ("documents", "source_documents", "source_nodes", "nodes", "context", "output")
_QUESTION_KEYS = ("question", "input", "query", "user_input", "query_str", "message", "args")
_PROMPT_KEYS = ("messages", "prompts", "prompt", "input")
_ANSWER_KEYS = ("structured_response", "answer", "result", "output", "response", "generation")
_ASSISTANT = ("assistant", "ai", "aimessagechunk", "model")
# How LangChain writes a chat as one string.
_SPEAKER = re.compile(r"^(System|Human|AI|Tool): ", re.MULTILINE)

Fields = dict[str, Any]


def unwrapped(value: Any) -> Any:
    """The fields inside LangChain's two ways to save an object, or a LlamaIndex scored node."""
    match value:
        case {"lc": _, "id": [*_, str(name)], "kwargs": dict(fields)}:
            return {"type": name.removesuffix("Message").lower(), **fields}
        case {"type": str(kind), "data": dict(fields)} if len(value) == 2:
            return {"type": kind, **fields}
        case {"node": dict(fields)}:
            return fields
    return value


def message_text(message: object) -> str:
    """The text of a message, or of any other output."""
    message = unwrapped(message)
    if isinstance(message, dict) and not message.keys().isdisjoint(("role", "type")):
        message = next((message[key] for key in _TEXT_KEYS if key in message), message)
    return answer_text(message) if message is not None else ""


def as_source(item: object) -> Source:
    """A text, a saved document or node, or else a JSON record."""
    item = unwrapped(item)
    if item is None:
        return Source(text="", readable=False)
    if isinstance(item, str):
        return Source(text=item)
    if not isinstance(item, dict) or (text_key := _text_key(item)) is None:
        return Source(text=record_text(item))
    name = next((item[key] for key in _ID_KEYS if item.get(key) is not None), None)
    left_out = {*_BOOKKEEPING, *_ID_KEYS, text_key}
    metadata = {key: value for key, value in item.items() if key not in left_out}
    if isinstance(item.get("metadata"), dict):
        metadata |= item["metadata"]
    return Source(id=name, text=item[text_key], metadata=metadata)


def _text_key(fields: Fields) -> str | None:
    return next((key for key in _TEXT_KEYS if isinstance(fields.get(key), str)), None)


def retrieved_in(output: object) -> list[Source] | None:
    """What a retriever returned. None if the tracer kept nothing, or only the documents' ids."""
    if isinstance(output, dict):
        output = next((output[key] for key in _DOCUMENT_KEYS if key in output), output or None)
    items = output if isinstance(output, list) else [output]
    if any(
        item is None or (isinstance(item, dict) and item.keys() <= {*_ID_KEYS, *_BOOKKEEPING})
        for item in items
    ):
        return None
    return [_with_place(as_source(item)) for item in items]


def documents_in(state: object) -> list[Source]:
    """The saved documents and nodes in a chain's input or output, or in a tool's artifact."""
    lists = [state, *state.values()] if isinstance(state, dict) else [state]
    return [
        _with_place(as_source(item))
        for items in lists
        if isinstance(items, list)
        for item in items
        if isinstance(fields := unwrapped(item), dict)
        if "node" in item or not fields.keys().isdisjoint(("page_content", "pageContent"))
    ]


def _with_place(document: Source) -> Source:
    """The document with the file and line that its metadata names, as the adapters give it."""
    metadata = document.metadata
    path, line = metadata.get("file_path") or metadata.get("source"), metadata.get("start_line")
    place = {
        "path": path if isinstance(path, str) and "://" not in path else None,
        "start_line": line if isinstance(line, int) else None,
    }
    return document.model_copy(update=place)


def role_of(message: object) -> str | None:
    """A saved message's role, in lower case; None for anything else."""
    fields = unwrapped(message)
    if not isinstance(fields, dict) or fields.keys().isdisjoint(("content", "tool_calls")):
        return None
    role = str(fields.get("role") or fields.get("type") or "").lower()
    return "assistant" if role in _ASSISTANT else {"human": "user"}.get(role, role) or None


def prompt_in(given: object) -> list[Any]:
    """The messages that a model was sent."""
    match given:
        case str() if _SPEAKER.match(given):
            parts = _SPEAKER.split(given)[1:]
            pairs = zip(parts[::2], parts[1::2], strict=True)
            return [{"role": role.lower(), "content": text.strip()} for role, text in pairs]
        case str():
            return [{"role": "user", "content": given}]
        case [list(first), *_] | [str(first)]:  # a batch of one
            return prompt_in(first)
        case list():
            return [unwrapped(message) for message in given if not _is_tool_definition(message)]
        case {"role": _, "content": _}:
            return [given]
        case dict():
            system = given.get("system") or given.get("instructions")
            sent = next(filter(None, map(given.get, _PROMPT_KEYS)), None)
            return [*([{"role": "system", "content": system}] if system else ()), *prompt_in(sent)]
    return []


def tools_in(given: object) -> list[Any]:
    """The definitions of the tools in a request to a model."""
    if isinstance(given, list):
        return [message["content"] for message in given if _is_tool_definition(message)]
    return (
        tools if isinstance(given, dict) and isinstance(tools := given.get("tools"), list) else []
    )


def _is_tool_definition(message: Any) -> bool:
    """Langfuse lists a model's tools among its messages."""
    match message:
        case {"role": "tool", "content": {"function": _} | {"input_schema": _}}:
            return "tool_call_id" not in message
    return False


def reply_in(output: object) -> list[Any]:
    """What a model returned, as messages. The Responses API may give several."""
    match output:
        case str():
            return [{"role": "assistant", "content": output}]
        case {"generations": [[first, *_], *_] | [first, *_]} | {"choices": [first, *_]}:
            return reply_in(first)
        case {"message": dict(message)}:
            return [{"role": "assistant", **unwrapped(message)}]
        case dict() if role_of(output):
            return [unwrapped(output)]
        case {"text": str(inner)} | {"messages": [*_, inner]} | {"output": inner}:
            return reply_in(inner)
        case [*items] if all(isinstance(i, dict) and (role_of(i) or "id" in i) for i in items):
            return list(map(unwrapped, items))
    return reply_in(answer_text(output)) if output else []


def question_in(given: object) -> str | None:
    """What the user typed, in any of the forms that a chain takes."""
    return next((text for text in _typed(given) if text.strip()), None)


def _typed(given: object) -> Iterator[str]:
    match given:
        case str() | [str()]:
            yield "".join(given)
        case ["user" | "human", str(text)]:
            yield text
        case list():
            for message in reversed(given):
                if role_of(message) == "user" or isinstance(message, list):
                    yield from _typed(message)
        case dict() if role_of(given):
            yield message_text(given)
        case dict():
            for key in (*_QUESTION_KEYS, "messages", "kwargs"):
                yield from _typed(given.get(key))


def answer_in(output: object, key: str | None = None) -> str | None:
    """The answer in what a chain returned; None if it has none under any usual name."""
    match output:
        case str():
            return output
        case dict() if role := role_of(output):
            return message_text(output) if role == "assistant" else None
        case [*_, last] if role_of(last):
            return answer_in(last)
        case dict():
            named = (answer_in(output.get(name), name) for name in (*_ANSWER_KEYS, "messages"))
            found = next((text for text in named if text is not None), None)
            return answer_text(output) if found is None and key == _ANSWER_KEYS[0] else found
    return None
