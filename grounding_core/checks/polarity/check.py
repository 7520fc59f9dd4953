"""Direction and polarity: a clause must not say the opposite of the passage that it restates."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.checks.polarity.agreement import best_agreement, draws_a_contrast
from grounding_core.checks.polarity.alignment import Alignment, align
from grounding_core.checks.polarity.contrast import DENIALS, Contrast
from grounding_core.checks.polarity.denials import ignored_denial, unsupported_denials
from grounding_core.checks.polarity.opposites import opposites_of, polar_stems
from grounding_core.checks.polarity.terms import Term, cued_stems, read_terms
from grounding_core.evidence.index import EvidenceIndex, Passage
from grounding_core.evidence.tools.activity import is_exploring
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.asides import read_asides
from grounding_core.text.messages import excerpt
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span
from grounding_core.text.stance import Stance
from grounding_core.text.words import content_terms

_CODE_OR_DATA = re.compile(r"[={}`#\t_(](?:(?<![_(])|(?<=\w_)\w|(?<=\w\()(?:\w{0,40}\)|[\"']))")
_CAPITALISED = re.compile(r"\b[A-Z]\w*")
_NEARBY_CHARS = 60
_CODES = {
    Contrast.OPPOSITE: "direction_reversed",
    Contrast.CONVERSE: "direction_reversed",
    Contrast.BOUND: "bound_reversed",
    Contrast.DENIAL_ADDED: "negation_added",
    Contrast.DENIAL_DROPPED: "negation_dropped",
    Contrast.MODAL: "obligation_changed",
}


class PolarityCheck(Check[Sentence]):
    """Aligns each sentence with its closest passages, and compares them word by word."""

    name = "polarity"
    phase = Phase.STATEMENT
    languages = frozenset({"en"})
    whole_sentences = True
    codes: ClassVar[Mapping[str, str]] = {
        "polarity_agrees": "The passage has the same negation, obligation or bound.",
        "direction_reversed": "The passage has the opposite word: rose for fell, before for after.",
        "bound_reversed": "The passage bounds the number from the other side.",
        "negation_added": "The answer denies what the passage states.",
        "negation_dropped": "The answer states what the passage denies.",
        "obligation_changed": "The answer swaps must, may, need not and must not.",
        "polarity_doubtful": "A passage says the opposite, but perhaps of something else.",
        "denial_unsupported": "The answer denies something, and the passages on it deny nothing.",
        "denial_ignored": "The answer affirms something that the passages on it only deny.",
    }

    def find(self, answer: Answer) -> Iterator[Sentence]:
        asides = answer.view(read_asides)
        for sentence in answer.sentences:
            # Its words leave out inline code, which may be its subject.
            if sentence not in asides and "`" not in sentence.text:
                yield sentence

    def judge(self, found: Sequence[Sentence], context: Context) -> Iterator[Claim]:
        for sentence in found:
            if claims := list(self._conflicts(sentence, context)):
                yield from claims
            else:
                yield from self._unsupported_denial(sentence, context)
                yield from self._ignored_denial(sentence, context)

    def _conflicts(self, sentence: Sentence, context: Context) -> Iterator[Claim]:
        passages, at_issue = _passages_to_compare(sentence, context.evidence)
        for said in read_terms(sentence) if passages else ():
            if said.cue or said.is_bound or said.stem in at_issue:
                compared = [*passages, *_passages_denied(said, context.evidence)]
                alignments = list(align(said, sentence, dict.fromkeys(compared)))
                if alignments and (claim := self._judge_term(alignments, context)):
                    yield claim

    def _unsupported_denial(self, sentence: Sentence, context: Context) -> Iterator[Claim]:
        for said, passage in unsupported_denials(sentence, context.answer, context.evidence):
            span = _with_cue(said)
            if context.claimed(span):
                continue
            written = excerpt(context.answer.text[span.start : span.end])
            message = f'"{written}" denies what the closest passages do not.'
            status, code = Status.UNVERIFIED, "denial_unsupported"
            yield self.claim(context, span, status, code, message, evidence=[passage.quote()])

    def _ignored_denial(self, sentence: Sentence, context: Context) -> Iterator[Claim]:
        if ignored := ignored_denial(sentence, context.answer, context.evidence):
            said, passage = ignored
            written = excerpt(context.answer.text[said.span.start : said.span.end])
            quoted = excerpt(passage.sentence.text, 200).rstrip(".")
            message = f'The answer affirms "{written}", but the sources say "{quoted}".'
            status, code = Status.UNVERIFIED, "denial_ignored"
            yield self.claim(context, said.span, status, code, message, evidence=[passage.quote()])

    def _judge_term(self, alignments: list[Alignment], context: Context) -> Claim | None:
        said = alignments[0].said
        stance = context.answer.stance_at(said.span.start)
        if stance in (Stance.ABSENCE, Stance.INTENT) or "i" in said.clause.words[:2]:
            return None
        conflicts = [
            alignment
            for alignment in alignments
            if alignment.contrast is not Contrast.NONE and alignment.same_circumstances()
        ]
        if conflicts:
            best = max(conflicts, key=lambda alignment: alignment.shared)
            if status := _status(best, context):
                # An agent changes what its tools reported.
                if best.is_tangled() or context.evidence.view(is_exploring):
                    status = Status.UNVERIFIED
                code = _CODES[best.contrast] if status.hard else "polarity_doubtful"
                return self._claim(best, status, code, "goes against", context)
        for other in alignments:
            is_too_broad = not conflicts and _is_denied_in_part(other, context)
            if is_too_broad or _is_unopposed(other, context):
                status, code = Status.UNVERIFIED, "polarity_doubtful"
                return self._claim(other, status, code, "goes against", context)
        if (said.cue or said.is_bound) and (agreement := next(filter(_agrees, alignments), None)):
            return self._claim(
                agreement, Status.SUPPORTED, "polarity_agrees", "agrees with", context
            )
        return None

    def _claim(
        self, alignment: Alignment, status: Status, code: str, relation: str, context: Context
    ) -> Claim:
        span = _with_cue(alignment.said)
        said = excerpt(context.answer.text[span.start : span.end])
        quoted = alignment.passage.quote()
        message = f'"{said}" {relation} the sources, which say "{_around(alignment)}".'
        return self.claim(context, span, status, code, message, evidence=[quoted])


def _passages_to_compare(
    sentence: Sentence, evidence: EvidenceIndex
) -> tuple[list[Passage], set[str]]:
    """The close passages that could conflict with a sentence, and its stems that would."""
    fewest = max(min(3, len(sentence.terms) - 1), 1)
    cued, opposites = cued_stems(sentence), opposites_of(sentence.stems)
    stated = sentence.terms
    passages: list[Passage] = []
    at_issue: set[str] = set()
    for passage in evidence.closest(sentence.terms):
        theirs = passage.sentence
        if len(stated & theirs.terms) < fewest:
            continue
        governed, polar = passage.view(_outline)
        stems = governed & stated
        if opposed := opposites & polar:
            stems |= opposites_of(opposed).intersection(sentence.stems)
        if (stems or not cued.isdisjoint(theirs.terms)) and _is_statement(theirs):
            passages.append(passage)
            at_issue |= stems
    return passages, at_issue


def _outline(sentence: Sentence) -> tuple[set[str], set[str]]:
    """The stems that a cue governs, and those with an opposite."""
    return cued_stems(sentence, reach=1), polar_stems(sentence)


def _passages_denied(said: Term, evidence: EvidenceIndex) -> list[Passage]:
    """In a long sentence, a denial may be about a passage that the rest has no words of."""
    if not (said.cue and said.clause.has_denial):
        return []
    closest = evidence.closest(frozenset({said.stem, *said.after()}))
    return [passage for passage in closest if _is_statement(passage.sentence)]


def _is_statement(sentence: Sentence) -> bool:
    return not sentence.text.endswith(("?", ":", "|")) and not _CODE_OR_DATA.search(sentence.text)


def _agrees(alignment: Alignment) -> bool:
    said, known = alignment.said, alignment.known
    return said.mode is known.mode and said.poles == known.poles and alignment.nearly_verbatim()


def _is_denied_in_part(alignment: Alignment, context: Context) -> bool:
    """Whether "dogs are allowed" rests on nothing but "dogs are not allowed on the beach"."""
    if alignment.contrast is not Contrast.DENIAL_DROPPED or alignment.said.after():
        return False
    return alignment.same_subject() and not best_agreement(alignment, context.evidence)


def _is_unopposed(alignment: Alignment, context: Context) -> bool:
    """Whether a reworded clause seems flipped, and no passage at all has it the answer's way."""
    return (
        alignment.contrast is not Contrast.NONE
        and alignment.is_likely_flip()
        and not draws_a_contrast(alignment)
        and not best_agreement(alignment, context.evidence)
    )


def _status(conflict: Alignment, context: Context) -> Status | None:
    """How surely a conflict is about one and the same fact; None if it hardly is."""
    kind, verbatim = conflict.contrast, conflict.nearly_verbatim()
    if kind in (Contrast.CONVERSE, Contrast.MODAL) and not verbatim:
        return None
    if kind in DENIALS and draws_a_contrast(conflict):
        return None
    anchored = conflict.same_subject() or conflict.same_object() or conflict.same_figure()
    if not (verbatim or (conflict.shared >= 2 and (anchored or kind is Contrast.BOUND))):
        return None
    agreement = best_agreement(conflict, context.evidence)
    if agreement >= conflict.shared:
        return None
    if verbatim:
        return Status.CONTRADICTED
    if kind is Contrast.BOUND or _is_about_something_else(conflict, context):
        return None if agreement else Status.UNVERIFIED
    return Status.CONTRADICTED if not agreement or kind in DENIALS else Status.UNVERIFIED


def _is_about_something_else(conflict: Alignment, context: Context) -> bool:
    """Whether the answer turns to another subject, name or case than the passage's."""
    said, theirs = conflict.said, conflict.passage.sentence.terms
    if conflict.same_figure() and "." in said.figure and conflict.contrast is Contrast.OPPOSITE:
        return False  # two things seldom share a figure down to its decimals
    if conflict.may_be_another_subject() and (
        conflict.contrast in DENIALS or not conflict.same_object()
    ):
        return True
    pointed_at = [] if conflict.is_in_first_person() else _names_before(conflict)
    if not conflict.known.context() <= conflict.sentence.terms:
        following = context.answer.prose[said.span.end : said.span.end + _NEARBY_CHARS]
        pointed_at += [*_CAPITALISED.findall(following), context.question or ""]
    return not content_terms(" ".join(pointed_at)).isdisjoint(said.context() - theirs)


def _names_before(conflict: Alignment) -> list[str]:
    end = conflict.said.span.start - conflict.sentence.start
    return _CAPITALISED.findall(conflict.sentence.text, max(end - _NEARBY_CHARS, 1), end)


def _with_cue(term: Term) -> Span:
    return Span(term.cue.start, term.span.end) if term.cue else term.span


def _around(alignment: Alignment) -> str:
    """The passage, or the part of a long one that holds the term."""
    sentence = alignment.passage.sentence
    start = (
        sentence.text.rfind(" ", 0, max(alignment.known.span.start - sentence.start - 100, 0)) + 1
    )
    return f"{'…' if start else ''}{excerpt(sentence.text[start:], 200)}".rstrip(".")
