"""A copy of a FunctionAgent or ReActAgent whose final answers go through the policy."""

from __future__ import annotations

import copy
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Any, TypeVar

from llama_index.core.agent.workflow import (
    AgentInput,
    AgentOutput,
    FunctionAgent,
    ReActAgent,
    ToolCall,
)
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import BaseMemory
from llama_index.core.objects import ObjectRetriever
from llama_index.core.tools import AsyncBaseTool
from llama_index.core.workflow import Context, StopEvent, step

from grounding_core.runtime.policy import REPORT_KEY, Policy
from grounding_core.runtime.tool_guard import ToolGuard
from grounding_li.agent_events import HeldContext
from grounding_li.agent_gate import AgentGate
from grounding_li.agent_sentence_gate import gate_for
from grounding_li.tools import guarded_tool

Agent = TypeVar("Agent", bound=FunctionAgent | ReActAgent)


def guarded_agent(agent: Agent, policy: Policy, tools: ToolGuard | None) -> Agent:
    """A copy of the agent. It is still an agent, so it can be a member of an AgentWorkflow."""
    if getattr(agent, "_grounding_policy", None) is not None:
        raise ValueError(f"{agent.name} is already guarded; pass all options to one guard() call")
    agent_type: type = type(agent)
    # Made as unpickling would make it, since a subclass's constructor may take anything.
    guarded: Agent = object.__new__(_guarded_class(agent_type))
    guarded.__setstate__(copy.copy(agent).__getstate__())
    vars(guarded)["_grounding_policy"] = policy
    if tools:  # an AgentWorkflow reads these two fields, and not `get_tools`
        guarded.tools = [*_behind(tools, guarded.tools or ())]
        if guarded.tool_retriever is not None:
            guarded.tool_retriever = _GuardedRetriever(guarded.tool_retriever, tools)
    if isinstance(guarded, ReActAgent) and policy.instructions:
        # ReActAgent replaces the system message with its formatter's, which is a format string.
        addition = policy.instructions.replace("{", "{{").replace("}", "}}")
        header = f"{guarded.formatter.system_header}\n\n{addition}"
        guarded.formatter = guarded.formatter.model_copy(update={"system_header": header})
    return guarded


def _behind(guard: ToolGuard, tools: Iterable[Any]) -> list[Any]:
    return [guarded_tool(t, guard) if guard.covers(t.metadata.name) else t for t in tools]


class _GuardedRetriever(ObjectRetriever[Any]):
    def __init__(self, tools: ObjectRetriever[Any], guard: ToolGuard) -> None:
        self._tools, self._guard = tools, guard

    def retrieve(self, str_or_query_bundle: Any) -> list[Any]:
        return _behind(self._guard, self._tools.retrieve(str_or_query_bundle))

    async def aretrieve(self, str_or_query_bundle: Any) -> list[Any]:
        return _behind(self._guard, await self._tools.aretrieve(str_or_query_bundle))


def require_tools(agent: object, names: bool | Collection[str]) -> None:
    """Raise for a name that none of the agent's tools has, which would leave a tool unchecked."""
    if isinstance(names, bool) or getattr(agent, "tool_retriever", True):
        return
    known = [tool.metadata.name for tool in getattr(agent, "tools", None) or ()]
    for name in [names] if isinstance(names, str) else names:
        if name not in known:
            raise ValueError(f"check_arguments names {name!r}; the agent's tools are {known}")


@cache
def _guarded_class(base: Any) -> type:
    class Guarded(base):  # type: ignore[misc]
        async def take_step(
            self,
            ctx: Context,
            llm_input: list[ChatMessage],
            tools: Sequence[AsyncBaseTool],
            memory: BaseMemory,
        ) -> AgentOutput:
            policy = self._grounding_policy
            prompt = llm_input if isinstance(self, ReActAgent) else _instructed(llm_input, policy)

            async def ask(agent: Any, held: HeldContext) -> AgentOutput:
                output: AgentOutput = await base.take_step(agent, held, prompt, tools, memory)
                return output

            return await gate_for(self, policy, ctx).take_step(ask, llm_input, tools)

        async def finalize(self, ctx: Context, output: AgentOutput, memory: BaseMemory) -> Any:
            if REPORT_KEY not in output:
                await AgentGate(self, self._grounding_policy, ctx).check_direct(output)
            return await super().finalize(ctx, output, memory)

        @step
        async def parse_agent_output(
            self, ctx: Context, ev: AgentOutput
        ) -> StopEvent | AgentInput | ToolCall | None:
            gate = AgentGate(self, self._grounding_policy, ctx)
            result: StopEvent | AgentInput | ToolCall | None = await gate.check_late(
                lambda held: base.parse_agent_output(self, held, ev)
            )
            return result

    Guarded.__name__ = Guarded.__qualname__ = f"Guarded{base.__name__}"
    return Guarded


def _instructed(messages: list[ChatMessage], policy: Policy) -> list[ChatMessage]:
    if not policy.instructions:
        return messages
    if messages and messages[0].role == "system":
        text = f"{messages[0].content or ''}\n\n{policy.instructions}"
        return [ChatMessage(role="system", content=text), *messages[1:]]
    return [ChatMessage(role="system", content=policy.instructions), *messages]
