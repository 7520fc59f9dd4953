"""An evaluator in the shape that LangSmith's `evaluate` takes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Unpack

from langchain_core.messages import BaseMessage

from grounding_core import Reason, Source
from grounding_core.evidence.sources import as_sources
from grounding_core.report import RunInfo
from grounding_core.runtime.conversation import Message, read_conversation
from grounding_core.runtime.endings import Draft, why_unfinished
from grounding_core.runtime.options import Options
from grounding_core.runtime.policy import REPORT_KEY, Policy
from grounding_core.text.finish_reasons import field_of
from grounding_core.turn import Turn
from grounding_lc.answers import ANSWER_KEYS, find_answer, is_mostly
from grounding_lc.evidence import HISTORY_KEYS, question_in
from grounding_lc.messages import (
    as_documents,
    as_messages,
    as_source,
    described,
    read_messages,
    shows_all_calls,
)
from grounding_lc.providers import told_in_settings, tools_by_name
from grounding_lc.replies import unfinished
from grounding_lc.shown import recognisable
from grounding_lc.turns import NO_ANSWER

_DOCUMENT_KEYS = ("context", "contexts", "documents", "docs", "source_documents")
_NO_EVIDENCE = (
    f"the target returned no evidence; return it under one of {', '.join(_DOCUMENT_KEYS)}, or "
    "trace its retriever"
)


def grounding_evaluator(
    *, key: str = REPORT_KEY, **options: Unpack[Options]
) -> Callable[..., dict[str, Any]]:
    """An evaluator for `evaluate(target, evaluators=[grounding_evaluator()])`.

    It scores True exactly when the report passes, with the verdict as its value and the flags
    as its comment. It looks for the documents in the outputs, the inputs and the run's trace.

    Args:
        key: The name of the feedback.
        **options: See `grounding_core.runtime.options.Options`.
    """
    return _Evaluator(key, Policy(**options))


class _Evaluator:
    """A class and not a closure, so that it can be pickled for worker processes."""

    def __init__(self, key: str, policy: Policy) -> None:
        self.__name__ = "grounding"
        self._key = key
        self._policy = policy

    def __call__(
        self, inputs: Mapping[str, Any] | None, outputs: Any, run: Any = None
    ) -> dict[str, Any]:
        report = self._policy.observe(_turn(inputs or {}, outputs, run, self._policy.instructions))
        self._policy.publish(report)
        return {
            "key": self._key,
            "score": report.passed,
            "value": str(report.verdict),
            "comment": report.summary(),
        }


def _turn(inputs: Mapping[str, Any], outputs: Any, run: Any, instructions: str) -> Turn:
    info = RunInfo(id=str(run.id) if run else None, time=getattr(run, "start_time", None))
    found = find_answer(outputs)
    if found is None:
        return Turn("", (), run=info, failure=Reason.INCOMPLETE_ANSWER, detail=NO_ANSWER)
    returned = outputs if isinstance(outputs, Mapping) else {}
    retrieved = _documents(returned, inputs, run)
    threads = (as_messages(at.get(key)) for at in (returned, inputs) for key in HISTORY_KEYS)
    call = _answering_call(run, found.text)
    thread = _traced_prompt(call) or next(filter(None, threads), [])
    settings = {**(call.extra or {}).get("invocation_params", {}), **call.inputs} if call else {}
    messages = [*told_in_settings(settings), *(said for _, said in read_messages(thread))]
    question = question_in(inputs)
    if not thread and retrieved is not None:
        messages = [Message("system", text) for text in _variables(inputs, question)]
    elif question and not any(said.role == "user" and question in said.text for said in messages):
        messages.append(Message("user", question))
    conversation = read_conversation(
        described(messages, tools_by_name(settings)) if thread or retrieved is not None else (),
        retrieved=retrieved,
        question=question,
        not_evidence=[instructions],
        all_calls_seen=shows_all_calls(thread, settings, is_saved=False),
    )
    turn = conversation.turn(found.text, info)
    turn = replace(turn, detail=found.detail or (_NO_EVIDENCE if turn.sources is None else None))
    cause = unfinished(found.reply) if found.reply else _traced_ending(call, found.text)
    return Draft(found.text, cause).ending(turn)


def _variables(inputs: Mapping[str, Any], question: str | None) -> Iterator[str]:
    """The example's other inputs, which its prompt presumably showed."""
    for name, value in inputs.items():
        if name not in (*ANSWER_KEYS, *_DOCUMENT_KEYS) and value not in (question, None):
            yield f"{name}: {value}"


def _documents(
    outputs: Mapping[str, Any], inputs: Mapping[str, Any], run: Any
) -> list[Source] | None:
    for fields in (outputs, inputs):
        for key in _DOCUMENT_KEYS:
            if (given := fields.get(key)) is not None:
                return _as_sources(given)
    # Under `sources`, anything but documents may be what the model cited.
    if documents := as_documents(outputs.get("sources")):
        return _as_sources(documents)
    retrievals = [step.outputs for step in _traced(run, "retriever") if step.outputs]
    found = (part.get("documents", part.get("output", [])) for part in retrievals)
    return [source for given in found for source in _as_sources(given)] if retrievals else None


def _as_sources(given: Any) -> list[Source]:
    items = given if isinstance(given, list | tuple) else [given]
    return list(as_sources([next(map(as_source, as_documents(item)), item) for item in items]))


def _traced(run: Any, run_type: str) -> Iterator[Any]:
    """The outermost steps of a type in a LangSmith run, in order."""
    for child in sorted(getattr(run, "child_runs", None) or (), key=lambda step: step.start_time):
        if child.run_type == run_type:
            yield child
        elif child.run_type not in ("retriever", "tool"):
            yield from _traced(child, run_type)


def _answering_call(run: Any, answer: str) -> Any:
    """The traced call that wrote the answer. A later one that is shown it is a grader."""
    calls = [call for call in _traced(run, "llm") if call.inputs]
    calls = [call for call in calls if _wrote(call, answer)] or calls
    for call in reversed(calls):
        if not answer.strip() or not any(answer.strip() in t for t in recognisable(call.inputs)):
            return call
    return calls[0] if calls else None


def _wrote(call: Any, answer: str) -> bool:
    return any(is_mostly(answer, text) for text in recognisable(call.outputs))


def _traced_prompt(call: Any) -> list[BaseMessage]:
    given = map(call.inputs.get, ("messages", "prompts", "input")) if call else ()
    prompt: Any = next(filter(None, given), [])
    if isinstance(prompt, str):
        prompt = [prompt]
    elif prompt and isinstance(prompt[0], list):
        prompt = prompt[0]
    return as_messages([m.get("kwargs", m) if isinstance(m, Mapping) else m for m in prompt])


def _traced_ending(call: Any, answer: str) -> str | None:
    """Why the traced call that wrote the answer did not finish it; None if it did."""
    if not (call and call.outputs) or (answer.strip() and not _wrote(call, answer)):
        return None
    generations = call.outputs.get("generations") or [{}]
    first = generations[0][0] if isinstance(generations[0], list) else generations[0]
    message = first.get("message") or {}
    metadata = field_of(field_of(message, "kwargs") or message, "response_metadata")
    return why_unfinished(call.outputs, metadata)
