"""The shapes in which a LangGraph graph streams, and how an answer is exchanged in them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, is_dataclass
from typing import Any, NamedTuple
from uuid import uuid4

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.runnables.base import RunnableBindingBase
from pydantic import BaseModel

from grounding_lc.outputs import with_entry
from grounding_lc.runs import fields_of

STATE_ATTRIBUTES = frozenset(
    prefix + name
    for name in ("get_state", "get_state_history", "update_state", "bulk_update_state")
    for prefix in ("", "a")
) | {"checkpointer", "store"}
"""What a guard passes on of its graph. None of it runs the graph, and so goes around the guard."""


def graph_in(chain: object) -> Any:
    """The graph that a runnable is, or binds; None if it is no graph."""
    while isinstance(chain, RunnableBindingBase):
        chain = chain.bound
    return chain if hasattr(type(chain), "get_state") else None


class Part(NamedTuple):
    """A chunk of a graph's stream, taken apart."""

    mode: str
    payload: Any
    chunk: Any


@dataclass(frozen=True, slots=True)
class StreamShape:
    """How a graph wraps what it streams, which depends on the options of the call.

    Attributes:
        only_mode: The mode of every chunk; None where each names its own.
    """

    only_mode: str | None
    in_dict: bool
    in_tuple: bool

    @classmethod
    def of(cls, chain: object, options: Mapping[str, Any]) -> StreamShape:
        """The shape of a graph's stream under these keyword arguments."""
        options = {**fields_of(chain).get("kwargs", {}), **options}
        mode = options.get("stream_mode") or graph_in(chain).stream_mode
        only_mode = mode if isinstance(mode, str) else None
        in_tuple = bool(options.get("subgraphs")) or only_mode is None
        return cls(only_mode, options.get("version") == "v2", in_tuple)

    def read(self, chunk: Any) -> Part:
        """A chunk's mode and payload."""
        if self.in_dict:
            return Part(chunk["type"], chunk["data"], chunk)
        return Part(self.only_mode or chunk[-2], chunk[-1] if self.in_tuple else chunk, chunk)

    def write(self, like: Part, payload: Any) -> Any:
        """A chunk of the same mode and subgraph, with another payload."""
        if self.in_dict:
            return {**like.chunk, "data": payload}
        return (*like.chunk[:-1], payload) if self.in_tuple else payload

    def exchanged(self, chunks: Sequence[Any], old: Any, new: Any) -> Iterator[Any]:
        """The chunks with another answer, but for those that may hold the old one in pieces."""
        for part in map(self.read, chunks):
            payload = _exchanged(part.payload, old, new)
            said = part.payload[0] if part.mode == "messages" else None
            is_other_reply = isinstance(said, AIMessage) and not said.tool_calls
            if part.mode != "custom" and not (is_other_reply and payload is part.payload):
                yield self.write(part, payload)

    def noted(self, chunks: Sequence[Any], old: Any, new: Any, note: str) -> Iterator[Any]:
        """The chunks that add a note to an answer that has streamed, one for each mode."""
        parts = list(map(self.read, chunks))
        for mode in ("messages", "updates", "values"):
            for part in (part for part in reversed(parts) if part.mode == mode):
                if mode == "messages":
                    said, metadata = part.payload
                    yield self.write(part, (_note_after(said, old, note), metadata))
                    break
                if (payload := _exchanged(part.payload, old, new)) is not part.payload:
                    yield self.write(part, payload)
                    break


def _note_after(said: object, answer: object, note: str) -> BaseMessage:
    if isinstance(said, BaseMessage):
        return AIMessageChunk(content=note, id=getattr(answer, "id", said.id))
    return AIMessage(note, id=str(uuid4()))  # a stream of protocol events takes no chunks


def _exchanged(value: Any, old: Any, new: Any) -> Any:
    """A payload with the old answer exchanged wherever it stands; the same object if nowhere."""
    if _is_same(value, old):
        return _as_text(new) if isinstance(value, str) else new
    if isinstance(value, BaseMessage):
        is_draft = isinstance(value, AIMessage) and value.text == _as_text(old)
        return AIMessage(_as_text(new), id=value.id) if is_draft else value
    if type(value) in (list, tuple):
        items = [_exchanged(item, old, new) for item in value]
        return value if all(map(_identical, items, value)) else type(value)(items)
    if isinstance(value, Mapping | BaseModel) or is_dataclass(value):
        for key, item in list(fields_of(value).items()):
            if (changed := _exchanged(item, old, new)) is not item:
                value = with_entry(value, key, changed)
    return value


def _is_same(value: object, old: object) -> bool:
    if isinstance(value, str):
        return bool(value) and value == _as_text(old)
    if isinstance(value, BaseMessage) and isinstance(old, BaseMessage):
        return value is old or (value.id is not None and value.id == old.id)
    return type(value) is type(old) and value == old


def _identical(first: object, second: object) -> bool:
    return first is second


def _as_text(answer: Any) -> Any:
    return str(answer.text) if isinstance(answer, BaseMessage) else answer


def streaming_through(graph: Any, **methods: Callable[..., Any]) -> Any:
    """A copy of a graph whose `stream` or `astream` is another, for what is built on those."""
    copy = graph.copy()
    vars(copy).update(methods)
    return copy
