"""Dates that an answer may count from others: deadlines, renewals, the ends of periods."""

from __future__ import annotations

import datetime
import re
from functools import cache

from grounding_core.checks.values.calendar.index import dates_of, written_calendar
from grounding_core.checks.values.durations import stated_durations
from grounding_core.checks.values.hedges import is_offered, is_supposed
from grounding_core.checks.values.units import SECONDS
from grounding_core.checks.values.value_in_context import Wording
from grounding_core.checks.values.wrong_subject import Held
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.language import is_all_english
from grounding_core.evidence.tools.activity import is_about_code
from grounding_core.model import Role
from grounding_core.text.cues import cue, ranked
from grounding_core.text.dates import Date, Day, month_names
from grounding_core.text.ordered import holding, within

_SAMPLE_DATE = re.compile(r"\d[-/.]\d\d?[-/.]\d")
_SHORTEST_MONTH = 28
_NEAR_DAYS = 5
_MOST_ANCHORS = 40
_LOOK_BACK = 24


def offset_from_another(date: Date, evidence: EvidenceIndex) -> tuple[Held[Date], str] | None:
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


def may_be_worked_out(wording: Wording[Date], evidence: EvidenceIndex) -> bool:
    """Whether the answer may count from another date, as with a deadline or "tomorrow"."""
    answer = wording.answer
    if is_supposed(answer, wording.value) or is_offered(answer, wording.value):
        return True
    samples = (code.text for code in answer.regions.inline_code)
    if evidence.view(is_about_code) and any(map(_SAMPLE_DATE.search, samples)):
        return True  # what the code would make of some input
    if _may_be_counted(wording, evidence):
        return True
    typed = (s for s in evidence.background if s.content.source.role is not Role.DOCUMENT)
    if evidence.view(_spans) and any(source.content.view(dates_of) for source in typed):
        return True
    if not evidence.view(written_calendar).by_day:
        # Outside English a date in words goes unread.
        months = {day.month for day in wording.value.readings}
        return not is_all_english(answer, evidence) and bool(months & evidence.view(bare_months))
    if _may_end_a_period(wording, evidence):
        return True
    texts = [answer.folded[slice(*wording.sentence)]]
    for passage in evidence.closest(wording.terms)[:1]:
        if not within(passage.source.content.view(dates_of), passage.sentence):
            texts.append(passage.sentence.folded)
    return any(cue("calendar", "relative").search(text) for text in texts)


def days_apart(day: Day, other: Day) -> int:
    """Roughly how far apart two days are. One without a year is taken to be in the other's."""
    years = (day.year - other.year) if day.year and other.year else 0
    return abs(years * 365 + (day.month - other.month) * 30 + (day.day or 15) - (other.day or 15))


def bare_months(evidence: EvidenceIndex) -> frozenset[int]:
    """The months that are named without a year."""
    months = ranked("calendar", "months")
    return frozenset(
        months[name[0]] + 1
        for source in evidence.supporting
        for name in month_names().finditer(source.content.folded)
        if not (date := holding(source.content.view(dates_of), name.start()))
        or not date.readings[0].year
    )


def _anchors(evidence: EvidenceIndex) -> list[tuple[datetime.date, Held[Date]]]:
    """Some whole dates to count from: the user's first."""
    known = evidence.view(written_calendar).by_day
    dated = [(real, held[-1]) for day, held in known.items() if (real := day.on_calendar())]
    dated.sort(key=lambda pair: (pair[1].source.content.source.role is not Role.USER, pair[0]))
    return dated


def _spans(evidence: EvidenceIndex) -> dict[tuple[str, int], str]:
    """Each stated span of time, as days or months, with its text."""
    spans = {}
    for figure, unit in evidence.view(stated_durations):
        number = figure.value
        if number.value < 1e4:
            months = {"month": 1, "year": 12}.get(unit.name)
            size = months or unit.size / SECONDS["day"]
            written = (
                f"{figure.written} {unit.name}s" if figure.written.isdecimal() else figure.written
            )
            spans["months" if months else "days", round(number.value * size)] = written
    return spans


def _may_be_counted(wording: Wording[Date], evidence: EvidenceIndex) -> bool:
    """Whether it is advice or an expectation, and passes over no date that may be the right one."""
    answer, day = wording.answer, wording.value.readings[0]
    sentence = answer.folded[slice(*wording.sentence)]
    if not _deadline().search(
        answer.folded, max(wording.value.start - 2 * _LOOK_BACK, 0), wording.value.start
    ):
        return False
    if not (evidence.view(_spans) or cue("calendar", "advising").search(sentence)):
        return False
    stated = {(at.month, at.day) for date in wording.peers for at in date.readings}
    return not any(
        other.day
        and (other.month, other.day) not in stated
        and days_apart(day, other) <= _NEAR_DAYS
        for other in evidence.view(written_calendar).by_day
    )


@cache
def _deadline() -> re.Pattern[str]:
    """What leads up to a date that is aimed at, as "by Monday, " or "between 11 and "."""
    lead = cue("calendar", "expecting").pattern
    return re.compile(rf"{lead}[ *]{{1,3}}(?:[a-z]{{3,6}}day,? |\d\d? and )?$")


def _may_end_a_period(wording: Wording[Date], evidence: EvidenceIndex) -> bool:
    """Whether it may be the last day of a quarter or a term, or a forecast of some month."""
    day, folded = wording.value.readings[0], wording.answer.folded
    before = folded[max(wording.value.start - _LOOK_BACK, 0) : wording.value.start]
    if day.day is None:
        return bool(cue("figures", "rough").search(before))
    ends = (at for at in evidence.view(written_calendar).by_day if at.day == 1 and at.year)
    if day.day >= _SHORTEST_MONTH and any(at.month == day.month % 12 + 1 for at in ends):
        return True  # the day before an exclusive end
    real = day.on_calendar()
    following = real + datetime.timedelta(days=1) if real else None
    if following is None:
        return False
    if following.day == 1 and cue("calendar", "period_ends").search(before):
        return True
    after_the_term = Date(0, 0, (Day(following.year, following.month, following.day),))
    return offset_from_another(after_the_term, evidence) is not None
