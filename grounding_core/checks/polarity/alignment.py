"""Sets a term of the answer beside a term of the evidence, and tells if they conflict."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from grounding_core.checks.polarity.opposites import opposites_of, relatives_of
from grounding_core.checks.polarity.terms import NEGATIVE_MODES, Mode, Term, polar_words, read_terms
from grounding_core.evidence.index import Passage
from grounding_core.text.speech import reporting_terms

_PERIOD = re.compile(r"[12q](?<!\w.)(?:(?:(?<=1)9|(?<=2)0)\d\d|(?<=q)[1-4])\b")
_NEAR = 2
_COMPARING = frozenset({"than", "less"})
_DENYING = (Mode.DENIED, Mode.FORBIDDEN)
_ADDED, _DROPPED = "negation_added", "negation_dropped"
# What the answer says, and what the passage does. "Must be met" leaves open whether it is.
_CONFLICTS = {
    **{(mode, Mode.PLAIN): _ADDED for mode in _DENYING},
    **{(Mode.PLAIN, mode): _DROPPED for mode in _DENYING},
    **{(Mode.FORBIDDEN, mode): _ADDED for mode in (Mode.REQUIRED, Mode.PERMITTED)},
    **{(mode, Mode.FORBIDDEN): _DROPPED for mode in (Mode.REQUIRED, Mode.PERMITTED)},
    **{
        order: "obligation_changed"
        for pair in (
            (Mode.REQUIRED, Mode.PERMITTED),
            (Mode.REQUIRED, Mode.EXCUSED),
            (Mode.FORBIDDEN, Mode.EXCUSED),
        )
        for order in (pair, pair[::-1])
    },
}


@dataclass(slots=True)
class Alignment:
    """What the answer said and what is known. `conflict` is a code, or None if they may agree."""

    said: Term
    known: Term
    passage: Passage
    conflict: str | None

    @property
    def shared(self) -> int:
        """How many words, and the figure, stand around both terms."""
        figure = self.said.figure
        same_figure = bool(figure) and figure == self.known.figure and not _PERIOD.match(figure)
        return len(self.said.context() & self.known.context()) + same_figure

    @property
    def neighbours(self) -> int:
        """On how many sides the terms have the same word."""
        said, known = self.said, self.known
        return (said.before(1) == known.before(1) != []) + (said.after(1) == known.after(1) != [])

    def outweighs(self, conflict: Alignment) -> bool:
        """Whether this agreement is as close as a conflict."""
        is_alike = (self.said.stem, self.said.mode) == (self.known.stem, self.known.mode)
        # In "rose in Europe and fell in Asia", both terms have the same words around them.
        if self.passage == conflict.passage and conflict.neighbours == _NEAR:
            return (
                self.neighbours == _NEAR or self.said.after(_NEAR) == self.known.after(_NEAR) != []
            )
        return self.shared >= conflict.shared or (is_alike and self.neighbours > 0)

    def is_same_fact(self) -> bool:
        """Whether the two clauses differ in little but the terms."""
        said, known = self.said, self.known
        ours = said.context() - reporting_terms()
        foreign = ours - self.passage.sentence.terms
        return (
            foreign.isdisjoint((*said.before(1), *said.after(_NEAR)))
            and len(foreign) * 3 <= self.shared
            and set(known.before(_NEAR)) <= said.clause.sentence.terms
            and (self.shared >= _NEAR or (bool(ours) and ours == known.context()))
        )

    def is_similar_fact(self) -> bool:
        """Whether the terms share most of their words, and one of their neighbours."""
        return self.neighbours > 0 and self.shared >= max(_NEAR, 2 * len(self.said.context()) / 3)

    def has_same_circumstances(self) -> bool:
        """Whether no condition, period, figure or second opposite sets the statements apart."""
        ours, theirs = self.said.context(), self.known.context()
        return (
            self._has_same_conditions()
            and self._has_same_figures()
            and opposites_of(ours - theirs).isdisjoint(theirs - ours)
            and not self._is_turned_around()
        )

    def _is_turned_around(self) -> bool:
        """As "A is above B" is of "B is below A", with which it agrees."""
        our_left, our_right = set(self.said.before()), set(self.said.after())
        left, right = set(self.known.before()), set(self.known.after())
        went_right = (our_left - our_right) & (right - left)
        went_left = (our_right - our_left) & (left - right)
        is_relation = any(pole.is_converse for pole in self.said.poles)
        return bool((went_right or went_left) if is_relation else (went_right and went_left))

    def _has_same_conditions(self) -> bool:
        said, known = self.said, self.known
        in_one_sentence = set(said.clause.sentence.words) ^ set(self.passage.sentence.words)
        near_one = (said.nearby_words() - set(known.clause.words)) | (
            known.nearby_words() - set(said.clause.words)
        )
        if in_one_sentence & polar_words("conditions") or near_one & polar_words("limits"):
            return False
        if self.conflict in (_ADDED, _DROPPED) and near_one & polar_words("qualifiers"):
            return False
        # "Not refundable for sale items" leaves room for "refundable".
        if self.conflict == _ADDED:
            return set(said.after()) <= self.passage.sentence.terms
        return self.conflict != _DROPPED or set(known.after(_NEAR)) <= said.clause.sentence.terms

    def _has_same_figures(self) -> bool:
        said, theirs = self.said, self.known.clause
        ours = said.clause
        periods = (_PERIOD.search(clause.sentence.folded) for clause in (ours, theirs))
        is_same = bool(said.figure) and said.figure == self.known.figure
        nearby = set() if is_same else said.nearby_words().intersection(ours.numbers)
        return (
            len({period[0] for period in periods if period}) <= 1
            and (not theirs.numbers or nearby <= set(theirs.sentence.words))
            and (said.is_bound or (theirs.baselines - ours.baselines).isdisjoint(ours.numbers[:1]))
        )


def align(said: Term, passages: Iterable[Passage]) -> Iterator[Alignment]:
    """The term beside each term of the passages that is about the same quality or action."""
    related = relatives_of(said.stem)
    for passage in passages:
        # Reading a passage is slow. A bound or a prefix such as "un" hides a term's stem.
        is_hidden = said.is_bound or said.stem in passage.sentence.folded
        if is_hidden or not related.isdisjoint(passage.sentence.stems):
            for known in passage.view(read_terms):
                if known.stem in related and known.is_bound == said.is_bound:
                    yield Alignment(said, known, passage, _conflict(said, known))


def _conflict(said: Term, known: Term) -> str | None:
    opposed = any(pole.opposite in known.poles for pole in said.poles)
    if said.is_bound:
        in_doubt = any(one.clause.denials and one.mode not in _DENYING for one in (said, known))
        in_doubt &= len(set(said.clause.words) ^ set(known.clause.words)) > len(("under", "over"))
        same_sign = (said.mode in _DENYING) == (known.mode in _DENYING)
        # "Those under 18 cannot" says the same as "those over 18 can".
        return "bound_reversed" if opposed == same_sign and not in_doubt else None
    # Comparisons have a check of their own, and "less costly" is "cheaper".
    if not _COMPARING.isdisjoint(said.clause.words + known.clause.words):
        return None
    if said.stem == known.stem or any(pole in known.poles for pole in said.poles):
        code = _CONFLICTS.get((said.mode, known.mode))
        affirmed = {_ADDED: known, _DROPPED: said}.get(code or "")
        return None if affirmed and affirmed.may_be_denied() else code
    is_denied = said.mode in NEGATIVE_MODES or known.mode in NEGATIVE_MODES
    return "direction_reversed" if opposed and not is_denied else None
