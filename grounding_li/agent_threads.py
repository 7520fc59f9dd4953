"""The conversation of an agent that is running, from its workflow's context."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from llama_index.core.llms import ChatMessage
from llama_index.core.tools import BaseTool
from llama_index.core.workflow import Context

from grounding_core.runtime.concurrency import off_loop
from grounding_core.runtime.conversation import Conversation
from grounding_li import tracing
from grounding_li.agent_runs import own_prompt, read_thread
from grounding_li.tracing import Step, StepKind

RESULTS_KEY = "current_tool_calls"
# Kept in the context's store as plain JSON, so that they survive `Context.to_dict()`.
_NOTES_KEY = "grounding_tool_notes_v1"


def agent_run() -> Step:
    """The run of the innermost agent that is running here."""
    enclosing = (tracing.current_step() or Step(StepKind.AGENT)).lineage()
    return next((step for step in enclosing if step.kind is StepKind.AGENT), Step(StepKind.AGENT))


async def running_thread(
    agent: Any,
    context: Context,
    prompt: Sequence[ChatMessage] | None = None,
    tools: Sequence[BaseTool] | None = None,
) -> Conversation:
    """All that the agent knows, with what its memory has trimmed from the prompt."""
    store, run = context.store, agent_run()
    memory = await store.get("memory", default=None)
    saved = await memory.aget_all() if memory else []
    if prompt is None:
        remembered = await memory.aget() if memory else []
        prompt = [ChatMessage(role="system", content=agent.system_prompt), *remembered]
    if tools is None:
        tools = await agent.get_tools(await store.get("user_msg_str", default=""))
    shown = sum(message.role != "system" for message in prompt)
    everything = [message for message in saved if message.role != "system"]
    history = [*own_prompt(agent), *everything[: max(len(everything) - shown, 0)], *prompt]
    if not any(message.role == "user" for message in history):  # a context restored without memory
        history.append(ChatMessage(await store.get("user_msg_str", default="")))
    results = list(await store.get(RESULTS_KEY, default=[]))
    notes = dict(await store.get(_NOTES_KEY, default={}))
    conversation = await off_loop(lambda: read_thread(history, results, tools, run, notes))
    await store.set(_NOTES_KEY, notes)
    return conversation
