"""SQL: the tables and columns of a query must be in the schema."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING, ClassVar

from grounding_core.checks.base import Context, Ruling, hard_if
from grounding_core.checks.code.lookup import ReferenceCheck, per_answer, within_budget
from grounding_core.checks.code.softening import for_missing_names
from grounding_core.checks.code.sql.schema import (
    declarations,
    declared_tables,
    find_table,
    real_columns,
)
from grounding_core.checks.code.symbols.resolve import SymbolIndex, is_missing
from grounding_core.checks.code.usage import Usage, usage_of
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.standard_names import standard
from grounding_core.model import Role, Status
from grounding_core.text.answer import Answer
from grounding_core.text.markdown import Code
from grounding_core.text.messages import excerpt, nearest, with_nearest
from grounding_core.text.spans import Span

if TYPE_CHECKING:
    from grounding_core.checks.code.sql.queries import Use

_STATEMENT = re.compile(r"""(?:[^;'"/-]++|'[^']*+'|"[^"]*+"|--.*+|/\*(?s:.){0,2000}?\*/|[^;])++""")
_QUERY = re.compile(
    r"(?:\s++|--.*+|/\*(?s:.){0,2000}?\*/)*+(?=\(?(?:select|with|insert|update|delete)\s)", re.I
)
_UNLABELLED = re.compile(
    r"\s*+(?:SELECT\s(?s:.){1,2000}?\sFROM\s|WITH \w+ AS|INSERT INTO|UPDATE \S+\s+SET|DELETE FROM)"
)
_LONGEST_STATEMENT = 20_000


class SqlCheck(ReferenceCheck[Code]):
    """Parses each query, and looks its names up in the tables that are declared."""

    name = "sql"
    softeners = for_missing_names("sql_unconfirmed")
    codes: ClassVar[Mapping[str, str]] = {
        "sql_found": "The table or column is in the schema.",
        "sql_unconfirmed": "The table or column is not in the part of the schema that was seen.",
        "sql_column_not_found": "The query's tables, seen whole, have no such column.",
        "sql_table_not_found": "The schema that the model was given has no such table.",
    }

    def find(self, answer: Answer) -> list[Code]:
        return answer.view(_queries)

    def is_asserted(self, mention: Code, answer: Answer) -> bool:
        return usage_of(answer, mention) is not Usage.DENIED

    def rule_on(self, mention: Code, context: Context) -> Iterator[Ruling | None]:
        uses = _uses(context, mention.text) or []
        knows_one = any(find_table(context, use.name) for use in uses if use.tables is None)
        for use in uses:
            span = Span(mention.start + use.span.start, mention.start + use.span.end)
            if use.name not in context.answer.view(_own_names):
                if use.tables is None:
                    yield _table(use, span, knows_one, context)
                else:
                    yield _column(use, span, context)

    def unread(self, context: Context) -> Iterator[str]:
        queries = context.answer.view(_queries)
        if queries and not find_spec("sqlglot"):
            yield 'SQL was not read; install its parser: pip install "grounding-middleware[sql]"'
        elif any(query.language and _uses(context, query.text) is None for query in queries):
            yield "a SQL statement could not be parsed, or is past the limits of length and number"
        elif queries and not any(claim.kind == self.name for claim in self.judge(queries, context)):
            yield "SQL was not checked, as no source shows its tables; pass their CREATE TABLE"


def _queries(answer: Answer) -> list[Code]:
    """The statements that read or change rows: in blocks, inline, or as all of the answer."""
    whole = Code(0, 0, answer.text.partition("\n\n")[0], "sql")
    codes = [*answer.regions.code_blocks, *answer.regions.inline_code]
    queries = []
    for code in [whole] if _UNLABELLED.match(answer.text) else codes:
        is_sql = code is not whole and code.language in standard("sql_languages")
        if is_sql or (code.language in ("", "sql") and _UNLABELLED.match(code.text)):
            for statement in _STATEMENT.finditer(code.text):
                if opening := _QUERY.match(code.text, *statement.span()):
                    start, end = code.start + opening.end(), code.start + statement.end()
                    queries.append(Code(start, end, answer.text[start:end], code.language))
    return queries


@per_answer
def _uses(context: Context, statement: str) -> list[Use] | None:
    is_small = len(statement) <= _LONGEST_STATEMENT and within_budget(context, "parse SQL")
    if not is_small or not find_spec("sqlglot"):
        return None
    from grounding_core.checks.code.sql.queries import uses_in

    return uses_in(statement)


def _own_names(answer: Answer) -> set[str]:
    """The tables and columns that the answer declares, proposes, or says are not there."""
    inline = (c for c in answer.regions.inline_code if usage_of(answer, c) is not Usage.USED)
    names = {code.text.rpartition(".")[2].lower() for code in inline}
    for table, statements in declarations(answer.text).items():
        names.update([table], *(statement.columns for statement in statements))
    return names


def _words(evidence: EvidenceIndex) -> dict[str, str]:
    return {name.lower(): name for name in evidence.view(SymbolIndex).holders}


def _mentioned(use: Use, span: Span, context: Context) -> Ruling | None:
    """A schema in some other form, such as a list of columns, shows no more than the name."""
    written = context.evidence.view(_words).get(use.name)
    shown = context.evidence.view(SymbolIndex).find(written) if written else None
    message = f"{excerpt(use.name)} is in the sources."
    return Ruling(span, Status.SUPPORTED, "sql_found", message, shown) if shown else None


def _table(use: Use, span: Span, knows_one: bool, context: Context) -> Ruling | None:
    if table := find_table(context, use.name):
        message = f"The table {excerpt(use.name)} is in the schema."
        return Ruling(span, Status.SUPPORTED, "sql_found", message, table.shown)
    declared = context.evidence.view(declared_tables)
    if (mentioned := _mentioned(use, span, context)) or not (declared or knows_one):
        return mentioned
    # A manual's CREATE TABLE is an example; a tool's or a prompt's is the database.
    given = (source.content.source for sources in declared.values() for source in sources)
    is_schema = knows_one or any(s.role is not Role.DOCUMENT or s.whole_file for s in given)
    status = hard_if(is_schema and is_missing(context, use.name))
    code = "sql_table_not_found" if status.hard else "sql_unconfirmed"
    near = nearest(use.name, declared, cutoff=0)
    message = with_nearest(f"The schema has no table {excerpt(use.name)}", near)
    return Ruling(span, status, code, message, None, near)


def _column(use: Use, span: Span, context: Context) -> Ruling | None:
    names = use.tables or ()
    tables = [table for name in names if (table := find_table(context, name))]
    for table in tables:
        if use.name in table.columns:
            message = f"The column {excerpt(use.name)} is in the schema."
            return Ruling(span, Status.SUPPORTED, "sql_found", message, table.shown)
    near = nearest(use.name, (name for table in tables for name in real_columns(table)), cutoff=0)
    owners = excerpt(" or ".join(names))
    if use.is_certain and len(tables) == len(names) and all(table.is_whole for table in tables):
        message = with_nearest(f"{owners} has no column {excerpt(use.name)}", near)
        return Ruling(
            span, Status.FABRICATED, "sql_column_not_found", message, tables[0].shown, near
        )
    is_described = tables or not context.evidence.view(_words).keys().isdisjoint(names)
    if (mentioned := _mentioned(use, span, context)) or not is_described:
        return mentioned
    message = with_nearest(f"{owners} is not seen to have a column {excerpt(use.name)}", near)
    return Ruling(span, Status.UNVERIFIED, "sql_unconfirmed", message, None, near)
