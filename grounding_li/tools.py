"""A tool that refuses a path which does not exist."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Collection
from typing import Any

from llama_index.core.tools import AsyncBaseTool, BaseTool, FunctionTool, ToolMetadata, ToolOutput

from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.runtime.tool_guard import ToolGuard


def guard_tool(
    tool: BaseTool | Callable[..., Any],
    *,
    workspace: Workspace,
    paths: Collection[str] | None = None,
    creates: Collection[str] | None = None,
) -> AsyncBaseTool:
    """The tool, refusing a call whose path argument does not exist before it does any work.

    The model gets an error result that names the nearest real paths.

    Args:
        tool: A tool, or a function to make one of.
        paths: The arguments that must exist. By default, those named like `path` or `file`.
        creates: The arguments that name something to be created, which are exempt. By default,
            those named like `output_path`, and those of a tool named like `write_file`.
    """
    if not callable(tool):
        raise TypeError(f"tool is {tool!r}; pass a LlamaIndex tool or a function")
    if not isinstance(tool, BaseTool):
        tool = FunctionTool.from_defaults(tool)
    guarded = _GuardedFunctionTool if isinstance(tool, FunctionTool) else _GuardedTool
    return guarded(tool, ToolGuard(workspace, paths=paths, creates=creates))


class _GuardedTool(AsyncBaseTool):
    def __init__(self, tool: BaseTool, guard: ToolGuard) -> None:
        self._tool: Any = tool
        self._guard = guard
        self._name = tool.metadata.name or type(tool).__name__
        self._parameters = list(tool.metadata.get_parameters_dict().get("properties", ()))
        guard.require_arguments(self._name, self._parameters)

    def __getattr__(self, name: str) -> Any:
        if name == "_tool":  # not set yet, as while being copied
            raise AttributeError(name)
        return getattr(self._tool, name)

    @property
    def metadata(self) -> ToolMetadata:
        metadata: ToolMetadata = self._tool.metadata
        return metadata

    def call(self, *args: Any, **kwargs: Any) -> ToolOutput:
        output: ToolOutput = self._refusal(args, kwargs) or self._tool(*args, **kwargs)
        return output

    async def acall(self, *args: Any, **kwargs: Any) -> ToolOutput:
        if not isinstance(self._tool, AsyncBaseTool):
            return await asyncio.to_thread(self.call, *args, **kwargs)
        refusal = await asyncio.to_thread(self._refusal, args, kwargs)
        return refusal or await self._tool.acall(*args, **kwargs)

    def _refusal(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> ToolOutput | None:
        arguments = dict(zip(self._parameters, args, strict=False)) | kwargs
        arguments.pop(getattr(self._tool, "ctx_param_name", ""), None)
        refusal = self._guard.refusal(self._name, arguments)
        if refusal is None:
            return None
        return ToolOutput(self._name, refusal, raw_input=arguments, raw_output=None, is_error=True)


class _GuardedFunctionTool(_GuardedTool, FunctionTool):
    """An agent hands its context only to a FunctionTool."""

    @property
    def fn(self) -> Callable[..., Any]:
        return self.call

    @property
    def async_fn(self) -> Callable[..., Any]:
        return self.acall
