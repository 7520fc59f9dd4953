"""Whether one step of everyday arithmetic leads to a number. It excuses, and never proves."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

from grounding_core.checks.values.quantities import Quantity
from grounding_core.checks.values.units import DURATION

_SHIFTS = (1e1, 1e2, 1e3, 1e6, 1e9)
_FEWEST_DIGITS_TO_SHIFT = 3
_MOST_IN_A_SUM = 8


def is_within_reach(
    number: Quantity, slack: float, operands: Sequence[Quantity], factors: Collection[float]
) -> bool:
    """Whether a number, give or take `slack`, comes from some operands and plain factors."""
    if any(abs(value - number.value) <= slack for value in _results(number, operands, factors)):
        return True
    converted = (
        size for at in operands if at.unit is not number.unit for size in _sizes(at, number)
    )
    if number.unit and any(
        0 <= size - number.value < min(number.step, size / 50) for size in converted
    ):
        return True  # 23 kg is called 50 lb
    if number.unit and number.unit.is_money and number.value < 1 and number.digits > 1:
        in_cents = (at.value for at in operands if at.unit is not number.unit and not at.is_share)
        if any(math.isclose(cents, 100 * number.value) for cents in in_cents):
            return True
    # A formula leaves out "million", and a list of sizes names its unit once.
    shifted = (
        value for at in operands for by in _SHIFTS for value in (at.value / by, at.value * by)
    )
    is_bare = number.scale == 1 and number.digits >= _FEWEST_DIGITS_TO_SHIFT
    is_bare = is_bare and (number.unit is None or any(at.scale > 1 for at in operands))
    return is_bare and any(abs(value - number.value) <= number.value / 1e9 for value in shifted)


def is_worked_example(number: Quantity, others: Sequence[Quantity], rates: Sequence[float]) -> bool:
    """Whether a rate links a number to another, as 28% does "earn $6,000" and "that's $1,680"."""
    pairs = ((number, other) for other in others if other.unit is number.unit)
    return any(
        abs(base.value * factor - result.value) <= result.step / 2
        for pair in pairs
        for base, result in (pair, pair[::-1])
        if base.round_step >= base.value / 100 and base.value != result.value
        for rate in rates
        for factor in (rate, 1 - rate, 1 + rate)
    )


def _results(
    number: Quantity, operands: Sequence[Quantity], factors: Collection[float]
) -> Iterator[float]:
    alike = list(dict.fromkeys(value for at in operands for value in _sizes(at, number)))
    rates = [at.unit.to_base(at.value) for at in operands if at.unit and at.is_share]
    yield from _sums(alike)
    if number.unit is None and number.digits > 2:  # how many a range holds
        yield from (abs(first - second) + 1 for first, second in combinations(alike, 2))
    for value in alike:
        yield from (result for by in factors for result in (value * by, value / by))
    if number.is_share:
        yield from (100 - value for value in alike)
        plain = [at for at in operands if not at.is_share]
        yield from (100 * value for ratio in _ratios(plain) for value in (ratio, abs(ratio - 1)))
        return
    if number.unit and number.unit.dimension == DURATION:  # 100 a second is one in 10 ms
        yield from (number.unit.from_base(1 / at.value) for at in operands if not at.unit)
    for rate in rates:
        yield from (value * by for value in alike for by in (rate, 1 - rate, 1 + rate))
        if number.digits > 2 and number.round_step < number.value / 100:
            yield from (value / rate for value in alike)
        yield from (value * rate / by for value in alike for by in factors)
        if number.unit is None or (number.unit.is_money and number.step < 1):
            yield from (rate, 1 - rate, 1 + rate)
    for first, second in combinations(alike, 2):
        yield from ((first + second) * by for by in factors)
    for count in (at.value for at in operands if not at.is_share and not _is_alike(at, number)):
        yield from (result for value in alike for result in (value * count, value / count))
    if number.unit and number.round_step < number.value / 100:  # an amount for each
        yield from (value / at.value for at in operands if not at.unit for value in alike)
    if number.unit is None and number.step < 1:
        yield from _ratios(operands)


def _sizes(operand: Quantity, number: Quantity) -> Iterator[float]:
    """An operand that could be added to a number: as written, and in the number's unit."""
    if _is_alike(operand, number):
        yield operand.value
        if operand.unit and number.unit and not number.is_share:
            yield number.unit.from_base(operand.unit.to_base(operand.value))


def _is_alike(operand: Quantity, number: Quantity) -> bool:
    """Whether the two could be added. A table, or the start of a range, leaves out the unit."""
    if operand.unit and number.unit:
        return operand.unit.dimension == number.unit.dimension
    if operand.is_share or number.is_share:
        return False
    return operand.unit is number.unit or operand.digits > 2


def _sums(values: Sequence[float]) -> Iterator[float]:
    for first, second in combinations(values, 2):
        yield from (first + second, abs(first - second))
    yield from map(sum, combinations(values[:_MOST_IN_A_SUM], 3))


def _ratios(operands: Sequence[Quantity]) -> Iterator[float]:
    for first, second in combinations(operands, 2):
        if _is_alike(first, second):
            yield from (first.value / second.value, second.value / first.value)
