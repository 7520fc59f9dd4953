"""Line numbers: a line must be in its file, and hold what the answer says that it holds."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.checks.code.cues import cue, words_between
from grounding_core.checks.code.excerpts import FileIndex
from grounding_core.checks.code.lines.mentions import LineMention, line_mentions
from grounding_core.checks.code.lines.resolve import FileView, resolve_lines, view_file
from grounding_core.checks.code.paths.mentions import path_mentions
from grounding_core.checks.code.paths.resolve import Presence, resolve_path
from grounding_core.checks.code.symbols.resolve import SymbolIndex
from grounding_core.checks.code.usage import Usage, usage_of
from grounding_core.evidence.tools.file_names import is_file_name, is_source_file
from grounding_core.evidence.workspace.definitions import IDENTIFIER
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.markdown import Code
from grounding_core.text.messages import excerpt
from grounding_core.text.spans import Span

_NOT_COMPARED = re.compile(r"[\s;]+")
_ELLIPSIS = re.compile(r"\.\.\.|…")
_BEFORE_BLOCK = re.compile(
    r"[`*)\]]{0,4}(?: (?:is|are|reads|contains|says))?:\**\s{1,8}```\w{0,20}\s"
)
# Being this far off is a slip, as when a decorator is or is not counted.
_SLIP_LINES = 3
_STATEMENT_LINES = 6
_COMPARED_PER_ANSWER = 300
_FILES_PER_LOOSE_LINE = 30


class _Quote(NamedTuple):
    """Code that the answer puts at a line. Only a `firm` claim can be contradicted."""

    code: Code
    firm: bool


class LineCheck(Check[LineMention]):
    """Tells apart a line past the end, a line never read, and a line with other content."""

    name = "line"
    phase = Phase.LOCATION
    reads_examples = True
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

    def judge(self, found: Sequence[LineMention], context: Context) -> Iterator[Claim]:
        for number, mention in enumerate(found):
            if context.claimed(mention):
                continue
            thorough = number < _COMPARED_PER_ANSWER
            if mention.file and not mention.loose:
                claim = self._in_file(mention, mention.file.path, context, thorough)
            else:
                claim = self._in_any_file(mention, context, thorough)
            if claim and (claim.status is Status.SUPPORTED or _is_asserted(mention, context)):
                yield claim

    def _in_file(
        self, mention: LineMention, path: str, context: Context, thorough: bool
    ) -> Claim | None:
        evidence, workspace = context.evidence, context.workspace
        if resolve_path(path, evidence, workspace, suggest=False).presence is Presence.MISSING:
            message = f"{_describe(mention, path)} is in a file that was not retrieved."
            return self.claim(context, mention, Status.UNVERIFIED, "line_not_read", message)
        file = view_file(path, evidence, workspace)
        found = resolve_lines(path, mention.first, mention.last, evidence, workspace)
        if found.presence is Presence.MISSING and file.length:
            return self._past_end(mention, file, context)
        quote = _quote_at(mention, context.answer) if thorough else None
        if quote and (claim := self._compare(mention, quote, file, context)):
            return claim
        return self._read_or_not(mention, [file], context)

    def _in_any_file(self, mention: LineMention, context: Context, thorough: bool) -> Claim | None:
        """A line of no named file: of code only if the answer or the evidence has some."""
        paths = _likely_files(mention, context)[: _FILES_PER_LOOSE_LINE if thorough else 1]
        files = [view_file(path, context.evidence, context.workspace) for path in paths]
        if not files:
            return None
        all_known = thorough and len(files) < _FILES_PER_LOOSE_LINE and mention.file
        all_shorter = all(file.length and file.length < mention.first for file in files)
        if all_known and all_shorter and not _may_be_in_another_file(mention, context):
            return self._past_end(mention, files[0], context)
        return self._read_or_not(mention, files, context)

    def _read_or_not(self, mention: LineMention, files: list[FileView], context: Context) -> Claim:
        for file in files:
            if shown := file.shown(mention.first, mention.last):
                message = f"{_describe(mention, file.path)} is in the sources."
                return self.claim(
                    context, mention, Status.SUPPORTED, "line_found", message, evidence=[shown]
                )
        message = (
            f"{_describe(mention, None if mention.loose else files[0].path)} was not retrieved."
        )
        return self.claim(context, mention, Status.UNVERIFIED, "line_not_read", message)

    def _past_end(self, mention: LineMention, file: FileView, context: Context) -> Claim:
        length = file.length or 0
        # "Lines 1-120" of 118 is a round figure for all of them.
        overshoots = mention.first <= length and mention.last <= length * 1.05 + _SLIP_LINES
        message = f"{_describe(mention, file.path)} is past its end: it has {length:,} lines."
        status = Status.UNVERIFIED if overshoots else Status.FABRICATED
        return self.claim(context, mention, status, "line_past_end", message)

    def _compare(
        self, mention: LineMention, quote: _Quote, file: FileView, context: Context
    ) -> Claim | None:
        """A flag if the lines are known and do not hold the quoted code."""
        versions = [lines for lines in file.versions if mention.first in lines]
        pieces = [_squeezed(piece) for piece in _ELLIPSIS.split(quote.code.text)]
        wanted = max(pieces, key=len).removesuffix("()")
        reach = _SLIP_LINES + quote.code.text.count("\n")
        near = range(mention.first - reach, min(mention.last, mention.first + 2_000) + reach + 1)
        if not wanted or not versions or any(wanted in _joined(lines, near) for lines in versions):
            return None
        really = _line_holding(wanted, file)
        firm = quote.firm and not file.changed and usage_of(context.answer, mention) is Usage.USED
        if not firm and really is None:
            return None
        where = (
            f"it is at line {really}"
            if really
            else f"it reads {excerpt(versions[0][mention.first])}"
        )
        message = (
            f"{_describe(mention, file.path)} does not hold {excerpt(quote.code.text)}; {where}."
        )
        shown = file.shown(mention.first, mention.first) or file.on_disk_at(mention.first)
        return self.claim(
            context,
            mention,
            Status.CONTRADICTED if firm else Status.UNVERIFIED,
            "line_content_differs" if firm else "line_content_elsewhere",
            message,
            evidence=[shown] if shown else [],
            suggestions=[f"{file.path}:{really}"] if really else [],
        )


def _is_asserted(mention: LineMention, context: Context) -> bool:
    return usage_of(context.answer, mention).is_claim


def _describe(mention: LineMention, path: str | None) -> str:
    lines = f"Line {mention.first}"
    if mention.last > mention.first:
        lines = f"The range {mention.first}-{mention.last}"
    return f"{lines} of {excerpt(path)}" if path else lines


def _likely_files(mention: LineMention, context: Context) -> list[str]:
    named = context.answer.view(_named_files)
    shown = context.evidence.view(FileIndex).source_files
    nearest = [mention.file.path] if mention.file and mention.file.path in named else []
    if not shown and not any(map(is_source_file, named[:_FILES_PER_LOOSE_LINE])):
        return []  # a line of a tax form, or of a poem
    limit = _FILES_PER_LOOSE_LINE
    return list(dict.fromkeys(nearest + named[:limit] + shown[:limit]))


def _named_files(answer: Answer) -> list[str]:
    paths = (mention.path for mention in answer.view(path_mentions))
    return list(dict.fromkeys(filter(is_file_name, paths)))


def _may_be_in_another_file(mention: LineMention, context: Context) -> bool:
    """Whether the sentence names something that is defined in a file long enough for the line."""
    sentence = context.answer.sentence_at(mention.start)
    if not context.workspace or not sentence:
        return False
    index = context.evidence.view(SymbolIndex)
    code = " ".join(sentence.text.split("`")[1::2])[:400]
    return any(
        defined.code.count("\n") >= mention.first
        for name in IDENTIFIER.findall(code)
        for defined in index.definitions(name, context.workspace)
    )


def _quote_at(mention: LineMention, answer: Answer) -> _Quote | None:
    file = mention.file or mention
    whole = Span(min(file.start, mention.start), max(file.end, mention.end))
    blocks, inline = answer.regions.code_blocks, answer.regions.inline_code
    if opening := _BEFORE_BLOCK.match(answer.text, whole.end):
        position = bisect_left(blocks, whole.end, key=lambda block: block.start)
        if position < len(blocks) and blocks[position].text.strip():
            first_line = blocks[position].text.strip().partition("\n")[0]
            says = bool(cue("line_holds").search(opening[0].partition(":")[0]))
            return _Quote(Code(0, 0, first_line), firm=says)
    position = bisect_left(inline, whole.end, key=lambda code: code.start)
    if (
        position < len(inline)
        and (link := words_between(answer, whole, inline[position])) is not None
    ):
        code = inline[position]
        is_statement = not code.text.removesuffix("()").replace(".", "_").isidentifier()
        if cue("line_holds").fullmatch(link) and not is_file_name(code.text):
            return _Quote(code, firm=is_statement)
        if not link and is_statement and ":" in answer.text[whole.end : code.start]:
            return _Quote(code, firm=False)
    position = bisect_left(inline, whole.start, key=lambda code: code.end) - 1
    link = words_between(answer, inline[position], whole) if position >= 0 else None
    if link and cue("defined_in").fullmatch(link):
        code = inline[position]
        name = code.text.partition("(")[0].rpartition(".")[2]
        firm = name.isidentifier() and not link.startswith("de")
        return _Quote(Code(code.start, code.end, name), firm)
    return None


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
