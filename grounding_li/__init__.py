"""Grounding checks for LlamaIndex."""

from grounding_core.extras import needs_extra
from grounding_core.report import FabricationError, UncheckedError

with needs_extra("llamaindex"):
    from grounding_li.evaluator import GroundingEvaluator
    from grounding_li.guarding import guard
    from grounding_li.handler import GroundingCallbackHandler
    from grounding_li.parser import GroundedOutputParser
    from grounding_li.reviewer import Reviewer
    from grounding_li.tools import guard_tool

__all__ = [
    "FabricationError",
    "GroundedOutputParser",
    "GroundingCallbackHandler",
    "GroundingEvaluator",
    "Reviewer",
    "UncheckedError",
    "guard",
    "guard_tool",
]
