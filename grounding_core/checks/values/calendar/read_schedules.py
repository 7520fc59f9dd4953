"""Weekdays and the hours that go with them: "Mon-Fri 9-5", "from 9 am to 5 pm on weekends"."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from grounding_core.checks.values.calendar.read_times import DAY_MINUTES, Time, time_link
from grounding_core.text.cues import pooled, ranked, whole
from grounding_core.text.lexicon import any_of

WEEK = frozenset(range(7))
_GROUPS = {"working_days": WEEK - {5, 6}, "weekend": frozenset({5, 6}), "every_day": WEEK}
_LONGEST_LINK = 32
_CAPITALISED_NEXT = re.compile(r" [A-Z][a-z]")
_CLOSING = re.compile(r"\b(?:clos|end|until|to\b)|^ ?[|,] ?$")


@dataclass(frozen=True, slots=True, eq=False)
class Days:
    """Some days of the week, from 0 for Monday.

    Attributes:
        by_name: Whether they are named, and not a group such as "weekends".
    """

    start: int
    end: int
    days: frozenset[int]
    by_name: bool


@dataclass(frozen=True, slots=True, eq=False)
class Hours:
    """From one time to another."""

    opens: Time
    closes: Time

    @property
    def start(self) -> int:
        """Where the first time starts."""
        return self.opens.start

    @property
    def end(self) -> int:
        """Where the second time ends."""
        return self.closes.end

    @property
    def length(self) -> int:
        """Its minutes. The same time twice gives 0, and may mean closed or open all day."""
        opens = min(self.opens.minutes)
        return min((closes - opens) % DAY_MINUTES for closes in self.closes.minutes)


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    groups = (f"(?P<{key}>{any_of(pooled('calendar', key))})" for key in _GROUPS)
    named = rf"(?P<name>{any_of(ranked('calendar', 'weekdays'))})s?"
    short = rf"(?P<short>{any_of(ranked('calendar', 'short_weekdays'))})"
    through, joiner = (any_of(pooled("calendar", key)) for key in ("through", "and"))
    return (
        re.compile(whole("|".join([named, *groups, short]))),
        re.compile(rf"\.?(?: ?- ?| {through} )"),
        re.compile(rf"\.?(?:, ?|/|,? {joiner} (?:on )?)"),
    )


def read_days(text: str, folded: str, start: int = 0, end: int | None = None) -> list[Days]:
    """Each mention of days within a stretch of a text. A range or a list is one mention."""
    day, through, joiner = _patterns()
    found: list[Days] = []
    last = 0
    for match in day.finditer(folded, start, len(folded) if end is None else end):
        kind = str(match.lastgroup)
        is_capital = text[match.start()].isupper()
        in_a_name = is_capital and _CAPITALISED_NEXT.match(text, match.end())
        if (kind == "short" and not is_capital) or (kind == "every_day" and in_a_name):
            continue
        named = kind not in _GROUPS
        lists = ranked("calendar", "weekdays") | ranked("calendar", "short_weekdays")
        number = lists[match[kind]] if named else -1
        days = frozenset({number}) if named else _GROUPS[kind]
        previous = found[-1] if found and found[-1].by_name and named else None
        gap = folded[previous.end : match.start()][:_LONGEST_LINK] if previous else ""
        if previous and through.fullmatch(gap):
            days = frozenset((last + step) % 7 for step in range((number - last) % 7 + 1))
        elif not (previous and joiner.fullmatch(gap)):
            previous = None
        if previous:
            found[-1] = Days(previous.start, match.end(), previous.days | days, by_name=True)
        else:
            found.append(Days(*match.span(), days, named))
        last = number
    # Alone, "So" and "Sun" are words.
    return [days for days in found if days.end - days.start > 3 or _before_time(folded, days.end)]


def _before_time(folded: str, offset: int) -> bool:
    return (
        folded[offset : offset + 12].lstrip("\"':.|{ ").startswith((*"0123456789", "clos", "open"))
    )


def read_hours(folded: str, times: Sequence[Time]) -> Iterator[Hours]:
    """The ranges among some times: "9 am to 5 pm", or an opening time and then a closing one."""
    place = 0
    while place + 1 < len(times):
        first, second = times[place : place + 2]
        gap = folded[first.end : min(second.start, first.end + _LONGEST_LINK + 1)]
        closing = (
            len(gap) <= _LONGEST_LINK and _CLOSING.search(gap) and not _patterns()[0].search(gap)
        )
        if time_link().fullmatch(gap) or closing:
            yield Hours(first, second)
            place += 1
        place += 1
