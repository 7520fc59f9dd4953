"""What a span's attributes say, by the conventions of OpenInference, GenAI and Langfuse."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from grounding_audit.files import BadRow
from grounding_audit.literals import unpack
from grounding_audit.payloads import Fields
from grounding_audit.traces.span import first, kind_of, mapping, parsed, text_of
from grounding_core.evidence.sources import record_text
from grounding_core.runtime.endings import why_unfinished

_KIND = ("openinference.span.kind", "langfuse.observation.type", "gen_ai.operation.name")
_MODEL = (
    *("gen_ai.response.model", "llm.model_name", "langfuse.observation.model.name"),
    "gen_ai.request.model",
)
_INPUT = (
    *("gen_ai.tool.call.arguments", "gen_ai.retrieval.query.text", "input.value"),
    *("langfuse.observation.input", "gen_ai.prompt"),
)
_OUTPUT = (
    *("gen_ai.tool.call.result", "gen_ai.retrieval.documents", "output.value"),
    *("langfuse.observation.output", "gen_ai.completion"),
)
_METADATA = ("metadata", "langfuse.trace.metadata", "langfuse.observation.metadata")
_CONVENTIONS = (
    "input",
    "output",
    "llm",
    "gen_ai",
    "openinference",
    "langfuse",
    "retrieval",
    "tool",
)


def read_attributes(attributes: Fields, kind: object, name: object) -> Fields:
    """The fields of a `Span` that come from its attributes."""
    attributes = {key: first(attributes, key) for key in attributes}
    sent = [*_instructions(attributes), *_messages(attributes, "input", "gen_ai.prompt")]
    received = _messages(attributes, "output", "gen_ai.completion") or _documents(attributes)
    own = {k: v for k, v in attributes.items() if k.partition(".")[0] not in _CONVENTIONS}
    columns = {"tags": first(attributes, "tag.tags", "langfuse.trace.tags"), **own}
    for key in _METADATA:
        columns.pop(key, None)
        columns |= mapping(_under(attributes, key))
    kind = first(attributes, *_KIND) or kind
    if kind is None and (sent or first(attributes, "gen_ai.completion")):
        kind = "chat"
    output, prompts = parsed(first(attributes, *_OUTPUT)), unpack(_under(attributes, "llm.prompts"))
    ending = parsed(first(attributes, "gen_ai.response.finish_reasons", "llm.finish_reason"))
    ending = {"finish_reason": ending[0] if isinstance(ending, list) and ending else ending}
    tools = [parsed(_under(tool, "tool.json_schema")) for tool in _items(attributes, "llm.tools")]
    return {
        "kind": kind_of(kind),
        "name": str(first(attributes, "tool.name", "gen_ai.tool.name") or name),
        "input": sent
        or (prompts if isinstance(prompts, list) else parsed(first(attributes, *_INPUT))),
        "output": received or output,
        "tools": tools or _items(attributes, "gen_ai.tool.definitions"),
        "unfinished": why_unfinished(ending, _items(attributes, "gen_ai.output.messages"), output),
        "model": text_of(first(attributes, *_MODEL)),
        "columns": {
            key: value for key, value in columns.items() if not key.startswith("metadata.")
        },
    }


def _under(fields: Mapping[str, Any], path: str) -> Any:
    """The value at a dotted path, whether the export nests it or spreads it over dotted keys."""
    if (whole := first(fields, path)) is not None:
        return whole
    spread = {
        key[len(path) + 1 :]: value
        for key, value in fields.items()
        if key.startswith(f"{path}.") and value is not None
    }
    head, _, rest = path.partition(".")
    return spread or (_under(fields[head], rest) if isinstance(fields.get(head), dict) else None)


def _items(fields: Mapping[str, Any], path: str) -> list[Fields]:
    """The objects of a list, which dotted keys number from 0."""
    value = _under(fields, path)
    if isinstance(value, dict):
        numbers = {key.partition(".")[0] for key in value}
        value = [_under(value, n) for n in sorted(filter(str.isdecimal, numbers), key=int)]
    elif not isinstance(value := unpack(value), list):
        return []
    return [item for item in value if isinstance(item, dict)]


def _documents(attributes: Fields) -> list[Fields]:
    listed = _items(attributes, "reranker.output_documents")
    return [
        {
            "id": _under(item, "document.id"),
            "metadata": mapping(_under(item, "document.metadata")),
            **({} if (text := _under(item, "document.content")) is None else {"content": text}),
        }
        for item in listed or _items(attributes, "retrieval.documents")
    ]


def _instructions(attributes: Fields) -> Iterator[Fields]:
    if told := first(attributes, "gen_ai.system_instructions"):
        parts = _items(attributes, "gen_ai.system_instructions")
        yield from _from_parts({"role": "system", "parts": parts or [{"content": told}]})


def _messages(attributes: Fields, direction: str, older_name: str) -> list[Fields]:
    """A model's messages in or out, as OpenAI writes them."""
    if isinstance(parsed(first(attributes, f"gen_ai.{direction}.messages")), str):
        raise BadRow("its messages were cut short; raise the tracer's limit on attributes")
    in_parts = _items(attributes, f"gen_ai.{direction}.messages")
    return (
        [message for item in in_parts for message in _from_parts(item)]
        or [
            _message(_under(m, "message") or {})
            for m in _items(attributes, f"llm.{direction}_messages")
        ]
        or list(map(_message, _items(attributes, older_name)))
    )


def _message(fields: Fields) -> Fields:
    blocks = [_under(block, "message_content") or {} for block in _items(fields, "contents")]
    calls = [_under(call, "tool_call") or call for call in _items(fields, "tool_calls")]
    return {
        "role": fields.get("role") or "assistant",
        "content": first(fields, "content") or blocks or None,
        "name": fields.get("name"),
        "tool_call_id": fields.get("tool_call_id"),
        "tool_calls": [{"id": c.get("id"), "function": _under(c, "function") or c} for c in calls],
    }


def _from_parts(message: Fields) -> Iterator[Fields]:
    blocks, calls = [], []
    for part in message.get("parts") or ():
        kind = part.get("type", "text")
        if kind == "tool_call_response":
            result = first(part, "response", "result")
            text = result if isinstance(result, str) else record_text(result)
            yield {"role": "tool", "tool_call_id": part.get("id"), "content": text}
        elif kind == "tool_call":
            calls.append(part)
        else:
            blocks.append({"type": kind, "text": part.get("content")})
    if blocks or calls or message.get("content"):
        content = blocks or message.get("content")
        yield {"role": message.get("role"), "content": content, "tool_calls": calls}
