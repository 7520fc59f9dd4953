"""Records store bare numbers in units of their own: cents, bytes, milliseconds, kelvins."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from grounding_core.checks.values.figures import Figure, in_digits
from grounding_core.checks.values.quantities import Quantity
from grounding_core.checks.values.units import TEMPERATURE, Unit, unit_named, units_by_spelling
from grounding_core.checks.values.wrong_subject import Held
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.sheets import Slot, Slots

_KELVIN_AT_FREEZING = 273.15
_MINOR_UNITS = (1e2, 1e6)
_BINARY_STEPS = tuple(1024.0**power for power in range(1, 5))
_IN_KEYS = {"c": "°c", "f": "°f", "s": "sec", "in": "inch"}
_MOST_COMPARED = 300


class Stored(NamedTuple):
    """A record's figure that a quantity restates. `named` is whether its key gives the unit."""

    figure: Figure
    named: bool


def stored_as(number: Quantity, evidence: EvidenceIndex, only: Figure | None) -> Stored | None:
    """The figure that has a quantity's value in another unit: `only`, or else any field's."""
    if number.unit is None or number.is_share or not evidence.view(_fields):
        return None
    readings = list(_readings(number, number.unit))
    found = None
    for figure, slot in evidence.view(_fields):
        if (figure.value.unit and figure.value.unit.is_money) or (
            only and figure.value is not only.value
        ):
            continue
        named = unit_in(slot.title)
        for value, slack, unit in readings:
            if abs(abs(value) - figure.value.value) <= slack:
                if unit and unit is named:
                    return Stored(figure, named=True)
                if named is None or unit is None:
                    found = found or Stored(figure, named=False)
    return found


def is_in_other_unit(number: Quantity, figure: Figure) -> bool:
    """Whether a bare figure's key gives it another unit, as `amount_cents` does against dollars."""
    slot = figure.source.content.view(Slots).at(figure.value) if number.unit else None
    if slot is None or figure.value.unit or slot.thing.sheet.is_table or not number.unit:
        return False
    named = unit_in(slot.title)
    is_alike = named and (
        named.dimension == number.unit.dimension or named.is_money == number.unit.is_money is True
    )
    return bool(is_alike and named and named.size != number.unit.size)


def keyed_figures(evidence: EvidenceIndex) -> list[Figure]:
    """The bare figures whose key names their unit, as in `"window_days": 30`. Use as a view."""
    return [
        Held(figure.source, replace(figure.value, unit=unit, is_year=False))
        for figure, slot in evidence.view(_fields)
        if figure.value.unit is None and (unit := unit_in(slot.title))
        if figure.source.content.text[slot.start : slot.end].strip("\"'") == figure.written
    ]


def _fields(evidence: EvidenceIndex) -> list[tuple[Figure, Slot]]:
    fields = [
        (Held(source, quantity), slot)
        for source in evidence.documents
        if source.content.view(Slots).sheets
        for quantity in source.content.view(in_digits)[:_MOST_COMPARED]
        if (slot := source.content.view(Slots).at(quantity))
    ]
    return fields[-_MOST_COMPARED:]


def unit_in(title: str) -> Unit | None:
    """The unit that a key names, as "window days" does."""
    *others, last = title.lower().strip("() ").replace("(", "").split(" ")
    # Elsewhere in a key only a plural names the unit, as in "minutes before" but not "day rate".
    plurals = (word for word in others if len(word) > 3 and word.endswith("s"))
    own = () if others[-1:] == ["per"] else (_IN_KEYS.get(last, last),)
    codes = (unit for unit in map(unit_named, others) if unit and unit.is_money)
    return next(filter(None, map(unit_named, (*plurals, *own))), None) or next(codes, None)


def _readings(number: Quantity, own: Unit) -> Iterator[tuple[float, float, Unit | None]]:
    """A quantity in each other unit, and how far its rounding may have moved it."""
    slack = number.step / 2 * (1 + 1e-9)
    base = own.to_base(number.signed)
    for unit in dict.fromkeys(units_by_spelling().values()):
        if unit.dimension == own.dimension and unit is not own:
            # "2 hours" does not stand for 1.6 of them, though 50 lb does for 23 kg.
            reach = max(
                min(slack, number.value / 20), number.value / 50 * (own.dimension == "mass")
            )
            yield unit.from_base(base), reach * own.size / unit.size, unit
    if own.dimension == TEMPERATURE:
        yield base + _KELVIN_AT_FREEZING, slack * own.size, None
    elif own.is_money:
        yield from ((number.value * by, 1e-6 * by, None) for by in _MINOR_UNITS)
    elif own.dimension == "data":
        yield from ((number.value * by, slack * by, None) for by in _BINARY_STEPS)
