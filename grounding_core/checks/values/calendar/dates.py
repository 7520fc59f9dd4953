"""Dates: a day must be one that the evidence gives, however either spells it."""

from __future__ import annotations

import heapq
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.checks.values.calendar.index import (
    dates_of,
    possible_calendar,
    written_calendar,
    years_of,
)
from grounding_core.checks.values.calendar.offsets import (
    bare_months,
    days_apart,
    may_be_worked_out,
    offset_from_another,
)
from grounding_core.checks.values.figures import in_digits
from grounding_core.checks.values.stated import stated_dates
from grounding_core.checks.values.value_in_context import Wording
from grounding_core.checks.values.wrong_subject import Held, Rivals
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.verbatim import is_copied
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.cues import ranked, weekday_name
from grounding_core.text.dates import Date, Day
from grounding_core.text.messages import excerpt, not_in_sources
from grounding_core.text.ordered import holding

_WORD_BEFORE = re.compile(r"([^\W\d_]+),?(?: the| den| le| el)? $")
_LOOK_BACK = 24
_SEARCHED_PER_ANSWER = 200


class DateCheck(Check[Date]):
    """Compares dates by day, month and year. A date may leave out parts, but not add them."""

    name = "date"
    phase = Phase.NAME
    codes: ClassVar[Mapping[str, str]] = {
        "date_found": "The evidence gives the date.",
        "date_derived": "The date is a stated span of time from one that the evidence gives.",
        "date_unconfirmed": "The evidence gives only parts of the date, or it may be worked out "
        "from another.",
        "date_not_found": "The date is not in the evidence.",
        "date_wrong_subject": "The evidence gives the date to another event, field or record.",
        "date_wrong_weekday": "The date does not fall on the weekday that the answer names.",
    }

    def find(self, answer: Answer) -> list[Date]:
        return answer.view(stated_dates)

    def judge(self, found: Sequence[Date], context: Context) -> Iterator[Claim]:
        for number, date in enumerate(found):
            if context.claimed(date):
                continue
            wording = Wording(context.answer, date, found)
            if places := _places(date, context.evidence):
                yield self._held(wording, places, context)
            else:
                yield self._missing(wording, context, search=number < _SEARCHED_PER_ANSWER)

    def _held(self, wording: Wording[Date], places: list[Held[Date]], context: Context) -> Claim:
        date, written = wording.value, excerpt(wording.written)
        rival = Rivals(context.evidence, dates_of, _are_alike, _agree).rightful(wording, places)
        weekday = _other_weekday(date, places[0], context)
        if (rival or weekday) and not is_copied(context.answer, date, context.evidence):
            if rival:
                code, right = "date_wrong_subject", rival.written
                message = f"The sources give {excerpt(right)} here; {written} is another date."
            else:
                code, right = "date_wrong_weekday", str(weekday)
                message = f"{written} is a {weekday}."
            quoted = [(rival or places[0]).quote()]
            return self.claim(
                context,
                date,
                Status.CONTRADICTED,
                code,
                message,
                evidence=quoted,
                suggestions=[right],
            )
        message, quoted = f"{written} is in the sources.", [places[0].quote()]
        return self.claim(context, date, Status.SUPPORTED, "date_found", message, evidence=quoted)

    def _missing(self, wording: Wording[Date], context: Context, *, search: bool) -> Claim:
        date, evidence = wording.value, context.evidence
        if search and (offset := offset_from_another(date, evidence)):
            anchor, working = offset
            return self.claim(
                context,
                date,
                Status.SUPPORTED,
                "date_derived",
                f"{excerpt(wording.written)} follows from {excerpt(working)}.",
                evidence=[anchor.quote()],
                derivation=f"{working} = {wording.written}",
            )
        suggestions = _nearest(date, evidence) if search else []
        status, code = Status.FABRICATED, "date_not_found"
        if not search or _in_parts(date, evidence) or may_be_worked_out(wording, evidence):
            status, code = Status.UNVERIFIED, "date_unconfirmed"
        message = not_in_sources(wording.written, suggestions)
        return self.claim(context, date, status, code, message, suggestions=suggestions)


def _places(date: Date, evidence: EvidenceIndex) -> list[Held[Date]]:
    written = evidence.view(written_calendar)
    for day in date.readings:
        if places := written.holding(day):
            return places
    for day in date.readings:
        undated = Day(None, day.month, day.day)
        has_year = day.year in evidence.view(years_of)
        for known in (written, evidence.view(possible_calendar)):
            # A table's heading, or a dateline, gives the year apart from the day.
            if places := known.holding(day) or (known.by_day.get(undated, []) if has_year else []):
                return places
    return []


def _bare_years(evidence: EvidenceIndex) -> frozenset[int]:
    """The years that stand outside any date."""
    return frozenset(
        int(number.value)
        for source in evidence.supporting
        for number in source.content.view(in_digits)
        if number.is_year and not holding(source.content.view(dates_of), number.start)
    )


def _are_alike(first: Date, second: Date) -> bool:
    return bool(first.readings[0].day) == bool(second.readings[0].day)


def _agree(stated: Date, held: Date) -> bool:
    return any(
        all(one == other or None in (one, other) for one, other in zip(day, real, strict=True))
        for day in stated.readings
        for real in held.readings
    )


def _other_weekday(date: Date, place: Held[Date], context: Context) -> str | None:
    """The real weekday, if the answer puts another before a date and the source does not."""
    folded = context.answer.folded
    word = _WORD_BEFORE.search(folded, max(date.start - _LOOK_BACK, 0), date.start)
    named = ranked("calendar", "weekdays").get(word[1]) if word else None
    if word is None or named is None or not date.readings[0].day:
        return None
    days = [day.on_calendar() for day in place.value.readings]
    around = place.source.content.folded[max(place.value.start - _LOOK_BACK, 0) : place.value.end]
    if word[1][:3] in around or any(day is None or day.weekday() == named for day in days):
        return None
    return weekday_name(days[0].weekday()) if days[0] else None


def _in_parts(date: Date, evidence: EvidenceIndex) -> bool:
    """Whether the evidence has the date's day and month, and may mean its year."""
    written = evidence.view(written_calendar)
    for year, month, day in date.readings:
        has_year = year is None or year in evidence.view(_bare_years)
        if day and has_year and written.holding(Day(None, month, day)):
            return True
        near = year and any(year + step in evidence.view(years_of) for step in (-1, 0, 1))
        if day and near and Day(None, month, day) in written.by_day:
            return True
        if not day and near and month in evidence.view(bare_months):
            return True
    return False


def _nearest(date: Date, evidence: EvidenceIndex) -> list[str]:
    known = evidence.view(written_calendar).by_day.items()
    distances = ((days_apart(date.readings[0], day), held[0].written) for day, held in known)
    return list(dict.fromkeys(written for _, written in heapq.nsmallest(2, distances)))
