"""Denials that an answer adds or leaves out in words of its own, too loosely to be proved."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from grounding_core.checks.polarity.opposites import opposites_of
from grounding_core.checks.polarity.terms import Mode, Term, polar_words, read_terms
from grounding_core.evidence.index import EvidenceIndex, Passage
from grounding_core.evidence.tools.activity import is_exploring
from grounding_core.evidence.vocabulary import Vocabulary
from grounding_core.text.answer import Answer
from grounding_core.text.sentences import Sentence
from grounding_core.text.stance import Stance

_FEWEST_SHARED = 2
_PASSAGES_READ = 2
_MOST_PASSAGES = 20
# A sentence with more words of its own may be about something else.
_LEAST_SHARE_SEEN = 0.6


def unsupported_denials(
    sentence: Sentence, answer: Answer, evidence: EvidenceIndex
) -> Iterator[tuple[Term, Passage]]:
    """Each flat denial whose closest passages deny nothing, with the closest of them."""
    flat = polar_words("flat_denials")
    if flat.isdisjoint(sentence.words) or not polar_words("reasoning").isdisjoint(sentence.words):
        return
    if not _is_prose(evidence):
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
    terms = (term for passage in close for term in passage.view(read_terms))
    if not close or any(term.clause.has_denial for term in terms):
        return None
    opposites = opposites_of([said.stem])  # "not enabled" restates "disabled"
    if any(not opposites.isdisjoint(passage.sentence.terms) for passage in shared):
        return None
    if any(not _outright().isdisjoint(passage.sentence.words) for passage in close):
        return None
    return max(close, key=shared.__getitem__)


def ignored_denial(
    sentence: Sentence, answer: Answer, evidence: EvidenceIndex
) -> tuple[Term, Passage] | None:
    """A word that a sentence affirms, with a passage on the same matter that denies it."""
    if not _qualifying().isdisjoint(sentence.words):
        return None
    for passage in evidence.closest(sentence.terms)[:_PASSAGES_READ]:
        theirs = passage.sentence
        if sum(map(_outright().__contains__, theirs.words)) != 1:
            continue  # with two, as in "not without consent", the consent is affirmed
        if theirs.text.endswith("?") or not polar_words("conditions").isdisjoint(theirs.words):
            continue
        for known in passage.view(read_terms):
            if known.stem in sentence.terms and _is_denied(known):
                said = _affirmed(known, sentence, passage, evidence)
                if said and answer.stance_at(said.span.start) is Stance.ASSERTED:
                    return (said, passage) if _is_prose(evidence) else None
    return None


def _affirmed(
    known: Term, sentence: Sentence, passage: Passage, evidence: EvidenceIndex
) -> Term | None:
    """The sentence's term for a denied one, unless a passage that is as close affirms it."""
    terms = read_terms(sentence)
    said = next((term for term in terms if term.stem == known.stem), None)
    if said is None or any(term.clause.has_denial for term in terms):
        return None
    stems, around = set(said.clause.stems), said.context()
    if 2 * len(stems & passage.sentence.terms) < len(stems):
        return None
    shared = len(around & known.context())
    for other in evidence.passages_with(said.stem)[:_MOST_PASSAGES]:
        for term in () if other.sentence.text.endswith("?") else other.view(read_terms):
            is_close = term.stem == said.stem and len(around & term.context()) >= shared
            if is_close and not _is_denied(term):
                return None
    return said


def _is_denied(term: Term) -> bool:
    words, at = term.clause.words, term.position
    if term.is_bound or "or" in words[max(at - 3, 0) : at]:  # "with or without"
        return False
    return (
        term.mode in (Mode.DENIED, Mode.FORBIDDEN, Mode.EXCUSED)
        or not polar_words("deny_next").isdisjoint(words[max(at - 2, 0) : at])
        or (
            term.mode is not Mode.UNCLEAR
            and not polar_words("deny_last").isdisjoint(words[at + 1 : at + 5])
        )
    )


def _is_prose(evidence: EvidenceIndex) -> bool:
    return not (evidence.view(Vocabulary).of_records or evidence.view(is_exploring))


@cache
def _outright() -> frozenset[str]:
    return polar_words("flat_denials").union(
        {"non", "unable"}, *map(polar_words, ("deny_next", "deny_last"))
    )


@cache
def _qualifying() -> frozenset[str]:
    """A sentence with one of these may agree with a denial."""
    return _outright().union(*map(polar_words, ("implicit_denials", "conditions", "limits")))
