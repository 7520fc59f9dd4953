"""Units of measure and currencies, by their spellings in every language that has a list."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from grounding_core.text.lexicon import languages_of, lexicon

SHARE = "share"
DURATION = "duration"
TEMPERATURE = "temperature"

SECONDS = {"day": 86_400, "year": 31_557_600}

_FAHRENHEIT_AT_FREEZING = 32
_SHORTEST_WITH_PLURAL = 3


@dataclass(frozen=True, slots=True, eq=False)
class Unit:
    """A unit. `size` is in the base unit of its dimension; each currency is a dimension."""

    name: str
    dimension: str
    size: float
    is_money: bool = False

    def to_base(self, value: float) -> float:
        """A value of this unit, in the dimension's base unit."""
        return (value - self._zero) * self.size

    def from_base(self, value: float) -> float:
        """A value of the dimension's base unit, in this unit."""
        return value / self.size + self._zero

    @property
    def _zero(self) -> float:
        return _FAHRENHEIT_AT_FREEZING if self.name == "fahrenheit" else 0


@cache
def units_by_spelling() -> dict[str, Unit]:
    """Each folded spelling, with its unit."""
    english = dict(lexicon("units"))
    currencies = english.pop("money")
    by_name: dict[str, Unit] = {}
    spellings: list[tuple[str, str]] = []
    for dimension, units in (english | currencies).items():
        for name, (size, written) in units.items():
            by_name[name] = Unit(name, dimension, size, dimension in currencies)
            spellings.append((name, written))
    for language in languages_of("units"):
        if language != "en":
            spellings += lexicon("units", language).items()
    singular = {word: by_name[name] for name, written in spellings for word in written.split("|")}
    plural = {
        f"{word}s": unit
        for word, unit in singular.items()
        if len(word) >= _SHORTEST_WITH_PLURAL and word[-1].isalpha()
    }
    return plural | singular


def unit_named(spelling: str) -> Unit | None:
    """The unit with a folded spelling, whatever its spacing."""
    known = units_by_spelling()
    return known.get(spelling) or known.get(" ".join(spelling.split()))


@cache
def currencies() -> frozenset[str]:
    """The dimensions that are money."""
    return frozenset(lexicon("units")["money"])
