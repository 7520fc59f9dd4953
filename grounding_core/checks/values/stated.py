"""The dates, times, identifiers and quantities that an answer states. Use as views."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from grounding_core.checks.values.calendar.read_times import Time, read_times
from grounding_core.checks.values.numerals import scales
from grounding_core.checks.values.quantities import (
    Quantity,
    read_quantities,
    read_spelled_quantities,
)
from grounding_core.checks.values.read_identifiers import Identifier, read_identifiers
from grounding_core.text.answer import Answer
from grounding_core.text.citations import read_citations
from grounding_core.text.cues import cue, pooled, whole
from grounding_core.text.dates import Date, read_dates
from grounding_core.text.lexicon import any_of
from grounding_core.text.scanning import at_digits
from grounding_core.text.spans import Located, Span, SpanSet, blank_out
from grounding_core.text.words import LETTER, fold

_DIGIT = re.compile(r"\d")
# List numbers within a line, exponents, keycap emoji and "24/7".
_NOT_A_QUANTITY = re.compile(
    r"[(\[^\d](?:(?<=\()\d\)(?! ?%)|(?<=\[)\d\d?\]|(?<=\^)[{(]?\d\d?(?:/\d\d?)?"
    r"|(?<=\d)\ufe0f?\u20e3|(?<=[ :]\d)\)(?= [a-z])|(?<=2)4[/x]7(?:/365)?)"
)
_NUMBERED_ROWS = re.compile(r"^\| ?(?:#|no\.?|step|rank) ?\|.*(?:\n\|.*)++", re.MULTILINE)
_FIRST_CELL = re.compile(r"\n\| ?\d{1,3} ?\|")
_SCALE_TOP = re.compile(r"(?:out of|scale of(?: [01](?: to |-))?|von|sur|sobre) ?$")
_SCALE_TOPS = (5, 10, 100)
_ORDINAL = re.compile(r"(?:st|nd|rd|th|er|e|ème|º|ª)\b")
_JOINED_BEFORE = re.compile(rf"[{LETTER}_#@](?<!\bx)(?<!\dx)$|\w\.$|\w\.\w{{1,4}}:(?:\d{{1,6}}-)?$")
_COEFFICIENT_OF = re.compile(r" ?[a-z]_?\(?\d")
_LOOK_BACK = 48
_MOST_OWN_PARTS = 20


def _has_digits(answer: Answer) -> bool:
    return any(at_digits(_DIGIT, answer.folded))


def stated_dates(answer: Answer) -> list[Date]:
    """The answer's dates."""
    return read_dates(answer.text, answer.folded) if answer.view(_has_digits) else []


def stated_times(answer: Answer) -> list[Time]:
    """The answer's times of day."""
    return read_times(answer.folded)


def stated_identifiers(answer: Answer) -> list[Identifier]:
    """The answer's identifiers, including inline code that is nothing but one."""
    dated = SpanSet([*answer.view(stated_dates), *answer.view(stated_times)])
    found = [
        identifier
        for identifier in read_identifiers(answer.text, answer.folded)
        if not _within(identifier, dated)
    ]
    for code in answer.regions.inline_code:
        for inner in read_identifiers(code.text, fold(code.text))[:1]:
            if inner.end - inner.start == len(code.text) and "_" not in code.text:
                found.append(inner._replace(start=code.start, end=code.end))
    return sorted(found)


def _within(identifier: Identifier, spans: SpanSet) -> bool:
    start, end = identifier.start, identifier.end
    return spans.overlaps(start, start + 1) or (
        spans.overlaps(end - 1, end) and not identifier.key[:1].isalpha()
    )


def written_quantities(answer: Answer) -> list[Quantity]:
    """Every quantity in digits that is no part of a date, a time or an identifier."""
    if not answer.view(_has_digits):
        return []
    others: list[Located] = [
        *answer.view(stated_dates),
        *answer.view(stated_times),
        *answer.view(stated_identifiers),
    ]
    return read_quantities(blank_out(answer.folded, others), answer.language)


def stated_quantities(answer: Answer) -> list[Quantity]:
    """The quantities that say something of the world, in order.

    Left out are citation markers, list numbers, pointers such as "step 2", and the answer's
    counts of its own parts.
    """
    folded = answer.folded
    in_digits = answer.view(written_quantities)
    in_words = read_spelled_quantities(folded, answer.language)
    # "One" is a pronoun or an article more often than a count.
    found = in_digits + [
        number
        for number in in_words
        if (number.value > 1 or number.unit) and not _is_vague(number, folded)
    ]
    if not found:
        return []
    markers = [Span(*marker.span()) for marker in _NOT_A_QUANTITY.finditer(folded)]
    markers += (Span(cited.start, cited.end) for cited in answer.view(read_citations))
    for table in _NUMBERED_ROWS.finditer(folded) if "|" in folded else ():
        markers += (Span(*cell.span()) for cell in _FIRST_CELL.finditer(folded, *table.span()))
    if any(number.value == 7 for number in found):
        markers += (Span(*days.span()) for days in cue("calendar", "every_day").finditer(folded))
    aside = SpanSet(markers)
    return sorted(
        (
            number
            for number in found
            if not aside.overlaps(number.start, number.start + 1) and _is_statement(number, folded)
        ),
        key=lambda number: number.start,
    )


def _is_vague(number: Quantity, folded: str) -> bool:
    """Whether it is a scale word on its own, as in "thousands of views" or "several hundred"."""
    return folded[number.start : number.end].partition(" ")[0] in scales()


class _Patterns(NamedTuple):
    pointer: re.Pattern[str]
    own_part: re.Pattern[str]


@cache
def _patterns() -> _Patterns:
    pointers = whole(any_of(pooled("figures", "pointers")) + "[sn]?")
    parts = whole(any_of(pooled("figures", "own_parts")) + "s?")
    link = r"(?:, ?|,? (?:and|or|to|through|und|y|et|&) | ?- ?)"
    return _Patterns(
        pointer=re.compile(rf"{pointers}\.?[ *#]{{0,3}}(?:\d{{1,5}}{link}){{0,8}}$"),
        own_part=re.compile(rf"(?:-\d{{1,4}})?[ *-]{{1,3}}(?:[a-z]{{1,12}} )?{parts}"),
    )


def _is_statement(number: Quantity, folded: str) -> bool:
    before = folded[max(number.start - _LOOK_BACK, 0) : number.start]
    if number.unit or number.scale > 100:
        return not before.endswith("_")
    if number.step < 1 and _COEFFICIENT_OF.match(folded, number.end):
        return False
    if _JOINED_BEFORE.search(before[-12:]) and not (number.is_year and before.endswith("fy")):
        return False
    if number.value in _SCALE_TOPS and _SCALE_TOP.search(before):
        return False
    if number.value <= 10 and _ORDINAL.match(folded, number.end):
        return False
    patterns = _patterns()
    if part := patterns.own_part.match(folded, number.end):
        is_length = part[0].rstrip("s").endswith(("word", "wörtern", "palabra", "mot"))
        if is_length or number.value <= _MOST_OWN_PARTS:
            return False
    if "," in folded[number.start : number.end]:
        return True
    return not patterns.pointer.search(before) and not before.endswith(("word count: ", "rule of "))
