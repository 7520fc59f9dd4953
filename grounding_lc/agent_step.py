"""One visit to an agent's model node: its drafts, its stream, and what it leaves in the state."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import Any
from uuid import uuid4

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain.agents.middleware.types import (
    ExtendedModelResponse,
)
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    BaseMessage,
    SystemMessage,
)
from langchain_core.runnables import ensure_config
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.graph.message import push_message
from langgraph.types import Command

from grounding_core import GroundingError, Report
from grounding_core.report import Attempt
from grounding_core.runtime.chat_formats import Tool, read_tools
from grounding_core.runtime.conversation import Conversation, read_conversation
from grounding_core.runtime.endings import Draft
from grounding_core.runtime.policy import REPORT_KEY, Outcome, Policy, note
from grounding_core.runtime.retries import RetryState
from grounding_core.runtime.tool_guard import ToolGuard
from grounding_core.text.model_output import answer_text
from grounding_core.turn import Turn
from grounding_lc.ambient import Lease
from grounding_lc.answers import Found
from grounding_lc.call import draft_text, feedback_messages
from grounding_lc.errors import not_retried
from grounding_lc.evidence import read_evidence
from grounding_lc.hiding import NO_STREAM_TAG, hidden, stream_handlers, tags_in
from grounding_lc.identity import model_name
from grounding_lc.lanes import Lane
from grounding_lc.lineage import first_draft, model_calls, steps_of
from grounding_lc.messages import read_messages, speaker
from grounding_lc.outputs import (
    saved_form,
    with_answer,
    with_note,
    with_report,
    without_drafts,
    without_text,
)
from grounding_lc.replies import as_finished, reply_of, unfinished, words_of
from grounding_lc.runs import Run, fields_of
from grounding_lc.tap import StopModel, Tap
from grounding_lc.turns import ends_in_outage, outage_turn, read_turn

Request = ModelRequest[Any]
Response = ModelResponse[Any]


class BackToTools(Exception):
    """The model's reply is no answer: it wants tools to run first."""


class Step:
    """Asks the model, and shapes what the agent gets."""

    def __init__(
        self, request: Request, policy: Policy, lease: Lease, tap: type[Tap], include_text: bool
    ) -> None:
        self._include_text = include_text
        policy.expect_drafter(model_name(request.model))
        self.request = _with_instructions(request, policy.instructions)
        self.policy = policy
        typed = (said.id for said in reversed(request.messages) if speaker(said) == "user")
        saved: Any = request.state.get("grounding_rejected")
        self._rejected = RetryState.load(saved, next(typed, None))
        self._earlier = tuple(self._rejected.attempts)
        self.run = lease.current_run()
        self._response: Response = ModelResponse([])
        self._answer = ""
        self._config = config = ensure_config()
        is_watched = stream_handlers(config) and NO_STREAM_TAG not in tags_in(config)
        self._tap = None
        if policy.release == "sentence" and is_watched and request.response_format is None:
            self._tap = tap(policy, config, self._earlier, has_tools=bool(request.tools))

    @property
    def _lane(self) -> Lane | None:
        return self._tap.lane if self._tap else None

    @property
    def earlier(self) -> Sequence[Attempt]:
        """The drafts of this turn that were rejected already."""
        return self._lane.release.attempts if self._lane else self._earlier

    @property
    def is_text(self) -> bool:
        """Whether the answer is the reply's text, which another can replace."""
        return self._response.structured_response is None and self._answer == words_of(self._reply)

    @property
    def _reply(self) -> BaseMessage:
        replies = (said for said in self._response.result if isinstance(said, AIMessage))
        return next(replies, AIMessage(""))

    @contextmanager
    def running(self, *tags: str) -> Iterator[None]:
        """The block in which the model is asked. It ends early if the answer has failed."""
        self._response, self._answer = ModelResponse([]), ""
        # Untagged, so that the tag on a call tells of another middleware that screens it.
        hiding = hidden(self._config, *tags, tap=self._tap, tagged=False)
        with (
            self.ending(),
            suppress(StopModel),
            hiding if self.policy.holds_stream else nullcontext(),
        ):
            yield
        if (lane := self._lane) and tags and self._response.result:
            lane.unfinished = unfinished(self._reply)
            if not lane.written:  # this time the model did not stream
                lane.feed(str(self._reply.text))

    @contextmanager
    def ending(self) -> Iterator[None]:
        """A block whose errors end the run, and the reply that is streaming."""
        try:
            with not_retried():
                yield
        except BackToTools:
            raise
        except BaseException as error:
            if self._lane:
                self._lane.abandon(error)
            raise

    def take(self, response: Response) -> Draft:
        """Keep a response and give the text to check. Raises if the agent is not done yet."""
        self._response = response
        calls = getattr(self._reply, "tool_calls", ())
        asked = [call["args"] for call in calls if call["name"] in self.policy.question_tools]
        if response.structured_response is not None:
            stated = answer_text(response.structured_response)
            self._answer = f"{self._reply.text}\n\n{stated}".strip() if calls else stated
        elif calls and not asked:
            raise BackToTools
        else:
            said = [words_of(self._reply), *map(answer_text, asked)]
            self._answer = "\n\n".join(filter(None, said))
        return Draft(self._answer, unfinished(self._reply))

    def lane_of(self, turn: Turn) -> Lane | None:
        """The lane in which the answer has been streaming, if it has."""
        lane = self._lane
        return lane if lane and (not self._response.result or lane.carries(turn)) else None

    def _steps(self) -> list[Run]:
        run = self.run
        return [step for step in steps_of(run.owner) if run in step.lineage()] if run else []

    def outage(self) -> Report | None:
        """A notice that the model failed is the application's text: it goes out, as unchecked."""
        if self.run is None or not self._response.result or not ends_in_outage(self._steps()):
            return None
        return self.policy.checker.check_turn(outage_turn(self.run, self._answer))

    def turn(self) -> Turn:
        """The first draft and its evidence."""
        if calls := model_calls(self._steps()):
            return read_turn(Found(self._answer, calls[-1:]), self.run, self.policy.instructions)
        return as_finished(self._conversation().turn(self._answer), self._reply)

    def _conversation(self) -> Conversation:
        instructions = self.policy.instructions
        if calls := [self._lane.call] if self._lane else model_calls(self._steps()):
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
            try:
                with not_retried():
                    reason = gate.refusal(
                        call["name"],
                        call["args"],
                        conversation,
                        schema=schema,
                        description=description,
                    )
            except GroundingError as error:
                self.policy.publish(error.report)
                raise
            if reason:
                refused[call["id"]] = {"arguments": call["args"], "reason": reason}
        return refused

    def retry_request(self, report: Report) -> Request:
        """The request that asks for a rejected answer again."""
        self._rejected.reject(report)
        return self.request_with(
            feedback_messages(draft_text(self._reply, report), report.feedback())
        )

    def request_with(self, added: Sequence[Any]) -> Request:
        """The first request, with more messages."""
        return self.request.override(messages=[*self.request.messages, *added])

    def unanswered(self, gate: ToolGuard | None) -> ExtendedModelResponse[Any]:
        """The model's call to tools."""
        refused = {"grounding_refused": self._refused(gate)} if gate else {}
        reply = self._reply
        if (lane := self._lane) and len(lane.release.attempts) > len(self._earlier):
            self._rejected.attempts = lane.release.attempts
            lane.last(lane.sound_rest() or "")
            reply = with_answer(reply, None, lane.release.released)
            reply.id = lane.message_id
        else:
            self._end_lane(reply)
        return self._with(
            reply, grounding=None, grounding_rejected=self._rejected.dump(), **refused
        )

    def released(self, lane: Lane, rest: str) -> ExtendedModelResponse[Any]:
        """The answer that went out sentence by sentence, just as the user got it."""
        reply, report = self._reply, self._shareable(lane.release.outcome.report)
        if reply.text != lane.release.released:
            reply = with_answer(reply, None, lane.release.released)
        lane.last(rest, **{REPORT_KEY: saved_form(without_drafts(report))})
        return self._with_report(reply.model_copy(update={"id": lane.message_id}), report)

    def answered(self, outcome: Outcome) -> ExtendedModelResponse[Any]:
        """The answer that was held whole, or not at all."""
        reply, report = self._reply, self._shareable(outcome.report)
        if outcome.suffix:
            # No middleware further in gets to redact what the note quotes.
            suffix = note(report) if self._is_screened_inside() else outcome.suffix
            reply = with_note(reply, None, suffix)
            if reply.id:  # its tokens have streamed, so the message is not sent again
                self._stream_note(suffix, reply.id)
        elif outcome.replacement is not None:
            usage = getattr(reply, "usage_metadata", None)
            id = None if self._lane else reply.id  # a stream drops a message whose id it has seen
            reply = AIMessage(outcome.replacement, id=id, name=reply.name, usage_metadata=usage)
            self._response = ModelResponse([reply])
        self._end_lane(reply)
        return self._with_report(reply, report)

    def _end_lane(self, reply: BaseMessage) -> None:
        """End a streamed reply that was not itself the answer."""
        if (lane := self._lane) and reply.id == lane.message_id:
            lane.last(lane.sound_rest() or "")
        elif lane:
            lane.abandon(StopModel())

    def _with_report(self, reply: BaseMessage, report: Report) -> ExtendedModelResponse[Any]:
        reply = with_report(reply, report, drafts=False)
        return self._with(reply, grounding=saved_form(report), grounding_rejected=None)

    def _is_hidden_from_outside(self) -> bool:
        """Whether an outer middleware keeps the reply from the stream, as PIIMiddleware does."""
        return NO_STREAM_TAG in tags_in(self._config) - set(self.run.tags if self.run else ())

    def _is_screened_inside(self) -> bool:
        """Whether an inner middleware has edited the reply, or hid it in order to."""
        calls = model_calls(self._steps())
        if not calls or self._is_hidden_from_outside():
            return False
        model = fields_of(self.request.model)
        own = {*(model.get("tags") or ()), *model.get("config", {}).get("tags", ())}
        is_hidden = NO_STREAM_TAG in set(calls[0].tags) - own - tags_in(self._config)
        return is_hidden or all(reply_of(call.output).text != self._reply.text for call in calls)

    def _shareable(self, report: Report) -> Report:
        """The report without the text that would undo another middleware's redaction."""
        if not self._include_text or self._is_hidden_from_outside() or self._is_screened_inside():
            return without_text(report)
        typed = [said.text for said in self.request.messages if speaker(said) == "user"]
        if report.question and typed and not any(report.question in text for text in typed):
            return report.model_copy(update={"question": str(typed[-1])})
        return report

    def _stream_note(self, text: str, message_id: str) -> None:
        if any(NO_STREAM_TAG in call.tags for call in model_calls(self._steps())[-1:]):
            return
        if any(map(_takes_protocol_events, stream_handlers(self._config))):
            push_message(AIMessage(text, id=str(uuid4())), state_key=None)
        else:
            push_message(AIMessageChunk(content=text, id=message_id), state_key=None)

    def _with(self, reply: BaseMessage, **update: object) -> ExtendedModelResponse[Any]:
        old = self._reply
        result = [reply if said is old else said for said in self._response.result] or [reply]
        response = replace(self._response, result=result)
        return ExtendedModelResponse(response, Command(update=update))


def _takes_protocol_events(handler: BaseCallbackHandler) -> bool:
    """Such a stream, that of `stream_events(version="v3")`, drops chunks."""
    return type(handler).on_stream_event is not BaseCallbackHandler.on_stream_event


def _with_instructions(request: Request, instructions: str) -> Request:
    if not instructions:
        return request
    if request.system_message is None:
        return request.override(system_message=SystemMessage(instructions))
    return request.override(
        system_message=with_note(request.system_message, None, f"\n\n{instructions}")
    )
