"""Times of day: a time must be one that the evidence gives, on either clock."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.checks.values.calendar.index import clock_of, possible_clock, times_of
from grounding_core.checks.values.calendar.read_times import Time
from grounding_core.checks.values.calendar.softeners import TIME_SOFTENERS, tells_the_time
from grounding_core.checks.values.stated import stated_times
from grounding_core.checks.values.value_in_context import Wording
from grounding_core.checks.values.wrong_subject import Held, Rivals
from grounding_core.evidence.verbatim import is_copied
from grounding_core.evidence.vocabulary import Vocabulary
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.messages import excerpt, not_in_sources

_MOST_COMPARED = 50


class TimeCheck(Check[Time]):
    """Compares times by the minute. One without "am" or "pm" may be either."""

    name = "time"
    phase = Phase.NAME
    softeners = TIME_SOFTENERS
    codes: ClassVar[Mapping[str, str]] = {
        "time_found": "The evidence gives the time.",
        "time_derived": "It is the length of time between two that the evidence gives.",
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
            held = _find(time, evidence.view(clock_of)) or _find(
                time, evidence.view(possible_clock)
            )
            if held:
                yield self._held(Wording(context.answer, time, found), held, context)
            elif working := _gap(time, found, context):
                message = f"{written} is the time between {working.replace(' - ', ' and ')}."
                derivation = f"{working} = {written}"
                yield self.claim(
                    context, time, Status.SUPPORTED, "time_derived", message, derivation=derivation
                )
            # "Noon" is often loosely meant, and "3:1" is a ratio.
            elif time.marked or written[-2:].isdecimal():
                nearest = _nearest(time, evidence.view(clock_of))
                message = not_in_sources(written, nearest)
                yield self.claim(
                    context, time, Status.FABRICATED, "time_not_found", message, suggestions=nearest
                )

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
    # A rival is another marked time, and most evidence has none.
    if all(
        _agree(time, held.value) or not held.value.marked
        for held in evidence.view(clock_of).values()
    ):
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


def _gap(time: Time, peers: Sequence[Time], context: Context) -> str | None:
    """The working, if it is as long as from one of the answer's times to another."""
    if time.literal is None or len(peers) > _MOST_COMPARED or tells_the_time(time, context.answer):
        return None
    clock = context.evidence.view(clock_of)
    stated = sorted({minute for peer in peers for minute in peer.minutes if minute in clock})
    pairs = ((clock[at + time.literal], clock[at]) for at in stated if at + time.literal in stated)
    return next((f"{end.written} - {start.written}" for end, start in pairs), None)


def _agree(first: Time, second: Time) -> bool:
    return not first.minutes.isdisjoint(second.minutes)


def _both_marked(first: Time, second: Time) -> bool:
    return first.marked and second.marked


def _find(time: Time, clock: dict[int, Held[Time]]) -> Held[Time] | None:
    return next((clock[minute] for minute in sorted(time.minutes) if minute in clock), None)


def _nearest(time: Time, clock: dict[int, Held[Time]]) -> list[str]:
    closest = sorted(clock, key=lambda known: (min(abs(known - at) for at in time.minutes), known))
    return list(dict.fromkeys(clock[minute].written for minute in closest[:2]))
