"""Weekly hours: the days and hours that an answer gives must be those of the timetable."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.checks.values.calendar.read_schedules import (
    WEEK,
    Days,
    Hours,
    read_days,
    read_hours,
)
from grounding_core.checks.values.calendar.timetables import Timetable, timetables_of
from grounding_core.checks.values.stated import stated_times
from grounding_core.evidence.index import IndexedSource
from grounding_core.evidence.verbatim import is_copied
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.cues import cue, first_words, weekday_name
from grounding_core.text.messages import excerpt
from grounding_core.text.ordered import within
from grounding_core.text.spans import Located, Span, blank_out
from grounding_core.text.words import content_terms

_MOST_TIMETABLES = 50
_MOST_MENTIONS = 16
_CLOSED_REACH = 20
_FRIDAY = 4
_CLOSED_AFTER = re.compile(r"[ :|-]{0,8}(?:is |are )?clos(?:ed|ures?)\b(?! (?:at|for|from))")
_PART_OF_DAY = re.compile(r" (?:after|morning|evening|night|at |from |for |between )")
_DENIAL = re.compile(r"(?:\bnot?|n't|nearly|almost) [^,;()\d]*$")
_DENIAL_REACH = 40
_OPEN = re.compile(r"\bop(?:en|erat)")
_PAST = re.compile(r"\b(?:was|found \w+) closed")
_EXCEPTING = re.compile(r"\b(?:except|excluding|but|than|(?:apart|aside) from)(?: on| for)?[ :]*$")
_ADJOINS = re.compile(r"[ :|-]{0,8}(?:(?:on|from|open) )? {0,3}")


class _Statement(NamedTuple):
    """What an answer says of some days: that they are closed, or open, perhaps for some hours.

    Attributes:
        days: The mentioned days, less those that the answer treats apart.
        minutes: Every time that may be meant as their opening or closing time.
        named: For a group such as "daily", the days that the answer names one by one.
        leeway: On how many days a group such as "weekdays" may be closed.
        exact: False for an outline, as with "generally", and for a passing mention.
    """

    start: int
    end: int
    days: frozenset[int]
    minutes: frozenset[int]
    named: frozenset[int]
    leeway: int
    closed: bool
    exact: bool


class ScheduleCheck(Check[_Statement]):
    """Compares each day with the timetable. A conflict is one that no reading avoids."""

    name = "schedule"
    phase = Phase.STATEMENT
    codes: ClassVar[Mapping[str, str]] = {
        "schedule_found": "A timetable in the evidence gives those hours on each of those days.",
        "schedule_unconfirmed": "The timetable leaves out one of the days, or differs from hours "
        "that the answer gives only in outline.",
        "schedule_conflict": "The timetable gives other hours for one of the days, or none.",
    }

    def find(self, answer: Answer) -> Iterator[_Statement]:
        times = answer.view(stated_times)
        if not times and first_words("calendar", "open", "closed").isdisjoint(answer.words):
            return
        opening = cue("calendar", "open", "closed")
        mentioned = [
            (stretch, read_days(answer.text, answer.folded, *stretch)[:_MOST_MENTIONS])
            for stretch in _stretches(answer)
            if within(times, stretch, 1) or opening.search(answer.folded, *stretch)
        ]
        mentions = list({days.days: days for _, found in mentioned for days in found}.values())
        for stretch, found in mentioned:
            yield from _statements(answer, stretch, found, mentions)

    def judge(self, found: Sequence[_Statement], context: Context) -> Iterator[Claim]:
        sources = context.evidence.supporting
        tables = [(one, table) for one in sources for table in one.content.view(timetables_of)]
        for said in found if 0 < len(tables) <= _MOST_TIMETABLES else ():
            source, table = min(tables, key=lambda pair: _misfit(said, pair[1]))
            if claim := self._compared(said, source, table, context):
                yield claim

    def _compared(
        self, said: _Statement, source: IndexedSource, table: Timetable, context: Context
    ) -> Claim | None:
        written = excerpt(context.answer.text[said.start : said.end])
        day, is_certain = _fault(said, table)
        if day is None:
            message, quoted = f"{written} agrees with the sources.", [source.quote(*table.span)]
            return self.claim(
                context, said, Status.SUPPORTED, "schedule_found", message, evidence=quoted
            )
        if is_copied(context.answer, said, context.evidence):
            return None
        status, code = Status.UNVERIFIED, "schedule_unconfirmed"
        if is_certain:
            status, code = Status.CONTRADICTED, "schedule_conflict"
        real = ", ".join(source.content.text[at.start : at.end] for at in table.hours.get(day, ()))
        message = (
            f"The sources give {excerpt(real) or 'no hours'} for {weekday_name(day)}, "
            f"unlike {written}."
        )
        quoted = [source.quote(*table.entries.get(day, table.span))]
        return self.claim(context, said, status, code, message, evidence=quoted)


def _stretches(answer: Answer) -> list[Span]:
    """The sentences, joined where the full stop of "p.m." may not end one."""
    stretches: list[Span] = []
    for sentence in answer.sentences:
        goes_on = stretches and answer.folded.endswith(".m. ", 0, sentence.start)
        stretches.append(Span(stretches.pop().start if goes_on else sentence.start, sentence.end))
    return stretches


def _statements(
    answer: Answer, stretch: Span, found: list[Days], mentions: list[Days]
) -> Iterator[_Statement]:
    folded, times = answer.folded, within(answer.view(stated_times), stretch)
    ranges = list(read_hours(folded, times))
    opening = cue("calendar", "open")
    # "Brunch is served from 10 to 12" need not give the opening hours.
    parts: list[Located] = [*found, *times]
    taken = (Span(at.start - stretch.start, at.end - stretch.start) for at in parts)
    said = blank_out(folded[slice(*stretch)], taken)
    is_of_opening = opening.search(said) or not content_terms(said) - {"close"}
    is_outline = cue("calendar", "varying").search(folded, *stretch) is not None
    found = [days for days in found if not _is_excepted(folded, days)]
    open_days = [days for days in found if not _is_closed(folded, days)]
    # Only a plain list shows which hours go with which days.
    is_list = len(open_days) == len(ranges) == len(times) / 2 and all(
        map(_adjoin, [folded] * len(ranges), open_days, ranges)
    )
    named = frozenset().union(*(other.days for other in mentions if other.by_name))
    for days in found:
        closed = days not in open_days
        own = [ranges[open_days.index(days)]] if is_list and not closed else []
        meant = [own[0].opens, own[0].closes] if own else times if ranges else []
        adjoining = own or [hours for hours in ranges if _adjoin(folded, days, hours)]
        is_whole = days.days == WEEK or (days.by_name and len(days.days) > 1)
        near = max(days.start - _CLOSED_REACH, stretch.start), days.end + _CLOSED_REACH // 2
        # Much else is done "daily", but little "seven days a week".
        reach = stretch if "week" in folded[days.start : days.end] else near
        is_said_open = is_whole and _OPEN.search(folded, *reach)
        apart = [_loosely(other) for other in mentions if _overrides(other, days)]
        own_parts: list[Located] = [days, *own]
        is_denied = _DENIAL.search(
            folded, max(days.start - _DENIAL_REACH, stretch.start), days.start
        )
        is_partial = _PART_OF_DAY.match(folded, days.end) or days.days == WEEK
        is_past = _PAST.search(folded, *near)
        if (is_partial or is_past) if closed else is_denied:
            continue
        if (closed or adjoining or is_said_open) and (left := days.days.difference(*apart)):
            yield _Statement(
                min(part.start for part in own_parts),
                max(part.end for part in own_parts),
                left,
                frozenset().union(*(time.minutes for time in meant if adjoining)),
                frozenset() if days.by_name else named,
                0 if days.by_name else len(days.days) // 2,
                closed,
                exact=bool(is_of_opening)
                and (not (is_outline and adjoining) or bool(own and days.by_name)),
            )


def _loosely(days: Days) -> frozenset[int]:
    """A weekend may begin on Friday."""
    return days.days | {_FRIDAY} if days.days == {5, 6} and not days.by_name else days.days


def _overrides(other: Days, days: Days) -> bool:
    """Whether a mention makes an exception: "weekdays 9 to 5, Friday and Saturday to 8"."""
    is_narrower = other.by_name and not days.by_name and len(other.days) < len(days.days)
    return other.days < days.days or is_narrower


def _adjoin(folded: str, days: Days, hours: Hours) -> bool:
    gap = min(days.end, hours.end), max(days.start, hours.start)
    between = folded[slice(*gap)]
    return bool(
        _ADJOINS.fullmatch(between.replace("(", "") if days.start < hours.start else between)
    )


def _is_excepted(folded: str, days: Days) -> bool:
    """Days that are only set apart may be closed, or have other hours."""
    return bool(_EXCEPTING.search(folded, max(days.start - _CLOSED_REACH, 0), days.start))


def _is_closed(folded: str, days: Days) -> bool:
    before = folded[max(days.start - _CLOSED_REACH, 0) : days.start].rstrip(" :")
    lead = before.removesuffix(" on").removesuffix(" for").removesuffix(" every")
    return lead.endswith(("closed", "not open")) or bool(_CLOSED_AFTER.match(folded, days.end))


def _misfit(said: _Statement, table: Timetable) -> tuple[int, int]:
    day, is_certain = _fault(said, table)
    return (day is not None) + is_certain, -table.listed


def _fault(said: _Statement, table: Timetable) -> tuple[int | None, bool]:
    """A day on which the timetable differs, and whether it surely does."""
    open_days, days = table.open_days, said.days
    if said.closed:
        return min(days & open_days, default=None), bool(days & open_days)
    if open_days and (days & open_days or open_days) <= said.named:
        days &= open_days  # "Tuesday to Saturday, daily from 9 to 5"
    shut = [day for day in sorted(days) if not table.hours.get(day)]
    if shut := [day for day in shut if day in table.hours or table.is_complete]:
        # "Daily" is wrong for one closed day.
        return shut[0], said.exact and (len(shut) > said.leeway or said.leeway == len(WEEK) // 2)
    timed = [day for day in sorted(days) if said.minutes and table.hours.get(day)]
    if other := [day for day in timed if not _agree(said.minutes, table.hours[day])]:
        sure = [day for day in other if day in open_days]
        # The hours of a group are an outline. If they are in no source, the time check blocks.
        return (sure or other)[0], said.exact and bool(sure) and not said.leeway
    # The same time twice may mean closed or open all day.
    unknown = days - (table.hours.keys() if said.minutes or not open_days else open_days)
    return min(unknown, default=None), False


def _agree(minutes: frozenset[int], real: list[Hours]) -> bool:
    opens = any(minutes & hours.opens.minutes for hours in real)
    return opens and any(minutes & hours.closes.minutes for hours in real)
