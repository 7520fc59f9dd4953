"""Short ways to state what a check should find."""

import os

from grounding_core import Checker


def flags(answer, sources, *, only=None, **given):
    """Each flag as (text, status, code), from all checks or just the named ones."""
    report = Checker(only=only).check(answer, sources, **given)
    assert report.failure is None, report.detail
    return [(flag.text, flag.status, flag.code) for flag in report.flags]


def examples(usual):
    """How many examples a property test tries. GROUNDING_EXAMPLES makes it a long fuzz."""
    return int(os.environ.get("GROUNDING_EXAMPLES", usual))
