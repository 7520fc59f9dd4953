"""Quantities: a number must be in the evidence, for its subject, or follow from what is."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from grounding_core.checks.base import Check, Context
from grounding_core.checks.values.numbers.resolve import NumberResolver
from grounding_core.checks.values.quantities import Quantity
from grounding_core.checks.values.stated import stated_quantities
from grounding_core.model import Claim
from grounding_core.text.answer import Answer


class NumberCheck(Check[Quantity]):
    """Compares quantities by value, unit and subject, and reproduces those that are derived."""

    name = "number"
    codes: ClassVar[Mapping[str, str]] = {
        "number_found": "The evidence holds the quantity, perhaps rounded or in another unit.",
        "number_derived": "The quantity follows from the evidence; the working is shown.",
        "number_inexact": "The evidence holds a quantity that is close, or whose scale is unclear.",
        "number_not_reproduced": "The quantity may be calculated, but no calculation that the "
        "words describe gives it.",
        "number_unconfirmed": "The quantity is not in the evidence, but may be a count, common "
        "knowledge or part of an example.",
        "number_not_found": "The quantity is not in the evidence.",
        "number_conflict": "The evidence gives another quantity for the same thing.",
        "number_wrong_subject": "The evidence gives the quantity to another row, year or thing.",
        "number_wrong_unit": "The evidence has the same digits with another unit, scale or sign.",
    }

    def find(self, answer: Answer) -> list[Quantity]:
        return answer.view(stated_quantities)

    def judge(self, found: Sequence[Quantity], context: Context) -> Iterator[Claim]:
        unclaimed = [quantity for quantity in found if not context.claimed(quantity)]
        reckoning = NumberResolver(context.answer, context.evidence, context.question)
        for quantity, finding in reckoning.findings(unclaimed):
            yield self.claim(
                context,
                quantity,
                finding.status,
                finding.code,
                finding.message,
                evidence=finding.evidence,
                suggestions=finding.suggestions,
                derivation=finding.derivation,
            )
