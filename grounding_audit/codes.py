"""What each code means."""

from __future__ import annotations

from grounding_core import Checker, softening
from grounding_core.checks import builtin_checks
from grounding_core.checks.agent.arguments import check as arguments
from grounding_core.model import REVIEW_CODES


def code_meanings(checker: Checker | None = None) -> dict[str, str]:
    """A sentence for each code, those of a checker's own checks included."""
    checks = (*builtin_checks(), *(checker or Checker(citation_policy=True)).checks)
    of_checks = {code: meaning for check in checks for code, meaning in check.codes.items()}
    return {**REVIEW_CODES, **softening.CODES, **arguments.CODES, **of_checks}
