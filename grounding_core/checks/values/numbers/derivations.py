"""Reproduces a number that is not in the evidence from numbers that are.

A blind search over pairs finds a derivation for almost anything, so the words of the sentence
and the question choose both the operation and the operands.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cache
from itertools import combinations, permutations
from typing import NamedTuple

from grounding_core.checks.values.figures import UNSTATED_SCALES
from grounding_core.checks.values.quantities import Quantity
from grounding_core.evidence.index import IndexedSource
from grounding_core.text.lexicon import languages_of, lexicon
from grounding_core.text.words import WORD, stem

_FLOAT_ERROR = 1e-9
_ROUGH_ERROR = 0.03
_MOST_PAIRED = 10


class Calculation(Enum):
    """A kind of calculation, by the name of its word list."""

    CHANGE = "change"
    SUM = "sum"
    MEAN = "mean"
    RATIO = "ratio"
    PRODUCT = "product"


@cache
def _announcing(table: str) -> dict[str, Calculation]:
    return {
        stem(word): Calculation(name)
        for language in languages_of("figures")
        for name, words in lexicon("figures", language).get(table, {}).items()
        for word in words.split()
    }


def announced_in(folded: str, *, surely: bool = False) -> frozenset[Calculation]:
    """The calculations that a text speaks of. `surely` leaves out everyday words such as "up"."""
    stems = set(map(stem, WORD.findall(folded)))
    tables = map(_announcing, ("calculations",) if surely else ("calculations", "hints"))
    return frozenset(table[term] for table in tables for term in stems & table.keys())


class Operand(NamedTuple):
    """A number to calculate with. `source` is None for one of the answer's own."""

    quantity: Quantity
    value: float
    written: str
    source: IndexedSource | None = None

    @classmethod
    def constant(cls, value: int) -> Operand:
        """A number that needs no source."""
        return cls(Quantity(0, 0, value), value, str(value))


class Derivation(NamedTuple):
    """A calculation and its value.

    Attributes:
        template: The working, with a "{}" for each operand.
        is_ratio: Whether the value has no unit.
    """

    value: float
    template: str
    operands: Sequence[Operand]
    is_ratio: bool = False

    @property
    def working(self) -> str:
        """The calculation as text."""
        written = (
            f"({at.written})" if at.written[0] == "-" else at.written for at in self.operands
        )
        return self.template.format(*written)


class Group(NamedTuple):
    """Operands that belong together.

    Attributes:
        is_series: Whether they may be summed or averaged as a whole.
        paired: Whether any two of them may be combined.
    """

    operands: Sequence[Operand]
    is_series: bool = False
    paired: bool = True


@dataclass(frozen=True)
class Target:
    """A number to reproduce, and the calculations that may be tried."""

    quantity: Quantity
    calculations: frozenset[Calculation]
    rough: bool = False

    def derive(self, groups: Iterable[Group]) -> Derivation | None:
        """The first calculation within a group that gives the number."""
        candidates = (found for group in groups for found in self._candidates(group))
        return next(filter(self.is_reached_by, candidates), None)

    def is_reached_by(self, derivation: Derivation) -> bool:
        """Whether a calculation's value rounds to the number."""
        size = abs(derivation.value)
        for factor in self._factors(derivation):
            for value, step in self.quantity.readings:
                allowed = step * (1 if self.quantity.digits > 3 and step < 1 else 0.5)
                if self.rough:
                    allowed = max(allowed, min(self.quantity.round_step / 2, value * _ROUGH_ERROR))
                if abs(size * factor - value) <= min(allowed, value / 10) + value * _FLOAT_ERROR:
                    return True
        return False

    def _factors(self, derivation: Derivation) -> Sequence[float]:
        """What takes a calculation's value into the number's terms."""
        quantity, unit = self.quantity, self.quantity.unit
        operands = [operand.quantity for operand in derivation.operands]
        if derivation.is_ratio:
            if unit and quantity.is_share:
                return (1 / unit.size,)
            return (1, 1e3, 1e6, 1e-3) if unit or quantity.scale > 1 else (1, 100)
        units = {operand.unit for operand in operands} - {None}
        if unit and units and unit not in units:
            return [at.size / unit.size for at in units if at and at.dimension == unit.dimension]
        scale = max(operand.scale for operand in operands)
        if quantity.scale > 1:
            return (1, *UNSTATED_SCALES) if scale == 1 else (1,)
        return (1, 1 / scale, *(UNSTATED_SCALES[:2] if quantity.round_step >= 1e3 else ()))

    def _candidates(self, group: Group) -> Iterator[Derivation]:
        operands, wanted = group.operands, self.calculations
        if group.is_series and len(operands) > 2:
            yield from self._totals(operands)
        if not group.paired:
            return
        for first, second in combinations(operands[:_MOST_PAIRED], 2):
            if first.quantity.is_share == second.quantity.is_share and _commensurate(first, second):
                yield from self._totals((first, second))
                if Calculation.CHANGE in wanted:
                    yield from _differences(first, second)
        for first, second in permutations(operands[:_MOST_PAIRED], 2):
            if second.value:
                yield from self._ratios(first, second)
            if Calculation.PRODUCT in wanted and not first.quantity.is_share:
                yield from _products(first, second)

    def _totals(self, operands: Sequence[Operand]) -> Iterator[Derivation]:
        if Calculation.SUM not in self.calculations and Calculation.MEAN not in self.calculations:
            return
        added = " + ".join(["{}"] * len(operands))
        for total in {sum(at.value for at in operands), sum(abs(at.value) for at in operands)}:
            if Calculation.SUM in self.calculations:
                yield Derivation(total, added, operands)
            if Calculation.MEAN in self.calculations:
                yield Derivation(total / len(operands), f"({added}) / {len(operands)}", operands)

    def _ratios(self, first: Operand, second: Operand) -> Iterator[Derivation]:
        wanted, is_share = self.calculations, self.quantity.is_share
        if first.quantity.is_share != second.quantity.is_share:
            return
        if Calculation.CHANGE in wanted and (is_share or Calculation.RATIO in wanted):
            change = (first.value - second.value) / second.value
            yield Derivation(change, "({} - {}) / {}", (first, second, second), is_ratio=True)
        per_unit = not is_share and not wanted.isdisjoint((Calculation.MEAN, Calculation.PRODUCT))
        if Calculation.RATIO in wanted or per_unit or is_share:
            yield Derivation(first.value / second.value, "{} / {}", (first, second), is_ratio=True)


def _commensurate(first: Operand, second: Operand) -> bool:
    units = first.quantity.unit, second.quantity.unit
    return None in units or units[0] is units[1]


def _differences(first: Operand, second: Operand) -> Iterator[Derivation]:
    larger, smaller = sorted((first, second), key=lambda operand: -operand.value)
    yield Derivation(larger.value - smaller.value, "{} - {}", (larger, smaller))
    if smaller.value < 0 < larger.value:
        yield Derivation(larger.value + smaller.value, "{} + {}", (larger, smaller))


def _products(first: Operand, second: Operand) -> Iterator[Derivation]:
    unit = second.quantity.unit
    if unit is None or not second.quantity.is_share:
        yield Derivation(first.value * second.value, "{} × {}", (first, second))
        return
    share = second.value * unit.size
    yield Derivation(first.value * share, "{} × {}", (first, second))
    yield Derivation(first.value * (1 + share), "{} × (1 + {})", (first, second))
    yield Derivation(first.value * (1 - share), "{} × (1 - {})", (first, second))
