"""English comparisons of two things, as in "A is cheaper than B"."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from grounding_core.checks.polarity.opposites import Pole, poles_by_stem
from grounding_core.checks.polarity.terms import polar_words, read_terms
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span
from grounding_core.text.words import stem, stopwords, terms_of, words_in

_END_OF_RIVAL = re.compile(r"[,;:()]| (?:and|but|because|while|whereas|which) ")
_REACH = 8
_RIVAL_WORDS = 6


class Comparison(NamedTuple):
    """What a sentence puts above or below something else.

    Attributes:
        span: From the comparative to "than".
        poles: What the subject has more of. "Less costly" has the poles of "cheaper".
        quality: The stems of the comparative.
        subject: The stems ahead of "than".
        rival: The stems just behind it.
    """

    span: Span
    poles: frozenset[Pole]
    quality: frozenset[str]
    subject: frozenset[str]
    rival: frozenset[str]

    def swaps_sides_of(self, other: Comparison) -> bool:
        """Whether each has for its subject what the other compares with."""
        ours, theirs = self.rival - other.rival, other.rival - self.rival
        return not (ours.isdisjoint(other.subject) or theirs.isdisjoint(self.subject))

    def keeps_sides_of(self, other: Comparison) -> bool:
        """Whether both compare with the same thing."""
        return self.rival <= other.rival or other.rival <= self.rival

    def agrees_with(self, other: Comparison) -> bool | None:
        """Whether both put the same thing first; None if they compare something else."""
        alike = not self.poles.isdisjoint(other.poles)
        if alike == any(pole.opposite in other.poles for pole in self.poles):
            return None
        if self.swaps_sides_of(other):
            return not alike
        return alike if self.keeps_sides_of(other) else None


def read_comparisons(sentence: Sentence) -> Iterator[Comparison]:
    """A sentence's comparisons. "More than 5" is a bound, and a denied comparison says little."""
    words = sentence.words
    if "than" not in words:
        return
    for term in read_terms(sentence):
        clause = term.clause
        at = clause.first + term.position
        following = clause.words[term.position + 1 : term.position + 1 + _REACH]
        if term.is_bound or clause.has_denial or "than" not in following:
            continue
        than = at + 1 + following.index("than")
        span = Span(term.span.start, sentence.word_span(than).end)
        rest = sentence.folded[span.end - sentence.start :]
        beyond = words_in(_END_OF_RIVAL.split(rest, maxsplit=1)[0])[:_RIVAL_WORDS]
        rival, poles = terms_of(beyond), _poles(sentence, at)
        if rival and poles and not beyond[0][0].isdigit() and words[than - 1] != "rather":
            quality = terms_of(words[at : at + 1 + (words[at] in polar_words("degrees"))])
            yield Comparison(span, poles, quality, terms_of(words[:than]), rival)


def compares_twice(sentence: Sentence) -> bool:
    """Whether it has several comparatives, whose subjects word order cannot tell apart."""
    return "than" in sentence.words and sum(map(_is_comparative, sentence.words)) > 1


def _is_comparative(word: str) -> bool:
    is_graded = word.endswith("er") and word not in stopwords() and stem(word) in poles_by_stem()
    return is_graded or word == "worse" or word in polar_words("degrees")


def _poles(sentence: Sentence, at: int) -> frozenset[Pole]:
    word, quality = sentence.words[at], sentence.stems[at]
    if word not in polar_words("degrees"):
        return frozenset(poles_by_stem()[quality] if _is_comparative(word) else ())
    quality = "" if sentence.words[at + 1] in stopwords() else sentence.stems[at + 1]
    poles = poles_by_stem().get(quality) or (Pole(quality),)
    return frozenset(pole if word == "more" else pole.opposite for pole in poles)
