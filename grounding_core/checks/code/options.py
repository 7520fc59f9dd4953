"""Command options and slash commands: one that the answer tells you to use must be real."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.checks.code.cues import cue
from grounding_core.checks.code.dashed_names import PhraseIndex, may_hold
from grounding_core.checks.code.foreign_names import FOREIGN_NAMES
from grounding_core.checks.code.paths.resolve import PathIndex
from grounding_core.checks.code.symbols.resolve import SymbolIndex
from grounding_core.checks.code.usage import Usage, surroundings, usage_of
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.activity import is_exploring
from grounding_core.evidence.tools.file_names import file_words, name_of
from grounding_core.evidence.tools.shell import read_command
from grounding_core.evidence.tools.standard_names import standard
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.markdown import Code
from grounding_core.text.messages import excerpt, nearest, not_in_sources

_OPTION = re.compile(r"--[A-Za-z]\w++(?:-\w++)*+|-[A-Za-z](?![\w-])", re.ASCII)
_OPTION_IN_PROSE = re.compile(r"(?<![^\s(*\"'])--[a-z]\w++(?:-\w++)*+(?!-)", re.ASCII)
_SLASH_COMMAND = re.compile(r"(?<![^\s(*\"'`])/[a-z][a-z0-9_]++(?:[:-]\w++)*+(?![/\w]|\.\w)")
_PROGRAM = re.compile(r"[\w.-]+")
_USAGE_LINE = re.compile(r"^[ \t]{0,8}usage:\s{1,8}(\S{1,100})", re.IGNORECASE | re.MULTILINE)
_SHELL_LANGUAGES = frozenset({"", "bash", "sh", "shell", "zsh", "console", "powershell"})
_SUGGESTED_PER_ANSWER = 200


class _Switch(NamedTuple):
    """An option with the program that it is given to, if any; or a slash command."""

    start: int
    end: int
    text: str
    program: str | None = None
    in_code: bool = True


class OptionCheck(Check[_Switch]):
    """Compares options as written. Those of well-known programs count as standard."""

    name = "option"
    softeners = FOREIGN_NAMES
    phase = Phase.LOCATION
    codes: ClassVar[Mapping[str, str]] = {
        "option_found": "The option or slash command is in the evidence, or is a known command.",
        "option_unconfirmed": "The option is not in the evidence, but code may make it from a "
        "name there, or the evidence does not describe its program.",
        "option_not_found": "The evidence describes the program, and not this option.",
        "slash_command_not_found": "The slash command is neither in the evidence nor known.",
    }

    def find(self, answer: Answer) -> Iterator[_Switch]:
        regions = answer.regions
        blocks = (block for block in regions.code_blocks if block.language in _SHELL_LANGUAGES)
        for code in (*regions.inline_code, *blocks):
            if "-" in code.text:
                yield from _options_in(code)
        if "--" in answer.prose:
            for found in _OPTION_IN_PROSE.finditer(answer.prose):
                yield _Switch(*found.span(), found[0], in_code=False)
        if "/" in regions.body:
            starts = {code.start for code in regions.inline_code}
            for found in _SLASH_COMMAND.finditer(regions.body):
                if found.start() in starts or answer.prose[found.start()] == "/":
                    yield _Switch(*found.span(), found[0], in_code=found.start() in starts)

    def judge(self, found: Sequence[_Switch], context: Context) -> Iterator[Claim]:
        phrases = context.evidence.view(PhraseIndex)
        known = {f"/{name}" if name[:1].isalnum() else name for name in context.known_commands}
        proposed = {
            s.text
            for s in found
            if usage_of(context.answer, s) is Usage.PROPOSED
            and not _adds_to_command(s, context.answer)
        }
        for number, switch in enumerate(found):
            if context.claimed(switch):
                continue
            shown = phrases.find(switch.text)
            if shown or switch.text in known:
                where = "in the sources" if shown else "a known command"
                message = f"{excerpt(switch.text)} is {where}."
                evidence = [shown] if shown else []
                yield self.claim(
                    context, switch, Status.SUPPORTED, "option_found", message, evidence=evidence
                )
            elif switch.text not in proposed and (code := _fault(switch, context)):
                real = (
                    (*phrases.nearest(switch.text), *known)
                    if number < _SUGGESTED_PER_ANSWER
                    else ()
                )
                suggestions = nearest(
                    switch.text, (r for r in real if r[0] == switch.text[0]), cutoff=0
                )
                status = Status.UNVERIFIED if code == "option_unconfirmed" else Status.FABRICATED
                message = not_in_sources(switch.text, suggestions)
                yield self.claim(context, switch, status, code, message, suggestions=suggestions)


def _options_in(code: Code) -> Iterator[_Switch]:
    if code.text.startswith("-") and (alone := _OPTION.match(code.text)):
        if alone[0].startswith("--"):
            yield _Switch(code.start, code.start + alone.end(), alone[0])
        return
    for call in read_command(code.text.replace("$ ", "  "))[0]:
        if not _PROGRAM.fullmatch(call.program):
            continue
        runs_script = call.program.startswith(("python", "node")) and call.operands
        program = name_of(call.operands[0]) if runs_script else call.program
        for word, span in zip(call.words[1:], call.spans[1:], strict=True):
            option = _OPTION.match(code.text, span.start)
            if option and option[0] == word.partition("=")[0]:
                yield _Switch(
                    code.start + span.start, code.start + option.end(), option[0], program
                )


def _adds_to_command(switch: _Switch, answer: Answer) -> bool:
    """ "Add `--force`" tells the reader to use it; "I'll add a `--force` option" proposes it."""
    return surroundings(answer, switch)[0].split() in (
        ["add"],
        ["just", "add"],
        ["you", "can", "add"],
    )


def _fault(switch: _Switch, context: Context) -> str | None:
    """The code for an option or command that the evidence lacks; None if nothing is claimed."""
    usage = usage_of(context.answer, switch)
    if usage is Usage.DENIED or switch.text in standard("options"):
        return None
    is_command = switch.text.startswith("/")
    code = _command_fault(switch, context) if is_command else _option_fault(switch, context)
    if code is None:
        return None
    name = switch.text.lstrip("-/").removeprefix("no-").replace("-", "_")
    workspace = context.workspace
    made_by_code = (len(name) > 1 and context.evidence.view(SymbolIndex).is_in_code(name)) or (
        workspace
        and (may_hold(workspace, switch.text) or ("_" in name and may_hold(workspace, name)))
    )
    return "option_unconfirmed" if made_by_code or usage is Usage.TENTATIVE else code


def _option_fault(switch: _Switch, context: Context) -> str | None:
    evidence = context.evidence
    if switch.program in evidence.view(_programs_with_usage):
        return "option_not_found"
    if not switch.text.startswith("--") or switch.program in standard("programs"):
        return None
    has_options = evidence.view(PhraseIndex).has_options
    if not switch.in_code and not has_options:
        return None  # a dash, typed as two hyphens
    if switch.program is None:
        described = bool(evidence.view(_programs_with_usage)) or not evidence.view(is_exploring)
        described = described and not context.answer.view(_names_standard_program)
    else:
        stem = re.split(r"[.-]", switch.program)[0]
        described = stem in evidence.view(SymbolIndex) and not evidence.view(is_exploring)
    return (
        "option_not_found"
        if described and (has_options or switch.program is None)
        else "option_unconfirmed"
    )


def _command_fault(switch: _Switch, context: Context) -> str | None:
    before, after = surroundings(context.answer, switch)
    around = f"{before[-40:]} {after[:20]}"
    if switch.text[1:] in file_words("system_folders") or cue("routes").search(around):
        return None
    if context.evidence.view(PathIndex).folders.find(switch.text[1:]):
        return None
    has_others = context.known_commands or context.evidence.view(PhraseIndex).has_slash_commands
    if not cue("slash_commands").search(around):
        return "option_unconfirmed" if has_others and switch.in_code else None
    is_named = "command" in around or "type" in before.split()[-2:]
    return "slash_command_not_found" if has_others or is_named else "option_unconfirmed"


def _programs_with_usage(evidence: EvidenceIndex) -> frozenset[str]:
    """The programs whose help text the evidence holds."""
    texts = (source.content.text for source in evidence.supporting)
    return frozenset(name_of(name) for text in texts for name in _USAGE_LINE.findall(text))


def _names_standard_program(answer: Answer) -> bool:
    return not standard("programs").isdisjoint(_PROGRAM.findall(answer.text))
