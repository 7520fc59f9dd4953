"""Tables as plain text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from grounding_audit.rates import Rate
from grounding_core.text.messages import excerpt

_BAR_CHARS = 20


class Printed:
    """A result that a notebook shows as it prints."""

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def text_table(rows: Sequence[Sequence[object]]) -> list[str]:
    """Indented lines, with each column as wide as its longest cell."""
    cells = [[excerpt(str(cell), 60) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def text_bar(rate: Rate, scale: float) -> str:
    """A bar up to a rate's share, and a line on to the end of its interval."""
    if rate.share is None or rate.interval is None:
        return ""
    filled, reach = (
        round(_BAR_CHARS * min(at / scale, 1)) for at in (rate.share, rate.interval[1])
    )
    return "#" * filled + "-" * (reach - filled)


def scale_of(rates: Sequence[Rate]) -> float:
    """The share at which bars end. The wide interval of a few rows must not flatten the rest."""
    widest = max((rate.interval[1] for rate in rates if rate.interval), default=1.0)
    return min(widest, 2 * max((rate.share or 0 for rate in rates), default=0) or widest)
