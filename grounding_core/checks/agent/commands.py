"""What an agent says that it did: a command must have been run, and passing tests have passed."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

from grounding_core.checks.agent.actions.read import cue, is_report
from grounding_core.checks.agent.command_log import (
    SuiteRun,
    find_run,
    has_unread_commands,
    similar_runs,
    suite_runs,
)
from grounding_core.checks.base import Check, Context, Phase
from grounding_core.checks.code.cues import surroundings, words_between
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.actions import ActionKind
from grounding_core.evidence.tools.activity import recorded_actions
from grounding_core.evidence.tools.file_names import is_source_file
from grounding_core.evidence.tools.names import word_set
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.messages import excerpt, nearest
from grounding_core.text.spans import Span

_TESTS_PASS = re.compile(
    r"\b(?:tests|test suite|test cases|specs|everything)"
    r"(?: (?:now|still|all|also|are|is|have|has|were)){0,3}"
    r" (?:pass(?:e[sd]|ing)?|green|succeed(?:s|ed)?)\b(?! +(?:an?|the|in a|through|it|to)\b|  )"
)
_THE_TESTS = re.compile(
    r" (?:(?:the|all|full|whole|existing|unit|new|relevant) ){0,3}test(?:s| suite)\b"
)
_WORD = re.compile(r"[a-z']+|\d+")
_GENERAL_WORDS = frozenset({"the", "all", "now", "and", "unit", "existing", "full", "whole", "of"})
_LOOKED_UP_PER_ANSWER = 500


class _Report(NamedTuple):
    """That a `command` was run; without one, that the tests were run, or that they `pass`."""

    start: int
    end: int
    command: str | None = None
    passed: bool = False


class CommandCheck(Check[_Report]):
    """Holds reports of work against the recorded tool calls."""

    name = "command"
    phase = Phase.LOCATION
    codes: ClassVar[Mapping[str, str]] = {
        "command_ran": "A tool call ran the command; its output is the evidence.",
        "command_differs": "The program was run, but with other arguments.",
        "command_not_run": "No tool call ran the command.",
        "tests_passed": "The last test run passed.",
        "tests_failed": "The answer says that the tests pass, and the last test run failed.",
        "tests_unconfirmed": "No test run is recorded, its result cannot be read, or files were "
        "changed after it.",
    }

    def find(self, answer: Answer) -> Iterator[_Report]:
        if not answer.words.isdisjoint(("ran", "reran", "run", "running", "executed")):
            yield from _said_to_have_run(answer)
        if any(word in answer.folded for word in ("test", "specs", "everything")):
            for found in _TESTS_PASS.finditer(answer.folded):
                if _tells_of_all_tests(answer, Span(*found.span())):
                    yield _Report(*found.span(), passed=True)

    def judge(self, found: Sequence[_Report], context: Context) -> Iterator[Claim]:
        for number, report in enumerate(found):
            if context.claimed(report):
                continue
            if report.command:
                yield self._command(report, report.command, context, number < _LOOKED_UP_PER_ANSWER)
            elif context.evidence.view(suite_runs):
                yield self._tests(report, context)
            elif _is_about_software(context):
                message = "No test run is recorded."
                yield self.claim(context, report, Status.UNVERIFIED, "tests_unconfirmed", message)

    def _command(self, report: _Report, command: str, context: Context, search: bool) -> Claim:
        evidence = context.evidence
        if search and (run := find_run(command, evidence)):
            message = f"{excerpt(command)} was run."
            return self.claim(
                context, report, Status.SUPPORTED, "command_ran", message, evidence=[run.quote()]
            )
        similar = similar_runs(command, evidence) if search else []
        suggestions = nearest(command, (excerpt(run.action.command) for run in similar), cutoff=0)
        hint = f"; what ran: {suggestions[0]}" if suggestions else ""
        message = f"No tool call ran {excerpt(command)}{hint}."
        unsure = not search or similar or _may_have_run_otherwise(command, evidence)
        unsure = unsure or evidence.view(has_unread_commands)
        status = Status.UNVERIFIED if unsure else Status.FABRICATED
        code = "command_differs" if similar else "command_not_run"
        return self.claim(context, report, status, code, message, suggestions=suggestions)

    def _tests(self, report: _Report, context: Context) -> Claim:
        runs = context.evidence.view(suite_runs)
        last = runs[-1]
        status, code = Status.UNVERIFIED, "tests_unconfirmed"
        said = excerpt(last.summary.text[-120:])
        if not report.passed:
            status, code, message = Status.SUPPORTED, "command_ran", "The tests were run."
        elif last.passed is None:
            message = "The last test run does not show whether the tests passed."
        elif not last.passed:
            message = f"The last test run failed: {said}."
            if not _may_mean_other_tests(report, context):
                status, code = Status.CONTRADICTED, "tests_failed"
        elif context.evidence.view(_edited_since_last_run):
            message = "Files were changed after the last test run."
        else:
            status, code, message = Status.SUPPORTED, "tests_passed", f"The tests passed: {said}."
        return self.claim(context, report, status, code, message, evidence=[last.summary])


def _said_to_have_run(answer: Answer) -> Iterator[_Report]:
    inline = answer.regions.inline_code
    openings = (cue("ran_at_start").match(answer.folded, s.start) for s in answer.sentences)
    for verb in (*cue("ran").finditer(answer.folded), *filter(None, openings)):
        previous = Span(*verb.span())
        if tests := _THE_TESTS.match(answer.folded, verb.end()):
            yield _Report(verb.start(), tests.end())
        if not is_report(answer, previous):
            continue
        for position in range(bisect_left(inline, verb.end(), key=lambda c: c.start), len(inline)):
            code = inline[position]
            if words_between(answer, previous, code) not in word_set(
                "deeds", "words", "before_command"
            ) | {""}:
                break
            if not code.text.endswith(")") and code.text[0] != "-":  # else a function or an option
                yield _Report(code.start, code.end, code.text.removeprefix("$ "))
            previous = Span(code.start, code.end)


def _tells_of_all_tests(answer: Answer, span: Span) -> bool:
    before = _WORD.findall(surroundings(answer, span)[0].rpartition(",")[2])
    return is_report(answer, span) and word_set("deeds", "words", "not_all_tests").isdisjoint(
        before
    )


def _is_about_software(context: Context) -> bool:
    """Documents tell of other tests that pass, and those are for other checks."""
    return not context.evidence.view(_documents_tell_of_tests) or bool(
        context.evidence.view(recorded_actions)
    )


def _documents_tell_of_tests(evidence: EvidenceIndex) -> bool:
    texts = (source.content.folded for source in evidence.documents if not source.content.path)
    return any("test" in text and "pass" in text for text in texts)


def _may_have_run_otherwise(command: str, evidence: EvidenceIndex) -> bool:
    """Whether the command is a tool's name, an argument of what ran, or echoed by a script.

    A text that is no tool's record may also tell of it, as a log or a ticket does.
    """
    program = (command.split() or [command])[0]
    for source, action in evidence.view(recorded_actions):
        if action.kind is ActionKind.RUN:
            printed = source.content.printed[slice(*action.output)]
            echoes = not any(call.program in ("cat", "grep", "sed", "nl") for call in action.calls)
            if command in action.command or (echoes and command in printed):
                return True
        elif not action.calls and program in action.tool:
            return True
    told = f"ran {command.lower()}", f"ran `{command.lower()}"
    return any(words in source.content.folded for source in evidence.supporting for words in told)


def _may_mean_other_tests(report: _Report, context: Context) -> bool:
    """Whether the answer admits failures, counts the passes, or picks out some of the tests."""
    answer = context.answer
    sentence = answer.sentence_at(report.start)
    if (
        sentence is None
        or cue("test_exceptions").search(sentence.folded)
        or answer.view(_admits_failure)
    ):
        return True
    before, _ = surroundings(answer, report)
    qualifiers = _WORD.findall(before.rpartition(",")[2])[-2:]
    if qualifiers and qualifiers[-1].isdigit() and "all" not in qualifiers:
        return True
    selective = (
        qualifiers and qualifiers[-1] not in _GENERAL_WORDS and not qualifiers[-1].isdigit()
    ) or "`" in sentence.text
    return bool(selective) and context.evidence.view(_other_tests_passed)


def _admits_failure(answer: Answer) -> bool:
    return cue("known_test_failures").search(answer.folded) is not None


def _other_tests_passed(evidence: EvidenceIndex) -> bool:
    """Whether a run of other tests than the last one's passed, when those were last run."""
    latest: dict[str, SuiteRun] = {
        run.recorded.action.command: run for run in evidence.view(suite_runs)
    }
    return any(run.passed for run in latest.values())


def _edited_since_last_run(evidence: EvidenceIndex) -> bool:
    actions = evidence.view(recorded_actions)
    last = evidence.view(suite_runs)[-1].recorded.source.position or 0
    return any(
        action.kind in (ActionKind.EDIT, ActionKind.WRITE)
        and action.succeeded
        and is_source_file(action.path or "")
        for source, action in actions
        if (source.position or 0) > last
    )
