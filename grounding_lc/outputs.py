"""Puts a report, a note or another answer into what a chain returned."""

from __future__ import annotations

import copy
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, message_chunk_to_message
from langchain_core.runnables.utils import AddableDict

from grounding_core import Report
from grounding_core.runtime.policy import REPORT_KEY
from grounding_core.sink import report_line
from grounding_lc.runs import fields_of


class Checked(NamedTuple):
    """An output with its report. In a stream, only the last pair has the report."""

    output: Any
    report: Report | None

    def __add__(self, later: Any) -> Checked:
        outputs = [output for output in (self.output, later.output) if output is not None]
        return Checked(joined(outputs), later.report)


def report_of(output: object) -> Report | None:
    """The report that rides on a guarded chain's dict or message, or on an agent's state."""
    fields = output.response_metadata if isinstance(output, BaseMessage) else state_in(output)
    report = fields.get(REPORT_KEY) if isinstance(fields, Mapping) else None
    # A checkpoint keeps the last report, though another middleware may have ended a later turn.
    last = answer_in(fields, "messages")
    if isinstance(report, dict) and isinstance(last, AIMessage):
        report = report if REPORT_KEY in last.response_metadata else None
    return None if report is None else Report.model_validate(report)


def state_in(output: Any) -> Any:
    """The state in what a graph returns under version="v2". Any other output as it is."""
    return output.value if hasattr(output, "value") and hasattr(output, "interrupts") else output


def without_text(report: Report) -> Report:
    """A report that tells its verdict and its claims' codes, and quotes nothing."""
    blank = {"text": "", "start": 0, "end": 0, "evidence": (), "suggestions": ()}
    claims = tuple(c.model_copy(update={**blank, "message": c.code}) for c in report.claims)
    skipped = tuple(skip.model_copy(update={"reason": ""}) for skip in report.skipped)
    sources = tuple(source.model_copy(update={"id": None}) for source in report.sources)
    emptied = {"answer": "", "question": None, "history": (), "review": None}
    kept = {"claims": claims, "skipped": skipped, "sources": sources}
    return without_drafts(report).model_copy(update=emptied | kept)


def without_drafts(report: Report) -> Report:
    """A report for a message, which is streamed and shown, and so may quote no rejected text."""
    return report.model_copy(update={"attempts": (), "repairs": ()})


def saved_form(report: Report) -> dict[str, Any]:
    """A report as plain data without its sources' text, since messages end up in checkpoints."""
    saved: dict[str, Any] = json.loads(report_line(report))
    return saved


def with_report(output: Any, report: Report, *, drafts: bool = True) -> Any:
    """A copy of a dict or a message that carries the report. Anything else is returned as it is.

    Args:
        drafts: Whether a message may quote rejected drafts. It never quotes what a repair dropped.
    """
    if isinstance(output, BaseMessage):
        saved = saved_form(report if drafts and not report.repairs else without_drafts(report))
        metadata = {**output.response_metadata, REPORT_KEY: saved}
        return output.model_copy(update={"response_metadata": metadata})
    return with_entry(output, REPORT_KEY, report) if isinstance(output, dict) else output


def with_entry(output: Any, key: str, value: object) -> Any:
    """A copy of a dict, addable if it was, or of a graph's state object, with one entry set."""
    if not isinstance(output, Mapping):
        output = copy.copy(output)
        object.__setattr__(output, key, value)
        return output
    entries = {**output, key: value}
    return AddableDict(entries) if isinstance(output, AddableDict) else entries


def answer_in(output: Any, key: str | None) -> Any:
    """The text, the message or the parsed value that is an output's answer."""
    answer = fields_of(output).get(key, output)
    is_thread = isinstance(answer, list) and answer and isinstance(answer[-1], BaseMessage)
    return answer[-1] if is_thread else answer


def with_note(output: Any, key: str | None, note: str) -> Any:
    """The output with a note after its answer. Parsed values have no place for one."""
    return _edited(output, key, lambda answer: _noted(answer, note))


def with_answer(output: Any, key: str | None, new: Any) -> Any:
    """The output with another answer: a text, a message or a parsed value."""
    edited = _edited(output, key, lambda old: _in_the_form_of(old, new))
    if key == "answer" and isinstance(edited, dict) and isinstance(edited.get("sources"), str):
        return with_entry(edited, "sources", "")  # they were the old answer's
    return edited


def _edited(output: Any, key: str | None, edit: Callable[[Any], Any]) -> Any:
    if key in fields_of(output) and key is not None:
        return with_entry(output, key, _edited(fields_of(output)[key], None, edit))
    if isinstance(output, list) and output and isinstance(output[-1], BaseMessage):
        return [*output[:-1], edit(output[-1])]
    return edit(output)


def _noted(answer: Any, note: str) -> Any:
    if isinstance(answer, BaseMessage):
        content = answer.content
        noted = content + note if isinstance(content, str) else [*content, _text_block(note)]
        return answer.model_copy(update={"content": noted})
    return answer + note if isinstance(answer, str) else answer


def _text_block(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}


def _in_the_form_of(old: Any, new: Any) -> Any:
    if isinstance(old, BaseMessage) and isinstance(new, str):
        extras = {key: value for key, value in old.additional_kwargs.items() if key != "audio"}
        return old.model_copy(update={"content": new, "additional_kwargs": extras})
    return str(new.text) if isinstance(old, str) and isinstance(new, BaseMessage) else new


def joined(chunks: Sequence[Any]) -> Any:
    """The whole of a stream. Chunks that cannot be added each stand for the whole so far."""
    if len(chunks) > 1 and all(isinstance(chunk, AIMessageChunk) for chunk in chunks):
        return chunks[0] + list(chunks[1:])
    if chunks and all(isinstance(chunk, str) for chunk in chunks):
        return "".join(chunks)
    whole = chunks[0] if chunks else None
    for chunk in chunks[1:]:
        try:
            whole = whole + chunk
        except TypeError:
            whole = chunk
    return whole


def closing_chunk(whole: Any, key: str | None, note: str) -> Any:
    """A chunk that adds only a note, which may be empty, to a stream. None if none would fit."""
    if isinstance(whole, AIMessageChunk):
        return AIMessageChunk(content=note, id=whole.id)
    if isinstance(whole, AddableDict):
        more = closing_chunk(whole[key], None, note) if note and key else None
        return AddableDict({key: more} if key and isinstance(more, str | AIMessageChunk) else {})
    if isinstance(whole, dict):
        return with_note(whole, key, note) if note else whole
    return note if isinstance(whole, str) else None


def as_returned(whole: Any) -> Any:
    """The sum of a stream, in the types that `invoke` returns."""
    if isinstance(whole, AddableDict):
        return {key: as_returned(value) for key, value in whole.items()}
    return message_chunk_to_message(whole) if isinstance(whole, BaseMessage) else whole
