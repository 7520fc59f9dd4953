"""The values that every layer shares: sources, claims and reviews."""

from grounding_core.model.claim import Claim, Evidence, Stage, Status
from grounding_core.model.frozen import Frozen, JsonObject
from grounding_core.model.review import (
    REVIEW_CODES,
    DropReason,
    Finding,
    FindingKind,
    Review,
    ReviewFailure,
)
from grounding_core.model.source import Role, Source, ToolCall

__all__ = [
    "REVIEW_CODES",
    "Claim",
    "DropReason",
    "Evidence",
    "Finding",
    "FindingKind",
    "Frozen",
    "JsonObject",
    "Review",
    "ReviewFailure",
    "Role",
    "Source",
    "Stage",
    "Status",
    "ToolCall",
]
