"""Query and chat engines that check another engine's answers."""

from __future__ import annotations

import weakref
from collections.abc import AsyncGenerator, AsyncIterator, Generator
from contextlib import aclosing, closing
from dataclasses import dataclass, field
from typing import Any

from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.base.response.schema import (
    RESPONSE_TYPE,
    AsyncStreamingResponse,
    PydanticResponse,
    Response,
    StreamingResponse,
)
from llama_index.core.chat_engine.types import BaseChatEngine, StreamingAgentChatResponse
from llama_index.core.llms import LLM, ChatMessage, ChatResponse
from llama_index.core.prompts.mixin import PromptDictType, PromptMixinType
from llama_index.core.schema import NodeWithScore, QueryBundle

from grounding_core.runtime.policy import Policy
from grounding_li.gate import Answer, Gate
from grounding_li.memory import History
from grounding_li.responses import nodes_of
from grounding_li.sentence_gate import SentenceGate
from grounding_li.streams import astoppable, stoppable
from grounding_li.tracing import Step, StepKind, current_step


class _Guarded:
    """What both kinds of guard hold. Other attributes are the wrapped engine's."""

    def __init__(self, engine: Any, policy: Policy, model: LLM | None) -> None:
        self.engine = engine
        self._policy = policy
        self._model = model

    def __getattr__(self, name: str) -> Any:
        if name == "engine":  # not set yet, as while being copied
            raise AttributeError(name)
        return getattr(self.engine, name)

    def _gate(self, kind: StepKind, asked: object, response: Any) -> Gate:
        run = current_step()
        if run is None or run.instance is not self:  # the dispatcher's handlers were reset
            run = Step(kind, self, asked)
        response.metadata = dict(getattr(response, "metadata", None) or {})
        return (SentenceGate if self._policy.release == "sentence" else Gate)(
            self._policy,
            run,
            nodes_of(response),
            response.metadata,
            model=self._model,
            history=History.of(self.engine, asked) if kind is StepKind.CHAT else None,
        )


class GuardedQueryEngine(_Guarded, BaseQueryEngine):
    """A query engine whose responses have been through the policy."""

    def _query(self, query_bundle: QueryBundle) -> RESPONSE_TYPE:
        response = self.engine.query(query_bundle)
        gate = self._gate(StepKind.QUERY, query_bundle, response)
        return _gated_stream(response, gate) or _with(response, gate.settle(response.response))

    async def _aquery(self, query_bundle: QueryBundle) -> RESPONSE_TYPE:
        response = await self.engine.aquery(query_bundle)
        gate = self._gate(StepKind.QUERY, query_bundle, response)
        streamed = _gated_stream(response, gate)
        return streamed or _with(response, await gate.asettle(response.response))

    def retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        """The wrapped engine's nodes."""
        return list(self.engine.retrieve(query_bundle))

    def get_prompts(self) -> PromptDictType:
        """The wrapped engine's prompts."""
        return dict(self.engine.get_prompts())

    def update_prompts(self, prompts_dict: PromptDictType) -> None:
        """Update the wrapped engine's prompts."""
        self.engine.update_prompts(prompts_dict)

    def _get_prompt_modules(self) -> PromptMixinType:
        return {}


def _with(response: Response | PydanticResponse, answer: Answer) -> RESPONSE_TYPE:
    if isinstance(response, PydanticResponse) and isinstance(answer, str):
        return Response(answer, response.source_nodes, response.metadata)
    response.response = answer
    return response


def _gated_stream(response: Any, gate: Gate) -> RESPONSE_TYPE | None:
    if not isinstance(response, StreamingResponse | AsyncStreamingResponse):
        return None
    # The engine may have read the stream itself.
    text, response.response_txt = response.response_txt, None
    # A strong reference would keep a dropped stream from being freed, and so reported.
    owner = weakref.ref(response)

    def keep_text() -> None:
        if (alive := owner()) is not None:
            alive.response_txt = str(gate.answer)

    gate.after_stream = keep_text
    if isinstance(response, StreamingResponse):
        response.response_gen = gate.stream(response.response_gen if text is None else iter([text]))
    else:
        response.response_gen = gate.astream(response.response_gen if text is None else _once(text))
    return response


async def _once(text: str) -> AsyncIterator[str]:
    yield text


@dataclass
class _GuardedChatStream(StreamingAgentChatResponse):
    is_writing_to_memory: bool = False
    metadata: dict[str, Any] = field(default_factory=dict)


class GuardedChatEngine(_Guarded, BaseChatEngine):
    """A chat engine whose answers, and so its memory, have been through the policy."""

    @property
    def chat_history(self) -> list[ChatMessage]:
        """The wrapped engine's history."""
        return list(self.engine.chat_history)

    def reset(self) -> None:
        """Reset the wrapped engine."""
        self.engine.reset()

    def chat(self, message: str, *args: Any, **kwargs: Any) -> Any:
        """The wrapped engine's `chat`."""
        response = self.engine.chat(message, *args, **kwargs)
        response.response = self._gate(StepKind.CHAT, message, response).settle(response.response)
        return response

    async def achat(self, message: str, *args: Any, **kwargs: Any) -> Any:
        """The wrapped engine's `achat`."""
        response = await self.engine.achat(message, *args, **kwargs)
        gate = self._gate(StepKind.CHAT, message, response)
        response.response = await gate.asettle(response.response)
        return response

    def stream_chat(self, message: str, *args: Any, **kwargs: Any) -> StreamingAgentChatResponse:
        """The wrapped engine's `stream_chat`."""
        inner = self.engine.stream_chat(message, *args, **kwargs)
        outer = _GuardedChatStream(sources=inner.sources, source_nodes=inner.source_nodes)
        gate = self._gate(StepKind.CHAT, message, outer)
        tokens = stoppable(inner) if self._policy.release == "sentence" else inner.response_gen
        outer.chat_stream = _as_chat(gate.stream(tokens))
        return outer

    async def astream_chat(
        self, message: str, *args: Any, **kwargs: Any
    ) -> StreamingAgentChatResponse:
        """The wrapped engine's `astream_chat`."""
        inner = await self.engine.astream_chat(message, *args, **kwargs)
        outer = _GuardedChatStream(sources=inner.sources, source_nodes=inner.source_nodes)
        gate = self._gate(StepKind.CHAT, message, outer)
        by_sentence = self._policy.release == "sentence"
        tokens = astoppable(inner) if by_sentence else inner.async_response_gen()
        outer.achat_stream = _as_achat(gate.astream(tokens))
        return outer


def _as_chat(tokens: Generator[str, None, None]) -> Generator[ChatResponse, None, None]:
    text = ""
    with closing(tokens):
        for token in tokens:
            text += token
            yield ChatResponse(message=ChatMessage(role="assistant", content=text), delta=token)


async def _as_achat(tokens: AsyncGenerator[str, None]) -> AsyncGenerator[ChatResponse, None]:
    text = ""
    async with aclosing(tokens):
        async for token in tokens:
            text += token
            yield ChatResponse(message=ChatMessage(role="assistant", content=text), delta=token)
