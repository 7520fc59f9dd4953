"""A guarded engine or agent that returns each response and its report as a pair."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Generator, Iterable
from typing import Any, TypeVar

from llama_index.core.base.response.schema import AsyncStreamingResponse, StreamingResponse
from llama_index.core.chat_engine.types import StreamingAgentChatResponse

from grounding_core.report import Report
from grounding_core.runtime.policy import REPORT_KEY

T = TypeVar("T")
Pair = tuple[Any, Report]


class WithReport:
    """Has the methods of what it wraps. A stream is read at once, and can be read again."""

    def __init__(self, guarded: Any) -> None:
        self._guarded = guarded

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_guarded"), name)

    def query(self, *args: Any, **kwargs: Any) -> Pair:
        return _pair(self._guarded.query(*args, **kwargs))

    def chat(self, *args: Any, **kwargs: Any) -> Pair:
        return _pair(self._guarded.chat(*args, **kwargs))

    def stream_chat(self, *args: Any, **kwargs: Any) -> Pair:
        return _pair(self._guarded.stream_chat(*args, **kwargs))

    async def aquery(self, *args: Any, **kwargs: Any) -> Pair:
        return await _apair(await self._guarded.aquery(*args, **kwargs))

    async def achat(self, *args: Any, **kwargs: Any) -> Pair:
        return await _apair(await self._guarded.achat(*args, **kwargs))

    async def astream_chat(self, *args: Any, **kwargs: Any) -> Pair:
        return await _apair(await self._guarded.astream_chat(*args, **kwargs))

    def run(self, *args: Any, **kwargs: Any) -> _PairedRun:
        return _PairedRun(self._guarded.run(*args, **kwargs))


class _PairedRun:
    """An agent's WorkflowHandler that gives a pair when it is awaited."""

    def __init__(self, handler: Any) -> None:
        self._handler = handler

    def __getattr__(self, name: str) -> Any:
        return getattr(self._handler, name)

    def __await__(self) -> Generator[Any, None, Pair]:
        output = yield from self._handler.__await__()
        return output, output[REPORT_KEY]


def _pair(response: Any) -> Pair:
    if isinstance(response, StreamingResponse):
        response.response_gen = _replay(list(response.response_gen))
    elif isinstance(response, StreamingAgentChatResponse):
        response.chat_stream = _replay(list(response.chat_stream or ()))
    return response, response.metadata[REPORT_KEY]


async def _apair(response: Any) -> Pair:
    if isinstance(response, AsyncStreamingResponse):
        response.response_gen = _areplay([token async for token in response.response_gen])
    elif isinstance(response, StreamingAgentChatResponse) and response.achat_stream:
        response.achat_stream = _areplay([chunk async for chunk in response.achat_stream])
        return response, vars(response)["metadata"][REPORT_KEY]
    return _pair(response)


def _replay(items: Iterable[T]) -> Generator[T, None, None]:
    yield from items


async def _areplay(items: Iterable[T]) -> AsyncGenerator[T, None]:
    for item in items:
        yield item
