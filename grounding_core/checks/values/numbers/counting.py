"""Numbers that come from counting: the items of a list, or the time between two dates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from grounding_core.checks.values.calendar.index import dates_of, times_of
from grounding_core.checks.values.calendar.read_times import DAY_MINUTES, Time
from grounding_core.checks.values.calendar.timetables import timetables_of
from grounding_core.checks.values.figures import in_digits
from grounding_core.checks.values.hedges import hedge_of
from grounding_core.checks.values.numbers.conflicts import noun_after
from grounding_core.checks.values.numbers.derivations import Derivation, Operand
from grounding_core.checks.values.numbers.operands import sheet_groups, sheets_of
from grounding_core.checks.values.quantities import Quantity
from grounding_core.checks.values.stated import stated_dates, stated_quantities, stated_times
from grounding_core.checks.values.units import DURATION, SECONDS
from grounding_core.checks.values.value_in_context import Wording
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.subjects import Terms, label_terms
from grounding_core.text.dates import Date
from grounding_core.text.ordered import within
from grounding_core.text.spans import Located

_MOST_MARKS = 4
_MOST_SOURCES = 12

_Marks = tuple[Sequence[Located], ...]


def counted(
    wording: Wording[Quantity], terms: Terms, from_user: Sequence[Operand], evidence: EvidenceIndex
) -> Derivation | None:
    """The count of the items that a number's noun names, or of those past the user's threshold."""
    number = wording.value
    if number.step != 1 or number.scale != 1 or (number.unit and number.unit.dimension != DURATION):
        return None
    noun = noun_after(wording.answer.folded, number)
    for _, sheet in evidence.view(sheets_of) if noun else ():
        titles = [sheet.title, *(slot.title for slot in sheet.things[0].slots[:1])]
        if len(sheet.things) == number.value and noun in label_terms(" ".join(titles)):
            return Derivation(number.value, "the count of the listed items", ())
    if wording.answer.folded.startswith((" a week", " per week"), number.end):
        tables = (table for s in evidence.documents for table in s.content.view(timetables_of))
        if any(len(table.open_days) == number.value for table in tables):
            return Derivation(number.value, "the count of the days with hours", ())
    return _past_threshold(number, terms, from_user, evidence)


def _past_threshold(
    number: Quantity, terms: Terms, from_user: Sequence[Operand], evidence: EvidenceIndex
) -> Derivation | None:
    for limit in from_user:
        folded = limit.source.content.folded if limit.source else ""
        side = hedge_of(folded, limit.quantity)
        for group in islice(sheet_groups(evidence, terms), 2) if side in ("above", "below") else ():
            for bound in (limit.value, limit.value / limit.quantity.scale):
                past = [at for at in group.operands if (abs(at.value) > bound) == (side == "above")]
                if past and len(past) == number.value:
                    return Derivation(
                        len(past), f"the count of {', '.join(['{}'] * len(past))}", past
                    )
    return None


def time_spans(
    wording: Wording[Quantity], terms: Terms, evidence: EvidenceIndex
) -> Iterator[Derivation]:
    """The pairs of years, dates or times that lie a duration apart."""
    number, answer = wording.value, wording.answer
    if number.unit is None or number.unit.dimension != DURATION:
        return
    stated: _Marks = (
        answer.view(stated_quantities),
        answer.view(stated_dates),
        answer.view(stated_times),
    )
    lines = [(answer.text, within(marks, wording.sentence)) for marks in stated]
    for source, sentence in evidence.closest(terms)[:1]:
        content = source.content
        held: _Marks = (content.view(in_digits), content.view(dates_of), content.view(times_of))
        lines += ((content.text, within(marks, sentence)) for marks in held)
    for source in evidence.documents[-_MOST_SOURCES:]:
        dates = source.content.view(dates_of)
        lines.append(
            (source.content.text, dates if len(dates) <= _MOST_MARKS else dates[:: len(dates) - 1])
        )
    for text, marks in lines:
        points = [(mark, at) for mark in marks if (at := _seconds(mark)) is not None]
        for (first, start), (second, end) in combinations(points[:_MOST_MARKS], 2):
            if _is_span(number, abs(end - start), first):
                ends = (text[mark.start : mark.end].replace("{", "") for mark in (first, second))
                yield Derivation(number.value, "the time between {} and {}".format(*ends), ())


def _seconds(mark: object) -> float | None:
    if isinstance(mark, Quantity):
        return mark.value * SECONDS["year"] if mark.is_year else None
    if isinstance(mark, Date):
        day = mark.readings[0]
        real = day._replace(year=day.year or 2001, day=day.day or 1).on_calendar()
        return real.toordinal() * SECONDS["day"] if real else None
    return min(mark.minutes) * 60 if isinstance(mark, Time) else None


def _is_span(number: Quantity, seconds: float, mark: object) -> bool:
    size = number.unit.size if number.unit else 1
    if isinstance(mark, Time):
        return (number.value * size - seconds) % (
            DAY_MINUTES * 30
        ) == 0 and number.value * size < SECONDS["day"]
    counts_both_ends = size == (SECONDS["year"] if isinstance(mark, Quantity) else SECONDS["day"])
    excess = number.value - seconds / size
    return seconds > 0 and (
        abs(excess) <= min(0.5, number.value / 10) or (counts_both_ends and excess == 1)
    )
