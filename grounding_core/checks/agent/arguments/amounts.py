"""Whether a sum of money that nobody named can be worked out from the figures that were given."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from itertools import combinations, pairwise, permutations
from typing import NamedTuple

from grounding_core.evidence.tools.names import word_set
from grounding_core.text.lexicon import any_of

_PERCENT = re.compile(r"[\w.,]+ ?(?:%|percent)")
_DECIMAL = re.compile(r"-?[\d,]+\.\d")
_NAMES_A_THING = re.compile(r"(?:#|(?:id|zip|code|number|year|last4|status)\W*)$")
_USUAL_FACTORS = (1 / 2, 1 / 3, 1 / 4, 1, 2, 3, 4, 5, 6, 12)
_LARGEST_COUNT = 366
# Each operand more makes it likelier that an invented sum is reached by chance.
_OPERANDS = 30
_ITEMS = 10
_RATES = 8


class Figure(NamedTuple):
    """A number, with the folded text before it and from its start."""

    value: float
    before: str
    text: str
    typed: bool


def may_be_calculated(wanted: float, figures: Sequence[Figure]) -> bool:
    """Whether it is a total of items, or comes of a sum and given rates and counts."""
    figures = [each for each in figures if each.value and not _NAMES_A_THING.search(each.before)]
    shares = [each.value / 100 for each in figures if _PERCENT.match(each.text)]
    figures = [each for each in figures if not _PERCENT.match(each.text)]
    # A bill need not mark its sums as money.
    priced = [each for each in figures if _is_money(each)] or figures
    sums = _latest([each.value for each in [*priced, *(f for f in figures if f.typed)]], _OPERANDS)
    counts = [each.value for each in figures if each.typed or not _is_money(each) or each.value < 2]
    counts = _latest([n for n in counts if n <= _LARGEST_COUNT], _RATES)
    days = [each.value for each in figures if each.typed and each.value <= 31]
    counts += (last - first for first, last in pairwise(days[-_RATES:]) if last > first)
    rates = [rate for n in _latest(shares, _RATES) for rate in (n, 1 - n, 1 + n)]
    factors = {*_USUAL_FACTORS, *rates, *counts, *(1 / n for n in counts)}

    rounded = [n * rate for n in sums for rate in rates]
    rounded += (a * b for a, b in combinations(sums, 2) if a % 1 or b % 1)
    parts = [n * factor for n in sums for factor in factors]
    reached = [abs(part + sign * n) for part in parts for n in sums for sign in (0, 1, -1)]
    reached += (n * rate / count for n in sums for rate in rates for count in (2, 3, 4, *counts))
    reached += (n * a / b for n in sums for a, b in permutations(counts, 2) if a < b)
    reached += (2 * (a + b) for a, b in combinations(sums, 2))
    lines = [
        item.value * (count.value if not _is_money(count) and count.value < 100 else 1)
        for count, item in pairwise([Figure(1, "", "", False), *figures[-2 * _OPERANDS :]])
        if item in priced[-_OPERANDS:]
    ]
    reached += [*_totals(lines[-_ITEMS:]), *_totals(sums[:_ITEMS]), sum(sums), *rounded]
    if wanted % 1 == 0 and any(0 < abs(n - wanted) < 1 for n in rounded):
        return True
    return any(abs(n - wanted) < 0.0095 or abs(n * 100 - wanted) < 0.95 for n in reached)


def _totals(items: Sequence[float]) -> list[float]:
    totals = [0.0]
    for item in items:
        totals += [total + item for total in totals]
    return totals


def _latest(numbers: Sequence[float], limit: int) -> list[float]:
    return list(dict.fromkeys(reversed(numbers)))[:limit]


def _is_money(figure: Figure) -> bool:
    return bool(_DECIMAL.match(figure.text) or _money().search(figure.before))


@cache
def _money() -> re.Pattern[str]:
    """What stands before a sum of money: a currency's sign, or a label such as "price"."""
    return re.compile(rf"[$€£¥] ?$|{any_of(word_set('tool_arguments', 'holds', 'amount'))}\D*$")
