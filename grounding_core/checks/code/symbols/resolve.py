"""Resolves the name of a function, type or variable against the evidence and the workspace."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from grounding_core.checks.code.excerpts import excerpts_of
from grounding_core.checks.code.imports.statements import find_imports
from grounding_core.checks.code.paths.known import found_nothing, without_search_terms
from grounding_core.checks.code.paths.resolve import Presence, Resolution
from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.tools.actions import ActionKind, actions_of
from grounding_core.evidence.tools.activity import recorded_actions
from grounding_core.evidence.tools.file_names import is_source_file
from grounding_core.evidence.workspace.definitions import IDENTIFIER, Definition, find_definitions
from grounding_core.evidence.workspace.file_tree import SimilarNames
from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.model import Evidence
from grounding_core.text.messages import nearest
from grounding_core.text.views import lazy

_QUOTED_CHARACTERS = 300
_DEFINITIONS_PER_NAME = 12
_NAME_SEPARATOR = re.compile(r"\.|::|#|->")


class Defined(NamedTuple):
    """A definition, the text that holds it, and that text's source or workspace file."""

    definition: Definition
    code: str
    origin: IndexedSource | str

    @property
    def path(self) -> str | None:
        """The file that holds the definition, if that is known."""
        if isinstance(self.origin, str):
            return self.origin
        shown = (each for each in self.origin.content.view(excerpts_of) if each.verbatim)
        at = self.definition.start
        return next((each.path for each in shown if each.span.start <= at < each.span.end), None)

    def quote(self) -> Evidence:
        """The line that makes the definition."""
        return quote_line(self.origin, self.code, self.definition.start)


def quote_line(origin: IndexedSource | str, text: str, offset: int) -> Evidence:
    """The line around an offset in a source, or in the workspace file at a path."""
    earliest = max(offset - _QUOTED_CHARACTERS // 2, 0)
    start = max(text.rfind("\n", earliest, offset) + 1, earliest)
    line = text[start : start + _QUOTED_CHARACTERS].partition("\n")[0]
    if isinstance(origin, str):
        return Evidence(source_id=origin, start=start, end=start + len(line), text=line)
    return origin.quote(start, start + len(line))


def _names_of(content: Content) -> dict[str, int]:
    """Each identifier in a source, and where it stands. Those that a tool wrote stand at 0."""
    written = (action.written for action in content.view(actions_of) if action.succeeded)
    names = dict.fromkeys(IDENTIFIER.findall(" ".join(written)), 0)
    found = IDENTIFIER.finditer(content.view(without_search_terms))
    return names | {name[0]: name.start() for name in found}


def _is_code(content: Content) -> bool:
    definitions = content.view(_definitions_of).values()
    return any(each.kind != "variable" for named in definitions for each in named)


def _libraries_of(content: Content) -> set[str]:
    found = find_imports(content.text)
    return {name for each in found if not each.module.startswith(".") for name in each.names}


def _definitions_of(content: Content) -> dict[str, list[Definition]]:
    return definitions_by_name(content.view(without_search_terms))


def definitions_by_name(code: str) -> dict[str, list[Definition]]:
    """The definitions in some code."""
    by_name = defaultdict(list)
    for definition in find_definitions(code):
        by_name[definition.name].append(definition)
    return dict(by_name)


class SymbolIndex:
    """The identifiers in all of the evidence. Use the class as a view."""

    def __init__(self, evidence: EvidenceIndex) -> None:
        self._evidence = evidence
        self._holder: dict[str, IndexedSource] = {}
        for source in reversed(evidence.supporting):
            self._holder |= dict.fromkeys(source.content.view(_names_of), source)
        self._on_disk: dict[str, dict[str, list[Definition]]] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._holder

    def mention(self, name: str) -> Evidence | None:
        """A line of the evidence that holds a name."""
        source = self._holder.get(name)
        if source is None:
            return None
        return quote_line(source, source.content.text, source.content.view(_names_of)[name])

    def definitions(self, name: str, workspace: Workspace | None = None) -> list[Defined]:
        """Some definitions of a name: those in the evidence, then those in the workspace."""
        shown = (
            Defined(definition, source.content.text, source)
            for source in self._definers.get(name, ())
            for definition in source.content.view(_definitions_of)[name]
        )
        found = list(islice(shown, _DEFINITIONS_PER_NAME))
        return found + list(self._defined_on_disk(name, workspace) if workspace else ())

    def nearest(self, name: str) -> tuple[str, ...]:
        """The identifiers most like a name."""
        return nearest(name, self._similar.around(name), cutoff=60)

    def is_in_code(self, name: str) -> bool:
        """Whether a name stands in a source that defines something, and so is no mere word."""
        return name in self._names_in_code

    @lazy
    def _names_in_code(self) -> set[str]:
        contents = (source.content for source in self._evidence.documents)
        code = (content for content in contents if _is_code(content))
        return set().union(*(content.view(_names_of) for content in code))

    def is_imported_library(self, name: str) -> bool:
        """Whether retrieved code imports a module by this name, without being that module."""
        return name in self._libraries

    @lazy
    def _libraries(self) -> set[str]:
        code = [s.content for s in self._evidence.documents if is_source_file(s.content.path or "")]
        own = {part for content in code for part in IDENTIFIER.findall(content.path or "")}
        return {name for content in code for name in content.view(_libraries_of)} - own

    def failed_search(self, name: str) -> Evidence | None:
        """A search of the whole project for just this name, which found nothing."""
        return self._failed_searches.get(name)

    @lazy
    def _failed_searches(self) -> dict[str, Evidence]:
        return {
            recorded.action.pattern: recorded.quote()
            for recorded in self._evidence.view(recorded_actions)
            if recorded.action.kind is ActionKind.SEARCH
            and recorded.action.pattern
            and recorded.action.path == ""
            and found_nothing(recorded.action, recorded.source.content.printed)
        }

    @lazy
    def _definers(self) -> dict[str, list[IndexedSource]]:
        definers = defaultdict(list)
        for source in self._evidence.supporting:
            for name in source.content.view(_definitions_of):
                definers[name].append(source)
        return definers

    @lazy
    def _similar(self) -> SimilarNames:
        return SimilarNames(self._holder)

    def _defined_on_disk(self, name: str, workspace: Workspace) -> Iterator[Defined]:
        for path, text in workspace.files_with(name):
            if text not in self._on_disk:
                self._on_disk[text] = definitions_by_name(text)
            found = self._on_disk[text].get(name)
            if not found:
                return
            yield from (Defined(definition, text, path) for definition in found)


def resolve_symbol(
    name: str, evidence: EvidenceIndex, workspace: Workspace | None = None, *, suggest: bool = True
) -> Resolution:
    """Look up `name`, `Class.member` or `f()`. The least known part decides; `real` is that part.

    The evidence quoted is a definition if there is one, else a mention.
    """
    parts = [part for part in _NAME_SEPARATOR.split(name.partition("(")[0].strip()) if part]
    found = [_resolve_part(part, evidence, workspace, suggest) for part in parts or [name]]
    return max(reversed(found), key=lambda part: list(Presence).index(part.presence))


def _resolve_part(
    name: str, evidence: EvidenceIndex, workspace: Workspace | None, suggest: bool
) -> Resolution:
    index = evidence.view(SymbolIndex)
    if name in index:
        defined = index.definitions(name)
        return Resolution(
            Presence.SEEN, name, defined[0].quote() if defined else index.mention(name)
        )
    suggestions: tuple[str, ...] = ()
    if workspace:
        for path, text in workspace.files_with(name):
            at = re.search(rf"\b{re.escape(name)}\b", text, re.ASCII)
            return Resolution(
                Presence.EXISTS, name, quote_line(path, text, at.start() if at else 0)
            )
        if workspace.find(name) or workspace.find(f"{name}.py"):
            return Resolution(Presence.EXISTS, name)
        suggestions = workspace.nearest_names(name) if suggest else ()
    if suggest:
        suggestions = nearest(name, (*suggestions, *index.nearest(name)))
    return Resolution(Presence.MISSING, name, index.failed_search(name), suggestions)
