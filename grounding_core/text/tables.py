"""Tables, with their cells' headers and row labels: Markdown, pipes, tabs, CSV and PDF text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

_LINE = re.compile(r"[^\n]++")
_RULE = re.compile(r"[\s|:+=-]*+")
_CELL = {
    "|": re.compile(r"(?:^|\|)((?:[^|\\]|\\.?)*+)"),
    "\t": re.compile(r"(?:^|\t)([^\t]*+)"),
    ",": re.compile(r'(?:^|,)("[^"]*+"|[^,]*+)'),
    ";": re.compile(r'(?:^|;)("[^"]*+"|[^;]*+)'),
}
_CSV_HEADER = re.compile(r'(?=[\w",])(?!.*[,;] )(?:[^,;]{0,60}+[,;])*?[^,;]{0,60}(?<!\d)([,;])')
_VALUE = re.compile(r"[^\w]{0,6}+(?:[A-Za-z]{1,3}[$€£¥₹] ?\(?)?\d[\d.,: -]*+\W{0,3}\w{0,8}\W{0,4}")
_PERIOD = re.compile(r"\W{0,3}(?:19|20)\d\d(?:[-/]\d{2,4})?\s?(?:\(\w\)|[^\d.,]{0,12})")
_YEAR = re.compile(r"(?<![\d,.])(?:19|20)\d\d(?!\d|[,.]\d)")
_SPACED_VALUE = re.compile(
    r"(?<!\S)(?:[$€£] ?)?(?:(?!\(\d\))\(?-?\d[\d,.]*+(?<![,.])\)?|—)(?: ?%)?(?!\S)"
)
_ENDS_WITH_NUMBERS = re.compile(r"\n(?:(?<=[\d)%]\n)|(?<=[\d)%][ \r]\n))")
_TUPLES = re.compile(r"\s*+\[\((?=['\d-])")
_TUPLE = re.compile(r"\(((?:'[^']*+'|[^()']|\([^()]*+\))++)\)")
_TUPLE_ITEM = re.compile(r"(?:\w++\()?'([^']*+)'\)?|[\w.]++\([^()]*+\)|[^\s,]++")
_MOST_INTERRUPTIONS = 3
_LONGEST_SECTION = 80
_PADDING = ' \t\r"*'
_MOST_HEADER_ROWS = 5
_LONGEST_HEADER_LINE = 4_000
_LONGEST_LABEL = 300


class Cell(NamedTuple):
    """A cell's text without its padding, and its place."""

    start: int
    end: int
    text: str
    column: int


@dataclass(slots=True, eq=False)
class Row:
    """A row below the header.

    Attributes:
        headers: The heading of each column.
        section: The nearest row above that has a label and nothing else.
    """

    cells: list[Cell]
    headers: list[str]
    section: str

    @property
    def label(self) -> str:
        """The first cell."""
        return self.cells[0].text[:_LONGEST_LABEL]

    def header(self, cell: Cell) -> str:
        """The heading of a cell's column."""
        return self.headers[cell.column] if cell.column < len(self.headers) else ""


@dataclass(slots=True, eq=False)
class Table:
    """A table. The offsets take in its header."""

    start: int
    end: int
    delimiter: str
    rows: list[Row] = field(default_factory=list)


def read_tables(text: str) -> list[Table]:
    """The tables of a text, in order."""
    if _TUPLES.match(text):
        return [_tuples(text)]
    if "\n" not in text:
        return []
    tables = []
    lines = (line for line in _LINE.finditer(text))
    for (delimiter, _), block in groupby(_with_delimiters(lines), key=lambda pair: pair[0]):
        if delimiter and len(grid := [line for _, line in block]) > 1:
            table = _table(grid, delimiter)
            if table.rows:
                tables.append(table)
    return tables or list(_spaced_tables(text))


def with_cells_apart(folded: str, tables: list[Table]) -> str:
    """The text with a "|" between cells whose numbers would run together, as "12,345" does."""
    ends = [
        cell.end
        for table in tables
        for row in table.rows
        if table.delimiter == "," or (table.delimiter == " " and len(row.cells) == len(row.headers))
        for cell in row.cells
        if folded.startswith(table.delimiter, cell.end)
    ]
    starts = [0, *(end + 1 for end in ends)]
    return "|".join(folded[start:end] for start, end in zip(starts, [*ends, None], strict=True))


def cells_under_years(tables: list[Table]) -> Iterator[Cell]:
    """The cells that hold a value for a year that heads their column."""
    for row in (row for table in tables for row in table.rows):
        for cell in row.cells[1:]:
            if _YEAR.search(row.header(cell)) and _VALUE.fullmatch(cell.text):
                yield cell


def _tuples(text: str) -> Table:
    """A query's rows as a database driver prints them. They have no header."""
    table = Table(0, len(text), ",")
    for row in _TUPLE.finditer(text):
        items = enumerate(_TUPLE_ITEM.finditer(text, *row.span(1)), start=1)
        cells = [
            Cell(*item.span(item.lastindex or 0), item[item.lastindex or 0], column)
            for column, item in items
        ]
        table.rows.append(Row([Cell(row.start(), row.start(), "", 0), *cells], [], ""))
    return table


def _spaced_tables(text: str) -> Iterator[Table]:
    """Tables whose lines are a label and then numbers, as text from a PDF has them."""
    if not _ENDS_WITH_NUMBERS.search(text):
        return
    table = Table(0, 0, " ")
    years: list[str] = []
    section, interruptions = "", 0
    for line in _LINE.finditer(text):
        cells = _spaced_cells(line)
        values = [cell.text for cell in cells[1:]]
        if len(values) > 1 and all(map(_YEAR.fullmatch, values)):
            years, section, interruptions = values, "", 0
        elif len(values) > 1 and cells[0].text:
            if interruptions > _MOST_INTERRUPTIONS or not table.rows:
                yield from [table] * (len(table.rows) > 1)
                table = Table(line.start(), 0, " ")
            table.rows.append(
                Row(cells, ["", *years] if len(years) == len(values) else [], section)
            )
            table.end, interruptions = line.end(), 0
        else:
            interruptions += 1
            section = line[0] if len(line[0]) <= _LONGEST_SECTION else ""
            years = years if interruptions <= _MOST_INTERRUPTIONS else []
    yield from [table] * (len(table.rows) > 1)


def _spaced_cells(line: re.Match[str]) -> list[Cell]:
    text, end = line.string, line.start() + len(line[0].rstrip(" _\r"))
    found: list[re.Match[str]] = []
    if len(line[0]) <= _LONGEST_LABEL:
        for value in reversed(list(_SPACED_VALUE.finditer(text, line.start(), end))):
            if text[value.end() : end].strip():
                break
            found.insert(0, value)
            end = value.start()
    label = text[line.start() : end].strip(" .")[:_LONGEST_LABEL]
    values = (Cell(*value.span(), value[0], column) for column, value in enumerate(found, start=1))
    return [Cell(line.start(), line.start() + len(label), label, 0), *values]


def _with_delimiters(
    lines: Iterator[re.Match[str]],
) -> Iterator[tuple[tuple[str, int], re.Match[str]]]:
    """Each line, with its table's delimiter and start; no delimiter for other lines."""
    delimiter, start, width, previous_end = "", 0, 0, 0
    for line in lines:
        text = line[0]
        continues = delimiter and line.start() == previous_end + 1 and delimiter in text
        if continues and delimiter in ",;":
            continues = len(_CELL[delimiter].findall(text)) == width
        if not continues:
            delimiter, start = _opening_delimiter(text), line.start()
            width = len(_CELL[delimiter].findall(text)) if delimiter else 0
        previous_end = line.end()
        yield (delimiter, start), line


def _opening_delimiter(line: str) -> str:
    if len(line) > _LONGEST_HEADER_LINE:
        return ""
    if "|" in line:
        return "|"
    if "\t" in line.strip():
        return "\t"
    header = _CSV_HEADER.match(line) if "," in line or ";" in line else None
    return header[1] if header else ""


def _cells(line: re.Match[str], delimiter: str) -> list[Cell]:
    text, offset = line[0].rstrip(" \r"), line.start()
    if delimiter == "|":
        inner = text.lstrip().removeprefix("|")
        offset += len(text) - len(inner)
        text = inner.removesuffix("|")
    if text.startswith(delimiter):  # an empty first cell, which the pattern would pass over
        text, offset = f" {text}", offset - 1
    cells = []
    for column, cell in enumerate(_CELL[delimiter].finditer(text)):
        content = cell[1].strip(_PADDING)
        start = offset + cell.end(1) - len(cell[1].lstrip(_PADDING))
        cells.append(Cell(start, start + len(content), content, column))
    return cells


def _table(lines: list[re.Match[str]], delimiter: str) -> Table:
    table = Table(lines[0].start(), lines[-1].end(), delimiter)
    grid = [_cells(line, delimiter) for line in lines if not _RULE.fullmatch(line[0])]
    ruled = bool(_RULE.fullmatch(lines[1][0]))
    depth = 1 if ruled or delimiter in ",;" else _header_depth(grid)
    headers, section = _headers(grid[:depth]), ""
    for cells in grid[depth:]:
        filled = [cell for cell in cells[1:] if cell.text]
        if not filled:
            section = cells[0].text[:_LONGEST_LABEL]
        elif not _has_values(cells) and all(_YEAR.search(cell.text) for cell in filled[-2:]):
            if len(filled) > 1 and (not cells[0].text or not any(headers[1:])):
                headers = _headers([cells])
                continue
            section = section if cells[0].text else filled[0].text[:_LONGEST_LABEL]
        table.rows.append(Row(cells, _aligned(headers, cells), section))
    return table


def _aligned(headers: list[str], cells: list[Cell]) -> list[str]:
    """The headings of a row's cells, where the header has none for the column of labels."""
    lacks_corner = len(cells) == len(headers) + 1 and all(headers) and cells[-1].text
    return ["", *headers] if lacks_corner else headers


def _has_values(cells: list[Cell]) -> bool:
    return any(_VALUE.fullmatch(c.text) and not _is_heading(c.text) for c in cells[1:])


def _is_heading(text: str) -> bool:
    return bool(_PERIOD.fullmatch(text)) or text.strip("$£€'’s()") == "000"


def _header_depth(grid: list[list[Cell]]) -> int:
    top = grid[: _MOST_HEADER_ROWS + 1]
    depth = next((number for number, cells in enumerate(top) if _has_values(cells)), 1)
    while depth > 1 and not any(cell.text for cell in grid[depth - 1][1:]):
        depth -= 1  # the first section's title
    return depth


def _headers(rows: list[list[Cell]]) -> list[str]:
    """Each column's heading. A heading also covers the empty cells to its right."""
    columns: list[list[str]] = [[] for _ in range(max(map(len, rows), default=0))]
    for cells in rows:
        spans = cells is not rows[-1] and len(cells) > 1 and bool(cells[1].text)
        above = ""
        for cell in cells:
            above = cell.text or (above if spans and cell.column > 1 else "")
            columns[cell.column].append(above)
    return [" ".join(filter(None, parts))[:_LONGEST_LABEL] for parts in columns]
