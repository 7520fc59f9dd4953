"""Quantities: a number must be one that the evidence holds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from grounding_core.checks.base import Check, Context
from grounding_core.evidence.content import Content
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.nearest import excerpt, not_in_sources
from grounding_core.text.quantities import Quantity, read_quantities, read_spelled_quantities


class NumberCheck(Check[Quantity]):
    """Compares quantities by value."""

    name = "number"
    codes: ClassVar[Mapping[str, str]] = {
        "number_found": "The evidence holds the quantity.",
        "number_not_found": "The quantity is not in the evidence.",
    }

    def find(self, answer: Answer) -> Iterator[Quantity]:
        for quantity in read_quantities(answer.folded, answer.language):
            glued = answer.folded[quantity.start - 1 : quantity.start] in tuple("[:-")
            if not glued and (quantity.unit or quantity.value > 12):
                yield quantity

    def judge(self, found: Sequence[Quantity], context: Context) -> Iterator[Claim]:
        known = {
            value: (source, quantity)
            for source in context.evidence.supporting
            for quantity in source.content.view(_quantities)
            for value in (quantity.value, quantity.value / quantity.scale)
        }
        for quantity in found:
            written = context.answer.text[quantity.start : quantity.end]
            if context.claimed(quantity):
                continue
            if held := known.get(quantity.value) or known.get(quantity.value / quantity.scale):
                quoted = [held[0].quote(held[1].start, held[1].end)]
                message = f"{excerpt(written)} is in the sources."
                yield self.claim(
                    context, quantity, Status.SUPPORTED, "number_found", message, evidence=quoted
                )
            else:
                message = not_in_sources(written)
                yield self.claim(context, quantity, Status.FABRICATED, "number_not_found", message)


def _quantities(content: Content) -> list[Quantity]:
    return read_quantities(content.folded) + read_spelled_quantities(content.folded)


CHECK = NumberCheck()
