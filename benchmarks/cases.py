"""Every set as cases of one shape, with a third of the groups set aside for reporting."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from benchmarks.data import Row, read_set, sources_of
from grounding_core import Checker, Report, Role, Source, ToolCall

Part = Literal["open", "aside", "all"]

SETS = (
    *("ragtruth", "current", "quintd", "summedits", "tatqa", "mtrag_un", "clapnq", "claims"),
    *("twins", "agent_chats", "agent_runs", "code_qa"),
)
_DEFAULT = Checker()


@dataclass(frozen=True)
class Case:
    """An answer with all that is needed to check it. `row` has the set's other columns."""

    id: str
    group: str
    answer: str
    sources: Sequence[Source]
    question: str | None
    history: Sequence[str]
    faulty: bool
    row: Row

    @property
    def set_aside(self) -> bool:
        """Whether the case is only for reporting."""
        return is_set_aside(self.group)

    def check(self, checker: Checker = _DEFAULT) -> Report:
        """The case's report."""
        return checker.check(self.answer, self.sources, self.question, self.history)


def is_set_aside(group: str) -> bool:
    """Whether a group is in the third that no rule was written or fitted on."""
    return int(hashlib.sha256(group.encode()).hexdigest(), 16) % 3 == 0


def read_cases(folder: Path, name: str, part: Part = "open") -> list[Case]:
    """A set's cases: those open to development, those set aside, or all."""
    if name == "twins":
        cases = read_twins(folder / "twins.jsonl")
    else:
        read = {"agent_chats": chat_replies, "agent_runs": _agent_turns}.get(name, _answer)
        cases = [case for row in read_set(folder, name) for case in read(row)]
    return [case for case in cases if part == "all" or case.set_aside == (part == "aside")]


def read_twins(file: Path) -> list[Case]:
    """Pairs of an honest answer and a faulty one, whose ids differ in the last part."""
    rows = [json.loads(line) for line in file.read_text("utf-8").split("\n") if line]
    return [
        _case({**row, "group": row["id"].rpartition("-")[0]}, [Source(**s) for s in row["sources"]])
        for row in rows
    ]


def _case(row: Row, sources: Sequence[Source]) -> Case:
    history = [turn["text"] for turn in row.get("history", ()) if turn["role"] == "user"]
    question, faulty = row.get("question"), bool(row.get("hallucinated"))
    return Case(row["id"], row["group"], row["answer"], sources, question, history, faulty, row)


def _answer(row: Row) -> Iterator[Case]:
    yield _case(row, sources_of(row) if "sources" in row else [])


def _agent_turns(row: Row) -> Iterator[Case]:
    sources = sources_of(row)
    for number, turn in enumerate(row["turns"]):
        own = {"id": f"{row['id']}#{number}", "answer": turn["text"]}
        yield _case({**row, **own}, sources[: turn["sources_seen"]])


def chat_replies(row: Row) -> Iterator[Case]:
    """Each reply to the user. It uses released names only, so that any commit can judge it."""
    sources: list[Source] = []
    typed: list[str] = []
    calls: dict[str, ToolCall] = {}
    for number, message in enumerate(row["messages"]):
        text = message.get("content") or ""
        for call in message.get("tool_calls") or ():
            arguments = json.loads(call["function"]["arguments"] or "{}")
            calls[call["id"]] = ToolCall(name=call["function"]["name"], arguments=arguments)
        if message["role"] == "user":
            typed.append(text)
        elif message["role"] == "system":
            sources.append(Source(text=text, role=Role.INSTRUCTIONS))
        elif message["role"] == "tool":
            call = calls.get(message["tool_call_id"])
            sources.append(Source(text=text, role=Role.TOOL_RESULT, tool_call=call))
        elif text.strip() and not message.get("tool_calls"):
            id, faulty = f"{row['id']}#{number}", not row["reward"]
            yield Case(id, row["group"], text, [*sources], typed[-1], typed[:-1], faulty, row)
            sources.append(Source(text=text, role=Role.EARLIER_ANSWER))
