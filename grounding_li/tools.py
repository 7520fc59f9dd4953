"""A tool that refuses invented arguments."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Collection
from typing import Any

from llama_index.core.agent.workflow import AgentWorkflow
from llama_index.core.async_utils import asyncio_run
from llama_index.core.tools import AsyncBaseTool, BaseTool, FunctionTool, ToolMetadata, ToolOutput
from llama_index.core.workflow import Context

from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.report import GroundingError
from grounding_core.runtime.conversation import NOT_RUN, Conversation
from grounding_core.runtime.tool_guard import ToolGuard
from grounding_li import tracing
from grounding_li.agent_threads import agent_run, running_thread


def guard_tool(
    tool: BaseTool | Callable[..., Any],
    *,
    workspace: Workspace | None = None,
    paths: Collection[str] | None = None,
    creates: Collection[str] | None = None,
    check_arguments: bool | None = None,
    max_refusals: int = 3,
) -> AsyncBaseTool:
    """The tool, refusing a call with an invented path, id, address or amount before it runs.

    The model gets an error result that names the nearest real values.

    Args:
        tool: A tool, or a function to make one of.
        workspace: Where its path arguments must exist.
        paths: The arguments that must exist. By default, those named like `path` or `file`.
        creates: The arguments that name something to be created, which are exempt. By default,
            those named like `output_path`, and those of a tool named like `write_file`.
        check_arguments: Whether its other values must come from the agent's conversation. By
            default they must unless there is a workspace.
        max_refusals: After this many refusals in a row, a guarded agent's run is ended.
    """
    if not callable(tool):
        raise TypeError(f"tool is {tool!r}; pass a LlamaIndex tool or a function")
    if not isinstance(tool, BaseTool):
        tool = FunctionTool.from_defaults(tool)
    guard = ToolGuard(
        workspace,
        paths=paths,
        creates=creates,
        check_arguments=check_arguments,
        max_refusals=max_refusals,
    )
    if guard.covers(tool.metadata.name or ""):
        tracing.install()
    return guarded_tool(tool, guard)


def guarded_tool(tool: BaseTool, guard: ToolGuard) -> AsyncBaseTool:
    """The tool behind a guard."""
    return (_GuardedFunctionTool if isinstance(tool, FunctionTool) else _GuardedTool)(tool, guard)


def gave_up(output: ToolOutput) -> GroundingError | None:
    """The error with which a guarded tool asks for the run to end. The agent swallows all."""
    error, is_refusal = output.exception, output.content.startswith(f"{output.tool_name} {NOT_RUN}")
    return error if isinstance(error, GroundingError) and is_refusal else None


class _GuardedTool(AsyncBaseTool):
    def __init__(self, tool: BaseTool, guard: ToolGuard) -> None:
        self.__wrapped__: Any = tool
        self._guard = guard
        self._name = tool.metadata.name or type(tool).__name__
        self._schema = tool.metadata.get_parameters_dict()
        self._parameters = list(self._schema.get("properties", ()))
        guard.require_arguments(self._name, self._parameters)

    def __getattr__(self, name: str) -> Any:
        if name == "__wrapped__":  # not set yet, as while being copied
            raise AttributeError(name)
        return getattr(self.__wrapped__, name)

    @property
    def metadata(self) -> ToolMetadata:
        metadata: ToolMetadata = self.__wrapped__.metadata
        return metadata

    def call(self, *args: Any, **kwargs: Any) -> ToolOutput:
        known = asyncio_run(self._conversation()) if self._guard.covers(self._name) else None
        output: ToolOutput = self._refusal(args, kwargs, known) or self.__wrapped__(*args, **kwargs)
        return output

    async def acall(self, *args: Any, **kwargs: Any) -> ToolOutput:
        known = await self._conversation() if self._guard.covers(self._name) else None
        if refusal := await asyncio.to_thread(self._refusal, args, kwargs, known):
            return refusal
        tool: BaseTool = self.__wrapped__
        if isinstance(tool, AsyncBaseTool):
            return await tool.acall(*args, **kwargs)
        return await asyncio.to_thread(tool, *args, **kwargs)

    async def _conversation(self) -> Conversation | None:
        if (agent := agent_run().instance) is None:
            return None
        context = Context.get_step_context()
        if isinstance(agent, AgentWorkflow):
            agent = agent.agents[await context.store.get("current_agent_name")]
        return await running_thread(agent, context)

    def _refusal(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], known: Conversation | None
    ) -> ToolOutput | None:
        arguments = dict(zip(self._parameters, args, strict=False)) | kwargs
        arguments.pop(getattr(self.__wrapped__, "ctx_param_name", ""), None)
        error, description = None, self.metadata.description
        try:
            text = self._guard.refusal(
                self._name, arguments, known, schema=self._schema, description=description
            )
        except GroundingError as raised:
            error, text = raised, f"{self._name} {NOT_RUN} Stop, and ask the user."
        if text is None:
            return None
        return ToolOutput(
            self._name, text, raw_input=arguments, raw_output=None, is_error=True, exception=error
        )


class _GuardedFunctionTool(_GuardedTool, FunctionTool):
    """An agent hands its context only to a FunctionTool."""

    @property
    def fn(self) -> Callable[..., Any]:
        return self.call

    @property
    def async_fn(self) -> Callable[..., Any]:
        return self.acall
