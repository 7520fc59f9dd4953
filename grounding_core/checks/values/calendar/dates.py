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
from grounding_core.checks.values.calendar.offsets import sums_near
from grounding_core.checks.values.calendar.softeners import DATE_SOFTENERS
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

_WORD_BEFORE = re.compile(r"([^\W\d_]+),?(?: the| den| le| el)? $")
_LOOK_BACK = 24
_SEARCHED_PER_ANSWER = 200


class DateCheck(Check[Date]):
    """Compares dates by day, month and year. A date may leave out parts, but not add them."""

    name = "date"
    phase = Phase.NAME
    softeners = DATE_SOFTENERS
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
        searches = _SEARCHED_PER_ANSWER
        for date in found:
            if context.claimed(date):
                continue
            wording = Wording(context.answer, date, found)
            if places := _places(date, context.evidence):
                yield self._held(wording, places, context)
            elif (searches := searches - 1) >= 0:
                yield self._missing(wording, context)
            else:
                message = not_in_sources(wording.written)
                yield self.claim(context, date, Status.UNVERIFIED, "date_unconfirmed", message)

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

    def _missing(self, wording: Wording[Date], context: Context) -> Claim:
        date, evidence = wording.value, context.evidence
        sums = sums_near(date, context.answer.text[slice(*wording.sentence)], evidence)
        if sums and not sums[0].missed_by:
            return self.claim(
                context,
                date,
                Status.SUPPORTED,
                "date_derived",
                f"{excerpt(wording.written)} follows from {excerpt(sums[0].working)}.",
                evidence=[sums[0].start.quote()],
                derivation=f"{sums[0].working} = {wording.written}",
            )
        # Where there is a period to count by, the nearest date is only where to count from.
        nearest = [] if sums else _nearest(date, evidence)
        message = not_in_sources(wording.written, nearest)
        return self.claim(
            context, date, Status.FABRICATED, "date_not_found", message, suggestions=nearest
        )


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


def _nearest(date: Date, evidence: EvidenceIndex) -> list[str]:
    known = evidence.view(written_calendar).by_day.items()
    distances = ((date.readings[0].days_from(day), held[0].written) for day, held in known)
    return list(dict.fromkeys(written for _, written in heapq.nsmallest(2, distances)))
