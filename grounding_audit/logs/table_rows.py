"""Rows out of Parquet files and workbooks, each with the share of the file read so far."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from grounding_audit.files import InputError
from grounding_audit.logs.columns import Columns
from grounding_audit.logs.header import ROWS_SEARCHED, NoHeaderError, find_header
from grounding_audit.logs.rows import RawRow
from grounding_core.extras import needs_extra

_BATCH_ROWS = 256
_FULL_CELL = 32_767

TableRows = Iterator[tuple[RawRow, float]]


def table_reader(signature: bytes) -> Callable[[Path, Columns], TableRows] | None:
    """The reader for a file that starts with these four bytes; None if it may be text."""
    workbooks = dict.fromkeys((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"), _workbook_rows)
    return {b"PAR1": _parquet_rows, **workbooks}.get(signature)


def _parquet_rows(path: Path, _: Columns) -> TableRows:
    with needs_extra("tables"):
        import pyarrow
        from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            batches = file.iter_batches(_BATCH_ROWS)
            rows = (row for batch in batches for row in batch.to_pylist(maps_as_pydicts="lossy"))
            for number, row in enumerate(rows, start=1):
                yield RawRow(number, _plain_cells(row)), number / file.metadata.num_rows
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"it is a damaged Parquet file: {error}") from error


def _workbook_rows(path: Path, columns: Columns) -> TableRows:
    """The rows of every sheet that has the needed columns."""
    sheets, problems = _sheets(path), []
    for position, (name, rows) in enumerate(sheets.items()):
        texts = (list(map(str, row)) for row in rows[:ROWS_SEARCHED])
        try:
            line, header = find_header(enumerate(texts, start=1), columns)
        except NoHeaderError as error:
            problems.append(error)
            continue
        for number, cells in enumerate(rows[line:], start=line + 1):
            cells = [cell.strip() if isinstance(cell, str) else cell for cell in cells]
            if cells == header or all(cell == "" for cell in cells):
                continue
            fields = {
                key: None if cell == "" else cell for key, cell in zip(header, cells, strict=True)
            }
            fields = _plain_cells({"sheet": name} | fields if len(sheets) > 1 else fields)
            cut = any(len(str(cell)) == _FULL_CELL for cell in rows[number - 1])
            problem = "a cell was cut at 32,767 characters; export the log as JSON Lines"
            row = RawRow(number, "", problem) if cut else RawRow(number, fields)
            yield row, (position + number / len(rows)) / len(sheets)
    if problems and len(problems) == len(sheets):
        raise problems[0]


def _sheets(path: Path) -> dict[str, list[list[object]]]:
    with needs_extra("tables"):
        from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = map(book.get_sheet_by_name, book.sheet_names)
        return {s.name: list(map(list, s.to_python(skip_empty_area=False))) for s in sheets}
    except CalamineError as error:
        raise InputError(
            f"it is no workbook that can be opened ({error}); export it as CSV or JSON Lines"
        ) from error


def _plain_cells(row: Mapping[str, object]) -> dict[str, object]:
    """Cells as a text format would give them: dates as text, and 7.0 as 7."""

    def plain(cell: object) -> object:
        if isinstance(cell, float) and cell.is_integer():
            return int(cell)
        if isinstance(cell, bytes):
            return cell.decode(errors="replace")
        return cell if isinstance(cell, str | int | float | list | dict | None) else str(cell)

    return {name: plain(cell) for name, cell in row.items()}
