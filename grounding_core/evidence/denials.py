"""Denials that the answer adds to a subject on which the evidence only affirms."""

from __future__ import annotations

from collections.abc import Iterator

from grounding_core.evidence.activity import is_exploring
from grounding_core.evidence.index import EvidenceIndex, Passage
from grounding_core.evidence.vocabulary import Vocabulary
from grounding_core.text.answer import Answer
from grounding_core.text.polarity import Mode, Term, polar_words, read_terms
from grounding_core.text.sentences import Sentence
from grounding_core.text.stance import Stance

_FEWEST_SHARED = 2
# A sentence with more words of its own may be about something else.
_LEAST_SHARE_SEEN = 0.6


def unsupported_denials(
    sentence: Sentence, answer: Answer, evidence: EvidenceIndex
) -> Iterator[tuple[Term, Passage]]:
    """Each flat denial whose closest passages deny nothing, with the closest of them."""
    flat = polar_words("flat_denials")
    if flat.isdisjoint(sentence.words) or not polar_words("reasoning").isdisjoint(sentence.words):
        return
    if evidence.view(Vocabulary).of_records or evidence.view(is_exploring):
        return
    if len(sentence.terms & evidence.terms) < _LEAST_SHARE_SEEN * len(sentence.terms):
        return
    for said in read_terms(sentence):
        if said.mode not in (Mode.DENIED, Mode.FORBIDDEN) or not said.cue or said.is_bound:
            continue
        cue = answer.folded[said.cue.start : said.cue.end].split()
        if flat.isdisjoint(cue) or answer.stance_at(said.span.start) is not Stance.ASSERTED:
            continue
        if passage := _closest_if_all_affirm(said, evidence):
            yield said, passage


def _closest_if_all_affirm(said: Term, evidence: EvidenceIndex) -> Passage | None:
    around = frozenset({said.stem, *said.context()})
    denied = frozenset({said.stem, *said.after(3)})
    shared = {
        passage: len(passage.sentence.terms & around)
        for passage in (*evidence.closest(around), *evidence.closest(denied))
        if not passage.sentence.text.endswith("?")
    }
    most = max(shared.values(), default=0)
    close = [passage for passage, count in shared.items() if count >= max(most - 1, _FEWEST_SHARED)]
    terms = (term for passage in close for term in read_terms(passage.sentence))
    if not close or any(term.clause.has_denial for term in terms):
        return None
    return max(close, key=shared.__getitem__)
