"""Direction and polarity: a clause must not say the opposite of the passage that it restates."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import ClassVar

from grounding_core.checks.base import Check, Context, Phase, Softener
from grounding_core.checks.polarity.alignment import Alignment, align
from grounding_core.checks.polarity.opposites import opposites_of
from grounding_core.checks.polarity.terms import Term, cued_stems, read_terms
from grounding_core.evidence.index import EvidenceIndex, Passage
from grounding_core.evidence.tools.activity import is_exploring
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.asides import read_asides
from grounding_core.text.messages import excerpt
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span
from grounding_core.text.speech import reporting_terms
from grounding_core.text.stance import Stance

_CODE_OR_DATA = re.compile(r"[={}`#\t\\_(](?:(?<![_(])|(?<=\w_)\w|(?<=\w\()(?:\w{0,40}\)|[\"']))")
_PASSAGES_READ = 3
_MOST_SENTENCES = 100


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
    }
    softeners = (
        Softener(
            "changed_since",
            "the agent may have changed it since",
            lambda flag: flag.context.evidence.view(is_exploring),
            code="polarity_doubtful",
            softens=(Status.CONTRADICTED,),
        ),
    )

    def find(self, answer: Answer) -> Iterator[Sentence]:
        asides = answer.view(read_asides)
        for sentence in answer.sentences:
            # Its words leave out inline code, which may be its subject.
            if sentence not in asides and "`" not in sentence.text:
                yield sentence

    def judge(self, found: Sequence[Sentence], context: Context) -> Iterator[Claim]:
        for sentence in found:
            passages, at_issue = _passages_to_compare(sentence, context.evidence)
            for said in read_terms(sentence) if passages else ():
                is_at_issue = said.cue or said.bound or said.stem in at_issue
                if is_at_issue and (claim := self._judge_term(said, passages, context)):
                    yield claim

    def _judge_term(self, said: Term, passages: list[Passage], context: Context) -> Claim | None:
        alignments = list(align(said, _restating(said, passages)))
        if not alignments or "i" in said.clause.words[:2]:
            return None
        if context.answer.stance_at(said.span.start) in (Stance.ABSENCE, Stance.INTENT):
            return None
        conflicts = [one for one in alignments if one.conflict and one.has_same_circumstances()]
        best = max(conflicts, key=lambda one: (one.neighbours, one.shared), default=None)
        if (
            best
            and (best.is_same_fact() or best.is_similar_fact())
            and _is_unopposed(best, context)
        ):
            if best.conflict and best.is_same_fact():
                return self._claim(best, Status.CONTRADICTED, best.conflict, context)
            return self._claim(best, Status.UNVERIFIED, "polarity_doubtful", context)
        for one in alignments if said.cue or said.is_bound else ():
            if (said.mode, said.poles) == (one.known.mode, one.known.poles) and one.is_same_fact():
                return self._claim(one, Status.SUPPORTED, "polarity_agrees", context)
        return None

    def _claim(self, alignment: Alignment, status: Status, code: str, context: Context) -> Claim:
        said, theirs = alignment.said, alignment.passage.sentence
        span = Span(said.cue.start, said.span.end) if said.cue else said.span
        start = theirs.text.rfind(" ", 0, max(alignment.known.span.start - theirs.start - 100, 0))
        quoted = f"{'…' * (start > 0)}{excerpt(theirs.text[start + 1 :], 200)}".rstrip(".")
        relation = "agrees with" if status is Status.SUPPORTED else "goes against"
        written = excerpt(context.answer.text[span.start : span.end])
        message = f'"{written}" {relation} the sources, which say "{quoted}".'
        evidence = [alignment.passage.quote()]
        return self.claim(context, span, status, code, message, evidence=evidence)


def _passages_to_compare(
    sentence: Sentence, evidence: EvidenceIndex
) -> tuple[list[Passage], set[str]]:
    """The close passages that could conflict with a sentence, and its stems that would."""
    stated = sentence.terms
    fewest = max(min(3, len(stated) - 1), len(stated) // 2, 1)
    close = [
        passage
        for passage in evidence.closest(stated)[:_PASSAGES_READ]
        if len(stated & passage.sentence.terms) >= fewest
    ]
    if not close:
        return [], set()
    cued, opposites = cued_stems(sentence), opposites_of(sentence.stems)
    passages: list[Passage] = []
    at_issue: set[str] = set()
    for passage in close:
        stems = passage.view(cued_stems) & stated
        if opposed := opposites.intersection(passage.sentence.stems):
            stems |= opposites_of(opposed).intersection(sentence.stems)
        may_conflict = stems or not cued.isdisjoint(passage.sentence.terms)
        if may_conflict and _is_statement(passage.sentence):
            passages.append(passage)
            at_issue |= stems
    return passages, at_issue


def _restating(said: Term, passages: list[Passage]) -> list[Passage]:
    """Those with enough of the words around a term to state the same fact or a similar one."""
    around = said.context()
    fewest = 2 * len(around - reporting_terms()) / 3 - bool(said.figure)
    return [one for one in passages if len(around & one.sentence.terms) >= fewest]


def _is_statement(sentence: Sentence) -> bool:
    """False for a question, a label, code, and a fragment whose "not" may stand before it."""
    text = sentence.text
    is_fragment = (text[0].islower() and sentence.start > 0) or text.isupper()
    return not (is_fragment or text.endswith(("?", ":", "|")) or _CODE_OR_DATA.search(text))


def _is_unopposed(conflict: Alignment, context: Context) -> bool:
    """Whether no passage is as close and agrees, and the answer does not have it both ways."""
    said, known, evidence = conflict.said, conflict.known, context.evidence
    nearby = evidence.closest(frozenset({said.stem, *said.context()}))
    passages = dict.fromkeys([*evidence.closest(said.clause.sentence.terms), *nearby])
    if any(not one.conflict and one.outweighs(conflict) for one in align(said, passages)):
        return False
    # "Herons have a crest, while egrets have no crest."
    sentences = (one for one in context.answer.sentences if known.stem in one.stems)
    return not any(
        (term.stem, term.mode, term.after(1)) == (known.stem, known.mode, said.after(1))
        and term.span != said.span
        for sentence in islice(sentences, _MOST_SENTENCES)
        for term in read_terms(sentence)
    )
