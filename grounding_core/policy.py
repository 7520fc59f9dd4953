"""The released home of the policy, which now lives in `grounding_core.runtime.policy`."""

from grounding_core.runtime.policy import (
    QUESTION_TOOLS,
    REPORT_KEY,
    OnFail,
    Options,
    Outcome,
    Policy,
    Strategy,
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
