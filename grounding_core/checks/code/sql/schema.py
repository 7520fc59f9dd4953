"""The tables that some text declares. Schemas come in fragments and dialects, so none is parsed."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from grounding_core.checks.base import Context
from grounding_core.checks.code.lookup import per_answer
from grounding_core.checks.code.name_table import quote_line
from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.tools.standard_names import standard
from grounding_core.model import Evidence

_NAME = r"""(?:\\?"[^"\n]{1,128}+"|`[^`\n]{1,128}+`|\[[^\]\n]{1,128}+\]|[\w$]{1,128}+)"""
_DECLARATION = re.compile(
    rf"\b(?:alter|create(?: \w{{1,12}}){{0,3}}?)\s++(?:table|view)\s++(?:if(?: not)? exists\s++)?"
    rf"(?:only\s++)?(?:{_NAME}\.){{0,2}}(?P<table>{_NAME})\s*+"
    # As LlamaIndex describes a table.
    r"|\btable '(?P<described>[^'\n]{1,128}+)' has columns: (?P<columns>.*+)",
    re.IGNORECASE,
)
_COMMENT_OR_STRING = r"--.*+|/\*(?s:.){0,2000}?\*/|'[^'\n]*+'"
# A line's number may stand before it, and JSON spells a line break with a backslash.
_TOKEN = re.compile(
    rf"{_COMMENT_OR_STRING}|\\[nrt]|(?<=\n) *\d+\b|(?P<word>{_NAME})|\.\.\.|[(),;…]"
)
_OPEN_ENDED = re.compile(r"\s*+(?:inherits|partitioned by)\b", re.IGNORECASE)
_LONGEST_DECLARATION = 100_000


class Declaration(NamedTuple):
    """What one statement tells of a table. Names are in lower case."""

    start: int
    columns: frozenset[str]
    is_whole: bool


class Table(NamedTuple):
    """All that is known of a table. If it `is_whole` it has no other columns."""

    columns: frozenset[str]
    is_whole: bool
    shown: Evidence


def declarations(text: str) -> dict[str, list[Declaration]]:
    """The statements that create or alter each table."""
    found = defaultdict(list)
    matches = list(_DECLARATION.finditer(text))
    for match, following in zip(matches, [*matches[1:], None], strict=False):
        end = min(following.start() if following else len(text), match.end() + _LONGEST_DECLARATION)
        if match["described"]:
            columns, is_whole = _columns(f"({match['columns']})")
        elif text.startswith("(", match.end()):
            columns, is_whole = _columns(text[match.end() : end])
        else:  # an alteration, a view or a copy: any word may be a column
            words = _TOKEN.findall(text[match.end() : end].partition(";")[0])
            columns, is_whole = frozenset(map(_plain, words)), False
        name = _plain(match["table"] or match["described"])
        found[name].append(Declaration(match.start(), columns, is_whole))
    return dict(found)


def _columns(text: str) -> tuple[frozenset[str], bool]:
    """The first word of each item in a parenthesis, and whether those are all the columns."""
    columns: set[str] = set()
    depth, opens_item, is_whole = 0, True, True
    for token in _TOKEN.finditer(text):
        depth += (token[0] == "(") - (token[0] == ")")
        if depth == 0:
            is_whole &= "like" not in columns and not _OPEN_ENDED.match(text, token.end())
            return frozenset(columns), is_whole
        is_whole &= not token[0].endswith(("...", "…")) and "truncated" not in token[0]
        if token["word"] and opens_item:
            columns.add(_plain(token[0]))
        opens_item = depth == 1 and (token[0] in "(," or (opens_item and not token["word"]))
    return frozenset(columns), False


def _plain(name: str) -> str:
    return name.strip('"`[]\\').lower()


def _declarations_of(content: Content) -> dict[str, list[Declaration]]:
    return declarations(content.text)


def declared_tables(evidence: EvidenceIndex) -> dict[str, list[IndexedSource]]:
    """The sources that declare each table. Use it as a view."""
    sources = defaultdict(list)
    for source in evidence.supporting:
        for name in source.content.view(_declarations_of):
            sources[name].append(source)
    return dict(sources)


@per_answer
def find_table(context: Context, name: str) -> Table | None:
    """A table that the evidence or the workspace declares."""
    found = list(_declared(context, name))
    if not found:
        return None
    columns = frozenset().union(*(declaration.columns for declaration, _ in found))
    whole = [shown for declaration, shown in found if declaration.is_whole]
    return Table(columns - {""}, bool(whole), (whole or [found[0][1]])[0])


def _declared(context: Context, name: str) -> Iterator[tuple[Declaration, Evidence]]:
    for source in context.evidence.view(declared_tables).get(name, ()):
        for each in source.content.view(_declarations_of)[name]:
            yield each, quote_line(source, source.content.text, each.start)
    for path, text in context.workspace.files_with(name) if context.workspace else ():
        for each in declarations(text).get(name, ()):
            yield each, quote_line(path, text, each.start)


def real_columns(table: Table) -> frozenset[str]:
    """Its columns, without the words that open a constraint."""
    return table.columns - standard("sql_constraints")
