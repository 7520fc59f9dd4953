"""The grounds on which a number that the evidence lacks may still be honest."""

from __future__ import annotations

import re
from collections.abc import Callable

from grounding_core.checks.base import Flag, Softener
from grounding_core.checks.code.own_code import numbers_in_blocks
from grounding_core.checks.values.calendar.index import (
    dates_of,
    sources_on,
    times_of,
    years_in_sources,
)
from grounding_core.checks.values.calendar.timetables import timetables_of
from grounding_core.checks.values.durations import stated_durations
from grounding_core.checks.values.figures import in_digits, same_value
from grounding_core.checks.values.hedges import hedge_of, is_proposed
from grounding_core.checks.values.numbers.mention import (
    Mention,
    Operation,
    Reach,
    announced_in,
    content_of,
    noun_after,
)
from grounding_core.checks.values.numbers.relevance import is_retold
from grounding_core.checks.values.stated import stated_quantities
from grounding_core.checks.values.units import DURATION, unit_named
from grounding_core.evidence.language import is_all_english
from grounding_core.evidence.tools.activity import is_about_code
from grounding_core.model import Status
from grounding_core.text.cues import cue, pooled
from grounding_core.text.stance import Stance

_ERA = re.compile(r"'?s\b|(?P<century>(?:th|st|nd|rd)[ -]centur)")

_CALENDAR_LENGTHS = (24, 26, 30, 31, 52, 360, 365, 366)
_OF_A_PERIOD = re.compile(
    r"\d++(?:(?:-\w++| \w++(?: \w++)? (?:a|per|in a)) (?:day|month|year)\b| pay ?(?:period|check))"
)
_OPENS_WITH_A_GIVEN = re.compile(r"(?:so,? )?(?:at|with|for|given) (?:an? )?\d")
_YEAR_APART = re.compile("year (?:before|after)")
_RECENT_YEARS = range(2015, 2041)

_Flag = Flag[Mention]


def _is_made_up_example(flag: _Flag) -> bool:
    """An "e.g." that retells a passage gives a real instance, unless it is put to the reader."""
    mention = flag.found
    if flag.context.answer.stance_at(mention.start) is not Stance.EXAMPLE:
        return False
    is_supposed = cue("figures", "about_the_user", "supposing").search(mention.said)
    return bool(is_supposed) or not is_retold(mention, flag.context.evidence)


def _is_within_reach(flag: _Flag) -> bool:
    """Against a rival figure, only words or a calculation that luck would hardly give will do."""
    is_disputed = flag.claim.status is Status.CONTRADICTED and not flag.found.is_put_as_result
    return flag.found.reach >= (Reach.HARDLY_BY_CHANCE if is_disputed else Reach.PERHAPS_BY_CHANCE)


def _may_be_result(flag: _Flag) -> bool:
    """A result may equal another thing's figure by chance, if words say that it is a result."""
    mention = flag.found
    is_said = mention.is_called_result or Operation.SUM in announced_in(
        mention.own_words, surely=True
    )
    return mention.may_be_result and (is_said or flag.claim.status is Status.FABRICATED)


def _is_counted(flag: _Flag) -> bool:
    number = flag.found.value
    is_whole_or_none = number.value == 0 or (number.is_share and number.value == 100)
    is_limit = hedge_of(flag.context.answer.folded, number) == "below"
    return (
        (
            flag.found.is_small_count
            and not is_limit
            and not is_retold(flag.found, flag.context.evidence)
        )
        or (number.in_words and not (number.unit and is_retold(flag.found, flag.context.evidence)))
        or is_whole_or_none
    )


def _is_emergency_line(flag: _Flag) -> bool:
    is_line = flag.found.written in pooled("figures", "emergency_lines")
    return is_line and cue("figures", "calling").search(flag.found.said) is not None


def _is_talk_of_code(flag: _Flag) -> bool:
    mention, answer = flag.found, flag.context.answer
    number = mention.value
    if not answer.view(numbers_in_blocks).isdisjoint((number.value, number.value / number.scale)):
        return True
    has_code = "`" in answer.text[slice(*mention.sentence)]
    is_supposed = _OPENS_WITH_A_GIVEN.match(mention.said)
    return bool(is_supposed or not number.unit) and (
        has_code or flag.context.evidence.view(is_about_code)
    )


def _is_off_the_calendar(flag: _Flag) -> bool:
    """A 30-day month, a decade, an age, or a year or a span counted from the sources' dates."""
    mention, evidence, folded = flag.found, flag.context.evidence, flag.context.answer.folded
    sources = sources_on(content_of(mention.subject), evidence)
    number, years = mention.value, years_in_sources(sources)
    if number.value in _CALENDAR_LENGTHS and _OF_A_PERIOD.match(folded, number.start):
        return True
    if number.value == 24 and any(source.content.view(timetables_of) for source in sources):
        return True  # from 0:00 to 0:00
    if era := (not number.unit and _ERA.match(folded, number.end)):
        if era["century"]:
            return any(year // 100 + 1 == number.value for year in years)
        return number.is_year or any(0 <= year % 100 - number.value < 10 for year in years)
    if number.is_year:
        terms = [
            at.value.value
            for at, unit in evidence.view(stated_durations)
            if unit.name == "year" and at.source in sources
        ]
        is_relative = any(_YEAR_APART.search(at.content.folded) for at in sources)
        steps = (-2, -1, 1, 2) if is_relative else (-1, 1)
        stated = {other.value for other in flag.context.answer.view(stated_quantities)}
        return any(number.value + step in years for step in steps) or any(
            number.value - term in stated or number.value + term in years for term in terms
        )
    unit = (
        unit_named("year")
        if not number.unit and cue("figures", "ages").search(f"{mention.question} {mention.said}")
        else number.unit
    )
    if unit is None or unit.dimension != DURATION or folded.startswith("-old", number.end):
        return False
    if unit.name == "year" and cue("figures", "until_now").search(mention.said):
        return any(year + number.value in _RECENT_YEARS for year in years)
    if number.unit and not cue("figures", "spanning").search(
        f"{mention.said} {mention.question.lower()}"
    ):
        return False
    if unit.name == "year":
        return any(year + number.value + slip in years for year in years for slip in (-1, 0, 1))
    contents = [source.content for source in sources]
    if unit.name in ("hour", "minute", "second"):
        return sum(len(content.view(times_of)) for content in contents) > 1
    return sum(len(content.view(dates_of)) for content in contents) > 1


def _may_be_spelled_otherwise(flag: _Flag) -> bool:
    """Outside English many ways to write a number go unread, so proof needs a rival figure."""
    mention, answer, evidence = flag.found, flag.context.answer, flag.context.evidence
    if is_all_english(answer, evidence):
        return False
    number, noun = mention.value, noun_after(answer.folded, mention.value)
    for source in evidence.documents:
        for figure in source.content.view(in_digits):
            if figure.unit is not number.unit or figure.is_year != number.is_year:
                continue
            counts_alike = noun and noun == noun_after(source.content.folded, figure)
            is_large = min(figure.value, number.value) >= 1e3 and number.digits > 3
            is_stated = any(same_value(other, figure) for other in mention.peers)
            if (number.unit or number.is_year or counts_alike or is_large) and not is_stated:
                return False
    return True


def _unconfirmed(name: str, reason: str, applies: Callable[[_Flag], bool]) -> Softener[Mention]:
    return Softener(name, reason, applies, code="number_unconfirmed")


SOFTENERS: tuple[Softener[Mention], ...] = (
    Softener(
        "example",
        "offered as an example",
        _is_made_up_example,
        "example",
        (Status.FABRICATED, Status.CONTRADICTED),
    ),
    Softener(
        "within_reach",
        "it may be calculated from the figures near it",
        _is_within_reach,
        code="number_not_reproduced",
        softens=(Status.FABRICATED, "number_conflict", "number_wrong_subject"),
    ),
    Softener(
        "put_as_result",
        "it is put as a result, but no calculation that was tried gives it",
        _may_be_result,
        code="number_not_reproduced",
        softens=(Status.FABRICATED, "number_wrong_subject"),
    ),
    _unconfirmed("counted", "it may be a count", _is_counted),
    _unconfirmed(
        "proposed_value",
        "it is only proposed",
        lambda flag: is_proposed(flag.context.answer, flag.found),
    ),
    # Advice to call for help must never be held back for want of a source.
    _unconfirmed("emergency_line", "it is an emergency line", _is_emergency_line),
    _unconfirmed("talk_of_code", "it may describe code", _is_talk_of_code),
    _unconfirmed("off_the_calendar", "it may be read off the calendar", _is_off_the_calendar),
    _unconfirmed("other_language", "the sources may spell it out", _may_be_spelled_otherwise),
)
