"""Checks one row: an answer with its sources, a conversation or a trace."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from grounding_audit.files import BadRow
from grounding_audit.literals import unpack
from grounding_audit.logs.columns import Cells, Columns, plain_name
from grounding_audit.logs.rows import RawRow
from grounding_audit.payloads import as_source, message_text, reply_in, role_of, unwrapped
from grounding_audit.traces.turn import trace_turn
from grounding_core import Checker, Reason, Report, Source, Workspace
from grounding_core.messages import check_messages
from grounding_core.report import RunInfo
from grounding_core.text.messages import excerpt
from grounding_core.turn import Turn

_USER_ROLES = ("user", "human")
# A longer text in another column may be a prompt, and so hold the documents.
_LONGEST_KEPT = 200
# DeepEval joins a row's passages with bars. Those of a table's rows are no joints.
_DEEPEVAL_SOURCES = "retrievalcontext"
_JOINT = re.compile(r"^ *+\|.*\| *+$|(?P<joint>\|)", re.MULTILINE)
_NAMED_PASSAGE = re.compile(r"deepeval_source=(?P<id>.*?),deepeval_context=(?P<text>.*)", re.DOTALL)
_YES_OR_NO = {
    **dict.fromkeys(("true", "yes", "y", "t", "1", "1.0", "1,0"), True),
    **dict.fromkeys(("false", "no", "n", "f", "0", "0.0", "0,0"), False),
}
_NAMED_LABELS = {
    **dict.fromkeys(("hallucinated", "hallucination", "unfaithful", "ungrounded"), True),
    **dict.fromkeys(("faithful", "factual", "grounded"), False),
}
_NO_VALUE = frozenset({"", "none", "null", "nan", "na", "n/a", "#n/a", "\\n", "-"})


@dataclass(frozen=True)
class Settings:
    """All that decides what a row's report is."""

    columns: Columns
    checker: Checker
    workspace: Workspace | None
    include_sources: bool


def check_row(row: RawRow, number: int, settings: Settings) -> Report:
    """A row's report. Its place in the file, label and other columns go in `run.metadata`."""
    fields, columns = row.fields(), settings.columns
    if not row.spans:
        columns.require(fields)
    cells = columns.cells(fields)
    if "messages" in cells.roles and not row.spans:
        report = _check_chat(cells, settings)
    else:
        turn = trace_turn(row.spans) if row.spans else _row_turn(cells)
        report = settings.checker.check_turn(turn, settings.workspace)
    metadata: dict[str, object] = {"row": number, "line": row.line}
    if (label := _label(cells.roles)) is not None:
        metadata["hallucinated"] = label
    others = cells.others.items()
    if kept := {
        k: v for k, v in others if settings.include_sources or len(str(v)) <= _LONGEST_KEPT
    }:
        metadata["columns"] = kept
    name, model = (
        None if _is_missing(cells.roles.get(role)) else str(cells.roles[role]).strip()
        for role in ("id", "model")
    )
    known = report.run or RunInfo()
    run = RunInfo(
        id=name or str(number),
        model=model or known.model,
        metadata=metadata,
        time=known.time if row.spans else None,
        evidence_from=known.evidence_from,
    )
    return report.model_copy(update={"run": run})


def _row_turn(cells: Cells) -> Turn:
    roles = cells.roles
    sources, numbering_known = _sources(cells.sources)
    *earlier, question = _user_messages(roles.get("question")) or [""]
    answer = roles["answer"]
    absent = answer is None or answer != answer  # pandas writes NaN
    return Turn(
        answer="" if absent else message_text(answer),
        sources=sources,
        question=question or None,
        history=(*_user_messages(roles.get("history")), *earlier),
        numbering_known=numbering_known,
        failure=Reason.INCOMPLETE_ANSWER if absent else None,
        detail=_detail(absent, sources),
    )


def _check_chat(cells: Cells, settings: Settings) -> Report:
    messages, answer = unpack(cells.roles["messages"]), cells.roles.get("answer")
    if not isinstance(messages, list) or not messages:
        raise BadRow("its messages are not a list of messages")
    # Beside a conversation that ends in a reply, a column of answers holds the reference.
    is_answered = role_of(messages[-1]) == "assistant" and "answer" not in settings.columns.mapped
    if not is_answered and not _is_missing(answer):
        messages = [*messages, *reply_in(answer)]
    system, tools = cells.roles.get("system"), unpack(cells.roles.get("tools"))
    try:
        return check_messages(
            messages,
            system=None if _is_missing(system) else system,
            tools=tools if isinstance(tools, list) else (),
            sources=_sources(cells.sources)[0],
            workspace=settings.workspace,
            checker=settings.checker,
        )
    except (AttributeError, LookupError, TypeError) as error:
        raise BadRow(f"a message cannot be read: {error}") from error


def _detail(absent: bool, sources: list[Source] | None) -> str | None:
    if absent:
        return "the row has no answer"
    return "the row has no sources; log [] if retrieval found nothing" if sources is None else None


def _is_missing(cell: object) -> bool:
    return not isinstance(cell, list | dict) and str(cell).strip().lower() in _NO_VALUE


def _label(cells: Mapping[str, object]) -> bool | None:
    for role in ("hallucinated", "faithful"):
        if not _is_missing(cell := cells.get(role)):
            word = str(cell).strip().lower()
            if word in _YES_OR_NO:
                return _YES_OR_NO[word] == (role == "hallucinated")
            if word in _NAMED_LABELS:
                return _NAMED_LABELS[word]
            raise BadRow(f"the label is {excerpt(word, 30)!r}; write true or false, or nothing")
    return None


def _user_messages(cell: object) -> list[str]:
    """What the user typed, from one text or a list of messages."""
    with suppress(BadRow):  # a question may well start with a bracket
        cell = unpack(cell)
    if not isinstance(cell, list):
        return [] if _is_missing(cell) else [message_text(cell)]
    texts = []
    for message in map(unwrapped, cell):
        if isinstance(message, str):
            texts.append(message)
        elif isinstance(message, dict) and message.get("role", message.get("type")) in _USER_ROLES:
            texts.append(message_text(message))
    return texts


def _sources(cells: Mapping[str, object]) -> tuple[list[Source] | None, bool]:
    """The sources of all such columns, and whether `[n]` surely means the n-th of them."""
    filled = {name: cell for name, cell in cells.items() if not _is_missing(cell)}
    items: list[object] = []
    numbering_known = len(filled) <= 1
    for name, cell in filled.items():
        cell = unpack(cell)
        if isinstance(cell, str) and plain_name(name) == _DEEPEVAL_SOURCES:
            numbering_known &= " |" not in cell and "||" not in cell  # some bars are the text's
            cell = list(_split_at_bars(cell))
        items += cell if isinstance(cell, list) else [cell]
    sources = [_source(item, str(number)) for number, item in enumerate(items, start=1)]
    return sources if filled else None, numbering_known


def _split_at_bars(cell: str) -> Iterator[str]:
    start = 0
    for bar in _JOINT.finditer(cell):
        if bar["joint"]:
            yield cell[start : bar.start()]
            start = bar.end()
    yield cell[start:]


def _source(item: object, position: str) -> Source:
    if isinstance(item, str) and (named := _NAMED_PASSAGE.match(item)):
        return Source(id=named["id"], text=named["text"])
    source = as_source(item)
    return source if source.id else source.model_copy(update={"id": position})
