"""Waits for each outermost run's answer, streamed or not, and hands its turn to subscribers."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Generator, Iterator, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import cache
from typing import Any

from llama_index.core.agent.workflow import AgentOutput, ToolCallResult
from llama_index.core.base.response.schema import AsyncStreamingResponse, StreamingResponse
from llama_index.core.chat_engine.types import StreamingAgentChatResponse
from llama_index.core.instrumentation import get_dispatcher
from llama_index.core.instrumentation.event_handlers import BaseEventHandler
from llama_index.core.instrumentation.events.llm import LLMChatEndEvent, LLMCompletionEndEvent
from llama_index.core.schema import NodeWithScore

from grounding_core.locks import ProcessLock
from grounding_core.own_words import without_own_words
from grounding_core.report import GroundingError, Report
from grounding_core.turn import Turn
from grounding_li import tracing
from grounding_li.agent_runs import read_agent_run
from grounding_li.prompts import model_calls
from grounding_li.responses import nodes_of, text_of
from grounding_li.runs import read_run, remember, turn_or_error
from grounding_li.streams import Watch, afollowed, followed, run_deferred
from grounding_li.tracing import Step, StepKind

Finding = Turn | Callable[[], Turn] | Report
"""A turn, what reads a large one, or the report with which a guard or a parser ended the run."""
Subscriber = Callable[[Finding], None]

_ANSWERING = (
    StepKind.QUERY,
    StepKind.CHAT,
    StepKind.AGENT,
    StepKind.SYNTHESIS,
    StepKind.TEMPLATE,
    StepKind.MODEL,
)
# Reading more evidence than this would itself hold up an event loop.
_CHARS_READ_AT_ONCE = 20_000
_MEETING_PLACE = "_grounding_first_to_end"
_subscribers: list[Subscriber] = []
_subscribing = ProcessLock()
_model_streams: dict[str | None, _Observation] = {}


def subscribe(subscriber: Subscriber) -> None:
    """Start to hand a subscriber the turns of the whole process."""
    tracing.install()
    dispatcher = get_dispatcher()
    with _subscribing:
        if _step_ended not in tracing.listeners:
            tracing.listeners.append(_step_ended)
        if not any(isinstance(handler, _ModelStreamEnds) for handler in dispatcher.event_handlers):
            dispatcher.add_event_handler(_ModelStreamEnds())
        if subscriber not in _subscribers:
            _subscribers.append(subscriber)


def unsubscribe(subscriber: Subscriber) -> None:
    """Stop. A stream that has already begun is still followed."""
    with _subscribing:
        if subscriber in _subscribers:
            _subscribers.remove(subscriber)


class _Observation:
    """A run that has returned, and those who were subscribed then."""

    def __init__(self, run: Step, nodes: Sequence[NodeWithScore]) -> None:
        self.run = run
        self.nodes = nodes
        self.subscribers = list(_subscribers)

    def answered(self, answer: str | AgentOutput | None) -> None:
        @cache
        def read() -> Turn:
            turn = self._turn(answer)
            if not turn.failure:
                remember(self.run, turn.answer, self.nodes)
            return turn

        results = (event for event in self.run.events if isinstance(event, ToolCallResult))
        size = sum(len(result.tool_output.content) for result in results)
        size += sum(len(getattr(found.node, "text", "")) for found in self.nodes)
        self._deliver(read if size > _CHARS_READ_AT_ONCE else read())

    def cut(self, text: str, error: BaseException) -> None:
        rejected = error.report if isinstance(error, GroundingError) else None
        self._deliver(rejected or self._turn(text).cut_short(error))

    def _deliver(self, finding: Finding) -> None:
        for subscriber in self.subscribers:
            subscriber(finding)

    def _turn(self, answer: str | AgentOutput | None) -> Turn:
        if self.run.kind is StepKind.AGENT:
            output = answer if isinstance(answer, AgentOutput) else None
            turn = turn_or_error(lambda: read_agent_run(self.run, output), self.run, str(answer))
        else:
            turn = read_run(self.run, None if answer is None else str(answer), self.nodes)
        return replace(turn, answer=without_own_words(turn.answer))  # a guard's note


def _step_ended(run: Step, result: Any, error: BaseException | None) -> None:
    if run.kind is StepKind.WRITER:
        _meet(run.instance, error)
        return
    run_deferred()
    if not _subscribers or run.kind not in _ANSWERING or _is_part_of_a_stream(run):
        return
    observation = _Observation(run, nodes_of(result))
    if error is not None:
        observation.cut("", error)
    elif run.kind is StepKind.AGENT:
        if isinstance(output := getattr(result, "result", None), AgentOutput):
            observation.answered(output)
        else:
            observation.cut("", asyncio.CancelledError())
    else:
        _await_answer(observation, result)


def _await_answer(observation: _Observation, result: Any) -> None:
    if isinstance(result, StreamingResponse | AsyncStreamingResponse):
        if result.response_txt is not None:
            observation.answered(result.response_txt)
        else:
            result.response_gen = _observed(result.response_gen, observation)
    elif isinstance(result, StreamingAgentChatResponse):
        if result.is_writing_to_memory:
            _meet(result, _Waiting(observation, result))
        else:
            result.chat_stream = _observed(result.chat_stream, observation)
            result.achat_stream = _observed(result.achat_stream, observation)
    elif isinstance(result, Generator | AsyncGenerator):
        _await_model_stream(observation, result)
    else:
        observation.answered(text_of(result))


def _observed(stream: Any, observation: _Observation) -> Any:
    if stream is None:
        return None
    watch = Watch(observation.cut)
    follow = _aobserve if isinstance(stream, AsyncIterator) else _observe
    return watch.over(follow(stream, observation, watch))


def _observe(stream: Any, observation: _Observation, watch: Watch) -> Iterator[Any]:
    yield from followed(iter(stream), observation.run, watch)
    if watch.finish():
        observation.answered("".join(watch.tokens))


async def _aobserve(stream: Any, observation: _Observation, watch: Watch) -> AsyncIterator[Any]:
    async with aclosing(afollowed(stream, observation.run, watch)) as items:
        async for item in items:
            yield item
    if watch.finish():
        observation.answered("".join(watch.tokens))


class _Waiting:
    """An observation that waits for the end of a stream which others read."""

    def __init__(self, observation: _Observation, stream: object) -> None:
        self.observation = observation
        self.watch = Watch(observation.cut)
        self.watch.over(stream)

    def end(self, text: str, error: BaseException | None) -> None:
        if not self.watch.finish():
            return
        if error is not None:
            self.observation.cut(text, error)
        else:
            self.observation.answered(text)


def _meet(response: StreamingAgentChatResponse, mine: _Waiting | BaseException | None) -> None:
    """The engine's call and its writer end in either order; the later one reports."""
    arrival = [mine]
    first = vars(response).setdefault(_MEETING_PLACE, arrival)
    if first is not arrival:
        del vars(response)[_MEETING_PLACE]
        waiting, error = (mine, first[0]) if isinstance(mine, _Waiting) else (first[0], mine)
        waiting.end(response.response, error)


def _await_model_stream(observation: _Observation, stream: object) -> None:
    # A span handler cannot replace the generator that a call returns, so the end event serves.
    calls = model_calls(observation.run)
    if not calls:
        return  # it will call its model when it is read, as a run of its own
    key = calls[-1].id

    def cut(text: str, error: BaseException) -> None:
        if _model_streams.pop(key, None):
            observation.cut(text, error)

    _model_streams[key] = observation
    Watch(cut).over(stream)


def _is_part_of_a_stream(run: Step) -> bool:
    """Whether this is the sync call through which a model serves an async stream."""
    if run.kind is not StepKind.MODEL or not run.method.startswith("stream"):
        return False
    return any(
        (call.instance, call.method, call.subject) == (run.instance, f"a{run.method}", run.subject)
        for waiting in list(_model_streams.values())
        for call in model_calls(waiting.run)[-1:]
    )


class _ModelStreamEnds(BaseEventHandler):
    def handle(self, event: Any, **_: Any) -> None:
        ends = _model_streams and isinstance(event, LLMChatEndEvent | LLMCompletionEndEvent)
        if ends and (observation := _model_streams.pop(event.span_id, None)):
            observation.answered(text_of(event.response))
