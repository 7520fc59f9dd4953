"""Follows a stream to its end, whether that is its last token, an error or being dropped."""

from __future__ import annotations

import asyncio
import gc
import threading
import weakref
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Generator, Iterator
from contextlib import aclosing, suppress
from queue import Queue
from typing import Any, NoReturn, TypeVar

from llama_index.core.chat_engine.types import StreamingAgentChatResponse
from llama_index.core.llms import ChatResponse

from grounding_core.text.model_output import answer_text
from grounding_li.tracing import Step, StepKind, attached, within

T = TypeVar("T")
OnCut = Callable[[str, BaseException], object]
"""Takes the text so far and what ended the stream."""

_MAX_DEFERRED = 1_000
_deferred: deque[Callable[[], object]] = deque(maxlen=_MAX_DEFERRED)
_collector = threading.local()


def _note_collection(phase: str, info: dict[str, int]) -> None:
    _collector.running = phase == "start"


def run_deferred() -> None:
    """Report the streams that the garbage collector found abandoned."""
    while _deferred:
        try:
            report = _deferred.popleft()
        except IndexError:
            return
        report()


class Watch:
    """Calls `on_cut` once, unless the stream is read to its end."""

    def __init__(self, on_cut: OnCut) -> None:
        self.tokens: list[str] = []
        self._on_cut = [on_cut]
        if _note_collection not in gc.callbacks:
            gc.callbacks.append(_note_collection)

    def over(self, stream: T) -> T:
        """The stream, which is cut if it is freed; one never started runs no `finally`."""
        weakref.finalize(stream, self.cut, GeneratorExit()).atexit = False
        return stream

    def finish(self) -> bool:
        """Note that the stream ended; False if it had been cut."""
        return self._claim() is not None

    def cut(self, error: BaseException) -> None:
        """Note that the stream will not end."""
        if on_cut := self._claim():
            _deferred.append(lambda: on_cut("".join(self.tokens), error))
            # The collector may have interrupted code that holds a lock which on_cut needs.
            if not getattr(_collector, "running", False):
                run_deferred()

    def _claim(self) -> OnCut | None:
        with suppress(IndexError):
            return self._on_cut.pop()
        return None


def followed(stream: Iterator[T], run: Step, watch: Watch) -> Generator[T, None, None]:
    """The stream's items. The calls made to produce them join the run."""
    reading = attached(Step(StepKind.STREAM), run)
    try:
        while True:
            with within(reading):
                try:
                    item = next(stream)
                except StopIteration:
                    return
            watch.tokens.append(_token(item))
            yield item
    except BaseException as error:
        watch.cut(error)
        raise
    finally:
        if isinstance(stream, Generator):
            stream.close()


async def afollowed(stream: AsyncIterator[T], run: Step, watch: Watch) -> AsyncGenerator[T, None]:
    """The async twin of `followed`."""
    reading = attached(Step(StepKind.STREAM), run)
    try:
        while True:
            with within(reading):
                try:
                    item = await anext(stream)
                except StopAsyncIteration:
                    return
            watch.tokens.append(_token(item))
            yield item
    except BaseException as error:
        watch.cut(error)
        raise
    finally:
        if isinstance(stream, AsyncGenerator):
            await stream.aclose()


class _ClosedQueue(Queue[str]):
    def put_nowait(self, item: str) -> NoReturn:
        raise SystemExit  # the one exception that ends a thread quietly


def stoppable(response: StreamingAgentChatResponse) -> Generator[str, None, None]:
    """A chat engine's tokens. Closing them stops its model, which a thread of its own reads."""
    tokens = response.response_gen
    try:
        for token in tokens:  # noqa: UP028 (`yield from` would wait for that thread first)
            yield token
    finally:
        response.queue = _ClosedQueue()
        tokens.close()
        if isinstance(response.chat_stream, Generator):
            response.chat_stream.close()


async def astoppable(response: StreamingAgentChatResponse) -> AsyncGenerator[str, None]:
    """The async twin of `stoppable`, whose reader is a task."""
    async with aclosing(response.async_response_gen()) as tokens:
        try:
            async for token in tokens:
                yield token
        finally:
            if writer := response.awrite_response_to_history_task:
                response.awrite_response_to_history_task = None
                writer.cancel()
                await asyncio.wait([writer])
                if isinstance(response.achat_stream, AsyncGenerator):
                    await response.achat_stream.aclose()


def _token(item: Any) -> str:
    return item.delta or "" if isinstance(item, ChatResponse) else answer_text(item)
