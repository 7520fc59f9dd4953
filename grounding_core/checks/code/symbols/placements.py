"""Where an answer says that a name is: "X is defined in F", "F exports X"."""

from __future__ import annotations

from bisect import bisect_left
from typing import NamedTuple

from grounding_core.checks.code.cues import cue, words_between
from grounding_core.checks.code.paths.mentions import PathMention, path_mentions
from grounding_core.checks.code.symbols.mentions import NameMention
from grounding_core.evidence.tools.file_names import is_file_name
from grounding_core.text.answer import Answer
from grounding_core.text.spans import Span


class Placement(NamedTuple):
    """The file that a name is said to be in, and whether it is said to be defined there."""

    path: str
    defined: bool


def placement_of(answer: Answer, name: NameMention) -> Placement | None:
    """The file that the words beside a name put it in."""
    files = answer.view(_files)
    position = bisect_left(files, name.end, key=lambda file: file.start)
    end = name.end + 2 * answer.text.startswith("()", name.end)
    if position < len(files):
        link = words_between(answer, Span(name.start, end), files[position]) or ""
        if cue("defined_in").fullmatch(link) or cue("found_in").fullmatch(link):
            return Placement(files[position].path, bool(cue("defined_in").fullmatch(link)))
    if position and cue("defines").fullmatch(
        words_between(answer, files[position - 1], name) or ""
    ):
        return Placement(files[position - 1].path, defined=True)
    return None


def _files(answer: Answer) -> list[PathMention]:
    return [mention for mention in answer.view(path_mentions) if is_file_name(mention.path)]
