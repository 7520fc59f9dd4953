"""The checks: a folder for each family, whose `builtin.py` lists its own."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import Any

from grounding_core.checks.base import Check

_FAMILIES = ("agent", "code", "fields", "polarity", "prose", "support", "values")


@cache
def builtin_checks() -> tuple[Check[Any], ...]:
    """The default checks, in the order in which they run. Loaded on first use."""
    from grounding_core.checks.unread import UnreadCheck

    families = (import_module(f"{__name__}.{family}.builtin") for family in _FAMILIES)
    checks = (check for family in families for check in family.CHECKS)
    return tuple(sorted([*checks, UnreadCheck()], key=lambda check: (check.phase, check.name)))
