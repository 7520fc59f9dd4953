"""The checks of this family that are on by default."""

from grounding_core.checks.fields.check import FieldCheck

CHECKS = (FieldCheck(),)
