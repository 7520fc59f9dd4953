"""`guard_tool`: refuses a call whose arguments are invented, before the tool does any work."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Collection, Mapping
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langchain_core.tools import tool as as_tool
from langchain_core.utils.function_calling import convert_to_openai_tool

from grounding_core import Workspace
from grounding_core.runtime.chat_formats import Tool, read_tools
from grounding_core.runtime.tool_guard import ToolGuard
from grounding_lc.ambient import watch_tool
from grounding_lc.errors import not_retried
from grounding_lc.evidence import read_evidence
from grounding_lc.replies import reply_of
from grounding_lc.runs import Run
from grounding_lc.shown import Prompt


def guard_tool(
    tool: BaseTool | Callable[..., Any],
    *,
    workspace: Workspace | None = None,
    paths: Collection[str] | None = None,
    creates: Collection[str] | None = None,
    check_arguments: bool | None = None,
    max_refusals: int = 3,
) -> BaseTool:
    """A copy of a tool that refuses a call with an invented argument.

    The model gets an error message with the nearest real values, and the tool does not run.

    Args:
        workspace: The paths in a call must exist in it.
        paths: The arguments that must exist. By default, those named like `path` or `file`.
        creates: The arguments that name a file to be created, which are exempt. By default,
            those named like `output_path`, and those of a tool named like `write_file`.
        check_arguments: Whether ids, addresses, URLs and amounts must come from what the model
            was shown. By default they must, unless there is a workspace.
        max_refusals: How often in a row a call is refused so, before `FabricationError` is raised.
    """
    if not isinstance(tool, BaseTool):
        if not callable(tool):
            raise TypeError(f"tool is {tool!r}; pass a BaseTool or a function")
        tool = as_tool(tool)
    gate = ToolGuard(
        workspace,
        paths=paths,
        creates=creates,
        check_arguments=check_arguments,
        max_refusals=max_refusals,
    )
    gate.require_arguments(tool.name, list(tool.args))
    # A subclass keeps what agents read from a tool's class: its schema and injected arguments.
    gated = _gated(type(tool), _Gate(tool, gate))
    guarded = gated.__new__(gated)
    guarded.__setstate__(tool.model_copy().__getstate__())
    return guarded


def is_edited(written: Mapping[str, Any], given: Mapping[str, Any]) -> bool:
    """Whether someone changed the arguments that a model wrote, and so answers for them."""
    return any(given.get(name) != value for name, value in written.items())


class _Gate:
    """Finds what the model knew when it called a tool, and asks the guard."""

    def __init__(self, tool: BaseTool, guard: ToolGuard) -> None:
        self._name, self._guard = tool.name, guard
        self._watch = watch_tool(tool.name) if guard.covers(tool.name) else None
        self._told = (
            read_tools([convert_to_openai_tool(tool)])[tool.name] if self._watch else Tool()
        )

    def refusal(self, arguments: Mapping[str, Any], options: Mapping[str, Any]) -> str | None:
        call_id = options.get("tool_call_id")
        call = self._watch and self._watch.asking_call(options.get("callbacks"), call_id, arguments)
        if not call:
            return self._guard.refusal(self._name, arguments)
        with not_retried():
            return self._guard.refusal(
                self._name,
                _written_by(call, call_id, arguments),
                read_evidence(call),
                schema=self._told.schema,
                description=self._told.description,
            )


def _written_by(call: Run, call_id: str | None, arguments: Mapping[str, Any]) -> Mapping[str, Any]:
    """The arguments that a model wrote, and not a person or the application."""
    reply = reply_of(call.output)
    made = getattr(reply, "tool_calls", ())
    if call_id is not None:
        written = next(each["args"] for each in made if each["id"] == call_id)
        known = {name: value for name, value in written.items() if name in arguments}
        return {} if is_edited(known, arguments) else known
    said = Prompt(f"{reply.text}\n{made}")
    return {name: value for name, value in arguments.items() if str(value) in said}


def _gated(base: Any, gate: _Gate) -> type[BaseTool]:
    class Gated(base):  # type: ignore[misc]
        def run(self, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
            arguments = _arguments(self, tool_input)
            if refusal := gate.refusal(arguments, kwargs):
                return _refusing(self, refusal).run(arguments, *args, **kwargs)
            return super().run(tool_input, *args, **kwargs)

        async def arun(self, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
            arguments = _arguments(self, tool_input)
            if refusal := await asyncio.to_thread(gate.refusal, arguments, kwargs):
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
