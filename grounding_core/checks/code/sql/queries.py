"""The tables and columns that a query uses. Importing this needs the extra `sql`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import sqlglot
from sqlglot import exp

from grounding_core.evidence.tools.standard_names import standard
from grounding_core.text.spans import Span

_DIALECTS = ("postgres", "mysql", "sqlite", "tsql", "bigquery", "snowflake")


class Use(NamedTuple):
    """A table's name, or a column's with the tables that it may be in.

    Attributes:
        is_certain: False if a column may also come from something that is no plain table.
    """

    span: Span
    name: str
    tables: tuple[str, ...] | None = None
    is_certain: bool = True


def uses_in(statement: str) -> list[Use] | None:
    """The names that a statement takes from the database; None if it cannot be parsed."""
    for dialect in _DIALECTS:
        with suppress(sqlglot.errors.SqlglotError, RecursionError):
            return list(_uses(sqlglot.parse_one(statement, dialect=dialect)))
    return None


def _uses(query: exp.Expr) -> Iterator[Use]:
    """Scopes are not told apart: a name that any part of the statement could supply is real."""
    own = {node.alias.lower() for node in query.find_all(exp.Alias, exp.CTE, exp.Subquery)}
    for alias in query.find_all(exp.TableAlias):
        own.update(column.name.lower() for column in alias.columns)
    made = {node.alias.lower() for node in query.find_all(exp.CTE, exp.Subquery)}
    by_alias = defaultdict(list)
    is_certain = not query.find(exp.Lateral, exp.Unnest, exp.Pivot, exp.Values, exp.Lambda)
    for table in query.find_all(exp.Table):
        name = table.name.lower()
        if name in made or isinstance(table.parent, exp.Into):
            made.add(table.alias_or_name.lower())
        elif _is_system_table(table) or not (span := _span(table.this)):
            is_certain = False
        else:
            by_alias[table.alias_or_name.lower()].append(name)
            yield Use(span, name)
    every = tuple(dict.fromkeys(name for names in by_alias.values() for name in names))
    for column in query.find_all(exp.Column):
        name, owner, span = column.name.lower(), column.table.lower(), _span(column.this)
        if not span or name in standard("sql_words") or _may_be_string(column):
            continue
        if owner in by_alias and owner not in made:
            yield Use(span, name, tuple(by_alias[owner]))
        elif every and (not owner or owner in made) and name not in {*own, *by_alias}:
            yield Use(span, name, every, is_certain)
    for listed in query.find_all(exp.Schema):  # INSERT INTO t (a, b)
        target = listed.this.name.lower() if listed.this else ""
        for column in listed.expressions if target in every else ():
            if span := _span(column):
                yield Use(span, column.name.lower(), (target,))


def _is_system_table(table: exp.Table) -> bool:
    names = (table.db.lower(), table.name.lower())
    return names[1].startswith(("pg_", "sqlite_")) or not standard("sql_system").isdisjoint(names)


def _may_be_string(column: exp.Column) -> bool:
    """MySQL and SQLite take "paid" for a string."""
    is_left_side = column.arg_key == "this" and isinstance(column.parent, exp.Predicate)
    is_selected = isinstance(column.parent, exp.Select | exp.Group | exp.Ordered | exp.AggFunc)
    return bool(column.this.quoted) and not (column.table or is_left_side or is_selected)


def _span(name: object) -> Span | None:
    if not isinstance(name, exp.Identifier) or "start" not in name.meta:
        return None
    return Span(name.meta["start"] + name.quoted, name.meta["end"] + 1 - name.quoted)
