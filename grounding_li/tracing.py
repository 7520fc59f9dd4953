"""Records each LlamaIndex run as a tree of steps, from the instrumentation dispatcher's spans.

The current step lives in a ContextVar, which keeps concurrent runs apart and needs no table:
a run's tree is freed with the run, however that ends.
"""

from __future__ import annotations

import inspect
import logging
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import Enum, auto
from functools import lru_cache
from typing import Any
from uuid import uuid4
from weakref import WeakValueDictionary

from llama_index.core.agent.workflow import (
    AgentSetup,
    AgentWorkflow,
    BaseWorkflowAgent,
    ToolCallResult,
)
from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.base.base_selector import BaseSelector
from llama_index.core.chat_engine.types import BaseChatEngine, StreamingAgentChatResponse
from llama_index.core.instrumentation import get_dispatcher
from llama_index.core.instrumentation.event_handlers import BaseEventHandler
from llama_index.core.instrumentation.events.llm import (
    LLMChatInProgressEvent,
    LLMCompletionInProgressEvent,
)
from llama_index.core.instrumentation.span_handlers import NullSpanHandler
from llama_index.core.llms import LLM
from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.response_synthesizers import BaseSynthesizer
from llama_index.core.tools import BaseTool
from llama_index.core.types import BasePydanticProgram
from llama_index_instrumentation.dispatcher import active_instrument_tags

from grounding_core.locks import ProcessLock
from grounding_core.review import is_reviewing
from grounding_li.responses import without_stream

logger = logging.getLogger("grounding")

LAST_CHUNKS = 3
"""A stream's finish reason may be followed by chunks that only count its tokens."""


class StepKind(Enum):
    """What a step does."""

    QUERY = auto()
    CHAT = auto()
    AGENT = auto()
    SYNTHESIS = auto()
    RETRIEVAL = auto()
    SELECTION = auto()
    TOOL = auto()
    TEMPLATE = auto()
    MODEL = auto()
    STREAM = auto()
    """Reading a streamed answer, which is when a synthesizer calls its model."""
    WRITER = auto()
    """A chat engine's thread or task that reads the stream and saves it to memory."""
    MUTED = auto()


# Each method's async twin, named with a leading "a", is the same kind of step.
_SPANS: list[tuple[type, str, StepKind]] = [
    (BaseQueryEngine, "query", StepKind.QUERY),
    (BaseChatEngine, "chat stream_chat", StepKind.CHAT),
    (BaseWorkflowAgent, "run", StepKind.AGENT),
    (AgentWorkflow, "run", StepKind.AGENT),
    (BaseSynthesizer, "synthesize get_response", StepKind.SYNTHESIS),
    (BaseRetriever, "retrieve", StepKind.RETRIEVAL),
    (BaseNodePostprocessor, "_postprocess_nodes", StepKind.SELECTION),
    (BaseSelector, "_select", StepKind.SELECTION),
    (BaseTool, "call __call__", StepKind.TOOL),
    (LLM, "predict stream structured_predict", StepKind.TEMPLATE),
    (BasePydanticProgram, "__call__", StepKind.TEMPLATE),
    (LLM, "chat complete stream_chat stream_complete", StepKind.MODEL),
    (StreamingAgentChatResponse, "write_response_to_history", StepKind.WRITER),
]


@dataclass(eq=False, repr=False, slots=True, weakref_slot=True)
class Step:
    """A call in a run.

    Attributes:
        subject: The call's first argument: a query, a template, a prompt or messages.
        result: What it returned, less any stream, which the tree must not keep alive.
        events: For an agent, its prompts and tool results.
        last_chunks: For a model's stream, those that may say how it ended.
    """

    kind: StepKind
    instance: Any = None
    subject: Any = None
    arguments: Mapping[str, Any] = field(default_factory=dict)
    method: str = ""
    id: str = field(default_factory=lambda: str(uuid4()))
    parent: Step | None = None
    tags: Mapping[str, Any] = field(default_factory=active_instrument_tags.get)
    time: datetime = field(default_factory=lambda: datetime.now(UTC))
    children: list[Step] = field(default_factory=list)
    events: list[AgentSetup | ToolCallResult] = field(default_factory=list)
    last_chunks: deque[Any] | None = None
    result: Any = None
    failed: bool = False
    is_open: bool = True

    def lineage(self) -> Iterator[Step]:
        """This step, then each that encloses it."""
        step: Step | None = self
        while step is not None:
            yield step
            step = step.parent

    def outermost(self, *kinds: StepKind, skipping: tuple[StepKind, ...] = ()) -> Iterator[Step]:
        """The steps of these kinds within this one, in order, without those nested in them."""
        for child in list(self.children):
            if child.kind in kinds:
                yield child
            elif child.kind not in skipping:
                yield from child.outermost(*kinds, skipping=skipping)


Listener = Callable[[Step, Any, BaseException | None], None]
_CURRENT: ContextVar[Step | None] = ContextVar("grounding_step", default=None)
_INSTALLING = ProcessLock()
_MODEL_STREAMS: WeakValueDictionary[str, Step] = WeakValueDictionary()
listeners: list[Listener] = []
"""Told when an outermost step or a writer ends, with its result or its error."""


def current_step() -> Step | None:
    """The innermost step that is running here."""
    step = _CURRENT.get()
    # A task that outlives the run that started it still holds that run's step.
    while step is not None and not step.is_open:
        step = step.parent
    return step


@contextmanager
def within(step: Step) -> Iterator[Step]:
    """Make a step the current one. It may be entered again later."""
    token = _CURRENT.set(step)
    step.is_open = True
    try:
        yield step
    finally:
        step.is_open = False
        _CURRENT.reset(token)


def attached(step: Step, parent: Step | None) -> Step:
    """The step, as the parent's latest child."""
    if parent is not None:
        step.parent = parent
        parent.children.append(step)
    return step


def muted() -> AbstractContextManager[Step]:
    """Keep the calls made in a block out of every run: they are no answer and no evidence."""
    return within(Step(StepKind.MUTED))


def install() -> None:
    """Start recording, for the life of the process."""
    dispatcher = get_dispatcher()
    with _INSTALLING:
        if not any(isinstance(handler, _Tracer) for handler in dispatcher.span_handlers):
            dispatcher.add_span_handler(_Tracer())
        if not any(isinstance(handler, _Chunks) for handler in dispatcher.event_handlers):
            dispatcher.add_event_handler(_Chunks())


class _Chunks(BaseEventHandler):
    def handle(self, event: Any, **_: Any) -> None:
        if isinstance(event, LLMChatInProgressEvent | LLMCompletionInProgressEvent):
            call = _MODEL_STREAMS.get(event.span_id or "")
            if call is not None and call.last_chunks is not None:
                call.last_chunks.append(event.response)


class _Tracer(NullSpanHandler):
    def span_enter(  # type: ignore[override]
        self, id_: str, bound_args: inspect.BoundArguments, instance: Any = None, **_: Any
    ) -> None:
        method = id_.partition("-")[0].rpartition(".")[2]
        kind = _kind_of(instance.__class__, method)
        if kind is None or is_reviewing():
            return
        given = bound_args.args
        subject = given[0] if given else bound_args.kwargs.get("prompt")
        subject = list(subject) if isinstance(subject, list) else subject
        step = Step(kind, instance, subject, bound_args.arguments, method, id_)
        if kind is StepKind.MODEL and "stream" in method:
            step.last_chunks, _MODEL_STREAMS[id_] = deque(maxlen=LAST_CHUNKS), step
        # A writer may start after the call that made it has returned.
        _CURRENT.set(attached(step, _CURRENT.get() if kind is StepKind.WRITER else current_step()))

    def span_exit(self, id_: str, result: Any = None, **_: Any) -> None:  # type: ignore[override]
        _end(id_, result, None)

    def span_drop(  # type: ignore[override]
        self, id_: str, err: BaseException | None = None, **_: Any
    ) -> None:
        _end(id_, None, err)


@lru_cache(maxsize=1024)
def _kind_of(cls: type, method: str) -> StepKind | None:
    names = {method, method.replace("a", "", 1)}
    for base, methods, kind in _SPANS:
        if not names.isdisjoint(methods.split()) and issubclass(cls, base):
            return kind
    return None


def _end(id: str, result: Any, error: BaseException | None) -> None:
    step = _CURRENT.get()
    if step is None:
        return
    if step.id != id:
        if step.kind is StepKind.AGENT and isinstance(result, AgentSetup | ToolCallResult):
            step.events.append(result)
        return
    step.result, step.failed, step.is_open = without_stream(result), error is not None, False
    _CURRENT.set(step.parent)
    if step.parent is None or step.kind is StepKind.WRITER:
        for listener in listeners:
            try:
                listener(step, result, error)
            except Exception:  # the dispatcher would swallow it unseen
                logger.exception("a run could not be observed; the run itself is unaffected")
    if step.kind is StepKind.WRITER:
        step.instance = None
