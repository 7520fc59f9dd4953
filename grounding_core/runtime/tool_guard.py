"""Refuses a tool call whose arguments are invented, before the tool does any work."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from grounding_core.checker import Checker
from grounding_core.checks.agent.arguments.check import KIND, documentation, rule_on_argument
from grounding_core.checks.agent.arguments.read import Argument, Holds, read_arguments
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.path_arguments import (
    Use,
    fixed_part,
    is_in_workspace,
    path_arguments,
)
from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.model import Claim, Status, ToolCall
from grounding_core.report import FabricationError, Report, UncheckedError
from grounding_core.runtime.conversation import NOT_RUN, Conversation
from grounding_core.text.messages import excerpt, with_nearest
from grounding_core.text.words import fold
from grounding_core.turn import Turn

logger = logging.getLogger("grounding")

Schema = Mapping[str, object]


class ToolGuard:
    """Checks a call's paths against a workspace, and its other values against the conversation.

    It keeps no state, so one guard serves any number of threads and runs.

    Args:
        paths: The arguments that must exist. By default, those named like `path` or `file`.
        creates: The arguments that name something to be created, which are exempt. By default,
            those named like `output_path`, and those of a tool named like `write_file`.
        check_arguments: Whether ids, addresses, URLs and amounts need a source, or the names of
            the tools whose arguments do. By default they do unless there is a workspace.
        max_refusals: How often in a row one tool's arguments are refused before the run is ended.
        checker: Its allow list, `block_on` and limits apply to arguments too.
    """

    def __init__(
        self,
        workspace: Workspace | None = None,
        *,
        paths: Collection[str] | None = None,
        creates: Collection[str] | None = None,
        check_arguments: bool | Collection[str] | None = None,
        max_refusals: int = 3,
        checker: Checker | None = None,
    ) -> None:
        if workspace is not None and not isinstance(workspace, Workspace):
            raise TypeError(f"workspace is {workspace!r}; pass Workspace(path)")
        if max_refusals < 0:
            raise ValueError(f"max_refusals is {max_refusals}; pass 0 or more")
        self.workspace = workspace
        self.paths = (paths,) if isinstance(paths, str) else paths
        self.creates = (creates,) if isinstance(creates, str) else creates
        tools = workspace is None if check_arguments is None else check_arguments
        self._tools = (tools,) if isinstance(tools, str) else tools
        if not isinstance(self._tools, bool) and not (
            isinstance(self._tools, Collection) and all(isinstance(n, str) for n in self._tools)
        ):
            raise TypeError(f"check_arguments is {tools!r}; pass True, False or tools' names")
        self.max_refusals = max_refusals
        self._checker = checker or Checker()

    def covers(self, tool_name: str) -> bool:
        """Whether a tool's arguments are held against the conversation."""
        return self._tools if isinstance(self._tools, bool) else tool_name in self._tools

    def require_arguments(self, tool_name: str, names: Collection[str]) -> None:
        """Raise if `paths` or `creates` names an argument that the tool does not have."""
        for name in (*(self.paths or ()), *(self.creates or ())):
            if name not in names:
                raise ValueError(
                    f"{tool_name} has no argument {name!r}; its arguments are {', '.join(names)}"
                )

    def refusal(
        self,
        tool_name: str,
        arguments: Mapping[str, object],
        conversation: Conversation | None = None,
        *,
        schema: Schema | None = None,
        description: str | None = None,
    ) -> str | None:
        """What to tell the model in place of the tool's result; None to let the call run.

        Args:
            conversation: All that came before the call.
            schema: The JSON Schema of the tool's arguments.

        Raises:
            FabricationError: The tool was refused `max_refusals` times in a row already.
            UncheckedError: The conversation is past the checker's limits.
        """
        left = self.max_refusals - (conversation.refused.count(tool_name) if conversation else 0)
        missing = self._missing_paths(tool_name, arguments)
        if missing and (left > 0 or not (conversation and self.covers(tool_name))):
            return f"{tool_name} {NOT_RUN} {' '.join(missing)}"
        if not self.covers(tool_name):
            return None
        if conversation is None or conversation.sources is None:
            logger.warning("%s ran unchecked: no conversation was captured", tool_name)
            return None
        report = check_calls(
            [ToolCall(name=tool_name, arguments=dict(arguments), description=description)],
            conversation.turn(""),
            schemas={tool_name: schema or {}},
            exempt=self.creates or (),
            workspace=self.workspace,
            checker=self._checker,
        )
        if report.failure:
            raise UncheckedError(report)
        if report.passed and not missing:
            return None
        if left <= 0:
            raise FabricationError(report)
        problems = " ".join(dict.fromkeys(claim.message for claim in report.blocking[:10]))
        advice = "Use a value that you were given, look it up, or ask the user."
        return (
            f"{tool_name} {NOT_RUN} {problems} {advice if left > 1 else 'Stop, and ask the user.'}"
        )

    def _missing_paths(self, tool_name: str, arguments: Mapping[str, object]) -> list[str]:
        if (workspace := self.workspace) is None:
            return []
        return [
            _not_in_workspace(path, workspace)
            for _, path, use in path_arguments(tool_name, arguments, self.paths, self.creates)
            if use is not Use.CREATES and not is_in_workspace(path, workspace)
        ]


def check_calls(
    calls: Iterable[ToolCall],
    turn: Turn,
    *,
    schemas: Mapping[str, Schema] | None = None,
    exempt: Collection[str] = (),
    workspace: Workspace | None = None,
    checker: Checker | None = None,
) -> Report:
    """Check the arguments of calls that have not run yet. The turn's answer is not read.

    `report.answer` has a line for each value that needs a source.
    """
    checker = checker or Checker()
    wanted = [(call, (schemas or {}).get(call.name)) for call in calls]
    sources = [
        *(turn.sources or ()),
        *filter(lambda s: s.text.strip(), (documentation(*w) for w in wanted)),
    ]
    # With no check on, the checker only applies its limits.
    report = replace(checker, only=(), extra_checks=(), citation_policy=False).check_turn(
        replace(turn, answer="-", sources=None if turn.sources is None else sources), workspace
    )
    text, claims = "", []
    if not report.failure and KIND not in checker.disable:
        evidence = EvidenceIndex(report.sources, question=turn.question, history=turn.history)
        for call, schema in wanted:
            for argument in dict.fromkeys(read_arguments(call, schema, exempt)):
                text += f"{call.name} {argument.name}: "
                claim = rule_on_argument(
                    argument, evidence, len(text), all_calls_seen=turn.all_calls_seen
                )
                claims.append(_settled(claim, argument, workspace, checker))
                text += f"{argument.value}\n"
    return report.model_copy(update={"answer": text, "skipped": ()}).with_claims(claims)


def _settled(
    claim: Claim, argument: Argument, workspace: Workspace | None, checker: Checker
) -> Claim:
    """The claim, unless the allow list or the workspace knows better."""
    value = argument.value
    if any(
        fold(e) == fold(value) if isinstance(e, str) else e.fullmatch(value) for e in checker.allow
    ):
        ruling = Status.SUPPORTED, "allowed", f"{excerpt(value)} is on the allow list."
    elif workspace is None or argument.holds is not Holds.PATH:
        return claim
    elif is_in_workspace(value, workspace):
        ruling = Status.SUPPORTED, "argument_given", f"{excerpt(value)} is in the workspace."
    else:
        ruling = Status.FABRICATED, "argument_not_given", _not_in_workspace(value, workspace)
    update = dict(zip(("status", "code", "message"), ruling, strict=True))
    return claim.model_copy(update={**update, "softened_by": None})


def _not_in_workspace(path: str, workspace: Workspace) -> str:
    suggestions = workspace.nearest(fixed_part(path))
    return with_nearest(f"{excerpt(path)} does not exist in the workspace", suggestions)
