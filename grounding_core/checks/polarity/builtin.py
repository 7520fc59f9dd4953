"""The checks of this family that are on by default."""

from grounding_core.checks.polarity.check import PolarityCheck
from grounding_core.checks.polarity.comparisons import ComparisonCheck

CHECKS = (
    PolarityCheck(),
    ComparisonCheck(),
)
