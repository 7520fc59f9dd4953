"""Written arithmetic: a result must follow from its own calculation."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.checks.values.arithmetic.verify import (
    Outcome,
    Step,
    in_code,
    read_working,
    working_text,
)
from grounding_core.checks.values.numerals import format_number
from grounding_core.evidence.verbatim import is_copied
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.messages import excerpt


class _Slip(NamedTuple):
    start: int
    end: int
    step: Step


class ArithmeticCheck(Check[_Slip]):
    """Reports wrong results. The number check vouches for right ones, as it knows their inputs."""

    name = "arithmetic"
    phase = Phase.NAME
    codes: ClassVar[Mapping[str, str]] = {
        "arithmetic_wrong": "The calculation that the answer writes out gives another result.",
    }

    def find(self, answer: Answer) -> Iterator[_Slip]:
        for step in answer.view(read_working).steps:
            start, end = step.result.start, step.result.end
            if step.outcome is Outcome.WRONG and not answer.view(in_code).overlaps(start, end):
                yield _Slip(start, end, step)

    def judge(self, found: Sequence[_Slip], context: Context) -> Iterator[Claim]:
        for slip in found:
            if context.claimed(slip) or is_copied(context.answer, slip, context.evidence):
                continue
            calculation = working_text(context.answer, slip.step.calculation)
            stated = slip.step.result.numbers[0]
            right = format_number(slip.step.value, stated.step / stated.scale)
            written = excerpt(context.answer.text[slip.start : slip.end])
            yield self.claim(
                context,
                slip,
                Status.CONTRADICTED,
                "arithmetic_wrong",
                f"{excerpt(calculation)} comes to {right}, not {written}.",
                suggestions=[right],
                derivation=f"{calculation} = {right}",
            )
