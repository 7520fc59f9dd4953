"""The checks of this family that are on by default."""

from grounding_core.checks.agent.commands import CommandCheck

CHECKS = (CommandCheck(),)
