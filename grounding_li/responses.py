"""The answer in each of LlamaIndex's response types."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from typing import Any

from llama_index.core.agent.workflow import AgentOutput
from llama_index.core.base.response.schema import (
    AsyncStreamingResponse,
    Response,
    StreamingResponse,
)
from llama_index.core.chat_engine.types import StreamingAgentChatResponse
from llama_index.core.llms import ChatResponse, CompletionResponse
from llama_index.core.schema import NodeWithScore
from pydantic import BaseModel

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
        structured = isinstance(result.raw, BaseModel) and _dumps_to(result.raw, result.message)
        return answer_text(result.raw) if structured else result.message.content or ""
    if isinstance(result, AgentOutput):
        return answer_text(result.structured_response or str(result))
    if isinstance(result, CompletionResponse):
        return result.text
    answer = result if isinstance(result, str | BaseModel) else getattr(result, "response", None)
    return None if answer is None else answer_text(answer)


def _dumps_to(raw: BaseModel, message: Any) -> bool:
    content = message.content or ""
    return content.startswith("{") and bool(raw.model_dump_json() == content)


def nodes_of(result: Any) -> list[NodeWithScore]:
    """A response's source nodes, which come after the postprocessors."""
    return list(getattr(result, "source_nodes", None) or ())
