"""Shell transcripts: where a command ends, where its output is, and how it exited."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from grounding_core.evidence.tools.shell import Call, read_command
from grounding_core.evidence.tools.standard_names import standard
from grounding_core.text.lexicon import any_of, lexicon
from grounding_core.text.spans import Span

_PROMPT = re.compile(r"^\$ (?=[A-Za-z_./~(#\[\"'])", re.MULTILINE)
_OPENING_PROMPT = re.compile(rf"\s{{0,8}}{_PROMPT.pattern}", re.MULTILINE)
_EXIT_STATUS = re.compile(
    r"^[^\n]{0,40}?(?:(?:exit|return)[ _-]?(?:code|status)|exited with(?: code| status)?)"
    r"\W{0,4}?(-?\d{1,3})\b[^\n]{0,30}$",
    re.MULTILINE | re.IGNORECASE,
)
_TAGGED_STATUS = re.compile(rf"\n(?=<){_EXIT_STATUS.pattern}", _EXIT_STATUS.flags)
_PROGRAM = re.compile(r"([a-z][a-z0-9-]{1,20}+)[ \r\n](?!failed|error|is |not |could )")
_STATUS_REACH = 400
_COMMANDS_READ = 10_000


class Output(NamedTuple):
    """What a tool printed, without the agent's wrapping; and the exit status, if it shows."""

    span: Span
    exit_status: int | None


class Exchange(NamedTuple):
    """A command in a transcript, and what came of it."""

    command: Span
    calls: list[Call]
    output: Output


def recent_part(text: str) -> int:
    """Where the commands start that are few enough to be read one by one."""
    start = len(text) if _OPENING_PROMPT.match(text) else 0
    for _ in range(_COMMANDS_READ):
        if (start := text.rfind("\n$ ", 0, start)) < 0:
            return 0
    return prompt.start() if (prompt := _PROMPT.search(text, start)) else 0


def exchanges(text: str, start: int = 0) -> Iterator[Exchange]:
    """The commands of a text that starts with a `$ command` line; none for any other text."""
    prompt = _OPENING_PROMPT.match(text, start)
    while prompt:
        start = prompt.end()
        calls, end = read_command(text, start, one_line=True)
        while calls and _goes_on(calls[-1], text, end):
            more, end = read_command(text, end, one_line=True)
            calls += more
        prompt = _PROMPT.search(text, end)
        limit = prompt.start() if prompt else len(text)
        status = _TAGGED_STATUS.search(text, end - 1, limit)
        if status and text[status.end() : limit].strip():
            # A tagged status heads the output, so all before it is the command.
            calls, end = read_command(text, start, status.start() + 1)
            prompt = _PROMPT.search(text, text.rfind("\n</", end) + 1 or end)
            limit = prompt.start() if prompt else len(text)
        command = Span(start, start + len(text[start:end].rstrip()))
        yield Exchange(command, calls, read_output(text, end, limit))


def _goes_on(last: Call, text: str, end: int) -> bool:
    """Whether the next line is more of a script: a known program's, where no output is due."""
    following = _PROGRAM.match(text, end)
    if not following or following[1] not in standard("programs") | _silent_programs():
        return False
    edits_in_place = last.program == "sed" and last.has_flag("i")
    return bool(last.target or last.heredoc or edits_in_place) or last.program in _silent_programs()


@cache
def _silent_programs() -> frozenset[str]:
    return frozenset(lexicon("actions")["programs"]["silent"].split())


def read_output(text: str, start: int, end: int) -> Output:
    """The output in `text[start:end]`. An exit status counts at its head or near its end."""
    status = _EXIT_STATUS.match(text, start, end)
    if status:
        start = min(status.end() + 1, end)
    elif trailing := list(_EXIT_STATUS.finditer(text, max(start, end - _STATUS_REACH), end)):
        status = trailing[-1]
        if len(text[status.end() : end].strip()) < 2 or status[0].startswith("["):
            end = status.start()
        else:
            status = None
    if opening := _envelope().match(text, start, end):
        closing = text.rfind(f"</{opening[1]}>", opening.end(), end)
        start, end = opening.end(), end if closing < 0 else closing
    return Output(Span(start, end), int(status[1]) if status else None)


def says(what: str, text: str, output: Span) -> re.Match[str] | None:
    """Where some output says that a file is `missing`, that it is `truncated`, or `no_matches`."""
    return notice(what).search(text, *output)


@cache
def notice(what: str) -> re.Pattern[str]:
    """The pattern for one kind of notice in a tool's output."""
    return re.compile(any_of(lexicon("actions")["output"][what]), re.IGNORECASE)


@cache
def _envelope() -> re.Pattern[str]:
    tags = any_of(lexicon("actions")["output"]["envelopes"].split())
    return re.compile(rf"\s{{0,4}}<({tags})>\r?\n?")
