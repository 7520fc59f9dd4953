"""Sets a term of the answer beside a term of the evidence, and tells if one fact is meant."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import filterfalse, product, starmap

from grounding_core.checks.polarity.contrast import DENIALS, Contrast, contrast
from grounding_core.checks.polarity.opposites import opposites_of, relatives_of
from grounding_core.checks.polarity.read_comparisons import (
    Comparison,
    compares_twice,
    read_comparisons,
)
from grounding_core.checks.polarity.terms import Term, polar_words, read_terms
from grounding_core.evidence.index import Passage
from grounding_core.text.sentences import Sentence

_PERIOD = re.compile(r"(?:19|20)\d\d|q[1-4]")
_NEAR = 2
_WHOLE_CLAUSE = 6


@dataclass(slots=True)
class Alignment:
    """What the answer said in a sentence, and what is known from a passage."""

    said: Term
    sentence: Sentence
    known: Term
    passage: Passage
    contrast: Contrast

    @property
    def shared(self) -> int:
        """How many words, and the figure, stand around both terms."""
        figure = self.said.figure
        same_figure = bool(figure) and figure == self.known.figure and not _PERIOD.fullmatch(figure)
        return len(self.said.context() & self.known.context()) + same_figure

    @property
    def shared_in_order(self) -> int:
        """How many words stand on the same side of both terms."""
        said, known = self.said, self.known
        left, right = (
            set(said.before()) & set(known.before()),
            set(said.after()) & set(known.after()),
        )
        return len(left) + len(right)

    def same_circumstances(self) -> bool:
        """Whether no condition, period, figure or second opposite sets the statements apart."""
        ours, theirs = self.said.context(), self.known.context()
        return (
            self._has_same_conditions()
            and self._has_same_figures()
            and opposites_of(ours - theirs).isdisjoint(theirs - ours)
            and not self.is_turned_around()
        )

    def same_subject(self) -> bool:
        """Whether the same words lead up to both terms, and the next one is in the passage."""
        said = self.said
        return (
            bool(said.before(1))
            and set(said.before(_NEAR)) <= set(self.known.before())
            and self._has_their_subject()
            and set(said.after(1)) <= self.passage.sentence.terms
        )

    def same_object(self) -> bool:
        """Whether the same two words follow both terms."""
        following = self.said.after(_NEAR)
        return len(following) == _NEAR and set(following) <= set(self.known.after(_NEAR + 1))

    def same_figure(self) -> bool:
        """Whether both terms lead to one telling number, as in "up 4.5%" and "down 4.5%"."""
        figure = self.said.figure
        return figure == self.known.figure and len(figure) > 2 and not _PERIOD.fullmatch(figure)

    def may_be_another_subject(self) -> bool:
        """Whether the passage is about something that the answer does not name, or about "it"."""
        return not self.is_in_first_person() and not self._has_their_subject()

    def is_in_first_person(self) -> bool:
        """Whether the passage says "we", which an answer rightly replaces with a name."""
        return not polar_words("speakers").isdisjoint(self.known.clause.words)

    def nearly_verbatim(self) -> bool:
        """Whether the two clauses differ in little but the terms."""
        if self.shared_in_order >= _WHOLE_CLAUSE and self.same_subject() and self.same_object():
            return True
        ours, theirs = self.said.context(), self.known.context()
        return (
            ours <= self.passage.sentence.terms
            and set(self.known.before(_NEAR)) <= self.sentence.terms
            and (self.shared >= _NEAR or (bool(ours) and ours == theirs))
        )

    def is_turned_around(self) -> bool:
        """As "A is above B" is of "B is below A", with which it agrees."""
        our_left, our_right = set(self.said.before()), set(self.said.after())
        left, right = set(self.known.before()), set(self.known.after())
        went_right = (our_left - our_right) & (right - left)
        went_left = (our_right - our_left) & (left - right)
        if went_right and went_left:
            return True
        if (
            self.contrast is Contrast.CONVERSE
            and len(went_right | went_left) > self.shared_in_order
        ):
            return True
        ours, theirs = read_comparisons(self.sentence), read_comparisons(self.passage.sentence)
        compared = list(product(ours, theirs))
        return any(starmap(Comparison.swaps_sides_of, compared)) and not any(
            starmap(Comparison.keeps_sides_of, compared)
        )

    def is_tangled(self) -> bool:
        """Whether several comparisons, or both sides of an event, stand in one sentence."""
        theirs = self.passage.sentence
        if self.contrast is Contrast.CONVERSE and self.said.stem in theirs.terms:
            return True
        is_direction = self.contrast in (Contrast.OPPOSITE, Contrast.CONVERSE)
        return is_direction and (compares_twice(self.sentence) or compares_twice(theirs))

    def is_likely_flip(self) -> bool:
        """Whether the terms share a neighbour, in a sentence that has only the answer's term."""
        said, known = self.said, self.known
        sides = (said.before(1), known.before(1)), (said.after(1), known.after(1))
        return (
            any(ours and ours == theirs for ours, theirs in sides)
            and self.shared >= _NEAR
            and said.stem != "with"
            and self.sentence.stems.count(known.stem) <= (said.stem == known.stem)
            and self._has_same_figures()
            and not self.is_turned_around()
        )

    def _has_same_conditions(self) -> bool:
        in_one_sentence = set(self.sentence.words) ^ set(self.passage.sentence.words)
        said, known = self.said, self.known
        near_one = (said.nearby_words() - set(known.clause.words)) | (
            known.nearby_words() - set(said.clause.words)
        )
        if in_one_sentence & polar_words("conditions") or near_one & polar_words("limits"):
            return False
        if self.contrast in DENIALS and near_one & polar_words("qualifiers"):
            return False
        if self.contrast is Contrast.CONVERSE and "than" in near_one:
            return False  # "less serious than X" agrees with "X is the most serious"
        # "Not refundable for sale items" leaves room for "refundable".
        is_narrower = not set(self.known.after(_NEAR)) <= self.sentence.terms
        return not (self.contrast is Contrast.DENIAL_DROPPED and is_narrower)

    def _has_same_figures(self) -> bool:
        ours, theirs = self.said.clause, self.known.clause
        sentences = (self.sentence, self.passage.sentence)
        periods = {_period_of(sentence) for sentence in sentences}
        nearby = self.said.nearby_words().intersection(ours.numbers)
        if self.said.figure and self.said.figure == self.known.figure:
            nearby = set()
        return (
            len(periods - {None}) <= 1
            and (not theirs.numbers or nearby <= set(self.passage.sentence.words))
            and (
                self.said.is_bound
                or (theirs.baselines - ours.baselines).isdisjoint(ours.numbers[:1])
            )
        )

    def _has_their_subject(self) -> bool:
        subject = self.known.before(_NEAR)
        return bool(subject) and set(subject) <= self.sentence.terms


def _period_of(sentence: Sentence) -> str | None:
    return next(filter(_PERIOD.fullmatch, filterfalse(str.isalpha, sentence.words)), None)


def align(said: Term, sentence: Sentence, passages: Iterable[Passage]) -> Iterator[Alignment]:
    """The term beside each term of the passages that is about the same quality or action."""
    related = relatives_of(said.stem)
    for passage in passages:
        # Reading a passage is slow. A bound or a prefix such as "un" hides a term's stem.
        is_hidden = said.is_bound or said.stem in passage.sentence.folded
        if not is_hidden and related.isdisjoint(passage.sentence.stems):
            continue
        for known in passage.view(read_terms):
            if known.stem in related and (found := contrast(said, known)):
                yield Alignment(said, sentence, known, passage, found)
