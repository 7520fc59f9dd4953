"""Other readings of a source's numbers. They add to its figures, and take none away."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from grounding_core.checks.values.quantities import Quantity, read_quantities
from grounding_core.checks.values.units import unit_named
from grounding_core.text.scanning import at_digits

_TORN = re.compile(r"\d(?<![\d.,]\d)\d{0,2}+(?:(?: ?, \d{3}(?!\d))++| ?\. \d{1,3}+(?!\d))")
_ROMAN = re.compile(r"[IVXL](?<!\w.)[IVXL]{1,7}\b")
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50}
_HALF_OF = re.compile(r"half an? ([a-z]++)|an? ([a-z]++) and a half")
_KEYED = re.compile(r"_([a-z]{2,12}+)\b[a-z`:= ]{1,16}?(\d{1,15}+)(?![.,]\d)")
_AROUND = 12


def other_readings(text: str, folded: str, numbers: Sequence[Quantity]) -> Iterator[Quantity]:
    """A tokeniser's "28 , 413", "XXXIV", "half an hour", "wait_ms is 50", and "one in five"."""
    for torn in at_digits(_TORN, folded):
        lead, mended = folded[max(torn.start() - 2, 0) : torn.start()], torn[0].replace(" ", "")
        whole = read_quantities(lead + mended + folded[torn.end() : torn.end() + _AROUND])
        yield from (
            replace(at, start=torn.start(), end=torn.end())
            for at in whole
            if at.start <= len(lead) < at.end
        )
    for roman in _ROMAN.finditer(text):
        values = [*map(_ROMAN_VALUES.__getitem__, roman[0]), 0]
        total = sum(-value if value < following else value for value, following in pairwise(values))
        yield Quantity(*roman.span(), total, in_words=True)
    for half in _HALF_OF.finditer(folded) if "half" in folded else ():
        if unit := unit_named(half[1] or half[2]):
            yield Quantity(*half.span(), 0.5 if half[1] else 1.5, 0.1, unit=unit, in_words=True)
    for keyed in _KEYED.finditer(folded) if "_" in folded else ():
        if unit := unit_named(keyed[1]):
            yield Quantity(*keyed.span(2), float(keyed[2]), unit=unit, in_words=True)
    for part, of in pairwise(numbers):
        if (
            folded[part.end : of.start] in (" in ", " out of ", " in every ")
            and part.value < of.value
            and not of.is_year
        ):
            yield Quantity(
                part.start, of.end, 100 * part.value / of.value, unit=unit_named("%"), in_words=True
            )
