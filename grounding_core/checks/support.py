"""Sentence support: statements with no specifics in them must still rest on the evidence."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex, Passage
from grounding_core.evidence.overlap import Overlap, OverlapReader
from grounding_core.evidence.support_model import SupportModel, features_of, shipped_model
from grounding_core.evidence.vocabulary import Vocabulary
from grounding_core.model import Claim, Evidence, Stage, Status
from grounding_core.text.answer import Answer
from grounding_core.text.asides import Aside, read_asides
from grounding_core.text.nearest import excerpt
from grounding_core.text.phrases import word_set
from grounding_core.text.regions import Code
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span
from grounding_core.text.stance import Stance
from grounding_core.text.words import fold

# The least score of a sentence that the evidence plainly does not cover, whatever the model says.
BASELESS_SCORE = 0.6
_UNSEEN_SHARE_OF_OTHER_LANGUAGE = 0.4
_LONGEST_QUOTE = 400
_SHELL_PROMPT = re.compile(r"\s*\$ ")
_SEARCHED_VERBATIM = 20


class SupportCheck(Check[Sentence | Code]):
    """Compares words, not meanings, so it doubts a sentence but never blocks one."""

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
        "not_comparable": "The whole answer is a bare yes or no, a symbol or code of its own, "
        "which cannot be compared with the evidence.",
    }

    def __init__(self, model: SupportModel | None = None) -> None:
        self._model = model

    def find(self, answer: Answer) -> list[Sentence | Code]:
        asides = answer.view(read_asides)
        sentences = [
            sentence
            for sentence in answer.sentences
            if sentence not in asides and not _asserts_nothing(sentence, answer)
        ]
        if sentences:
            return [*sentences]
        if answer.regions.code_blocks:
            return [code for code in answer.regions.code_blocks if code.text.strip()]
        # With no body under it, a heading is the answer.
        only_headings = set(asides.values()) == {Aside.HEADING}
        return [*asides] if only_headings else []

    def judge(self, found: Sequence[Sentence | Code], context: Context) -> Iterator[Claim]:
        overlaps = measure(found, context)
        if _is_agent_at_work(context):
            # Between its commands an agent reasons aloud, and reports nothing to anyone.
            claims = self._judge_sentences(overlaps, context)
            yield from (claim for claim in claims if claim.status is Status.SUPPORTED)
        elif overlaps:
            yield from self._judge_sentences(overlaps, context)
        else:
            yield from self._judge_wordless(found, context)

    def _judge_sentences(self, overlaps: Sequence[Overlap], context: Context) -> Iterator[Claim]:
        model = self._model or shipped_model()
        threshold = model.threshold if context.threshold is None else context.threshold
        obstacle = _obstacle(overlaps, context)
        for overlap, score in zip(overlaps, scores(overlaps, context, model), strict=True):
            sentence, evidence = (
                overlap.sentence,
                [_quoted(one, overlap) for one in overlap.passages[:1]],
            )
            if obstacle and overlap.stated < overlap.size:
                yield self.claim(context, sentence, Status.UNVERIFIED, *obstacle, score=score)
            elif score > threshold:
                span = _unsupported_stretch(overlap)
                written = excerpt(context.answer.text[span.start : span.end])
                message = f'The sources give little support for "{written}".'
                yield self.claim(
                    context,
                    span,
                    Status.UNVERIFIED,
                    "weak_support",
                    message,
                    evidence=evidence,
                    score=score,
                )
            elif not overlap.flagged:
                found = overlap.stated + overlap.asked
                message = f"The evidence holds {found} of the sentence's {overlap.size} key words."
                yield self.claim(
                    context,
                    sentence,
                    Status.SUPPORTED,
                    "sentence_supported",
                    message,
                    evidence=evidence,
                    score=score,
                )

    def _judge_wordless(
        self, found: Sequence[Sentence | Code], context: Context
    ) -> Iterator[Claim]:
        """An answer with no content words passes only on a rule's word, or as a copy."""
        for number, part in enumerate(found):
            if isinstance(part, Sentence) and context.claimed(part):
                continue
            span = Span(part.start, part.start + len(part.text.rstrip()))
            copied = number < _SEARCHED_VERBATIM and _copy_of(part, context.evidence)
            if copied:
                message = "The sources hold this as written."
                yield self.claim(
                    context,
                    span,
                    Status.SUPPORTED,
                    "sentence_supported",
                    message,
                    evidence=[copied],
                )
            else:
                what = "The code" if isinstance(part, Code) else f'"{excerpt(part.text)}" alone'
                message = (
                    f"{what} cannot be compared with the sources; say what in them supports it."
                )
                yield self.claim(context, span, Status.UNVERIFIED, "not_comparable", message)


def measure(found: Sequence[Sentence | Code], context: Context) -> list[Overlap]:
    """The overlap of each sentence that has content words."""
    reader = OverlapReader(context.answer, context.evidence, context.claims)
    sentences = [part for part in found if isinstance(part, Sentence)]
    return [overlap for overlap in map(reader.read, sentences) if overlap.size]


def scores(overlaps: Sequence[Overlap], context: Context, model: SupportModel) -> list[float]:
    """Each sentence's score: the model's, within the bounds that hold whatever was fitted."""
    of_records = context.evidence.view(Vocabulary).of_records
    rows = features_of(overlaps, context.answer)
    return [
        round(min(max(model.score(features, of_records=of_records), least), most), 3)
        for features, (least, most) in zip(rows, bounds(overlaps), strict=True)
    ]


def bounds(overlaps: Sequence[Overlap]) -> Iterator[tuple[float, float]]:
    """The least and the most that each sentence may score.

    The model was fitted on long answers, and would let a short baseless one through.
    """
    mostly_unseen = sum(map(_excess, overlaps)) >= 0
    for overlap in overlaps:
        foreign = not overlap.stated and (len(overlap.unseen) > 1 or len(overlaps) == 1)
        if foreign or (mostly_unseen and overlap.unseen and _excess(overlap) >= 0):
            yield BASELESS_SCORE, 1.0
        else:
            yield 0.0, 1.0 if overlap.unseen else 0.05


def _excess(overlap: Overlap) -> int:
    """How far the unseen words outnumber the others. A word that a rule supported counts thrice."""
    return len(overlap.unseen) - overlap.stated - overlap.asked - 2 * overlap.proved


def _asserts_nothing(sentence: Sentence, answer: Answer) -> bool:
    stance = answer.stance_at(sentence.end - 1)
    if stance is Stance.INTENT:
        return word_set("support", "advice", "en").isdisjoint(sentence.words) and (
            Stance.INTENT in map(answer.stance_at, range(sentence.start, sentence.end)[:12])
        )
    return False


def _is_agent_at_work(context: Context) -> bool:
    answer = context.answer
    return any(_is_transcript(source.content) for source in context.evidence.documents) and any(
        answer.stance_at(sentence.end - 1) is Stance.INTENT for sentence in answer.sentences
    )


def _is_transcript(content: Content) -> bool:
    return _SHELL_PROMPT.match(content.text) is not None


def _obstacle(overlaps: Sequence[Overlap], context: Context) -> tuple[str, str] | None:
    """The code and message for an answer whose words there is nothing to compare with."""
    if not any(source.content.text.strip() for source in context.evidence.documents):
        if sum(overlap.stated for overlap in overlaps) * 2 <= sum(one.size for one in overlaps):
            return "no_sources", "No source was retrieved, so nothing supports this statement."
        return None
    unseen = sum(len(overlap.unseen) for overlap in overlaps)
    if unseen < _UNSEEN_SHARE_OF_OTHER_LANGUAGE * sum(overlap.size for overlap in overlaps):
        return None
    if context.answer.language in context.evidence.view(Vocabulary).languages:
        return None
    return "other_language", (
        "The answer is not in the language of its sources, so its wording could not be checked."
    )


def _unsupported_stretch(overlap: Overlap) -> Span:
    if not overlap.stated or not overlap.unseen:
        return Span(overlap.sentence.start, overlap.sentence.end)
    return Span(overlap.unseen[0].start, overlap.unseen[-1].end)


def _quoted(passage: Passage, overlap: Overlap) -> Evidence:
    """A passage; of a long one, such as a line of JSON, the part where a shared word first is."""
    source, sentence = passage
    if len(sentence.text) <= _LONGEST_QUOTE:
        return passage.quote()
    longest = max(sorted(overlap.sentence.terms & sentence.terms), key=len, default="")
    at = sentence.folded.find(longest, 0, 50 * _LONGEST_QUOTE)
    start = sentence.start + max(at - _LONGEST_QUOTE // 2, 0)
    return source.quote(start, min(start + _LONGEST_QUOTE, sentence.end))


def _copy_of(part: Sentence | Code, evidence: EvidenceIndex) -> Evidence | None:
    """Where a document holds some code, or a sentence of several words, as written."""
    words = fold(part.text).strip("`*. \n").split()
    if not words or (isinstance(part, Sentence) and len(words) < 3 and "`" not in part.text):
        return None
    for source in evidence.documents:
        if " ".join(words) in source.content.view(_single_spaced):
            start = max(source.content.folded.find(words[0]), 0)
            return source.quote(start, start + len(words[0]))
    return None


def _single_spaced(content: Content) -> str:
    return " ".join(content.folded.split())


CHECK = SupportCheck()
