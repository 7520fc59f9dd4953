"""`guard_tool`: refuses a call whose path does not exist, before the tool does any work."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Collection, Mapping
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langchain_core.tools import tool as as_tool

from grounding_core import Workspace
from grounding_core.runtime.tool_guard import ToolGuard


def guard_tool(
    tool: BaseTool | Callable[..., Any],
    *,
    workspace: Workspace,
    paths: Collection[str] | None = None,
    creates: Collection[str] | None = None,
) -> BaseTool:
    """A copy of a tool that refuses a call whose path argument does not exist.

    The model gets an error message with the nearest real paths, and the tool does not run.

    Args:
        paths: The arguments that must exist. By default, those named like `path` or `file`.
        creates: The arguments that name a file to be created, which are exempt. By default,
            those named like `output_path`, and those of a tool named like `write_file`.
    """
    if not isinstance(tool, BaseTool):
        if not callable(tool):
            raise TypeError(f"tool is {tool!r}; pass a BaseTool or a function")
        tool = as_tool(tool)
    gate = ToolGuard(workspace, paths=paths, creates=creates)
    gate.require_arguments(tool.name, list(tool.args))
    # A subclass keeps what agents read from a tool's class: its schema and injected arguments.
    gated = _gated(type(tool), gate)
    guarded = gated.__new__(gated)
    guarded.__setstate__(tool.model_copy().__getstate__())
    return guarded


def _gated(base: Any, gate: ToolGuard) -> type[BaseTool]:
    class Gated(base):  # type: ignore[misc]
        def run(self, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
            arguments = _arguments(self, tool_input)
            if refusal := gate.refusal(self.name, arguments):
                return _refusing(self, refusal).run(arguments, *args, **kwargs)
            return super().run(tool_input, *args, **kwargs)

        async def arun(self, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
            arguments = _arguments(self, tool_input)
            if refusal := await asyncio.to_thread(gate.refusal, self.name, arguments):
                return await _refusing(self, refusal).arun(arguments, *args, **kwargs)
            return await super().arun(tool_input, *args, **kwargs)

    return Gated


def _arguments(tool: BaseTool, tool_input: object) -> dict[str, Any]:
    """The arguments that the model gave, without those that the agent injected."""
    names = tool.args
    if not isinstance(tool_input, Mapping):
        return {next(iter(names), "input"): tool_input}
    return {name: value for name, value in tool_input.items() if name in names or not names}


def _refusing(tool: BaseTool, refusal: str) -> BaseTool:
    """A stand-in that fails as a tool does, so that callbacks and the model both see the call."""

    def refuse(**_: Any) -> None:
        raise ToolException(refusal)

    return StructuredTool(
        name=tool.name,
        description=tool.description,
        func=refuse,
        args_schema={"type": "object", "properties": {}},
        handle_tool_error=True,
    )
