"""Checks an LLM's answer against its sources, with no model call."""

from typing import TYPE_CHECKING

from grounding_core.api import check
from grounding_core.checker import Checker
from grounding_core.checks.base import Check, Context, Phase
from grounding_core.claims import classify_claims, extract_claims
from grounding_core.editing.citing import Citation
from grounding_core.editing.repair import Repair
from grounding_core.evidence.cache import set_cache_size
from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.extras import lazy_exports
from grounding_core.model import (
    Claim,
    Evidence,
    Finding,
    Review,
    Role,
    Source,
    Stage,
    Status,
    ToolCall,
)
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

if TYPE_CHECKING:
    from grounding_core.checks.agent.tool_citations import (
        CitableTool,
        CitationPolicy,
        citation_policy,
    )
    from grounding_core.messages import check_messages
    from grounding_core.plans.checking import check_plan
    from grounding_core.plans.fields import (
        GroundedPath,
        GroundedQuote,
        GroundedSymbol,
        NewPath,
        validation_context,
    )
    from grounding_core.review import FamilyError, Reply, Reviewer, risk_threshold
    from grounding_core.review.nli import NLIReviewer
    from grounding_core.telemetry import OpenTelemetrySink
else:
    # What most programs never use is loaded on first use, to keep the import quick.
    __getattr__ = lazy_exports(
        __name__,
        {
            "checks.agent.tool_citations": ["CitableTool", "CitationPolicy", "citation_policy"],
            "messages": ["check_messages"],
            "plans.checking": ["check_plan"],
            "plans.fields": [
                "GroundedPath",
                "GroundedQuote",
                "GroundedSymbol",
                "NewPath",
                "validation_context",
            ],
            "review": ["FamilyError", "Reply", "Reviewer", "risk_threshold"],
            "review.nli": ["NLIReviewer"],
            "telemetry": ["OpenTelemetrySink"],
        },
    )

__all__ = [
    "Answer",
    "Check",
    "Checker",
    "CitableTool",
    "Citation",
    "CitationPolicy",
    "Claim",
    "Context",
    "Evidence",
    "FabricationError",
    "FamilyError",
    "Finding",
    "GroundedPath",
    "GroundedQuote",
    "GroundedSymbol",
    "GroundingError",
    "NLIReviewer",
    "NewPath",
    "OpenTelemetrySink",
    "Phase",
    "Reason",
    "Repair",
    "Reply",
    "Report",
    "ReportSink",
    "Review",
    "Reviewer",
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
    "check_messages",
    "check_plan",
    "citation_policy",
    "classify_claims",
    "extract_claims",
    "read_reports",
    "risk_threshold",
    "set_cache_size",
    "validation_context",
]
