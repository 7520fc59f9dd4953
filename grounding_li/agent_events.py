"""Stands between an agent's step and the workflow's event stream."""

from __future__ import annotations

import asyncio
import re
from collections import deque
from typing import Any

from llama_index.core.agent.workflow import AgentInput, AgentStream
from llama_index.core.workflow import Context, Event

from grounding_li.tracing import LAST_CHUNKS

# Where ReActOutputParser finds an answer.
_REACT_HEAD = re.compile(
    r"(?:(?!Action:|Answer:).)*?Thought:(?:(?!Action:).)*?Answer:\s*+(?=\S)", re.S
)


class HeldContext:
    """A workflow's context that can keep what the model writes from the event stream.

    Attributes:
        last_chunks: The provider's last chunks, which may say how the reply ended.
    """

    is_running = True

    def __init__(self, context: Context, *, holds: bool, shows_prompt: bool = True) -> None:
        self._context = context
        self._holds = holds
        self._shows_prompt = shows_prompt
        self._held: list[Event] = []
        self.last_chunks: deque[object] = deque(maxlen=LAST_CHUNKS)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def write_event_to_stream(self, event: Event) -> None:
        """Write the event, or keep it until `release`."""
        if isinstance(event, AgentStream):
            self.last_chunks.append(event.raw)
        if isinstance(event, AgentInput):
            if self._shows_prompt:
                self._context.write_event_to_stream(event)
        elif self._holds:
            self._held.append(event)
        else:
            self._context.write_event_to_stream(event)

    def release(self, already_sent: int = 0) -> None:
        """Write the events that were kept, less the first characters of their text."""
        for event in self._held:
            if already_sent and isinstance(event, AgentStream):
                rest = event.delta[already_sent:]
                already_sent -= len(event.delta) - len(rest)
                if not rest and not event.tool_calls:
                    continue
                event = event.model_copy(update={"delta": rest})
            self._context.write_event_to_stream(event)
        self._held.clear()


class TappedContext(HeldContext):
    """A held context that hands on the answer's text as it comes.

    Attributes:
        texts: The pieces of the answer. The reader puts None there when the step has ended.
        head: What a ReActAgent wrote before its answer.
    """

    def __init__(self, context: Context, *, reacts: bool, shows_prompt: bool) -> None:
        super().__init__(context, holds=True, shows_prompt=shows_prompt)
        self.texts: asyncio.Queue[str | None] = asyncio.Queue()
        self.head = ""
        self._is_answering = not reacts

    def write_event_to_stream(self, event: Event) -> None:
        if isinstance(event, AgentStream) and event.thinking_delta and not event.response:
            self._context.write_event_to_stream(event)
            return
        super().write_event_to_stream(event)
        if not isinstance(event, AgentStream):
            return
        if self._is_answering:
            self.texts.put_nowait(event.delta)
            return
        written = self.head = self.head + event.delta
        if "Answer:" in written and (head := _REACT_HEAD.match(written)):
            self.head, self._is_answering = head[0], True
            self.texts.put_nowait(written[head.end() :])

    @property
    def opening(self) -> str:
        """What goes before the answer's first text in the stream."""
        return self.head if self._is_answering else ""
