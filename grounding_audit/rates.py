"""A share of cases, with its confidence interval."""

from __future__ import annotations

import math

from pydantic import computed_field

from grounding_core.model import Frozen

_Z_95 = 1.959964


class Rate(Frozen):
    """`count` out of `total`. With no cases the share and its interval are None."""

    model_config = Frozen.model_config | {"extra": "ignore"}  # the computed fields, when read back

    count: int
    total: int

    @computed_field  # type: ignore[prop-decorator]
    @property
    def share(self) -> float | None:
        """From 0 to 1."""
        return self.count / self.total if self.total else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's 95% interval, which stays sound for few cases and at 0 and 1."""
        if not self.total:
            return None
        padded = self.total + _Z_95**2
        centre = (self.count + _Z_95**2 / 2) / padded
        spread = self.count * (self.total - self.count) / self.total + _Z_95**2 / 4
        margin = _Z_95 * math.sqrt(spread) / padded
        return round(max(centre - margin, 0), 6), round(min(centre + margin, 1), 6)

    def text(self, decimals: int = 1) -> str:
        """Such as "12.0% (7.0-19.8)"."""
        if self.share is None or self.interval is None:
            return "n/a"
        share, low, high = (f"{100 * at:.{decimals}f}" for at in (self.share, *self.interval))
        return f"{share}% ({low}-{high})"
