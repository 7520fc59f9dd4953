"""Times of day: a time must be one that the evidence gives, on either clock."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.checks.values.calendar.index import moments_of, times_of
from grounding_core.checks.values.calendar.read_times import DAY_MINUTES, Time, read_bare_hours
from grounding_core.checks.values.durations import stated_durations
from grounding_core.checks.values.hedges import is_offered, is_supposed
from grounding_core.checks.values.stated import stated_times
from grounding_core.checks.values.value_in_context import Wording
from grounding_core.checks.values.wrong_subject import Held, Rivals
from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.language import is_all_english
from grounding_core.evidence.verbatim import is_copied
from grounding_core.evidence.vocabulary import Vocabulary
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.cues import cue
from grounding_core.text.messages import excerpt, not_in_sources

_ZONE_REACH = 16
_PACE = re.compile(r" ?(?:/|per )(?:km|mi)")
_ROUNDED_MINUTES = 5
_LONGEST_SPAN_MINUTES = DAY_MINUTES - 1
_MOST_SPANS = 12
_MOST_COMPARED = 50


class TimeCheck(Check[Time]):
    """Compares times by the minute. One without "am" or "pm" may be either."""

    name = "time"
    phase = Phase.NAME
    codes: ClassVar[Mapping[str, str]] = {
        "time_found": "The evidence gives the time.",
        "time_unconfirmed": "The time is not in the evidence, but may be in another zone, worked "
        "out from a duration, or no time at all.",
        "time_not_found": "The time is not in the evidence.",
        "time_wrong_subject": "The evidence gives the time to another event.",
    }

    def find(self, answer: Answer) -> list[Time]:
        return answer.view(stated_times)

    def judge(self, found: Sequence[Time], context: Context) -> Iterator[Claim]:
        evidence = context.evidence
        for time in found:
            if context.claimed(time):
                continue
            written = context.answer.text[time.start : time.end]
            if held := _find(time, evidence.view(_clock)) or _find(
                time, evidence.view(_bare_clock)
            ):
                yield self._held(Wording(context.answer, time, found), held, context)
            elif time.marked or _is_clock_time(written):
                suggestions = _nearest(time, evidence.view(_clock))
                status, code = Status.FABRICATED, "time_not_found"
                if _may_be_worked_out(time, context):
                    status, code = Status.UNVERIFIED, "time_unconfirmed"
                message = not_in_sources(written, suggestions)
                yield self.claim(context, time, status, code, message, suggestions=suggestions)

    def _held(self, wording: Wording[Time], held: Held[Time], context: Context) -> Claim:
        time, written = wording.value, excerpt(wording.written)
        rival = _rightful(wording, context)
        if rival is None:
            message, status = f"{written} is in the sources.", Status.SUPPORTED
            return self.claim(context, time, status, "time_found", message, evidence=[held.quote()])
        return self.claim(
            context,
            time,
            Status.CONTRADICTED,
            "time_wrong_subject",
            f"The sources give {excerpt(rival.written)} here; {written} is another time.",
            evidence=[rival.quote()],
            suggestions=[rival.written],
        )


def _rightful(wording: Wording[Time], context: Context) -> Held[Time] | None:
    """The time that prose gives to the answer's subject. Timetables are for the schedule check."""
    evidence, time = context.evidence, wording.value
    if len(wording.peers) > _MOST_COMPARED or evidence.view(Vocabulary).of_records:
        return None
    places = [
        Held(source, other)
        for source in evidence.supporting
        for other in source.content.view(times_of)
        if _agree(time, other)
    ]
    if not places or is_copied(context.answer, time, evidence):
        return None
    return Rivals(evidence, times_of, _both_marked, _agree).rightful(wording, places)


def _agree(first: Time, second: Time) -> bool:
    return not first.minutes.isdisjoint(second.minutes)


def _both_marked(first: Time, second: Time) -> bool:
    return first.marked and second.marked


def _is_clock_time(written: str) -> bool:
    """False for "noon", which is often loosely meant, and for a ratio such as "3:1"."""
    return written[-2:].isdecimal()


def _find(time: Time, clock: dict[int, Held[Time]]) -> Held[Time] | None:
    return next((clock[minute] for minute in sorted(time.minutes) if minute in clock), None)


def _clock(evidence: EvidenceIndex) -> dict[int, Held[Time]]:
    return {
        minute: Held(source, time)
        for source in reversed(evidence.supporting)
        for time in reversed(source.content.view(times_of))
        for minute in time.minutes
    }


def _bare_times(content: Content) -> list[Time]:
    stamped = [
        Time(start, end, frozenset({moment.hour * 60 + moment.minute}), marked=False)
        for start, end, moment in content.view(moments_of)
    ]
    return stamped + read_bare_hours(content.folded)


def _bare_clock(evidence: EvidenceIndex) -> dict[int, Held[Time]]:
    return {
        minute: Held(source, time)
        for source in reversed(evidence.supporting)
        for time in source.content.view(_bare_times)
        for minute in time.minutes
    }


def _seconds(evidence: EvidenceIndex) -> list[float]:
    return [figure.value.value * unit.size for figure, unit in evidence.view(stated_durations)]


def _spans(evidence: EvidenceIndex) -> frozenset[int]:
    """The stated durations of less than a day, in minutes."""
    minutes = {seconds / 60 for seconds in evidence.view(_seconds)}
    return frozenset(
        sorted(round(span) for span in minutes if span <= _LONGEST_SPAN_MINUTES)[:_MOST_SPANS]
    )


def _may_be_worked_out(time: Time, context: Context) -> bool:
    answer, clock = context.answer, context.evidence.view(_clock)
    if is_offered(answer, time) or is_supposed(answer, time) or not (time.marked or clock):
        return True
    in_digits_too = any(held.written[0].isdigit() for held in clock.values())
    if not in_digits_too and not is_all_english(answer, context.evidence):
        return True  # the sources may give it in words that go unread
    if _may_be_planned(time, context) or _PACE.match(answer.folded, time.end):
        return True
    if _may_be_duration(time, context) or _may_be_local_time(time, context.evidence):
        return True
    if answer.folded.endswith(("utc+", "utc-", "gmt+", "gmt-"), 0, time.start):
        return True
    zone = cue("calendar", "zones").search(answer.folded, time.end, time.end + _ZONE_REACH)
    spans = context.evidence.view(_spans)
    # "23:59" is midnight, and 8:22 is fairly rounded to 8:20.
    shifts = {1, *spans, *(span + -span % _ROUNDED_MINUTES for span in spans)}
    reached = {minute + by for minute in time.minutes for at in shifts for by in (at, -at)}
    if zone and not {at % 30 for at in reached | time.minutes}.isdisjoint(at % 30 for at in clock):
        return True
    return any(minute % DAY_MINUTES in clock for minute in reached)


def _may_be_planned(time: Time, context: Context) -> bool:
    """Whether it is an estimate, or counted back from the user's own time by stated spans."""
    evidence, folded = context.evidence, context.answer.folded
    rough = cue("figures", "rough").search(folded, max(time.start - 14, 0), time.start)
    if rough and evidence.view(Vocabulary).of_records:
        return True
    has_timetable = any(source.content.view(times_of) for source in evidence.documents)
    typed = any(source.content.view(times_of) for source in evidence.background)
    is_deadline = folded.endswith(("by ", "by **"), 0, time.start)
    return not has_timetable and bool(evidence.view(_spans)) and (typed or is_deadline)


def _may_be_duration(time: Time, context: Context) -> bool:
    """Whether "2 h 15" or "3:35" is a stated span, or lies between two stated times."""
    clock, length = context.evidence.view(_clock), time.literal
    if length is None:
        return False
    is_between = "h" in context.answer.folded[time.start : time.end] and any(
        known + length in clock for known in clock
    )
    # "18:42" may be minutes and seconds.
    seconds = context.evidence.view(_seconds)
    return is_between or length in context.evidence.view(_spans) or length in map(round, seconds)


def _may_be_local_time(time: Time, evidence: EvidenceIndex) -> bool:
    """A Unix time is shown in the reader's zone, which is whole half hours away."""
    moments = (at for source in evidence.documents for *_, at in source.content.view(moments_of))
    return any((minute - at.minute) % 30 in (0, 1) for at in moments for minute in time.minutes)


def _nearest(time: Time, clock: dict[int, Held[Time]]) -> list[str]:
    closest = sorted(clock, key=lambda known: (min(abs(known - at) for at in time.minutes), known))
    return list(dict.fromkeys(clock[minute].written for minute in closest[:2]))
