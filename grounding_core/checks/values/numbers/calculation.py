"""The values that some operands lead to, by arithmetic in which the units fit."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grounding_core.checks.values.figures import UNSTATED_SCALES
from grounding_core.checks.values.numbers.mention import Operation, Operations
from grounding_core.checks.values.quantities import Quantity
from grounding_core.checks.values.units import SHARE, TEMPERATURE, Unit, currencies
from grounding_core.evidence.index import IndexedSource

# Besides the dimensions of units: a bare number, a table's (which may have any unit), a quotient.
_COUNT, _CELL, _RATIO = "count", "cell", "ratio"
_LENGTH = "length"
_WITH_LENGTH = {_LENGTH: "area", "area": "volume"}
_FLOAT_ERROR = 1e-9
_ROUGH_ERROR = 0.03
_CHANCE_OF_ROUNDING = 0.2


class Operand(NamedTuple):
    """A number to calculate with.

    Attributes:
        source: None for one of the answer's own, or a constant.
        per: The unit after "per" or "a", if the number is a rate of one.
        is_cell: Whether it stands in a table or record, which may leave its unit unsaid.
    """

    quantity: Quantity
    value: float
    written: str
    source: IndexedSource | None = None
    per: Unit | None = None
    is_cell: bool = False

    @classmethod
    def plain(cls, value: float, written: str = "") -> Operand:
        """A number that stands nowhere: a constant, or a count."""
        return cls(Quantity(0, 0, value), value, written or f"{value:g}")


class Term(NamedTuple):
    """An operand, or a calculation over others.

    Attributes:
        used: A bit for each operand in it, so that none is used twice.
        template: The working, with a numbered field for each part.
    """

    value: float
    kind: str
    used: int
    template: str
    parts: tuple[Term, ...] = ()
    operand: Operand | None = None
    per: str | None = None

    @property
    def working(self) -> str:
        """The calculation as text."""
        if self.operand:
            return self.operand.written
        texts = (part.working for part in self.parts)
        is_whole = (part.operand and part.value >= 0 for part in self.parts)
        return self.template.format(
            *(t if whole else f"({t})" for t, whole in zip(texts, is_whole, strict=True))
        )

    @property
    def operands(self) -> list[Operand]:
        """The numbers that it starts from."""
        return (
            [self.operand] if self.operand else [at for part in self.parts for at in part.operands]
        )


class Result(NamedTuple):
    """A calculation that gives a number. `chance` is how often one of its kind would, by luck."""

    term: Term
    chance: float


class Target:
    """A number to reproduce.

    Args:
        rough: Whether it follows a word such as "about".
        in_range: Whether it is an end of "5-6%", which may lie on either side of the value.
        fits_cells: Whether a table's bare figures may be in its unit.
    """

    def __init__(self, number: Quantity, *, rough: bool, in_range: bool, fits_cells: bool) -> None:
        self._number = number
        self._unit = number.unit
        self._fits_cells = fits_cells
        self._slack = number.step * (1 if number.digits > 3 and number.step < 1 else 0.5)
        if rough:
            self._slack = max(self._slack, min(number.round_step / 2, number.value * _ROUGH_ERROR))
        elif number.digits < 3 and number.step >= 1 == number.scale and not number.is_share:
            self._slack = 0
        self._slack = min(self._slack, number.value / 10) + number.value * _FLOAT_ERROR
        if in_range and number.is_share:
            self._slack = max(self._slack, number.step * 0.9)

    def as_is(self, operand: Operand) -> Result | None:
        """An operand that is itself a calculation, such as the sum of a column."""
        return self._best(self._terms([operand]), [operand])

    def restated(self, operand: Operand) -> Result | None:
        """The same amount in another unit. Data is counted in thousands or in 1,024s."""
        own, other = self._unit, operand.quantity.unit
        if not own or not other or own is other or own.dimension != other.dimension:
            return None
        value = own.from_base(other.to_base(operand.value))
        powers = round(math.log(own.size / other.size, 1e3)) if own.dimension == "data" else 0
        is_same = any(
            abs(value / 1.024**at - self._number.signed) <= self._number.step / 2
            for at in (0, powers)
        )
        return (
            Result(Term(value, own.dimension, 0, "", (), operand), 0) if is_same and value else None
        )

    def rounded_from(self, operand: Operand) -> Result | None:
        """A like amount, rounded up or down to the number's last digit that is not zero."""
        gap, step = abs(operand.value - self._number.value), self._number.round_step
        is_alike = (
            operand.quantity.unit in (None, self._unit) and operand.quantity.round_step < step
        )
        is_near = 0 < gap < min(step, self._number.value / 5)
        return (
            Result(Term(operand.value, _COUNT, 0, "", (), operand), _CHANCE_OF_ROUNDING)
            if is_alike and is_near
            else None
        )

    def balance_of(self, operands: Sequence[Operand], *, deducted: bool) -> Term:
        """The sum of some operands of the number's unit, or of all but the last, less that."""
        terms = self._terms(operands)
        signs = [1] * (len(terms) - 1) + [-1 if deducted else 1]
        total = sum(sign * term.value for sign, term in zip(signs, terms, strict=True))
        steps = (f"{'+' if sign > 0 else '-'} {{{at}}}" for at, sign in enumerate(signs))
        return Term(total, terms[0].kind, -1, " ".join(steps)[2:], tuple(terms))

    def from_pairs(self, operands: Sequence[Operand], wanted: Operations) -> Result | None:
        """One step over two operands, or the sum or mean of all."""
        singles = self._terms(operands)
        return self._best([*_totals(singles, wanted), *_steps(singles, singles, wanted)], operands)

    def from_series(self, operands: Sequence[Operand], wanted: Operations) -> Result | None:
        """The sum or mean of all the operands."""
        return self._best(list(_totals(self._terms(operands), wanted)), operands)

    def from_two_steps(self, operands: Sequence[Operand]) -> Result | None:
        """One step, and then another with a third operand or with a second such step."""
        singles, wanted = self._terms(operands), frozenset(Operation) - {Operation.MEAN}
        pairs = list(_steps(singles, singles, wanted))
        longer = [*_steps(pairs, singles, wanted), *_steps(singles, pairs, wanted)]
        products = [pair for pair in pairs if "×" in pair.template and self._fits(pair)]
        added = _steps(products, products, frozenset({Operation.SUM, Operation.CHANGE}))
        return self._best(longer, operands) or self._best([*longer, *added], operands)

    def _terms(self, operands: Sequence[Operand]) -> list[Term]:
        """The operands, with those of one dimension in one unit."""
        units = [self._unit, *(at.per for at in operands), *(at.quantity.unit for at in operands)]
        common = {unit.dimension: unit for unit in reversed(units) if unit}
        terms = []
        for place, operand in enumerate(operands):
            unit, value = operand.quantity.unit, operand.value
            per = operand.per.dimension if operand.per else None
            kind = unit.dimension if unit else _CELL if operand.is_cell else _COUNT
            if unit and kind == SHARE:
                value *= unit.size
            elif unit and unit is not common[kind] and kind != TEMPERATURE:
                if not unit.is_money:  # "3 weeks at $40" counts the weeks as they stand
                    terms.append(Term(value, _COUNT, 1 << place, "", (), operand))
                value *= unit.size / common[kind].size
            terms.append(Term(value, kind, 1 << place, "", (), operand, per))
        return terms

    def _fits(self, term: Term) -> bool:
        if self._unit is None:
            return term.kind != SHARE
        if term.kind == _RATIO:
            return self._unit.dimension in (SHARE, term.per)
        return term.kind == self._unit.dimension or (term.kind == _CELL and self._fits_cells)

    def _best(self, terms: Sequence[Term], operands: Sequence[Operand]) -> Result | None:
        number, slack = self._number, self._slack
        if not number.value:
            return None
        scales = self._scales(operands)
        values = [
            (abs(term.value) * factor, term)
            for term in terms
            if self._fits(term)
            for factor in (self._of_ratio() if term.kind in (SHARE, _RATIO) else scales)
        ]
        readings = [reading.value for reading in number.readings]
        hits = (term for value, term in values for at in readings if abs(value - at) <= slack)
        if (found := next(filter(self._is_no_echo, hits), None)) is None:
            return None
        grid = max(min(number.round_step, 10 ** len(str(int(number.value))) / 100), number.step)
        near = (value for value, _ in values if number.value / 2 <= value <= number.value * 2)
        others = {at for value in near if abs(value - (at := round(value / grid)) * grid) <= slack}
        return Result(found, max(len(others) - 1, 0) * grid / (1.5 * number.value))

    def _is_no_echo(self, term: Term) -> bool:
        """A figure must not prove itself, as 5% does by 5% - 0.2%."""
        return not term.parts or all(
            abs(at.value - self._number.value) > self._slack for at in term.operands
        )

    def _of_ratio(self) -> Sequence[float]:
        if self._unit:
            return (1 / self._unit.size,) if self._number.is_share else (1,)
        return (1, 100) if self._number.step < 1 else (1,)

    def _scales(self, operands: Sequence[Operand]) -> Sequence[float]:
        """A table leaves "million" to its heading, and a formula leaves it out."""
        number, in_table = self._number, any(operand.is_cell for operand in operands)
        if number.scale > 1:
            return (
                (1, *UNSTATED_SCALES)
                if in_table or all(at.quantity.scale == 1 for at in operands)
                else (1,)
            )
        unscaled = {1 / operand.quantity.scale for operand in operands}
        return (
            *{1.0, *unscaled},
            *(UNSTATED_SCALES[:2] if in_table and number.round_step >= 1e3 else ()),
        )


def _common_kind(first: str, second: str) -> str | None:
    """The kind of two terms' sum; None if they cannot be added."""
    if first == second or (second == _CELL and first not in (SHARE, _RATIO)):
        return first
    return second if first == _CELL and second not in (SHARE, _RATIO) else None


def _totals(terms: Sequence[Term], wanted: Operations) -> Iterator[Term]:
    for kind in dict.fromkeys(term.kind for term in terms):
        parts = tuple({term.used: term for term in terms if _common_kind(kind, term.kind)}.values())
        added = " + ".join(f"{{{place}}}" for place in range(len(parts)))
        sums = {sum(part.value for part in parts), sum(abs(part.value) for part in parts)}
        for total in sums if len(parts) > 1 else ():
            if Operation.SUM in wanted:
                yield Term(total, kind, -1, added, parts)
            if Operation.RATIO in wanted and total and kind != SHARE:
                for place, part in enumerate(parts):
                    yield Term(part.value / total, SHARE, -1, f"{{{place}}} / ({added})", parts)
            if Operation.MEAN in wanted:
                yield Term(total / len(parts), kind, -1, f"({added}) / {len(parts)}", parts)


def _steps(firsts: Sequence[Term], seconds: Sequence[Term], wanted: Operations) -> Iterator[Term]:
    adding, averaging, changing, dividing, multiplying = (
        operation in wanted
        for operation in (
            Operation.SUM,
            Operation.MEAN,
            Operation.CHANGE,
            Operation.RATIO,
            Operation.PRODUCT,
        )
    )
    for first in firsts:
        for second in seconds:
            if first.used & second.used or not second.value:
                continue
            a, b, used, parts = first.value, second.value, first.used | second.used, (first, second)
            if kind := _common_kind(first.kind, second.kind):
                if first.used < second.used and (adding or (changing and a * b < 0)):
                    yield Term(a + b, kind, used, "{0} + {1}", parts, None, first.per)
                if first.used < second.used and averaging:
                    yield Term((a + b) / 2, kind, used, "({0} + {1}) / 2", parts)
                if a > b and (changing or (adding and a * b < 0)):
                    yield Term(a - b, kind, used, "{0} - {1}", parts, None, first.per)
                if dividing and kind not in (TEMPERATURE, _RATIO):
                    yield Term(a / b, _RATIO, used, "{0} / {1}", parts, None, second.per)
                    if changing:
                        yield Term((a - b) / b, SHARE, used, "({0} - {1}) / {1}", parts)
            if multiplying and TEMPERATURE not in (first.kind, second.kind):
                yield from _products(first, second)


def _products(first: Term, second: Term) -> Iterator[Term]:
    a, b, kind = first.value, second.value, first.kind
    results: list[tuple[float, str]] = []
    if second.kind == SHARE and kind not in (SHARE, _RATIO) and "/" not in second.template:
        results = [(a * b, "{0} × {1}"), (a * (1 + b), "{0} × (1 + {1})")]
        results += [(a * (1 - b), "{0} × (1 - {1})"), (a / b, "{0} / {1}")]
    elif _counts(second.kind, first):
        results = [(a * b, "{0} × {1}"), (a / b, "{0} / {1}")]
    if second.kind == _LENGTH and kind in _WITH_LENGTH:
        results, kind = [(a * b, "{0} × {1}")], _WITH_LENGTH[kind]
    for value, template in results:
        yield Term(value, kind, first.used | second.used, template, (first, second))


def _counts(kind: str, rate: Term) -> bool:
    """Whether a term of some kind can say how many times a rate or a price applies."""
    is_price = rate.kind in currencies() or rate.kind == _CELL
    return kind in (_COUNT, _CELL, rate.per) or (is_price and kind not in (*currencies(), SHARE))
