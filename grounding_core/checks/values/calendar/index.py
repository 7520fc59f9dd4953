"""The dates and times of the evidence."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime

from grounding_core.checks.values.calendar.read_times import Time, read_bare_hours, read_times
from grounding_core.checks.values.wrong_subject import Held
from grounding_core.evidence.authorship import Author
from grounding_core.evidence.content import Content
from grounding_core.evidence.escapes import unescaped
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.text.cues import ranked
from grounding_core.text.dates import Date, Day, month_names, read_dates
from grounding_core.text.ordered import holding

# Seconds or milliseconds since 1970, for the years 2001 to 2033.
_TIMESTAMP = re.compile(r"1(?<![\d.]1)\d{9}(?=\d{3}(?!\d)|(?!\d))")
_PRINTED = re.compile(r"date(?:time)?\((\d{4}), (\d\d?), (\d\d?)(?:, (\d\d?), (\d\d?))?")
_FEW_DOCUMENTS = 5
_YEAR = re.compile(r"(?<![\d$.,])(?:1[5-9]|20)\d\d(?![.,]?\d{3}|\d)")
_COMPACT_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)(?!\d)")
_SHORT_DATE = re.compile(
    r"(?<![\d/.-])(?:((?:19|20)\d\d)[-/](\d\d)|(\d\d?)[/.](\d{4}|\d\d?))(?![\d/])"
)


def dates_of(content: Content) -> list[Date]:
    """A source's dates, in order. Use as `content.view(dates_of)`."""
    return read_dates(content.text, content.view(unescaped))


def times_of(content: Content) -> list[Time]:
    """A source's times of day, in order. Use as `content.view(times_of)`."""
    return read_times(content.view(unescaped))


def years_of(evidence: EvidenceIndex) -> frozenset[int]:
    """The years that the supporting sources name. Use as a view."""
    return years_in_sources(evidence.supporting)


def sources_on(terms: frozenset[str], evidence: EvidenceIndex) -> list[IndexedSource]:
    """The supporting sources, less those of many documents that are on other subjects."""
    if len(evidence.documents) <= _FEW_DOCUMENTS or not (closest := evidence.closest(terms)):
        return evidence.supporting
    best = len(terms & closest[0].sentence.terms)
    close = {source for source, sentence in closest if 2 * len(terms & sentence.terms) > best}
    typed = evidence.written_by(Author.USER, Author.APPLICATION)
    return [at for at in evidence.documents if at in close or at.content.source.tool_call] + typed


def years_in_sources(sources: Iterable[IndexedSource]) -> frozenset[int]:
    """The years that some sources name."""
    return frozenset().union(*(source.content.view(_years_named) for source in sources))


def _years_named(content: Content) -> frozenset[int]:
    return frozenset(map(int, _YEAR.findall(content.text)))


def bare_months(evidence: EvidenceIndex) -> frozenset[int]:
    """The months that are named without a year. Use as a view."""
    months = ranked("calendar", "months")
    return frozenset(
        months[name[0]] + 1
        for source in evidence.supporting
        for name in month_names().finditer(source.content.folded)
        if not (date := holding(source.content.view(dates_of), name.start()))
        or not date.readings[0].year
    )


def clock_of(evidence: EvidenceIndex) -> dict[int, Held[Time]]:
    """The first place of each minute of the day that the sources write as a time. A view."""
    return _by_minute(evidence, times_of)


def possible_clock(evidence: EvidenceIndex) -> dict[int, Held[Time]]:
    """The same for what may be times without looking like them. Use as a view."""
    return _by_minute(evidence, _possible_times)


def _by_minute(
    evidence: EvidenceIndex, reader: Callable[[Content], list[Time]]
) -> dict[int, Held[Time]]:
    return {
        minute: Held(source, time)
        for source in reversed(evidence.supporting)
        for time in reversed(source.content.view(reader))
        for minute in time.minutes
    }


def _possible_times(content: Content) -> list[Time]:
    stamped = [
        Time(start, end, frozenset({moment.hour * 60 + moment.minute}), marked=False)
        for start, end, moment in content.view(moments_of)
    ]
    return stamped + read_bare_hours(content.folded)


def moments_of(content: Content) -> list[tuple[int, int, datetime]]:
    """The offsets and value of each possible Unix time and printed `datetime`. Use as a view."""
    stamps = _TIMESTAMP.finditer(content.folded)
    found = [(*stamp.span(), datetime.fromtimestamp(int(stamp[0]), UTC)) for stamp in stamps]
    for printed in _PRINTED.finditer(content.folded):
        year, month, day, hour, minute = (int(part or 0) for part in printed.groups())
        with suppress(ValueError):
            found.append((*printed.span(), datetime(year, month, day, hour, minute)))
    return found


def _possible_dates(content: Content) -> list[Date]:
    """What may be dates without looking like them: Unix times, "20250304", "2025-03", "3/4"."""
    found = [
        Date(start, end, (Day(moment.year, moment.month, moment.day),))
        for start, end, moment in content.view(moments_of)
    ]
    for match in _COMPACT_DATE.finditer(content.folded):
        found.append(Date(*match.span(), (Day(int(match[1]), int(match[2]), int(match[3])),)))
    for match in _SHORT_DATE.finditer(content.folded):
        first, second = (int(number) for number in match.groups() if number)
        if max(first, second) > 1000:
            readings: tuple[Day, ...] = (Day(max(first, second), min(first, second), None),)
        else:
            readings = (Day(None, first, second), Day(None, second, first))
        if "." not in match[0] or content.folded.startswith(".", match.end()):
            found.append(Date(*match.span(), readings))
    return found


class Calendar:
    """Dates, looked up by any of their parts."""

    def __init__(self, dates: Iterator[Held[Date]]) -> None:
        self.by_day: dict[Day, list[Held[Date]]] = {}
        self.by_part: dict[Day, list[Held[Date]]] = {}
        for held in dates:
            for year, month, day in held.value.readings:
                for covered in range(day, (held.value.until or day) + 1) if day else (None,):
                    self.by_day.setdefault(Day(year, month, covered), []).append(held)
                    for part in {Day(None, month, covered), Day(year, month, None)}:
                        self.by_part.setdefault(part, []).append(held)

    def holding(self, day: Day) -> list[Held[Date]]:
        """The dates that say at least what a day says."""
        return (self.by_day if day.year and day.day else self.by_part).get(day, [])


def written_calendar(evidence: EvidenceIndex) -> Calendar:
    """The dates that the supporting sources write as dates. Use as a view."""
    sources = evidence.supporting
    return Calendar(Held(s, date) for s in sources for date in s.content.view(dates_of))


def possible_calendar(evidence: EvidenceIndex) -> Calendar:
    """The dates that their other numbers may be. Use as a view."""
    sources = evidence.supporting
    return Calendar(Held(s, date) for s in sources for date in s.content.view(_possible_dates))
