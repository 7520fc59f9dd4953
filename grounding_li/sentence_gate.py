"""Lets an engine's stream out sentence by sentence."""

from __future__ import annotations

from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterator
from contextlib import aclosing
from dataclasses import replace

from llama_index.core.llms import ChatResponse

from grounding_core.report import GroundingError
from grounding_core.runtime.release import Release
from grounding_core.turn import Turn
from grounding_li.gate import Gate
from grounding_li.responses import unfinished
from grounding_li.streams import Watch, afollowed, followed
from grounding_li.tracing import LAST_CHUNKS, Step, StepKind


class SentenceGate(Gate):
    """A gate whose streams let each sentence out once it has passed."""

    _release: Release | None = None

    def _stream(self, tokens: Iterator[str], watch: Watch) -> Generator[str, None, None]:
        release, drafted = self._start()
        texts = release.stream(followed(iter(tokens), self._run, drafted), self._again, self._why)
        try:
            yield from followed(texts, Step(StepKind.MUTED), watch)
        except GroundingError as error:
            self._rejected(error)
            self._history.replace("".join(drafted.tokens), None)
            raise
        self._finish(release, watch)
        self._history.replace("".join(drafted.tokens), self.answer)

    async def _astream(self, tokens: AsyncIterator[str], watch: Watch) -> AsyncGenerator[str, None]:
        release, drafted = self._start()
        texts = release.astream(afollowed(tokens, self._run, drafted), self._aagain, self._why)
        try:
            async with aclosing(afollowed(texts, Step(StepKind.MUTED), watch)) as passed:
                async for text in passed:
                    yield text
        except GroundingError as error:
            self._rejected(error)
            await self._history.areplace("".join(drafted.tokens), None)
            raise
        self._finish(release, watch)
        await self._history.areplace("".join(drafted.tokens), self.answer)

    def _start(self) -> tuple[Release, Watch]:
        def stopped(text: str, error: BaseException) -> None:
            self._history.was_stopped = True

        self._retry_chunks: deque[ChatResponse] | None = None
        self._release = Release(self._policy, self._turn)
        return self._release, Watch(stopped)

    def _turn(self, text: str) -> Turn:
        return replace(self._first, answer=text) if self._first else self._begin(text)

    def _why(self) -> str | None:
        """Asked when a draft ends, which is when its run has all to tell."""
        if self._retry_chunks is not None:
            return unfinished(self._retry_chunks)
        if self._release and not self._release.stopped:
            self._first = None
        return None

    def _again(self, draft: str, feedback: str) -> Iterator[str]:
        llm, messages = self._retry_call(draft, feedback)
        chunks = self._retry_chunks = deque(maxlen=LAST_CHUNKS)
        for chunk in llm.stream_chat(messages):
            chunks.append(chunk)
            yield chunk.delta or ""

    async def _aagain(self, draft: str, feedback: str) -> AsyncIterator[str]:
        llm, messages = self._retry_call(draft, feedback)
        chunks = self._retry_chunks = deque(maxlen=LAST_CHUNKS)
        async with aclosing(await llm.astream_chat(messages)) as stream:
            async for chunk in stream:
                chunks.append(chunk)
                yield chunk.delta or ""

    def _finish(self, release: Release, watch: Watch) -> None:
        watch.finish()
        self._draft = release.released
        self._end(release.outcome)
        self.after_stream()

    def _cut(self, text: str, error: BaseException) -> None:
        if not (self._release and self._release.closed):
            super()._cut(text, error)
