"""Pairs of English opposites, by stem."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from grounding_core.text.lexicon import lexicon
from grounding_core.text.words import stem


class Pole(NamedTuple):
    """One end of a pair of opposites, or a group of synonyms that has no other end."""

    axis: str
    side: bool = True
    is_converse: bool = False

    @property
    def opposite(self) -> Pole:
        """The other end."""
        return Pole(self.axis, not self.side, self.is_converse)


@cache
def poles_by_stem() -> dict[str, tuple[Pole, ...]]:
    """The poles that each stem stands for."""
    found: defaultdict[str, list[Pole]] = defaultdict(list)
    for pole, stems in _stems_by_pole().items():
        for word in stems:
            found[word].append(pole)
    return {word: tuple(poles) for word, poles in found.items()}


def opposites_of(stems: Iterable[str]) -> frozenset[str]:
    """The stems of every opposite of some stems."""
    opposites = _opposites_by_stem()
    return frozenset().union(*filter(None, map(opposites.get, stems)))


def relatives_of(word_stem: str) -> frozenset[str]:
    """A stem, with those that mean the same or the opposite."""
    alike = map(_stems_by_pole().__getitem__, poles_by_stem().get(word_stem, ()))
    return opposites_of([word_stem]).union([word_stem], *alike)


@cache
def _stems_by_pole() -> dict[Pole, frozenset[str]]:
    return {
        Pole(line, number == 0, group == "converses"): frozenset(map(stem, words.split()))
        for group in ("opposites", "converses", "synonyms")
        for line in lexicon("polarity")[group].strip().splitlines()
        for number, words in enumerate(line.split(" / "))
    }


@cache
def _opposites_by_stem() -> dict[str, frozenset[str]]:
    return {
        word: frozenset().union(*(_stems_by_pole().get(pole.opposite, ()) for pole in poles))
        for word, poles in poles_by_stem().items()
    }
