"""Times of day."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache

from grounding_core.text.cues import cue, pooled, whole
from grounding_core.text.lexicon import any_of
from grounding_core.text.scanning import at_digits

DAY_MINUTES = 24 * 60
_NOON = 12 * 60


@dataclass(frozen=True, slots=True, eq=False)
class Time:
    """A time as written.

    Attributes:
        minutes: Its readings, in minutes after midnight: "5:30" has two, "17:30" one.
        literal: Its reading on the 24-hour clock, unless it is marked.
        marked: Whether it is surely a time, and not a score, a ratio or a verse.
    """

    start: int
    end: int
    minutes: frozenset[int]
    marked: bool
    literal: int | None = None


@cache
def time_link() -> re.Pattern[str]:
    """What joins the ends of a range of times."""
    words = any_of((*pooled("calendar", "through"), *pooled("calendar", "and")))
    return re.compile(rf" {{0,3}}(?:-|{words}) {{0,3}}")


@cache
def _clock() -> re.Pattern[str]:
    marks = any_of(pooled("calendar", "hour_marks"))
    half = r" ?(?:[ap]\. ?m\b\.?|[ap]m\b)"
    ending = rf"(?:{half}| ?{marks})"
    return re.compile(
        r"(?P<hour>\d(?<![\d:$]\d)(?<!\d[.,]\d)\d?+)"
        rf"(?:(?::|\.(?=\d\d{ending})|h(?=\d\d)| h (?=\d\d\b))(?P<minute>\d\d?+)(?!\d)"
        r"(?::\d\d(?:\.\d{1,9}+)?)?)?+"
        rf"(?:(?P<half>{half})|(?P<mark> ?{marks}| (?:noon|midnight)\b)"
        rf"|(?=(?P<opens>{time_link().pattern}\d\d?(?:[:.]\d\d)?{ending}))|(?(minute)|(?!)))"
    )


def read_times(folded: str) -> list[Time]:
    """The times of a folded text, in order."""
    times = [time for match in at_digits(_clock(), folded) if (time := _time(match))]
    for key, minutes in (("noon", _NOON), ("midnight", 0)):
        if any(word in folded for word in pooled("calendar", key)):
            for word in cue("calendar", key).finditer(folded):
                if not folded[word.start() - 2 : word.start() - 1].isdecimal():
                    times.append(Time(*word.span(), frozenset({minutes}), marked=False))
    return sorted(times, key=lambda time: time.start)


def read_bare_hours(folded: str) -> list[Time]:
    """What may be hours without the marks of a time: "at 9", "9-17", "9h", "0930"."""
    return [
        Time(*match.span(), _either_half(int(hour), int(match["minute"] or 0)), marked=False)
        for match in _bare_hour().finditer(folded)
        if int(hour := match["hour"]) <= 24
    ]


@cache
def _bare_hour() -> re.Pattern[str]:
    lead = whole(any_of(pooled("calendar", "before_hours")))
    return re.compile(
        rf"(?:{lead} |(?<=[\s\"'(]\d-)|(?<=[\s\"'(]\d\d-)|(?<=[\"'])"
        r"|(?<![\d-])(?=\d\d?(?: ?h|-\d\d?(?![\d-])|[ap]\b|\.\d\d)))"
        r"(?P<hour>\d\d?)(?:\.?(?P<minute>[0-5]\d))?(?![\d:])"
    )


def _time(match: re.Match[str]) -> Time | None:
    hour, minute = int(match["hour"]), int(match["minute"] or 0)
    if (
        hour > 24
        or minute > 59
        or ("h" in match[0] and match.string.startswith(" min", match.end()))
    ):
        return None
    if match["half"] and hour <= 12:
        minutes = frozenset({hour % 12 * 60 + minute + _NOON * ("p" in match["half"])})
    elif match["hour"].startswith("0") or match[0].count(":") == 2:
        minutes = frozenset({hour % 24 * 60 + minute})
    else:
        minutes = _either_half(hour, minute)
    marked = any(match.group("half", "mark", "opens"))
    return Time(*match.span(), minutes, marked, None if marked else hour % 24 * 60 + minute)


def _either_half(hour: int, minute: int) -> frozenset[int]:
    written = hour % 24 * 60 + minute
    return frozenset({written, (written + _NOON) % DAY_MINUTES} if hour <= 12 else {written})
