"""One model's reply on its way out sentence by sentence, in the chunks that it came in."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from uuid import UUID

from langchain_core.callbacks import CallbackManager, CallbackManagerForLLMRun
from langchain_core.messages import AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, LLMResult
from langchain_core.runnables import RunnableConfig

from grounding_core import Reason
from grounding_core.report import Attempt
from grounding_core.runtime.policy import Policy
from grounding_core.runtime.release import Release
from grounding_core.turn import Turn
from grounding_lc.answers import Found
from grounding_lc.call import feedback_messages
from grounding_lc.hiding import NO_STREAM_TAG, stream_handlers
from grounding_lc.outputs import as_returned, joined
from grounding_lc.providers import may_look_things_up
from grounding_lc.runs import Recorder, Run
from grounding_lc.turns import read_turn

Piece = str | BaseMessage
_OPENING_CHARS = 200


class TokenRecorder(Recorder):
    """Also notes how each reply opens, which tells the model call behind a chunk."""

    def __init__(self) -> None:
        super().__init__()
        self._openings: dict[Run, str] = {}
        self._by_message_id: dict[str, Run] = {}
        self._halted: set[Run] = set()

    def halt(self) -> None:
        """End the replies so far at their next token. A closed sync parser would read them out."""
        self._halted.update(self._openings)

    def on_llm_new_token(self, token: Any, *, run_id: UUID, chunk: Any = None, **_: Any) -> None:
        if run := self._open_run(run_id):
            if run in self._halted:
                raise GeneratorExit
            message = getattr(chunk, "message", None)
            if message is not None and message.id:
                self._by_message_id[message.id] = run
            if len(opening := self._openings.get(run, "")) < _OPENING_CHARS:
                self._openings[run] = opening + text_of(message or token)

    def writer_of(self, piece: Piece) -> Run | None:
        """The call that wrote a message's chunk, or a reply's first text; None if in doubt."""
        if message_id := getattr(piece, "id", None):
            return self._by_message_id.get(message_id)
        text = text_of(piece).strip()[:_OPENING_CHARS]
        openings = list(self._openings.items())
        calls = [call for call, opening in openings if opening.lstrip().startswith(text)]
        # An earlier call may open alike, as one that condensed the question does.
        calls = [call for call in calls if call.ended is None] or calls
        return calls[0] if len(calls) == 1 else None


def text_of(piece: Piece) -> str:
    """A chunk's text."""
    return str(piece.text if isinstance(piece, BaseMessage) else piece)


class Lane:
    """Takes a reply's chunks, and gives chunks that hold what has passed.

    Args:
        call: The model call that is writing.
        config: Its streams, which do not see the call, are shown what has passed in its place.

    Attributes:
        written: The text of the present draft.
        unfinished: Why that draft is not whole, once that is known.
        has_sent: Whether anything has gone out.
        calls_tools: Whether the draft has called a tool.
    """

    def __init__(
        self, policy: Policy, call: Run, config: RunnableConfig, earlier: Sequence[Attempt] = ()
    ) -> None:
        self.call = call
        self.release = Release(policy, self._turn_with, earlier)
        self.written = ""
        self.unfinished: str | None = None
        self.has_sent = self.calls_tools = False
        self.message_id: str | None = None
        self._policy, self._config = policy, config
        self._turn: Turn | None = None
        self._waits = may_look_things_up(call.details.get("settings", {}))
        self._as_messages = False
        self._text_block: dict[str, Any] | None = None
        self._before: list[AIMessageChunk] = []
        self._after: list[AIMessageChunk] = []
        self._shown: list[AIMessageChunk] = []
        self._relay: CallbackManagerForLLMRun | None = None

    def _turn_with(self, text: str) -> Turn:
        if self._turn is None and self._waits:
            return Turn(text, None)
        if self._turn is None:
            # A graph runs ahead of its stream, but a cut at the end holds back no earlier sentence.
            found = Found(text, [self.call])
            self._turn = _as_if_whole(read_turn(found, self.call, self._policy.instructions))
        return replace(self._turn, answer=text)

    def feed(self, piece: Piece) -> Piece | None:
        """Take a chunk, and give the one that may go out now, if any."""
        return self._carrying(self.release.feed(self._take(piece)))

    async def afeed(self, piece: Piece) -> Piece | None:
        """The async twin of `feed`."""
        return self._carrying(await self.release.afeed(self._take(piece)))

    def carries(self, turn: Turn) -> bool:
        """Whether this reply is a turn's answer. If so, it is judged on that turn from now on."""
        if not self.written.strip() or self.written.strip() != turn.answer.strip():
            return False
        self._turn = _as_if_whole(turn)
        self.unfinished = None if self._turn is turn else turn.detail
        return True

    def end(self, *, retries: bool = True) -> list[BaseMessage]:
        """Judge the draft. Gives what to add to the prompt, if the model is to be asked again."""
        return self._again(self.release.end(self.unfinished, retries=retries))

    async def aend(self, *, retries: bool = True) -> list[BaseMessage]:
        """The async twin of `end`."""
        return self._again(await self.release.aend(self.unfinished, retries=retries))

    def _again(self, feedback: str | None) -> list[BaseMessage]:
        if feedback is None:
            return []
        self.written, self.unfinished, self.calls_tools = "", None, False
        self._before, self._after = [], []
        return feedback_messages(self.release.attempts[-1].answer, feedback)

    def sound_rest(self) -> str | None:
        """What is held of a reply that is not the answer; None if a claim in it would block."""
        held = self.release.held
        blocks = held and self._policy.check(self._turn_with(self.release.draft)).blocking
        return None if blocks or self.release.stopped else held

    def last(self, text: str, **metadata: object) -> Piece:
        """The chunk that ends the reply: some text, and all that was not text."""
        own = AIMessageChunk(content="", response_metadata=metadata, chunk_position="last")
        last = self._send(text, [*self._after, own])
        if self._relay is not None:
            whole = as_returned(joined(self._shown))
            self._relay.on_llm_end(LLMResult(generations=[[ChatGeneration(message=whole)]]))
            self._relay = None
        return last

    def abandon(self, error: BaseException) -> None:
        """Tell the streams that the reply will not go on."""
        if self._relay is not None:
            self._relay.on_llm_error(error)
            self._relay = None

    def _take(self, piece: Piece) -> str:
        text = text_of(piece)
        if isinstance(piece, AIMessageChunk):
            self._as_messages = self._as_messages or not self.release.attempts
            self.message_id = self.message_id if self.has_sent else piece.id
            if isinstance(piece.content, list) and text and self._text_block is None:
                block = next(filter(_is_text, piece.content))
                self._text_block = block if isinstance(block, dict) else None
            self.calls_tools = self.calls_tools or bool(piece.tool_call_chunks)
            is_early = not (self.written or text or self.has_sent or self.calls_tools)
            (self._before if is_early else self._after).append(_without_text(piece))
        self.written += text
        return text

    def _carrying(self, text: str) -> Piece | None:
        return self._send(text, []) if text else None

    def _send(self, text: str, after: Sequence[AIMessageChunk]) -> Piece:
        content: Any = text
        if self._text_block is not None:
            place = {key: self._text_block[key] for key in ("index",) if key in self._text_block}
            content = [{"type": "text", "text": text, **place}]
        self.message_id = self.message_id or f"lc_run--{self.call.id}"
        chunk = joined([*self._before, AIMessageChunk(content=content), *after])
        chunk = chunk.model_copy(update={"id": self.message_id})
        if not self.has_sent:
            self._relay = self._start_relay()
        self._before, self.has_sent = [], True
        if self._relay is not None:
            self._shown.append(chunk)
            self._relay.on_llm_new_token(text, chunk=ChatGenerationChunk(message=chunk))
        return chunk if self._as_messages else text

    def _start_relay(self) -> CallbackManagerForLLMRun | None:
        """A model run that only the caller's streams see."""
        handlers = stream_handlers(self._config)
        if not handlers or NO_STREAM_TAG in self.call.tags:
            return None
        manager = CallbackManager(
            handlers,
            parent_run_id=getattr(self._config.get("callbacks"), "parent_run_id", None),
            tags=list(self.call.tags),
            metadata=dict(self.call.metadata),
        )
        name = self.call.details.get("name") or "model"
        return manager.on_chat_model_start({"name": name}, [self.call.inputs], name=name)[0]


def _as_if_whole(turn: Turn) -> Turn:
    is_cut = turn.failure is Reason.INCOMPLETE_ANSWER
    return replace(turn, failure=None, detail=None) if is_cut else turn


def _is_text(block: object) -> bool:
    return isinstance(block, str) or (isinstance(block, dict) and block.get("type") == "text")


def _without_text(chunk: AIMessageChunk) -> AIMessageChunk:
    blocks = chunk.content if isinstance(chunk.content, list) else ()
    kept = [{**b, "text": ""} if _is_text(b) else b for b in blocks if isinstance(b, dict)]
    return chunk.model_copy(update={"content": kept or "", "chunk_position": None})
