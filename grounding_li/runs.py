"""Reads a recorded run of an engine, a synthesizer or a model as a turn."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

from llama_index.core.schema import NodeWithScore, QueryBundle

from grounding_core.model import Role, Source
from grounding_core.report import EvidenceOrigin, Reason, RunInfo
from grounding_core.runtime.conversation import Conversation, read_conversation
from grounding_core.runtime.earlier_evidence import EarlierEvidence
from grounding_core.runtime.endings import crashed_turn
from grounding_core.turn import Turn
from grounding_li.convert import queries_behind, sources_of, without_sub_answers
from grounding_li.prompts import (
    calls_up_to_answer,
    is_synthesis,
    model_name,
    replies_of,
    shown_messages,
)
from grounding_li.responses import EMPTY_RESPONSE, nodes_of, text_of, unfinished
from grounding_li.tracing import Step, StepKind

_EARLIER: WeakKeyDictionary[object, EarlierEvidence] = WeakKeyDictionary()
_NO_EVIDENCE = (
    "the response has no source nodes, and no retriever ran or LlamaIndex model wrote it; "
    "return Response(text, source_nodes=...) from the engine"
)


class InnerAnswer(NamedTuple):
    """What a model answered within a run, and the evidence that it had."""

    text: str
    sources: list[Source]


def read_run(run: Step, answer: str | None, nodes: Sequence[NodeWithScore] = ()) -> Turn:
    """The turn that a run's answer ends. `nodes` are its response's source nodes."""
    return turn_or_error(lambda: _read_run(run, answer, nodes), run, answer or "")


def turn_or_error(read: Callable[[], Turn], run: Step, answer: str) -> Turn:
    """What `read` returns; if it raises, a turn that is unchecked and says why."""
    try:
        return read()
    except Exception as error:
        info = RunInfo(id=_run_id(run), time=run.time)
        return crashed_turn("reading the run", error, answer, info)


def _read_run(run: Step, answer: str | None, nodes: Sequence[NodeWithScore]) -> Turn:
    calls = calls_up_to_answer(run, answer)
    retrieved = _retrieved(run, nodes)
    info = run_info(run, model_name(calls[-1].instance) if calls else None)
    if retrieved is None and not (calls and _wrote(calls[-1], answer)):
        nothing = read_conversation([], question=_question(run)).turn(answer or "", info)
        turn = replace(nothing, detail=_NO_EVIDENCE)
    else:
        turn = _conversation(run, calls, retrieved, queries_behind(nodes)).turn(answer or "", info)
    if answer is None:
        return incomplete(turn, "the response's text is None")
    if calls and (why := unfinished(replies_of(calls[-1]))):
        return incomplete(replace(turn, answer="") if answer == EMPTY_RESPONSE else turn, why)
    if not calls and _had_no_nodes(run, answer):
        return replace(turn, answer="", detail="retrieval found nothing, so no model was asked")
    if calls and answer == EMPTY_RESPONSE:
        if any(step.failed for step in calls[-1].lineage()):
            return incomplete(turn, f'LlamaIndex hid an error behind "{EMPTY_RESPONSE}"')
        return replace(turn, answer="", detail="the model's reply was empty")
    return turn


def incomplete(turn: Turn, detail: str) -> Turn:
    """The turn, as one whose answer did not arrive whole."""
    return replace(turn, failure=Reason.INCOMPLETE_ANSWER, detail=detail)


def run_info(run: Step, model: str | None) -> RunInfo:
    """A run's id, which a "run_id" tag sets, and its tags as metadata."""
    tags = {name: value for name, value in run.tags.items() if not name.startswith("llamaindex.")}
    tags.pop("run_id", None)
    return RunInfo(id=_run_id(run), time=run.time, metadata=tags, model=model)


def _run_id(run: Step) -> str:
    return str(run.tags.get("run_id") or run.tags.get("llamaindex.run_id") or run.id)


def remember(run: Step, answer: str, nodes: Sequence[NodeWithScore]) -> None:
    """Keep a chat turn's documents for the follow-ups to this answer."""
    if (earlier := _earlier_evidence(run)) is not None:
        earlier.remember(_question(run) or "", answer, _retrieved(run, nodes) or ())


def inner_answer(step: Step) -> InnerAnswer | None:
    """A nested run's answer; None when it has none, or no model seems to have written it."""
    text = text_of(step.result)
    if not text or not text.strip():
        return None
    sources = read_run(step, text, nodes_of(step.result)).sources
    return None if sources is None else InnerAnswer(text.strip(), citable(sources))


def citable(sources: Sequence[Source]) -> list[Source]:
    """The documents and tool results among some sources, and what marks one as unreadable."""
    return [s for s in sources if s.role in (Role.DOCUMENT, Role.TOOL_RESULT) or not s.readable]


def _conversation(
    run: Step, calls: list[Step], retrieved: list[Source] | None, earlier: list[Source]
) -> Conversation:
    messages = shown_messages(calls[-1], run) if calls else []
    written = [text_of(call.result) or "" for call in calls[:-1]]
    if (kept := _earlier_evidence(run)) is not None:
        earlier += kept.recall(messages)
    if retrieved is None:  # each prompt of a chain of calls may bring material
        for at, call in enumerate(calls[:-1]):
            prompt = read_conversation(shown_messages(call, run), not_evidence=written[:at])
            earlier += citable(prompt.sources or ())
    conversation = read_conversation(
        messages,
        retrieved=retrieved,
        question=_question(run),
        earlier=earlier,
        not_evidence=written,
    )
    if calls and is_synthesis(calls[-1], run):
        # A synthesizer shows the nodes in order, unless they reach it as other engines' answers.
        alone = conversation.evidence_from == (EvidenceOrigin.RETRIEVER,)
        direct = len(list(run.outermost(StepKind.SYNTHESIS))) == 1
        conversation = replace(conversation, numbering_known=alone and direct)
    return conversation


def _question(run: Step) -> str | None:
    if run.kind in (StepKind.MODEL, StepKind.TEMPLATE):
        return None
    asked = run.subject.query_str if isinstance(run.subject, QueryBundle) else run.subject
    return asked if isinstance(asked, str) else None


def _wrote(call: Step, answer: str | None) -> bool:
    """Whether the answer may be the call's reply, rather than the result of running that."""
    reply = text_of(call.result)
    if reply is None or answer is None or answer == EMPTY_RESPONSE:
        return True
    values = [line.partition(": ")[2] or line for line in answer.strip().splitlines()]
    return reply.strip() in answer or all(value in reply for value in values)


def _had_no_nodes(run: Step, answer: str) -> bool:
    """Whether the answer is the fixed text that a synthesizer gives for no nodes."""
    last = [run, *run.outermost(StepKind.SYNTHESIS)][-1]
    if last.kind is not StepKind.SYNTHESIS:
        return False
    is_empty = last.arguments.get("nodes") == [] and text_of(last.result) in (answer, None)
    return is_empty or answer == EMPTY_RESPONSE


def _earlier_evidence(run: Step) -> EarlierEvidence | None:
    if run.kind is not StepKind.CHAT:
        return None
    while inner := next(
        run.outermost(StepKind.CHAT, skipping=(StepKind.QUERY, StepKind.TOOL)), None
    ):
        run = inner
    try:
        return _EARLIER.setdefault(run.instance, EarlierEvidence())
    except TypeError:  # an unhashable engine; its earlier answers still soften a flag
        return None


def _retrieved(run: Step, nodes: Sequence[NodeWithScore]) -> list[Source] | None:
    batches = [sources_of(nodes)] if nodes else list(_fetched(run))
    if not batches:
        return None
    inner = list(_inner_queries(run))
    sources = [real for batch in batches for source in batch for real in _behind(source, inner)]
    return without_sub_answers(list({(s.id, s.text): s for s in sources}.values()))


def _fetched(step: Step) -> Iterator[list[Source]]:
    """What a run that does not list its source nodes was seen to fetch."""
    if step.kind is StepKind.SYNTHESIS:
        nodes = [*step.arguments.get("nodes", ())]
        nodes += step.arguments.get("additional_source_nodes") or ()
        chunks = step.arguments.get("text_chunks", ())
        yield [*sources_of(nodes), *(Source(text=chunk) for chunk in chunks)]
    elif step.kind is StepKind.RETRIEVAL:
        yield sources_of(step.result or ())
    else:
        for child in step.outermost(StepKind.SYNTHESIS, StepKind.RETRIEVAL):
            yield from _fetched(child)


def _inner_queries(run: Step) -> Iterator[Step]:
    for query in run.outermost(StepKind.QUERY):
        yield query
        yield from _inner_queries(query)


def _behind(source: Source, queries: Sequence[Step]) -> list[Source]:
    """The source; or, if it is an inner engine's answer made into a node, that one's evidence."""
    text = source.text.strip()
    for query in queries:
        said = (text_of(query.result) or "").strip()
        repeats = text == said or text.endswith((f"Response: {said}", f"Answer: {said}"))
        if repeats and source.id not in {node.node_id for node in nodes_of(query.result)}:
            answer = inner_answer(query)
            return [source] if answer is None else answer.sources
    return [source]
