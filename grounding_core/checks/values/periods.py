"""A figure of the evidence as one point of a yearly series."""

from __future__ import annotations

import re
from typing import NamedTuple

from grounding_core.checks.values.figures import amounts, same_dimension
from grounding_core.checks.values.quantities import Quantity
from grounding_core.evidence.content import Content
from grounding_core.evidence.sheets import Slots
from grounding_core.evidence.subjects import Terms
from grounding_core.text.ordered import holding, within
from grounding_core.text.spans import Span

_ONLY_A_YEAR = re.compile(r"(?:fy ?|fiscal (?:year )?)?((?:19|20)\d\d)", re.IGNORECASE)
_IN_YEAR = re.compile(r"(?: [a-z]{2,20})? in ((?:19|20)\d\d)\b")
_COMPARING = re.compile(r",? (?:compared (?:with|to)|versus|against) ")


class Point(NamedTuple):
    """A figure for a year."""

    year: int
    figure: Quantity


def series_at(content: Content, offset: int) -> list[Point]:
    """The positive figures of the row or the sentence at an offset, oldest first."""
    figure = holding(content.view(amounts), offset)
    points = [] if figure is None else _in_row(content, figure) or _in_sentence(content, figure)
    is_plain = not any(_is_negative(point.figure, content.text) for point in points)
    has_each_year_once = len({point.year for point in points}) == len(points)
    return sorted(points, key=lambda point: point.year) if is_plain and has_each_year_once else []


def subject_at(content: Content, offset: int) -> Terms:
    """The stems that name the row, or else the sentence, at an offset."""
    if slot := content.view(Slots).at(Span(offset, offset + 1)):
        return slot.thing.terms
    sentence = holding(content.sentences, offset)
    return sentence.terms if sentence else frozenset()


def _in_row(content: Content, figure: Quantity) -> list[Point]:
    slot = content.view(Slots).at(figure)
    return [
        Point(int(year[1]), held[0])
        for other in (slot.thing.slots if slot else ())
        if (year := _ONLY_A_YEAR.fullmatch(other.title))
        if len(held := within(content.view(amounts), other)) == 1
    ]


def _in_sentence(content: Content, figure: Quantity) -> list[Point]:
    """As in "920 in 2024, compared with 800 in 2023"."""
    sentence = holding(content.sentences, figure.start)
    figures = within(content.view(amounts), sentence) if sentence else ()
    if len(figures) != 2 or not same_dimension(*figures):
        return []
    first, second = (_IN_YEAR.match(content.folded, one.end) for one in figures)
    if first and second and _COMPARING.fullmatch(content.folded, first.end(), figures[1].start):
        return [Point(int(first[1]), figures[0]), Point(int(second[1]), figures[1])]
    return []


def _is_negative(figure: Quantity, text: str) -> bool:
    return figure.negative or text[figure.end : figure.end + 2].lstrip().startswith(")")
