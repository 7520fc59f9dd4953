"""Turns a row's cells into what the checker takes."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from grounding_audit.logs.columns import BadRow
from grounding_audit.logs.literals import unpack
from grounding_core import Reason, Source
from grounding_core.evidence.sources import record_text
from grounding_core.report import RunInfo
from grounding_core.text.messages import excerpt
from grounding_core.text.model_output import answer_text
from grounding_core.turn import Turn

_TEXT_KEYS = ("page_content", "pageContent", "text", "content")
_ID_KEYS = ("id", "id_")
# What frameworks save beside a document's text, and the model never saw.
_BOOKKEEPING = frozenset({"type", "class_name", "embedding", "relationships", "score", "metadata"})
_USER_ROLES = ("user", "human")
_YES_OR_NO = {
    **dict.fromkeys(("true", "yes", "y", "t", "1", "1.0", "1,0"), True),
    **dict.fromkeys(("false", "no", "n", "f", "0", "0.0", "0,0"), False),
}
_NAMED_LABELS = {
    **dict.fromkeys(("hallucinated", "hallucination", "unfaithful", "ungrounded"), True),
    **dict.fromkeys(("faithful", "factual", "grounded"), False),
}
_NO_VALUE = frozenset({"", "none", "null", "nan", "na", "n/a", "#n/a", "\\n", "-"})


def read_turn(cells: Mapping[str, object], *, row: int, line: int) -> Turn:
    """A row as a turn. Its place in the file and its label go in `run.metadata`."""
    metadata: dict[str, object] = {"row": row, "line": line}
    if (label := _label(cells)) is not None:
        metadata["hallucinated"] = label
    name, model = (
        None if _is_missing(cells.get(role)) else str(cells[role]).strip()
        for role in ("id", "model")
    )
    *earlier, question = _user_messages(cells.get("question")) or [""]
    answer, sources = cells["answer"], _sources(cells["sources"])
    absent = answer is None or answer != answer  # pandas writes NaN
    return Turn(
        answer="" if absent else _message_text(answer),
        sources=sources,
        question=question or None,
        history=(*_user_messages(cells.get("history")), *earlier),
        run=RunInfo(id=name or str(row), model=model, metadata=metadata),
        failure=Reason.INCOMPLETE_ANSWER if absent else None,
        detail=_detail(absent, sources),
    )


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


def _unwrapped(value: Any) -> Any:
    """The fields inside LangChain's `dumps` or a LlamaIndex scored node."""
    if isinstance(value, dict) and "lc" in value:
        return value.get("kwargs", value)
    if isinstance(value, dict) and isinstance(value.get("node"), dict):
        return value["node"]
    return value


def _message_text(message: object) -> str:
    message = _unwrapped(message)
    if isinstance(message, dict) and not message.keys().isdisjoint(("role", "type")):
        message = next((message[key] for key in _TEXT_KEYS if key in message), message)
    return answer_text(message) if message is not None else ""


def _user_messages(cell: object) -> list[str]:
    """What the user typed, from one text or a list of messages."""
    with suppress(BadRow):  # a question may well start with a bracket
        cell = unpack(cell)
    if not isinstance(cell, list):
        return [] if _is_missing(cell) else [_message_text(cell)]
    texts = []
    for message in map(_unwrapped, cell):
        if isinstance(message, str):
            texts.append(message)
        elif isinstance(message, dict) and message.get("role", message.get("type")) in _USER_ROLES:
            texts.append(_message_text(message))
    return texts


def _sources(cell: object) -> list[Source] | None:
    if _is_missing(cell):
        return None
    unpacked = unpack(cell)
    items = unpacked if isinstance(unpacked, list) else [unpacked]
    return [_source(item, str(number)) for number, item in enumerate(items, start=1)]


def _source(item: object, position: str) -> Source:
    item = _unwrapped(item)
    if item is None:
        return Source(id=position, text="", readable=False)
    if isinstance(item, str):
        return Source(id=position, text=item)
    if isinstance(item, dict):
        for key in _TEXT_KEYS:
            if isinstance(item.get(key), str):
                return _document(item, key, position)
    return Source(id=position, text=record_text(item))


def _document(fields: dict[str, Any], text_key: str, position: str) -> Source:
    name = next((fields[key] for key in _ID_KEYS if fields.get(key) is not None), position)
    left_out = {*_BOOKKEEPING, *_ID_KEYS, text_key}
    metadata = {key: value for key, value in fields.items() if key not in left_out}
    if isinstance(fields.get("metadata"), dict):
        metadata |= fields["metadata"]
    return Source(id=name, text=fields[text_key], metadata=metadata)
