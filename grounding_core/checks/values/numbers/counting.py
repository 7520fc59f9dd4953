"""Numbers that come from counting: the items of a list, or the time between two dates."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from grounding_core.checks.values.calendar.index import dates_of, times_of
from grounding_core.checks.values.calendar.read_times import DAY_MINUTES, Time
from grounding_core.checks.values.calendar.timetables import timetables_of
from grounding_core.checks.values.figures import in_digits
from grounding_core.checks.values.numbers.calculation import Operand
from grounding_core.checks.values.numbers.mention import LARGEST_COUNT, Mention, noun_after
from grounding_core.checks.values.numbers.rows import Rows
from grounding_core.checks.values.quantities import Quantity
from grounding_core.checks.values.stated import stated_dates, stated_quantities, stated_times
from grounding_core.checks.values.units import DURATION, SECONDS, unit_named
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.subjects import label_terms
from grounding_core.text.cues import cue
from grounding_core.text.dates import Date
from grounding_core.text.ordered import within
from grounding_core.text.spans import Located, Span

_ITEM = re.compile(r"\n(?:[-*•]|\d{1,3}[.)]) ")
_LIST = re.compile(rf"(?:\s*?(?:{_ITEM.pattern}|\n {{2}}).*+)++")
_LONGEST_LIST = 8_000
_MOST_MARKS = 4
_NEAR = 160
_MOST_SOURCES = 12

_Marks = tuple[Sequence[Located], ...]


def counted(mention: Mention, rows: Sequence[Rows], evidence: EvidenceIndex) -> str | None:
    """What a whole number is the count of: the rows that its words name, or days with hours."""
    number, folded = mention.value, mention.answer.folded
    if number.step != 1 or number.scale != 1 or (number.unit and number.unit.dimension != DURATION):
        return None
    if folded.startswith((" a week", " per week"), number.end):
        tables = (table for s in evidence.documents for table in s.content.view(timetables_of))
        if any(len(table.open_days) == number.value for table in tables):
            return "the count of the days with hours"
    noun = noun_after(folded, number)
    if noun and number.value == _items_after(mention):
        return "the count of the items listed"
    counts = (
        count
        for sheet in rows
        if not number.unit
        and not sheet.source.content.is_excerpt
        and (noun in sheet.vocabulary | label_terms(mention.question) or not noun)
        for count in sheet.counts()
    )
    return next((count.written for count in counts if count.value == number.value), None)


def _items_after(mention: Mention) -> int | None:
    """How many items the list has that a number's sentence leads in to."""
    text, end = mention.answer.text, mention.sentence.end
    listing = _LIST.match(text, end, end + _LONGEST_LIST) if text.endswith(":", 0, end) else None
    return len(_ITEM.findall(listing[0])) if listing else None


def miscounted(mention: Mention, rows: Sequence[Rows]) -> Operand | None:
    """The right count, where the words name one list, at most one value in it, and nothing else."""
    following = mention.answer.text[mention.end : mention.clause.after.end].split()[:2]
    nouns = frozenset() if mention.value.unit else label_terms(" ".join(following))
    named = [at for at in rows if nouns & label_terms(at.sheet.title) and at.explains(mention)]
    counts = (
        named[0].counts()
        if len(named) == 1 and not cue("figures", "contrasting").search(mention.said)
        else []
    )
    return counts[0] if 0 < len(counts) <= 2 else None  # those with the value, and all


def time_spans(mention: Mention, evidence: EvidenceIndex) -> Iterator[str]:
    """The pairs of years, dates or times that lie a duration apart."""
    number, answer = mention.value, mention.answer
    if number.unit is None and cue("figures", "ages").search(f"{mention.said} {mention.question}"):
        number = replace(number, unit=unit_named("year"))
    if number.unit is None or number.unit.dimension != DURATION:
        return
    around = Span(number.start - _NEAR, number.end + _NEAR)
    stated: _Marks = (
        answer.view(stated_quantities),
        answer.view(stated_dates),
        answer.view(stated_times),
    )
    lines = [(answer.text, within(marks, around)) for marks in stated]
    for source, sentence in evidence.closest(mention.subject)[:1]:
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
                ends = (text[mark.start : mark.end] for mark in (first, second))
                yield "the time between {} and {}".format(*ends)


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
    if size == SECONDS["year"] and number.value > LARGEST_COUNT and -1 <= excess <= 0:
        return True  # an age counts whole years
    return seconds > 0 and (
        abs(excess) <= min(0.5, number.value / 10) or (counts_both_ends and excess == 1)
    )
