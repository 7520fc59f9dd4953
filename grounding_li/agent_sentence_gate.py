"""Lets an agent's final answer into its event stream sentence by sentence."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Awaitable
from contextlib import aclosing
from dataclasses import replace

from llama_index.core.agent.react import ReActOutputParser
from llama_index.core.agent.workflow import (
    FunctionAgent,
    ReActAgent,
)
from llama_index.core.workflow import Context

from grounding_core.runtime.endings import Draft
from grounding_core.runtime.policy import REPORT_KEY, Policy
from grounding_core.runtime.release import Release
from grounding_core.runtime.retries import RetryState
from grounding_li.agent_events import TappedContext
from grounding_li.agent_gate import AgentGate, Ask, NotAnAnswer


class AgentSentenceGate(AgentGate):
    """The step runs as a task, since it writes its events from sync code that cannot wait."""

    _held: TappedContext
    _why: str | None = None

    async def _answer(self, ask: Ask, rejected: RetryState) -> None:
        turn = await self._turn("")
        release = Release(self._policy, lambda text: replace(turn, answer=text), rejected.attempts)

        async def first() -> Draft:
            return await self._take(await ask(self._agent, self._held))

        def again(draft: str, feedback: str) -> AsyncGenerator[str, None]:
            rejected.attempts = list(release.attempts)
            return self._texts(self._started(self._ask_again(ask, draft, feedback), is_retry=True))

        texts = release.astream(self._texts(self._started(first())), again, lambda: self._why)
        streamed = ""
        try:
            async with self._settling(), aclosing(texts):
                async for text in texts:
                    delta = text if streamed else self._held.opening + text
                    streamed += delta
                    self._sent += len(delta)
                    self._write(delta, streamed)
        except NotAnAnswer:
            narration = replace(turn, answer=release.draft)
            if (await self._policy.off_loop(lambda: self._policy.check(narration))).blocking:
                self._sent = len(narration.answer)  # so that the rest is left out
            raise
        was_edited = release.attempts or release.outcome.replacement is not None
        await self._replace_last_step(self._output, release.released if was_edited else None)
        self._output[REPORT_KEY] = release.outcome.report

    def _started(self, step: Awaitable[Draft], *, is_retry: bool = False) -> asyncio.Future[Draft]:
        held = TappedContext(self._context, reacts=self._reacts, shows_prompt=not is_retry)
        self._held, self._sent, self._why = held, 0, None
        task = asyncio.ensure_future(step)
        task.add_done_callback(lambda _: held.texts.put_nowait(None))
        return task

    async def _texts(self, step: asyncio.Future[Draft]) -> AsyncGenerator[str, None]:
        """The answer as it comes. Closing this stops the model."""
        size = 0
        try:
            while (text := await self._held.texts.get()) is not None:
                size += len(text)
                yield text
            answer, self._why = step.result()
            yield answer[size:]  # all of it, where a ReActAgent's model left out "Answer:"
        finally:
            step.cancel()
            await asyncio.gather(step, return_exceptions=True)


def gate_for(agent: FunctionAgent | ReActAgent, policy: Policy, context: Context) -> AgentGate:
    """The gate for one step. Another parser's answer cannot be told from its thoughts in time."""
    is_stock = not isinstance(agent, ReActAgent) or type(agent.output_parser) is ReActOutputParser
    by_sentence = policy.release == "sentence" and agent.streaming and is_stock
    return (AgentSentenceGate if by_sentence else AgentGate)(agent, policy, context)
