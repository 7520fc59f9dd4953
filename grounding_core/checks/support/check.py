"""Sentence support: statements with no specifics in them must still rest on the evidence."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.checks.support.model import samples_of, shipped_model
from grounding_core.checks.support.overlap import Overlap, OverlapReader, own_remarks
from grounding_core.evidence.empty_results import found_nothing
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.language import language_of
from grounding_core.evidence.tools.activity import is_exploring
from grounding_core.evidence.vocabulary import Vocabulary
from grounding_core.model import Claim, Evidence, Stage, Status
from grounding_core.text.answer import Answer
from grounding_core.text.markdown import Code
from grounding_core.text.messages import excerpt
from grounding_core.text.phrases import phrases, word_set
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span, SpanSet
from grounding_core.text.stance import Stance, lacking
from grounding_core.text.statements import read_statements, reports_of_agent
from grounding_core.text.words import fold

_NO_SOURCES = "no_sources", "No source was retrieved, so nothing supports this statement."
_OTHER_LANGUAGE = (
    "other_language",
    "The answer is not in the language of its sources, so its wording could not be checked.",
)
_OPENING = 5
_FEW_WORDS = 2
_CHECKS_OF_CODE = ("sql", "snippet")
_SCORE_OF_WHOLE_PHRASES = 0.1
_UNSEEN_SHARE_OF_A_TRANSLATION = 0.4
_FEWEST_WORDS_OF_A_COPY = 3
# These bound the work of looking for copies.
_COPIES_SEARCHED = 20
_LONGEST_COPY = 5_000


class SupportCheck(Check[Sentence | Code]):
    """Compares words, not meanings, so it blocks only where retrieval found nothing."""

    name = "support"
    phase = Phase.SUPPORT
    stage = Stage.SUPPORT
    whole_sentences = True
    codes: ClassVar[Mapping[str, str]] = {
        "sentence_supported": "The sentence's words follow the evidence.",
        "weak_support": "Too much of the sentence is not in the evidence.",
        "no_sources": "The answer asserts something, and retrieval found nothing.",
        "other_language": "The answer is not in the language of its sources, so its wording "
        "cannot be compared with theirs.",
        "not_comparable": "The whole answer is a bare yes or no, or code of its own, which cannot "
        "be compared with the evidence.",
    }

    def find(self, answer: Answer) -> list[Sentence | Code]:
        return answer.view(read_statements)

    def judge(self, found: Sequence[Sentence | Code], context: Context) -> Iterator[Claim]:
        if context.evidence.view(is_exploring):
            found = reports_of_agent(found, context.answer)
        overlaps = measure(found, context)
        return self._scored(overlaps, context) if overlaps else self._wordless(found, context)

    def unread(self, context: Context) -> Iterator[str]:
        if any(sentence.view(own_remarks, "opinions") for sentence in context.answer.sentences):
            yield "the wording of the answer's own advice"

    def _scored(self, overlaps: Sequence[Overlap], context: Context) -> Iterator[Claim]:
        model = shipped_model()
        threshold = model.threshold if context.threshold is None else context.threshold
        of_records = context.evidence.view(Vocabulary).of_records
        samples = samples_of(overlaps, context)
        scores = model.scores(samples, of_records=of_records)
        is_empty = not context.workspace and found_nothing(context.evidence)
        obstacle = _obstacle(overlaps, context)
        for overlap, score in zip(overlaps, scores, strict=True):
            span = Span(overlap.sentence.start, overlap.sentence.end)
            status = Status.UNVERIFIED
            if is_empty and _states_a_fact(overlap, context):
                status, (code, message) = Status.FABRICATED, _NO_SOURCES
            elif is_empty and context.evidence.documents and _is_denial(overlap):
                status, code = Status.SUPPORTED, "sentence_supported"
                message = "The results are empty, as the sentence says."
                if overlap.concrete > 1 or overlap.flagged:
                    status, (code, message) = Status.UNVERIFIED, _NO_SOURCES
            elif obstacle and overlap.stated < overlap.size:
                code, message = obstacle
            elif score > threshold:
                # Text from records is mostly the writer's own words, so only the worst is marked.
                wide = score >= _SCORE_OF_WHOLE_PHRASES and not of_records
                span, code = overlap.unsupported_stretch(wide=wide), "weak_support"
                written = excerpt(context.answer.text[span.start : span.end]).rstrip(".")
                message = f'The sources give little support for "{written}".'
            elif overlap.flagged:
                continue
            else:
                status, code = Status.SUPPORTED, "sentence_supported"
                held = overlap.stated + overlap.asked
                message = f"The evidence holds the sentence's key words: {held} of {overlap.size}."
            evidence = overlap.closest_quote()
            yield self.claim(context, span, status, code, message, evidence=evidence, score=score)

    def _wordless(self, found: Sequence[Sentence | Code], context: Context) -> Iterator[Claim]:
        """An answer with no content words passes only on a rule's word, or as a copy."""
        for number, part in enumerate(found):
            looked_up = (claim for claim in context.claims if claim.kind in _CHECKS_OF_CODE)
            if context.claimed(part) and (
                isinstance(part, Sentence) or SpanSet(looked_up).overlaps(part.start, part.end)
            ):
                continue
            if isinstance(part, Sentence) and part.view(own_remarks, "self_reports"):
                continue
            span = Span(part.start, part.start + len(part.text.rstrip()))
            copied = _copy_of(part, context.evidence) if number < _COPIES_SEARCHED else []
            status, code = Status.SUPPORTED, "sentence_supported"
            message = "The sources hold this as written."
            if not copied:
                what = "The code" if isinstance(part, Code) else f'"{excerpt(part.text)}" alone'
                status, code = Status.UNVERIFIED, "not_comparable"
                message = f"{what} cannot be compared with the sources."
            yield self.claim(context, span, status, code, message, evidence=copied)


def measure(found: Sequence[Sentence | Code], context: Context) -> list[Overlap]:
    """The overlap of each sentence that has content words."""
    reader = OverlapReader(context.answer, context.evidence, context.claims)
    sentences = (part for part in found if isinstance(part, Sentence))
    return [overlap for overlap in map(reader.read, sentences) if overlap.size]


def _states_a_fact(overlap: Overlap, context: Context) -> bool:
    """Whether a sentence affirms something of the world that the user did not state."""
    sentence, answer = overlap.sentence, context.answer
    names = (answer.text[slice(*at)] for at in overlap.unseen if at.start > sentence.start)
    is_specific = overlap.flagged or overlap.concrete > _FEW_WORDS or any(map(str.istitle, names))
    # An empty result shows that "all invoices are paid", and a refusal may point elsewhere.
    may_follow = context.evidence.documents or any(
        lacking(one, "en") for one in answer.sentences[:_OPENING]
    )
    if may_follow and not is_specific:
        return False
    return (
        2 * (overlap.stated - overlap.proved) < len(sentence.terms)
        # A value of the user's may be repeated or worked with, but not confirmed.
        and (not overlap.proved or sentence.words[0] == "yes")
        and answer.language == "en"
        and answer.stance_at(sentence.start) is not Stance.INTENT
        and not _is_denial(overlap)
        and word_set("support", "not_of_the_world").isdisjoint(sentence.words)
        and not phrases("asides", "referrals").search(sentence.folded)
    )


def _is_denial(overlap: Overlap) -> bool:
    """Whether a sentence may only report that there was nothing."""
    return not word_set("support", "denying").isdisjoint(overlap.sentence.words)


def _obstacle(overlaps: Sequence[Overlap], context: Context) -> tuple[str, str] | None:
    """The code and message for an answer whose words there is nothing to compare with."""
    size = sum(overlap.size for overlap in overlaps)
    documents = [one.content for one in context.evidence.documents if one.content.text.strip()]
    if not documents:
        # The instructions, or what the user wrote, may still state most of it.
        return _NO_SOURCES if 2 * sum(overlap.stated for overlap in overlaps) <= size else None
    if sum(len(overlap.unseen) for overlap in overlaps) < _UNSEEN_SHARE_OF_A_TRANSLATION * size:
        return None
    languages = (content.view(language_of) for content in documents)
    return None if context.answer.language in languages else _OTHER_LANGUAGE


def _copy_of(part: Sentence | Code, evidence: EvidenceIndex) -> list[Evidence]:
    """Where a document holds some code, or a sentence of several words, as written."""
    pieces = fold(part.text).strip("`*. \n").split()
    is_code = isinstance(part, Code) or "`" in part.text
    if len(pieces) < (1 if is_code else _FEWEST_WORDS_OF_A_COPY) or len(part.text) > _LONGEST_COPY:
        return []
    pattern = re.compile(r"\s++".join(map(re.escape, pieces)))
    for source in evidence.documents:
        if copy := pattern.search(source.content.folded):
            return [source.quote(*copy.span())]
    return []
