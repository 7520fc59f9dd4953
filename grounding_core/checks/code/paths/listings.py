"""Folder listings, whose names are joined to their folders: ls, ls -l, ls -R and tree."""

from __future__ import annotations

import re
from collections.abc import Iterator

from grounding_core.evidence.tools.file_names import join, normalise
from grounding_core.text.spans import Span

_LINE = re.compile(r"[^\r\n]+")
_LONG_FORMAT = re.compile(
    r"[-dlcbps][-rwxsStT]{9}\S? .{1,80}? "
    r"(?:[^\W\d]{3} +\d\d? +\d{4}|\d\d? [^\W\d]{3} +\d{4}|\d\d:\d\d) (.+?)(?: -> .*)?$"
)
_FOLDER_HEADING = re.compile(r"(\S{1,400}):$")
_NAME = re.compile(r"[^\s,'\"\[\]*]{1,400}")
_BRANCH = re.compile(r"((?:[│| \u00a0]{1,4}){0,40}+)(?:[├└|`+\\][─-]{1,3} ?|- )(?=\S)")
_TREE_MARKS = ("├─", "└─", "|-- ", "`-- ", "+--", "  - ")
_LONGEST_LINE = 1_000


def listed_paths(text: str, output: Span, folder: str) -> Iterator[tuple[str, Span]]:
    """Each path in the listing of a folder, and where its name stands."""
    for line in _LINE.finditer(text, *output):
        if heading := _FOLDER_HEADING.match(line[0]):
            folder = normalise(heading[1])
        elif len(line[0]) < _LONGEST_LINE and (entry := _LONG_FORMAT.match(line[0])):
            yield _entry(folder, entry[1]), Span(*line.span())
        elif not _BRANCH.match(line[0]):
            for name in _NAME.finditer(text, *line.span()):
                yield _entry(folder, name[0]), Span(*name.span())


def _entry(folder: str, name: str) -> str:
    # Given a file or a glob, ls prints whole paths.
    name = normalise(name.rstrip("*@"))
    return name if "/" in name or name == folder else join(folder, name)


def tree_paths(text: str) -> Iterator[tuple[str, Span]]:
    """Each path in the trees that a text draws, and where its name stands."""
    if not any(mark in text for mark in _TREE_MARKS):
        return
    folders: list[tuple[int, str]] = []
    for line in _LINE.finditer(text):
        branch = _BRANCH.match(line[0])
        name = _NAME.search(text, line.start() + (branch.end() if branch else 0), line.end())
        if name is None:
            continue
        depth = len(branch[1]) if branch else -1
        while folders and folders[-1][0] >= depth:
            folders.pop()
        path = join(folders[-1][1] if folders else "", name[0])
        # A bullet is a branch only under a folder; otherwise every Markdown list would be a tree.
        drawn = branch is not None and branch[0].strip() != "-"
        if drawn or name[0].endswith("/") or (not branch and name[0] == line[0].strip()):
            folders.append((depth, path))
        if branch and (drawn or "/" in path):
            yield path, Span(*name.span())
