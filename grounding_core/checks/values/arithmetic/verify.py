"""Whether the arithmetic that an answer writes out is right."""

from __future__ import annotations

import math
from collections.abc import Iterator
from enum import Enum, auto
from itertools import product
from typing import NamedTuple

from grounding_core.checks.values.arithmetic.parse import (
    NEGATE,
    NUMBER,
    PRECEDENCE,
    Expression,
    Token,
    read_chains,
)
from grounding_core.checks.values.quantities import Quantity, read_quantities
from grounding_core.checks.values.stated import written_quantities
from grounding_core.checks.values.units import DURATION
from grounding_core.text.answer import Answer
from grounding_core.text.spans import Span, SpanSet
from grounding_core.text.words import fold

# A result that is off by one of these factors may hide a change of unit.
_CONVERSIONS = (7, 12, 24, 30, 52, 60, 100, 365, 1e3, 1e6, 1e9)
_ATOM = 9
_LARGEST_LABEL = 12
_SLIP = 0.01
_FLOAT_ERROR = 1e-9


class Outcome(Enum):
    """How a step's result compares with its calculation."""

    RIGHT = auto()
    DOUBTFUL = auto()
    WRONG = auto()


class Step(NamedTuple):
    """A calculation, and what the answer says that it equals.

    Attributes:
        value: What the calculation comes to, in the result's terms.
    """

    calculation: Expression
    result: Expression
    outcome: Outcome
    value: float


class Working(NamedTuple):
    """An answer's steps, and its calculations that have no equals sign."""

    steps: list[Step]
    loose: list[Expression]


class _Way(NamedTuple):
    """One way to take the numbers of an equation."""

    scaled: bool
    in_base_units: bool
    brackets_negate: bool
    other_locale: bool


class _Estimate(NamedTuple):
    """A value, and how far the rounding of the numbers behind it may have moved it."""

    value: float
    error: float
    is_share: bool = False


def read_working(answer: Answer) -> Working:
    """The arithmetic of an answer's prose and code. Use as `answer.view(read_working)`."""
    chains = read_chains(answer.folded, answer.view(written_quantities))
    for code in (*answer.regions.inline_code, *answer.regions.code_blocks):
        if "=" in code.text or "≈" in code.text:
            chains += _chains_in_code(code.start, fold(code.text), answer.language)
    steps = [step for chain in chains for step in _steps(chain)]
    steps.sort(key=lambda step: step.result.start)
    return Working(steps, [chain[0] for chain in chains if len(chain) == 1])


def in_code(answer: Answer) -> SpanSet:
    """Where an answer has code."""
    blocks = (*answer.regions.inline_code, *answer.regions.code_blocks)
    return SpanSet(Span(code.start, code.end) for code in blocks)


def _chains_in_code(offset: int, folded: str, language: str) -> list[list[Expression]]:
    numbers = read_quantities(folded, language)
    chains = read_chains(folded, numbers)
    for number in numbers:
        for part in (number, *number.parts):
            part.start, part.end = part.start + offset, part.end + offset
    return chains


def _steps(chain: list[Expression]) -> Iterator[Step]:
    calculation: Expression | None = None
    opens_with_result = len(chain) > 1 and len(chain[0].numbers) == 1 < len(chain[1].numbers)
    if opens_with_result and not _is_label(chain[0].numbers[0]):
        yield _compare(chain[1], chain[0])  # "312 = 4,212 - 3,900"
    for side in chain:
        if calculation and len(side.numbers) > 1:
            step = _compare(calculation, side)
            # "5 + 3 = 8 × 2 = 16" carries on from its first result.
            opening = Expression(side.postfix[:1], side.numbers[:1], whole=False)
            yield step if step.outcome is Outcome.RIGHT else _compare(calculation, opening)
        elif calculation:
            step = _compare(calculation, side)
            restated = side is not chain[chain.index(calculation) + 1]  # "... = 60 in = 5 ft"
            if step.outcome is Outcome.RIGHT or not restated:
                yield step
        if len(side.numbers) > 1:
            calculation = side


def _is_label(number: Quantity) -> bool:
    """As in "growth over 2015 = ...", "3-year average = ..." and "Year 2 = ..."."""
    is_plain = number.unit is None or number.unit.dimension == DURATION
    return number.is_year or (is_plain and number.step == 1 and number.value <= _LARGEST_LABEL)


def gives(calculation: Expression, result: Quantity) -> bool:
    """Whether a calculation comes to a quantity."""
    stated = Expression((Token(NUMBER, result),), (result,), whole=True)
    return _compare(calculation, stated).outcome is Outcome.RIGHT


def _compare(calculation: Expression, result: Expression) -> Step:
    numbers = (*calculation.numbers, *result.numbers)
    divides = any(token.kind in "/^" for token in calculation.postfix)
    nearest: list[tuple[float, float, float]] = []
    for way in _ways(calculation, numbers):
        computed, stated = _evaluate(calculation, way), _evaluate(result, way, is_result=True)
        if computed is None or stated is None:
            continue
        for factor in _factors(numbers, way):
            size, claimed = abs(computed.value) * factor, abs(stated.value)
            # A quotient is often cut short, not rounded.
            slack = stated.error * (2 if divides and result.numbers[0].digits > 2 else 1)
            allowed = computed.error * factor + slack + claimed * _FLOAT_ERROR
            as_written = result.numbers[0].value / result.numbers[0].scale
            value = computed.value * factor * (as_written / claimed if claimed else 1)
            if abs(size - claimed) <= allowed:
                return Step(calculation, result, Outcome.RIGHT, value)
            nearest.append((abs(size - claimed) / max(size, claimed), size / (claimed or 1), value))
    if not nearest:
        return Step(calculation, result, Outcome.DOUBTFUL, math.nan)
    distance, _, value = min(nearest)
    excused = (
        not (calculation.whole and result.whole)
        or (divides and distance < _SLIP)
        or _may_be_rounded(value, result.numbers[0])
        or _may_mean_more(calculation, result, [ratio for _, ratio, _ in nearest])
    )
    return Step(calculation, result, Outcome.DOUBTFUL if excused else Outcome.WRONG, value)


def _ways(calculation: Expression, numbers: tuple[Quantity, ...]) -> Iterator[_Way]:
    scaled = [number.scale > 1 for number in numbers]
    choices = (
        (True, False) if any(scaled) and not all(scaled) else (True,),
        (True, False) if any(number.unit for number in numbers) else (True,),
        (False, True) if any(token.bracketed for token in calculation.postfix) else (False,),
        (False, True) if any(number.others for number in numbers) else (False,),
    )
    return (_Way(*choice) for choice in product(*choices))


def _factors(numbers: tuple[Quantity, ...], way: _Way) -> list[float]:
    """What a result may be multiplied by without saying so."""
    factors = [1.0]
    if numbers[-1].is_share or any(number.value == 100 for number in numbers[:-1]):
        factors += (100, 0.01)
    scaled = [number.scale > 1 for number in numbers]
    if way.scaled and any(scaled) and not all(scaled):
        factors += (1e3, 1e6, 1e9, 1e-3, 1e-6)
    return factors


def _may_be_rounded(value: float, result: Quantity) -> bool:
    distance = abs(abs(value) * result.scale - result.value)
    last_digit = result.digits > 3 and distance <= result.step * (1 + _FLOAT_ERROR)
    return last_digit or (distance <= result.round_step / 2 and distance <= 0.05 * result.value)


def _may_mean_more(calculation: Expression, result: Expression, ratios: list[float]) -> bool:
    """Whether the equation may be shorthand: a range, years for their values, a unit's change."""
    numbers, stated = calculation.numbers, result.numbers[0]
    kinds = [token.kind for token in calculation.postfix if not token.number]
    if all(number.is_year for number in numbers):
        return True
    if kinds == ["-"] and numbers[0].value < numbers[1].value and not stated.negative:
        return result.postfix[-1].kind != NEGATE and not result.postfix[0].bracketed
    dimensions = {number.unit.dimension for number in numbers if number.unit}
    if set(kinds) <= {"+", "-"} and stated.unit:
        return stated.unit.dimension not in dimensions and (bool(dimensions) or stated.is_share)
    converts = any(n.unit and not n.unit.is_money and not n.is_share for n in (*numbers, stated))
    return converts and any(
        math.isclose(max(ratio, 1 / ratio), factor, rel_tol=0.02)
        for ratio in filter(None, ratios)
        for factor in _CONVERSIONS
    )


def _evaluate(expression: Expression, way: _Way, *, is_result: bool = False) -> _Estimate | None:
    stack: list[_Estimate] = []
    try:
        for token in expression.postfix:
            if token.number:
                rounded = is_result and len(expression.numbers) == 1
                stack.append(_estimate(token, token.number, way, rounded=rounded))
            elif token.kind == NEGATE:
                stack[-1] = stack[-1]._replace(value=-stack[-1].value)
            else:
                right = stack.pop()
                stack[-1] = _apply(token.kind, stack[-1], right)
    except (ArithmeticError, ValueError):
        return None
    return stack[0] if math.isfinite(stack[0].value + stack[0].error) else None


def _estimate(token: Token, number: Quantity, way: _Way, *, rounded: bool) -> _Estimate:
    value, step = number.readings[-1 if way.other_locale else 0]
    exact = step == 1 and not rounded
    factor = 1 if way.scaled else 1 / number.scale
    if way.in_base_units and number.unit:
        factor *= number.unit.size
    sign = -1 if token.bracketed and way.brackets_negate else 1
    is_share = number.is_share and way.in_base_units
    return _Estimate(sign * value * factor, 0 if exact else step * factor / 2, is_share)


def _apply(operator: str, left: _Estimate, right: _Estimate) -> _Estimate:
    if operator in "+-":
        if right.is_share and not left.is_share and abs(left.value) > 1:  # "$80 + 10%"
            right = _apply("*", left, right)
        value = left.value + right.value if operator == "+" else left.value - right.value
        return _Estimate(value, left.error + right.error, left.is_share and right.is_share)
    if operator == "*":
        error = abs(left.value) * right.error + abs(right.value) * left.error
        return _Estimate(left.value * right.value, error)
    if operator == "/":
        value = left.value / right.value
        return _Estimate(value, (left.error + abs(value) * right.error) / abs(right.value))
    value = math.pow(left.value, right.value)
    return _Estimate(
        value, abs(math.pow(left.value + left.error, right.value + right.error) - value)
    )


def working_text(answer: Answer, expression: Expression) -> str:
    """A calculation in plain text, with its numbers as the answer writes them."""
    stack: list[tuple[str, int]] = []
    for token in expression.postfix:
        if token.number:
            written = answer.text[token.number.start : token.number.end].lstrip("-−–")
            stack.append((written.replace("(", "").replace(")", ""), _ATOM))
            continue
        rank = PRECEDENCE[token.kind]
        right = _bracketed(*stack.pop(), rank + (token.kind in "-/"))
        if token.kind == NEGATE:
            stack.append((f"-{right}", 0))
        else:
            left = _bracketed(*stack.pop(), rank)
            stack.append((f"{left} {token.kind.replace('*', '×')} {right}", rank))
    return stack[0][0]


def _bracketed(text: str, rank: int, least: int) -> str:
    return text if rank >= least else f"({text})"
