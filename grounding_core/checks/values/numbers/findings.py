"""What can be found about a number, and how each finding is put."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from grounding_core.checks.values.figures import Figure
from grounding_core.checks.values.numbers.calculation import Operand, Term
from grounding_core.checks.values.numerals import format_number
from grounding_core.checks.values.quantities import Quantity
from grounding_core.model import Evidence, Status
from grounding_core.text.messages import excerpt, not_in_sources

_RATE = re.compile(r"(?:/| per )\w{1,12}")


class Finding(NamedTuple):
    """The parts of a claim that do not depend on its place."""

    status: Status
    code: str
    message: str
    evidence: Sequence[Evidence] = ()
    suggestions: Sequence[str] = ()
    derivation: str | None = None


def found(written: str, figure: Figure) -> Finding:
    """The evidence holds the number."""
    spelling = "" if figure.written == written else f", as {excerpt(figure.written)}"
    message = f"{excerpt(written)} is in the sources{spelling}."
    return Finding(Status.SUPPORTED, "number_found", message, [figure.quote()])


def derived(written: str, derivation: Term) -> Finding:
    """A calculation over the evidence gives the number."""
    quoted = {
        operand.quantity: operand.source.quote(operand.quantity.start, operand.quantity.end)
        for operand in derivation.operands
        if operand.source
    }
    return worked_out(written, derivation.working, list(quoted.values()))


def worked_out(written: str, working: str, evidence: Sequence[Evidence]) -> Finding:
    """Some working, over supported numbers, gives the number."""
    message = f"{excerpt(written)} follows from {excerpt(working)}."
    derivation = f"{working} = {written}"
    return Finding(Status.SUPPORTED, "number_derived", message, evidence, (), derivation)


def inexact(written: str, figure: Figure) -> Finding:
    """The evidence holds something close."""
    message = f"{excerpt(written)} is not quite what the sources give: {excerpt(figure.written)}."
    return Finding(Status.UNVERIFIED, "number_inexact", message, [figure.quote()], [figure.written])


def not_reproduced(written: str, why: str = "no calculation from them gives it") -> Finding:
    """The number may be calculated."""
    message = f"{excerpt(written)} is not in the sources, and {why}."
    return Finding(Status.UNVERIFIED, "number_not_reproduced", message)


def unconfirmed(written: str, why: str) -> Finding:
    """The number is neither proved nor disproved."""
    return Finding(Status.UNVERIFIED, "number_unconfirmed", f"{excerpt(written)} {why}.")


def for_another_case(written: str, figure: Figure) -> Finding:
    """The evidence holds the number, and another for the case that was asked about."""
    message = f"The sources have {excerpt(written)}, but {excerpt(figure.written)} for this case."
    return Finding(Status.UNVERIFIED, "number_unconfirmed", message, [figure.quote()])


def only_elsewhere(written: str, figure: Figure) -> Finding:
    """The evidence has the digits, but in a passage on another subject."""
    message = f"{excerpt(written)} is in the sources only for something else."
    return Finding(Status.FABRICATED, "number_not_found", message, [figure.quote()])


def miscalculated(written: str, total: Term, number: Quantity) -> Finding:
    """The answer's own items add up to something else."""
    right = format_number(total.value / number.scale, number.step / number.scale)
    message = f"{excerpt(total.working)} comes to {right}, not {excerpt(written)}."
    return Finding(
        Status.CONTRADICTED, "total_wrong", message, (), [right], f"{total.working} = {right}"
    )


def miscounted(written: str, count: Operand) -> Finding:
    """The rows that the words name are more or fewer."""
    right = f"{count.value:g}"
    message = f"The sources give {right} here ({excerpt(count.written)}), not {excerpt(written)}."
    return Finding(
        Status.CONTRADICTED, "number_conflict", message, (), [right], f"{count.written} = {right}"
    )


def not_found(written: str, nearest: Sequence[Figure]) -> Finding:
    """The number is missing."""
    suggestions = list(dict.fromkeys(figure.written for figure in nearest))[:3]
    message = not_in_sources(written, suggestions)
    return Finding(Status.FABRICATED, "number_not_found", message, (), suggestions)


def misread(written: str, figure: Figure) -> Finding:
    """The evidence has the digits with another sign, or as a rate."""
    text, start, end = figure.source.content.text, figure.value.start, figure.value.end
    rate = _RATE.match(text, end)
    quoted = figure.source.quote(start, rate.end() if rate else end)
    message = f"The sources give {excerpt(quoted.text)}, not {excerpt(written)}."
    return Finding(Status.CONTRADICTED, "number_wrong_unit", message, [quoted], [quoted.text])


def contradicted(code: str, written: str, right: Figure, *others: Figure) -> Finding:
    """The evidence gives another number in the place of this one."""
    real = excerpt(right.written)
    message = {
        "number_conflict": f"The sources give {real} here, not {excerpt(written)}.",
        "number_wrong_subject": f"The sources give {real} here; {excerpt(written)} belongs to "
        "something else.",
        "number_wrong_unit": f"The sources give {real} in another unit or scale than "
        f"{excerpt(written)}.",
    }[code]
    quoted = [figure.quote() for figure in (right, *others)]
    return Finding(Status.CONTRADICTED, code, message, quoted, [right.written])
