"""Grounding checks for LangChain."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from grounding_core import UncheckedError
from grounding_core.extras import needs_extra

with needs_extra("langchain"):
    from grounding_lc.errors import FabricationError
    from grounding_lc.evaluator import grounding_evaluator
    from grounding_lc.handler import GroundingCallbackHandler
    from grounding_lc.outputs import report_of
    from grounding_lc.parser import GroundedOutputParser
    from grounding_lc.reviewer import Reviewer
    from grounding_lc.tools import guard_tool
    from grounding_lc.wrapper import guard

if TYPE_CHECKING:
    from grounding_lc.middleware import GroundingMiddleware

__all__ = [
    "FabricationError",
    "GroundedOutputParser",
    "GroundingCallbackHandler",
    "GroundingMiddleware",
    "Reviewer",
    "UncheckedError",
    "grounding_evaluator",
    "guard",
    "guard_tool",
    "report_of",
]


def __getattr__(name: str) -> Any:
    # It loads all of LangGraph, which a plain chain has no use for.
    if name == "GroundingMiddleware":
        with needs_extra("langchain"):
            from grounding_lc.middleware import GroundingMiddleware

        return GroundingMiddleware
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
