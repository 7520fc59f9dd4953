"""Quantities: a number must be in the evidence, for its subject, or follow from what is."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from grounding_core.checks.base import Check, Context
from grounding_core.checks.values.numbers.mention import Mention
from grounding_core.checks.values.numbers.resolve import NumberResolver
from grounding_core.checks.values.numbers.softening import SOFTENERS
from grounding_core.checks.values.stated import stated_quantities
from grounding_core.model import Claim
from grounding_core.text.answer import Answer

_LONGEST_QUESTION = 1_000


class NumberCheck(Check[Mention]):
    """Compares quantities by value, unit and subject, and reproduces those that are derived."""

    name = "number"
    reads_examples = True
    softeners = SOFTENERS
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
        "total_wrong": "The amounts that the answer lists add up to another total.",
    }

    def find(self, answer: Answer) -> list[Mention]:
        numbers = answer.view(stated_quantities)
        amounts = [number for number in numbers if not number.is_year]
        return [Mention(answer, number, amounts) for number in numbers]

    def judge(self, found: Sequence[Mention], context: Context) -> Iterator[Claim]:
        unclaimed = [mention for mention in found if not context.claimed(mention)]
        for mention in unclaimed:
            mention.question = (context.question or "")[-_LONGEST_QUESTION:]
        for mention, finding in NumberResolver(context.answer, context.evidence).findings(
            unclaimed
        ):
            yield self.claim(
                context,
                mention,
                finding.status,
                finding.code,
                finding.message,
                evidence=finding.evidence,
                suggestions=finding.suggestions,
                derivation=finding.derivation,
            )
