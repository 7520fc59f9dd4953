"""What a definition rules out: members that a class lacks, keywords that a function refuses."""

from __future__ import annotations

import re
from typing import NamedTuple

from grounding_core.checks.code.excerpts import excerpts_of
from grounding_core.checks.code.symbols.resolve import Defined, SymbolIndex
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.workspace.definitions import (
    IDENTIFIER,
    body_of,
    find_definitions,
    parenthesised,
)
from grounding_core.evidence.workspace.workspace import Workspace

_CLASS_HEADER = re.compile(r"(?:\[[^\]]{0,200}\]|<[^>]{0,200}>)?([^:{]{0,400}+)[:{]")
_DYNAMIC = re.compile(r"__getattr|setattr\(|metaclass|Proxy\(|\[key: ")
_NO_MEMBERS = frozenset({"extends", "implements", "object", "ABC", "Generic", "Protocol", "T"})
_CONSTRUCTOR = re.compile(r"def __init__(?=\()")
_DECORATED = re.compile(
    r"@(?!(?:static|class|abstract)method|overr?(?:load|ide))\w[^\n]{0,200}+\n[^\n]{0,100}def $"
)
_CALL_ON_MODULE = re.compile(r" ?:?= ?(?:new |await )?(\w++)\s{0,20}\.")
_MOST_ANCESTORS = 16


class Members(NamedTuple):
    """What a class and its known ancestors hold.

    Attributes:
        mentioned: Every identifier in their bodies.
        defined: The names that they define.
        closed: Whether all of them were seen whole, so that there are no other members.
    """

    mentioned: frozenset[str]
    defined: frozenset[str]
    closed: bool


class Signatures:
    """The classes and functions that the evidence and the workspace define."""

    def __init__(self, evidence: EvidenceIndex, workspace: Workspace | None) -> None:
        self._index = evidence.view(SymbolIndex)
        self._workspace = workspace
        self._members: dict[str, Members | None] = {}
        self._definitions: dict[str, list[Defined]] = {}

    def definitions(self, name: str, kind: str) -> list[Defined]:
        """The definitions of a name as a "type" or as a "function"."""
        if name not in self._definitions:
            self._definitions[name] = self._index.definitions(name, self._workspace)
        return [found for found in self._definitions[name] if found.definition.kind == kind]

    def members(self, owner: str) -> Members | None:
        """The members of a class; None if no definition of it is known."""
        if owner not in self._members:
            known = self.definitions(owner, "type")
            self._members[owner] = self._read_family(owner) if known else None
        return self._members[owner]

    def _read_family(self, owner: str) -> Members:
        mentioned: set[str] = set()
        defined: set[str] = set()
        family, closed = [owner], True
        for name in family:
            classes = self.definitions(name, "type")
            closed &= any(map(_is_whole_class, classes)) and len(family) < _MOST_ANCESTORS
            for found in classes:
                body = found.code[slice(*body_of(found.code, found.definition)[0])]
                mentioned.update(IDENTIFIER.findall(body))
                defined.update(member.name for member in find_definitions(body))
                # A long string's lines may stand further left than the class, and cut it short.
                closed &= not _DYNAMIC.search(body) and not body.count('"""') % 2
                header = _CLASS_HEADER.match(body, len(name))
                bases = set(IDENTIFIER.findall(header[1] if header else "")) - _NO_MEMBERS
                family += sorted(bases.difference(family))[: _MOST_ANCESTORS - len(family)]
        return Members(frozenset(mentioned), frozenset(defined), closed)

    def parameters(self, name: str) -> tuple[frozenset[str], Defined] | None:
        """The only keywords that a Python function or class takes; None if it may take others."""
        taken: set[str] = set()
        known = self.definitions(name, "function") + self.definitions(name, "type")
        for found in known:
            opening = _signature_start(found)
            signature = parenthesised(found.code, opening) if opening else None
            if signature is None or "**" in found.code[slice(*signature)]:
                return None
            taken.update(IDENTIFIER.findall(found.code, *signature))
        return (frozenset(taken), known[0]) if known else None

    def is_decorated(self, name: str) -> bool:
        """Whether a decorator may give a function other arguments than it declares."""
        return any(
            _DECORATED.search(at.code, max(at.definition.start - 400, 0), at.definition.start)
            for at in self.definitions(name, "function")
        )

    def is_made_by_library(self, name: str) -> bool:
        """Whether a variable holds what an imported module made, as in `Order = z.object()`."""
        values = (
            _CALL_ON_MODULE.match(at.code, at.definition.end)
            for at in self.definitions(name, "variable")
        )
        return any(value and self._index.is_imported_library(value[1]) for value in values)


def _signature_start(found: Defined) -> int | None:
    definition, code = found.definition, found.code
    if definition.kind == "function":
        return definition.end if code.endswith("def ", 0, definition.start) else None
    constructor = _CONSTRUCTOR.search(code, *body_of(code, definition)[0])
    return constructor.end() if constructor else None


def _is_whole_class(found: Defined) -> bool:
    """Only a `class` holds all its methods, and only a whole file surely holds all of a class."""
    whole = isinstance(found.origin, str) or found.origin.content.source.whole_file
    if not isinstance(found.origin, str):
        whole = whole or any(e.whole for e in found.origin.content.view(excerpts_of))
    return whole and found.code.endswith("class ", 0, found.definition.start)
