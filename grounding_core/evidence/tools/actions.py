"""What an agent's tools did, from recorded tool calls and from shell transcripts."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from functools import cache
from typing import Any, NamedTuple

from grounding_core.evidence.content import Content
from grounding_core.evidence.tools.file_names import is_file_name, join, normalise
from grounding_core.evidence.tools.names import leaves, name_words, unwrapped
from grounding_core.evidence.tools.shell import Call, read_command
from grounding_core.evidence.tools.transcripts import (
    Output,
    exchanges,
    notice,
    read_output,
    recent_part,
)
from grounding_core.model import ToolCall
from grounding_core.text.lexicon import lexicon
from grounding_core.text.spans import Span

_ERROR_OPENING = re.compile(r"\s{0,4}(?:<\w{0,12}error>|error\b ?:|\w{1,30}Error: )", re.IGNORECASE)
_SED_RANGE = re.compile(r"(\d{1,7})(?:,[+\d$]{1,8})?p")
_PATCHED_FILE = re.compile(
    r"^(?:\*\*\* (?:Add|Update) File: |\+\+\+ (?:b/)?)(\S{1,400})", re.MULTILINE
)
_NOTICE_LENGTH = 300
_LONGEST_FOLDER = 300


class ActionKind(StrEnum):
    """What an action does."""

    RUN = "run"
    READ = "read"
    WRITE = "write"
    EDIT = "edit"
    DELETE = "delete"
    SEARCH = "search"
    LIST = "list"
    OTHER = "other"


class Action(NamedTuple):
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

    kind: ActionKind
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


def actions_of(content: Content) -> list[Action]:
    """The actions that one source records. Use it as a view."""
    text = content.printed
    if call := content.source.tool_call:
        return list(_tool_actions(unwrapped(call), text))
    if content.path:
        return []
    # Of a very long transcript, the older commands count as one script that may have done anything.
    start = recent_part(text)
    older = Action(ActionKind.RUN, "shell", Span(0, start), True, text[:start], [Call(["sh"])])
    return [older] * bool(start) + [
        action
        for command, calls, output in exchanges(text, start)
        for action in _shell_actions(text, calls, _run("shell", text[slice(*command)], output))
    ]


def _run(tool: str, command: str, output: Output) -> Action:
    return Action(ActionKind.RUN, tool, output.span, not output.exit_status, command)


def _tool_actions(call: ToolCall, text: str) -> Iterator[Action]:
    output = read_output(text, 0, len(text))
    arguments = call.arguments
    command, path = _argument(arguments, "command"), _argument(arguments, "path")
    # Editors with subcommands take a path, and a `command` such as "view".
    kind = (path and command and _kind_named(command)) or _kind_named(call.name)
    if command and not path and kind in ("run", None):
        run = _run(call.name, command, output)
        run = run._replace(succeeded=run.succeeded and call.succeeded)
        yield from _shell_actions(command, read_command(command)[0], run)
        return
    succeeded = call.succeeded and not _is_error(text, kind)
    if kind == "edit" and not path:
        done = Action(ActionKind.EDIT, call.name, output.span, succeeded)
        patches = (value for value in arguments.values() if isinstance(value, str))
        if changes := [change for patch in patches for change in _patched(patch, done)]:
            yield from changes
            return
    action = Action(
        ActionKind.OTHER, call.name, output.span, succeeded, path=path and normalise(path)
    )
    if kind == "move" and (destination := _argument(arguments, "destination")):
        yield action._replace(kind=ActionKind.WRITE, path=normalise(destination))
    elif kind == "search":
        yield action._replace(kind=ActionKind.SEARCH, pattern=_argument(arguments, "pattern"))
    elif kind == "read" and path:
        ranged = any(value and _is_named(name, "range") for name, value in arguments.items())
        first = arguments.get("start_line") if ranged else 1
        first_line = first if isinstance(first, int) and first > 0 else None
        yield action._replace(kind=ActionKind.READ, first_line=first_line, whole=not ranged)
    elif kind == "list" and (path or call.name.lower() == "ls" or "dir" in call.name.lower()):
        yield action._replace(kind=ActionKind.LIST, path=action.path or "", whole=True)
    elif kind in ("write", "edit", "delete") and path:
        yield action._replace(kind=ActionKind(kind), written=_argument(arguments, "content") or "")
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
    named = (value for name, value in arguments.items() if _is_named(name, role))
    if found := next((value for value in named if value and isinstance(value, str)), None):
        return found
    nested = [
        str(v)
        for keys, v in leaves(arguments)
        if keys[1:] and keys[-1] in _words("arguments", role)
    ]
    return ("\n".join(nested) if role == "content" else next(iter(nested), "")) or None


def _is_named(argument: str, role: str) -> bool:
    """Whether a word in an argument's name tells its role, as in `relative_workspace_path`."""
    words = set(name_words(argument))
    telling = _words("argument_words", role) if role in lexicon("actions")["argument_words"] else ()
    return not words.isdisjoint(telling) and "old" not in words


def _patched(patch: str, done: Action) -> Iterator[Action]:
    """The change that a patch makes to each of its files."""
    _, *files = _PATCHED_FILE.split(patch)
    for path, hunks in zip(files[::2], files[1::2], strict=True):
        kept = (line[1:] for line in hunks.splitlines() if line.startswith(("+", " ")))
        yield done._replace(path=normalise(path), written="\n".join(kept))


def _kind_named(name: str) -> str | None:
    words = set(name_words(name))
    kinds = lexicon("actions")["kinds"]
    return next((kind for kind in kinds if not words.isdisjoint(_words("kinds", kind))), None)


@cache
def _words(table: str, group: str) -> tuple[str, ...]:
    return tuple(lexicon("actions")[table][group].split())


def _shell_actions(text: str, calls: list[Call], run: Action) -> Iterator[Action]:
    """The run itself, then what its programs did. `text` holds the command line."""
    yield run._replace(calls=calls)
    printing = [call for call in calls if call.program != "cd"]
    alone = len(printing) == 1
    one_pipeline = all(call.piped for call in printing[1:])
    folder = ""
    for call in calls:
        if call.program == "cd":
            folder = join(folder, call.operands[0]) if call.operands else ""
            folder = folder if len(folder) <= _LONGEST_FOLDER else ""
            continue
        done = Action(ActionKind.OTHER, call.program, run.output, run.succeeded, calls=[call])
        for action in (*_changes(text, call, done), *_looks(call, done)):
            if not alone or call.target:
                action = action._replace(first_line=None, whole=False)
            if action.kind is ActionKind.READ and not one_pipeline:
                action = action._replace(output=Span(run.output.end, run.output.end))
            path = action.path if action.path is None else join(folder, action.path)
            yield action if path == action.path else action._replace(path=path)


def _changes(text: str, call: Call, done: Action) -> Iterator[Action]:
    program, operands = call.program, call.operands
    if program == "git" and operands[:1] in (["mv"], ["rm"]):
        program, *operands = operands
    written = text[slice(*call.heredoc)] if call.heredoc else " ".join(operands)
    if call.target:
        kind = ActionKind.EDIT if call.appends else ActionKind.WRITE
        # The shell makes the file before the program runs, however that ends.
        yield done._replace(kind=kind, path=call.target, written=written, succeeded=True)
    if program in _words("programs", "write"):
        yield from (
            done._replace(kind=ActionKind.WRITE, path=at, written=written) for at in operands
        )
    elif program in _words("programs", "move") and operands:
        yield done._replace(kind=ActionKind.WRITE, path=operands[-1])
    elif program in _words("programs", "delete"):
        yield from (done._replace(kind=ActionKind.DELETE, path=path) for path in operands)
    elif "patch" in program or call.words[:2] == ["git", "apply"]:
        yield from _patched(written, done._replace(kind=ActionKind.EDIT))
    elif _edits_in_place(call):
        files = filter(is_file_name, operands[1:])
        yield from (
            done._replace(kind=ActionKind.EDIT, path=path, written=written) for path in files
        )


def _edits_in_place(call: Call) -> bool:
    return call.program in ("sed", "perl") and call.has_flag("i")


def _looks(call: Call, done: Action) -> Iterator[Action]:
    program = call.program
    operands = [operand for operand in call.operands if not operand.lstrip("+").isdigit()]
    if program in _words("programs", "list"):
        whole = len(operands) <= 1 and not call.has_flag("d")
        for path in operands or [""]:
            yield done._replace(kind=ActionKind.LIST, path=path, whole=whole)
    elif program == "find":
        tests = zip(call.words, call.words[1:], strict=False)
        name = next((value for test, value in tests if test.endswith(("name", "path"))), None)
        yield done._replace(kind=ActionKind.SEARCH, path=(operands or [""])[0], pattern=name)
    elif program in _words("programs", "search") or call.words[:2] == ["git", "grep"]:
        pattern, *paths = operands[program == "git" :] or [""]
        everywhere: list[str | None] = [None if call.piped else ""]
        for searched in paths or everywhere:
            yield done._replace(kind=ActionKind.SEARCH, path=searched, pattern=pattern)
    elif program in _words("programs", "read") and not _edits_in_place(call):
        files = operands[program == "sed" :]
        first_line = _first_line(call) if len(files) == 1 else None
        whole = len(files) == 1 and program in ("cat", "nl")
        for path in files:
            yield done._replace(kind=ActionKind.READ, path=path, first_line=first_line, whole=whole)


def _first_line(call: Call) -> int | None:
    if call.program == "sed":
        printed = _SED_RANGE.fullmatch(call.operands[0])
        return int(printed[1]) if printed and call.has_flag("n") else None
    return 1 if call.program in ("cat", "head") else None
