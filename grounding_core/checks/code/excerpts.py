"""The parts of files that a source shows, with their line numbers."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.tools.actions import Action, ActionKind, actions_of
from grounding_core.evidence.tools.file_names import (
    is_file_name,
    is_source_file,
    name_of,
    normalise,
    same_file,
)
from grounding_core.evidence.tools.transcripts import notice
from grounding_core.text.spans import Span

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_PATH = r"(?:[A-Za-z]:)?[\w./\\@+~-][\w./\\@+~\[\]-]{0,299}"
_NUMBERED = re.compile(r" {0,8}(\d{1,7})(?:\t|→|[:|-]| \||  |\r?$)")
_WINDOW = re.compile(r"^@@ lines (\d{1,7})-(\d{1,7})(?: of (\d{1,7}))?.{0,200} @@\n", re.MULTILINE)
_GREPPED = re.compile(rf"({_PATH}?\.\w{{1,8}}|{_PATH}?file)([:-])(\d{{1,7}})\2")
_HEADING = re.compile(
    rf"(?:\[File: |==> |\+\+\+ (?:b/)?|.{{0,300}}`cat -n` on (?:a snippet of )?|(?i:file|path): )?"
    rf"({_PATH})(?: \((\d{{1,7}}) lines total\)\]| <==|\t.*|:)?\s*$"
)
_HUNK = re.compile(r"@@ -\d+(?:,\d+)? \+(\d{1,7})(?:,\d+)? @@")
_POINTER = re.compile(
    rf"(?<![\w./\\@+~-])({_PATH}+)(?:\", line |:|#L|\(| line )(\d{{1,7}})(?:-L?(\d{{1,7}}))?\b"
)
_NOTICE_LINE = re.compile(
    r"^[ \t]*+[\[(<.…-].{0,200}$|^[^\n]{0,60}\boutput\b.{0,200}$", re.MULTILINE
)
_WIDEST_POINTER = 2_000
_LONGEST_NOTICE = 1_000
# Read tools stop at a round number of lines unless asked for more, and do not always say so.
_PAGE_LINES = 50


@dataclass(slots=True)
class Excerpt:
    """What one source shows of one file.

    Attributes:
        span: The stretch of the source that holds it.
        lines: For each line whose number is known, where its text stands.
        length: How many lines the file has, if that is known.
        whole: Whether all of the file is shown.
        verbatim: False when the source only points at the lines, as a traceback does.
    """

    path: str
    span: Span
    lines: dict[int, Span] = field(default_factory=dict)
    length: int | None = None
    whole: bool = False
    verbatim: bool = True


class FileIndex:
    """The excerpts in all of the evidence. Use the class as a view."""

    def __init__(self, evidence: EvidenceIndex) -> None:
        excerpts = [
            (source, excerpt)
            for source in evidence.supporting
            for excerpt in source.content.view(excerpts_of)
        ]
        self._by_name: defaultdict[str, list[tuple[IndexedSource, Excerpt]]] = defaultdict(list)
        for source, excerpt in excerpts:
            self._by_name[name_of(excerpt.path)].append((source, excerpt))
        paths = (excerpt.path for _, excerpt in reversed(excerpts) if excerpt.lines)
        self.source_files = list(dict.fromkeys(filter(is_source_file, paths)))
        self._changed = {
            name_of(action.path)
            for source in evidence.documents
            for action in source.content.view(actions_of)
            if action.path and action.kind in (ActionKind.WRITE, ActionKind.EDIT)
        }

    def of(self, path: str) -> list[tuple[IndexedSource, Excerpt]]:
        """The excerpts of the files that a path may name."""
        named = self._by_name.get(name_of(path), ())
        return [(source, excerpt) for source, excerpt in named if same_file(excerpt.path, path)]

    def was_changed(self, path: str) -> bool:
        """Whether a tool changed the file, so that its excerpts may be out of date."""
        return name_of(path) in self._changed


def excerpts_of(content: Content) -> list[Excerpt]:
    """The excerpts in one source. Use it as a view."""
    text, source = content.text, content.source
    everything = Span(0, len(text))
    actions = content.view(actions_of)
    looks = [
        act for act in actions if act.kind in (ActionKind.READ, ActionKind.SEARCH) and act.path
    ]
    if content.path and not looks:
        first = source.start_line or source.metadata.get("start_line") or source.whole_file
        first_line = int(first) if isinstance(first, int) and first else None
        path = normalise(content.path)
        found = [_of_file(text, everything, path, first_line, source.whole_file)]
    else:
        found = list(_labelled(text))
        outputs = defaultdict(list)
        for action in looks:
            outputs[action.output].append(action)
        for sharing in outputs.values():
            if len(sharing) == 1 and (sharing[0].succeeded or sharing[0].calls):
                found += _of_action(text, sharing[0], actions, source.whole_file)
    return found + list(_pointers(text))


def _of_action(text: str, look: Action, actions: list[Action], whole_file: bool) -> list[Excerpt]:
    path = look.path or ""
    if look.kind is ActionKind.SEARCH:
        return [_of_file(text, look.output, path, None, False)] if is_file_name(path) else []
    if window := _WINDOW.search(text, look.output.start, look.output.start + _LONGEST_NOTICE):
        first, last, length = (int(number or 0) for number in window.groups())
        lines = (Span(*line.span()) for line in _LINE.finditer(text, window.end(), look.output.end))
        numbered = dict(zip(range(first, last + 1), lines, strict=False))
        whole = (first, last) == (1, length) and "truncated" not in window[0]
        return [Excerpt(path, Span(window.end(), look.output.end), numbered, length or None, whole)]
    notices = _NOTICE_LINE.findall(text, *look.output)
    cut = not look.succeeded or any(map(notice("truncated").search, notices))
    # A second prompt may be a line of the file, which would then end early.
    whole = look.whole and not cut and (len(actions) == 1 or actions[-1] is look)
    excerpt = _of_file(text, look.output, path, None if cut else look.first_line, whole)
    if not look.calls and not whole_file and len(excerpt.lines) % _PAGE_LINES == 0:
        excerpt.whole, excerpt.length = False, None
    return [excerpt]


def _of_file(text: str, span: Span, path: str, first_line: int | None, whole: bool) -> Excerpt:
    """An excerpt from text that is all of one file, with or without numbers in its margin."""
    lines = list(_LINE.finditer(text, *span))
    numbered = {
        int(margin[1]): Span(line.start() + margin.end(), line.end())
        for line in lines
        if (margin := _NUMBERED.match(line[0]))
    }
    in_order = list(numbered) == sorted(numbered)
    if not in_order or 2 * len(numbered) < sum(bool(line[0].strip()) for line in lines):
        spans = (Span(*line.span()) for line in lines)
        numbered = dict(enumerate(spans, first_line)) if first_line else {}
    whole = whole and bool(numbered) and max(numbered) == len(numbered)
    return Excerpt(
        path,
        span,
        numbered,
        max(len(numbered), len(lines) * (not first_line)) if whole else None,
        whole,
    )


def _labelled(text: str) -> Iterator[Excerpt]:
    """Excerpts that name their own file: grep's matches, diffs, and text under a file's name."""
    grepped: dict[str, Excerpt] = {}
    lines = _LINE.finditer(text)
    current: Excerpt | None = None
    hunk_line = 0
    for line in lines:
        if match := _GREPPED.match(line[0]):
            path = normalise(match[1])
            found = grepped.setdefault(path, Excerpt(path, Span(*line.span())))
            _add_line(found, int(match[3]), line, match.end())
        elif (heading := _HEADING.match(line[0])) and is_file_name(heading[1]):
            length = int(heading[2]) if heading[2] else None
            current = Excerpt(normalise(heading[1]), Span(line.end(), line.end()), length=length)
            hunk_line = 0
            if text.startswith("```", line.end()):
                yield _fenced(text, current.path, lines)
                current = None
            elif length or _NUMBERED.match(text, line.end()) or text.startswith("@@", line.end()):
                yield current
        elif current and (hunk := _HUNK.match(line[0])):
            hunk_line = int(hunk[1])
        elif current and hunk_line and line[0][0] in " +":
            _add_line(current, hunk_line, line, 1)
            hunk_line += 1
        elif current and not hunk_line and (margin := _NUMBERED.match(line[0])):
            _add_line(current, int(margin[1]), line, margin.end())
    yield from grepped.values()


def _add_line(excerpt: Excerpt, number: int, line: re.Match[str], margin: int) -> None:
    excerpt.lines[number] = Span(line.start() + margin, line.end())
    excerpt.span = Span(excerpt.span.start, line.end())


def _fenced(text: str, path: str, lines: Iterator[re.Match[str]]) -> Excerpt:
    """A code block under a file's name. It may be any part of the file."""
    start = next(lines).end()
    end = next((line.start() for line in lines if line[0].startswith("```")), len(text))
    return _of_file(text, Span(start, end), path, None, False)


def _pointers(text: str) -> Iterator[Excerpt]:
    """The lines that tracebacks, compilers and people point at."""
    pointed: dict[str, Excerpt] = {}
    for pointer in _POINTER.finditer(text):
        if is_file_name(path := normalise(pointer[1])):
            span = Span(*pointer.span())
            found = pointed.setdefault(path, Excerpt(path, span, verbatim=False))
            first, last = int(pointer[2]), int(pointer[3] or pointer[2])
            found.lines |= dict.fromkeys(range(first, min(last, first + _WIDEST_POINTER) + 1), span)
    yield from pointed.values()
