"""The checks of this family that are on by default."""

from grounding_core.checks.support.check import SupportCheck

CHECKS = (SupportCheck(),)
