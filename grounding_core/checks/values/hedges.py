"""How loosely an answer means a number."""

from __future__ import annotations

import re
from functools import cache

from grounding_core.checks.values.quantities import Quantity
from grounding_core.text.answer import Answer
from grounding_core.text.cues import pooled
from grounding_core.text.lexicon import any_of
from grounding_core.text.spans import Located
from grounding_core.text.stance import Stance
from grounding_core.text.words import LETTER

_LOOK_BACK = 24
_ROUGH = 0.05
_WIDEST = 0.25
_DECADE = re.compile(r"'?s\b")


@cache
def _hedge() -> re.Pattern[str]:
    kinds = (f"(?P<{key}>{any_of(pooled('figures', key))})" for key in ("rough", "above", "below"))
    return re.compile(rf"(?<![{LETTER}])(?:{'|'.join(kinds)})[ *-]{{0,3}}$")


def hedge_of(folded: str, number: Quantity) -> str | None:
    """ "rough", "above" or "below", for "about 5", "over 5" or "5+", and "under 5"."""
    if "+" in folded[number.start : number.end + 1]:
        return "above"
    hedge = _hedge().search(folded, max(number.start - _LOOK_BACK, 0), number.start)
    return hedge.lastgroup if hedge else None


def admitted_range(folded: str, number: Quantity) -> tuple[float, float] | None:
    """The values that a hedged number fairly stands for; None for one that is meant exactly."""
    value = number.value
    if number.is_year:
        return None
    if not number.unit and value < 100 and not value % 10 and _DECADE.match(folded, number.end):
        return value, value + 10  # "in the 70s"
    hedge = hedge_of(folded, number)
    reach = min(number.round_step, value * _WIDEST)
    if hedge == "rough":
        reach = max(reach / 2, min(number.round_step, value * _ROUGH))
        return value - reach, value + reach
    if hedge is None:
        return None
    return (value, value + reach) if hedge == "above" else (value - reach, value)


def is_proposed(answer: Answer, value: Located) -> bool:
    """Whether a value is the answer's own proposal. "We will refund $40" tells of a fact."""
    sentence = answer.sentence_at(value.start)
    speaks_for_others = sentence is not None and sentence.words[:1] in (["we"], ["we'll"])
    return answer.stance_at(value.start) is Stance.INTENT and not speaks_for_others
