"""Resolves a range of lines against the evidence and the workspace."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from grounding_core.checks.code.excerpts import Excerpt, FileIndex
from grounding_core.checks.code.lookup import Presence, Resolution
from grounding_core.checks.code.name_table import quote_line
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.tools.file_names import (
    extension_of,
    file_words,
    name_of,
    normalise,
    without_extension,
)
from grounding_core.evidence.workspace.definitions import IDENTIFIER, find_definitions
from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.model import Evidence
from grounding_core.text.spans import Span
from grounding_core.text.views import lazy

_QUOTED_CHARACTERS = 1_000
_WILDCARD_IMPORT = re.compile(r"(?:import|export) \*(?! as)|(?:::|\.)\*;")


class Shown(NamedTuple):
    """A file's text, as a stretch of a source or of the workspace file at a path."""

    origin: IndexedSource | str
    text: str
    span: Span


@dataclass
class FileView:
    """All that is known of the file, or the several files, that a path may name.

    Attributes:
        excerpts: What the evidence shows of it.
        on_disk: Its text in the workspace, by path.
        changed: Whether a tool changed it, so that the excerpts may be out of date.
    """

    path: str
    excerpts: list[tuple[IndexedSource, Excerpt]]
    on_disk: dict[str, str] = field(default_factory=dict)
    changed: bool = False

    @lazy
    def length(self) -> int | None:
        """The most lines that it has, or had when it was read; None if that is not known."""
        shown = [excerpt for _, excerpt in self.excerpts]
        measured = {excerpt.path for excerpt in shown if excerpt.length}
        is_unknown = self.changed or any(e.path not in measured for e in shown if e.verbatim)
        if is_unknown and not self.on_disk:
            return None
        lengths = [*map(len, self._disk_lines), *(excerpt.length or 0 for excerpt in shown)]
        return max(lengths, default=0) or None

    @lazy
    def versions(self) -> list[dict[int, str]]:
        """The text of its lines by number, once for each excerpt and each file on disk."""
        shown = (
            {number: source.content.text[slice(*span)] for number, span in excerpt.lines.items()}
            for source, excerpt in self.excerpts
            if excerpt.verbatim
        )
        return [*shown, *(dict(enumerate(lines, 1)) for lines in self._disk_lines)]

    @lazy
    def shown_texts(self) -> list[Shown]:
        """Where its text stands, for each excerpt and each file on disk."""
        shown = [Shown(s, s.content.text, e.span) for s, e in self.excerpts if e.verbatim]
        return shown + [Shown(at, text, Span(0, len(text))) for at, text in self.on_disk.items()]

    @lazy
    def texts(self) -> list[str]:
        """Its text, once for each excerpt and each file on disk."""
        return [shown.text[slice(*shown.span)] for shown in self.shown_texts]

    @property
    def complete(self) -> bool:
        """Whether `texts` holds all of it, so that what they lack is not in the file."""
        whole = any(excerpt.whole for _, excerpt in self.excerpts)
        return bool(self.on_disk) or (whole and self.length is not None)

    @lazy
    def names(self) -> set[str]:
        """The identifiers in what is known of it."""
        return {name for text in self.texts for name in IDENTIFIER.findall(text)}

    @lazy
    def defined(self) -> set[str]:
        """The identifiers that what is known of it defines."""
        return {found.name for text in self.texts for found in find_definitions(text)}

    @property
    def passes_names_on(self) -> bool:
        """Whether it is the front of a package, which offers what it imports."""
        is_front = name_of(without_extension(self.path)) in file_words("package_files")
        return is_front or extension_of(self.path) in ("h", "hpp")

    def lacks(self, name: str) -> bool:
        """Whether an identifier is surely not in it."""
        is_settled = self.complete and not self.changed and name not in self.names
        return is_settled and not any(map(_WILDCARD_IMPORT.search, self.texts))

    def shown(self, first: int, last: int) -> Evidence | None:
        """Where the evidence shows the first and the last of some lines."""
        start, end = self._holders.get(first), self._holders.get(last)
        if start and end:
            source, excerpt = start
            begin, stop = (
                excerpt.lines[first].start,
                excerpt.lines.get(last, excerpt.lines[first]).end,
            )
            return source.quote(begin, max(min(stop, begin + _QUOTED_CHARACTERS), begin))
        return self._in_unnumbered(first, last)

    def on_disk_at(self, number: int) -> Evidence | None:
        """A line of the file in the workspace."""
        for (path, text), lines in zip(self.on_disk.items(), self._disk_lines, strict=True):
            if 0 < number <= len(lines):
                return quote_line(path, text, sum(map(len, lines[: number - 1])) + number - 1)
        return None

    @lazy
    def _holders(self) -> dict[int, tuple[IndexedSource, Excerpt]]:
        ordered = sorted(self.excerpts, key=lambda shown: shown[1].verbatim)
        return {number: shown for shown in ordered for number in shown[1].lines}

    def _in_unnumbered(self, first: int, last: int) -> Evidence | None:
        """A chunk without line numbers may hold the text that the workspace has there."""
        for lines in self._disk_lines:
            wanted = "\n".join(lines[first - 1 : last]).strip() if last <= len(lines) else ""
            for source, excerpt in self.excerpts if wanted else ():
                if not excerpt.lines and (at := source.content.text.find(wanted)) >= 0:
                    return source.quote(at, at + min(len(wanted), _QUOTED_CHARACTERS))
        return None

    @lazy
    def _disk_lines(self) -> list[list[str]]:
        return [text.removesuffix("\n").split("\n") for text in self.on_disk.values()]


def _opened(_: EvidenceIndex) -> dict[tuple[str, Workspace | None], FileView]:
    return {}


def view_file(path: str, evidence: EvidenceIndex, workspace: Workspace | None = None) -> FileView:
    """What is known of a file. It is gathered once for an answer."""
    path = normalise(path)
    opened = evidence.view(_opened)
    if (path, workspace) not in opened:
        index = evidence.view(FileIndex)
        view = opened[path, workspace] = FileView(path, index.of(path))
        view.changed = index.was_changed(path)
        if workspace:
            texts = {real: workspace.read(real) for real in workspace.find(path)}
            view.on_disk = {real: text for real, text in texts.items() if text is not None}
    return opened[path, workspace]


def resolve_lines(
    path: str, first: int, last: int, evidence: EvidenceIndex, workspace: Workspace | None = None
) -> Resolution:
    """Look up lines `first` to `last` of a file. MISSING means past its end."""
    file = view_file(path, evidence, workspace)
    if shown := file.shown(first, last):
        return Resolution(Presence.SEEN, file.path, shown)
    if file.length is None:
        return Resolution(Presence.UNKNOWN, file.path)
    if max(first, last) > file.length:
        return Resolution(Presence.MISSING, file.path, suggestions=(f"{path}:1-{file.length}",))
    return Resolution(Presence.EXISTS, file.path)
