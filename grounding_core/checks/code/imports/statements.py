"""The import statements in some code, in any of the common languages."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from grounding_core.evidence.workspace.definitions import GUTTER, IDENTIFIER
from grounding_core.text.spans import Span

_QUOTED = r"""["'<]([^"'<>\s]{1,300}+)["'>]"""
_STATEMENT = re.compile(
    rf"^{GUTTER}[ \t]{{0,40}}+(?P<statement>"
    r"from (?P<package>[\w.]{1,300}+) import (?:\([^()]{1,4000}+\)|[^\n]{1,400}+)"
    r"|(?P<group>import \([^()]{1,4000}+\))"
    r"""|(?:import|export)\b(?:[\w\s,*$]|\{[^{}]{0,4000}+\}){0,200}?["'][^"'\s]{1,300}+["']"""
    r"|(?:import(?: static)?|(?:pub )?use|(?:pub )?mod|using|extern crate) "
    r"(?P<dotted>\w[\w.:\\]{0,300}+)"
    r"(?:\{[^{}]{0,2000}+\}|\*|(?:, [\w.]{1,80}+| as \w{1,80}+){0,20}+)"
    r"(?=[ \t]*+(?:[;#\r\n]|$))"
    rf"|#include ?{_QUOTED}"
    rf"|[^\n]{{0,200}}?\b(?:require|import)(?:_relative)?[( ]{_QUOTED}"
    r")",
    re.MULTILINE,
)
_MODULE = re.compile(_QUOTED)
_KEYWORDS = frozenset({"import", "from", "as", "use", "pub", "const", "type", "export", "require"})


class Import(NamedTuple):
    """An import. `names` holds every identifier in it: the module's parts, members and aliases."""

    start: int
    end: int
    module: str
    names: frozenset[str]


def find_imports(code: str, within: Span | None = None) -> Iterator[Import]:
    """Each import in some code, in order."""
    for found in _STATEMENT.finditer(code, *(within or (0, len(code)))):
        statement = found["statement"]
        names = frozenset(IDENTIFIER.findall(statement)) - _KEYWORDS
        unquoted = found["package"] or found["dotted"]
        for module in [unquoted] if unquoted else _MODULE.findall(statement):
            yield Import(*found.span("statement"), module, names)
