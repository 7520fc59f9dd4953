"""The lines of files that an answer points at."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from grounding_core.checks.code.cues import cue, words_between
from grounding_core.checks.code.paths.mentions import PathMention, Shape, path_mentions
from grounding_core.evidence.tools.file_names import is_file_name
from grounding_core.text.answer import Answer
from grounding_core.text.ordered import preceding, within
from grounding_core.text.spans import Span

_RANGE = r"L?(\d{1,9})(?:(?:[-–—]| [-–] | to | through |\.\.)L?(\d{1,9}))?(?![\w%]|\.\d)"
_ONE_RANGE = re.compile(_RANGE)
_SUFFIX = re.compile(rf"`?(?::|#(?=L)|#lines-){_RANGE}(?::\d{{1,4}})?(?:,{_RANGE}){{0,20}}")
_IN_WORDS = re.compile(
    rf"\b(?:[Ll]ines?:? [~`]{{0,2}}|(?<=[(\[])(?=L\d)){_RANGE}"
    rf"(?:(?:,|, and| and| &) {_RANGE}(?=[,.):;]| and| of| in| &|$)){{0,20}}"
)
_LINE_HINT = re.compile(r"ines?:? \D{0,3}\d")
_THEN_FILE = re.compile(r"[)`]{0,2} (?:of|in|from) (?:the )?(?:file )?[`\[]{0,3}")
_AFTER_FILE = re.compile(
    r"[`)\]]{0,3}(?: file)?[ ,:(\[—–|-]{1,4}"
    r"(?:(?:at|on|in|around|near|see|starting at) ){0,2}"
)
_BEFORE_BLOCK = re.compile(r"[`)\]]{0,4}( (?:is|are|reads|contains|says))?:\s{1,8}```")


@dataclass(frozen=True, slots=True)
class LineMention:
    """A line or a range of lines.

    Attributes:
        file: The file that it is in; when it is `loose`, the last one named before it.
        loose: Whether the answer leaves the file to be understood.
    """

    start: int
    end: int
    first: int
    last: int
    file: PathMention | None
    loose: bool = False


def line_mentions(answer: Answer) -> list[LineMention]:
    """The lines that an answer names, in order. Use it as a view."""
    text = answer.regions.body
    files = [path for path in answer.view(path_mentions) if path.shape is not Shape.FOLDER]
    mentions: list[LineMention] = []
    for file in files:
        if suffix := _SUFFIX.match(text, file.end):
            mentions += _ranges(text, suffix, file, loose=False)
    for phrase in _IN_WORDS.finditer(text) if files or _LINE_HINT.search(text) else ():
        before = next(iter(preceding(files, phrase.start() + 1, 1)), None)
        after = next(iter(within(files, Span(phrase.start() + 1, len(text)), 1)), None)
        if after and _THEN_FILE.fullmatch(text, phrase.end(), after.start):
            mentions += _ranges(text, phrase, after, loose=False)
        else:
            tied = before and _AFTER_FILE.fullmatch(text, before.end, phrase.start())
            mentions += _ranges(text, phrase, before, loose=not tied)
    return sorted(mentions, key=lambda mention: mention.start)


def code_said_at(mention: LineMention, answer: Answer) -> tuple[str, bool]:
    """The code that the answer puts at a line, and whether firmly enough to be contradicted."""
    file, regions = mention.file or mention, answer.regions
    whole = Span(min(file.start, mention.start), max(file.end, mention.end))
    rest = Span(whole.end, len(answer.text))
    if opening := _BEFORE_BLOCK.match(answer.text, whole.end):
        for block in within(regions.code_blocks, rest, 1):
            return block.text.strip().partition("\n")[0], bool(opening[1])
    for code in within(regions.inline_code, rest, 1):
        link = words_between(answer, whole, code)
        is_statement = not code.text.removesuffix("()").replace(".", "_").isidentifier()
        if link and cue("line_holds").fullmatch(link) and not is_file_name(code.text):
            return code.text, is_statement
        if link == "" and is_statement and ":" in answer.text[whole.end : code.start]:
            return code.text, False
    for code in preceding(regions.inline_code, whole.start, 2):
        link = words_between(answer, code, whole) or ""
        if cue("defined_in").fullmatch(link):
            name = code.text.partition("(")[0].rpartition(".")[2]
            return name, name.isidentifier() and not link.startswith("de")
    return "", False


def _ranges(
    text: str, phrase: re.Match[str], file: PathMention | None, *, loose: bool
) -> Iterator[LineMention]:
    for number, found in enumerate(_ONE_RANGE.finditer(text, *phrase.span())):
        first, last = int(found[1]), int(found[2] or found[1])
        with_word = number == 0 and phrase[0][0].isalpha()
        start = phrase.start() if with_word else found.start()
        if number and text[start - 1] == ":":  # a column, which is part of the claim before it
            continue
        yield LineMention(start, found.end(), first, max(first, last), file, loose)
