"""The commands that an agent ran, and how its test runs ended."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.actions import ActionKind
from grounding_core.evidence.tools.activity import Recorded, recorded_actions
from grounding_core.evidence.tools.file_names import ends_with, name_of, normalise
from grounding_core.evidence.tools.shell import Call, read_command
from grounding_core.model import Evidence
from grounding_core.text.lexicon import lexicon

_FAILED = re.compile(
    r"^[^\n]{0,60}?\b[1-9]\d{0,6} (?:failed|failing|failures?|errors?|exceptions?)\b"
    r"|^[^\n]{0,60}?\b(?:Failures|Errors|Failed): {1,8}[1-9]"
    r"|^(?:FAILED\b|FAIL\b|--- FAIL|test result: FAILED|BUILD FAIL)",
    re.MULTILINE,
)
_PASSED = re.compile(
    r"^[^\n]{0,60}?\b(?:[1-9]\d{0,6} (?:passed|passing)\b|0 failures|Failures: 0|tests passed)"
    r"|^(?:OK\b|ok\s|PASS\b|test result: ok|BUILD SUCCESS)",
    re.MULTILINE,
)
_TEST_SCRIPT = re.compile(r"(?:run_?)?tests?(?:\.\w+|_\w+\.\w+)?|\w+[_.](?:test|spec)\.\w+")
_SUMMARY_REACH = 3_000
_RUNS_COMPARED = 500


class SuiteRun(NamedTuple):
    """A run of some tests.

    Attributes:
        passed: None when neither the output nor an exit status tells.
        summary: The line that tells, or else the output.
    """

    recorded: Recorded
    passed: bool | None
    summary: Evidence


def has_unread_commands(evidence: EvidenceIndex) -> bool:
    """Whether a transcript is so long that only parts of it were read. Use it as a view."""
    contents = (source.content for source in evidence.documents)
    return any(content.is_excerpt and content.source.text.startswith("$ ") for content in contents)


def find_run(command: str, evidence: EvidenceIndex) -> Recorded | None:
    """The last run of a command. It may have been run with more arguments, or in a pipeline."""
    found = None
    for wanted in read_command(command)[0]:
        runs = evidence.view(_runs_by_word).get(_program_word(wanted), [])[-_RUNS_COMPARED:]
        found = next((run for run, call in reversed(runs) if _covers(call, wanted)), None)
        if found is None and wanted.program != "cd":
            return None
    return found


def similar_runs(command: str, evidence: EvidenceIndex) -> list[Recorded]:
    """The latest runs of the same program as a command."""
    calls = read_command(command)[0]
    runs = evidence.view(_runs_by_word).get(_program_word(calls[-1]), []) if calls else []
    return [run for run, _ in runs[-_RUNS_COMPARED:]]


def _program_word(call: Call) -> str:
    """The script that an interpreter runs, or else the program."""
    is_interpreter = call.program.rstrip("0123456789.") in _words("interpreters")
    return name_of(call.operands[0]) if is_interpreter and call.operands else call.program


def _runs_by_word(evidence: EvidenceIndex) -> dict[str, list[tuple[Recorded, Call]]]:
    runs = defaultdict(list)
    for recorded in evidence.view(recorded_actions):
        if recorded.action.kind is ActionKind.RUN:
            for call in recorded.action.calls:
                runs[_program_word(call)].append((recorded, call))
    return runs


def _covers(call: Call, wanted: Call) -> bool:
    given = [normalise(word) for word in call.words]
    return all(
        any(ends_with(word, normalise(argument)) for word in given)
        for argument in wanted.words[1:]
        if argument not in ("...", "…") and name_of(argument) != _program_word(wanted)
    )


def suite_runs(evidence: EvidenceIndex) -> list[SuiteRun]:
    """Each run of tests, in order. Use it as a view."""
    return [_outcome(run) for run in evidence.view(recorded_actions) if _runs_tests(run)]


def _runs_tests(recorded: Recorded) -> bool:
    action = recorded.action
    if action.kind is ActionKind.OTHER:
        return bool(re.search(r"(?i)run_?tests?|pytest|test_?runner|^tests?$", action.tool))
    return action.kind is ActionKind.RUN and any(map(is_test_call, action.calls))


def is_test_call(call: Call) -> bool:
    """Whether a program runs tests."""
    program = _program_word(call)
    if program in _words("builders"):
        return any(word.startswith(("test", "nextest")) for word in call.operands[:3])
    is_shell_test = call.words[:1] == ["test"]
    return program in _words("runners") or (
        bool(_TEST_SCRIPT.fullmatch(program)) and not is_shell_test
    )


def _outcome(recorded: Recorded) -> SuiteRun:
    text = recorded.source.content.printed
    start, end = recorded.action.output
    tail = max(start, end - _SUMMARY_REACH)
    failures, passes = (
        list(_FAILED.finditer(text, tail, end)),
        list(_PASSED.finditer(text, tail, end)),
    )
    # Tests print errors on purpose, so a later summary of success outranks them.
    failed = bool(failures) and (
        not recorded.action.succeeded or not passes or failures[-1].start() >= passes[-1].start()
    )
    if not failed and not (passes and recorded.action.succeeded):
        return SuiteRun(recorded, None if recorded.action.succeeded else False, recorded.quote())
    line = (failures if failed else passes)[-1].start()
    length = len(text[line : min(line + 200, end)].partition("\n")[0])
    return SuiteRun(recorded, not failed, recorded.source.quote(line, line + length))


@cache
def _words(group: str) -> frozenset[str]:
    return frozenset(lexicon("actions")["tests"][group].split())
