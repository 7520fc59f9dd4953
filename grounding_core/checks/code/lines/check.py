"""Line numbers: a line must be in its file, and hold what the answer says that it holds."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import ClassVar

from grounding_core.checks.base import Context, Flag, Ruling, Softener
from grounding_core.checks.code.excerpts import FileIndex
from grounding_core.checks.code.lines.mentions import LineMention, code_said_at, line_mentions
from grounding_core.checks.code.lines.resolve import FileView, view_file
from grounding_core.checks.code.lookup import Presence, ReferenceCheck, within_budget
from grounding_core.checks.code.paths.mentions import file_mentions
from grounding_core.checks.code.paths.resolve import find_path
from grounding_core.checks.code.symbols.signatures import definitions
from grounding_core.evidence.tools.file_names import is_source_file
from grounding_core.evidence.workspace.definitions import IDENTIFIER
from grounding_core.model import Status
from grounding_core.text.answer import Answer
from grounding_core.text.messages import excerpt

_NOT_COMPARED = re.compile(r"[\s;]+")
_ELLIPSIS = re.compile(r"\.\.\.|…")
# Being this far off is a slip, as when a decorator is or is not counted.
_SLIP_LINES = 3
_STATEMENT_LINES = 6
_FILES_PER_LOOSE_LINE = 30


def _is_round_range(flag: Flag[LineMention]) -> bool:
    """Whether a range only just overshoots, as "lines 1-120" does for all of 118."""
    mention, context = flag.found, flag.context
    path = mention.file.path if mention.file else ""
    length = view_file(path, context.evidence, context.workspace).length or 0
    return mention.first <= length and mention.last <= length * 1.05 + _SLIP_LINES


def _may_be_in_another_file(flag: Flag[LineMention]) -> bool:
    """Whether a line has no file, and its sentence names something from one that is long enough."""
    sentence = flag.context.answer.sentence_at(flag.claim.start)
    code = " ".join(sentence.text.split("`")[1::2])[:400] if sentence and flag.found.loose else ""
    return any(
        defined.code.count("\n") >= flag.found.first
        for name in IDENTIFIER.findall(code)
        for defined in definitions(flag.context, name, "function", "type", "variable")
    )


class LineCheck(ReferenceCheck[LineMention]):
    """Tells apart a line past the end, a line never read, and a line with other content."""

    name = "line"
    softeners = (
        Softener("round_range", "it may be rounded", _is_round_range, "line_past_end"),
        Softener(
            "other_file", "another file may be meant", _may_be_in_another_file, "line_not_read"
        ),
    )
    codes: ClassVar[Mapping[str, str]] = {
        "line_found": "The lines are in the evidence.",
        "line_not_read": "The lines were not retrieved.",
        "line_past_end": "The file has fewer lines than that.",
        "line_content_differs": "The line does not hold the code that the answer puts there.",
        "line_content_elsewhere": "The code is in the file, at other lines than those named "
        "beside it.",
    }

    def find(self, answer: Answer) -> list[LineMention]:
        return answer.view(line_mentions)

    def rule_on(self, mention: LineMention, context: Context) -> Iterator[Ruling]:
        is_thorough = within_budget(context, "compare a line")
        if mention.file and not mention.loose:
            paths = [mention.file.path]
            if find_path(context, paths[0]).presence is Presence.MISSING:
                message = f"{_describe(mention, paths[0])} is in a file that was not retrieved."
                yield Ruling(mention, Status.UNVERIFIED, "line_not_read", message)
                return
        else:
            paths = _likely_files(mention, context)[: _FILES_PER_LOOSE_LINE if is_thorough else 1]
        if files := [view_file(path, context.evidence, context.workspace) for path in paths]:
            knows_all = not mention.loose or (is_thorough and len(files) < _FILES_PER_LOOSE_LINE)
            ruling = _past_end(mention, files) if mention.file and knows_all else None
            if not ruling and is_thorough and not mention.loose:
                ruling = _other_content(mention, files[0], context.answer)
            yield ruling or _read_or_not(mention, files)


def _describe(mention: LineMention, path: str | None) -> str:
    is_range = mention.last > mention.first
    lines = f"The range {mention.first}-{mention.last}" if is_range else f"Line {mention.first}"
    return f"{lines} of {excerpt(path)}" if path else lines


def _likely_files(mention: LineMention, context: Context) -> list[str]:
    """For a line of no named file. With no code about, it is a line of a tax form or a poem."""
    named = context.answer.view(_named_files)[:_FILES_PER_LOOSE_LINE]
    shown = context.evidence.view(FileIndex).source_files[:_FILES_PER_LOOSE_LINE]
    last = [mention.file.path] if mention.file and mention.file.path in named else []
    is_about_code = shown or any(map(is_source_file, named))
    return list(dict.fromkeys(last + named + shown)) if is_about_code else []


def _named_files(answer: Answer) -> list[str]:
    return list(dict.fromkeys(mention.path for mention in answer.view(file_mentions)))


def _past_end(mention: LineMention, files: list[FileView]) -> Ruling | None:
    line = mention.first if mention.loose else mention.last
    is_shown = not mention.loose and files[0].shown(mention.first, mention.last)
    if is_shown or not all(file.length and file.length < line for file in files):
        return None
    said = f"{_describe(mention, files[0].path)} is past its end: it has {files[0].length:,} lines."
    return Ruling(mention, Status.FABRICATED, "line_past_end", said)


def _read_or_not(mention: LineMention, files: list[FileView]) -> Ruling:
    for file in files:
        if shown := file.shown(mention.first, mention.last):
            message = f"{_describe(mention, file.path)} is in the sources."
            return Ruling(mention, Status.SUPPORTED, "line_found", message, shown)
    message = f"{_describe(mention, None if mention.loose else files[0].path)} was not retrieved."
    return Ruling(mention, Status.UNVERIFIED, "line_not_read", message)


def _other_content(mention: LineMention, file: FileView, answer: Answer) -> Ruling | None:
    """A flag if the lines are known, and do not hold the code that the answer puts there."""
    code, is_firm = code_said_at(mention, answer)
    wanted = max(map(_squeezed, _ELLIPSIS.split(code)), key=len).removesuffix("()")
    versions = [lines for lines in file.versions if mention.first in lines] if wanted else []
    last = min(mention.last, mention.first + 2_000)
    near = range(mention.first - _SLIP_LINES, last + _SLIP_LINES + 1)
    if not versions or any(wanted in _joined(lines, near) for lines in versions):
        return None
    really = _line_holding(wanted, file)
    where = f"is at line {really}" if really else f"reads {excerpt(versions[0][mention.first])}"
    message = f"{_describe(mention, file.path)} does not hold {excerpt(code)}; it {where}."
    shown = file.shown(mention.first, mention.first) or file.on_disk_at(mention.first)
    right = (f"{file.path}:{really}",) if really else ()
    if is_firm and not file.changed:
        return Ruling(mention, Status.CONTRADICTED, "line_content_differs", message, shown, right)
    doubt = Ruling(mention, Status.UNVERIFIED, "line_content_elsewhere", message, shown, right)
    return doubt if really else None


def _squeezed(code: str) -> str:
    return _NOT_COMPARED.sub("", code).replace("'", '"')


def _joined(lines: dict[int, str], numbers: range) -> str:
    return _squeezed("".join(lines.get(number, "") for number in numbers))


def _line_holding(wanted: str, file: FileView) -> int | None:
    """The first line on which some squeezed code starts."""
    for lines in file.versions:
        for number, line in lines.items():
            statement = range(number, number + _STATEMENT_LINES)
            if wanted[:20] in _squeezed(line) and wanted in _joined(lines, statement):
                return number
    return None
