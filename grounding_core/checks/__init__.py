"""The checks: one module for each kind of claim.

A module that sets `CHECK` to a `Check` instance is part of the default set.
"""

from __future__ import annotations

import importlib
import pkgutil
from functools import cache
from typing import Any

from grounding_core.checks.base import Check


@cache
def builtin_checks() -> tuple[Check[Any], ...]:
    """The default checks, in the order in which they run. Loaded on first use."""
    modules = (
        importlib.import_module(f"{__name__}.{module.name}")
        for module in pkgutil.iter_modules(__path__)
    )
    found = (module.CHECK for module in modules if hasattr(module, "CHECK"))
    return tuple(sorted(found, key=lambda check: (check.phase, check.name)))
