"""Looks up whether a tool really did what an answer cites it for."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from grounding_core.checks.agent.command_log import find_run
from grounding_core.checks.code.lines.resolve import resolve_lines, view_file
from grounding_core.checks.code.lookup import Presence, Resolution
from grounding_core.checks.code.paths.resolve import resolve_path
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.actions import ActionKind
from grounding_core.evidence.tools.activity import Recorded, recorded_actions
from grounding_core.evidence.tools.file_names import name_of, normalise, same_file
from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.text.messages import nearest

_PATH_AND_LINES = re.compile(r"(.+?)(?:(?::L?|#L)(\d{1,9})(?:[-–]L?(\d{1,9}))?(?:[:,][\d, -]+)?)?")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_ELLIPSIS = re.compile(r"\s(?:\.\.\.|…)(?=\s|$)")


def was_read(cited: str, evidence: EvidenceIndex, workspace: Workspace | None) -> Resolution:
    """Whether the evidence shows a file's content, at the cited lines if there are any."""
    path, lines = _path_and_lines(cited)
    found = resolve_path(path, evidence, workspace)
    if found.presence is Presence.MISSING:
        return found
    if lines:
        return resolve_lines(path, *lines, evidence, workspace)
    for source, shown in view_file(path, evidence, workspace).excerpts:
        if shown.verbatim:
            start, end = shown.span
            return Resolution(Presence.SEEN, path, source.quote(start, min(end, start + 200)))
    return Resolution(Presence.EXISTS, path)


def was_changed(cited: str, evidence: EvidenceIndex, workspace: Workspace | None) -> Resolution:
    """Whether a tool wrote or edited a file."""
    path, lines = _path_and_lines(cited)
    changes = [
        recorded
        for recorded in _actions(evidence, ActionKind.WRITE, ActionKind.EDIT)
        if recorded.action.succeeded and recorded.action.path
    ]
    for recorded in reversed(changes):
        if same_file(path, str(recorded.action.path)):
            at_lines = resolve_lines(path, *lines, evidence, workspace) if lines else None
            if at_lines and at_lines.presence is Presence.MISSING:
                return at_lines
            return Resolution(Presence.SEEN, path, recorded.quote())
    # A script, a patch or a tool that we do not know may have changed it.
    if any(name_of(path) in _arguments(recorded) for recorded in _opaque_actions(evidence)):
        return Resolution(Presence.UNKNOWN)
    changed = (str(recorded.action.path) for recorded in changes)
    return Resolution(Presence.MISSING, suggestions=nearest(path, changed))


def was_run(cited: str, evidence: EvidenceIndex, workspace: Workspace | None) -> Resolution:
    """Whether a command ran. The citation may leave arguments out, but may not add any."""
    command = _ELLIPSIS.sub(" ", cited).strip()
    if recorded := find_run(command, evidence):
        return Resolution(Presence.SEEN, recorded.action.command, recorded.quote())
    if any(command in _arguments(recorded) for recorded in _actions(evidence, ActionKind.OTHER)):
        return Resolution(Presence.UNKNOWN)
    commands = (recorded.action.command for recorded in _actions(evidence, ActionKind.RUN))
    return Resolution(Presence.MISSING, suggestions=nearest(cited, commands))


def was_searched(cited: str, evidence: EvidenceIndex, workspace: Workspace | None) -> Resolution:
    """Whether a search looked for a pattern."""
    searches = _actions(evidence, ActionKind.SEARCH, ActionKind.OTHER)
    wanted = {cited, cited.partition(", ")[0].strip("\"'")}  # a folder may follow the pattern
    for recorded in reversed(searches):
        looked_for = recorded.action.pattern or _arguments(recorded)
        if any(pattern in looked_for for pattern in wanted):
            return Resolution(Presence.SEEN, cited, recorded.quote())
    patterns = (recorded.action.pattern for recorded in searches if recorded.action.pattern)
    return Resolution(Presence.MISSING, suggestions=nearest(cited, patterns))


def was_called(cited: str, evidence: EvidenceIndex, workspace: Workspace | None) -> Resolution:
    """Whether `server.tool` was called. Clients join the two names, or drop the server's."""
    whole, tool = _squeezed(cited), _squeezed(cited.rpartition(".")[2])
    names = []
    for source in reversed(evidence.documents):
        if call := source.content.source.tool_call:
            name = _squeezed(call.name)
            if name == tool or name.endswith(whole):
                quoted = source.quote(0, min(len(source.content.text), 300))
                return Resolution(Presence.SEEN, call.name, quoted)
            names.append(call.name)
    return Resolution(Presence.MISSING, suggestions=nearest(cited, names))


def was_called_with(tool_name: str, cited: str, evidence: EvidenceIndex) -> Resolution:
    """Whether a call of a named tool succeeded with the cited text among its arguments."""
    values = []
    for recorded in reversed(evidence.view(recorded_actions)):
        call = recorded.source.content.source.tool_call
        if call and call.succeeded and _squeezed(call.name) == _squeezed(tool_name):
            whole = re.compile(rf"(?<!\w){re.escape(cited)}(?!\w)", re.IGNORECASE)
            given = [str(value) for value in call.arguments.values()]
            if any(map(whole.search, given)):
                return Resolution(Presence.SEEN, cited, recorded.quote())
            values += given
    return Resolution(Presence.MISSING, suggestions=nearest(cited, values))


def _path_and_lines(cited: str) -> tuple[str, tuple[int, int] | None]:
    parts = _PATH_AND_LINES.fullmatch(cited)
    if parts is None or parts[2] is None:
        return normalise(cited), None
    return normalise(parts[1]), (int(parts[2]), int(parts[3] or parts[2]))


def _actions(evidence: EvidenceIndex, *kinds: ActionKind) -> list[Recorded]:
    return [each for each in evidence.view(recorded_actions) if each.action.kind in kinds]


def _opaque_actions(evidence: EvidenceIndex) -> Iterator[Recorded]:
    """The actions that may have changed files in ways that the record does not show."""
    looks = _actions(evidence, ActionKind.READ, ActionKind.LIST, ActionKind.SEARCH)
    looking_programs = {"cd", *(recorded.action.tool for recorded in looks)}
    for recorded in _actions(evidence, ActionKind.RUN, ActionKind.OTHER):
        programs = {call.program for call in recorded.action.calls}
        if recorded.action.succeeded and not (programs and programs <= looking_programs):
            yield recorded


def _arguments(recorded: Recorded) -> str:
    call = recorded.source.content.source.tool_call
    if recorded.action.command or call is None:
        return recorded.action.command
    return json.dumps(call.arguments, ensure_ascii=False)


def _squeezed(name: str) -> str:
    return _NOT_ALPHANUMERIC.sub("", name).lower()
