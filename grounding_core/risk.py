"""One number for ranking answers by how likely they are to hold an unsupported claim."""

from __future__ import annotations

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple

from grounding_core.model import Claim


class _Scale(NamedTuple):
    """What one flag from a rule adds to the risk, and how many sentences' scores count.

    Every sentence has some score, so counting them all would rank answers by their length.
    """

    hard_flag: float
    soft_flag: float
    scores_counted: int


# Calibrated with `benchmarks.current`.
_SCALE = _Scale(0.6, 0.15, 5)
# A report of schema version 1 keeps the risk that it was saved with.
_FIRST_SCALE = _Scale(0.9, 0.5, 3)


def estimate_risk(claims: Sequence[Claim], schema_version: int = 1) -> float:
    """The chance that at least one claim is wrong, taking distinct claims as independent."""
    scale = _FIRST_SCALE if schema_version == 1 else _SCALE
    flags: dict[tuple[str, str], float] = {}
    scores = []
    for claim in claims:
        if claim.status.hard:
            flags[claim.code, claim.text] = scale.hard_flag
        elif claim.score is not None:
            scores.append(claim.score)
        elif claim.status.severity:
            flags.setdefault((claim.code, claim.text), scale.soft_flag)
    risks = [*flags.values(), *heapq.nlargest(scale.scores_counted, scores)]
    return round(1.0 - math.prod(1 - risk for risk in risks), 4)
