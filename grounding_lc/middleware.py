"""The middleware for `create_agent`."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection
from typing import Annotated, Any, NotRequired, Unpack
from uuid import uuid4

from langchain.agents.middleware import AgentMiddleware, AgentState
from langchain.agents.middleware.types import (
    ExtendedModelResponse,
    OmitFromInput,
    PrivateStateAttr,
    ToolCallRequest,
)
from langchain_core.messages import (
    ToolMessage,
)
from langchain_core.runnables import ensure_config
from langgraph.types import Command

from grounding_core import Report
from grounding_core.runtime.endings import Draft
from grounding_core.runtime.options import OnFail, Options, ReleaseUnit
from grounding_core.runtime.policy import QUESTION_TOOLS, REPORT_KEY, Outcome, Policy
from grounding_core.runtime.tool_guard import ToolGuard
from grounding_core.turn import Turn
from grounding_lc.agent_step import BackToTools, Request, Response, Step
from grounding_lc.ambient import Lease
from grounding_lc.answers import written_within
from grounding_lc.errors import FabricationError, not_retried
from grounding_lc.evidence import holds_model_text
from grounding_lc.hiding import hidden
from grounding_lc.lineage import model_calls, steps_of
from grounding_lc.messages import MODEL_WRITTEN
from grounding_lc.outputs import saved_form, without_text
from grounding_lc.runs import RETRY_TAG, RunKind
from grounding_lc.tap import AsyncTap, Tap
from grounding_lc.tools import is_edited
from grounding_lc.turns import read_turn, without_stalling

_ToolResult = ToolMessage | Command[Any]


class GroundingState(AgentState[Any]):
    """The agent's state, with entries of plain data.

    Attributes:
        grounding: The report on the latest answer.
        grounding_rejected: The drafts rejected so far, and the user's message that they answer,
            so that a retry through the tools stays bounded and each turn starts afresh.
        grounding_refused: By the id of each call that must not run, its arguments and the reason.
            They are judged when the model writes them, since an interrupt loses its prompt.
    """

    grounding: NotRequired[Annotated[dict[str, Any] | None, OmitFromInput]]
    grounding_rejected: NotRequired[Annotated[dict[str, Any] | None, PrivateStateAttr]]
    grounding_refused: NotRequired[Annotated[dict[str, Any], PrivateStateAttr]]


class GroundingMiddleware(AgentMiddleware[GroundingState, Any, Any]):
    """Checks an agent's final answer against the tool results of all turns, and its prompt.

    The report is in the state and in the answer's `response_metadata`, as plain data:
    `report_of(result)` reads it. Rejected drafts and feedback enter neither history nor stream.
    Text that only accompanies a tool call is not checked.

    Args:
        on_fail: As for `guard`. A retry calls only the model again.
        max_retries: How often "retry" may ask again in one turn.
        question_tools: Tools that put a question to the user, whose calls are checked too.
        release: "sentence" lets each sentence stream once it has passed; "answer" holds them all.
        check_arguments: True, or the names of tools, to refuse a call whose ids, addresses, URLs
            or amounts come from nothing that the model was shown.
        max_refusals: How often in a row one tool is refused, before `FabricationError` is raised.
        include_text: False keeps all text out of the report in the state and the message, as a
            middleware of your own that redacts after the model needs. `on_report` still gets it.
        **options: See `grounding_core.runtime.options.Options`.
    """

    state_schema = GroundingState

    def __init__(
        self,
        *,
        on_fail: OnFail = "warn",
        max_retries: int = 3,
        question_tools: Collection[str] = QUESTION_TOOLS,
        release: ReleaseUnit = "answer",
        check_arguments: bool | Collection[str] = False,
        max_refusals: int = 3,
        include_text: bool = True,
        **options: Unpack[Options],
    ) -> None:
        super().__init__()
        self._policy = Policy(
            on_fail=on_fail,
            max_retries=max_retries,
            question_tools=question_tools,
            release=release,
            fabrication_error=FabricationError,
            **options,
        )
        self._gate = (
            ToolGuard(
                self._policy.workspace,
                check_arguments=check_arguments,
                max_refusals=max_refusals,
                checker=self._policy.checker,
            )
            if check_arguments
            else None
        )
        self._lease = Lease()
        self._include_text = include_text

    def wrap_model_call(
        self, request: Request, handler: Callable[[Request], Response]
    ) -> ExtendedModelResponse[Any]:
        step = Step(request, self._policy, self._lease, Tap, self._include_text)

        def redraft(report: Report) -> Draft:
            with hidden(ensure_config(), RETRY_TAG):
                return step.take(handler(step.retry_request(report)))

        try:
            with step.running():
                step.take(handler(step.request))
            if outage := step.outage():
                self._policy.publish(outage)
                return step.answered(Outcome(outage))
            with step.ending():
                turn = step.turn()
                lane = step.lane_of(turn)
                while lane and step.is_text:
                    if not (again := lane.end()):
                        return step.released(lane, lane.release.close())
                    with step.running(RETRY_TAG):
                        turn = step.take(handler(step.request_with(again))).ending(turn)
                outcome = self._policy.settle(
                    turn, redraft, earlier=step.earlier, editable=step.is_text
                )
            return step.answered(outcome)
        except BackToTools:
            return step.unanswered(self._gate)

    async def awrap_model_call(
        self, request: Request, handler: Callable[[Request], Awaitable[Response]]
    ) -> ExtendedModelResponse[Any]:
        step = Step(request, self._policy, self._lease, AsyncTap, self._include_text)

        async def redraft(report: Report) -> Draft:
            with hidden(ensure_config(), RETRY_TAG):
                return step.take(await handler(step.retry_request(report)))

        try:
            with step.running():
                step.take(await handler(step.request))
            if outage := step.outage():
                await self._policy.apublish(outage)
                return step.answered(Outcome(outage))
            with step.ending():
                turn = await without_stalling(step.run, step.turn)
                lane = step.lane_of(turn)
                while lane and step.is_text:
                    if not (again := await lane.aend()):
                        return step.released(lane, await lane.release.aclose())
                    with step.running(RETRY_TAG):
                        turn = step.take(await handler(step.request_with(again))).ending(turn)
                outcome = await self._policy.asettle(
                    turn, redraft, earlier=step.earlier, editable=step.is_text
                )
            return step.answered(outcome)
        except BackToTools:
            if self._gate is None:
                return step.unanswered(None)
            return await self._policy.off_loop(lambda: step.unanswered(self._gate))

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _ToolResult]
    ) -> _ToolResult:
        if refusal := _refusal(request):
            return refusal
        result = self._marked(request, handler(request))
        turn = self._direct_answer(request, result)
        with not_retried():
            return result if turn is None else self._as_answer(result, self._policy.settle(turn))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_ToolResult]]
    ) -> _ToolResult:
        if refusal := _refusal(request):
            return refusal
        result = self._marked(request, await handler(request))
        turn = self._direct_answer(request, result)
        with not_retried():
            return (
                result
                if turn is None
                else self._as_answer(result, await self._policy.asettle(turn))
            )

    def _as_answer(self, result: Any, outcome: Outcome) -> Command[Any]:
        if outcome.replacement is not None:
            result = result.model_copy(update={"content": outcome.replacement})
        report = outcome.report if self._include_text else without_text(outcome.report)
        return Command(update={"messages": [result], REPORT_KEY: saved_form(report)})

    def _marked(self, request: ToolCallRequest, result: _ToolResult) -> _ToolResult:
        """Marks a sub-agent's answer, so that a checkpoint does not replay it as evidence."""
        run, call_id = self._lease.current_run(), request.tool_call["id"]
        steps = steps_of(run.owner if run else None)
        tools = (s for s in reversed(steps) if s.kind is RunKind.TOOL)
        tool = next((step for step in tools if step.details["call_id"] == call_id), None)
        if tool is None or not model_calls(steps_of(tool)):
            return result
        update = result.update if isinstance(result, Command) else {"messages": [result]}
        for said in update.get("messages", ()) if isinstance(update, dict) else ():
            if isinstance(said, ToolMessage) and said.tool_call_id == call_id:
                said.id = said.id or str(uuid4())
                if holds_model_text(said, tool):
                    said.response_metadata[REPORT_KEY] = dict(MODEL_WRITTEN)
        return result

    def _direct_answer(self, request: ToolCallRequest, result: _ToolResult) -> Turn | None:
        """The turn of a `return_direct` tool in which a model wrote the answer."""
        if not (request.tool and request.tool.return_direct and isinstance(result, ToolMessage)):
            return None
        run = self._lease.current_run()
        found = written_within(str(result.text), steps_of(run.owner if run else None))
        return read_turn(found, run, self._policy.instructions) if found else None


def _refusal(request: ToolCallRequest) -> ToolMessage | None:
    call, state = request.tool_call, request.state
    refused = (state.get("grounding_refused") or {}).get(call["id"])
    # HumanInTheLoopMiddleware, if it comes after this one, has yet to apply a person's edit.
    will_be_edited = call["id"] in (state.get("hitl_edited_tool_calls") or ())
    if refused is None or will_be_edited or is_edited(refused["arguments"], call["args"]):
        return None
    return ToolMessage(
        refused["reason"], name=call["name"], tool_call_id=call["id"], status="error"
    )
