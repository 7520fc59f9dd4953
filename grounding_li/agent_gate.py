"""Puts an agent's final answer through the policy, keeping drafts from its stream and memory."""

from __future__ import annotations

import copy
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any

from llama_index.core.agent.react.types import ObservationReasoningStep, ResponseReasoningStep
from llama_index.core.agent.workflow import (
    AgentInput,
    AgentOutput,
    AgentStream,
    FunctionAgent,
    ReActAgent,
)
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import BaseMemory
from llama_index.core.tools import BaseTool
from llama_index.core.workflow import Context, Event, StopEvent

from grounding_core.own_words import without_own_words
from grounding_core.report import Attempt, Report
from grounding_core.runtime.policy import REPORT_KEY, Outcome, Policy, as_attempt, note
from grounding_core.text.model_output import answer_text
from grounding_core.turn import Turn
from grounding_li import tracing
from grounding_li.agent_runs import HANDOFF, agent_answer, own_prompt, read_thread
from grounding_li.memory import History
from grounding_li.prompts import model_name
from grounding_li.runs import run_info, turn_or_error
from grounding_li.tracing import Step, StepKind

# Kept in the context's store as plain JSON, so that they survive `Context.to_dict()`.
_NOTES_KEY = "grounding_tool_notes_v1"
_ATTEMPTS_KEY = "grounding_attempts_v1"
_RESULTS_KEY = "current_tool_calls"


class HeldContext:
    """A workflow's context that can keep what the model writes from the event stream."""

    is_running = True

    def __init__(self, context: Context, *, holds: bool, shows_prompt: bool = True) -> None:
        self._context = context
        self._holds = holds
        self._shows_prompt = shows_prompt
        self._held: list[Event] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def write_event_to_stream(self, event: Event) -> None:
        """Write the event, or keep it until `release`."""
        if isinstance(event, AgentInput):
            if self._shows_prompt:
                self._context.write_event_to_stream(event)
        elif self._holds:
            self._held.append(event)
        else:
            self._context.write_event_to_stream(event)

    def release(self) -> None:
        """Write the events that were kept."""
        for event in self._held:
            self._context.write_event_to_stream(event)
        self._held.clear()


class _NotAnAnswer(Exception):
    """The model met the feedback with a tool call, which the agent's own loop must handle."""


Ask = Callable[[Any, HeldContext], Awaitable[AgentOutput]]


class AgentGate:
    """One step of an agent, on its way through the policy."""

    def __init__(self, agent: FunctionAgent | ReActAgent, policy: Policy, context: Context) -> None:
        self._agent = agent
        self._policy = policy
        self._context = context
        self._store = context.store
        self._held = HeldContext(context, holds=policy.holds_stream)
        self._reacts = isinstance(agent, ReActAgent)
        self._steps_key = getattr(agent, "reasoning_key" if self._reacts else "scratchpad_key")

    async def take_step(
        self, ask: Ask, prompt: list[ChatMessage], tools: Sequence[BaseTool], memory: BaseMemory
    ) -> AgentOutput:
        """The model's next tool calls, or its final answer once that is settled."""
        if not await self._store.get("num_iterations", default=0):
            await self._store.set(_ATTEMPTS_KEY, [])
        output = await ask(self._agent, self._held)
        if not _is_answer(output):
            await self._check_questions(output, prompt, tools, memory)
            return self._passed_on(output)
        saved = await self._store.get(_ATTEMPTS_KEY, default=[])
        earlier = [Attempt.model_validate(attempt) for attempt in saved]

        async def redraft(report: Report) -> str:
            nonlocal output
            saved.append(as_attempt(report).model_dump(mode="json"))
            output = await self._ask_again(ask, report.feedback())
            if not _is_answer(output):
                raise _NotAnAnswer
            return await self._text(output)

        turn = await self._turn(await self._text(output), prompt, tools, memory)
        async with self._settling():
            try:
                outcome = await self._policy.asettle(turn, redraft, earlier=earlier)
            except _NotAnAnswer:
                await self._store.set(_ATTEMPTS_KEY, saved)
                return self._passed_on(output)
        await self._replace_last_step(output, outcome.replacement)
        self._stream(output, outcome)
        return output

    async def check_direct(self, output: AgentOutput, memory: BaseMemory) -> None:
        """Settle, without a retry, the result of a `return_direct` tool."""
        results = await self._store.get(_RESULTS_KEY, default=[])
        direct = [result for result in results if result.return_direct]
        if direct and direct[-1].tool_name != HANDOFF:
            outcome = await self._settle_once(str(output), memory)
            await self._replace_last_step(output, outcome.replacement)
            output[REPORT_KEY] = outcome.report

    async def check_late(self, parse: Callable[[HeldContext], Awaitable[Any]]) -> Any:
        """Settle what the model writes after its steps: a structured or a forced answer."""
        results = list(await self._store.get(_RESULTS_KEY, default=[]))
        event = await parse(self._held)
        output = event.result if isinstance(event, StopEvent) else None
        if output is None or (REPORT_KEY in output and not output.structured_response):
            self._held.release()
            return event
        memory = await self._store.get("memory")
        draft, forced = str(output), REPORT_KEY not in output
        await self._store.set(_RESULTS_KEY, results)
        try:
            earlier = () if forced else output[REPORT_KEY].attempts[:-1]
            answer = without_own_words(agent_answer(output))
            outcome = await self._settle_once(answer, memory, earlier)
        except BaseException:
            await History(memory).areplace(draft, None if forced else draft)
            raise
        await self._store.set(_RESULTS_KEY, [])
        if (replacement := outcome.replacement) is not None:
            if self._policy.on_fail == "annotate":
                replacement = without_own_words(draft) + note(outcome.report)
            else:
                output.structured_response = None
            output.response = ChatMessage(role="assistant", content=replacement)
            await History(memory).areplace(draft, replacement)
        self._stream(output, outcome)
        return event

    async def _check_questions(
        self,
        output: AgentOutput,
        prompt: list[ChatMessage],
        tools: Sequence[BaseTool],
        memory: BaseMemory,
    ) -> None:
        """Settle, without a retry, what the agent puts to the user through a tool."""
        asked = [
            call.tool_kwargs
            for call in output.tool_calls
            if call.tool_name in self._policy.question_tools
        ]
        if asked:
            turn = await self._turn(answer_text(asked), prompt, tools, memory)
            async with self._settling():
                await self._policy.asettle(turn)

    def _passed_on(self, output: AgentOutput) -> AgentOutput:
        if output.tool_calls:
            self._held.release()
        return output

    async def _settle_once(
        self, answer: str, memory: BaseMemory, earlier: Sequence[Attempt] = ()
    ) -> Outcome:
        system = ChatMessage(role="system", content=self._agent.system_prompt)
        tools = await self._agent.get_tools(await self._store.get("user_msg_str", default=""))
        turn = await self._turn(answer, [system, *await memory.aget()], tools, memory)
        async with self._settling():
            return await self._policy.asettle(turn, earlier=earlier)

    @asynccontextmanager
    async def _settling(self) -> AsyncIterator[None]:
        try:
            with tracing.muted():
                yield
        except BaseException:
            # The context may be used again, and the next turn must not inherit the draft.
            await self._store.set(self._steps_key, [])
            await self._store.set(_RESULTS_KEY, [])
            raise

    async def _turn(
        self, answer: str, prompt: list[ChatMessage], tools: Sequence[BaseTool], memory: BaseMemory
    ) -> Turn:
        enclosing = (tracing.current_step() or Step(StepKind.AGENT)).lineage()
        run = next(
            (step for step in enclosing if step.kind is StepKind.AGENT), Step(StepKind.AGENT)
        )
        shown = sum(message.role != "system" for message in prompt)
        everything = [message for message in await memory.aget_all() if message.role != "system"]
        trimmed = everything[: max(len(everything) - shown, 0)]
        history = [*own_prompt(self._agent), *trimmed, *prompt]
        results = await self._store.get(_RESULTS_KEY, default=[])
        notes = dict(await self._store.get(_NOTES_KEY, default={}))

        def read() -> Turn:
            info = run_info(run, model_name(self._agent.llm))
            return read_thread(history, results, tools, run, notes).turn(answer, info)

        turn = turn_or_error(read, run, answer)
        await self._store.set(_NOTES_KEY, notes)
        return turn

    async def _text(self, output: AgentOutput) -> str:
        if self._reacts:  # the answer, without the thought before it
            return str((await self._store.get(self._steps_key))[-1].response)
        return str(output)

    async def _ask_again(self, ask: Ask, feedback: str) -> AgentOutput:
        """The model's next step after its draft and the feedback, which then leave no trace."""
        *before, draft = await self._store.get(self._steps_key)
        agent = copy.copy(self._agent)
        if isinstance(agent, FunctionAgent):
            agent.initial_tool_choice = None  # else the feedback would force the tool again
            asked: object = ChatMessage(role="user", content=feedback)
        else:
            asked = ObservationReasoningStep(observation=feedback)
        await self._store.set(self._steps_key, [*before, draft, asked])
        self._held = HeldContext(self._context, holds=True, shows_prompt=False)
        output = await ask(agent, self._held)
        after = await self._store.get(self._steps_key)
        await self._store.set(self._steps_key, [*before, *after[len(before) + 2 :]])
        return output

    async def _replace_last_step(self, output: AgentOutput, replacement: str | None) -> None:
        if replacement is None:
            return
        output.response = ChatMessage(role="assistant", content=replacement)
        *before, _ = await self._store.get(self._steps_key)
        last: Any = output.response
        if self._reacts:
            last = ResponseReasoningStep(thought="I can answer.", response=replacement)
            output.response = ChatMessage(role="assistant", content=last.get_content())
        await self._store.set(self._steps_key, [*before, last])

    def _stream(self, output: AgentOutput, outcome: Outcome) -> None:
        output[REPORT_KEY] = outcome.report
        if outcome.replacement is None:
            self._held.release()
        elif self._agent.streaming:
            delta = outcome.replacement if self._policy.holds_stream else note(outcome.report)
            name = self._agent.name
            event = AgentStream(delta=delta, response=str(output), current_agent_name=name)
            self._context.write_event_to_stream(event)


def _is_answer(output: AgentOutput) -> bool:
    return not output.tool_calls and not output.retry_messages
