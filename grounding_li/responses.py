"""The answer in each of LlamaIndex's response types."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable, Iterator
from typing import Any

from llama_index.core.agent.workflow import AgentOutput
from llama_index.core.base.response.schema import (
    AsyncStreamingResponse,
    Response,
    StreamingResponse,
)
from llama_index.core.chat_engine.types import StreamingAgentChatResponse
from llama_index.core.llms import AudioBlock, ChatResponse, CompletionResponse
from llama_index.core.schema import NodeWithScore
from pydantic import BaseModel

from grounding_core.runtime.endings import why_unfinished
from grounding_core.text.model_output import answer_text

EMPTY_RESPONSE = "Empty Response"
"""What a synthesizer answers for no nodes, an empty reply, or a ValueError that it caught."""


def without_stream(result: Any) -> Any:
    """The result; of a streamed one, only its nodes."""
    if isinstance(result, StreamingResponse | AsyncStreamingResponse | StreamingAgentChatResponse):
        return Response(None, result.source_nodes)
    return None if isinstance(result, Iterator | AsyncIterator) else result


def text_of(result: Any) -> str | None:
    """The checkable text of a whole response; None when it has no answer."""
    if isinstance(result, ChatResponse):
        return answer_text(result.raw) if _is_structured(result) else _spoken(result)
    if isinstance(result, AgentOutput):
        return answer_text(result.structured_response or str(result))
    if isinstance(result, CompletionResponse):
        return result.text
    answer = result if isinstance(result, str | BaseModel) else getattr(result, "response", None)
    return None if answer is None else answer_text(answer)


def _is_structured(reply: ChatResponse | CompletionResponse) -> bool:
    content = reply.text if isinstance(reply, CompletionResponse) else reply.message.content or ""
    is_model = isinstance(reply.raw, BaseModel) and content.startswith("{")
    return is_model and bool(reply.raw and reply.raw.model_dump_json() == content)


def _spoken(reply: ChatResponse) -> str:
    """The reply's text, or the transcript of its audio, which only the client's object holds."""
    if reply.message.content:
        return reply.message.content
    message = getattr(next(iter(getattr(reply.raw, "choices", None) or ()), None), "message", None)
    return getattr(getattr(message, "audio", None), "transcript", None) or ""


def unfinished(replies: Iterable[Any]) -> str | None:
    """Why a model's reply, or the stream that ended in these chunks, is no whole text."""
    for reply in replies:
        if not isinstance(reply, ChatResponse | CompletionResponse) or _is_structured(reply):
            continue
        message = getattr(reply, "message", None)
        extras = message.additional_kwargs if message else {}
        if why := why_unfinished(reply.raw, reply.additional_kwargs, extras):
            return why
        if (
            message
            and any(isinstance(b, AudioBlock) for b in message.blocks)
            and not text_of(reply)
        ):
            return "the reply is audio with no transcript"
    return None


def nodes_of(result: Any) -> list[NodeWithScore]:
    """A response's source nodes, which come after the postprocessors."""
    return list(getattr(result, "source_nodes", None) or ())
