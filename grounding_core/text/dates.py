"""Calendar dates, in digits or with a month's name in any listed language."""

from __future__ import annotations

import calendar
import datetime
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from grounding_core.text.cues import pooled, ranked, whole
from grounding_core.text.lexicon import any_of
from grounding_core.text.scanning import Openings, at_digits

_YEAR = r"(?:1\d|2[01]|[१२]\d)\d\d"
_DAY = r"\d\d?(?!\d)(?:st|nd|rd|th|er|º)?+"
_IN_DIGITS = re.compile(
    r"\d(?<![\d.]\d)(?:"
    r"\d{3}(?:([-/.])\d\d?\1|年\d\d?月|, \d\d?, (?=\d\d?[,)]))\d\d?(?!\d|\.\d)日?"
    r"|\d?(?:([-/.])\d\d?\2|\. \d\d?\. )"
    r"(?:\d{4}|(?<=/)\d\d|(?<=\d\d[.-]\d\d[.-])\d\d)(?![\d/]|[.-]\d))"
)
_YEAR_FIRST = re.compile(rf"(?<![\d.,])({_YEAR})(?:, |[ -])$")
_NUMBER = re.compile(r"\d++")
_ALSO_WORDS = frozenset({"may", "march", "mar", "sep", "sept", "dec"})
_WORD_NEXT = re.compile(r" [a-z]")
_LONGEST_LEAD = 28
_CENTURY_PIVOT = 50
_LEAP_YEAR = 2000
_MID_MONTH = 15
_SHORT_YEAR = re.compile(r"-(\d\d)(?![\d:-])")


class Day(NamedTuple):
    """A date, whose year or day may be unstated."""

    year: int | None
    month: int
    day: int | None

    def on_calendar(self) -> datetime.date | None:
        """The date, if it is whole and exists."""
        if self.year and self.day and self.day <= calendar.monthrange(self.year, self.month)[1]:
            return datetime.date(self.year, self.month, self.day)
        return None

    def days_from(self, other: Day) -> int:
        """Roughly how far off another day is. One without a year is in the other's."""
        year = self.year or other.year or _LEAP_YEAR
        one, two = (
            datetime.date(day.year or year, day.month, 1).toordinal() + (day.day or _MID_MONTH)
            for day in (self, other)
        )
        return abs(one - two)


@dataclass(frozen=True, slots=True, eq=False)
class Date:
    """A date as written. "03/04/2025" has two readings.

    Attributes:
        until: The last day of a range that this date opens, as in "April 18-25".
    """

    start: int
    end: int
    readings: tuple[Day, ...]
    until: int | None = None


@cache
def month_names() -> re.Pattern[str]:
    """A pattern for the name of any month."""
    return re.compile(whole(any_of(ranked("calendar", "months"))))


class _Patterns(NamedTuple):
    before: re.Pattern[str]
    after: re.Pattern[str]
    year: re.Pattern[str]


@cache
def _patterns() -> _Patterns:
    links = any_of((*pooled("calendar", "through"), *pooled("calendar", "and")))
    link = rf"(?: ?- ?| {links} (?:the )?)"
    not_a_day = r"(?![:%]\d|[.,]\d{1,3}(?!\d)|%| ?[ap]\.?m\b|[a-z])"
    return _Patterns(
        before=re.compile(
            rf"(?<![\w.:$/])(?:(?<!\d,)|(?=\d\d?-$))"
            rf"(?:(?P<first>{_DAY})\.?{link})?(?P<day>{_DAY})"
            r"(?:\.?\s{1,12}|-|\.| of | de | day of )?$"
        ),
        after=re.compile(
            rf"\.?(?:-|\s{{1,12}})(?:the )?(?P<first>{_DAY}){not_a_day}"
            rf"(?:{link}(?P<day>{_DAY}){not_a_day}(?! [a-z]{{3,9}}\.? {_YEAR}))?"
        ),
        year=re.compile(rf"\.?(?: ?,\s{{0,12}}|\s{{1,12}}|-| of | del? )({_YEAR})(?!\d|[.,]\d\d)"),
    )


def read_dates(text: str, folded: str) -> list[Date]:
    """The dates of a text, in order. A month or a year alone is not one."""
    dates = [date for match in at_digits(_IN_DIGITS, folded) if (date := _in_digits(match))]
    for month in _month_openings().find(month_names(), folded):
        is_word = month[0] in _ALSO_WORDS and text[month.start()].islower()
        if not is_word or (text.islower() and not _WORD_NEXT.match(folded, month.end())):
            dates += _around_month(month)
    return sorted(dates, key=lambda date: date.start)


@cache
def _month_openings() -> Openings:
    return Openings(ranked("calendar", "months"))


def _in_digits(match: re.Match[str]) -> Date | None:
    written = _NUMBER.findall(match[0])
    first, second, third = map(int, written)
    if len(written[0]) == 4:
        readings = [Day(first, second, third)]
    else:
        third = _full_year(third) if len(written[2]) == 2 else third
        readings = [Day(third, first, second), Day(third, second, first)]
    valid = tuple(dict.fromkeys(filter(_is_valid, readings)))
    return Date(*match.span(), valid) if valid else None


def _full_year(short: int) -> int:
    return short + (2000 if short < _CENTURY_PIVOT else 1900)


def _is_valid(day: Day) -> bool:
    in_range = day.day is None or 1 <= day.day <= 31
    return in_range and 1 <= day.month <= 12 and 1000 <= (day.year or 2000) < 2200


def _around_month(name: re.Match[str]) -> Iterator[Date]:
    patterns, folded, (start, end) = _patterns(), name.string, name.span()
    month = ranked("calendar", "months")[name[0]] + 1
    before = patterns.before.search(folded, max(start - _LONGEST_LEAD, 0), start)
    after = patterns.after.match(folded, end)
    if before and after and folded[end] == "-":
        after = None  # "04-Mar-25"
    days = after or before
    if days:
        start, end = min(start, days.start()), max(end, days.end())
    stated = patterns.year.match(folded, end)
    year, end = (int(stated[1]), stated.end()) if stated else (None, end)
    if before and not stated and (short := _SHORT_YEAR.match(folded, end)):
        year, end = _full_year(int(short[1])), short.end()
    if (
        not stated
        and not before
        and (first := _YEAR_FIRST.search(folded, max(start - 7, 0), start))
    ):
        year, start = int(first[1]), first.start()
    numbers = [_day_number(days[group]) for group in ("first", "day") if days and days[group]]
    readings = [Day(year, month, number) for number in numbers]
    if year and not numbers:
        readings = [Day(year, month, None)]
    if not all(map(_is_valid, readings)):
        return
    if before and after:  # "4 March 25 people came"
        yield Date(start, end, (*readings, Day(year, month, _day_number(before["day"]))))
    elif days and len(readings) == 2:
        yield Date(start, days.end("first"), (readings[0],), until=numbers[1])
        yield Date(days.start("day"), end, (readings[1],))
    elif readings:
        yield Date(start, end, (readings[0],))


def _day_number(written: str) -> int:
    return int(written.rstrip("stndrheº"))
