"""Names of people, places and organisations: each must be one that the evidence holds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from rapidfuzz import fuzz

from grounding_core.checks.base import Check, Context
from grounding_core.checks.prose.read_names import Name, read_names
from grounding_core.checks.prose.spellings import Spellings
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.language import may_translate
from grounding_core.evidence.tools.standard_names import is_standard_name
from grounding_core.model import Claim, Evidence, Status
from grounding_core.text.answer import Answer
from grounding_core.text.asides import read_asides
from grounding_core.text.messages import excerpt, not_in_sources
from grounding_core.text.phrases import phrases, word_set
from grounding_core.text.sentences import Sentence
from grounding_core.text.words import WORD, stem, stopwords

_LONG_NAME = 3
_LONGEST_NICKNAME = 5
_SIMILAR_SPELLING = 70
_NEIGHBOUR_CHARS = 40
# Each unknown word costs a pass over the evidence's words.
_UNKNOWN_NAMES_SEARCHED = 50


class NameCheck(Check[Name]):
    """Blocks a name in the place of another, or of someone to turn to. The rest is unverified."""

    name = "name"
    # German capitalises every noun.
    languages = frozenset({"en", "es", "fr"})
    codes: ClassVar[Mapping[str, str]] = {
        "name_found": "The name is in the evidence.",
        "name_not_found": "The name is not in the evidence, and may be general knowledge.",
        "name_replaced": "The name is not in the evidence, which has another in its place.",
        "name_invented": "A titled person, or someone given as responsible or to be contacted, is "
        "not in the evidence.",
    }

    def find(self, answer: Answer) -> Iterator[Name]:
        asides = answer.view(read_asides)
        seen = set()
        for sentence in answer.sentences:
            for name in () if sentence in asides else read_names(sentence, answer.language):
                if name.words not in seen:
                    seen.add(name.words)
                    yield name

    def judge(self, found: Sequence[Name], context: Context) -> Iterator[Claim]:
        searched = 0
        for name in found:
            if context.claimed(name) or _is_of_a_language(name, context.answer):
                continue
            unknown = [
                word for word in name.proper_words if stem(word) not in context.evidence.terms
            ]
            if not unknown:
                yield from self._found(name, context)
            elif not may_translate(context.answer, context.evidence):
                searched += 1
                if searched <= _UNKNOWN_NAMES_SEARCHED:
                    unknown = _absent_words(name, unknown, context.evidence)
                if unknown:
                    yield from self._missing(name, unknown, context)

    def _found(self, name: Name, context: Context) -> Iterator[Claim]:
        if len(name.words) > 1 and (quoted := _as_written(name, context)):
            message = f"{excerpt(quoted.text)} is in the sources."
            yield self.claim(
                context, name, Status.SUPPORTED, "name_found", message, evidence=[quoted]
            )

    def _missing(self, name: Name, unknown: list[str], context: Context) -> Iterator[Claim]:
        written = context.answer.text[name.start : name.end]
        # Everyday words with capitals are a label, a button or a heading.
        is_everyday = word_set("common_words", "stems").issuperset(map(stem, unknown))
        is_person = (
            name.preceded_by in word_set("names", "honorifics") and name.words[-1] in unknown
        )
        if is_everyday and not is_person and len(name.words) < _LONG_NAME:
            return
        if not is_everyday and (replaced := _replaced(name, unknown, context)):
            real = [replaced.text]
            message = not_in_sources(written, real)
            yield self.claim(
                context,
                name,
                Status.FABRICATED,
                "name_replaced",
                message,
                evidence=[replaced],
                suggestions=real,
            )
        elif is_person or _is_a_party(name, context):
            yield self.claim(
                context, name, Status.FABRICATED, "name_invented", not_in_sources(written)
            )
        elif _surely_names_something(name, unknown, context):
            message = not_in_sources(written)
            yield self.claim(context, name, Status.UNVERIFIED, "name_not_found", message)


def _is_a_party(name: Name, context: Context) -> bool:
    """Whether a wholly new name is given as the one who acts, or whom to turn to."""
    first, lead = (
        stem(name.words[0]),
        context.answer.folded[max(name.start - _NEIGHBOUR_CHARS, 0) : name.start],
    )
    cues = phrases("names", "parties", context.answer.language).finditer(lead)
    return (
        len(name.words) > 1
        and first not in word_set("common_words", "stems")
        and first not in context.evidence.terms
        and any(cue.end() == len(lead) - 1 for cue in cues)
    )


def _is_of_a_language(name: Name, answer: Answer) -> bool:
    """Whether it is a standard name in a programming language, such as NameError."""
    written = answer.text[name.start : name.end]
    return written.isidentifier() and not written.istitle() and is_standard_name(written)


def _as_written(name: Name, context: Context) -> Evidence | None:
    folded = context.answer.folded[name.start : name.end]
    for source, sentence in context.evidence.passages_with(stem(name.words[-1]))[:20]:
        if (at := sentence.folded.find(folded)) >= 0:
            return source.quote(sentence.start + at, sentence.start + at + len(folded))
    return None


def _absent_words(name: Name, unknown: list[str], evidence: EvidenceIndex) -> list[str]:
    spellings = evidence.view(Spellings)
    absent = [word for word in unknown if not spellings.has_word_like(word)]
    if spellings.has_initials_of(name.words):
        return []
    return [word for word in absent if not spellings.has_code_for(word, alone=len(name.words) == 1)]


def _surely_names_something(name: Name, unknown: list[str], context: Context) -> bool:
    """Whether capitals mark a name, rather than a button or a known name's qualifier."""
    if name.preceded_by in word_set("names", "controls", context.answer.language):
        return False
    if context.answer.regions.inline_code and len(name.words) == 1:
        return False  # in talk about code it is a language or a product
    first = name.words[0]
    is_rare = len(first) > _LONGEST_NICKNAME and stem(first) not in word_set(
        "common_words", "stems"
    )
    is_coined = first in unknown and is_rare
    return len(unknown) > 1 or name.words[-1] in unknown or (is_coined and bool(name.preceded_by))


def _replaced(name: Name, unknown: list[str], context: Context) -> Evidence | None:
    """The name that a passage has in this one's place."""
    sentence, language = context.answer.sentence_at(name.start), context.answer.language
    # With the last word known, it may be a nickname: "Bob Smith" for "Robert Smith".
    if sentence is None or name.words[-1] not in unknown:
        return None
    if name.preceded_by in word_set("names", "containers", language):
        return None
    used = context.answer.view(_words)
    left, right = _neighbours(name, sentence)
    nearby = frozenset({*left, *right, *map(stem, (*name.words, name.preceded_by))})
    for passage in (*context.evidence.closest(sentence.terms), *context.evidence.closest(nearby)):
        for other in read_names(passage.sentence, language):
            own = [word for word in other.proper_words if word not in name.words]
            if not own or len(other.words) != len(name.words):
                continue
            same_start = len(name.words) > 1 and name.words[0] == other.words[0]
            same_place = (
                same_start and _shared_neighbours(name, sentence, other, passage.sentence) > 1
            )
            if same_place or (
                used.isdisjoint(own) and _takes_place(name, sentence, other, passage.sentence)
            ):
                return passage.source.quote(other.start, other.end)
    return None


def _takes_place(name: Name, ours: Sentence, other: Name, theirs: Sentence) -> bool:
    """Whether two names have one title, nearly one spelling, or the same words around them."""
    same_lead = name.preceded_by == other.preceded_by
    if same_lead and name.preceded_by in word_set("names", "titles"):
        return True
    likeness = fuzz.ratio(" ".join(name.words), " ".join(other.words))
    if likeness >= _SIMILAR_SPELLING or name.words[0] == other.words[0]:
        return bool((ours.terms & theirs.terms).difference(map(stem, name.words)))
    return same_lead and _shared_neighbours(name, ours, other, theirs) > 1


def _shared_neighbours(name: Name, ours: Sentence, other: Name, theirs: Sentence) -> int:
    sides = zip(_neighbours(name, ours), _neighbours(other, theirs), strict=True)
    return sum(len(one & two) for one, two in sides)


def _neighbours(name: Name, sentence: Sentence) -> tuple[set[str], set[str]]:
    """The stems of the two content words on each side of a name."""
    start, end = name.start - sentence.start, name.end - sentence.start
    sides = (
        WORD.findall(sentence.folded, max(start - _NEIGHBOUR_CHARS, 0), start)[::-1],
        WORD.findall(sentence.folded, end, end + _NEIGHBOUR_CHARS),
    )
    left, right = ([stem(word) for word in side if word not in stopwords()][:2] for side in sides)
    return set(left), set(right)


def _words(answer: Answer) -> frozenset[str]:
    return frozenset(word.removesuffix("'s") for word in answer.words)
