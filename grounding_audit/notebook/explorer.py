"""The interactive explorer. Its state is here; the browser draws it and sends back actions."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from markupsafe import Markup

from grounding_audit.codes import code_meanings
from grounding_audit.loading import Reports, each_report, marks_file
from grounding_audit.notebook.catalogue import Catalogue, Entry, Filters
from grounding_audit.tuning.marks import Marks
from grounding_core import Report
from grounding_core.extras import needs_extra
from grounding_core.render.html import STYLE, load_template, report_html

with needs_extra("notebook"):
    import anywidget
    import traitlets

_HERE = Path(__file__).parent
_PAGE_SIZE = 50


def explore(
    reports: Reports, *, marks: str | os.PathLike[str] | None = None, skip_bad: bool = False
) -> Explorer:
    """Browse reports in a notebook, mark their flags right or wrong, and mark what was missed.

    Args:
        reports: A handler, its reports, an audit's folder or the path of a saved file.
        marks: The file that keeps the marks. By default it stands beside a saved file, and is
            otherwise "grounding-marks.jsonl" in the current folder.
        skip_bad: Log a line of the file that is not a report and go on, instead of raising.
    """
    return Explorer(each_report(reports, skip_bad=skip_bad), Marks(marks or marks_file(reports)))


class _Widget(anywidget.AnyWidget):
    _esm = (_HERE / "explorer.js").read_text(encoding="utf-8")
    _css = STYLE + (_HERE / "explorer.css").read_text(encoding="utf-8")
    bar = traitlets.Unicode().tag(sync=True)
    body = traitlets.Unicode().tag(sync=True)


class Explorer:
    """A list of reports with filters, above the view of the selected one.

    Attributes:
        marks: The marks, for `tune`.
        widget: The whole explorer, to place in a layout of your own.
    """

    def __init__(self, reports: Iterable[Report], marks: Marks) -> None:
        self.marks = marks
        self._catalogue = Catalogue(reports)
        self._parts: Any = load_template(_HERE / "explorer.html").module
        self._meanings = code_meanings()
        self._filters = Filters()
        self._matches: list[Entry] = []
        self._row = 0
        self._flag: int | None = None
        self._problem: str | None = None
        self.widget = _Widget()
        self.widget.on_msg(lambda _widget, message, _buffers: self._act(**message))
        self.filter()

    @property
    def matches(self) -> list[Report]:
        """The reports that pass the filters, in the order shown."""
        return [entry.report for entry in self._matches]

    @property
    def selected(self) -> Report | None:
        """The report on view."""
        return self._entry.report if self._matches else None

    def filter(self, **filters: Any) -> None:
        """Set the filters: verdict, code, status, columns, unmarked, search and by_risk."""
        self._choose(Filters(**filters))
        self.widget.bar = self._parts.bar(self._catalogue, self._filters)
        self._draw()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        # Without a kernel, as on a saved page, the counts stand in for the widget.
        bundle, _ = self.widget._repr_mimebundle_(**options) or ({}, {})
        counts = str(self._parts.counts(self._catalogue))
        return {**bundle, "text/plain": repr(self), "text/html": counts}

    def __repr__(self) -> str:
        return f"<Explorer of {len(self._catalogue.entries)} reports>"

    @property
    def _entry(self) -> Entry:
        return self._matches[self._row]

    def _act(self, action: str, **details: Any) -> None:
        """Do what the browser asks. A click names the row on view, which may since have changed."""
        self._problem = None
        try:
            if action == "filter":
                self._filter_by_form(**details)
            elif self._matches and details.pop("shown", self._row) == self._row:
                actions: dict[str, Any] = {
                    "select": self._select,
                    "step": lambda by: self._select(self._row + by),
                    "point": self._point,
                    "mark": self._mark,
                    "miss": self._miss,
                }
                actions[action](**details)
        except OSError as error:  # an exception in a widget's callback is shown nowhere
            self._problem = str(error)
        self._draw()

    def _filter_by_form(self, column: str = "", order: str = "", **filters: Any) -> None:
        chosen = [self._catalogue.column_values[int(column)][:2]] if column else []
        self._choose(Filters(columns=dict(chosen), by_risk=not order, **filters))

    def _choose(self, filters: Filters) -> None:
        self._filters = filters
        self._matches = self._catalogue.select(filters, self.marks)
        self._select(0)

    def _select(self, row: int) -> None:
        self._row = max(min(row, len(self._matches) - 1), 0)
        flags = self._filters.flags_of(self._entry) if self._matches else []
        self._flag = next(iter(self._unmarked(flags) or flags), None)

    def _unmarked(self, flags: Iterable[int]) -> list[int]:
        entry = self._entry
        return [at for at in flags if self.marks.get(entry.report, entry.flags[at]) is None]

    def _point(self, by: int) -> None:
        """Move to another flag, and past the last or the first one to another answer."""
        flags = self._filters.flags_of(self._entry)
        place = flags.index(self._flag) + by if self._flag in flags else -1
        if 0 <= place < len(flags):
            self._flag = flags[place]
        elif 0 <= self._row + by < len(self._matches):
            self._select(self._row + by)

    def _mark(self, right: bool | None, flag: int | None = None) -> None:
        """Mark the flag that was clicked, or by key the current one and then move on."""
        at = self._flag if flag is None else flag
        if at is None:
            return
        self.marks.set(self._entry.report, self._entry.flags[at], right=right)
        self._flag = at
        if flag is None and right is not None:
            self._point(1)

    def _miss(self, text: str = "", undo: int | None = None) -> None:
        report = self._entry.report
        if undo is None:
            self.marks.set_miss(report, text if text in report.answer else "")
        for miss in self.marks.misses(report)[undo : undo + 1] if undo is not None else ():
            self.marks.set_miss(report, miss.text, missed=False)

    def _draw(self) -> None:
        first = self._row // _PAGE_SIZE * _PAGE_SIZE
        rows = list(enumerate(self._matches[first : first + _PAGE_SIZE], start=first))
        parts = [self._parts.listing(rows, self._row, len(self._matches), self.marks)]
        if report := self.selected:
            footer = partial(self._controls, report)
            parts.append(Markup(report_html(report, with_style=False, card_footer=footer)))
            parts.append(self._parts.below(self._entry, self.marks.misses(report)))
        parts.append(self._parts.status(self.marks, self._problem))
        self.widget.body = "".join(parts)

    def _controls(self, report: Report, at: int) -> Any:
        flag = report.claims[at]
        right, meaning = self.marks.get(report, flag), self._meanings.get(flag.code, "")
        return self._parts.controls(at, right, at == self._flag, meaning)
