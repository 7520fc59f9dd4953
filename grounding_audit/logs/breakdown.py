"""An audit's rates for each value of a column."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from grounding_audit.rates import Rate
from grounding_audit.report_columns import NO_VALUE, columns_of, no_such_column, value_in
from grounding_core import Report
from grounding_core.model import Frozen

_VALUES_SHOWN = 30
_VALUES_COUNTED = 10_000
_THE_REST = "(all others)"


class Group(Frozen):
    """The rates among the answers that share a value."""

    blocked: Rate
    flagged: Rate
    unchecked: Rate


def break_down(reports: Iterable[Report], by: Sequence[str]) -> dict[str, dict[str, Group]]:
    """For each column, its commonest values in order of name, and then the rest together."""
    counts: dict[str, defaultdict[str, Counter[str]]] = {name: defaultdict(Counter) for name in by}
    known: set[str] = set()
    for report in reports if by else ():
        columns = columns_of(report)
        known.update(columns if len(known) < _VALUES_COUNTED else ())
        outcomes = {
            "blocked": report.blocking,
            "flagged": report.flags,
            "unchecked": report.failure,
        }
        for name, groups in counts.items():
            value = value_in(columns, name)
            if value not in groups and len(groups) >= _VALUES_COUNTED:
                value = _THE_REST
            groups[value].update(["rows", *filter(outcomes.get, outcomes)])
    for name, groups in counts.items():
        if groups.keys() <= {NO_VALUE}:
            raise no_such_column(name, known)
    return {name: _commonest(groups) for name, groups in counts.items()}


def _commonest(groups: dict[str, Counter[str]]) -> dict[str, Group]:
    ranked = sorted(groups.keys() - {_THE_REST}, key=lambda value: (-groups[value]["rows"], value))
    shown = {value: groups.pop(value) for value in sorted(ranked[:_VALUES_SHOWN])}
    if groups:
        shown[_THE_REST] = sum(groups.values(), Counter())
    return {
        value: Group(**{name: Rate(count=n[name], total=n["rows"]) for name in Group.model_fields})
        for value, n in shown.items()
    }
