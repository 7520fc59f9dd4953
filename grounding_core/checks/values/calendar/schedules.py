"""Weekly hours: the days and hours that an answer gives must be those of the timetable."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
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
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.verbatim import is_copied
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.cues import cue, first_words, weekday_name
from grounding_core.text.messages import excerpt
from grounding_core.text.ordered import within
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Located, Span

_MOST_TIMETABLES = 50
_MOST_MENTIONS = 16
_CLOSED_REACH = 28


@dataclass(frozen=True)
class _Statement:
    """What an answer says of some days: that they are closed, or open, perhaps for some hours.

    Attributes:
        days: The mentioned days, less those that the answer treats apart.
        hours: The hours beside the mention, of which any may be meant.
    """

    start: int
    end: int
    days: frozenset[int]
    hours: Sequence[Hours]
    closed: bool
    outline: bool
    longer: bool


class _Fault(NamedTuple):
    day: int
    is_certain: bool


class ScheduleCheck(Check[_Statement]):
    """Expands ranges such as "Monday to Friday", and compares each day with the timetable."""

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
            (sentence, read_days(answer.text, answer.folded, sentence.start, sentence.end))
            for sentence in answer.sentences
            if within(times, sentence, 1) or opening.search(sentence.folded)
        ]
        mentions = list({days.days: days for _, found in mentioned for days in found}.values())
        for sentence, found in mentioned:
            ranges = list(read_hours(answer.folded, within(times, sentence)))
            yield from _statements(answer, sentence, found[:_MOST_MENTIONS], ranges, mentions)

    def judge(self, found: Sequence[_Statement], context: Context) -> Iterator[Claim]:
        timetables = context.evidence.view(_timetables)
        for statement in found if 0 < len(timetables) <= _MOST_TIMETABLES else ():
            faults = [(_fault(statement, table), source, table) for source, table in timetables]
            fault, source, table = min(faults, key=lambda entry: _rank(entry[0], entry[2]))
            if fault is None and table.hours.keys().isdisjoint(statement.days):
                continue
            if fault is None or not is_copied(context.answer, statement, context.evidence):
                yield self._claim(context, statement, fault, source, table)

    def _claim(
        self,
        context: Context,
        statement: _Statement,
        fault: _Fault | None,
        source: IndexedSource,
        table: Timetable,
    ) -> Claim:
        written = excerpt(context.answer.text[statement.start : statement.end])
        quoted = source.quote(*(table.entries.get(fault.day, table.span) if fault else table.span))
        status, code = Status.SUPPORTED, "schedule_found"
        message = f"{written} agrees with the sources."
        if fault:
            status, code = Status.UNVERIFIED, "schedule_unconfirmed"
            if fault.is_certain:
                status, code = Status.CONTRADICTED, "schedule_conflict"
            text = source.content.text
            real = ", ".join(text[at.start : at.end] for at in table.hours.get(fault.day, ()))
            day = weekday_name(fault.day)
            message = f"The sources give {excerpt(real) or 'no hours'} for {day}, unlike {written}."
        return self.claim(context, statement, status, code, message, evidence=[quoted])


def _statements(
    answer: Answer, sentence: Sentence, found: list[Days], ranges: list[Hours], mentions: list[Days]
) -> Iterator[_Statement]:
    folded = answer.folded
    outline = bool(cue("calendar", "varying").search(sentence.folded))
    is_about_opening = bool(cue("calendar", "open").search(sentence.folded))
    for place, days in enumerate(found):
        start = found[place - 1].end if place else sentence.start
        end = found[place + 1].start if place + 1 < len(found) else sentence.end
        before, after = within(ranges, Span(start, days.start)), within(ranges, Span(days.end, end))
        closed = _is_closed(folded, days, max([start, *(at.end for at in before)]), end)
        if _is_exception(folded, days, start):
            before = ()
        if closed and after:
            closed = False  # "except on Sundays, when it opens from 10 to 4"
        if not (closed or before or after or is_about_opening):
            continue
        # "On weekdays ..., but on Fridays and Saturdays ..." treats Friday apart.
        apart = [
            other.days
            for other in mentions
            if other.days < days.days
            or (
                other.by_name
                and not days.by_name
                and other.days != WEEK
                and len(other.days) < len(days.days)
            )
        ]
        beside = [] if closed else _beside(days, found, before, after, ranges)
        span: list[Located] = [days, *beside[:1]] if len(beside) == 1 else [days]
        yield _Statement(
            min(part.start for part in span),
            max(part.end for part in span),
            days.days.difference(*apart),
            beside,
            closed,
            outline,
            bool(
                cue("calendar", "longer").search(
                    folded, max(start, days.start - _CLOSED_REACH), days.start
                )
            ),
        )


def _beside(
    days: Days,
    found: list[Days],
    before: Sequence[Hours],
    after: Sequence[Hours],
    ranges: list[Hours],
) -> list[Hours]:
    """The hours that a mention of days may go with."""
    if days.days == WEEK and len(found) > 1 and not before:
        # In "open daily, from 9 to 5 on weekdays and ...", the hours go with the next days.
        return (
            list(after) if (ranges and ranges[-1].start > found[-1].end) or len(after) > 1 else []
        )
    if len(found) == len(ranges) > 1:
        if found[0].start < ranges[0].start and after and found[-1].start < ranges[-1].start:
            return list(after)
        if found[0].start > ranges[0].start and before and found[-1].start > ranges[-1].start:
            return list(before)
    return [*before, *after]


def _is_exception(folded: str, days: Days, start: int) -> bool:
    return bool(
        cue("calendar", "closed").search(folded, max(start, days.start - _CLOSED_REACH), days.start)
    )


def _is_closed(folded: str, days: Days, start: int, end: int) -> bool:
    closed = cue("calendar", "closed")
    lead = closed.search(folded, max(start, days.start - _CLOSED_REACH), days.start)
    if lead:
        opens_again = cue("calendar", "open").search(folded, lead.end(), days.start)
        tail = folded[days.end : end]
        is_exception = not lead[0].startswith(("clos", "not"))
        return not opens_again and not (is_exception and any(map(str.isdigit, tail)))
    tail = folded[days.end : min(end, days.end + 12)].lstrip(" :*|-")
    return bool(closed.match(tail)) and tail.startswith("clos") and end - days.end < _CLOSED_REACH


def _timetables(evidence: EvidenceIndex) -> list[tuple[IndexedSource, Timetable]]:
    return [(s, table) for s in evidence.supporting for table in s.content.view(timetables_of)]


def _rank(fault: _Fault | None, table: Timetable) -> tuple[int, int]:
    return (0 if fault is None else 1 + fault.is_certain), -table.listed


def _fault(statement: _Statement, table: Timetable) -> _Fault | None:
    faults = [fault for day in sorted(statement.days) if (fault := _on_day(statement, table, day))]
    return max(faults, key=lambda fault: fault.is_certain, default=None)


def _on_day(statement: _Statement, table: Timetable, day: int) -> _Fault | None:
    real = table.hours.get(day)
    if real and day not in table.open_days:
        doubtful = statement.hours or (table.open_days and not statement.closed)
        return (
            _Fault(
                day, is_certain=bool(statement.hours and table.open_days) and not statement.outline
            )
            if doubtful
            else None
        )
    if real and statement.longer and not _is_longer(real, table, statement.days):
        return _Fault(
            day,
            is_certain=not any(
                _is_longer(table.hours.get(d, []), table, statement.days) for d in statement.days
            ),
        )
    if statement.closed:
        return _Fault(day, is_certain=True) if real else None
    if not real:
        return _Fault(day, is_certain=real is not None or table.is_complete)
    if not statement.hours or any(_agree(stated, real) for stated in statement.hours):
        return None
    return _Fault(day, is_certain=not statement.outline)


def _is_longer(real: list[Hours], table: Timetable, days: frozenset[int]) -> bool:
    """Whether a day opens earlier or closes later than some day outside a group."""
    others = [hours for day in table.open_days - days for hours in table.hours[day]]
    return not others or any(
        min(ours.opens.minutes) < min(other.opens.minutes)
        or min(ours.opens.minutes) + ours.length > min(other.opens.minutes) + other.length
        for ours in real
        for other in others
    )


def _agree(stated: Hours, real: list[Hours]) -> bool:
    opens = any(stated.opens.minutes & hours.opens.minutes for hours in real)
    return opens and any(stated.closes.minutes & hours.closes.minutes for hours in real)
