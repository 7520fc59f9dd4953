"""The weekly timetables of the evidence, such as opening hours, from records, tables or prose."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from grounding_core.checks.values.calendar.index import times_of
from grounding_core.checks.values.calendar.read_schedules import Days, Hours, read_days, read_hours
from grounding_core.checks.values.calendar.read_times import Time
from grounding_core.evidence.content import Content
from grounding_core.text.cues import cue
from grounding_core.text.ordered import within
from grounding_core.text.spans import Span

_REACH = 48
_FEWEST_LISTED = 3


@dataclass(eq=False)
class Timetable:
    """The hours of each day, from 0 for Monday. A day with no hours is said to be closed.

    Attributes:
        entries: Where each day's entry stands.
        listed: How many entries there are.
    """

    hours: dict[int, list[Hours]] = field(default_factory=dict)
    entries: dict[int, Span] = field(default_factory=dict)
    listed: int = 0

    @property
    def span(self) -> Span:
        """Where the whole timetable stands."""
        entries = self.entries.values()
        return Span(min(entry.start for entry in entries), max(entry.end for entry in entries))

    @property
    def open_days(self) -> frozenset[int]:
        """The days that have hours of some length."""
        return frozenset(day for day, held in self.hours.items() if any(at.length for at in held))

    @property
    def is_complete(self) -> bool:
        """Whether it goes day by day, so that a day which it leaves out has no hours."""
        return self.listed >= _FEWEST_LISTED and self.listed == len(self.hours)


def timetables_of(content: Content) -> list[Timetable]:
    """A source's timetables. Use as `content.view(timetables_of)`."""
    folded = content.folded
    ranges = list(read_hours(folded, content.view(times_of)))
    timetables: list[Timetable] = []
    for block in _blocks(ranges):
        start, end = max(block[0].start - 2 * _REACH, 0), block[-1].end + 2 * _REACH
        mentions = read_days(content.text, folded, start, end)
        timetables += _read(folded, mentions, _on_one_clock(block, folded))
    return [timetable for timetable in timetables if any(timetable.hours.values())]


def _blocks(ranges: list[Hours]) -> list[list[Hours]]:
    blocks: list[list[Hours]] = []
    for hours in ranges:
        if not blocks or hours.start - blocks[-1][-1].end > 4 * _REACH:
            blocks.append([])
        blocks[-1].append(hours)
    return blocks


def _on_one_clock(ranges: list[Hours], folded: str) -> list[Hours]:
    """The ranges, with "9:00" as the morning if another time shows a 24-hour clock."""
    times = [time for hours in ranges for time in (hours.opens, hours.closes)]
    if not any(
        len(time.minutes) == 1 or folded[time.end - 2] == ":" for time in times if not time.marked
    ):
        return ranges
    return [Hours(_literally(hours.opens), _literally(hours.closes)) for hours in ranges]


def _literally(time: Time) -> Time:
    return time if time.literal is None else replace(time, minutes=frozenset({time.literal}))


def _read(folded: str, mentions: list[Days], ranges: list[Hours]) -> list[Timetable]:
    """Pair days with the hours after them, or else with those before them."""
    timetables = [Timetable()]
    days_lead = any(0 <= ranges[0].start - days.end <= _REACH for days in mentions)
    for place, days in enumerate(mentions):
        if days_lead:
            limit = mentions[place + 1].start if place + 1 < len(mentions) else len(folded)
            stretch = Span(days.end, min(limit, days.end + 2 * _REACH))
        else:
            stretch = Span(
                max(mentions[place - 1].end if place else 0, days.start - _REACH), days.start
            )
        hours = list(within(ranges, stretch))
        closed = cue("calendar", "closed").search(folded, days.end, min(days.end + 16, stretch.end))
        if folded.endswith(("closed ", "closed on "), 0, days.start):
            hours, closed = [], cue("calendar", "closed").search(folded, max(days.start - 10, 0))
        if hours and days_lead and hours[0].start - days.end > _REACH:
            hours = []
        if not hours and not closed:
            continue
        if not days.days.isdisjoint(timetables[-1].hours):
            timetables.append(Timetable())
        ends = [days.end, *(at.end for at in hours), closed.end() if closed else 0]
        entry = Span(min(days.start, hours[0].start if hours else days.start), max(ends))
        timetables[-1].hours |= dict.fromkeys(days.days, hours)
        timetables[-1].entries |= dict.fromkeys(days.days, entry)
        timetables[-1].listed += 1
    return timetables
