"""The values of numerals: digits with any locale's separators, and number words."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from grounding_core.text.cues import whole
from grounding_core.text.lexicon import any_of, languages_of, lexicon
from grounding_core.text.scanning import Openings
from grounding_core.text.words import LETTER

_GROUP_MARKS = str.maketrans("٫٬", ".,", " '")
_GROUPED = re.compile(r"(?!0)\d{1,3}(?:,\d{3})++|\d{1,2}(?:,\d\d){1,8},\d{3}")
_SWAP_MARKS = str.maketrans(".,", ",.")
_LONGEST_NUMERAL = 40
_MOST_WORDS = 16
_MOST_DECIMALS = 12


class Reading(NamedTuple):
    """A value, and the place value of its last written digit."""

    value: float
    step: float


def read_digits(written: str, *, decimal_comma: bool = False) -> tuple[Reading, ...]:
    """What a numeral may mean, likeliest first; nothing when it is not one number.

    "1.250" has two readings. "1,250" has two only where a comma may be the decimal mark.
    """
    if len(written) > _LONGEST_NUMERAL:
        return ()
    if written.isdecimal():
        return (Reading(float(written), 1.0),)
    plain = written.translate(_GROUP_MARKS)
    with_point = _with_decimal_point(plain)
    if with_point and not decimal_comma and ("," in plain or with_point.step != 1e-3):
        return (with_point,)
    with_comma = _with_decimal_point(plain.translate(_SWAP_MARKS))
    ordered = (with_comma, with_point) if decimal_comma else (with_point, with_comma)
    return tuple(dict.fromkeys(reading for reading in ordered if reading))


def _with_decimal_point(plain: str) -> Reading | None:
    whole, point, decimals = plain.partition(".")
    if (point and not decimals.isdecimal()) or ("," in whole and not _GROUPED.fullmatch(whole)):
        return None
    return Reading(float(plain.replace(",", "")), 10.0 ** -len(decimals))


@cache
def spelled(table: str, language: str) -> dict[str, float]:
    """One table of a language's number words, with each spelling as a key."""
    entries = lexicon("numerals", language).get(table, {})
    return {word: float(value) for words, value in entries.items() for word in words.split("|")}


@cache
def scales() -> dict[str, float]:
    """The scale words of all languages, such as "million", "Mrd." and "crore"."""
    tables = (spelled("scales", language) for language in languages_of("numerals"))
    return {word: value for table in tables for word, value in table.items()}


class SpelledNumber(NamedTuple):
    """A number in words. `scale` is its last word's, if that is one such as "million"."""

    start: int
    end: int
    value: float
    scale: float = 1.0
    is_fraction: bool = False


@dataclass(frozen=True)
class _Vocabulary:
    values: dict[str, float]
    scales: dict[str, float]
    fractions: dict[str, float]
    joiners: frozenset[str]
    word: re.Pattern[str]
    run: re.Pattern[str]
    openings: Openings


@cache
def _vocabulary(language: str) -> _Vocabulary:
    # Hindi shares no spelling with the others, so it needs no detecting.
    language = language if language in languages_of("numerals") else "en"
    values: dict[str, float] = {}
    fractions: dict[str, float] = {}
    for code in ("hi", language):
        words = lexicon("numerals", code)
        for first, step, listed in ((0, 1, "counting"), (20, 10, "tens")):
            for place, forms in enumerate(words.get(listed, "").split()):
                values |= dict.fromkeys(forms.split("|"), float(first + place * step))
        values |= spelled("others", code)
        fractions |= spelled("fractions", code)
    own = spelled("scales", language) | spelled("scales", "hi") | spelled("scales", "en")
    multipliers = {word: size for word, size in own.items() if re.search(f"[{LETTER}]$", word)}
    joiners = lexicon("numerals", language).get("joiners", [])
    openers = [*values, *(word for word, size in multipliers.items() if size <= 1e3)]
    word = any_of([*values, *multipliers, *fractions, *joiners])
    run = whole(rf"{any_of(openers)}(?:(?: - |[ -])?{word}){{0,{_MOST_WORDS}}}")
    return _Vocabulary(
        values,
        multipliers,
        fractions,
        frozenset(joiners),
        re.compile(word),
        re.compile(run),
        Openings(openers),
    )


def read_number_words(folded: str, language: str) -> Iterator[SpelledNumber]:
    """The numbers that a folded text spells out."""
    vocabulary = _vocabulary(language)
    for run in vocabulary.openings.find(vocabulary.run, folded):
        found = list(vocabulary.word.finditer(folded, *run.span()))
        words = [" ".join(match[0].split()) for match in found]
        first = 0
        while first < len(words):
            taken, value = _longest_number(words[first:], vocabulary)
            if taken:
                last = words[first + taken - 1]
                scale = vocabulary.scales.get(last, 1.0)
                start, end = found[first].start(), found[first + taken - 1].end()
                yield SpelledNumber(start, end, value, scale, value != int(value))
            first += taken or 1


def _longest_number(words: list[str], vocabulary: _Vocabulary) -> tuple[int, float]:
    """How many of the words make one number, and its value."""
    total = group = 0.0
    taken = 0
    for position, word in enumerate(words):
        value, scale = vocabulary.values.get(word), vocabulary.scales.get(word)
        if word in vocabulary.joiners:
            if not taken or _starts_another(words[position + 1 :], total or group, vocabulary):
                break
            continue
        if word in vocabulary.fractions and 0 < group < vocabulary.fractions[word]:
            return position + 1, group / vocabulary.fractions[word]
        if scale and scale > total > 0:
            total, group = (total + group) * scale, 0.0
        elif scale and scale >= 1e3:
            total, group = total + (group or 1) * scale, 0.0
        elif scale or (value == 100 and 1 < group < 10):
            group = (group or 1) * (scale or 100)
        elif value is not None and (not taken or _continues(group, value, words[position - 1])):
            group += value
        else:
            break
        taken = position + 1
    return taken, total + group


def _continues(group: float, value: float, previous: str) -> bool:
    """Whether a word adds to the number so far, as "four" does to "twenty"."""
    below_hundred = group % 100
    if not below_hundred:
        return value < 100 or not group
    if below_hundred < 10:
        return previous == "und" and 20 <= value < 100  # "vierundzwanzig"
    room = 20 if below_hundred in (60, 80) else 10  # "soixante-quinze"
    return below_hundred >= 20 and not below_hundred % 10 and value < room


def _starts_another(rest: list[str], so_far: float, vocabulary: _Vocabulary) -> bool:
    """Whether "and" joins two numbers, as in "one hundred and two hundred"."""
    return so_far >= 100 and any(vocabulary.scales.get(word, 0) * 10 > so_far for word in rest[:3])


def format_number(value: float, step: float) -> str:
    """A value to the precision of a step, or to three digits if that is finer."""
    finest = min(step, abs(value) / 100 or 1)
    decimals = min(max(math.ceil(-math.log10(finest) - 1e-9), 0), _MOST_DECIMALS)
    written = f"{value:,.{decimals}f}"
    return written.rstrip("0").rstrip(".") if decimals else written
