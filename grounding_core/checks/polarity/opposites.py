"""Pairs of English opposites, by stem."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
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
    for pole, stems in _poles():
        for word in stems:
            found[word].append(pole)
    return {word: tuple(poles) for word, poles in found.items()}


def opposites_of(stems: Iterable[str]) -> frozenset[str]:
    """The stems of every opposite of some stems."""
    opposites = _opposites_by_stem()
    return frozenset().union(*filter(None, map(opposites.get, stems)))


def relatives_of(word_stem: str) -> frozenset[str]:
    """A stem, with those that mean the same or the opposite."""
    return _relatives_by_stem().get(word_stem) or frozenset({word_stem})


@cache
def _relatives_by_stem() -> dict[str, frozenset[str]]:
    stems = dict(_poles())
    return {
        word: _opposites_by_stem()[word].union(*map(stems.__getitem__, poles))
        for word, poles in poles_by_stem().items()
    }


def _poles() -> Iterator[tuple[Pole, frozenset[str]]]:
    for group in ("opposites", "converses", "synonyms"):
        for line in lexicon("polarity")[group].strip().splitlines():
            for number, words in enumerate(line.split(" / ")):
                pole = Pole(line, side=number == 0, is_converse=group == "converses")
                yield pole, frozenset(map(stem, words.split()))


@cache
def _opposites_by_stem() -> dict[str, frozenset[str]]:
    stems = dict(_poles())
    return {
        word: frozenset().union(*(stems.get(pole.opposite, ()) for pole in poles))
        for word, poles in poles_by_stem().items()
    }
