"""The released home of the policy, whose code is in `grounding_core.runtime`."""

from grounding_core.runtime.options import Strategy
from grounding_core.runtime.policy import (
    QUESTION_TOOLS,
    REPORT_KEY,
    OnFail,
    Options,
    Outcome,
    Policy,
    as_attempt,
    note,
)

__all__ = [
    "QUESTION_TOOLS",
    "REPORT_KEY",
    "OnFail",
    "Options",
    "Outcome",
    "Policy",
    "Strategy",
    "as_attempt",
    "note",
]
