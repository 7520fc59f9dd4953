"""Comparisons: "A is higher than B" must not turn the order of the evidence around."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.checks.polarity.opposites import Pole, poles_by_stem
from grounding_core.checks.polarity.terms import polar_words
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.messages import excerpt
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span
from grounding_core.text.words import content_terms, stem

_COMPARATIVE = re.compile(r"\b(?:(more|less|fewer) ([a-z]++)|[a-z]{2,20}er\b|worse\b)")
_THAN = re.compile(r"(?<!rather) than (?!\W?\d)([^,;:()]{1,80}?)(?=[,;:().]| and | but |$)")


class _Comparison(NamedTuple):
    """`poles` is what the subject has more of than the rival."""

    span: Span
    poles: frozenset[Pole]
    subject: frozenset[str]
    rival: frozenset[str]

    def agrees_with(self, other: _Comparison) -> bool | None:
        """Whether both put the same thing first; None if they compare something else."""
        alike = not self.poles.isdisjoint(other.poles)
        opposed = any(pole.opposite in other.poles for pole in self.poles)
        if alike == opposed or not self.subject | self.rival <= other.subject | other.rival:
            return None
        ours, theirs = self.rival - other.rival, other.rival - self.rival
        if ours & other.subject and theirs & self.subject:
            return opposed
        return None if ours else alike


class ComparisonCheck(Check[Sentence]):
    """Compares the order of two things, whichever of them a sentence starts with."""

    name = "comparison"
    phase = Phase.STATEMENT
    languages = frozenset({"en"})
    whole_sentences = True
    codes: ClassVar[Mapping[str, str]] = {
        "comparison_reversed": "The passage puts the same two things in the other order.",
        "comparison_doubtful": "A passage puts them in the other order, under a condition.",
    }

    def find(self, answer: Answer) -> list[Sentence]:
        return [sentence for sentence in answer.sentences if "than" in sentence.words]

    def judge(self, found: Sequence[Sentence], context: Context) -> Iterator[Claim]:
        for sentence in found:
            if (said := _read(sentence)) is None:
                continue
            verdicts = {
                said.agrees_with(known): passage
                for passage in reversed(context.evidence.closest(sentence.terms))
                if (known := passage.view(_read))
            }
            if (passage := verdicts.get(False)) and True not in verdicts:
                status, code = Status.CONTRADICTED, "comparison_reversed"
                if not polar_words("conditions").isdisjoint(passage.sentence.words):
                    status, code = Status.UNVERIFIED, "comparison_doubtful"
                written = excerpt(context.answer.text[slice(*said.span)])
                quoted = excerpt(passage.sentence.text, 200).rstrip(".")
                message = f'"{written}" goes against the sources, which say "{quoted}".'
                evidence = [passage.quote()]
                yield self.claim(context, said.span, status, code, message, evidence=evidence)


def _read(sentence: Sentence) -> _Comparison | None:
    """A sentence's one comparison. With two, word order cannot tell their subjects apart."""
    folded, than = sentence.folded, _THAN.search(sentence.folded)
    if not than or folded.endswith("?") or not polar_words("denials").isdisjoint(sentence.words):
        return None
    graded = [(word, poles) for word in _COMPARATIVE.finditer(folded) if (poles := _poles(word))]
    if len(graded) != 1 or folded.count(" than ") > 1 or graded[0][0].start() > than.start():
        return None
    word, poles = graded[0]
    subject = content_terms(folded[: word.start()] + folded[word.end() : than.start()])
    span = Span(sentence.start + word.start(), sentence.start + than.start(1) - 1)
    return _Comparison(span, poles, subject, content_terms(than[1]))


def _poles(comparative: re.Match[str]) -> frozenset[Pole]:
    if not comparative[1]:
        return frozenset(poles_by_stem().get(stem(comparative[0]), ()))
    quality = stem(comparative[2])
    poles = poles_by_stem().get(quality) or (Pole(quality),)
    return frozenset(pole if comparative[1] == "more" else pole.opposite for pole in poles)
