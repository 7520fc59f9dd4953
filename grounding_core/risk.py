"""One number for ranking answers by how likely they are to hold an unsupported claim."""

from __future__ import annotations

import heapq
import math
from collections.abc import Sequence

from grounding_core.model import Claim

# Roughly how often an answer with one such flag from a rule is faulty.
_RISK_OF_HARD_FLAG = 0.9
_RISK_OF_SOFT_FLAG = 0.5
# Every sentence has some score, so counting them all would rank answers by their length.
_SCORES_COUNTED = 3


def estimate_risk(claims: Sequence[Claim]) -> float:
    """The chance that at least one claim is wrong, taking distinct claims as independent."""
    flags: dict[tuple[str, str], float] = {}
    scores = []
    for claim in claims:
        if claim.status.hard:
            flags[claim.code, claim.text] = _RISK_OF_HARD_FLAG
        elif claim.score is not None:
            scores.append(claim.score)
        elif claim.status.severity:
            flags.setdefault((claim.code, claim.text), _RISK_OF_SOFT_FLAG)
    risks = [*flags.values(), *heapq.nlargest(_SCORES_COUNTED, scores)]
    return round(1.0 - math.prod(1 - risk for risk in risks), 4)
