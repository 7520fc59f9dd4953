"""The grounds on which a date or a time that the evidence lacks is only `unverified`."""

from __future__ import annotations

import re
from typing import Any

from grounding_core.checks.base import Flag, Softener
from grounding_core.checks.values.calendar.index import (
    bare_months,
    clock_of,
    dates_of,
    moments_of,
    sources_on,
    times_of,
    written_calendar,
    years_in_sources,
    years_of,
)
from grounding_core.checks.values.calendar.offsets import stated_periods, sums_near
from grounding_core.checks.values.calendar.read_times import DAY_MINUTES, Time
from grounding_core.checks.values.durations import stated_durations
from grounding_core.checks.values.stated import stated_dates
from grounding_core.evidence.authorship import Author
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.language import is_all_english
from grounding_core.model import Role
from grounding_core.text.answer import Answer
from grounding_core.text.cues import cue, pooled, ranked
from grounding_core.text.dates import Date, Day
from grounding_core.text.ordered import within
from grounding_core.text.stance import Stance
from grounding_core.text.words import content_terms

_ZONED_TIME = re.compile(r":\d\d(?:\.\d+)?(?:z\b|[+-]\d\d:?\d\d| ?(?:utc|gmt))")
_NO_CLOCK_TIME = re.compile(r" ?(?:/|per )(?:km|mi)|:\d")
_AT_NIGHT = re.compile(r"\d ?a\.?m\b|\b0[0-9]:[0-9]|midnight|overnight|next day")
_APART = re.compile(r"\b(?:day|week|month)s? (?:earlier|later|sooner)\b")
_LONGEST_MONTH = 31
_LOOK_BACK = 28
_REACH = 400
_SHORTEST_MONTH = 28
_QUARTER_BOUNDS = {(1, 1), (3, 31), (4, 1), (6, 30), (7, 1), (9, 30), (10, 1), (12, 31)}
_WEEK = 7
_RETOLD = 3
_ROUNDED_MINUTES = 5
_MOST_SPANS = 12


def tells_the_time(time: Time, answer: Answer) -> bool:
    """Whether a word such as "at" or "until" shows that it is no length of time."""
    leads = tuple(f" {word} " for word in pooled("calendar", "before_hours"))
    return answer.folded.endswith(leads, 0, time.start)


def _own_sentence(flag: Flag[Any]) -> str:
    """The folded sentence of a flag, or as much of a very long one as is near."""
    claim, answer = flag.claim, flag.context.answer
    sentence = answer.sentence_at(claim.start) or claim
    start, end = max(sentence.start, claim.start - _REACH), min(sentence.end, claim.end + _REACH)
    return answer.folded[start:end]


def _follows(flag: Flag[Any], key: str) -> bool:
    start = flag.claim.start
    lead = cue("calendar", key).search(
        flag.context.answer.folded, max(start - _LOOK_BACK, 0), start
    )
    return lead is not None


def _is_proposed(flag: Flag[Any]) -> bool:
    """An offer of the answer's own. "We will open at 9" tells of a fact."""
    sentence = _own_sentence(flag)
    if (
        sentence.startswith("if ")
        and _follows(flag, "deadlines")
        and "," in sentence.partition(flag.claim.text.lower())[2]
    ):
        return True  # "If it is not back by March 3, write to us."
    is_intent = flag.context.answer.stance_at(flag.claim.start) is Stance.INTENT
    return is_intent and not sentence.startswith(("we ", "we'"))


def _may_be_in_words(flag: Flag[Any]) -> bool:
    evidence = flag.context.evidence
    if isinstance(flag.found, Date):
        is_named = any(day.month in evidence.view(bare_months) for day in flag.found.readings)
        is_unread = is_named and not evidence.view(written_calendar).by_day
    else:
        is_unread = not any(held.written[0].isdigit() for held in evidence.view(clock_of).values())
    return is_unread and not is_all_english(flag.context.answer, evidence)


def _sources_on(flag: Flag[Any]) -> list[IndexedSource]:
    return sources_on(content_terms(_own_sentence(flag)), flag.context.evidence)


def _may_mean_year(year: int | None, flag: Flag[Any]) -> bool:
    years = years_in_sources(_sources_on(flag)) or flag.context.evidence.view(years_of)
    return not year or not years or any(abs(other - year) <= 1 for other in years)


def _is_in_parts(flag: Flag[Date]) -> bool:
    """Whether the evidence has the day and month, or the month, and may mean the year."""
    evidence = flag.context.evidence
    days, months = evidence.view(written_calendar).by_day, evidence.view(bare_months)
    return any(
        (Day(None, month, day) in days if day else month in months) and _may_mean_year(year, flag)
        for year, month, day in flag.found.readings
    )


def _has_zoned_time(evidence: EvidenceIndex) -> bool:
    contents = (source.content for source in evidence.supporting)
    return any(_ZONED_TIME.search(one.folded) or one.view(moments_of) for one in contents)


def _is_in_other_zone(flag: Flag[Any]) -> bool:
    """Zones lie whole half hours, and less than a day, apart."""
    evidence = flag.context.evidence
    if not (evidence.view(_has_zoned_time) or cue("calendar", "zones").search(_own_sentence(flag))):
        return False
    moments = [at for one in evidence.supporting for *_, at in one.content.view(moments_of)]
    if isinstance(flag.found, Time):
        known = {minute % 30 for minute in (*evidence.view(clock_of), *(m.minute for m in moments))}
        return any(
            (minute - step) % 30 in known for minute in flag.found.minutes for step in (0, 1)
        )
    timed = [
        date.readings[0]
        for source in evidence.supporting
        for date in source.content.view(dates_of)
        if ":" in source.content.text[date.end : date.end + _LOOK_BACK // 2]
    ]
    days = [*timed, *(Day(at.year, at.month, at.day) for at in moments)]
    return any(
        day.day and day.days_from(other) <= 1 for day in flag.found.readings for other in days
    )


def _is_in_place_of_date(flag: Flag[Date]) -> bool:
    """Whether a passage that it retells gives a day of that month, which the answer leaves out."""
    month, terms = flag.found.readings[0].month, content_terms(_own_sentence(flag))
    stated = {at[1:] for date in flag.context.answer.view(stated_dates) for at in date.readings}
    return any(
        day.month == month and day[1:] not in stated
        for source, passage in flag.context.evidence.closest(terms)[:3]
        if len(terms & passage.terms) >= _RETOLD and not source.content.source.tool_call
        for day in (date.readings[0] for date in within(source.content.view(dates_of), passage))
    )


def _ends_a_period(flag: Flag[Date]) -> bool:
    """Whether it is the first or last day of a quarter or a term that the evidence gives."""
    day, evidence = flag.found.readings[0], flag.context.evidence
    is_in_reach = _may_mean_year(day.year, flag)
    if is_in_reach and day[1:] in _QUARTER_BOUNDS:
        bounded = cue("calendar", "named_periods")
        if any(bounded.search(source.content.folded) for source in _sources_on(flag)):
            return True
    if (day.day or 0) >= _SHORTEST_MONTH:
        firsts = (at.month for at in evidence.view(written_calendar).by_day if at.day == 1)
        if _follows(flag, "period_ends") or (is_in_reach and day.month % 12 + 1 in firsts):
            return True
    sums = sums_near(flag.found, _own_sentence(flag), evidence)
    return any(one.missed_by <= 1 for one in sums) and not _is_in_place_of_date(flag)


def _follows_on(flag: Flag[Date], sentence: str) -> bool:
    """Whether it is past a known day's midnight, a weekday close to it, or told from another."""
    day, answer = flag.found.readings[0], flag.context.answer
    known = flag.context.evidence.view(written_calendar).by_day
    if _AT_NIGHT.search(sentence) and any(day.days_from(at) == 1 for at in known):
        return True
    lead = (
        answer.folded[max(flag.claim.start - 12, 0) : flag.claim.start]
        .rstrip(" ,.")
        .rpartition(" ")[2]
    )
    if lead in ranked("calendar", "weekdays") | ranked("calendar", "short_weekdays"):
        is_told = any(
            cue("calendar", "relative").search(at.content.folded) for at in _sources_on(flag)
        )
        # "On Monday", in a message that has a date.
        if is_told and any(0 < day.days_from(at) <= _WEEK and at.year for at in known):
            return True
    others = (date.readings[0] for date in answer.view(stated_dates) if date is not flag.found)
    is_told = _APART.search(sentence) is not None
    return is_told and any(0 < day.days_from(at) <= _LONGEST_MONTH for at in others)


def _may_be_counted(flag: Flag[Date]) -> bool:
    """Whether it is counted from another date in a way that no one sum shows."""
    day, sentence, evidence = flag.found.readings[0], _own_sentence(flag), flag.context.evidence
    dates, periods = evidence.view(written_calendar).by_day, evidence.view(stated_periods)
    if not day.day:
        return bool(dates) and _follows(flag, "roughly")
    if cue("calendar", "recurring").search(sentence) and any(day.day == at.day for at in dates):
        return True
    users = [at for at, held in dates.items() if held[-1].source.author is Author.USER]
    is_month_end = day.day >= _SHORTEST_MONTH
    if any(day.days_from(at) <= 1 or (is_month_end and at.month == day.month) for at in users):
        return True  # the day after the user's own, or the end of its month
    terms = content_terms(sentence)
    texts = [sentence, (flag.context.question or "").lower()]
    stated = {at[1:] for date in flag.context.answer.view(stated_dates) for at in date.readings}
    for source, passage in evidence.closest(terms)[:1]:
        given = [date.readings[0] for date in within(source.content.view(dates_of), passage)]
        if any(day.days_from(at) == 1 for at in given) and cue("calendar", "next_days").search(
            passage.folded
        ):
            return True
        texts += [] if given else [passage.folded]
    if _follows_on(flag, sentence):
        return True
    if _is_in_place_of_date(flag):
        return False
    is_near = any(day.days_from(other) <= 2 * _WEEK for other in dates)
    if is_near and any(map(cue("calendar", "relative").search, texts)):
        return True  # "tomorrow", "last Friday"
    typed = any(held[-1].source.content.source.role is not Role.DOCUMENT for held in dates.values())
    is_aimed_at = _follows(flag, "deadlines") and not any(day.days_from(at) <= 3 for at in dates)
    shown = [
        period for period, _ in periods if period.written.lower().replace("-", " ") in sentence
    ]
    if len(users) == len(shown) == len(stated) == 1:
        dates, periods = {users[0]: dates[users[0]]}, [at for at in periods if at[0] in shown]
    if len(dates) == len(periods) == 1 and not periods[0][0].only_working_days:
        return False  # there is only one sum to do
    return bool(dates and periods) and (typed or is_aimed_at)


def _seconds(evidence: EvidenceIndex) -> list[float]:
    return [figure.value.value * unit.size for figure, unit in evidence.view(stated_durations)]


def _is_a_duration(flag: Flag[Time]) -> bool:
    """Whether "1:30" is a pace, an offset, a stated span or the gap between two stated times."""
    time, folded, evidence = flag.found, flag.context.answer.folded, flag.context.evidence
    length, clock = time.literal, evidence.view(clock_of)
    if length is None:
        return False
    if not clock or _NO_CLOCK_TIME.match(folded, time.end) or _follows(flag, "offsets"):
        return True
    is_gap = any(known + length in clock for known in clock)
    is_gap &= not tells_the_time(time, flag.context.answer)
    return is_gap or any(length in (round(span), span / 60) for span in evidence.view(_seconds))


def _may_be_shifted(flag: Flag[Time]) -> bool:
    """Whether a stated span, or rounding, leads to it from a stated time."""
    evidence = flag.context.evidence
    spans = sorted({round(span / 60) for span in evidence.view(_seconds)})[:_MOST_SPANS]
    if spans and not any(source.content.view(times_of) for source in evidence.documents):
        # The user's own time may be moved by several spans in turn.
        return bool(evidence.view(clock_of)) or _follows(flag, "deadlines")
    shifts = {1, *spans, *(span + -span % _ROUNDED_MINUTES for span in spans)}
    if _follows(flag, "roughly"):
        shifts.update(range(_MOST_SPANS + _ROUNDED_MINUTES))
    reached = (minute + by for minute in flag.found.minutes for at in shifts for by in (at, -at))
    return any(minute % DAY_MINUTES in evidence.view(clock_of) for minute in reached)


def _common(code: str) -> list[Softener[Any]]:
    return [
        Softener("proposed_time", "offered as a proposal", _is_proposed, code),
        Softener("other_time_zone", "it may be in another time zone", _is_in_other_zone, code),
        Softener("spelled_out_time", "the sources may give it in words", _may_be_in_words, code),
    ]


_DATE, _TIME = "date_unconfirmed", "time_unconfirmed"
DATE_SOFTENERS = (
    *_common(_DATE),
    Softener("date_in_parts", "the sources give it without the year", _is_in_parts, _DATE),
    Softener("end_of_period", "it may bound a period", _ends_a_period, _DATE),
    Softener("counted_date", "it may be counted from another date", _may_be_counted, _DATE),
)
TIME_SOFTENERS = (
    *_common(_TIME),
    Softener("length_of_time", "it may be a length of time", _is_a_duration, _TIME),
    Softener("counted_time", "it may be counted from another time", _may_be_shifted, _TIME),
)
