"""The checks of this family that are on by default."""

from grounding_core.checks.agent.actions.check import ActionCheck
from grounding_core.checks.agent.commands import CommandCheck

CHECKS = (CommandCheck(), ActionCheck())
