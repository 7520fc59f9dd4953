"""What can be found about a number, and how each finding is put."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from grounding_core.checks.values.figures import Figure
from grounding_core.checks.values.numbers.derivations import Derivation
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


def derived(written: str, derivation: Derivation) -> Finding:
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


def unconfirmed(written: str) -> Finding:
    """The number is missing, which proves little for one of its kind."""
    return Finding(Status.UNVERIFIED, "number_unconfirmed", not_in_sources(written))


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


def is_missing(finding: Finding | None) -> bool:
    """Whether a finding rests on absence alone."""
    return finding is not None and finding.status is Status.FABRICATED


def is_result(finding: Finding | None) -> bool:
    """Whether a finding takes its number to be calculated."""
    return finding is not None and finding.code in ("number_derived", "number_not_reproduced")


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
