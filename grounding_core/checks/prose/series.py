"""Words of a closed series, such as weekdays: one must not stand where the source has another."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import ClassVar, NamedTuple

from grounding_core.checks.base import Check, Context, Phase, Ruling
from grounding_core.evidence.index import Passage
from grounding_core.model import Claim, Evidence, Status
from grounding_core.text.answer import Answer
from grounding_core.text.lexicon import lexicon
from grounding_core.text.messages import excerpt
from grounding_core.text.phrases import word_set
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import SpanSet
from grounding_core.text.words import stem, stopwords

_LEAST_COVER = 0.75
_LONGEST_SENTENCE_WORDS = 80
_REACH = 4


class _Member(NamedTuple):
    """A word of a series, with the stem of the content word on each side of it."""

    series: str
    rank: int
    position: int
    left: str
    right: str


class SeriesCheck(Check[Sentence]):
    """Catches "Thursday" for "Tuesday", "second" for "third" and "per year" for "per month"."""

    name = "series"
    phase = Phase.STATEMENT
    languages = frozenset({"en"})
    whole_sentences = True
    codes: ClassVar[Mapping[str, str]] = {
        "series_swapped": "In the same words, the passage has another weekday, month, ordinal, "
        "count, fraction or period.",
    }

    def find(self, answer: Answer) -> list[Sentence]:
        return [one for one in answer.sentences if not _ranks().keys().isdisjoint(one.words)]

    def judge(self, found: Sequence[Sentence], context: Context) -> Iterator[Claim]:
        flagged = SpanSet(claim for claim in context.claims if claim.status.hard)
        for sentence in found:
            passages = context.evidence.closest(sentence.terms)
            wording = sentence.terms - _member_stems()
            twins = [
                passage
                for passage in passages
                if len(wording & passage.sentence.terms) >= max(_LEAST_COVER * len(wording), 2)
            ]
            for said in _members(sentence) if twins else ():
                span = sentence.word_span(said.position)
                real = _replaced(said, sentence, twins, passages)
                if real and not flagged.overlaps(*span):
                    written = excerpt(context.answer.text[span.start : span.end])
                    message = f'The sources say "{excerpt(real.text)}" here, not "{written}".'
                    status, code = Status.CONTRADICTED, "series_swapped"
                    ruling = Ruling(span, status, code, message, real, (real.text,))
                    yield ruling.as_claim(self, context)


def _replaced(
    said: _Member, sentence: Sentence, twins: list[Passage], passages: list[Passage]
) -> Evidence | None:
    """The member that a twin has in this one's place, if no close passage has this one at all."""
    if sentence.words[said.position].isdigit() or _is_spanned(said, sentence):
        return None
    own = (said.series, said.rank)
    if any(own in _ranks().get(word, ()) for one in passages for word in one.sentence.words):
        return None
    used = {member for word in sentence.words for member in _ranks().get(word, ())}
    for twin in twins:
        alike = [member for member in _members(twin.sentence) if member.series == said.series]
        for known in alike:
            is_free = (known.series, known.rank) not in used
            if is_free and _stand_alike(said, known) and not _is_spanned(known, twin.sentence):
                return twin.source.quote(*twin.sentence.word_span(known.position))
    return None


def _stand_alike(said: _Member, known: _Member) -> bool:
    if said.series == "period":  # a rate is known by its amount
        return bool(said.left) and said.left == known.left
    if said.series in ("weekday", "month"):
        return bool(said.left) and said.left == known.left and said.right in ("", known.right)
    return bool(said.right) and (said.left, said.right) == (known.left, known.right)


def _is_spanned(member: _Member, sentence: Sentence) -> bool:
    """Whether it is a limit, or the end of a range, so that other members may be true too."""
    first, last = max(member.position - _REACH, 0), member.position + _REACH
    near = sentence.words[first:last]
    peers = sum(series == member.series for word in near for series, _ in _ranks().get(word, ()))
    return peers > 1 or not word_set("series", "spanning").isdisjoint(near)


def _members(sentence: Sentence) -> Iterator[_Member]:
    words = sentence.words if len(sentence.words) <= _LONGEST_SENTENCE_WORDS else []
    for position, word in enumerate(words):
        for series, rank in _ranks().get(word, ()):
            if series != "period" or word.endswith("ly") or _follows_rate_word(sentence, position):
                left, right = _anchor(words[:position][::-1]), _anchor(words[position + 1 :])
                yield _Member(series, rank, position, left, right)


def _follows_rate_word(sentence: Sentence, position: int) -> bool:
    start = sentence.word_span(position).start - sentence.start
    return position > 0 and (
        sentence.words[position - 1] in word_set("series", "rate_words")
        or sentence.folded[start - 1] == "/"
    )


def _anchor(words: Sequence[str]) -> str:
    telling = (word for word in words[:_REACH] if word not in _idle_words())
    return stem(next(telling, ""))


@cache
def _idle_words() -> frozenset[str]:
    lists = (word_set("series", name) for name in ("rate_words", "transparent"))
    return stopwords().union(*lists).difference(_ranks())


@cache
def _ranks() -> dict[str, list[tuple[str, int]]]:
    ranks: dict[str, list[tuple[str, int]]] = {}
    for series, members in lexicon("series")["series"].items():
        for rank, spellings in enumerate(members.split()):
            for word in spellings.split("|"):
                ranks.setdefault(word, []).append((series, rank))
    return ranks


@cache
def _member_stems() -> frozenset[str]:
    return frozenset(map(stem, (*_ranks(), *word_set("series", "transparent"))))
