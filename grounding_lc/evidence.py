"""All that a model call had to go on: its prompt, and the steps that filled it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from langchain_core.messages import BaseMessage, ToolMessage

from grounding_core import Role, Source, ToolCall
from grounding_core.evidence.sources import record_text
from grounding_core.report import EvidenceOrigin
from grounding_core.runtime.conversation import Conversation, Message, read_conversation
from grounding_core.runtime.earlier_evidence import EarlierEvidence
from grounding_core.runtime.prompt import cut_once, spellings
from grounding_lc.content import read_content
from grounding_lc.lineage import Lineage, as_retrieved, model_calls, steps_of
from grounding_lc.messages import (
    as_documents,
    as_messages,
    as_source,
    described,
    read_messages,
    shows_all_calls,
    speaker,
)
from grounding_lc.providers import offered_tools, provider_results, told_in_settings, tools_by_name
from grounding_lc.replies import reply_of
from grounding_lc.runs import Run, RunKind, fields_of
from grounding_lc.shown import Prompt, recognisable
from grounding_lc.templates import with_replies_apart, without_examples

HISTORY_KEYS = ("messages", "chat_history", "history")
_QUESTION_KEYS = ("question", "input", "query", "user_input", "user_question", "human_input")
# A checkpoint replays a sub-agent's answer without its run. Keyed by the message's random id.
_DELEGATED = EarlierEvidence()


def read_evidence(anchor: Run, instructions: str = "") -> Conversation:
    """What a model call saw. For any other run, what was retrieved before it or within it.

    Args:
        instructions: Our own text in the prompt, which is no evidence.
    """
    lineage = Lineage(anchor)
    question = _question(lineage)
    settings = anchor.details.get("settings", {})
    prompt = (
        [*told_in_settings(settings), *_messages(lineage, anchor.inputs)] if lineage.calls else []
    )
    if prompt and not any(said.role == "user" for said in prompt):
        prompt.append(Message("user", question or ""))  # so that what came before is history
    documents, by_retriever = _documents(lineage, prompt)
    tools = _tools_without_message(lineage)
    messages = [*_upstream(lineage, prompt, question), *prompt]
    written = [text for text in (*lineage.pasted, *_task(anchor)) if text != question]
    messages = [
        *_untangled(messages, lineage, question, documents),
        *map(_tool_message, tools),
        *provider_results(reply_of(anchor.output)),
    ]
    conversation = read_conversation(
        described(messages, tools_by_name(settings)),
        retrieved=documents if by_retriever or documents else None,
        question=question,
        not_evidence=[instructions, *written, *map(_output_text, tools)],
        all_calls_seen=_sees_all_calls(lineage, messages),
    )
    if conversation.sources is None:
        return conversation
    origins = conversation.evidence_from
    if documents and not by_retriever:
        origins = (*(o for o in origins if o != EvidenceOrigin.RETRIEVER), EvidenceOrigin.PROMPT)
    told = offered_tools(settings)
    return replace(conversation, sources=(*conversation.sources, *told), evidence_from=origins)


def _sees_all_calls(lineage: Lineage, messages: Sequence[Message]) -> bool:
    """Whether the model is an agent's, and no tool ran, here or in another node, out of sight."""
    anchor = lineage.anchor
    known = {said.tool_call.name for said in messages if said.tool_call}
    ran = {step.details["name"] for step in lineage.steps if step.kind is RunKind.TOOL}
    if not lineage.calls or not ran <= known:
        return False
    thread = _thread(anchor) or anchor.inputs
    is_saved = "thread_id" in anchor.metadata
    return shows_all_calls(thread, anchor.details.get("settings", {}), is_saved=is_saved)


def _thread(anchor: Run) -> list[BaseMessage]:
    """The history in the nearest input that has one."""
    inputs = (fields_of(run.inputs) for run in anchor.lineage())
    threads = (as_messages(at[key]) for at in inputs for key in HISTORY_KEYS if key in at)
    return next(filter(None, threads), [])


def question_in(inputs: object) -> str | None:
    """What the user typed, in any of the forms that chains take as input."""
    fields = fields_of(inputs)
    for value in (inputs, *map(fields.get, _QUESTION_KEYS), fields.get("messages")):
        if isinstance(value, str) and value.strip():
            return str(value)
        messages = as_messages([value] if isinstance(value, BaseMessage) else value)
        if typed := [message for message in messages if speaker(message) == "user"]:
            return str(typed[-1].text)
    return None


def _question(lineage: Lineage) -> str | None:
    """What the user typed, by the outermost input that tells. A stream tells only at its end."""
    *inner, root = lineage.anchor.lineage()
    chains = [run for run in reversed(inner) if run.kind is RunKind.CHAIN]
    prompts = [step for step in reversed(lineage.steps) if step.kind is RunKind.PROMPT]
    outermost = [] if root.kind is RunKind.MODEL else [root]
    for run in [*outermost, *chains, *prompts, *lineage.feeding(RunKind.RETRIEVER)]:
        asked = question_in(run.inputs)
        if asked and (run is root or asked.strip() not in lineage.written):
            return asked
    return None


def _task(anchor: Run) -> list[str]:
    """Inside a tool, the task that a model is given was written by the one that called it."""
    calls = [run for run in anchor.lineage() if run.kind is RunKind.TOOL and run.details["call_id"]]
    return recognisable([call.inputs for call in calls])


def _documents(lineage: Lineage, prompt: Sequence[Message]) -> tuple[list[Source], bool]:
    """The documents that no tool result brings, and whether a retriever produced them."""
    documents, by_retriever = lineage.documents()
    in_tools = {s.text for said in prompt if said.role == "tool" for s in said.documents or ()}
    in_blocks = [s for said in prompt if said.role != "tool" for s in said.documents or ()]
    sources = [as_source(d) for d in documents if d.page_content not in in_tools]
    return [*sources, *in_blocks], by_retriever


def _messages(lineage: Lineage, messages: Sequence[BaseMessage]) -> list[Message]:
    """Messages in the core's terms, with what is known of the tool runs behind them."""
    runs = {step.details["call_id"]: step for step in lineage.steps if step.kind is RunKind.TOOL}
    return [
        _as_delegated(said, original, runs.get(original.tool_call_id))
        if isinstance(original, ToolMessage) and said.role == "tool"
        else said
        for original, said in read_messages(messages)
    ]


def _as_delegated(said: Message, original: ToolMessage, tool: Run | None) -> Message:
    """A result without what a model wrote in the tool, be it in this run or in an earlier one."""
    asked = [Message("user", original.id or ""), Message("assistant", said.text)]
    if tool is None:
        if not (known := _DELEGATED.recall(asked) if original.id else []):
            return said
        return replace(said, text=known[0].text, documents=known[1:], model_written=False)
    result = _with_inner_steps(replace(said, model_written=False), tool)
    if original.id and result.text != said.text:
        behind = (
            source.model_copy(update={"role": Role.DOCUMENT})
            if source.role is Role.INSTRUCTIONS
            else source
            for source in result.documents or ()
        )
        _DELEGATED.remember(original.id, said.text, [Source(text=result.text), *behind])
    return result


def holds_model_text(result: ToolMessage, tool: Run) -> bool:
    """Whether a model inside a tool wrote part of its result. If so, its evidence is kept."""
    said = Message("tool", read_content(result.content)[0])
    return _as_delegated(said, result, tool).text != said.text


def _upstream(
    lineage: Lineage, prompt: Sequence[Message], question: str | None
) -> Iterator[Message]:
    """What the prompt lacks: the rest of the thread, and the prompts of calls that fed it."""
    given = {id(message) for message in lineage.anchor.inputs} if lineage.calls else set()
    thread = _thread(lineage.anchor)
    if all(id(message) in given for message in thread):
        thread = []
    if not thread and len(lineage.calls) <= 1:
        return
    known = [
        said
        for said in _messages(lineage, thread)
        if said.role != "user" or said.text not in lineage.shown
    ]
    for call in reversed(lineage.calls[1:]):
        known += (_as_framing(said, question) for said in _messages(lineage, call.inputs))
    seen = {(said.role, said.text) for said in prompt}
    for said in known:
        if (said.role, said.text) not in seen:
            seen.add((said.role, said.text))
            yield said


def _as_framing(said: Message, question: str | None) -> Message:
    if said.role != "user":
        return said
    texts = [said.text]
    cut_once(texts, question or "")
    return replace(said, role="system", text=texts[0])


def _untangled(
    messages: Iterable[Message], lineage: Lineage, question: str | None, documents: Sequence[Source]
) -> Iterator[Message]:
    """The messages without this run's drafts and worked examples, and with history apart."""
    texts = [text for document in documents if (text := document.text.strip())]
    for said in messages:
        if said.role == "assistant" and said.text.strip() in lineage.written:
            continue
        if said.role not in ("system", "user") or said.text == question:
            yield said
            continue
        if question and texts and question in said.text:
            said = replace(said, text=without_examples(said.text, question, texts[0]))
        yield from with_replies_apart(said, texts)


def _tools_without_message(lineage: Lineage) -> list[Run]:
    """The tool runs whose results no ToolMessage carries, as in a chain or a classic agent."""
    messages = [m for call in lineage.calls for m in call.inputs if isinstance(m, ToolMessage)]
    ids, contents = {m.tool_call_id for m in messages}, {m.text for m in messages}
    feeding = set(lineage.feeding(RunKind.TOOL))
    return [
        step
        for step in lineage.steps
        if step.kind is RunKind.TOOL and not step.failed and step.details["call_id"] not in ids
        if (text := _output_text(step)) not in contents
        if step in feeding or text in lineage.shown
    ]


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


def _with_inner_steps(result: Message, tool: Run) -> Message:
    """A tool's result with the documents that it retrieved, and without what a model wrote."""
    steps = steps_of(tool)
    text, sources = result.text, list(result.documents or ())
    parsed = [step.output for step in steps if step.kind is RunKind.PARSER]
    for call in reversed(model_calls(steps)):
        reply = reply_of(call.output).text
        texts = [reply] if reply.strip() == text.strip() else recognisable([reply, parsed])
        if wrote := [written for written in texts if written in Prompt(text)]:
            for form in (form for written in wrote for form in spellings(written.strip())):
                text = text.replace(form, "")
            inner = read_evidence(call).sources or ()
            sources += [source for source in inner if source.role is not Role.EARLIER_ANSWER]
    if not sources:
        shown = Prompt(text)
        retrieved = (
            d for step in steps if step.kind is RunKind.RETRIEVER for d in as_retrieved(step)
        )
        sources = [as_source(document) for document in retrieved if document.page_content in shown]
    return replace(result, text=text, documents=sources)
