"""What an agent's tools did, from recorded tool calls and from shell transcripts."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache
from typing import Any, NamedTuple

from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.transcripts import Output, exchanges, notice, read_output
from grounding_core.model import Evidence, ToolCall
from grounding_core.text.file_names import is_file_name, join, normalise
from grounding_core.text.lexicon import lexicon
from grounding_core.text.shell import Call, read_command
from grounding_core.text.spans import Span

_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_ERROR_OPENING = re.compile(r"\s{0,4}(?:<\w{0,12}error>|error\b ?:|\w{1,30}Error: )", re.IGNORECASE)
_SED_RANGE = re.compile(r"(\d{1,7})(?:,[+\d$]{1,8})?p")
_NOTICE_LENGTH = 300
_QUOTED_OUTPUT = 2_000


class Kind(StrEnum):
    """What an action does."""

    RUN = "run"
    READ = "read"
    WRITE = "write"
    EDIT = "edit"
    DELETE = "delete"
    SEARCH = "search"
    LIST = "list"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Action:
    """One thing that a tool did. A shell command is a RUN, then what its programs did to files.

    Attributes:
        tool: The tool's name, or the program's.
        output: Where the output stands in the source.
        succeeded: False after an error or a non-zero exit status.
        command: The command line of a RUN.
        calls: The programs in that command line.
        path: The file or folder acted on.
        pattern: What a SEARCH looked for.
        written: The text that a WRITE or EDIT put in the file.
        first_line: The line of `path` on which the output of a READ starts, if known.
        whole: Whether all of `path` was asked for, and the output holds nothing else.
    """

    kind: Kind
    tool: str
    output: Span
    succeeded: bool = True
    command: str = ""
    calls: Sequence[Call] = ()
    path: str | None = None
    pattern: str | None = None
    written: str = ""
    first_line: int | None = None
    whole: bool = False


class Recorded(NamedTuple):
    """An action, and the source that records it."""

    source: IndexedSource
    action: Action

    def quote(self) -> Evidence:
        """The output, or the end of a long one; the whole record when there was none."""
        start, end = self.action.output
        return self.source.quote(max(start if end > start else 0, end - _QUOTED_OUTPUT), end)


def recorded_actions(evidence: EvidenceIndex) -> list[Recorded]:
    """Every action in the evidence, in order. Use it as a view."""
    return [
        Recorded(source, action)
        for source in evidence.documents
        for action in source.content.view(actions_of)
    ]


def is_exploring(evidence: EvidenceIndex) -> bool:
    """Whether an agent is moving about a project, of which it has seen a part. Use as a view."""
    kinds = (Kind.RUN, Kind.READ, Kind.LIST, Kind.EDIT)
    return any(
        action.kind in kinds or (action.kind is Kind.SEARCH and action.path is not None)
        for _, action in evidence.view(recorded_actions)
    )


def actions_of(content: Content) -> list[Action]:
    """The actions that one source records. Use it as a view."""
    text = content.source.text
    if call := content.source.tool_call:
        return list(_tool_actions(call, text))
    if content.path:
        return []
    return [
        action
        for command, calls, output in exchanges(text)
        for action in _shell_actions(text, calls, _run("shell", text[slice(*command)], output))
    ]


def _run(tool: str, command: str, output: Output) -> Action:
    return Action(Kind.RUN, tool, output.span, not output.exit_status, command)


def _tool_actions(call: ToolCall, text: str) -> Iterator[Action]:
    output = read_output(text, 0, len(text))
    arguments = call.arguments
    command, path = _argument(arguments, "command"), _argument(arguments, "path")
    # Editors with subcommands take a path, and a `command` such as "view".
    kind = (path and command and _kind_named(command)) or _kind_named(call.name)
    if command and not path and kind in ("run", None):
        run = _run(call.name, command, output)
        run = replace(run, succeeded=run.succeeded and call.succeeded)
        yield from _shell_actions(command, read_command(command)[0], run)
        return
    succeeded = call.succeeded and not _is_error(text, kind)
    action = Action(Kind.OTHER, call.name, output.span, succeeded, path=path and normalise(path))
    if kind == "move" and (destination := _argument(arguments, "destination")):
        yield replace(action, kind=Kind.WRITE, path=normalise(destination))
    elif kind == "search":
        yield replace(action, kind=Kind.SEARCH, pattern=_argument(arguments, "pattern"))
    elif kind == "read" and path:
        ranged = any(arguments.get(name) for name in _words("arguments", "range"))
        first = arguments.get("start_line") if ranged else 1
        first_line = first if isinstance(first, int) and first > 0 else None
        yield replace(action, kind=Kind.READ, first_line=first_line, whole=not ranged)
    elif kind == "list" and (path or call.name.lower() == "ls" or "dir" in call.name.lower()):
        yield replace(action, kind=Kind.LIST, path=action.path or "", whole=True)
    elif kind in ("write", "edit", "delete") and path:
        yield replace(action, kind=Kind(kind), written=_argument(arguments, "content") or "")
    else:
        yield action


def _is_error(text: str, kind: str | None) -> bool:
    """Whether a tool returned an error as its text, as many do instead of raising."""
    if kind is None:
        return False
    one_line = len(text) < _NOTICE_LENGTH and "\n" not in text.strip()
    return bool(_ERROR_OPENING.match(text) or (one_line and notice("missing").search(text)))


def _argument(arguments: Mapping[str, Any], role: str) -> str | None:
    for name in _words("arguments", role):
        value = arguments.get(name)
        if value and isinstance(value, str):
            return value
        if value and isinstance(value, list) and role == "command":
            if value[1:2] in (["-c"], ["-lc"]):
                return str(value[-1])
            return ("\n" if name.endswith("s") else " ").join(map(str, value))
    if role == "content" and "edits" in arguments:
        return json.dumps(arguments["edits"]).replace("\\n", " ")
    return None


def _kind_named(name: str) -> str | None:
    words = {word.lower() for word in _NAME_WORD.findall(name[:_NOTICE_LENGTH])}
    kinds = lexicon("actions")["kinds"]
    return next((kind for kind in kinds if not words.isdisjoint(_words("kinds", kind))), None)


@cache
def _words(table: str, group: str) -> tuple[str, ...]:
    return tuple(lexicon("actions")[table][group].split())


def _shell_actions(text: str, calls: list[Call], run: Action) -> Iterator[Action]:
    """The run itself, then what its programs did. `text` holds the command line."""
    yield replace(run, calls=calls)
    printing = [call for call in calls if call.program != "cd"]
    alone = len(printing) == 1
    one_pipeline = all(call.piped for call in printing[1:])
    folder = ""
    for call in calls:
        if call.program == "cd":
            folder = join(folder, call.operands[0]) if call.operands else ""
            continue
        done = Action(Kind.OTHER, call.program, run.output, run.succeeded, calls=[call])
        for action in (*_changes(text, call, done), *_looks(call, done)):
            if not alone or call.target:
                action = replace(action, first_line=None, whole=False)
            if action.kind is Kind.READ and not one_pipeline:
                action = replace(action, output=Span(run.output.end, run.output.end))
            yield action if action.path is None else replace(action, path=join(folder, action.path))


def _changes(text: str, call: Call, done: Action) -> Iterator[Action]:
    program, operands = call.program, call.operands
    written = text[slice(*call.heredoc)] if call.heredoc else " ".join(operands)
    if call.target:
        kind = Kind.EDIT if call.appends else Kind.WRITE
        # The shell makes the file before the program runs, however that ends.
        yield replace(done, kind=kind, path=call.target, written=written, succeeded=True)
    if program in _words("programs", "write"):
        yield from (replace(done, kind=Kind.WRITE, path=at, written=written) for at in operands)
    elif program in _words("programs", "move") and operands:
        yield replace(done, kind=Kind.WRITE, path=operands[-1])
    elif program in _words("programs", "delete"):
        yield from (replace(done, kind=Kind.DELETE, path=path) for path in operands)
    elif _edits_in_place(call):
        files = filter(is_file_name, operands[1:])
        yield from (replace(done, kind=Kind.EDIT, path=path, written=written) for path in files)


def _edits_in_place(call: Call) -> bool:
    return call.program in ("sed", "perl") and call.has_flag("i")


def _looks(call: Call, done: Action) -> Iterator[Action]:
    program = call.program
    operands = [operand for operand in call.operands if not operand.lstrip("+").isdigit()]
    if program in _words("programs", "list"):
        whole = len(operands) <= 1 and not call.has_flag("d")
        for path in operands or [""]:
            yield replace(done, kind=Kind.LIST, path=path, whole=whole)
    elif program == "find":
        tests = zip(call.words, call.words[1:], strict=False)
        name = next((value for test, value in tests if test.endswith(("name", "path"))), None)
        yield replace(done, kind=Kind.SEARCH, path=(operands or [""])[0], pattern=name)
    elif program in _words("programs", "search") or call.words[:2] == ["git", "grep"]:
        pattern, *paths = operands[program == "git" :] or [""]
        for searched in paths or [None if call.piped else ""]:
            yield replace(done, kind=Kind.SEARCH, path=searched, pattern=pattern)
    elif program in _words("programs", "read") and not _edits_in_place(call):
        files = operands[program == "sed" :]
        first_line = _first_line(call) if len(files) == 1 else None
        whole = len(files) == 1 and program in ("cat", "nl")
        for path in files:
            yield replace(done, kind=Kind.READ, path=path, first_line=first_line, whole=whole)


def _first_line(call: Call) -> int | None:
    if call.program == "sed":
        printed = _SED_RANGE.fullmatch(call.operands[0])
        return int(printed[1]) if printed and call.has_flag("n") else None
    return 1 if call.program in ("cat", "head") else None
