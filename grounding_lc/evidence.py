"""All that a model call had to go on: its prompt, and the steps that filled it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from langchain_core.messages import BaseMessage, ToolMessage

from grounding_core import Role, Source, ToolCall
from grounding_core.conversation import Conversation, Message, read_conversation
from grounding_core.evidence.sources import record_text
from grounding_core.report import EvidenceOrigin
from grounding_lc.lineage import (
    Lineage,
    as_retrieved,
    is_shown,
    model_calls,
    recognisable,
    steps_of,
    written_by,
)
from grounding_lc.messages import (
    as_documents,
    as_messages,
    as_source,
    parameter_sources,
    provider_results,
    read_content,
    read_messages,
    reply_of,
    speaker,
    spellings,
)
from grounding_lc.runs import Kind, Run, fields_of
from grounding_lc.templates import with_replies_apart, without_examples

QUESTION_KEYS = ("question", "input", "query", "user_input", "user_question", "human_input")
HISTORY_KEYS = ("messages", "chat_history", "history")


def read_evidence(anchor: Run, not_evidence: Sequence[str] = ()) -> Conversation:
    """What a model call saw. For any other run, what was retrieved before it or within it."""
    lineage = Lineage(anchor)
    documents, by_retriever = lineage.documents()
    retrieved = [as_source(document) for document in documents]
    question = _question(lineage)
    prompt = _messages(lineage, anchor.inputs if anchor.kind is Kind.MODEL else ())
    in_tools = {
        source.text for said in prompt if said.role == "tool" for source in said.documents or ()
    }
    retrieved = [source for source in retrieved if source.text not in in_tools]
    retrieved += [s for said in prompt if said.role != "tool" for s in said.documents or ()]
    pasted_tools = _pasted_tools(lineage)
    messages = [
        *_untangled(_upstream(lineage, prompt), question, retrieved),
        *_untangled(prompt, question, retrieved),
        *(_tool_message(run) for run in pasted_tools),
        *provider_results(reply_of(anchor.output)),
    ]
    # Inside a tool, the task that a model is given was written by the model that called the tool.
    task = [
        text
        for run in anchor.lineage()
        if run.kind is Kind.TOOL and run.parent
        for text in recognisable(run.inputs)
    ]
    written = [text for text in dict.fromkeys([*lineage.pasted, *task]) if text != question]
    conversation = read_conversation(
        messages,
        retrieved=retrieved if by_retriever or retrieved else None,
        question=question,
        not_evidence=[*not_evidence, *written, *map(_output_text, pasted_tools)],
    )
    if retrieved and not by_retriever:
        origins = conversation.evidence_from[1:]
        conversation = replace(conversation, evidence_from=(*origins, EvidenceOrigin.PROMPT))
    if conversation.sources is None:
        return conversation
    told = parameter_sources(anchor.details.get("parameters"))
    return replace(conversation, sources=(*conversation.sources, *told))


def _question(lineage: Lineage) -> str | None:
    """What the user typed, by the outermost input that tells. A stream tells only at its end."""
    outer = list(lineage.anchor.lineage())[::-1]
    prompts = [step for step in lineage.steps if step.kind is Kind.PROMPT]
    written = {text for step in lineage.steps for text in written_by(step)}
    for run in [*outer, *reversed(prompts), *lineage.feeding(Kind.RETRIEVER)]:
        if run.kind is Kind.MODEL or (run.kind in (Kind.TOOL, Kind.PARSER) and run.parent):
            continue
        asked = question_in(run.inputs)
        if asked and (run.parent is None or asked.strip() not in written):
            return asked
    return None


def question_in(inputs: object) -> str | None:
    """What the user typed, in any of the forms that chains take as input."""
    fields = fields_of(inputs)
    for value in (inputs, *map(fields.get, QUESTION_KEYS), fields.get("messages")):
        if isinstance(value, str) and value.strip():
            return str(value)
        messages = as_messages([value] if isinstance(value, BaseMessage) else value)
        if typed := [message for message in messages if speaker(message) == "user"]:
            return str(typed[-1].text)
    return None


def _messages(lineage: Lineage, messages: Sequence[BaseMessage]) -> list[Message]:
    """Messages in the core's terms, with what is known of the tool runs behind them."""
    runs = {step.details["call_id"]: step for step in lineage.steps if step.kind is Kind.TOOL}
    return [
        _with_inner_steps(said, runs.get(original.tool_call_id))
        if isinstance(original, ToolMessage) and said.role == "tool"
        else said
        for original, said in read_messages(messages)
    ]


def _upstream(lineage: Lineage, prompt: Sequence[Message]) -> Iterator[Message]:
    """What the prompt lacks: the rest of the thread, and the prompts of calls that fed it."""
    seen = {(said.role, said.text) for said in prompt}
    inputs = (fields_of(run.inputs) for run in lineage.anchor.lineage())
    threads = (as_messages(fields.get(key)) for fields in inputs for key in HISTORY_KEYS)
    thread = _messages(lineage, next(filter(None, threads), []))
    # What the model wrote since the user last spoke is a draft, not an earlier answer.
    asked_at = max((at for at, said in enumerate(thread) if said.role == "user"), default=0)
    if any(said.role == "user" and said.text in lineage.shown for said in thread[asked_at:]):
        in_this_turn = {text for step in lineage.steps for text in written_by(step)}
        thread = [said for said in thread if said.text.strip() not in in_this_turn]
    fed = [said for call in lineage.calls[:0:-1] for said in _messages(lineage, call.inputs)]
    pasted = [replace(said, role="system") if said.role == "user" else said for said in fed]
    for said in [*thread, *pasted]:
        is_in_prompt = said.role == "user" and said.text in lineage.shown
        if (said.role, said.text) not in seen and not is_in_prompt:
            seen.add((said.role, said.text))
            yield said


def _untangled(
    messages: Iterable[Message], question: str | None, documents: Sequence[Source]
) -> Iterator[Message]:
    texts = [text for document in documents if (text := document.text.strip())]
    for message in messages:
        if message.role not in ("system", "user") or message.text == question:
            yield message
            continue
        if question and texts:
            message = replace(message, text=without_examples(message.text, question, texts[0]))
        yield from with_replies_apart(message, texts)


def _pasted_tools(lineage: Lineage) -> list[Run]:
    """The tool runs whose results no ToolMessage carries."""
    feeding = set(lineage.feeding(Kind.TOOL))
    return [
        step
        for step in lineage.steps
        if step.kind is Kind.TOOL and not step.failed
        if not (lineage.calls and _is_sent_as_message(step, lineage))
        if step in feeding or is_shown(_output_text(step), lineage.shown)
    ]


def _is_sent_as_message(tool: Run, lineage: Lineage) -> bool:
    text = _output_text(tool)
    return (
        (tool.details["call_id"] is not None
        and not isinstance(tool.output, ToolMessage))
        or any(
            isinstance(message, ToolMessage)
            and (message.tool_call_id == tool.details["call_id"] or message.text == text)
            for message in lineage.anchor.inputs
        )
    )


def _output_text(tool: Run) -> str:
    if isinstance(tool.output, ToolMessage):
        return read_content(tool.output.content)[0]
    return record_text(tool.output) if isinstance(tool.output, dict | list) else str(tool.output)


def _tool_message(tool: Run) -> Message:
    succeeded = getattr(tool.output, "status", None) != "error"
    call = ToolCall(name=tool.details["name"], arguments=tool.inputs, succeeded=succeeded)
    documents = as_documents(getattr(tool.output, "artifact", tool.output))
    said = Message("tool", _output_text(tool), True, call, [as_source(d) for d in documents])
    return _with_inner_steps(said, tool)


def _with_inner_steps(result: Message, tool: Run | None) -> Message:
    """A tool's result with the documents that it retrieved, and without what a model wrote."""
    steps = steps_of(tool)
    text, sources = result.text, list(result.documents or ())
    for call in reversed(model_calls(steps)):
        wrote = str(reply_of(call.output).text).strip()
        if wrote and (wrote == text.strip() or (recognisable(wrote) and is_shown(wrote, text))):
            for form in spellings(wrote):
                text = text.replace(form, "")
            inner = read_evidence(call).sources or ()
            sources += [source for source in inner if source.role is not Role.EARLIER_ANSWER]
    if not sources:
        retrieved = (d for step in steps if step.kind is Kind.RETRIEVER for d in as_retrieved(step))
        sources = [as_source(d) for d in retrieved if is_shown(d.page_content, text)]
    return replace(result, text=text, documents=sources)
