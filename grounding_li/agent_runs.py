"""Reads an agent's thread, with the tool results of all its turns, as a conversation."""

from __future__ import annotations

import ast
import hashlib
import inspect
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from llama_index.core.agent.workflow import AgentOutput, AgentSetup, ReActAgent, ToolCallResult
from llama_index.core.base.llms.types import ToolCallBlock
from llama_index.core.llms import ChatMessage
from llama_index.core.schema import BaseNode, NodeWithScore
from llama_index.core.tools import BaseTool, QueryEngineTool

from grounding_core.model import Role, Source, ToolCall
from grounding_core.runtime.conversation import Conversation, Message, read_conversation
from grounding_core.runtime.earlier_evidence import EarlierEvidence
from grounding_core.runtime.endings import Draft
from grounding_core.runtime.policy import REPORT_KEY
from grounding_core.text.model_output import values_text
from grounding_core.turn import Turn
from grounding_li.convert import message_of, read_blocks, sources_of, without_sub_answers
from grounding_li.prompts import model_calls, model_name, replies_of, unseen_context
from grounding_li.responses import nodes_of, unfinished
from grounding_li.runs import InnerAnswer, citable, inner_answer, run_info
from grounding_li.tracing import Step, StepKind

Notes = dict[str, dict[str, Any]]
"""A context's latest tool results, by their text's digest, as plain JSON."""

HANDOFF = "handoff"
_MOST_NOTES = 100
# For threads that keep a memory but no context: what lay behind each agent's tool results.
_BEHIND_RESULTS: WeakKeyDictionary[object, EarlierEvidence] = WeakKeyDictionary()
_REACT_CALL = re.compile(r"\nAction: (\S++)\nAction Input: ([^\n]*+)\nObservation: ")
_REACT_COMPLAINTS = ("Error while parsing the output: ", "FAILURE: Your previous response was")


def read_thread(
    history: Sequence[ChatMessage],
    results: Sequence[ToolCallResult],
    tools: Iterable[BaseTool],
    run: Step,
    notes: Notes,
) -> Conversation:
    """The conversation so far. `notes` gains what later turns need to know of `results`."""
    tools = [inspect.unwrap(tool) for tool in tools]
    inner = list(_inner_answers(run))
    fresh = [_result_message(result, inner) for result in results]
    digests = {_digest(result.tool_output.content) for result in results}
    past = list(_history_messages(history))
    asked_at = max((at for at, said in enumerate(past) if said.role == "user"), default=-1)
    # After a handoff, this turn's results are in the history too.
    past[asked_at + 1 :] = [
        said
        for said in past[asked_at + 1 :]
        if said.role != "tool" or _digest(said.text) not in digests
    ]
    # LlamaIndex drops the default memory from a context that it cannot serialise.
    is_first_turn = not any(said.role == "assistant" for said in past[:asked_at])
    forgotten = [note for key, note in notes.items() if is_first_turn and key not in digests]
    behind = _behind(run)
    question = past[asked_at] if asked_at >= 0 else Message("user", "")
    thread = [*map(_noted, forgotten), *_recalled(past, notes, behind, tools), *fresh]
    for message, result in zip(fresh, results, strict=True):
        notes[_digest(result.tool_output.content)] = note = _note(message)
        if message.documents is not None:
            own = Source(text=note["text"], role=Role.TOOL_RESULT)
            behind.remember(question.text, result.tool_output.content, [own, *message.documents])
    for key in list(notes)[:-_MOST_NOTES]:
        del notes[key]
    unseen = [mark for call in model_calls(run)[-1:] for mark in unseen_context(call)]
    descriptions = {tool.metadata.name: tool.metadata.description for tool in tools}
    thread = [_described(said, descriptions) for said in thread if not _is_handoff(said)]
    listing = "\n\n".join(f"{name}: {text}" for name, text in descriptions.items())
    return read_conversation(
        [Message("system", listing), *unseen, *thread],
        all_calls_seen=not forgotten and not unseen and _keeps_calls(past[:asked_at], behind),
    )


def note_no_calls(run: Step, question: str | None, answer: str) -> None:
    """Remember that an answer needed no tool, so that a history without calls is still whole."""
    _behind(run).remember(question or "", answer, [Source(text="")])


def _behind(run: Step) -> EarlierEvidence:
    new = EarlierEvidence()
    return new if run.instance is None else _BEHIND_RESULTS.setdefault(run.instance, new)


def _keeps_calls(earlier: Sequence[Message], behind: EarlierEvidence) -> bool:
    """Whether the history has the calls of all earlier turns, and not a summary or bare text."""
    instructions = [said.text for said in earlier if said.role == "system" and said.text]
    if len(instructions) > 1 or any("<memory>" in said.text for said in earlier):
        return False
    roles = [said.role for said in earlier]
    return "tool" in roles or len(behind.recall(earlier)) == roles.count("assistant")


def read_agent_run(run: Step, output: AgentOutput | None) -> Turn:
    """The turn that a recorded run of an agent ends with this output."""
    setups = [event for event in run.events if isinstance(event, AgentSetup)]
    # A run that was resumed lists the results from before its pause only in its output.
    listed = [call for call in output.tool_calls if _is_result(call)] if output else []
    results: list[Any] = listed or [event for event in run.events if _is_result(event)]
    agents = getattr(run.instance, "agents", {"": run.instance}).values()
    tools = [tool for agent in agents for tool in agent.tools or ()]
    history = [*own_prompt(run.instance), *setups[-1].input] if setups else []
    calls = model_calls(run)
    info = run_info(run, model_name(calls[-1].instance) if calls else None)
    answer = "" if output is None else agent_answer(output)
    turn = read_thread(history, results, tools, run, {}).turn(answer, info)
    if calls and output and not output.get(REPORT_KEY):  # a guard's retries are not on record
        turn = Draft(answer, unfinished(replies_of(calls[-1]))).ending(turn)
    elif output and (judged := output.get(REPORT_KEY)) and judged.failure:
        turn = replace(turn, failure=judged.failure, detail=judged.detail)
    if output and not results:
        note_no_calls(run, turn.question, answer)
    if setups:
        return turn
    detail = "the agent's prompt was not seen; attach the handler before the run starts"
    return replace(turn, sources=None, detail=detail)


def own_prompt(agent: object) -> list[ChatMessage]:
    """The context that a ReActAgent's formatter adds to its prompt, beyond the system prompt."""
    if not isinstance(agent, ReActAgent):
        return []
    context = agent.formatter.context.replace(agent.system_prompt or "", "")
    return [ChatMessage(role="system", content=context)]


def agent_answer(output: AgentOutput) -> str:
    """An agent's final text, then the values of its structured response."""
    parts = (output.response.content, values_text(output.structured_response))
    return "\n\n".join(filter(None, parts))


def _is_handoff(message: Message) -> bool:
    # Its text is the reason that the model gave.
    return message.tool_call is not None and message.tool_call.name == HANDOFF


def _is_result(event: object) -> bool:
    return isinstance(event, ToolCallResult)


def _described(message: Message, descriptions: Mapping[str | None, str]) -> Message:
    if (call := message.tool_call) is None:
        return message
    described = call.model_copy(update={"description": descriptions.get(call.name)})
    return replace(message, tool_call=described)


def _inner_answers(run: Step) -> Iterator[InnerAnswer]:
    for tool in run.outermost(StepKind.TOOL):
        kinds = (StepKind.QUERY, StepKind.CHAT, StepKind.AGENT, StepKind.SYNTHESIS, StepKind.MODEL)
        for step in tool.outermost(*kinds, skipping=(StepKind.RETRIEVAL, StepKind.SELECTION)):
            if step.kind is not StepKind.AGENT:
                yield from filter(None, [inner_answer(step)])
            elif isinstance(output := getattr(step.result, "result", None), AgentOutput):
                sources = read_agent_run(step, output).sources or ()
                yield InnerAnswer(str(output).strip(), citable(sources))


def _result_message(result: ToolCallResult, inner: Sequence[InnerAnswer]) -> Message:
    output = result.tool_output
    text, readable = read_blocks(output.blocks)
    raw, failed = output.raw_output, output.is_error
    if type(raw).__name__ == "CallToolResult":  # MCP's, of which the model is shown the repr
        text, readable, failed = _read_mcp_result(raw.model_dump(by_alias=True))
    call = ToolCall(name=result.tool_name, arguments=result.tool_kwargs, succeeded=not failed)
    message = Message("tool", text, readable, call)
    if isinstance(raw, list) and raw and all(isinstance(n, NodeWithScore | BaseNode) for n in raw):
        return replace(message, documents=sources_of(raw))
    if quoted := [answer for answer in inner if _quotes(text, answer.text)]:
        for answer in quoted:
            text = text.replace(answer.text, "")
        return replace(message, text=text, documents=[s for a in quoted for s in a.sources])
    if nodes := nodes_of(raw):
        documents = without_sub_answers(sources_of(nodes))
        return replace(message, documents=documents, model_written=True)
    return message


def _read_mcp_result(result: Mapping[str, Any]) -> tuple[str, bool, bool]:
    texts = [
        block.get("resource", block).get("text", block.get("uri")) for block in result["content"]
    ]
    text = "\n".join(str(text) for text in texts if text is not None)
    if not text and result.get("structuredContent"):
        text = json.dumps(result["structuredContent"], ensure_ascii=False, default=str)
    return text, None not in texts, bool(result.get("isError"))


def _quotes(result: str, answer: str) -> bool:
    # A word or a number may be in the result by chance, as the tool's own data.
    return answer == result.strip() or (len(answer.split()) > 3 and answer in result)


def _digest(text: str) -> str:
    return hashlib.sha256(text.strip().encode(errors="surrogatepass")).hexdigest()[:32]


def _note(message: Message) -> dict[str, Any]:
    call, documents = message.tool_call, message.documents
    return {
        "text": "" if message.model_written else message.text,
        "call": call and call.model_dump(mode="json"),
        "succeeded": call is None or call.succeeded,
        "documents": documents and [source.model_dump(mode="json") for source in documents],
    }


def _noted(note: Mapping[str, Any], message: Message | None = None) -> Message:
    """The tool message that a note is about, or that message with what the note adds."""
    if message is None:
        message = Message("tool", "", tool_call=note.get("call") and ToolCall(**note["call"]))
    call = message.tool_call
    return replace(
        message,
        text=note["text"],
        tool_call=call and call.model_copy(update={"succeeded": note["succeeded"]}),
        documents=[Source.model_validate(saved) for saved in note["documents"] or ()],
    )


def _recalled(
    past: Sequence[Message], notes: Notes, behind: EarlierEvidence, tools: Sequence[BaseTool]
) -> Iterator[Message]:
    """The history, with what was known of each tool result when it was fresh."""
    engines = {tool.metadata.name for tool in tools if isinstance(tool, QueryEngineTool)}
    question = Message("user", "")
    for said in past:
        question = said if said.role == "user" else question
        if said.role != "tool":
            yield said
        elif note := notes.get(_digest(said.text)):
            yield _noted(note, said)
        elif kept := behind.recall([question, Message("assistant", said.text)]):
            yield replace(said, text=kept[0].text, documents=kept[1:])
        else:
            call = said.tool_call
            yield replace(said, model_written=call is not None and call.name in engines)


def _history_messages(history: Sequence[ChatMessage]) -> Iterator[Message]:
    calls: dict[str | None, ToolCall] = {}
    for original in _without_format_retry(history):
        message = message_of(original)
        if message.role == "tool":
            call = calls.get(original.additional_kwargs.get("tool_call_id"))
            yield replace(message, tool_call=call)
        elif message.role == "assistant" and message.text.startswith("Thought: "):
            yield from _react_messages(message.text)
        else:
            calls.update(_tool_calls(original))
            yield message


def _without_format_retry(history: Sequence[ChatMessage]) -> Sequence[ChatMessage]:
    # ReActAgent repeats the question, its malformed reply and a complaint that quotes it.
    complains = bool(history) and (history[-1].content or "").startswith(_REACT_COMPLAINTS)
    return history[:-3] if complains else history


def _tool_calls(message: ChatMessage) -> Iterator[tuple[str | None, ToolCall]]:
    for block in message.blocks:
        if isinstance(block, ToolCallBlock):
            arguments = _arguments(block.tool_kwargs)
            yield block.tool_call_id, ToolCall(name=block.tool_name, arguments=arguments)


def _react_messages(reasoning: str) -> Iterator[Message]:
    """ReActAgent saves a whole turn, observations included, as one assistant message."""
    rest, *calls = _REACT_CALL.split(reasoning)
    for name, arguments, after in zip(calls[::3], calls[1::3], calls[2::3], strict=True):
        observation, _, rest = after.rpartition("\nThought: ")
        call = ToolCall(name=name, arguments=_arguments(arguments))
        yield Message("tool", observation, tool_call=call)
    yield Message("assistant", rest.partition("\nAnswer: ")[2])


def _arguments(given: Mapping[str, Any] | str) -> dict[str, Any]:
    if not isinstance(given, str):
        return dict(given)
    for parse in (json.loads, ast.literal_eval):
        try:
            return dict(parse(given))
        except (ValueError, TypeError, SyntaxError, RecursionError):
            continue
    return {}
