"""Puts an agent's final answer through the policy, keeping drafts from its stream and memory."""

from __future__ import annotations

import copy
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any

from llama_index.core.agent.react.types import ObservationReasoningStep, ResponseReasoningStep
from llama_index.core.agent.workflow import (
    AgentOutput,
    AgentStream,
    FunctionAgent,
    ReActAgent,
)
from llama_index.core.llms import ChatMessage
from llama_index.core.tools import BaseTool
from llama_index.core.workflow import Context, StopEvent

from grounding_core.own_words import without_own_words
from grounding_core.report import Attempt, Report
from grounding_core.runtime.endings import Draft, crashed_turn, why_unfinished
from grounding_core.runtime.policy import REPORT_KEY, Outcome, Policy
from grounding_core.runtime.retries import RetryState
from grounding_core.text.model_output import answer_text
from grounding_core.turn import Turn
from grounding_li import tracing
from grounding_li.agent_events import HeldContext
from grounding_li.agent_runs import HANDOFF, agent_answer, note_no_calls
from grounding_li.agent_threads import RESULTS_KEY, agent_run, running_thread
from grounding_li.memory import History
from grounding_li.prompts import model_name
from grounding_li.runs import run_info
from grounding_li.tools import gave_up

# Kept in the context's store as plain JSON, so that it survives `Context.to_dict()`.
_REJECTED_KEY = "grounding_rejected_v1"


class NotAnAnswer(Exception):
    """The model called a tool or broke its format, which the agent's own loop must handle."""


Ask = Callable[[Any, HeldContext], Awaitable[AgentOutput]]


class AgentGate:
    """One step of an agent, on its way through the policy."""

    _output: AgentOutput
    _before: list[Any]

    def __init__(self, agent: FunctionAgent | ReActAgent, policy: Policy, context: Context) -> None:
        self._agent = agent
        self._policy = policy
        self._context = context
        self._store = context.store
        self._held = HeldContext(context, holds=policy.holds_stream)
        self._reacts = isinstance(agent, ReActAgent)
        self._steps_key = getattr(agent, "reasoning_key" if self._reacts else "scratchpad_key")
        self._prompt: list[ChatMessage] | None = None
        self._tools: Sequence[BaseTool] | None = None
        self._sent = 0

    async def take_step(
        self, ask: Ask, prompt: list[ChatMessage], tools: Sequence[BaseTool]
    ) -> AgentOutput:
        """The model's next tool calls, or its final answer once that is settled."""
        self._prompt, self._tools = prompt, tools
        results = await self._store.get(RESULTS_KEY, default=[])
        for result in results:
            if error := gave_up(result.tool_output):
                async with self._settling():
                    await self._policy.apublish(error.report)
                    raise error
        self._before = list(await self._store.get(self._steps_key, default=[]))
        is_new_turn = not await self._store.get("num_iterations", default=0)
        saved = None if is_new_turn else await self._store.get(_REJECTED_KEY, default=None)
        rejected = RetryState.load(saved)
        try:
            await self._answer(ask, rejected)
            if not results:
                report = self._output[REPORT_KEY]
                note_no_calls(agent_run(), report.question, report.answer)
        except NotAnAnswer:
            await self._check_questions()
            if self._output.tool_calls:
                self._held.release(self._sent)
        await self._store.set(_REJECTED_KEY, rejected.dump())
        return self._output

    async def _answer(self, ask: Ask, rejected: RetryState) -> None:
        async def redraft(report: Report) -> Draft:
            rejected.reject(report)
            self._held = HeldContext(self._context, holds=True, shows_prompt=False)
            return await self._ask_again(ask, report.answer, report.feedback())

        draft = await self._take(await ask(self._agent, self._held))
        turn = draft.ending(await self._turn(draft.text))
        async with self._settling():
            outcome = await self._policy.asettle(turn, redraft, earlier=rejected.attempts)
        await self._replace_last_step(self._output, outcome.replacement)
        self._stream(self._output, outcome)

    async def _take(self, output: AgentOutput) -> Draft:
        """Keep the model's step, and give its answer."""
        self._output = output
        if output.tool_calls or output.retry_messages:
            raise NotAnAnswer
        why = why_unfinished(output.raw, *self._held.last_chunks)
        if self._reacts:  # the answer, without the thought before it
            return Draft(str((await self._store.get(self._steps_key))[-1].response), why)
        return Draft(str(output), why)

    async def check_direct(self, output: AgentOutput) -> None:
        """Settle, without a retry, the result of a `return_direct` tool."""
        results = await self._store.get(RESULTS_KEY, default=[])
        direct = [result for result in results if result.return_direct]
        if direct and direct[-1].tool_name != HANDOFF:
            outcome = await self._settle_once(str(output))
            await self._replace_last_step(output, outcome.replacement)
            output[REPORT_KEY] = outcome.report

    async def check_late(self, parse: Callable[[HeldContext], Awaitable[Any]]) -> Any:
        """Settle what the model writes after its steps: a structured or a forced answer."""
        results = list(await self._store.get(RESULTS_KEY, default=[]))
        event = await parse(self._held)
        output = event.result if isinstance(event, StopEvent) else None
        if output is None or (REPORT_KEY in output and not output.structured_response):
            self._held.release()
            return event
        memory = await self._store.get("memory")
        draft, forced = str(output), REPORT_KEY not in output
        await self._store.set(RESULTS_KEY, results)
        try:
            earlier = () if forced else output[REPORT_KEY].attempts[:-1]
            answer = without_own_words(agent_answer(output))
            outcome = await self._settle_once(
                answer, earlier, editable=not output.structured_response
            )
        except BaseException:
            await History(memory).areplace(draft, None if forced else draft)
            raise
        await self._store.set(RESULTS_KEY, [])
        if (replacement := outcome.replacement) is not None:
            if outcome.suffix:
                replacement = without_own_words(draft) + outcome.suffix
            else:
                output.structured_response = None
            output.response = ChatMessage(role="assistant", content=replacement)
            await History(memory).areplace(draft, replacement)
        self._stream(output, outcome)
        return event

    async def _check_questions(self) -> None:
        """Settle, without a retry, what the agent puts to the user through a tool."""
        calls, tools = self._output.tool_calls, self._policy.question_tools
        if asked := [call.tool_kwargs for call in calls if call.tool_name in tools]:
            await self._settle_once(answer_text(asked), editable=False)

    async def _settle_once(
        self, answer: str, earlier: Sequence[Attempt] = (), *, editable: bool = True
    ) -> Outcome:
        turn = await self._turn(answer)
        async with self._settling():
            return await self._policy.asettle(turn, earlier=earlier, editable=editable)

    @asynccontextmanager
    async def _settling(self) -> AsyncIterator[None]:
        try:
            with tracing.muted():
                yield
        except NotAnAnswer:
            raise
        except BaseException:
            # The context may be used again, and the next turn must not inherit the draft.
            await self._store.set(self._steps_key, [])
            await self._store.set(RESULTS_KEY, [])
            raise

    async def _turn(self, answer: str) -> Turn:
        info = run_info(agent_run(), model_name(self._agent.llm))
        try:
            thread = await running_thread(self._agent, self._context, self._prompt, self._tools)
        except Exception as error:
            return crashed_turn("reading the run", error, answer, info)
        return thread.turn(answer, info)

    async def _ask_again(self, ask: Ask, draft: str, feedback: str) -> Draft:
        """The model's next step after its draft and the feedback, which then leave no trace."""
        agent = copy.copy(self._agent)
        if isinstance(agent, FunctionAgent):
            agent.initial_tool_choice = None  # else the feedback would force the tool again
            asked: object = ChatMessage(role="user", content=feedback)
        else:
            asked = ObservationReasoningStep(observation=feedback)
        await self._store.set(self._steps_key, [*self._before, self._as_step(draft), asked])
        output = await ask(agent, self._held)
        after = await self._store.get(self._steps_key)
        await self._store.set(self._steps_key, [*self._before, *after[len(self._before) + 2 :]])
        return await self._take(output)

    def _as_step(self, answer: str) -> Any:
        if self._reacts:
            return ResponseReasoningStep(thought="I can answer.", response=answer)
        return ChatMessage(role="assistant", content=answer)

    async def _replace_last_step(self, output: AgentOutput, replacement: str | None) -> None:
        if replacement is None:
            return
        *before, _ = await self._store.get(self._steps_key)
        last = self._as_step(replacement)
        output.response = last
        if self._reacts:
            output.response = ChatMessage(role="assistant", content=last.get_content())
        await self._store.set(self._steps_key, [*before, last])

    def _stream(self, output: AgentOutput, outcome: Outcome) -> None:
        output[REPORT_KEY] = outcome.report
        if outcome.replacement is None:
            self._held.release()
        elif self._agent.streaming:
            delta = outcome.replacement if self._policy.holds_stream else outcome.suffix
            self._write(delta, str(output))

    def _write(self, delta: str, so_far: str) -> None:
        event = AgentStream(delta=delta, response=so_far, current_agent_name=self._agent.name)
        self._context.write_event_to_stream(event)
