"""From a trace to its answer and the evidence that the answering model had."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

from grounding_audit.files import BadRow
from grounding_audit.payloads import (
    answer_in,
    documents_in,
    message_text,
    prompt_in,
    question_in,
    reply_in,
    retrieved_in,
    role_of,
    tools_in,
    unwrapped,
)
from grounding_audit.traces.span import Span, first, mapping, text_of
from grounding_audit.traces.tree import Tree
from grounding_core import Reason, Role, Source, ToolCall
from grounding_core.evidence.sources import record_text
from grounding_core.report import RunInfo
from grounding_core.runtime.chat_formats import read_chat, read_tools
from grounding_core.runtime.conversation import Conversation, Message, read_conversation
from grounding_core.runtime.endings import Draft, why_unfinished
from grounding_core.runtime.prompt import spellings
from grounding_core.turn import Turn

_NO_ANSWER = "the trace holds no answer; have the tracer record inputs and outputs"
_NO_EVIDENCE = (
    "the trace holds no prompt, documents or tool results; export each run's children too, "
    "with their inputs and outputs"
)
# A shorter reply is a grade or a route, and may stand in any text by chance.
_FEWEST_WORDS = 3


class _Call(NamedTuple):
    """A model's span, read."""

    span: Span
    prompt: list[Message]
    reply: str
    calls_tools: bool
    model: str | None
    tools: list[Any]
    unfinished: str | None


def trace_turn(spans: Sequence[Span]) -> Turn:
    """The turn that a trace ends in."""
    try:
        return _Reader(Tree(spans)).turn()
    except (AttributeError, LookupError, TypeError) as error:
        raise BadRow(f"a message in the trace cannot be read: {error}") from error


class _Reader:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def turn(self) -> Turn:
        root, steps = self._tree.root, self._tree.steps()
        calls = _calls(steps)
        # The spans around the model: the outermost may be a web request that records nothing.
        around = [*self._tree.ancestors(calls[-1].span)][::-1] if calls else [root]
        around = [span for span in around if span.kind == "other"]
        returned = _first_given([answer_in(span.output) for span in around])
        writer = _writer(calls, returned, steps)
        time = None if root.start is None else datetime.fromtimestamp(root.start, UTC)
        run = RunInfo(model=writer and writer.model, time=time)
        if root.failed:
            return Turn("", (), run=run, failure=Reason.ERROR, detail="the run raised an error")
        answer = writer.reply if returned is None and writer else returned or ""
        if not answer.strip():
            return Turn("", (), run=run, failure=Reason.INCOMPLETE_ANSWER, detail=_NO_ANSWER)
        question = _first_given([question_in(span.input) for span in around])
        held = [document for span in around[:1] for document in documents_in(span.output)]
        conversation = self._conversation(steps, writer, question, held)
        turn = conversation.turn(answer, run)
        run = run.model_copy(update={"evidence_from": conversation.evidence_from})
        turn = replace(turn, run=run, detail=_NO_EVIDENCE if turn.sources is None else None)
        if writer and writer.tools and turn.sources is not None:
            told = Source(text=record_text(writer.tools), role=Role.INSTRUCTIONS)
            turn = replace(turn, sources=(*turn.sources, told))
        return Draft(answer, writer and writer.unfinished).ending(turn)

    def _conversation(
        self,
        steps: list[Span],
        writer: _Call | None,
        question: str | None = None,
        held: Sequence[Source] = (),
    ) -> Conversation:
        """What a model had to go on, or what the steps found where no model was recorded."""
        before = steps[: steps.index(writer.span)] if writer else steps
        earlier = _calls(before)
        prompt = writer.prompt if writer else []
        shown = "\n".join(said.text for said in prompt if said.role in ("system", "user"))
        pasted = [call for call in earlier if _is_pasted(call.reply, shown)]
        upstream = [said for call in pasted for said in call.prompt if said.role != "assistant"]
        retrieved = _retrieved(before, held, [*upstream, *prompt])
        results = [self._result(step) for step in before if step.kind == "tool"]
        thread, unsent = _with_results(prompt, results)
        if retrieved is None and not unsent and not any(said.text for said in prompt):
            return Conversation(question, (), None, (), numbering_known=False)
        if not any(said.role == "user" for said in thread):
            thread.append(Message("user", question or ""))
        # With no retriever, the documents behind a pasted summary are only in its prompt.
        framing = [Message("system", said.text) for said in upstream if retrieved is None]
        written = [call.reply for call in pasted if call.reply != question]
        return read_conversation(
            [*framing, *thread, *unsent],
            retrieved=retrieved,
            question=question,
            not_evidence=[*written, *(said.text for said in unsent)],
            all_calls_seen=writer is not None and not unsent and _shows_all_calls(writer),
        )

    def _result(self, tool: Span) -> Message:
        """A tool's result, with what was retrieved or written inside it."""
        output = unwrapped(tool.output)
        message = output if role_of(output) else {}
        if message or isinstance(output, str | None):
            text = message_text(output)
        else:
            text = record_text(output)
        arguments = tool.input if isinstance(tool.input, dict) else {"input": tool.input}
        succeeded = not tool.failed and message.get("status") != "error"
        call = ToolCall(name=tool.name, arguments=arguments, succeeded=succeeded)
        steps = self._tree.steps(tool)
        for inner in reversed(_calls(steps)):
            if _is_pasted(inner.reply, text) or text.strip() == inner.reply != "":
                behind = self._conversation(steps, inner, question_in(tool.input)).sources
                documents = behind and [s for s in behind if s.role is not Role.EARLIER_ANSWER]
                return Message("tool", text, True, call, documents, model_written=True)
        found = _retrieved(steps, documents_in(message.get("artifact") or output), [])
        shown = [document for document in found or () if _is_shown(document.text, text)]
        return Message("tool", text, tool.output is not None or tool.failed, call, shown)


def _calls(steps: Sequence[Span]) -> list[_Call]:
    return [_call(span) for span in steps if span.kind == "model" and not span.failed]


def _call(span: Span) -> _Call:
    saved, tools = reply_in(span.output), span.tools or tools_in(span.input)
    reply = read_chat(saved)
    # What a provider's own tools found comes back inside the reply.
    found = [said for said in reply if said.role == "tool"]
    metadata = mapping(saved[-1].get("response_metadata")) if saved else {}
    return _Call(
        span=span,
        prompt=read_chat(prompt_in(span.input), read_tools(tools)) + found,
        reply="\n".join(said.text for said in reply if said.role == "assistant").strip(),
        calls_tools=any(said.calls for said in reply),
        model=text_of(first(metadata, "model_name", "model")) or span.model,
        tools=tools,
        unfinished=span.unfinished or why_unfinished(span.output, saved, metadata),
    )


def _shows_all_calls(call: _Call) -> bool:
    """Whether a prompt is an agent's whole thread. A history without tools may have lost them."""
    roles = [said.role for said in call.prompt if said.role != "system"]
    if roles[:1] != ["user"] or "previous_response_id" in mapping(call.span.input):
        return False
    earlier = roles[: len(roles) - roles[::-1].index("user")]
    return ("assistant" not in earlier or "tool" in earlier) and (
        "tool" in roles or bool(call.tools)
    )


def _first_given(texts: Sequence[str | None]) -> str | None:
    return next((text for text in texts if text is not None), None)


def _writer(calls: Sequence[_Call], answer: str | None, steps: Sequence[Span]) -> _Call | None:
    """The call that wrote the answer, which a grader or a router may follow."""
    if not calls or (answer is None and calls[-1].calls_tools):
        return None
    for call in calls[::-1] if answer else calls[:0]:
        shorter, longer = sorted(((answer or "").strip(), call.reply), key=len)
        if 3 * len(shorter) >= len(longer) and shorter in longer:
            return call
    last = calls[-1]
    # A word or two about the reply just before is a grade. After a retrieval, it is the answer.
    if len(calls) > 1 and steps[steps.index(last.span) - 1] is calls[-2].span:
        about = _is_pasted(calls[-2].reply, "\n".join(said.text for said in last.prompt))
        if about and len(last.reply.split()) < _FEWEST_WORDS:
            return calls[-2]
    return last


def _retrieved(
    steps: Sequence[Span], held: Sequence[Source], prompt: Sequence[Message]
) -> list[Source] | None:
    """The documents that reached the prompt; all that were found, where that cannot be told."""
    found = [retrieved_in(step.output) for step in steps if step.kind == "retriever"]
    attached = [d for said in prompt if said.role != "tool" for d in said.documents or ()]
    known = [documents for documents in (*found, held or None) if documents is not None]
    if not known:
        return attached or None
    distinct = {(d.text, d.path): d for documents in known for d in documents}.values()
    text = "\n".join(said.text for said in prompt)
    shown = [document for document in distinct if _is_shown(document.text, text)]
    return [*(shown or distinct), *attached]


def _with_results(
    prompt: Sequence[Message], results: Sequence[Message]
) -> tuple[list[Message], list[Message]]:
    """The prompt with what is known behind each tool message, and the results that it lacks."""
    unsent = list(results)

    def informed() -> Iterator[Message]:
        for said in prompt:
            match = next((r for r in unsent if said.role == "tool" and _same_run(said, r)), None)
            if match is None or match.tool_call is None:
                yield said
                continue
            unsent.remove(match)
            call = (
                said.tool_call if said.tool_call and said.tool_call.arguments else match.tool_call
            )
            succeeded = call.succeeded and match.tool_call.succeeded
            yield replace(
                said,
                tool_call=call.model_copy(update={"succeeded": succeeded}),
                documents=said.documents or match.documents,
                model_written=match.model_written,
            )

    return list(informed()), unsent


def _same_run(message: Message, result: Message) -> bool:
    """Whether a message carries a tool's result. Not every tracer records the call's id."""
    sent, ran = message.tool_call, result.tool_call
    if not sent or not ran or sent.name not in (ran.name, "tool"):
        return False
    if sent.arguments == ran.arguments or message.text.strip() == result.text.strip():
        return True
    return not result.text or not ran.succeeded


def _is_pasted(reply: str, text: str) -> bool:
    return len(reply.split()) >= _FEWEST_WORDS and _is_shown(reply, text)


def _is_shown(part: str, text: str) -> bool:
    return bool(part.strip()) and any(form in text for form in spellings(part.strip()))
