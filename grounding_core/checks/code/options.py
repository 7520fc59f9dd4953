"""Command options and slash commands: one that the answer tells you to use must be real."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import ClassVar, NamedTuple

from grounding_core.checks.base import Context, Flag, Ruling, Softener, hard_if
from grounding_core.checks.code.cues import cue, surroundings
from grounding_core.checks.code.lookup import ReferenceCheck, within_budget
from grounding_core.checks.code.name_table import dashed_names, may_hold
from grounding_core.checks.code.own_code import shell_blocks
from grounding_core.checks.code.paths.resolve import PathIndex
from grounding_core.checks.code.softening import for_missing_names
from grounding_core.checks.code.symbols.resolve import SymbolIndex
from grounding_core.checks.code.usage import Usage, usage_of
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.activity import is_exploring
from grounding_core.evidence.tools.file_names import file_words, name_of
from grounding_core.evidence.tools.shell import read_command
from grounding_core.evidence.tools.standard_names import standard
from grounding_core.model import Status
from grounding_core.text.answer import Answer
from grounding_core.text.markdown import Code
from grounding_core.text.messages import excerpt, nearest, not_in_sources

_OPTION = re.compile(r"--[A-Za-z]\w++(?:-\w++)*+|-[A-Za-z](?![\w-])", re.ASCII)
_OPTION_IN_PROSE = re.compile(r"(?<![^\s(*\"'])--[a-z]\w++(?:-\w++)*+(?!-)", re.ASCII)
_SLASH_COMMAND = re.compile(r"(?<![^\s(*\"'`])/[a-z][a-z0-9_]++(?:[:-]\w++)*+(?![/\w]|\.\w)")
_PROGRAM = re.compile(r"[\w.-]+")
_USAGE_LINE = re.compile(r"^[ \t]{0,8}usage:\s{1,8}(\S{1,100})", re.IGNORECASE | re.MULTILINE)


class OptionMention(NamedTuple):
    """An option with the program that it is given to, if any; or a slash command."""

    start: int
    end: int
    text: str
    program: str | None = None
    in_code: bool = True


def _may_be_made_by_code(flag: Flag[OptionMention]) -> bool:
    """Whether code has the name, as `dry_run` for `--dry-run`."""
    option, workspace = flag.claim.text, flag.context.workspace
    name = option.lstrip("-/").removeprefix("no-").replace("-", "_")
    in_sources = len(name) > 1 and name in flag.context.evidence.view(SymbolIndex).names_in_code
    return in_sources or may_hold(workspace, option) or ("_" in name and may_hold(workspace, name))


class OptionCheck(ReferenceCheck[OptionMention]):
    """Compares options as written. Those of well-known programs count as standard."""

    name = "option"
    softeners = (
        *for_missing_names("option_unconfirmed"),
        Softener("made_by_code", "code has its name", _may_be_made_by_code, "option_unconfirmed"),
    )
    codes: ClassVar[Mapping[str, str]] = {
        "option_found": "The option or slash command is in the evidence, or is a known command.",
        "option_unconfirmed": "The option is not in the evidence, but code may make it from a "
        "name there, or the evidence does not describe its program.",
        "option_not_found": "The evidence describes the program, and not this option.",
        "slash_command_not_found": "The slash command is neither in the evidence nor known.",
    }

    def find(self, answer: Answer) -> list[OptionMention]:
        return answer.view(_option_mentions)

    def is_asserted(self, mention: OptionMention, answer: Answer) -> bool:
        is_exempt = mention.text in standard("options") or mention.text in answer.view(_proposed)
        return not is_exempt and usage_of(answer, mention) is not Usage.DENIED

    def rule_on(self, mention: OptionMention, context: Context) -> Iterator[Ruling]:
        text, table = mention.text, context.evidence.view(dashed_names)
        known = {f"/{name}" if name[:1].isalnum() else name for name in context.known_commands}
        if (shown := table.find(text)) or text in known:
            message = f"{excerpt(text)} is {'in the sources' if shown else 'a known command'}."
            yield Ruling(mention, Status.SUPPORTED, "option_found", message, shown)
        elif code := (_command_fault if text[0] == "/" else _option_fault)(mention, context):
            real = (*table.nearest(text), *known) if within_budget(context, "suggest") else ()
            near = nearest(text, (other for other in real if other[0] == text[0]), cutoff=0)
            status = hard_if(code != "option_unconfirmed")
            yield Ruling(mention, status, code, not_in_sources(text, near), None, near)


def _option_mentions(answer: Answer) -> list[OptionMention]:
    body, inline = answer.regions.body, answer.regions.inline_code
    commands = (code for code in (*inline, *shell_blocks(answer)) if "-" in code.text)
    found = [option for code in commands for option in _options_in(code)]
    for option in _OPTION_IN_PROSE.finditer(answer.prose) if "--" in answer.prose else ():
        found.append(OptionMention(*option.span(), option[0], in_code=False))
    starts = {code.start for code in inline}
    for command in _SLASH_COMMAND.finditer(body) if "/" in body else ():
        if (in_code := command.start() in starts) or answer.prose[command.start()] == "/":
            found.append(OptionMention(*command.span(), command[0], in_code=in_code))
    return found


def _options_in(code: Code) -> Iterator[OptionMention]:
    if code.text.startswith("-") and (alone := _OPTION.match(code.text)):
        if alone[0].startswith("--"):
            yield OptionMention(code.start, code.start + alone.end(), alone[0])
        return
    for call in read_command(code.text.replace("$ ", "  "))[0]:
        if not _PROGRAM.fullmatch(call.program):
            continue
        runs_script = call.program.startswith(("python", "node")) and call.operands
        program = name_of(call.operands[0]) if runs_script else call.program
        for word, span in zip(call.words[1:], call.spans[1:], strict=True):
            option = _OPTION.match(code.text, span.start)
            if option and option[0] == word.partition("=")[0]:
                start, end = code.start + span.start, code.start + option.end()
                yield OptionMention(start, end, option[0], program)


def _proposed(answer: Answer) -> set[str]:
    """ "I'll add a `--force` option" proposes it; "Add `--force`" tells the reader to use it."""
    return {
        option.text
        for option in answer.view(_option_mentions)
        if usage_of(answer, option) is Usage.PROPOSED
        and not cue("adding_option").fullmatch(surroundings(answer, option)[0].strip())
    }


def _option_fault(option: OptionMention, context: Context) -> str | None:
    """The code for an option that the evidence lacks; None if nothing is claimed."""
    evidence, program = context.evidence, option.program
    if program in evidence.view(_programs_with_usage):
        return "option_not_found"
    has_options = "--" in evidence.view(dashed_names).openings
    is_dash = not option.in_code and not has_options  # typed as two hyphens
    if is_dash or not option.text.startswith("--") or program in standard("programs"):
        return None
    if program is None:
        is_described = bool(evidence.view(_programs_with_usage)) or not evidence.view(is_exploring)
        is_described &= not context.answer.view(_names_standard_program)
    else:
        is_described = has_options and not evidence.view(is_exploring)
        is_described &= re.split(r"[.-]", program)[0] in evidence.view(SymbolIndex)
    return "option_not_found" if is_described else "option_unconfirmed"


def _command_fault(command: OptionMention, context: Context) -> str | None:
    """The same for a slash command, which may as well be a route or a folder."""
    before, after = surroundings(context.answer, command)
    around, name = f"{before[-40:]} {after[:20]}", command.text[1:]
    is_folder = context.evidence.view(PathIndex).folders.find(name)
    if is_folder or name in file_words("system_folders") or cue("routes").search(around):
        return None
    has_others = context.known_commands or "/" in context.evidence.view(dashed_names).openings
    if not cue("slash_commands").search(around):
        return "option_unconfirmed" if has_others and command.in_code else None
    is_named = "command" in around or "type" in before.split()[-2:]
    return "slash_command_not_found" if has_others or is_named else "option_unconfirmed"


def _programs_with_usage(evidence: EvidenceIndex) -> frozenset[str]:
    """The programs whose help text the evidence holds."""
    texts = (source.content.text for source in evidence.supporting)
    return frozenset(name_of(name) for text in texts for name in _USAGE_LINE.findall(text))


def _names_standard_program(answer: Answer) -> bool:
    return not standard("programs").isdisjoint(_PROGRAM.findall(answer.text))
