"""Dates that follow from another by a stated period: deadlines, renewals, the ends of terms."""

from __future__ import annotations

import calendar
import datetime
from collections.abc import Iterator
from itertools import count, islice, product
from typing import Any, NamedTuple

from grounding_core.checks.values.calendar.index import written_calendar
from grounding_core.checks.values.durations import stated_durations
from grounding_core.checks.values.units import SECONDS
from grounding_core.checks.values.wrong_subject import Held
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.model import Role
from grounding_core.text.cues import cue
from grounding_core.text.dates import Date, Day
from grounding_core.text.spans import Located
from grounding_core.text.words import content_terms

# With more sums than this, one would reach an invented date by chance.
_MOST_SUMS = 24
_FEW_SUMS = 4
_LONGEST_DAYS = 40_000
_WORKING_DAYS = 5


class Period(NamedTuple):
    """A stated length of time."""

    written: str
    months: int
    days: int
    only_working_days: bool

    def after(self, start: datetime.date, sign: int) -> datetime.date:
        """The day that is so long after another, or with a sign of -1 before it."""
        if self.only_working_days:
            following = (start + datetime.timedelta(sign * step) for step in count(1))
            working = (day for day in following if day.weekday() < _WORKING_DAYS)
            return next(islice(working, self.days - 1, None))
        year, month = divmod(12 * start.year + start.month - 1 + sign * self.months, 12)
        day = min(start.day, calendar.monthrange(year, month + 1)[1])
        return datetime.date(year, month + 1, day) + datetime.timedelta(sign * self.days)


class Sum(NamedTuple):
    """A date of the evidence, moved by a period. `missed_by` is the days from the answer's."""

    missed_by: int
    start: Held[Date]
    working: str


def sums_near(date: Date, sentence: str, evidence: EvidenceIndex) -> list[Sum]:
    """Each date plus or minus each period that a sentence may mean, the closest first."""
    starts = [(day, held[-1]) for day, held in evidence.view(written_calendar).by_day.items()]
    periods = evidence.view(stated_periods)
    if len(starts) * len(periods) > _FEW_SUMS:
        starts = [one for one in starts if _bears_on(sentence, one[1], evidence)]
        periods = [one for one in periods if _bears_on(sentence, one[1], evidence)]
    sums = (
        one
        for (day, start), (period, _) in islice(product(starts, periods), _MOST_SUMS)
        for one in _sums(date, day, start, period)
    )
    return sorted(sums, key=lambda one: one.missed_by)


def _sums(date: Date, day: Day, start: Held[Date], period: Period) -> Iterator[Sum]:
    for wanted, sign in product(date.readings, (1, -1)):
        year = day.year or wanted.year
        # Without a year, February may have either length, and no weekday is known.
        for first in [year] if year else [] if period.only_working_days else [2023, 2024]:
            if bool(wanted.day) != bool(day.day) or not (day.day or period.months):
                continue
            if begins := Day(first, day.month, day.day or 1).on_calendar():
                end = period.after(begins, sign)
                if said := Day(
                    wanted.year or end.year, wanted.month, wanted.day or 1
                ).on_calendar():
                    working = f"{start.written} {'+' if sign > 0 else '-'} {period.written}"
                    yield Sum(abs((said - end).days), start, working)


def _bears_on(sentence: str, held: Held[Any], evidence: EvidenceIndex) -> bool:
    """Whether the user gave a value, the sentence repeats it, or a close passage holds it."""
    if held.source.content.source.role is Role.USER or held.written in sentence:
        return True
    asked = (one.content.text for one in evidence.background if one.id == "question")
    return any(
        source is held.source and passage.start <= held.value.start < passage.end
        for source, passage in evidence.closest(content_terms(" ".join([sentence, *asked])))
    )


def stated_periods(evidence: EvidenceIndex) -> list[tuple[Period, Held[Located]]]:
    """Each period of whole days or months, with its place. Use as a view."""
    periods: dict[object, tuple[Period, Held[Located]]] = {}
    for figure, unit in evidence.view(stated_durations):
        number = figure.value
        days = number.value * unit.size / SECONDS["day"]
        if 1 <= days < _LONGEST_DAYS:
            months = round(number.value * {"month": 1, "year": 12}.get(unit.name, 0))
            folded = figure.source.content.folded
            working = cue("calendar", "working").search(folded, number.start, number.end + 10)
            bare = figure.written.isdecimal()
            written = f"{figure.written} {unit.name}s" if bare else figure.written
            period = Period(written, months, 0 if months else round(days), bool(working))
            if period.days or not working:
                periods.setdefault(period[1:], (period, Held(figure.source, number)))
    return list(periods.values())
