"""Checks an LLM's answer against its sources, with no model call."""

from grounding_core.api import check
from grounding_core.checker import Checker
from grounding_core.checks.base import Check, Context, Phase
from grounding_core.evidence.workspace import Workspace
from grounding_core.halves import classify_claims, extract_claims
from grounding_core.model import Claim, Evidence, Role, Source, Stage, Status, ToolCall
from grounding_core.report import (
    FabricationError,
    GroundingError,
    Reason,
    Report,
    UncheckedError,
    Verdict,
)
from grounding_core.sink import ReportSink, read_reports
from grounding_core.text.answer import Answer
from grounding_core.text.spans import Span

__all__ = [
    "Answer",
    "Check",
    "Checker",
    "Claim",
    "Context",
    "Evidence",
    "FabricationError",
    "GroundingError",
    "Phase",
    "Reason",
    "Report",
    "ReportSink",
    "Role",
    "Source",
    "Span",
    "Stage",
    "Status",
    "ToolCall",
    "UncheckedError",
    "Verdict",
    "Workspace",
    "check",
    "classify_claims",
    "extract_claims",
    "read_reports",
]
