"""A second look at a missing number: might the answer have worked it out in its head?"""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, pairwise

from grounding_core.checks.code.own_code import numbers_in_blocks
from grounding_core.checks.values.calendar.index import dates_of, times_of
from grounding_core.checks.values.figures import (
    amounts,
    in_digits,
    in_words,
    same_dimension,
    same_value,
)
from grounding_core.checks.values.hedges import admitted_range
from grounding_core.checks.values.numbers.conflicts import noun_after
from grounding_core.checks.values.numbers.ledger import LARGEST_COUNT
from grounding_core.checks.values.numbers.operands import passage_operands
from grounding_core.checks.values.numbers.reach import is_within_reach, is_worked_example
from grounding_core.checks.values.numbers.search import Search
from grounding_core.checks.values.quantities import Quantity
from grounding_core.checks.values.stated import stated_dates, stated_quantities, stated_times
from grounding_core.checks.values.stored_units import keyed_figures
from grounding_core.checks.values.units import DURATION, Unit, unit_named
from grounding_core.checks.values.value_in_context import Wording
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.language import is_all_english, may_translate
from grounding_core.model import Role
from grounding_core.text.answer import Answer
from grounding_core.text.cues import cue, pooled
from grounding_core.text.views import lazy
from grounding_core.text.words import WORD, stem, stopwords

_NEAREST = 8
_MOST_FROM_SOURCES = 10
_MOST_IF_TRANSLATED = 20
_FEW_TIMES = 4
_MOST_COUNTS = 2
_PER_PERIOD = (4, 7, 12, 24, 26, 30, 52, 60, 365)
_WORKING_HOURS = 8
_WORDS_REACH = 32
_OLDEST_AGE = 125
_RECENT_YEARS = range(2020, 2041)


class Excuses:
    """Weighs numbers that no source holds, that no source disputes, and that were not derived."""

    def __init__(self, answer: Answer, evidence: EvidenceIndex, search: Search) -> None:
        self._answer = answer
        self._evidence = evidence
        self._search = search

    def may_be_honest(self, wording: Wording[Quantity], accepted: Sequence[Quantity]) -> bool:
        """`accepted` are the answer's numbers that stand so far."""
        number = wording.value
        if self._takes_anothers_place(number):
            return False
        near = sorted(accepted, key=lambda other: abs(other.start - number.start))
        unscaled = number.value / number.scale if number.digits > 3 else number.value
        if any(other.value in (number.value, unscaled) for other in near):
            return True
        if self._may_be_spelled_otherwise(number):
            return True
        near = [other for other in near if other.value and not other.is_year][:_NEAREST]
        if number.is_year:
            return self._may_be_year_reached(wording, near)
        if self._may_be_time_between(wording) or self._may_be_example(wording):
            return True
        low, high = admitted_range(self._answer.folded, number) or (0, number.step)
        operands = [*near, *self._typed, *self._on_the_subject(wording), *self._keyed_like(number)]
        operands += self._divisors(number)
        is_extra = self._answer.folded.startswith((" more ", " extra ", " fewer "), number.end)
        if is_extra and (units := _units_after(self._answer.folded, number)):
            number = replace(number, unit=units[0])  # "3.5 more days"
        return is_within_reach(number, (high - low) / 2, operands, self._factors(number, near))

    def may_be_halved(self, number: Quantity, figure: Quantity) -> bool:
        """Whether the turn speaks of half or twice a figure, and a number is that."""
        return number.value in (figure.value / 2, figure.value * 2) and self._speaks_of_halving

    def _may_be_example(self, wording: Wording[Quantity]) -> bool:
        """Whether the answer applies a rate from the sources to an amount of its own choice."""
        number = wording.value
        if not (number.unit and number.unit.is_money):
            return False
        held = self._on_the_subject(wording)
        supposes = cue("figures", "trying_out").search(self._answer.folded, *wording.sentence)
        if not supposes and any(at.unit is number.unit for at in held):
            return False
        rates = [at.unit.to_base(at.value) for at in held if at.unit and at.is_share]
        return is_worked_example(number, [other.value for other in wording.neighbours], rates)

    def _takes_anothers_place(self, number: Quantity) -> bool:
        """Whether a figure that the answer leaves out has the number's unit and the words after."""
        following = _words_after(self._answer.folded, number)
        if number.unit is None or len(set(following) - stopwords(self._answer.language)) < 2:
            return False
        return any(
            figure.unit is number.unit
            and _words_after(source.content.folded, figure) == following
            and not self._is_stated(figure)
            for source in self._evidence.documents
            for figure in source.content.view(amounts)
        )

    def _is_stated(self, figure: Quantity) -> bool:
        return any(
            same_value(other, figure) and (other.scale == figure.scale or other.scale == 1)
            for other in self._answer.view(stated_quantities)
        )

    def _may_be_spelled_otherwise(self, number: Quantity) -> bool:
        """Outside English many ways to write a number go unread, so proof needs a rival figure."""
        if is_all_english(self._answer, self._evidence):
            return False
        if number.unit and number.unit.is_money and not self._has_amount_in_words:
            return False
        noun = noun_after(self._answer.folded, number)
        for source in self._evidence.documents:
            for figure in source.content.view(in_digits):
                if figure.unit is not number.unit or figure.is_year != number.is_year:
                    continue
                counts_alike = noun and noun == noun_after(source.content.folded, figure)
                is_large = min(figure.value, number.value) >= 1e3 and number.digits > 3
                is_rival = number.unit or number.is_year or counts_alike or is_large
                if is_rival and not self._is_stated(figure):
                    return False
        return True

    @lazy
    def _has_amount_in_words(self) -> bool:
        return any(number.value > 1 for number in self._spelled_out)

    @lazy
    def _amounts(self) -> list[Quantity]:
        return [at for source in self._evidence.documents for at in source.content.view(amounts)]

    @lazy
    def _spelled_out(self) -> list[Quantity]:
        return [at for source in self._evidence.documents for at in source.content.view(in_words)]

    @lazy
    def _typed(self) -> list[Quantity]:
        return [operand.quantity for operand in self._search.from_user if operand.value]

    def _on_the_subject(self, wording: Wording[Quantity]) -> list[Quantity]:
        """All of a few figures, or else those of the closest passages."""
        every = self._amounts
        if may_translate(self._answer, self._evidence):  # no passage shares its words
            return [figure for figure in every[:_MOST_IF_TRANSLATED] if figure.value]
        if len(every) > _MOST_FROM_SOURCES:
            terms = wording.sentence_terms | self._search.terms
            every = [at.quantity for some in passage_operands(self._evidence, terms) for at in some]
        return [figure for figure in every[:_MOST_FROM_SOURCES] if figure.value]

    def _divisors(self, number: Quantity) -> list[Quantity]:
        """The figures in miles, for "$20,000 per mile"."""
        if not self._answer.folded.startswith((" per ", "/"), number.end):
            return []
        units = _units_after(self._answer.folded, number)[:1]
        return [at for at in self._amounts if at.value and at.unit in units][:_MOST_COUNTS]

    def _keyed_like(self, number: Quantity) -> list[Quantity]:
        """The fields whose keys give them a unit of the number's dimension."""
        keyed = (figure.value for figure in self._evidence.view(keyed_figures))
        alike = [at for at in keyed if number.unit and at.value and same_dimension(at, number)]
        return alike[:_MOST_FROM_SOURCES]

    def _factors(self, number: Quantity, near: Sequence[Quantity]) -> set[float]:
        """The small counts that the turn names, and those of a period that follows the number."""
        counts = (*near, *self._typed, *self._in_words)
        factors = {n.value for n in counts if 1 < n.value <= LARGEST_COUNT and not n.is_share}
        words = _words_after(self._answer.folded, number)
        units = _units_after(self._answer.folded, number)
        factors.update(sorted(filter(None, self._answer.view(numbers_in_blocks)))[:_NEAREST])
        if self._speaks_of_halving:
            factors.add(2)
        if number.unit and number.unit.name == "day":
            factors.add(_WORKING_HOURS)
        is_period = not set(words).isdisjoint(pooled("figures", "periods"))
        if is_period or any(unit.dimension == DURATION for unit in units):
            factors.update(_PER_PERIOD)
        return factors

    @lazy
    def _speaks_of_halving(self) -> bool:
        closest = self._evidence.closest(frozenset(map(stem, self._answer.words | {"half"})))
        texts = (
            self._answer.folded,
            self._search.question,
            *(at.sentence.folded for at in closest),
        )
        return any(map(cue("figures", "halving").search, texts))

    @lazy
    def _in_words(self) -> list[Quantity]:
        """The counts that the user spells out, and those of the documents if they are few."""
        typed = [s for s in self._evidence.background if s.content.source.role is Role.USER]
        held = self._spelled_out
        counts = [n for source in typed[-2:] for n in source.content.view(in_words)]
        return counts + (held if len(held) <= _MOST_COUNTS else [])

    def _may_be_year_reached(self, wording: Wording[Quantity], near: Sequence[Quantity]) -> bool:
        """Whether it is a forecast's year, or the user's year with an age or a term added."""
        number = wording.value
        if cue("figures", "forecast_marks").fullmatch(
            self._answer.folded[number.end : number.end + 1]
        ):
            return True
        typed = (s for s in self._evidence.background if s.content.source.role is Role.USER)
        years = {n.value for s in typed for n in s.content.view(in_digits) if n.is_year}
        if any(abs(number.value - year) == span.value for year in years for span in near):
            return True
        stated = {at.value for at in self._answer.view(stated_quantities) if at.is_year}
        held = self._spelled_out
        terms = {at.value for at in held if at.unit and at.unit.name == "year" and at.value > 1}
        return any(number.value - year in terms for year in stated.intersection(self._years))

    def _may_be_time_between(self, wording: Wording[Quantity]) -> bool:
        """Whether it may be an age, the years since a year, or the hours between some times."""
        number, unit = wording.value, wording.value.unit
        if unit and unit.name in ("hour", "minute"):
            return self._may_be_between_times(unit.to_base(number.value) / 60)
        if unit and unit.name == "day":
            pairs = combinations(self._days[: 2 * _NEAREST], 2)
            return any(abs(abs(one - other).days - number.value) <= 1 for one, other in pairs)
        if unit is None and (number.value > _OLDEST_AGE or not self._is_about_age):
            return False
        if unit and unit.name != "year":
            return False
        years = self._years[: 2 * _NEAREST]
        low, high = admitted_range(self._answer.folded, number) or (number.value, number.value)
        if any(low - 1 <= abs(one - other) <= high + 1 for one, other in combinations(years, 2)):
            return True
        until_now = cue("figures", "until_now").search(self._answer.folded, *wording.sentence)
        if number.value <= _OLDEST_AGE and not until_now:
            return False
        return any(year + number.value in _RECENT_YEARS for year in years)

    def _may_be_between_times(self, minutes: float) -> bool:
        held = [source.content.view(times_of) for source in self._evidence.documents]
        if len(self._answer.view(stated_times)) > 1:
            return any(len(times) > 1 for times in held)
        pairs = (two for times in held if len(times) <= _FEW_TIMES for two in pairwise(times))
        return any(
            at + minutes in later.minutes or at - minutes in later.minutes
            for first, later in pairs
            for at in first.minutes
        )

    @lazy
    def _days(self) -> list[datetime.date]:
        held = (
            date for source in self._evidence.supporting for date in source.content.view(dates_of)
        )
        dates = (*self._answer.view(stated_dates), *held)
        return list(dict.fromkeys(filter(None, (date.readings[0].on_calendar() for date in dates))))

    @lazy
    def _is_about_age(self) -> bool:
        return any(map(cue("figures", "ages").search, (self._search.question, self._answer.folded)))

    @lazy
    def _years(self) -> list[float]:
        figures = (n for s in self._evidence.supporting for n in s.content.view(in_digits))
        return list(
            dict.fromkeys(n.value for n in figures if not n.unit and 1e3 <= n.value <= 2100)
        )


def _units_after(folded: str, number: Quantity) -> list[Unit]:
    return list(filter(None, map(unit_named, _words_after(folded, number))))


def _words_after(folded: str, number: Quantity) -> list[str]:
    return WORD.findall(folded, number.end, number.end + _WORDS_REACH)[:3]
