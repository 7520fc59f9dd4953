"""Quantities: numbers with their sign, scale and unit, however they are written."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from grounding_core.checks.values.numerals import (
    Reading,
    read_digits,
    read_number_words,
    scales,
    spelled,
)
from grounding_core.checks.values.units import SHARE, Unit, unit_named, units_by_spelling
from grounding_core.text.lexicon import any_of, languages_of, lexicon
from grounding_core.text.scanning import at_digits
from grounding_core.text.words import LETTER

_VULGAR = "¼½¾⅓⅔⅛⅜⅝⅞"
# Opens with one character class, which is scanned for far faster than alternatives are tried.
_NUMERAL = re.compile(
    rf"[\d{_VULGAR}](?:(?<=[{_VULGAR}])(?P<vulgar>)"
    rf"|(?P<mixed>\d?(?: ?[{_VULGAR}]|[ -][1-7][/⁄][2348](?![\d/])))"
    r"|(?<![\d/]\d)(?<!/\d)(?P<fraction>\d?[/⁄][1-9]\d?(?![\d/]|[.,]\d))"
    r"|(?P<spaced>\d{0,2}+(?:[ ']\d{3}(?!\d)){1,6}+(?:[.,]\d++(?![.,]\d))?+(?![.,]\d))"
    r"|\d*+(?:[.,٫٬]\d++)*+"
    r"(?P<exponent>e[-+]?\d{1,2}(?!\w)"
    r"| ?[×x*] ?10(?:\^[-+]?\d\d?|\^\([-+]?\d\d?\)|⁻?[⁰¹²³⁴-⁹]{1,2}))?)"
)
_ISO_DURATION = re.compile(
    r"pt(?<!\wpt)(?=\d{1,4}[hms])(?:(\d{1,4})h)?(?:(\d{1,4})m)?(?:(\d{1,4})s)?\b"
)
_POWER = re.compile(r"^ ?[×x*] ?10|[e^()]")
_RAISED = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_LIST_OF_YEARS = re.compile(r"(?:19|20)\d\d(?:,(?:19|20)\d\d)++")
_DIGITS = re.compile(r"\d++")
_LIST_ITEM = re.compile(r"\d++(?:\.\d++(?![.\d]))?")
_GAP = r"[ ~-]{0,4}+"
_AND_A_HALF = (" and a half", "-and-a-half")
_LONGEST_PREFIX = 9
_CURRENCY_ENDS = frozenset("$€£¥₹drpybfs.ु")
_YEARS = range(1500, 2101)


@dataclass(slots=True, eq=False)
class Quantity:
    """A number as written. The offsets take in its sign, currency, scale and unit.

    Attributes:
        value: Its size, without the sign, and with the scale applied.
        step: The place value of its last digit, likewise scaled: 1e8 for "4.2 billion".
        scale: 1e9 for "4.2 billion".
        others: Other ways to read it, such as 1250 for "1.250".
        parts: The numbers that it may really be a sequence of, as in "4/5" or "100 200".
        in_words: Whether it is spelled out.
        is_year: Whether it is four bare digits that may name a year.
    """

    start: int
    end: int
    value: float
    step: float = 1.0
    scale: float = 1.0
    unit: Unit | None = None
    negative: bool = False
    others: tuple[Reading, ...] = ()
    parts: tuple[Quantity, ...] = ()
    in_words: bool = False
    is_year: bool = False

    @property
    def signed(self) -> float:
        """The value with its sign."""
        return -self.value if self.negative else self.value

    @property
    def readings(self) -> tuple[Reading, ...]:
        """Every way to read it, likeliest first."""
        return (Reading(self.value, self.step), *self.others)

    @property
    def round_step(self) -> float:
        """`step`, if its final zeros are only rounding: 100 for "4,200"."""
        step = self.step
        while step >= self.scale and self.value >= 10 * step and not round(self.value / step) % 10:
            step *= 10
        return step

    @property
    def digits(self) -> int:
        """How many significant digits it is written with."""
        return len(str(round(self.value / self.step)))

    @property
    def is_share(self) -> bool:
        """Whether it is a percentage or the like."""
        return self.unit is not None and self.unit.dimension == SHARE

    def rescale(self, scale: float) -> None:
        """Apply a scale word."""
        self.value *= scale
        self.step *= scale
        self.scale *= scale
        self.others = tuple(Reading(value * scale, step * scale) for value, step in self.others)


class _Patterns(NamedTuple):
    before: re.Pattern[str]
    after: re.Pattern[str]
    range_link: re.Pattern[str]
    article: re.Pattern[str]


@cache
def _patterns() -> _Patterns:
    units = units_by_spelling()
    money = any_of(word for word, unit in units.items() if unit.is_money and len(word) <= 3)
    scale, ends = any_of(scales()), rf"(?![{LETTER}]|(?<=[a-z])\d)"
    letters = any_of(spelled("letters", "en"))
    links = (lexicon("numerals", code)["range_words"] for code in languages_of("numerals"))
    articles = "|".join(rf"{word}(?<!\w{word})" for word in lexicon("numerals")["articles"])
    return _Patterns(
        before=re.compile(rf"((?:(?<![{LETTER}])|(?=[$€£¥₹])){money}) {{0,3}}[(-]?$"),
        after=re.compile(
            rf"(?:\)(?= ?(?:%|{scale})))?\+?"
            rf"(?:{_GAP}(?P<scale>{scale}){ends}(?: (?P<second>{scale}){ends})?(?: de| d'| of)?+"
            rf"|(?P<space> ?)(?P<letter>{letters})(?![{LETTER}\d/²]|-[a-z]| 2\b))?"
            rf"(?:{_GAP}(?P<unit>{any_of(units)}){ends})?"
        ),
        range_link=re.compile(rf" ?- ?| {any_of(word for words in links for word in words)} "),
        article=re.compile(rf"(?:{articles})(?= [a-z])"),
    )


def read_quantities(folded: str, language: str = "en") -> list[Quantity]:
    """The quantities that a folded text writes in digits, in order.

    Digits within dates, times and identifiers are read too; callers leave out what they must.
    """
    decimal_comma = language not in ("en", "hi", "und")
    found: list[Quantity] = []
    reached = 0
    for match in at_digits(_NUMERAL, folded):
        if match.start() >= reached:
            for quantity in _numbers(match, decimal_comma):
                _read_prefix(quantity, folded, reached)
                _read_suffix(quantity, folded)
                found.append(quantity)
                reached = quantity.end
    return _joined(found, folded)


def read_spelled_quantities(folded: str, language: str = "en") -> list[Quantity]:
    """The quantities that a folded text writes in words, in order."""
    found = []
    for number in read_number_words(folded, language):
        after_digit = folded[max(number.start - 2, 0) : number.start].rstrip(" -")[-1:].isdecimal()
        if after_digit and folded[number.start : number.end].partition(" ")[0] in scales():
            continue  # the scale of a number in digits
        step = 0.01 if number.is_fraction else number.scale
        quantity = Quantity(*number[:3], step, number.scale, in_words=True)
        if folded.startswith(_AND_A_HALF, quantity.end):
            quantity.value, quantity.step, quantity.end = (
                number.value + 0.5,
                0.1,
                number.end + len(_AND_A_HALF[0]),
            )
        _read_suffix(quantity, folded)
        found.append(quantity)
    return _joined(found, folded)


def read_implied_quantities(folded: str) -> Iterator[Quantity]:
    """The quantities that an English article stands for: "a week", "a million", "a third"."""
    fractions = spelled("fractions", "en")
    for article in _patterns().article.finditer(folded):
        quantity = Quantity(*article.span(), 1.0, in_words=True)
        following = folded[article.end() + 1 : article.end() + 12].partition(" ")[0]
        if following in fractions:
            end = article.end() + 1 + len(following)
            yield replace(quantity, end=end, value=1 / fractions[following], step=0.01)
        _read_suffix(quantity, folded)
        if quantity.end > article.end():
            yield quantity


def read_iso_durations(folded: str) -> list[Quantity]:
    """The durations that a folded text writes as "pt8h45m"."""
    found = []
    for match in _ISO_DURATION.finditer(folded):
        hours, minutes, seconds = (int(part or 0) for part in match.groups())
        value = 60 * hours + minutes + seconds / 60
        found.append(Quantity(*match.span(), value, unit=unit_named("min")))
    return found


def _numbers(match: re.Match[str], decimal_comma: bool) -> list[Quantity]:
    written, (start, end), form = match[0], match.span(), match.lastgroup
    if form is None and len(written) <= 4 and written.isdecimal():
        value = float(written)
        return [Quantity(start, end, value, is_year=len(written) == 4 and int(value) in _YEARS)]
    if _LIST_OF_YEARS.fullmatch(written):  # as in the header of a CSV file
        return [replace(year, is_year=True) for year in _pieces(match, _DIGITS)]
    if form in ("vulgar", "mixed", "fraction"):
        return [_fraction(match)]
    if form == "exponent":
        digits = written.removesuffix(match[form])
        power = _POWER.sub("", match[form].translate(_RAISED))
        readings = tuple(
            Reading(value * 10.0 ** int(power), step * 10.0 ** int(power))
            for value, step in read_digits(digits)
        )
    else:
        readings = read_digits(written, decimal_comma=decimal_comma)
    if not readings:
        return _pieces(match, _LIST_ITEM)
    quantity = Quantity(start, end, *readings[0], others=readings[1:])
    if form == "spaced" or ("," in written and match.string[start - 1 : start] == "["):
        quantity.parts = tuple(_pieces(match, _LIST_ITEM))
    return [quantity]


def _pieces(match: re.Match[str], piece: re.Pattern[str]) -> list[Quantity]:
    pieces = piece.finditer(match.string, *match.span())
    return [Quantity(*at.span(), *read[0]) for at in pieces if (read := read_digits(at[0]))]


def _fraction(match: re.Match[str]) -> Quantity:
    parts = _pieces(match, _DIGITS)
    values = [part.value for part in parts]
    if match[0][-1] in _VULGAR:
        return Quantity(*match.span(), sum(values) + unicodedata.numeric(match[0][-1]), 0.01)
    value = sum(values[:-2]) + values[-2] / values[-1]
    return Quantity(*match.span(), value, 0.01, parts=tuple(parts))


def _read_prefix(quantity: Quantity, folded: str, earliest: int) -> None:
    """Take in a leading decimal point, a currency and a minus sign."""
    start = quantity.start
    before = folded[max(start - 2, 0) : start].rjust(2)
    if before[1] == "." and before[0] in " ($=-" and folded[start : quantity.end].isdecimal():
        quantity.rescale(10.0 ** (start - quantity.end))
        quantity.scale, quantity.is_year, start = 1.0, False, start - 1
    digits_start = start
    window = max(start - _LONGEST_PREFIX, earliest)
    if folded[window:start].rstrip(" *(-")[-1:] in _CURRENCY_ENDS and (
        currency := _patterns().before.search(folded, window, start)
    ):
        quantity.unit, quantity.is_year, start = unit_named(currency[1]), False, currency.start()
    if start > earliest and folded[start - 1] == "-":
        lead = folded[start - 2] if start > 1 else " "
        if not lead.isalnum() and lead not in "%)-°":
            quantity.negative, start = True, start - 1
    elif "-" in folded[start:digits_start]:
        quantity.negative = True
    quantity.start = start


def _read_suffix(quantity: Quantity, folded: str) -> None:
    """Take in a scale and a unit."""
    after = _patterns().after.match(folded, quantity.end)
    if after is None or after.lastgroup is None:
        return
    end = after.end(after.lastgroup)
    unit = unit_named(after["unit"]) if after["unit"] else None
    if unit and not _owns_unit(quantity, unit, folded, after):
        unit, end = None, max(quantity.end, *map(after.end, ("scale", "second", "letter")))
    for word in (after["scale"], after["second"]):
        if word:
            quantity.rescale(scales()[" ".join(word.split())])
    if letter := after["letter"]:
        scale = spelled("letters", "en")[letter]
        if letter == "mil" or ((paid := quantity.unit or unit) and paid.is_money):
            quantity.rescale(scale)
        else:
            if not after["space"] or letter in "km":  # "5m" is five metres or five million
                quantity.others += (Reading(quantity.value * scale, quantity.step * scale),)
            unit = unit_named(letter)
            end = after.end("letter") if unit or not after["space"] else quantity.end
    quantity.unit = quantity.unit or unit
    quantity.is_year = quantity.is_year and end == quantity.end
    quantity.end = end


def _owns_unit(quantity: Quantity, unit: Unit, folded: str, after: re.Match[str]) -> bool:
    """False for the "$" of "2019 $500", the "year" of "2019 year end" or "a $5 day pass"."""
    if unit.is_money and folded[after.end() : after.end() + 2].lstrip(" (")[:1].isdecimal():
        return False
    if after["unit"] == "s":  # not "the 70s"
        return quantity.step < 1 or after.start("unit") > quantity.end
    if quantity.unit is not None:
        return unit.dimension == quantity.unit.dimension
    return not (quantity.is_year and unit.name in ("year", "second", "month", "day"))


def _joined(found: list[Quantity], folded: str) -> list[Quantity]:
    """Share a range's unit between its ends, and make one quantity of "1 hour 30 minutes"."""
    joined = found[:1]
    for first, second in pairwise(found):
        gap = second.start - first.end
        if gap > _LONGEST_PREFIX:
            joined.append(second)
            continue
        if gap <= 1 and _is_remainder(joined[-1], second, folded):
            joined[-1] = _with_remainder(joined[-1], second)
            continue
        if gap == 1 and first.is_year and folded[first.end] in "-/":
            _complete_year(first, second)
        if gap == 1 and folded[first.end] == "-" and first.scale == 1 and not first.is_year:
            _share_letter(first, second)
        is_minutes = gap == 1 and not second.unit and 10 <= second.value < 60 and first.step == 1
        if is_minutes and folded.endswith(("hour ", "hours "), 0, second.start):
            second.unit = unit_named("min")  # "2 hours 40"
        if second.unit or second.scale > 1:
            between = folded[first.end : second.start]
            if first.unit is unit_named("h") and second.unit is unit_named("m") and gap <= 1:
                second.unit, second.others = unit_named("min"), ()  # "7h 35m"
            if first.unit is unit_named("m") and second.unit is unit_named("sec") and gap <= 1:
                first.unit, first.others = unit_named("min"), ()  # "3m 42s"
            if between in ("", " ", " and ", ", ") and _is_smaller_part(joined[-1], second):
                joined[-1] = _compound(joined[-1], second)
                continue
            if _patterns().range_link.fullmatch(between) and not first.is_year:
                _inherit(first, second, between.strip())
        joined.append(second)
    return joined


def _share_letter(first: Quantity, second: Quantity) -> None:
    """Let a letter that may be a scale apply to both ends of "$200-250m" or "80-120k"."""
    scale = second.others[-1].value / second.value if second.others and second.value else 1
    if scale >= 1e3 and first.unit and first.unit.is_money:
        second.unit, second.others = first.unit, ()
        second.rescale(scale)
    elif scale >= 1e3:
        first.others += (Reading(first.value * scale, first.step * scale),)


def _complete_year(first: Quantity, second: Quantity) -> None:
    """Let the end of "1991-92" also be read as 1992."""
    year = first.value // 100 * 100 + second.value
    if second.end - second.start == len("92") and not second.unit and year > first.value:
        second.others += (Reading(year, 1),)


def _is_remainder(first: Quantity, second: Quantity, folded: str) -> bool:
    """Whether a number ends the one before it, as in Spanish "48 mil 500" and French "19€99"."""
    if folded.endswith(" mil ", 0, second.start):
        return second.value / second.scale < first.scale
    return folded.startswith("€", first.end) and second.end - first.end == len("€99")


def _with_remainder(first: Quantity, second: Quantity) -> Quantity:
    if first.scale == 1:
        return replace(second, start=first.start, value=first.value + second.value / 100, step=0.01)
    return replace(second, start=first.start, value=first.value * second.scale + second.value)


def _inherit(first: Quantity, second: Quantity, link: str) -> None:
    certain = link == "-"
    if first.scale == 1 < second.scale and first.unit in (None, second.unit):
        scaled = Reading(first.value * second.scale, first.step * second.scale)
        if certain and scaled.value <= second.value:
            first.rescale(second.scale)
        elif scaled.value <= 100 * second.value:
            first.others += (scaled,)
    if certain or (link == "to" and first.value < second.value and second.scale == 1):
        first.unit = first.unit or second.unit


def _is_smaller_part(first: Quantity, second: Quantity) -> bool:
    if first.scale > 1 and first.unit in (None, second.unit):
        return first.scale > second.value >= second.scale > 1  # "2 crore 50 lakh"
    if first.unit is None or second.unit is None or first.unit.dimension != second.unit.dimension:
        return False
    whole = first.step == 1 and not first.is_share
    return whole and first.unit.size > second.unit.size * max(second.value, 1)


def _compound(first: Quantity, second: Quantity) -> Quantity:
    ratio = first.unit.size / second.unit.size if first.unit and second.unit else 1
    parts = (*(first.parts or (first,)), second)
    return replace(second, start=first.start, value=first.value * ratio + second.value, parts=parts)
