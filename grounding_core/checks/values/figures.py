"""The quantities of the evidence, looked up by value across scales and units."""

from __future__ import annotations

import math
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from grounding_core.checks.values.numerals import scales, spelled
from grounding_core.checks.values.quantities import (
    Quantity,
    read_implied_quantities,
    read_iso_durations,
    read_quantities,
    read_spelled_quantities,
)
from grounding_core.checks.values.spellings import other_readings
from grounding_core.checks.values.units import SHARE, TEMPERATURE, Unit
from grounding_core.checks.values.wrong_subject import Held
from grounding_core.evidence.authorship import Author
from grounding_core.evidence.content import Content
from grounding_core.evidence.escapes import unescaped
from grounding_core.evidence.index import EvidenceIndex, IndexedSource, with_text
from grounding_core.evidence.language import language_of
from grounding_core.evidence.sheets import Slots, tables_of
from grounding_core.text.dates import Date, read_dates
from grounding_core.text.lexicon import any_of
from grounding_core.text.ordered import holding, within
from grounding_core.text.spans import blank_out
from grounding_core.text.tables import cells_under_years, with_cells_apart
from grounding_core.text.views import lazy
from grounding_core.text.words import LETTER

Figure = Held[Quantity]

UNSTATED_SCALES = (1e3, 1e6, 1e9, 1e5, 1e7)
_MOST_SCANNED = 200
_FLOAT_ERROR = 1e-9
# Nobody gives a month or a mile to all its digits.
_CONVERSION_ERROR = 0.015
_WIDEST_ROUNDING = 0.1
_AFTER_NAME = re.compile(
    r"(?:[a-z][-_]|[a-wyz_#]|\d:|\b(?:ticket|order|invoice|case|id|no\.|number) #?)$"
)
_BEFORE_NAME = re.compile(r":\d\d|[a-f]{1,4}\d")
_TIME_OF_STAMP = re.compile(r"-\d\d-\d\d(?:[ t]\d\d:\d\d(?::\d\d)?)?")


class Fit(IntEnum):
    """How well a figure answers for a quantity, best first."""

    EXACT = 0
    ROUNDED = 1
    LOOSE = 2  # cut short, coarsely rounded, or in a scale that the evidence does not give
    OTHER_SCALE = 3
    OTHER_UNIT = 4


class Match(NamedTuple):
    """A figure that has a quantity's digits."""

    fit: Fit
    figure: Figure


def in_digits(content: Content) -> list[Quantity]:
    """A source's quantities in digits, in order. Use as `content.view(in_digits)`."""
    folded = content.view(unescaped)
    folded = _TIME_OF_STAMP.sub(lambda stamp: " " * len(stamp[0]), folded)
    folded = with_cells_apart(folded, content.view(tables_of))
    is_english = content.text.isascii() and " the " in folded
    language = "en" if is_english else content.view(language_of)
    spans = read_iso_durations(folded)
    found = read_quantities(blank_out(folded, spans), language)
    for cell in cells_under_years(content.view(tables_of)):
        for quantity in within(found, cell):
            quantity.is_year = False  # 1647 is an amount here
    return sorted([*spans, *found], key=_start) if spans else found


def _start(quantity: Quantity) -> int:
    return quantity.start


def in_words(content: Content) -> list[Quantity]:
    """A source's quantities in words, in order. Use as `content.view(in_words)`."""
    folded = content.view(unescaped)
    found = read_spelled_quantities(folded)
    if (language := content.view(language_of)) not in ("en", "hi", "und"):
        found += read_spelled_quantities(folded, language)
    every = sorted([*found, *content.view(in_digits)], key=_start)
    others = other_readings(content.text, folded, every)
    return sorted([*found, *read_implied_quantities(folded), *others], key=_start)


def amounts(content: Content) -> list[Quantity]:
    """A source's quantities in digits other than years. Use as `content.view(amounts)`."""
    return [quantity for quantity in content.view(in_digits) if not quantity.is_year]


def is_in_name(content: Content, quantity: Quantity) -> bool:
    """Whether digits are part of an id, a date or a time, and so are no amount."""
    folded, start, end = content.folded, quantity.start, quantity.end
    if quantity.unit or quantity.in_words:
        return False
    if _AFTER_NAME.search(folded, max(start - 16, 0), start) or _BEFORE_NAME.match(folded, end):
        return True
    return holding(content.view(_dates), start) is not None


def _dates(content: Content) -> list[Date]:
    return read_dates(content.text, content.folded)


@cache
def _declaration() -> re.Pattern[str]:
    words = any_of(word for word, size in scales().items() if size >= 1e3)
    letters = any_of(spelled("letters", "en"))
    lead = r"(?:\b(?:in|en) (?:\S{1,4} )?|\(|[$£€₹] ?|\| |\b(?:usd|eur|rmb|rs\.?) )"
    return re.compile(
        rf"(?:{lead}(?P<word>{words})|[$£€]'?(?P<letter>{letters})"
        rf"|(?:[$£€('] ?000s?|\bteur|\bmiles de)(?![\d,]))(?![{LETTER}])"
    )


def declared_scales(content: Content) -> frozenset[float]:
    """The scales that a source gives for its bare numbers, as in "(in millions)" or "£'000"."""
    sizes = scales() | spelled("letters", "en")
    return frozenset(
        sizes.get(match["word"] or match["letter"], 1e3)
        for match in _declaration().finditer(content.folded)
    )


class _Shelves:
    """Some figures, sorted by value under each unit."""

    def __init__(
        self, sources: Sequence[IndexedSource], reader: Callable[[Content], list[Quantity]]
    ) -> None:
        self.by_unit: dict[Unit | None, list[tuple[float, IndexedSource, Quantity]]] = {}
        for source in sources:
            for whole in source.content.view(reader):
                for quantity in (whole, *whole.parts):
                    shelf = self.by_unit.setdefault(quantity.unit, [])
                    shelf.append((quantity.value, source, quantity))
                    if quantity.others or quantity.scale > 1:
                        values = (quantity.value / quantity.scale, *(v for v, _ in quantity.others))
                        shelf += ((v, source, quantity) for v in values if v != quantity.value)
        for shelf in self.by_unit.values():
            shelf.sort(key=_first)

    def between(self, unit: Unit | None, low: float, high: float) -> Iterator[tuple[float, Figure]]:
        shelf = self.by_unit.get(unit, [])
        first = bisect_left(shelf, low, key=_first)
        for value, source, quantity in shelf[first : first + _MOST_SCANNED]:
            if value > high:
                return
            yield value, Held(source, quantity)


def _first(entry: tuple[float, IndexedSource, Quantity]) -> float:
    return entry[0]


class Figures:
    """The quantities of some sources. Those in words are read only when digits do not serve."""

    def __init__(self, evidence: EvidenceIndex, sources: Sequence[IndexedSource]) -> None:
        self._evidence = evidence
        self._sources = with_text(sources)
        self._in_digits = _Shelves(self._sources, in_digits)

    @lazy
    def _in_words(self) -> _Shelves:
        return _Shelves(self._sources, in_words)

    @lazy
    def _declared(self) -> frozenset[float]:
        sources = self._evidence.supporting
        return frozenset().union(*(source.content.view(declared_scales) for source in sources))

    def matches(self, quantity: Quantity, *, within: Fit | None = None) -> list[Match]:
        """The figures that fit a quantity best, or all that fit it within a limit."""
        found = list(self._matches(quantity, self._in_digits))
        if within or not any(match.fit is Fit.EXACT for match in found):
            found += self._matches(quantity, self._in_words)
        worst = within or min((match.fit for match in found), default=Fit.EXACT)
        return list({match.figure.value: match for match in found if match.fit <= worst}.values())

    def near(self, quantity: Quantity, low: float, high: float) -> Iterator[Figure]:
        """The figures that could be a quantity, if its value were from low to high."""
        middle = Quantity(0, 0, (low + high) / 2, high - low, quantity.scale, quantity.unit)
        for shelves in (self._in_digits, self._in_words):
            for fit, figure in self._matches(middle, shelves, reach=0.5):
                if fit <= Fit.LOOSE and not figure.value.is_year:
                    yield figure

    def nearest(self, quantity: Quantity) -> list[Figure]:
        """The figures of the same kind and order of size, nearest first."""
        near = self._in_digits.between(quantity.unit, quantity.value / 2, quantity.value * 2)
        alike = (figure for _, figure in near if figure.value.is_year == quantity.is_year)
        return sorted(alike, key=lambda at: (abs(at.value.value - quantity.value), at.written))

    def like(self, quantity: Quantity) -> Iterator[Figure]:
        """The amounts within three times a quantity, in its unit or in none."""
        for unit in dict.fromkeys((quantity.unit, None)):
            near = self._in_digits.between(unit, quantity.value / 3, quantity.value * 3)
            yield from (figure for _, figure in near if not figure.value.is_year)

    def _matches(self, quantity: Quantity, shelves: _Shelves, reach: float = 1) -> Iterator[Match]:
        for unit in shelves.by_unit:
            for value, step, fit in _readings(quantity, unit):
                width = step * reach + value * _FLOAT_ERROR
                for held, figure in shelves.between(unit, value - width, value + width):
                    closeness = _closeness(value, step, held, quantity, figure.value)
                    dropped = quantity.scale > 1 and held * figure.value.scale == figure.value.value
                    if dropped and figure.value.scale > 1:
                        continue
                    if closeness is not None and (fit < Fit.LOOSE or closeness is Fit.EXACT):
                        yield Match(max(fit, closeness), figure)
            if quantity.value >= 1e3 and (unit is None or quantity.unit in (None, unit)):
                yield from self._in_other_scales(quantity, unit, shelves, reach)

    def _in_other_scales(
        self, quantity: Quantity, unit: Unit | None, shelves: _Shelves, reach: float
    ) -> Iterator[Match]:
        """Figures that leave their scale to a heading, or that have the digits in another."""
        for scale in UNSTATED_SCALES if quantity.scale > 1 or quantity.round_step >= 1e3 else ():
            for whole_value, whole_step in quantity.readings:
                value = whole_value / scale
                step = (whole_step if quantity.scale > 1 else max(whole_step, scale / 100)) / scale
                width = step * reach + value * _FLOAT_ERROR
                for held, figure in shelves.between(unit, value - width, value + width):
                    closeness = _closeness(value, step, held, quantity, figure.value)
                    if closeness is None:
                        continue
                    if figure.value.is_year:  # or an amount, as 1647 is for "$1,647M"
                        closeness = Fit.LOOSE
                        if scale not in self._declared or quantity.digits != len("1647"):
                            continue
                    fit = self._scale_fit(figure, scale)
                    if fit is Fit.EXACT or (closeness < Fit.LOOSE and fit is Fit.LOOSE):
                        yield Match(max(fit, closeness), figure)
                    elif closeness is Fit.EXACT and scale == quantity.scale:
                        yield Match(Fit.OTHER_SCALE, figure)

    def _scale_fit(self, figure: Figure, scale: float) -> Fit:
        if figure.value.scale > 1 or figure.value.in_words:
            return Fit.OTHER_SCALE
        if scale in self._declared:
            return Fit.EXACT
        content = figure.source.content
        if content.view(declared_scales):
            return Fit.OTHER_SCALE
        if content.view(Slots).at(figure.value):
            return Fit.LOOSE if self._declared else Fit.EXACT
        # Text from a PDF loses its tables, and a chunk the heading that gave their scale.
        return Fit.LOOSE if figure.value.digits > 2 else Fit.OTHER_SCALE


def document_figures(evidence: EvidenceIndex) -> Figures:
    """The documents' figures. Use as a view."""
    return Figures(evidence, evidence.documents)


def typed_figures(evidence: EvidenceIndex) -> Figures:
    """The figures of the instructions and the user's messages. Use as a view."""
    return Figures(evidence, evidence.written_by(Author.APPLICATION, Author.USER))


def metadata_figures(evidence: EvidenceIndex) -> Figures:
    """The figures in the documents' ids and metadata, which are no amounts. Use as a view."""
    return Figures(evidence, evidence.written_by(Author.INDEX))


def _readings(quantity: Quantity, unit: Unit | None) -> Iterator[tuple[float, float, Fit]]:
    """A quantity's values and steps in another unit, with the best fit that each could give."""
    own = quantity.unit
    same = own is None or unit is None or own is unit or {own.name, unit.name} == _POUNDS
    for value, step in quantity.readings:
        if same:
            yield value, step, Fit.EXACT
        elif own and unit:
            yield value, step, Fit.OTHER_UNIT
            if own.dimension == unit.dimension:
                sign = -1 if quantity.negative and own.dimension == TEMPERATURE else 1
                converted = abs(unit.from_base(own.to_base(sign * value)))
                ratio = own.size / unit.size
                error = 0 if math.log10(ratio) % 1 < _FLOAT_ERROR else converted * _CONVERSION_ERROR
                yield converted, max(step * ratio, 2 * error), Fit.EXACT
        if own and own.dimension == SHARE and unit is None and value * own.size < 1:
            yield value * own.size, step * own.size, Fit.EXACT
        elif own is None and unit and unit.dimension == SHARE and value < 1:
            yield value / unit.size, step / unit.size, Fit.EXACT


_POUNDS = {"pound", "sterling"}


def _closeness(
    value: float, step: float, held: float, stated: Quantity, figure: Quantity
) -> Fit | None:
    distance = abs(value - held)
    if distance <= value * _FLOAT_ERROR:
        return Fit.EXACT
    if stated.is_year or figure.is_year:
        return None
    if stated.digits < 2 and stated.unit is None and figure.unit is not None:
        return None
    is_rounding = distance <= step / 2 * (1 + _FLOAT_ERROR)
    if is_rounding and distance <= held * _WIDEST_ROUNDING:
        return Fit.ROUNDED
    if stated.in_words or (stated.digits < 2 and stated.unit is not figure.unit):
        return None
    if is_rounding:
        return Fit.LOOSE
    return Fit.LOOSE if value < held < value + step * (1 - _FLOAT_ERROR) else None


def same_value(stated: Quantity, figure: Quantity) -> bool:
    """Whether two quantities have the same digits, give or take rounding and an unstated scale."""
    return any(
        abs(stated.value - figure.value * scale) <= stated.step / 2
        for scale in (1, 1 / figure.scale, *(UNSTATED_SCALES if stated.scale > 1 else ()))
    )


def same_dimension(first: Quantity, second: Quantity) -> bool:
    """Whether one quantity could stand in the place of another. Tables leave out currencies."""
    if first.unit and second.unit:
        return first.unit.dimension == second.unit.dimension
    return not (first.is_share or second.is_share) and first.is_year == second.is_year
