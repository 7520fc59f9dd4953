"""Which of a guarded stream's chunks are a model's text, and so go out sentence by sentence."""

from __future__ import annotations

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Generator, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from langchain_core.messages import AIMessageChunk, ToolMessage
from langchain_core.runnables.utils import AddableDict

from grounding_core.runtime.policy import Outcome
from grounding_core.turn import Turn
from grounding_lc.answers import ANSWER_KEYS
from grounding_lc.call import GuardedCall
from grounding_lc.graphs import Part, StreamShape
from grounding_lc.lanes import Lane, Piece, TokenRecorder
from grounding_lc.outputs import with_report
from grounding_lc.replies import unfinished
from grounding_lc.runs import Run, documents_in

_Route = Callable[[Any], tuple[Lane, Piece] | None]


class Flow:
    """A guarded call's stream. What is not a model's text waits for the final check.

    Attributes:
        lane: The reply that is being written, and in the end the one that is the answer.
    """

    lane: Lane

    def __init__(self, call: GuardedCall) -> None:
        self.lanes: list[Lane] = []
        assert isinstance(call.recorder, TokenRecorder)
        self._call, self._recorder = call, call.recorder
        self._ready: list[Any] = []

    @property
    def stopped(self) -> bool:
        """Whether the answer has failed before its end."""
        return False

    @property
    def is_editable(self) -> bool:
        """Whether an answer that no lane carries can still be exchanged."""
        return True

    def through(self, chunks: Iterator[Any]) -> Iterator[Any]:
        """What may go out of the chain's stream, which is closed if the answer fails."""
        return self._fed(chunks, self._route, lambda: self.stopped)

    def athrough(self, chunks: AsyncIterator[Any]) -> AsyncGenerator[Any, None]:
        """The async twin of `through`."""
        return self._afed(chunks, self._route, lambda: self.stopped)

    def retried(self, chunks: Iterator[Any]) -> Iterator[Any]:
        """What may go out of a retry's stream."""
        yield from self._fed(chunks, self._route_retry, lambda: self.lane.release.stopped)
        self.lane.unfinished = unfinished(self._call.last_reply)

    async def aretried(self, chunks: AsyncIterator[Any]) -> AsyncGenerator[Any, None]:
        """The async twin of `retried`."""
        async for chunk in self._afed(chunks, self._route_retry, lambda: self.lane.release.stopped):
            yield chunk
        self.lane.unfinished = unfinished(self._call.last_reply)

    def _fed(self, chunks: Iterator[Any], route: _Route, done: Callable[[], bool]) -> Iterator[Any]:
        try:
            for chunk in chunks:
                if (routed := route(chunk)) and (passed := routed[0].feed(routed[1])):
                    self._send(routed[0], passed)
                yield from self._take_ready()
                if done():
                    return
        finally:
            if done() or not self._call.shape:  # a graph stops its own nodes
                self._recorder.halt()
            if isinstance(chunks, Generator):
                chunks.close()

    async def _afed(
        self, chunks: AsyncIterator[Any], route: _Route, done: Callable[[], bool]
    ) -> AsyncGenerator[Any, None]:
        try:
            async for chunk in chunks:
                if (routed := route(chunk)) and (passed := await routed[0].afeed(routed[1])):
                    self._send(routed[0], passed)
                for ready in self._take_ready():
                    yield ready
                if done():
                    return
        finally:
            if isinstance(chunks, AsyncGenerator):
                await chunks.aclose()

    def carries(self, turn: Turn) -> bool:
        """Whether a lane holds the answer. If so, that is `lane`."""
        for lane in reversed(self.lanes):
            if lane.carries(turn):
                self.lane = lane
                return True
        return False

    def end(self, text: str) -> None:
        """End the stream with the rest of the lane's text."""
        raise NotImplementedError

    def end_apart(self, outcome: Outcome) -> None:
        """End a stream whose answer no lane holds."""
        raise NotImplementedError

    def _route(self, chunk: Any) -> tuple[Lane, Piece] | None:
        raise NotImplementedError

    def _send(self, lane: Lane, piece: Piece) -> None:
        raise NotImplementedError

    def _route_retry(self, chunk: Any) -> tuple[Lane, Piece] | None:
        values = map(chunk.get, ANSWER_KEYS) if isinstance(chunk, Mapping) else [chunk]
        return next(((self.lane, value) for value in values if isinstance(value, Piece)), None)

    def _take_ready(self) -> list[Any]:
        ready, self._ready = self._ready, []
        return ready

    def _open_lane(self, writer: Run) -> Lane:
        self.lane = Lane(self._call.policy, writer, self._call.config)
        self.lanes.append(self.lane)
        return self.lane


class _ChainFlow(Flow):
    """A stream of texts or message chunks, bare or under one key of a dict."""

    def __init__(self, call: GuardedCall) -> None:
        super().__init__(call)
        self._key: str | None = None
        self._held_keys: set[str | None] = set()

    @property
    def stopped(self) -> bool:
        return any(lane.release.stopped for lane in self.lanes)

    @property
    def is_editable(self) -> bool:
        return not any(lane.has_sent for lane in self.lanes)

    def _route(self, chunk: Any) -> tuple[Lane, Piece] | None:
        self._call.chunks.append(chunk)
        keys = (
            [key for key in ANSWER_KEYS if key in chunk] if type(chunk) is AddableDict else [None]
        )
        for key in keys:
            piece = chunk if key is None else chunk[key]
            if isinstance(piece, str | AIMessageChunk) and self._is_in_lane(key, piece):
                others = {} if key is None else {k: v for k, v in chunk.items() if k != key}
                self._call.unsent += [AddableDict(others)] if others else []
                return self.lane, piece
        self._call.unsent.append(chunk)
        return None

    def _is_in_lane(self, key: str | None, piece: Piece) -> bool:
        if self.lanes:
            return key == self._key
        if key in self._held_keys or (isinstance(piece, str) and not piece):
            return False
        if writer := self._recorder.writer_of(piece):
            self._key = key
            self._open_lane(writer)
        else:
            self._held_keys.add(key)  # part of this text is held, so the rest must be too
        return writer is not None

    def _send(self, lane: Lane, piece: Piece) -> None:
        """Retrieved documents go ahead of the first sentence, so that a UI can link to them."""
        held, self._call.unsent = self._call.unsent, []
        for chunk in held:
            is_documents = type(chunk) is AddableDict and all(map(documents_in, chunk.values()))
            (self._ready if is_documents else self._call.unsent).append(chunk)
        self._ready.append(self._wrapped(piece))

    def _wrapped(self, piece: Piece) -> Any:
        return piece if self._key is None else AddableDict({self._key: piece})

    def end(self, text: str) -> None:
        self._end(text, self.lane.release.outcome, self._call.unsent)

    def end_apart(self, outcome: Outcome) -> None:
        if self.is_editable:
            self._call.unsent = self._call.chunks
            self._call.end_stream(outcome)
        elif outcome.replacement is None:
            self._end(self.lane.release.held, outcome, self._call.unsent)
        else:
            self._end(f"\n\n{outcome.replacement}", outcome, [])

    def _end(self, text: str, outcome: Outcome, held: list[Any]) -> None:
        last = with_report(self._wrapped(self.lane.last(text)), outcome.report, drafts=False)
        self._call.report, self._call.rest = outcome.report, [*held, last]


class _GraphFlow(Flow):
    """A graph's stream of messages. Any of its models may turn out to be the one that answers."""

    def __init__(self, call: GuardedCall, shape: StreamShape) -> None:
        super().__init__(call)
        self._shape = shape
        self._by_writer: dict[Run, Lane] = {}
        self._parts: dict[Lane, Part] = {}
        self._finished: list[Lane] = []

    def _route(self, chunk: Any) -> tuple[Lane, Piece] | None:
        self._call.chunks.append(chunk)
        part = self._shape.read(chunk)
        said = part.payload[0] if part.mode == "messages" else None
        if isinstance(said, AIMessageChunk) and (writer := self._recorder.writer_of(said)):
            if (lane := self._by_writer.get(writer)) is None:
                self._flush_finished()
                lane = self._by_writer[writer] = self._open_lane(writer)
                self._parts[lane] = part
            if said.chunk_position == "last" and lane in self.lanes and lane not in self._finished:
                self._finished.append(lane)
            return lane, said
        if isinstance(said, ToolMessage):
            self._flush_finished()
            self._ready.append(chunk)
        else:
            self._call.unsent.append(chunk)
        return None

    def _flush_finished(self) -> None:
        """The graph went on, so a sound reply ends now. An unsound one may yet be the answer."""
        finished, self._finished = self._finished, []
        for lane in finished:
            text = lane.sound_rest()
            if text is not None or lane.calls_tools:
                self._send(lane, lane.last(text or ""))
                self.lanes.remove(lane)

    def _send(self, lane: Lane, piece: Piece) -> None:
        part = self._parts[lane]
        self._ready.append(self._shape.write(part, (piece, part.payload[1])))

    def end(self, text: str) -> None:
        lane, outcome = self.lane, self.lane.release.outcome
        self._send(lane, lane.last(text))
        is_changed = outcome.replacement is not None or outcome.report.attempts
        self._end(Outcome(outcome.report, lane.release.released) if is_changed else outcome)

    def end_apart(self, outcome: Outcome) -> None:
        self._finished = list(self.lanes)
        self._flush_finished()
        self._end(outcome)

    def _end(self, outcome: Outcome) -> None:
        self._call.end_stream(outcome)
        self._call.rest = [*self._take_ready(), *self._call.rest]


@contextmanager
def flow_for(call: GuardedCall) -> Iterator[Flow]:
    """The flow of a call's stream. Replies that it leaves open are ended with it."""
    flow = _GraphFlow(call, call.shape) if call.shape else _ChainFlow(call)
    try:
        yield flow
    except BaseException as error:
        for lane in flow.lanes:
            lane.abandon(error)
        raise
