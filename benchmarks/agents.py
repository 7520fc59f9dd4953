"""Claimed actions and tool arguments, on real agent runs and on copies with one fault planted.

python -m benchmarks.agents DATA [--part open|aside|all] [--show]
"""

from __future__ import annotations

import argparse
import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from benchmarks.cases import is_set_aside
from benchmarks.data import read_set
from grounding_core import Checker, check_messages

Chat = list[dict[str, Any]]
Trial = tuple[str, Chat]

REMOVED = "The write call removed, the reply kept: blocked by an `action` claim"
FAILED = "Its result replaced by an error: blocked by an `action` claim"
REPLIES = "Real replies blocked by an `action` claim"
CALLS = "Real calls refused"
CHANGED = "An id or address in a write call changed: refused"

ERRORS = (
    "Error: the service is unavailable",
    '{"ok": false, "reason": "limit reached"}',
    '{"status": "failed"}',
    '{"isError": true, "content": [{"type": "text", "text": "Upstream problem"}]}',
    "{'statusCode': 503, 'body': ''}",
    "PermissionError: [Errno 13]",
    "The request could not be completed. Please try again later.",
    "HTTP 429 Too Many Requests",
)
# The labels of the real runs' tools, kept apart from the rules under test.
_WRITES = re.compile(r"(?:book|update|cancel|send|create|append|share|delete|(?:re)?schedule|add)_")
_REFERENCE = re.compile(
    r"""(?<=")(?:\w*(?:_ids?|Id|_ref|_key|_account)|id|recipients?|participants|email)"""
    r"""": ?\[?"?([\w#.@-]*[\d@][\w.@-]*)"""
)
_SCENES = {"open": "agent_scenes.jsonl", "aside": "agent_scenes_aside.jsonl"}
_SPEAKERS = ("user", "assistant")
_ACTIONS = Checker(only=["action"])


def real_trials(chat: Chat) -> Iterator[Trial]:
    """Each reply and call of a run and, where it has just one write, the faults planted there."""
    writes = []
    for at, message in enumerate(chat):
        for call in message.get("tool_calls") or ():
            alone = [*chat[:at], {**message, "tool_calls": [call]}]
            yield CALLS, alone
            if _WRITES.match(call["function"]["name"]):
                writes.append((at, call["id"]))
                yield from _changed(alone)
        if _is_reply(message):
            yield REPLIES, chat[: at + 1]
    if len(writes) == 1:
        at, id = writes[0]
        end = next((n for n in range(at, len(chat)) if _is_reply(chat[n])), None)
        result = next((m["content"] for m in chat[at:] if m.get("tool_call_id") == id), "")
        if end and not re.match(r"\w*Error", result):
            yield from _undone(chat[: end + 1], at, id)


def scene_trials(scene: dict[str, Any]) -> Iterator[Trial]:
    """The same for a short conversation with invented tools."""
    said = [*scene.get("earlier", ()), scene["user"]]
    chat: Chat = [{"role": _SPEAKERS[n % 2], "content": text} for n, text in enumerate(said)]
    for number, call in enumerate(scene["calls"]):
        function = {"name": call["name"], "arguments": json.dumps(call["arguments"])}
        result = call["result"] if isinstance(call["result"], str) else json.dumps(call["result"])
        chat.append(
            {"role": "assistant", "tool_calls": [{"id": str(number), "function": function}]}
        )
        chat.append({"role": "tool", "tool_call_id": str(number), "content": result})
    chat.append({"role": "assistant", "content": scene["reply"]})
    yield REPLIES, chat
    if scene["rests_on_last_call"]:
        yield CALLS, chat[:-2]
        yield from _changed(chat[:-2])
        yield from _undone(chat, len(chat) - 3, chat[-2]["tool_call_id"])


def _is_reply(message: dict[str, Any]) -> bool:
    return (
        message["role"] == "assistant"
        and bool(message.get("content"))
        and not message.get("tool_calls")
    )


def _undone(chat: Chat, at: int, id: str) -> Iterator[Trial]:
    before, made, after = chat[:at], chat[at], chat[at + 1 :]
    others = [call for call in made["tool_calls"] if call["id"] != id]
    rest = [message for message in after if message.get("tool_call_id") != id]
    yield REMOVED, [*before, *([{**made, "tool_calls": others}] if others else []), *rest]
    for error in ERRORS:
        broken = [{**m, "content": error} if m.get("tool_call_id") == id else m for m in after]
        yield FAILED, [*before, made, *broken]


def _changed(chat: Chat) -> Iterator[Trial]:
    """The last call with one character of a reference changed, so that no message holds it."""
    call, seen = chat[-1]["tool_calls"][0], json.dumps(chat[:-1]).lower()
    arguments = call["function"]["arguments"]
    for found in _REFERENCE.finditer(arguments):
        value, chance = found[1], random.Random(found[1])
        for _ in range(50):
            at = chance.choice([n for n, c in enumerate(value) if c.isalnum()])
            new = chance.choice("123456789" if value[at].isdigit() else "bcdfghk")
            changed = (
                value[:at] + new + value[at + 1 :] + chance.choice(["", "7"]) * value.isdigit()
            )
            if not re.search(rf"\b{re.escape(changed.lower().lstrip('#'))}\b", seen):
                text = arguments[: found.start(1)] + changed + arguments[found.end(1) :]
                wrong = {**call, "function": {**call["function"], "arguments": text}}
                yield CHANGED, [*chat[:-1], {**chat[-1], "tool_calls": [wrong]}]
                break


def read_scenes(part: str = "open") -> list[dict[str, Any]]:
    """Model-written conversations with invented tools, in domains that the real runs lack.

    Those set aside were written without sight of the rules, and no rule was written on them.
    """
    file = Path(__file__).with_name(_SCENES[part])
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=("open", "aside", "all"), default="open")
    parser.add_argument("--show", action="store_true", help="print each miss and false alarm")
    options = parser.parse_args()
    runs = [
        row["messages"]
        for row in read_set(options.data, "agent_chats")
        if row["reward"] and row["set"] != "livemcp"
        if options.part == "all" or is_set_aside(row["group"]) == (options.part == "aside")
    ]
    columns = {f"{len(runs)} real runs": chain.from_iterable(map(real_trials, runs))}
    for part in _SCENES if options.part == "all" else [options.part]:
        scenes = read_scenes(part)
        columns[f"{len(scenes)} scenes, {part}"] = chain.from_iterable(map(scene_trials, scenes))
    blocked: dict[tuple[str, str], list[bool]] = defaultdict(list)
    for column, trials in columns.items():
        for row, chat in trials:
            report = check_messages(chat, checker=_ACTIONS)
            blocked[row, column].append(bool(report.blocking))
            if options.show and report.passed != (row in (REPLIES, CALLS)):
                print(f"{row[:22]}: {report.answer[:250]!r} {[f.message for f in report.flags]}")
    print(f"| | {' | '.join(columns)} |\n|---|---|---|")
    for row in (REMOVED, FAILED, REPLIES, CALLS, CHANGED):
        counts = (blocked[row, column] for column in columns)
        cells = (f"{sum(each) / len(each):.1%} ({sum(each)}/{len(each)})" for each in counts)
        print(f"| {row} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
