"""The interactive explorer."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path
from typing import Any

from grounding_audit.notebook.catalogue import Catalogue, Entry
from grounding_audit.notebook.loading import Reports, load_reports
from grounding_audit.notebook.marks import Marks
from grounding_core import Claim, Report, Status, Verdict
from grounding_core.extras import needs_extra
from grounding_core.render.html import text_html
from grounding_core.render.safe import printable
from grounding_core.text.messages import excerpt

with needs_extra("notebook"):
    import ipywidgets as widgets

_PAGE_SIZE = 50
_FLAGS_TO_MARK = 30
_DEFAULT_MARKS_FILE = "grounding-marks.jsonl"
_MARK_CHOICES = [("Unmarked", "none"), ("Right", "right"), ("Wrong", "wrong")]
_MARK_VALUES = {"none": None, "right": True, "wrong": False}


def explore(reports: Reports, *, marks: str | os.PathLike[str] | None = None) -> Explorer:
    """Browse reports in a notebook, and mark their flags right or wrong.

    Args:
        reports: A handler, its reports, or the path of a saved file.
        marks: The file that keeps the marks. By default it stands beside a saved file, and is
            otherwise "grounding-marks.jsonl" in the current folder.
    """
    if marks is None:
        saved = isinstance(reports, str | os.PathLike)
        marks = Path(str(reports)).with_suffix(".marks.jsonl") if saved else _DEFAULT_MARKS_FILE
    return Explorer(load_reports(reports), Marks(marks))


class Explorer:
    """A list of reports with filters, beside the view of the selected one.

    Attributes:
        marks: The marks, with their `allow_list()` and `suggested_threshold()`.
        widget: The whole explorer, to place in a layout of your own.
    """

    def __init__(self, reports: list[Report], marks: Marks) -> None:
        self.marks = marks
        self._catalogue = Catalogue(reports)
        self._matches: list[Entry] = []
        self._page = 0
        self._filters = _filters(self._catalogue)
        self._list = widgets.Select(rows=7, layout={"width": "auto"})
        self._previous, self._next = _button("Previous"), _button("Next")
        self._position = widgets.Label()
        self._view = widgets.HTML()
        self._marking = widgets.VBox()
        self._advice = widgets.HTML()
        self.widget = widgets.VBox(
            [
                widgets.HTML(_counts_html(self._catalogue)),
                widgets.HBox(list(self._filters.values()), layout={"flex_flow": "row wrap"}),
                self._list,
                widgets.HBox([self._previous, self._next, self._position]),
                self._view,
                self._marking,
                self._advice,
            ],
            layout={"max_width": "1104px"},
        )
        for control in self._filters.values():
            control.observe(self._filter, "value")
        self._list.observe(self._show_selected, "value")
        self._previous.on_click(lambda _: self._turn_to(self._page - 1))
        self._next.on_click(lambda _: self._turn_to(self._page + 1))
        self._filter()
        self._advise()

    @property
    def matches(self) -> list[Report]:
        """The reports that pass the filters, in the order shown."""
        return [entry.report for entry in self._matches]

    @property
    def selected(self) -> Report | None:
        """The report on view."""
        position = self._list.value
        return None if position is None else self._catalogue.entries[position].report

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        # Without a kernel, as on a saved page, the counts stand in for the widget.
        bundle: dict[str, Any] = self.widget._repr_mimebundle_(**options)
        return {**bundle, "text/plain": repr(self), "text/html": _counts_html(self._catalogue)}

    def __repr__(self) -> str:
        return f"<Explorer of {len(self._catalogue.entries)} reports>"

    def _filter(self, _change: object = None) -> None:
        chosen = {name: control.value for name, control in self._filters.items()}
        self._matches = self._catalogue.select(**chosen)
        self._turn_to(0)

    def _turn_to(self, page: int) -> None:
        self._page = page
        first = page * _PAGE_SIZE
        shown = self._matches[first : first + _PAGE_SIZE]
        self._list.options = [(_list_line(entry), entry.position) for entry in shown]
        self._list.index = 0 if shown else None
        self._previous.disabled = page == 0
        self._next.disabled = first + _PAGE_SIZE >= len(self._matches)
        stretch = f"{first + 1:,} to {first + len(shown):,} of {len(self._matches):,}"
        self._position.value = stretch if shown else "No report matches."
        self._show_selected()

    def _show_selected(self, _change: object = None) -> None:
        report = self.selected
        self._view.value = report.to_html() if report else ""
        stale = self._marking.children
        flags = report.flags[:_FLAGS_TO_MARK] if report else []
        self._marking.children = [
            self._marking_row(number, report, flag)
            for number, flag in enumerate(flags, start=1)
            if report
        ]
        for row in stale:
            _close(row)

    def _marking_row(self, number: int, report: Report, flag: Claim) -> Any:
        right = self.marks.get(report, flag)
        choice = widgets.ToggleButtons(
            options=_MARK_CHOICES,
            value=next(name for name, value in _MARK_VALUES.items() if value is right),
            tooltips=["No mark", "The flag is a real fault", "The flag is a false alarm"],
            style={"button_width": "90px"},
            layout={"flex": "none"},
        )
        choice.observe(partial(self._mark, report, flag), "value")
        label = widgets.HTML(f"<b>Flag {number}</b> {text_html(excerpt(flag.text, 80))}")
        return widgets.HBox([choice, label])

    def _mark(self, report: Report, flag: Claim, change: dict[str, str]) -> None:
        try:
            self.marks.set(report, flag, right=_MARK_VALUES[change["new"]])
        except OSError as error:  # an exception in a widget's callback is shown nowhere
            self._advice.value = (
                f"<b>The mark was not saved:</b> {text_html(error)}. "
                "Pass a writable file as <code>explore(..., marks=...)</code>."
            )
        else:
            self._advise()

    def _advise(self) -> None:
        settings = {"allow": self.marks.allow_list(), "threshold": self.marks.suggested_threshold()}
        arguments = ", ".join(f"{name}={value!r}" for name, value in settings.items() if value)
        advice = f" They suggest <code>Checker({text_html(arguments)})</code>" if arguments else ""
        file = text_html(self.marks.path.name)
        self._advice.value = f"Marks saved in <code>{file}</code>: {len(self.marks)}.{advice}"


def _filters(catalogue: Catalogue) -> dict[str, Any]:
    def dropdown(options: list[tuple[str, object]]) -> Any:
        return widgets.Dropdown(options=options, layout={"width": "160px"})

    def one_of(what: str, names: list[str]) -> Any:
        # A dropdown whose value is None shows no label.
        return dropdown([(f"Any {what}", ""), *((name, name) for name in names)])

    verdicts = [verdict.value for verdict in Verdict if catalogue.verdicts[verdict]]
    statuses = [status.value for status in Status if status is not Status.SUPPORTED]
    return {
        "verdict": one_of("verdict", verdicts),
        "kind": one_of("kind", sorted(catalogue.kinds)),
        "status": one_of("status", statuses),
        "by_risk": dropdown([("Riskiest first", True), ("In order", False)]),
        "search": widgets.Text(placeholder="Search questions, answers and flags"),
    }


def _button(label: str) -> Any:
    return widgets.Button(description=label, layout={"width": "90px"})


def _list_line(entry: Entry) -> str:
    text = printable(excerpt(entry.report.question or entry.report.answer, 110))
    return f"{entry.risk:.2f} · {entry.verdict} · #{entry.position} · {text}"


def _counts_html(catalogue: Catalogue) -> str:
    def listed(counts: list[tuple[Any, int]]) -> str:
        return " · ".join(f"{text_html(name)} <b>{count:,}</b>" for name, count in counts) or "none"

    return (
        f"<div><b>{len(catalogue.entries):,} reports:</b> "
        f"{listed(catalogue.verdicts.most_common())}</div>"
        f"<div><b>Flags by kind:</b> {listed(catalogue.kinds.most_common())}</div>"
    )


def _close(widget: Any) -> None:
    """Free a widget and its parts, which the kernel otherwise keeps for ever."""
    for child in getattr(widget, "children", ()):
        _close(child)
    for part in (getattr(widget, "style", None), widget.layout, widget):
        if part is not None:
            part.close()
