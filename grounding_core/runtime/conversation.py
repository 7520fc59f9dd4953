"""From the messages that a model saw to the question, the history and the evidence."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from grounding_core.model import Role, Source, ToolCall
from grounding_core.own_words import without_own_words
from grounding_core.report import FEEDBACK_OPENING, EvidenceOrigin, RunInfo
from grounding_core.runtime.prompt import cut_once, find_documents
from grounding_core.turn import Turn

# It may be followed by a cue such as "Answer:".
_CLOSING_QUESTION = re.compile(
    r"(?:\A|(?<=[.!?:]\s)|(?<=\n))(?:[^.!?\n]|\.(?=\S)){1,300}+\?\s*+(?:[\w #]{1,24}+:\s*+)?\Z"
)
# A longer message, or one of several lines, brings material of its own.
_LONGEST_BARE_REQUEST = 200
_LONGEST_QUESTION = 400

NOT_RUN = "was not run."
"""What follows the tool's name at the start of a gate's refusal."""

Speaker = Literal["system", "user", "assistant", "tool"]


@dataclass(frozen=True, slots=True)
class Message:
    """A chat message, in no framework's terms.

    Attributes:
        readable: False when part of the content, such as an image, is not in `text`.
        tool_call: For a tool message, the call that it answers and whether that succeeded.
        documents: For a tool message, the documents behind its text, where they are known.
        model_written: For a tool message, whether its text is another model's answer.
        calls: For an assistant message, the tools that it calls.
    """

    role: Speaker
    text: str
    readable: bool = True
    tool_call: ToolCall | None = None
    documents: Sequence[Source] | None = None
    model_written: bool = False
    calls: Sequence[ToolCall] = ()


@dataclass(frozen=True, slots=True)
class Conversation:
    """All of a `Turn` but its answer. `sources` is None when nothing at all was captured.

    Attributes:
        refused: The tool of each call that a gate refused since the user last spoke, unless a
            later call of that tool ran.
    """

    question: str | None
    history: tuple[str, ...]
    sources: tuple[Source, ...] | None
    evidence_from: tuple[EvidenceOrigin, ...]
    numbering_known: bool
    all_calls_seen: bool = False
    refused: tuple[str, ...] = ()

    def turn(self, answer: str, run: RunInfo | None = None) -> Turn:
        """The turn that ends in this answer. The run gains `evidence_from`, and a time."""
        run = run or RunInfo()
        known = {"evidence_from": self.evidence_from, "time": run.time or datetime.now(UTC)}
        return Turn(
            answer,
            self.sources,
            self.question,
            self.history,
            self.numbering_known,
            run.model_copy(update=known),
            all_calls_seen=self.all_calls_seen,
        )


def read_conversation(
    messages: Iterable[Message],
    *,
    retrieved: Sequence[Source] | None = None,
    question: str | None = None,
    earlier: Iterable[Source] = (),
    not_evidence: Iterable[str] = (),
    all_calls_seen: bool = False,
) -> Conversation:
    """Sort what a model saw by how much it proves.

    Args:
        messages: The prompt, or a whole thread. What the assistant wrote since the user's last
            message is ignored, so the answer and its drafts may be among them.
        retrieved: This turn's documents. None when no retriever ran; if no tool ran either,
            the prompt is the evidence.
        question: What the user typed, where the prompt wraps it in a template.
        earlier: The evidence of the thread's earlier turns, which the prompt no longer holds.
        not_evidence: Texts pasted into the prompt that a model or this library wrote, such as
            a condensed question, an answer being refined or the citation policy.
        all_calls_seen: Whether the messages are a whole thread, with every tool result in it.
    """
    thread = _without_retries(messages)
    asked_at = max((at for at, said in enumerate(thread) if said.role == "user"), default=-1)
    prompt = [said for said in thread if said.role in ("system", "user")]
    layout = find_documents(retrieved or (), [said.text for said in prompt])
    pasted = [text for text in not_evidence if cut_once(layout.rest, text)]
    prompt = [replace(said, text=text) for said, text in zip(prompt, layout.rest, strict=True)]
    question, history, framing = _take_typed(prompt, question)

    tools_before = _tool_results(thread[: max(asked_at, 0)])
    tools_now = _tool_results(thread[max(asked_at, 0) :])
    kept = _not_among(earlier, [*layout.documents, *tools_before, *tools_now])
    said_before = [said.text for said in thread[: max(asked_at, 0)] if said.role == "assistant"]
    from_prompt = retrieved is None and not tools_before and not tools_now and bool(prompt)
    if from_prompt:
        background = _prompt_documents(framing, [*history, question or ""])
        # With nothing else to go by, a model's text cannot be told from a line that it copied.
        said_before += pasted
    else:
        background = _sources(framing, Role.INSTRUCTIONS)
    if not all(said.readable for said in prompt):
        background.append(Source(text="", role=Role.USER, readable=False))

    origins = {
        EvidenceOrigin.RETRIEVER: retrieved is not None,
        EvidenceOrigin.TOOL: bool(tools_now),
        EvidenceOrigin.PROMPT: from_prompt,
        EvidenceOrigin.EARLIER_TURN: bool(tools_before or kept),
    }
    unnumbered = [*kept, *tools_before, *tools_now]
    earlier_answers = _sources(said_before, Role.EARLIER_ANSWER)
    sources = (*layout.documents, *unnumbered, *background, *earlier_answers)
    return Conversation(
        question=question,
        history=tuple(history),
        sources=sources if any(origins.values()) else None,
        evidence_from=tuple(origin for origin, applies in origins.items() if applies),
        numbering_known=layout.numbering_known and not from_prompt and not unnumbered,
        # A sub-agent may have made calls of its own.
        all_calls_seen=all_calls_seen
        and not any(said.model_written and said.documents is None for said in thread),
        refused=_refused(thread[max(asked_at, 0) :]),
    )


def _refused(messages: Iterable[Message]) -> tuple[str, ...]:
    refused: list[str] = []
    for said in messages:
        if said.tool_call and _is_refusal(said):
            refused.append(said.tool_call.name)
        elif said.tool_call:
            refused = [name for name in refused if name != said.tool_call.name]
    return tuple(refused)


def _is_refusal(message: Message) -> bool:
    call = message.tool_call
    return call is not None and f"{call.name} {NOT_RUN}" in message.text[:_LONGEST_QUESTION]


def _without_retries(messages: Iterable[Message]) -> list[Message]:
    thread: list[Message] = []
    for message in messages:
        text = without_own_words(message.text)
        is_feedback = message.role in ("user", "system") and FEEDBACK_OPENING in message.text
        if is_feedback and thread and thread[-1].role == "assistant":
            thread.pop()
        if text.strip() or not is_feedback:
            thread.append(replace(message, text=text))
    return thread


def _take_typed(
    prompt: Sequence[Message], question: str | None
) -> tuple[str | None, list[str], list[str]]:
    """The question, the user's earlier messages, and what the application put around them."""
    typed = [said.text.strip() for said in prompt if said.role == "user"]
    framing = [said.text for said in prompt if said.role == "system"]
    last = typed[-1:]
    if question is None:
        question = last[0] if last else ""
    else:
        question = without_own_words(question)
        if not cut_once(last, question):
            cut_once(framing, question)
        framing += last
    return question or None, [text for text in typed[:-1] if text], framing


def _prompt_documents(framing: Sequence[str], typed: Sequence[str]) -> list[Source]:
    brought = [text for text in typed if "\n" in text or len(text) > _LONGEST_BARE_REQUEST]
    texts = [*framing, *map(_without_closing_question, brought)]
    return _sources(texts, Role.DOCUMENT) or _sources(
        map(_without_closing_question, typed), Role.DOCUMENT
    )


def _without_closing_question(text: str) -> str:
    asked = _CLOSING_QUESTION.search(text, max(len(text) - _LONGEST_QUESTION, 0))
    return text[: asked.start()] if asked else text


def _sources(texts: Iterable[str], role: Role) -> list[Source]:
    return [Source(text=text, role=role) for text in map(str.strip, texts) if text]


def _tool_results(messages: Iterable[Message]) -> list[Source]:
    return [source for said in messages if said.role == "tool" for source in _results_of(said)]


def _results_of(message: Message) -> Iterator[Source]:
    result = Source(
        text=message.text,
        role=Role.TOOL_RESULT,
        tool_call=message.tool_call,
        readable=message.readable,
    )
    documents = message.documents or ()
    if message.tool_call and _is_refusal(message):
        failed = message.tool_call.model_copy(update={"succeeded": False})
        result = result.model_copy(update={"tool_call": failed})
    if message.model_written:
        yield from documents
        # The call itself is on record, though what came back proves nothing.
        yield result.model_copy(update={"text": ""})
        if message.documents is None:
            yield from _sources([message.text], Role.EARLIER_ANSWER)
    else:
        layout = find_documents(documents, [message.text])
        yield from layout.documents
        yield result.model_copy(update={"text": layout.rest[0]})


def _not_among(earlier: Iterable[Source], present: Iterable[Source]) -> list[Source]:
    seen = {(source.text, source.path) for source in present}
    kept = []
    for source in earlier:
        if (source.text, source.path) not in seen:
            seen.add((source.text, source.path))
            kept.append(source.model_copy(update={"label": None}))
    return kept
