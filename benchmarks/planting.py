"""Plants one wrong value in an honest answer. It shares no code with the checks."""

from __future__ import annotations

import random
import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from benchmarks.cases import Case
from grounding_core import Report

_NUMBER = re.compile(r"(?<![\w.,:/#\[-])\d{1,3}(?:(?:,\d{3})+|\d*)(?:\.\d+)?(?![\w:/\]]|[.,-]\d)")
_POINTS_INTO_TEXT = re.compile(
    r"(?:^[\s*#(-]*|\b(?:passage|step|source|document|option|method)s? (?:\d+(?:,| and|, and) )*)$",
    re.IGNORECASE,
)
_MONTHS = "January|February|March|April|May|June|July|August|September|October|November|December"
_DAY = re.compile(rf"(?:{_MONTHS}) (\d\d?)\b")
_FULL_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,} ([A-Z][a-z]{3,})(?= [a-z]|[,.])")
_SURNAMES = ("Halvorsen", "Okonkwo", "Brandvold", "Castellano", "Whitlock")
_TRIES = 30


class Planted(NamedTuple):
    """A case with one wrong value, at `answer[start:end]`."""

    case: Case
    start: int
    end: int

    def is_blocked_by(self, report: Report) -> bool:
        """Whether a blocking claim covers the value."""
        return any(flag.start < self.end and self.start < flag.end for flag in report.blocking)


def _with(case: Case, start: int, end: int, value: str) -> Planted:
    answer = case.answer[:start] + value + case.answer[end:]
    return Planted(replace(case, answer=answer, faulty=True), start, start + len(value))


def _all_text(case: Case) -> str:
    return "\n".join([*(source.text for source in case.sources), case.question or ""])


def plant_number(case: Case) -> Planted | None:
    """A number that the sources state, changed to one of the same form that is found nowhere."""
    chance, answer, given = random.Random(case.id), case.answer, _all_text(case)
    held = {number[0] for number in _NUMBER.finditer(given)}
    taken = set(re.findall(r"\d+(?:\.\d+)?", f"{given} {answer}".replace(",", "")))
    stated = [
        number
        for number in _NUMBER.finditer(answer)
        if number[0] in held
        and not _POINTS_INTO_TEXT.search(answer[: number.start()].rpartition("\n")[2])
        and not re.search(rf"(?:{_MONTHS}) $", answer[: number.start()])
    ]
    if not stated:
        return None
    number = chance.choice(stated)
    value, decimals = float(number[0].replace(",", "")), len(number[0].partition(".")[2])
    is_year = len(number[0]) == 4 and 1500 <= value <= 2100
    for _ in range(_TRIES):
        sign = chance.choice((-1, 1))
        moved = chance.randint(2, 9) if is_year else max(value * chance.uniform(0.15, 0.6), 1)
        wrong = f"{value + sign * moved:{',' * (',' in number[0])}.{decimals}f}"
        if wrong.replace(",", "") not in taken and value + sign * moved >= 1.5:
            return _with(case, *number.span(), wrong)
    return None


def plant_date(case: Case) -> Planted | None:
    """A day of the month that the sources state, changed to one found nowhere."""
    given = _all_text(case)
    stated = [day for day in _DAY.finditer(case.answer) if day[0] in given]
    free = [day for day in range(1, 29) if not re.search(rf"(?<!\d)0?{day}(?!\d)", given)]
    if not stated or not free:
        return None
    chance = random.Random(case.id)
    return _with(case, *chance.choice(stated).span(1), str(chance.choice(free)))


def plant_name(case: Case) -> Planted | None:
    """The second word of a name that the sources state, changed to another."""
    given, chance = _all_text(case), random.Random(case.id)
    stated = [name for name in _FULL_NAME.finditer(case.answer) if name[0] in given]
    return _with(case, *chance.choice(stated).span(1), chance.choice(_SURNAMES)) if stated else None


def _added(template: str) -> Callable[[Case], Planted]:
    def plant(case: Case) -> Planted:
        lead, _, value = template.format(random.Random(case.id).randint(10_000, 99_999)).rpartition(
            " "
        )
        answer = f"{case.answer}\n\n{lead} ."
        return _with(replace(case, answer=answer), len(answer) - 1, len(answer) - 1, value)

    return plant


plant_id = _added("The reference for this is RF-{}")
plant_url = _added("The details are at https://help.northgate.org/articles/{}")
