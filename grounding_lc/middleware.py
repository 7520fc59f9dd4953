"""The middleware for `create_agent`."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Collection
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Annotated, Any, NotRequired, Unpack
from uuid import uuid4

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import (
    ExtendedModelResponse,
    OmitFromInput,
    PrivateStateAttr,
    ToolCallRequest,
)
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    BaseMessage,
    SystemMessage,
    ToolMessage,
)
from langchain_core.runnables import ensure_config
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.graph.message import push_message
from langgraph.types import Command

from grounding_core import Report
from grounding_core.report import Attempt
from grounding_core.runtime.chat_formats import Tool, read_tools
from grounding_core.runtime.conversation import Conversation, read_conversation
from grounding_core.runtime.policy import (
    QUESTION_TOOLS,
    REPORT_KEY,
    OnFail,
    Options,
    Outcome,
    Policy,
    as_attempt,
    note,
)
from grounding_core.runtime.tool_guard import ToolGuard
from grounding_core.text.model_output import answer_text
from grounding_core.turn import Turn
from grounding_lc.ambient import Lease
from grounding_lc.answers import Found, written_within
from grounding_lc.call import feedback_messages
from grounding_lc.errors import FabricationError, not_retried
from grounding_lc.evidence import holds_model_text, read_evidence
from grounding_lc.hiding import NO_STREAM_TAG, hidden, stream_handlers, tags_in
from grounding_lc.identity import model_name
from grounding_lc.lineage import first_draft, model_calls, steps_of
from grounding_lc.messages import MODEL_WRITTEN, read_messages, speaker
from grounding_lc.outputs import saved_form, with_note, with_report, without_text
from grounding_lc.replies import reply_of, words_of
from grounding_lc.runs import RETRY_TAG, Run, RunKind
from grounding_lc.tools import is_edited
from grounding_lc.turns import ends_in_outage, outage_turn, read_turn, without_stalling

_Request = ModelRequest[Any]
_Response = ModelResponse[Any]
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


class _BackToTools(Exception):
    """Asked to correct itself, the model chose to look something up first."""


class GroundingMiddleware(AgentMiddleware[GroundingState, Any, Any]):
    """Checks an agent's final answer against the tool results of all turns, and its prompt.

    The report is in the state and in the answer's `response_metadata`, as plain data:
    `report_of(result)` reads it. Rejected drafts and feedback enter neither history nor stream.
    Text that only accompanies a tool call is not checked.

    Args:
        on_fail: As for `guard`. A retry calls only the model again.
        max_retries: How often "retry" may ask again in one turn.
        question_tools: Tools that put a question to the user, whose calls are checked too.
        check_arguments: True, or the names of tools, to refuse a call whose ids, addresses, URLs
            or amounts come from nothing that the model was shown.
        max_refusals: How often in a row one tool is refused, before `FabricationError` is raised.
        **options: See `grounding_core.runtime.policy.Options`.
    """

    state_schema = GroundingState

    def __init__(
        self,
        *,
        on_fail: OnFail = "warn",
        max_retries: int = 3,
        question_tools: Collection[str] = QUESTION_TOOLS,
        check_arguments: bool | Collection[str] = False,
        max_refusals: int = 3,
        **options: Unpack[Options],
    ) -> None:
        super().__init__()
        self._policy = Policy(
            on_fail=on_fail,
            max_retries=max_retries,
            question_tools=question_tools,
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

    def wrap_model_call(
        self, request: _Request, handler: Callable[[_Request], _Response]
    ) -> ExtendedModelResponse[Any]:
        step = _Step(request, self._policy, self._lease)

        def redraft(report: Report) -> str:
            with hidden(ensure_config(), RETRY_TAG):
                return step.take(handler(step.retry_request(report)))

        try:
            with step.running():
                answer = step.take(handler(step.request))
            if outage := step.outage():
                return outage
            with not_retried():
                outcome = self._policy.settle(step.turn(answer), redraft, earlier=step.earlier)
            return step.answered(outcome)
        except _BackToTools:
            return step.unanswered(self._gate)

    async def awrap_model_call(
        self, request: _Request, handler: Callable[[_Request], Awaitable[_Response]]
    ) -> ExtendedModelResponse[Any]:
        step = _Step(request, self._policy, self._lease)

        async def redraft(report: Report) -> str:
            with hidden(ensure_config(), RETRY_TAG):
                return step.take(await handler(step.retry_request(report)))

        try:
            with step.running():
                answer = step.take(await handler(step.request))
            if outage := step.outage():
                return outage
            turn = await without_stalling(step.run, lambda: step.turn(answer))
            with not_retried():
                outcome = await self._policy.asettle(turn, redraft, earlier=step.earlier)
            return step.answered(outcome)
        except _BackToTools:
            if self._gate is None:
                return step.unanswered(None)
            return await asyncio.to_thread(step.unanswered, self._gate)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _ToolResult]
    ) -> _ToolResult:
        if refusal := _refusal(request):
            return refusal
        result = self._marked(request, handler(request))
        turn = self._direct_answer(request, result)
        with not_retried():
            return result if turn is None else _as_answer(result, self._policy.settle(turn))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_ToolResult]]
    ) -> _ToolResult:
        if refusal := _refusal(request):
            return refusal
        result = self._marked(request, await handler(request))
        turn = self._direct_answer(request, result)
        with not_retried():
            return result if turn is None else _as_answer(result, await self._policy.asettle(turn))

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


def _as_answer(result: Any, outcome: Outcome) -> Command[Any]:
    if outcome.replacement is not None:
        result = result.model_copy(update={"content": outcome.replacement})
    return Command(update={"messages": [result], REPORT_KEY: saved_form(outcome.report)})


class _Step:
    """One visit to the agent's model node, with its retries."""

    def __init__(self, request: _Request, policy: Policy, lease: Lease) -> None:
        policy.expect_drafter(model_name(request.model))
        self.request = _with_instructions(request, policy.instructions)
        self.policy = policy
        typed = (said.id for said in reversed(request.messages) if speaker(said) == "user")
        self._turn_id = next(typed, None)
        saved: Any = request.state.get("grounding_rejected") or {}
        attempts = saved.get("attempts", ()) if saved.get("turn") == self._turn_id else ()
        self.earlier = tuple(map(Attempt.model_validate, attempts))
        self._rejected = list(self.earlier)
        self.run = lease.current_run()
        self._response: _Response = ModelResponse([])
        self._config = ensure_config()

    @property
    def _reply(self) -> BaseMessage:
        replies = (said for said in self._response.result if isinstance(said, AIMessage))
        return next(replies, AIMessage(""))

    def running(self) -> AbstractContextManager[object]:
        return hidden(ensure_config()) if self.policy.holds_stream else nullcontext()

    def take(self, response: _Response) -> str:
        """Keep a response and give the text to check. Raises if the agent is not done yet."""
        self._response = response
        calls = getattr(self._reply, "tool_calls", ())
        if response.structured_response is not None:
            stated = answer_text(response.structured_response)
            return f"{self._reply.text}\n\n{stated}".strip() if calls else stated
        asked = [call["args"] for call in calls if call["name"] in self.policy.question_tools]
        if calls and not asked:
            raise _BackToTools
        return "\n\n".join(filter(None, [words_of(self._reply), *map(answer_text, asked)]))

    def _steps(self) -> list[Run]:
        run = self.run
        return [step for step in steps_of(run.owner) if run in step.lineage()] if run else []

    def outage(self) -> ExtendedModelResponse[Any] | None:
        """A notice that the model failed is the application's text: it goes out, as unchecked."""
        if self.run is None or not ends_in_outage(self._steps()):
            return None
        report = self.policy.checker.check_turn(outage_turn(self.run, str(self._reply.text)))
        self.policy.publish(report)
        return self.answered(Outcome(report))

    def turn(self, answer: str) -> Turn:
        if calls := model_calls(self._steps()):
            return read_turn(Found(answer, calls[-1:]), self.run, self.policy.instructions)
        return self._conversation().turn(answer)

    def _conversation(self) -> Conversation:
        instructions = self.policy.instructions
        if calls := model_calls(self._steps()):
            return read_evidence(first_draft(calls[-1]), instructions)
        # Another middleware answered from a cache, so only the request tells what was known.
        system = [self.request.system_message] if self.request.system_message else []
        messages = (said for _, said in read_messages([*system, *self.request.messages]))
        return read_conversation(messages, not_evidence=[instructions])

    def _refused(self, gate: ToolGuard) -> dict[str, Any]:
        made = [c for c in getattr(self._reply, "tool_calls", ()) if gate.covers(c["name"])]
        if not made:
            return {}
        names = {call["name"] for call in made}
        called = (tool for tool in self.request.tools if getattr(tool, "name", None) in names)
        tools, conversation = read_tools(map(convert_to_openai_tool, called)), self._conversation()
        refused = {}
        for call in made:
            description, schema = tools.get(call["name"], Tool())
            with not_retried():
                reason = gate.refusal(
                    call["name"], call["args"], conversation, schema=schema, description=description
                )
            if reason:
                refused[call["id"]] = {"arguments": call["args"], "reason": reason}
        return refused

    def retry_request(self, report: Report) -> _Request:
        self._rejected.append(as_attempt(report))
        messages: list[Any] = [*self.request.messages, *feedback_messages(self._reply, report)]
        return self.request.override(messages=messages)

    def unanswered(self, gate: ToolGuard | None) -> ExtendedModelResponse[Any]:
        attempts = [attempt.model_dump(mode="json") for attempt in self._rejected]
        rejected = {"turn": self._turn_id, "attempts": attempts} if attempts else None
        refused = {"grounding_refused": self._refused(gate)} if gate else {}
        return self._with(self._reply, grounding=None, grounding_rejected=rejected, **refused)

    def answered(self, outcome: Outcome) -> ExtendedModelResponse[Any]:
        reply, report = self._reply, outcome.report
        saved = without_text(report) if self._is_screened() else report
        if outcome.replacement is not None and self.policy.on_fail == "annotate":
            reply = with_note(reply, None, note(report))
            if reply.id:  # its tokens have streamed, so the message is not sent again
                self._stream_note(note(report), reply.id)
        elif outcome.replacement is not None:
            reply = AIMessage(outcome.replacement, id=reply.id, name=reply.name)
            self._response = ModelResponse([reply])
        # Messages are streamed and shown, so the rejected drafts are in the state's copy only.
        reply = with_report(reply, saved.model_copy(update={"attempts": ()}))
        return self._with(reply, grounding=saved_form(saved), grounding_rejected=None)

    def _is_hidden_from_outside(self) -> bool:
        """Whether an outer middleware keeps the reply from the stream, as PIIMiddleware does."""
        return NO_STREAM_TAG in tags_in(self._config) - set(self.run.tags if self.run else ())

    def _is_screened(self) -> bool:
        """Whether another middleware edits the reply, which a report that quotes it would undo."""
        written = [reply_of(call.output).text for call in model_calls(self._steps())]
        return self._is_hidden_from_outside() or bool(written and self._reply.text not in written)

    def _stream_note(self, text: str, message_id: str) -> None:
        if any(NO_STREAM_TAG in call.tags for call in model_calls(self._steps())[-1:]):
            return
        if any(map(_takes_protocol_events, stream_handlers(self._config))):
            push_message(AIMessage(text, id=str(uuid4())), state_key=None)
        else:
            push_message(AIMessageChunk(content=text, id=message_id), state_key=None)

    def _with(self, reply: BaseMessage, **update: object) -> ExtendedModelResponse[Any]:
        old = self._reply
        result = [reply if said is old else said for said in self._response.result]
        response = replace(self._response, result=result)
        return ExtendedModelResponse(response, Command(update=update))


def _takes_protocol_events(handler: BaseCallbackHandler) -> bool:
    """Such a stream, that of `stream_events(version="v3")`, drops chunks."""
    return type(handler).on_stream_event is not BaseCallbackHandler.on_stream_event


def _with_instructions(request: _Request, instructions: str) -> _Request:
    if not instructions:
        return request
    if request.system_message is None:
        return request.override(system_message=SystemMessage(instructions))
    return request.override(
        system_message=with_note(request.system_message, None, f"\n\n{instructions}")
    )
