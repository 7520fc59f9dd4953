"""Comparisons: "A is higher than B" must not turn the order of the evidence around."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.checks.polarity.read_comparisons import (
    Comparison,
    compares_twice,
    read_comparisons,
)
from grounding_core.checks.polarity.terms import polar_words
from grounding_core.evidence.index import Passage
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.asides import read_asides
from grounding_core.text.messages import excerpt
from grounding_core.text.sentences import Sentence
from grounding_core.text.stance import Stance

_LEAST_SHARED = 0.6


class ComparisonCheck(Check[Sentence]):
    """Compares the order of two things, whichever of them a sentence starts with."""

    name = "comparison"
    phase = Phase.STATEMENT
    languages = frozenset({"en"})
    whole_sentences = True
    codes: ClassVar[Mapping[str, str]] = {
        "comparison_reversed": "The passage puts the same two things in the other order.",
        "comparison_doubtful": "A passage puts them in the other order, but perhaps by another "
        "measure or in another case.",
    }

    def find(self, answer: Answer) -> list[Sentence]:
        if "than" not in answer.words:
            return []
        asides = answer.view(read_asides)
        return [at for at in answer.sentences if "than" in at.words and at not in asides]

    def judge(self, found: Sequence[Sentence], context: Context) -> Iterator[Claim]:
        for sentence in found:
            for said in read_comparisons(sentence):
                if context.answer.stance_at(said.span.start) is not Stance.ASSERTED:
                    continue
                if against := _only_conflict(said, sentence, context):
                    yield from self._flag(said, sentence, against, context)

    def _flag(
        self, said: Comparison, sentence: Sentence, passage: Passage, context: Context
    ) -> Iterator[Claim]:
        written = context.answer.text[said.span.start : said.span.end]
        ours = (said.subject | said.rival) - said.quality
        theirs = passage.sentence
        if len(ours & theirs.terms) < _LEAST_SHARED * len(ours):
            return
        status, code = Status.UNVERIFIED, "comparison_doubtful"
        is_simple = not (compares_twice(sentence) or compares_twice(theirs))
        if (
            is_simple
            and ours <= theirs.terms
            and polar_words("conditions").isdisjoint(theirs.words)
        ):
            status, code = Status.CONTRADICTED, "comparison_reversed"
        quoted = excerpt(theirs.text, 200).rstrip(".")
        message = f'"{excerpt(written)}" goes against the sources, which say "{quoted}".'
        yield self.claim(context, said.span, status, code, message, evidence=[passage.quote()])


def _only_conflict(said: Comparison, sentence: Sentence, context: Context) -> Passage | None:
    """The closest passage with the other order, unless some passage has the answer's."""
    compared = [
        (said.agrees_with(known), passage)
        for passage in context.evidence.closest(sentence.terms)
        if not passage.sentence.text.endswith("?")
        for known in read_comparisons(passage.sentence)
    ]
    if any(agrees for agrees, _ in compared):
        return None
    return next((passage for agrees, passage in compared if agrees is False), None)
