"""Finds the answer in what a chain returned."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from langchain_core.documents import Document
from langchain_core.messages import BaseMessage
from langchain_core.prompt_values import PromptValue

from grounding_core.runtime.policy import REPORT_KEY
from grounding_core.text.model_output import answer_text
from grounding_lc.lineage import Lineage, model_calls, steps_of
from grounding_lc.messages import as_messages, speaker
from grounding_lc.replies import reply_of, words_of
from grounding_lc.runs import Run, RunKind, documents_in, fields_of
from grounding_lc.shown import Prompt, recognisable

ANSWER_KEYS = (
    "structured_response",
    "answer",
    "result",
    "output",
    "parsed",
    "generation",
    "output_text",
    "response",
    "text",
    "messages",
)


@dataclass(frozen=True, slots=True)
class Found:
    """An answer, and where it is.

    Attributes:
        calls: The model calls that are known to have written it.
        key: The output's key that holds it; None if it is the output itself, or spread over it.
        detail: Why the text is empty.
        reply: The message that holds it, if one does.
    """

    text: str
    calls: Sequence[Run] = ()
    key: str | None = None
    detail: str | None = None
    reply: BaseMessage | None = None


def find_answer(output: object, steps: Sequence[Run] = ()) -> Found | None:
    """The answer in an output, given the steps that led to it. None if it holds none."""
    if isinstance(output, str):
        detail = None if output.strip() else "the answer is empty"
        return Found(str(output), _writers(output, steps), detail=detail)
    if isinstance(output, BaseMessage):
        return _in_message(output, steps)
    if output is None or isinstance(output, Document | PromptValue):
        return None
    if isinstance(output, Mapping):
        output = {key: value for key, value in output.items() if key != REPORT_KEY}
    if calls := _parsed_from(output, steps):
        return Found(answer_text(output), calls)
    if isinstance(output, list | tuple):
        return _in_list(output, steps)
    if isinstance(output, Mapping) or documents_in(output) or hasattr(output, "messages"):
        return _in_fields(fields_of(output), steps)
    return Found(answer_text(output))


def _in_message(message: BaseMessage, steps: Sequence[Run]) -> Found:
    if speaker(message) == "tool" and (found := written_within(str(message.text), steps)):
        return found
    if speaker(message) != "assistant":
        return Found("", detail=f"the run ended on a {message.type} message, not on an answer")
    if not message.text.strip() and getattr(message, "tool_calls", None):
        return Found("", detail="the message only calls tools; the answer comes after they run")
    return replace(find_answer(words_of(message), steps) or Found(""), reply=message)


def written_within(result: str, steps: Sequence[Run]) -> Found | None:
    """A tool's result as an answer, if a model inside a tool wrote it."""
    inner = [step for tool in steps if tool.kind is RunKind.TOOL for step in steps_of(tool)]
    calls = _writers(result, inner)
    return Found(result, calls) if calls else None


def _in_list(items: Sequence[object], steps: Sequence[Run]) -> Found | None:
    if any(isinstance(item, BaseMessage) for item in items):
        return find_answer(as_messages(items[-1:])[0], steps)
    if documents_in(items):
        return None
    return _joined([find_answer(item, steps) for item in items]) or Found(answer_text(items))


def _in_fields(fields: Mapping[str, object], steps: Sequence[Run]) -> Found | None:
    named = [found for key in ANSWER_KEYS if (found := _under(key, fields, steps))]
    if written := [found for found in named if found.calls]:
        return _joined([written[0], *_beside(written[0], fields, steps)])
    calls = model_calls(steps)
    # A field that a model was given, such as a query's `result`, is hardly its answer.
    given = Prompt("\n".join(message.text for call in calls for message in call.inputs))
    if named := [found for found in named if found.key == "answer" or found.text not in given]:
        return max(named, key=lambda found: bool(found.text))
    others = (_under(key, fields, steps) for key in fields if key not in ANSWER_KEYS)
    if joined := _joined(_final([found for found in others if found and found.calls])):
        return joined
    replies = [reply_of(call.output) for call in calls]
    replies = [reply for reply in replies if recognisable(reply.text)] or replies
    return find_answer(replies[-1], steps) if replies else None


def _beside(answer: Found, fields: Mapping[str, object], steps: Sequence[Run]) -> list[Found]:
    """The other model-written fields that neither led to the answer, nor came from it."""
    led_to = set(Lineage(answer.calls[-1]).calls)
    queries = [str(step.inputs) for step in steps if step.kind in (RunKind.RETRIEVER, RunKind.TOOL)]
    texts = (key for key in fields if key not in ANSWER_KEYS and isinstance(fields[key], str))
    return [
        found
        for found in (_under(key, fields, steps) for key in texts)
        if found and found.calls and recognisable(found.text)
        if led_to.isdisjoint(Lineage(found.calls[-1]).calls)
        if not any(found.text.strip() in query for query in queries)
    ]


def _final(written: Sequence[Found]) -> list[Found]:
    """Of a state's model-written fields, those that are neither a grade nor a step to another."""
    written = [found for found in written if recognisable(found.text)] or written
    fed = {call for found in written for call in Lineage(found.calls[-1]).calls[1:]}
    return [found for found in written if fed.isdisjoint(found.calls)]


def _under(key: str, fields: Mapping[str, object], steps: Sequence[Run]) -> Found | None:
    value = fields.get(key)
    if key == "messages":
        value = next(reversed(as_messages(value)), None)
    found = find_answer(value, steps)
    if found is None and key in ANSWER_KEYS and isinstance(value, Mapping):
        found = Found(answer_text(value))
    elif key in ("structured_response", "parsed") and value is not None:
        found = Found(answer_text(value), model_calls(steps)[-1:])
    if found and isinstance(cited := fields.get("sources"), str) and cited and key == "answer":
        found = replace(found, text=f"{found.text.rstrip()}\nSources: {cited}")
    return found and replace(found, key=key)


def _joined(parts: Sequence[Found | None]) -> Found | None:
    written = [part for part in parts if part and part.calls]
    if len(written) <= 1:
        return written[0] if written else None
    calls = dict.fromkeys(call for part in written for call in part.calls)
    return Found("\n\n".join(part.text for part in written), list(calls))


def _writers(text: str, steps: Sequence[Run]) -> list[Run]:
    """The last model call that wrote this text, or most of it."""
    text = text.strip()
    for call in reversed(model_calls(steps)) if text else ():
        if is_mostly(text, words_of(reply_of(call.output))):
            return [call]
    return []


def is_mostly(text: str, reply: str) -> bool:
    """Whether a text is a reply, but for a part that was cut or added."""
    shorter, longer = sorted((text.strip(), reply.strip()), key=len)
    return 3 * len(shorter) >= len(longer) and shorter in longer


def answering_calls(found: Found, calls: Sequence[Run]) -> Sequence[Run]:
    """The calls that wrote an answer, or else the last that was not shown it, as a grader is."""
    if found.calls or not found.text.strip():
        return found.calls or calls[-1:]
    for call in reversed(calls):
        if not any(found.text in Prompt(message.text) for message in call.inputs):
            return [call]
    return calls[:1]


def _parsed_from(value: object, steps: Sequence[Run]) -> list[Run]:
    """The model call whose reply was parsed into this value."""
    parsed = False
    for step in reversed(steps):
        if step.kind is RunKind.PARSER:
            parsed = parsed or _equal(step.output, value)
        elif model_calls([step]):
            arguments = (call["args"] for call in getattr(reply_of(step.output), "tool_calls", ()))
            if parsed or any(_equal(given, value) for given in arguments):
                return [step]
    return []


def _equal(first: object, second: object) -> bool:
    try:
        return first is second or bool(first == second)
    except (ValueError, TypeError):  # arrays and data frames have no one truth value
        return False
