"""One number for ranking answers by how likely they are to hold an unsupported claim."""

from __future__ import annotations

from collections.abc import Sequence

from grounding_core.model import Claim, Status

_RISK_BY_STATUS = {
    Status.SUPPORTED: 0.0,
    Status.UNVERIFIED: 0.3,
    Status.FABRICATED: 0.85,
    Status.CONTRADICTED: 0.85,
}


def estimate_risk(claims: Sequence[Claim]) -> float:
    """The chance that at least one claim is wrong, taking the claims as independent."""
    all_right = 1.0
    for claim in claims:
        all_right *= 1 - (_RISK_BY_STATUS[claim.status] if claim.score is None else claim.score)
    return round(1 - all_right, 4)
