"""Resolves the name of a function, type or variable against the evidence and the workspace."""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import islice
from typing import NamedTuple

from grounding_core.checks.base import Context
from grounding_core.checks.code.imports.read import find_imports
from grounding_core.checks.code.lookup import Presence, Resolution, per_answer, within_budget
from grounding_core.checks.code.name_table import NameTable, quote_line
from grounding_core.checks.code.searches import found_nothing, without_search_terms
from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.tools.actions import ActionKind, actions_of
from grounding_core.evidence.tools.activity import recorded_actions
from grounding_core.evidence.tools.file_names import is_source_file
from grounding_core.evidence.workspace.definitions import IDENTIFIER, Definition, find_definitions
from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.model import Evidence
from grounding_core.text.messages import nearest
from grounding_core.text.views import lazy

_DEFINITIONS_PER_NAME = 12
_NAME_SEPARATOR = re.compile(r"\.|::|#|->")


class Defined(NamedTuple):
    """A definition, the text that holds it, and that text's source or workspace file."""

    definition: Definition
    code: str
    origin: IndexedSource | str

    def quote(self) -> Evidence:
        """The line that makes the definition."""
        return quote_line(self.origin, self.code, self.definition.start)


def identifiers_of(content: Content) -> dict[str, int]:
    """Where each identifier stands in a source. A tool's name, and what it wrote, stand at 0."""
    call = content.source.tool_call
    written = (action.written for action in content.view(actions_of) if action.succeeded)
    names = dict.fromkeys(IDENTIFIER.findall(" ".join([call.name if call else "", *written])), 0)
    found = IDENTIFIER.finditer(content.view(without_search_terms))
    return names | {name[0]: name.start() for name in found}


def _definitions_of(content: Content) -> dict[str, list[Definition]]:
    return definitions_by_name(content.view(without_search_terms))


def definitions_by_name(code: str) -> dict[str, list[Definition]]:
    """The definitions in some code."""
    by_name = defaultdict(list)
    for definition in find_definitions(code):
        by_name[definition.name].append(definition)
    return dict(by_name)


def _libraries_of(content: Content) -> set[str]:
    found = find_imports(content.text)
    return {name for each in found if not each.module.startswith(".") for name in each.names}


class SymbolIndex(NameTable):
    """The identifiers in all of the evidence. Use the class as a view."""

    def __init__(self, evidence: EvidenceIndex) -> None:
        super().__init__(evidence, identifiers_of)
        self._evidence = evidence

    def definitions(self, name: str) -> list[Defined]:
        """Some definitions of a name."""
        shown = (
            Defined(definition, source.content.text, source)
            for source in self._definers.get(name, ())
            for definition in source.content.view(_definitions_of)[name]
        )
        return list(islice(shown, _DEFINITIONS_PER_NAME))

    @lazy
    def names_in_code(self) -> set[str]:
        """The names in sources that define a function or a type, and so are no mere words."""
        code = (
            source.content
            for source in self._evidence.documents
            if any(at[0].kind != "variable" for at in source.content.view(_definitions_of).values())
        )
        return set().union(*(content.view(identifiers_of) for content in code))

    @lazy
    def libraries(self) -> set[str]:
        """The names that retrieved code imports from modules other than itself."""
        code = [s.content for s in self._evidence.documents if is_source_file(s.content.path or "")]
        own = {part for content in code for part in IDENTIFIER.findall(content.path or "")}
        return {name for content in code for name in content.view(_libraries_of)} - own

    @lazy
    def failed_searches(self) -> dict[str | None, Evidence]:
        """The searches of the whole project that found nothing, by what they looked for."""
        return {
            recorded.action.pattern: recorded.quote()
            for recorded in self._evidence.view(recorded_actions)
            if (recorded.action.kind, recorded.action.path) == (ActionKind.SEARCH, "")
            and found_nothing(recorded.action, recorded.source.content.printed)
        }

    @lazy
    def _definers(self) -> dict[str, list[IndexedSource]]:
        definers = defaultdict(list)
        for source in self._evidence.supporting:
            for name in source.content.view(_definitions_of):
                definers[name].append(source)
        return definers


@per_answer
def find_symbol(context: Context, name: str) -> Resolution:
    """`resolve_symbol` for a name in the answer."""
    suggest = within_budget(context, "suggest a symbol")
    return resolve_symbol(name, context.evidence, context.workspace, suggest=suggest)


def is_missing(context: Context, name: str) -> bool:
    """Whether neither the evidence nor the workspace holds a name."""
    return find_symbol(context, name).presence is Presence.MISSING


def resolve_symbol(
    name: str, evidence: EvidenceIndex, workspace: Workspace | None = None, *, suggest: bool = True
) -> Resolution:
    """Look up `name`, `Class.member` or `f()`. The least known part decides; `real` is that part.

    The evidence quoted is a definition if there is one, else a mention.
    """
    parts = [part for part in _NAME_SEPARATOR.split(name.partition("(")[0].strip()) if part]
    index = evidence.view(SymbolIndex)
    found = [_resolve_part(part, index, workspace, suggest) for part in parts or [name]]
    return max(reversed(found), key=lambda part: list(Presence).index(part.presence))


def _resolve_part(
    name: str, index: SymbolIndex, workspace: Workspace | None, suggest: bool
) -> Resolution:
    if name in index:
        defined = index.definitions(name)
        return Resolution(Presence.SEEN, name, defined[0].quote() if defined else index.find(name))
    for path, text in workspace.files_with(name) if workspace else ():
        at = re.search(rf"\b{re.escape(name)}\b", text, re.ASCII)
        return Resolution(Presence.EXISTS, name, quote_line(path, text, at.start() if at else 0))
    if workspace and (workspace.find(name) or workspace.find(f"{name}.py")):
        return Resolution(Presence.EXISTS, name)
    on_disk = workspace.nearest_names(name) if workspace and suggest else ()
    suggestions = nearest(name, on_disk + index.nearest(name, cutoff=60)) if suggest else ()
    return Resolution(Presence.MISSING, name, index.failed_searches.get(name), suggestions)
