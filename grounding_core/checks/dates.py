"""Dates: a day must be one that the evidence gives, however either spells it."""

from __future__ import annotations

import datetime
import heapq
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.evidence.activity import is_about_code
from grounding_core.evidence.calendar import dates_of, possible_calendar, written_calendar, years_of
from grounding_core.evidence.copies import is_copied
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.language import is_all_english
from grounding_core.evidence.numbers.figures import in_digits, in_words
from grounding_core.evidence.numbers.stored_units import keyed_figures
from grounding_core.evidence.rivals import Held, Rivals
from grounding_core.model import Claim, Role, Status
from grounding_core.text.answer import Answer
from grounding_core.text.cues import cue, ranked, weekday_name
from grounding_core.text.dates import Date, Day, month_names
from grounding_core.text.hedges import is_supposed
from grounding_core.text.nearest import excerpt, not_in_sources
from grounding_core.text.ordered import holding, within
from grounding_core.text.stance import Stance
from grounding_core.text.stated import stated_dates
from grounding_core.text.units import DURATION, SECONDS
from grounding_core.text.wording import Wording

_WORD_BEFORE = re.compile(r"([^\W\d_]+),?(?: the| den| le| el)? $")
_LOOK_BACK = 24
_SEARCHED_PER_ANSWER = 200
_NEAR_DAYS = 5
_MOST_ANCHORS = 40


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
        if search and (offset := _offset_from_another(date, evidence)):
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
        if not search or _in_parts(date, evidence) or _may_be_worked_out(wording, context):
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


def _anchors(evidence: EvidenceIndex) -> list[tuple[datetime.date, Held[Date]]]:
    """Some whole dates to count from: the user's first."""
    known = evidence.view(written_calendar).by_day
    dated = [(real, held[-1]) for day, held in known.items() if (real := day.on_calendar())]
    dated.sort(key=lambda pair: (pair[1].source.content.source.role is not Role.USER, pair[0]))
    return dated


def _spans(evidence: EvidenceIndex) -> dict[tuple[str, int], str]:
    """Each stated span of time, as days or months, with its text."""
    spans = {}
    stated = (
        Held(source, number)
        for source in evidence.supporting
        for number in (*source.content.view(in_digits), *source.content.view(in_words))
    )
    for figure in (*evidence.view(keyed_figures), *stated):
        number, unit = figure.value, figure.value.unit
        if unit and unit.dimension == DURATION and number.value < 1e4:
            months = {"month": 1, "year": 12}.get(unit.name)
            size = months or unit.size / SECONDS["day"]
            written = (
                f"{figure.written} {unit.name}s" if figure.written.isdecimal() else figure.written
            )
            spans["months" if months else "days", round(number.value * size)] = written
    return spans


def _offset_from_another(date: Date, evidence: EvidenceIndex) -> tuple[Held[Date], str] | None:
    """A date, and the working, that put this one a stated span of time after it."""
    anchors, spans = evidence.view(_anchors), evidence.view(_spans)
    if len(anchors) * len(spans) > _MOST_ANCHORS:
        return None
    for start, held in anchors:
        for day in date.readings:
            end = day._replace(year=day.year or start.year).on_calendar()
            if end is None or end == start:
                continue
            months = 12 * (end.year - start.year) + end.month - start.month
            in_months = end.day == start.day and spans.get(("months", abs(months)))
            if span := in_months or spans.get(("days", abs((end - start).days))):
                return held, f"{held.written} {'+' if end > start else '-'} {span}"
    return None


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
        if not day and near and month in evidence.view(_bare_months):
            return True
    return False


def _bare_months(evidence: EvidenceIndex) -> frozenset[int]:
    """The months that are named without a year."""
    months = ranked("calendar", "months")
    return frozenset(
        months[name[0]] + 1
        for source in evidence.supporting
        for name in month_names().finditer(source.content.folded)
        if not (date := holding(source.content.view(dates_of), name.start()))
        or not date.readings[0].year
    )


def _may_be_worked_out(wording: Wording[Date], context: Context) -> bool:
    """Whether the answer may count from another date, as with a deadline or "tomorrow"."""
    answer, evidence = context.answer, context.evidence
    if is_supposed(answer, wording.value) or answer.stance_at(wording.value.start) is Stance.INTENT:
        return True
    if evidence.view(is_about_code) and answer.regions.inline_code:
        return True  # what the code would make of some input
    if _may_be_counted(wording, evidence):
        return True
    typed = (s for s in evidence.background if s.content.source.role is not Role.DOCUMENT)
    if evidence.view(_spans) and any(source.content.view(dates_of) for source in typed):
        return True
    if not evidence.view(written_calendar).by_day:
        # Outside English a date in words goes unread.
        months = {day.month for day in wording.value.readings}
        return not is_all_english(answer, evidence) and bool(months & evidence.view(_bare_months))
    if _may_end_a_period(wording, evidence):
        return True
    texts = [answer.folded[slice(*wording.sentence)]]
    for passage in evidence.closest(wording.terms)[:1]:
        if not within(passage.source.content.view(dates_of), passage.sentence):
            texts.append(passage.sentence.folded)
    return any(cue("calendar", "relative").search(text) for text in texts)


def _may_be_counted(wording: Wording[Date], evidence: EvidenceIndex) -> bool:
    """Whether it is advice or an expectation, and passes over no date that may be the right one."""
    answer, day = wording.answer, wording.value.readings[0]
    sentence = answer.folded[slice(*wording.sentence)]
    if not cue("calendar", "expecting").search(sentence):
        return False
    if not (evidence.view(_spans) or cue("calendar", "advising").search(sentence)):
        return False
    stated = {(at.month, at.day) for date in wording.peers for at in date.readings}
    return not any(
        other.day
        and (other.month, other.day) not in stated
        and _days_apart(day, other) <= _NEAR_DAYS
        for other in evidence.view(written_calendar).by_day
    )


def _days_apart(day: Day, other: Day) -> int:
    years = (day.year - other.year) if day.year and other.year else 0
    return abs(years * 365 + (day.month - other.month) * 30 + (day.day or 15) - (other.day or 15))


def _may_end_a_period(wording: Wording[Date], evidence: EvidenceIndex) -> bool:
    """Whether it may be the last day of a quarter or a term, or a forecast of some month."""
    day, folded = wording.value.readings[0], wording.answer.folded
    before = folded[max(wording.value.start - _LOOK_BACK, 0) : wording.value.start]
    if day.day is None:
        return bool(cue("figures", "rough").search(before))
    real = day.on_calendar()
    following = real + datetime.timedelta(days=1) if real else None
    if following is None:
        return False
    if following.day == 1 and cue("calendar", "period_ends").search(before):
        return True
    after_the_term = Date(0, 0, (Day(following.year, following.month, following.day),))
    return _offset_from_another(after_the_term, evidence) is not None


def _nearest(date: Date, evidence: EvidenceIndex) -> list[str]:
    known = evidence.view(written_calendar).by_day.items()
    distances = ((_days_apart(date.readings[0], day), held[0].written) for day, held in known)
    return list(dict.fromkeys(written for _, written in heapq.nsmallest(2, distances)))


CHECK = DateCheck()
