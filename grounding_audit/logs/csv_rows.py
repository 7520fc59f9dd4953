"""Streams rows out of CSV as spreadsheets save it."""

from __future__ import annotations

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Self

from grounding_audit.logs.columns import Columns
from grounding_audit.logs.header import ROWS_SEARCHED, find_header
from grounding_audit.logs.rows import FENCE, RawRow

_DELIMITERS = ",;\t|"
_LONGEST_CELL = 64 * 2**20


class _Lines:
    """Numbered lines, of which the latest can be put back."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._numbered = enumerate(lines, start=1)
        self._again: deque[tuple[int, str]] = deque()
        self.taken: list[tuple[int, str]] = []

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        self.taken.append(self._again.popleft() if self._again else next(self._numbered))
        return self.taken[-1][1]

    def put_back(self, start: int) -> None:
        self._again.extendleft(reversed(self.taken[start:]))
        del self.taken[start:]


def csv_rows(stream: Iterable[str], columns: Columns) -> Iterator[RawRow]:
    """The rows below the first line that names the needed columns."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    lines = _Lines(stream)
    position, delimiter, header = _find_header(islice(lines, ROWS_SEARCHED), columns)
    lines.put_back(position + 1)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        lines.taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            # An unclosed quote has swallowed the rows below it; give them back.
            lines.put_back(1)
            problem = 'a quote is not closed, or one inside a cell is not doubled ("")'
            yield RawRow(lines.taken[0][0], "", problem)
            continue
        cells = list(map(str.strip, cells))
        if any(cells) and cells != header and not FENCE.fullmatch(delimiter.join(cells)):
            yield _row(lines.taken[0][0], header, cells)


def _find_header(lines: Iterable[str], columns: Columns) -> tuple[int, str, list[str]]:
    readings = (
        ((position, delimiter), cells)
        for position, line in enumerate(lines)
        for delimiter in _DELIMITERS
        for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    )
    (position, delimiter), names = find_header(readings, columns)
    return position, delimiter, names


def _row(line: int, header: list[str], cells: list[str]) -> RawRow:
    named = max(at for at, name in enumerate(header) if name) + 1
    if any(cells[len(header) :]):
        problem = f"it has {len(cells)} cells and the header has {named}; quote each cell"
        return RawRow(line, "", problem)
    # Some writers leave out the empty cells at the end of a row.
    values = [cell or None for cell in cells] + [None] * (len(header) - len(cells))
    return RawRow(line, dict(zip(header, values, strict=False)))
