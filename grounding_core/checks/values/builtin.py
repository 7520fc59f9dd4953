"""The checks of this family that are on by default."""

from grounding_core.checks.values.arithmetic.check import ArithmeticCheck
from grounding_core.checks.values.calendar.dates import DateCheck
from grounding_core.checks.values.calendar.schedules import ScheduleCheck
from grounding_core.checks.values.calendar.times import TimeCheck
from grounding_core.checks.values.identifiers import IdentifierCheck
from grounding_core.checks.values.numbers.check import NumberCheck
from grounding_core.checks.values.trends import TrendCheck

CHECKS = (
    ArithmeticCheck(),
    DateCheck(),
    ScheduleCheck(),
    TimeCheck(),
    IdentifierCheck(),
    NumberCheck(),
    TrendCheck(),
)
