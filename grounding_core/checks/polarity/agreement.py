"""Weighs what speaks for a term of the answer, against a passage that conflicts with it."""

from __future__ import annotations

from grounding_core.checks.polarity.alignment import Alignment, align
from grounding_core.checks.polarity.contrast import DENIALS, Contrast
from grounding_core.checks.polarity.terms import read_terms
from grounding_core.evidence.index import EvidenceIndex, Passage


def draws_a_contrast(conflict: Alignment) -> bool:
    """Whether the sentence also agrees with the passage: "A has a tail, while B has no tail"."""
    said, known = conflict.said, conflict.known
    return any(
        other.stem == said.stem and other.mode is known.mode and other.before() != said.before()
        for other in read_terms(conflict.sentence)
    )


def best_agreement(conflict: Alignment, evidence: EvidenceIndex) -> int:
    """How many words around the term the best passage has that may agree with the answer."""
    said, sentence = conflict.said, conflict.sentence
    around = said.context()
    passages = {
        *evidence.closest(frozenset({*around, said.stem})),
        *evidence.closest(sentence.terms),
    }
    if any(passage.sentence.words == sentence.words for passage in passages):
        return conflict.shared
    counts = [
        _weight(other, conflict)
        for other in align(said, sentence, passages)
        if other.contrast is Contrast.NONE and (other.same_figure() or not conflict.same_figure())
    ]
    if conflict.contrast in DENIALS:
        # A list or a table can affirm a thing without the word that is denied elsewhere.
        covered = _covered(around, conflict.passage)
        counts += [count for other in passages if (count := _covered(around, other)) > covered]
    return max(counts, default=0)


def _weight(agreement: Alignment, conflict: Alignment) -> int:
    if agreement.passage != conflict.passage:
        said = agreement.said
        has_figure = bool(said.figure) and said.figure in agreement.passage.sentence.folded
        return _covered(said.context(), agreement.passage) + has_figure
    # In "rose in Europe and fell in Asia", both terms have the same words around them.
    is_as_close = agreement.shared_in_order >= conflict.shared_in_order
    return agreement.shared if is_as_close else min(agreement.shared, conflict.shared - 1)


def _covered(stems: set[str], passage: Passage) -> int:
    return len(stems & passage.sentence.terms)
