"""How far the words of each sentence of an answer overlap with the evidence."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

from grounding_core.evidence.index import EvidenceIndex, Passage
from grounding_core.evidence.vocabulary import Vocabulary, is_character
from grounding_core.model import Claim, Evidence, Status
from grounding_core.text.answer import Answer
from grounding_core.text.citations import citation_spans, read_citations
from grounding_core.text.clauses import clauses
from grounding_core.text.phrases import phrases, word_set
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Located, Span, SpanSet
from grounding_core.text.stance import Stance
from grounding_core.text.words import stem, stopwords, words_in

# A longer claim is about a whole statement, and does not vouch for each of its words.
_LONGEST_SPECIFIC = 60
_NOT_ASSERTED = (Stance.QUESTION, Stance.ABSENCE)
_PHRASE_END = re.compile(r"[,;:]\s++|[，、]|[.!]$")
_REST_OF_KEY = re.compile(r'\w{0,40}+": ')
_PASSAGES_PAIRED = 2
_WIDEST_GAP_WORDS = 2
# A claim may cover only part of a word, as of "Smith's".
_WORD_REACH = 12
_LONGEST_QUOTE = 500
# These bound the work on one endless sentence of the evidence.
_SEARCHED_CHARS = 20_000
_LONGEST_PASSAGE_WORDS = 400


@dataclass(slots=True)
class Overlap:
    """A sentence's content words, sorted by what the evidence holds.

    Attributes:
        stated: How many the evidence states, or a rule supported.
        asked: How many only the user's questions hold.
        proved: How many a rule supported.
        unseen: The rest, but for those that a rule flagged.
        longest_run: The most unseen words with no other content word between them.
        flagged: Whether a rule flagged part of the sentence.
        passages: The closest sentences of the evidence, best first.
    """

    sentence: Sentence
    stated: int = 0
    asked: int = 0
    proved: int = 0
    unseen: list[Span] = field(default_factory=list)
    unseen_terms: list[str] = field(default_factory=list)
    longest_run: int = 0
    flagged: bool = False
    passages: Sequence[Passage] = ()

    @property
    def size(self) -> int:
        """The number of content words."""
        return self.stated + self.asked + len(self.unseen)

    @property
    def concrete(self) -> int:
        """How many unseen words are not general ones, such as "significant"."""
        return sum(term not in _terms("general") for term in self.unseen_terms)

    @property
    def excess(self) -> int:
        """How far the unseen words outnumber the rest. One that a rule supported counts thrice."""
        return len(self.unseen) - self.stated - self.asked - 2 * self.proved

    def pairs(self) -> tuple[int, int]:
        """How many pairs of neighbouring words the closest passages hold, and how many not."""
        wanted = set(pairwise(self.sentence.stems))
        count = len(wanted)
        for passage in self.passages[:_PASSAGES_PAIRED]:
            wanted.difference_update(pairwise(passage.sentence.stems[:_LONGEST_PASSAGE_WORDS]))
        return count - len(wanted), len(wanted)

    def has_unseen_name(self) -> bool:
        """Whether a lone unseen word has a capital, in a sentence that otherwise copies."""
        if len(self.unseen) != 1:
            return False
        start, end = (at - self.sentence.start for at in self.unseen[0])
        text = self.sentence.text
        follows_word = text[:start].rstrip(" .")[-1:].isalnum()
        return follows_word and end - start > 3 and text[start].isupper()

    def closest_share(self) -> float:
        """The share of its terms that the closest passage holds."""
        terms = self.sentence.terms
        return len(terms & self.passages[0].sentence.terms) / len(terms) if self.passages else 0.0

    def unsupported_stretch(self, *, wide: bool) -> Span:
        """The phrases that hold the unseen words, or else only their largest cluster."""
        sentence = self.sentence
        if not (self.stated and self.unseen):
            return Span(sentence.start, sentence.end)
        if not wide:
            cluster = max(self._clusters(), key=len)
            return Span(cluster[0].start, cluster[-1].end)
        first, last = self.unseen[0].start - sentence.start, self.unseen[-1].end - sentence.start
        start = max(
            (mark.end() for mark in _PHRASE_END.finditer(sentence.text, 0, first)), default=0
        )
        end = _PHRASE_END.search(sentence.text, last)
        return Span(sentence.start + start, sentence.start + end.start() if end else sentence.end)

    def _clusters(self) -> list[list[Span]]:
        folded, offset = self.sentence.folded, self.sentence.start
        clusters = [self.unseen[:1]]
        for before, word in pairwise(self.unseen):
            if folded.count(" ", before.end - offset, word.start - offset) > _WIDEST_GAP_WORDS + 1:
                clusters.append([])
            clusters[-1].append(word)
        return clusters

    def closest_quote(self) -> list[Evidence]:
        """The closest passage, if any. Of a long one, such as a line of JSON, a shared part."""
        if not self.passages:
            return []
        source, passage = self.passages[0]
        start = passage.start
        if len(passage.text) > _LONGEST_QUOTE:
            shared = max(sorted(self.sentence.terms & passage.terms), key=len, default="")
            start += max(passage.folded.find(shared, 0, _SEARCHED_CHARS) - _LONGEST_QUOTE // 4, 0)
        return [source.quote(start, min(start + _LONGEST_QUOTE, passage.end))]


class OverlapReader:
    """Measures sentences against the evidence, crediting what the rules found."""

    def __init__(self, answer: Answer, evidence: EvidenceIndex, claims: Iterable[Claim]) -> None:
        self._answer = answer
        self._evidence = evidence
        self._vocabulary = evidence.view(Vocabulary)
        self._cited = answer.view(citation_spans)
        self._has_keys = '": ' in answer.text
        supported, flags = [], []
        for claim in claims:
            if claim.status is not Status.SUPPORTED:
                flags.append(claim)
            elif len(claim.text) <= _LONGEST_SPECIFIC and not self._cited.overlaps(
                claim.start, claim.end
            ):
                supported.append(claim)
        self._supported, self._flags = SpanSet(supported), SpanSet(flags)
        claimed: tuple[Located, ...] = (*supported, *answer.view(read_citations))
        around = (
            answer.folded[max(at.start - _WORD_REACH, 0) : at.end + _WORD_REACH] for at in claimed
        )
        self._claimed_words = frozenset(words_in(" ".join(around)))
        # Inline code and links have no words, but a rule's support for them counts as one.
        self._wordless_proofs = Counter(
            answer.sentence_at(claim.start)
            for claim in supported
            if not answer.prose[claim.start : claim.end].strip()
        )

    def read(self, sentence: Sentence) -> Overlap:
        """Measure one sentence. Words such as "mention" and "overall" do not count."""
        overlap = Overlap(sentence, flagged=self._flags.overlaps(sentence.start, sentence.end))
        overlap.proved = overlap.stated = self._wordless_proofs.get(sentence, 0)
        has_citation = self._cited.overlaps(sentence.start, sentence.end)
        has_proof = self._supported.overlaps(sentence.start, sentence.end)
        claimed = self._claimed_words if has_citation or has_proof else frozenset()
        stated, stems, run = self._vocabulary.stated, sentence.stems, 0
        idle, counted = stopwords(self._answer.language), sentence.terms - _terms("framing")
        for at, word in enumerate(sentence.words):
            if word in idle or (term := stems[at]) not in counted:
                continue
            if term in stated and len(term) > 1 and word not in claimed:
                overlap.stated, run = overlap.stated + 1, 0  # most words, and they need no offsets
                continue
            span = sentence.word_span(at)
            if (has_citation and self._cited.overlaps(*span)) or self._is_layout(span):
                continue
            if has_proof and self._supported.overlaps(*span):
                overlap.proved += 1
                overlap.stated += 1
            elif (term in stated and not is_character(term)) or self._is_variant(sentence, at):
                overlap.stated += 1
            elif (
                (overlap.flagged and self._flags.overlaps(*span))
                or self._answer.stance_at(span.start) in _NOT_ASSERTED
                or _is_own_remark(sentence, span, term)
            ):
                continue
            elif term in self._vocabulary.asked:
                overlap.asked += 1
            else:
                overlap.unseen.append(span)
                overlap.unseen_terms.append(term)
                run += 1
                overlap.longest_run = max(overlap.longest_run, run)
                continue
            run = 0
        if overlap.size:
            overlap.passages = self._evidence.closest(sentence.terms)
        return overlap

    def _is_layout(self, word: Span) -> bool:
        """A key of JSON, or a digit that the number check passed over, as a step's number."""
        text = self._answer.text
        if word.end - word.start == 1 and text[word.start].isdigit():
            return not self._supported.overlaps(*word)
        return self._has_keys and _REST_OF_KEY.match(text, word.end) is not None

    def _is_variant(self, sentence: Sentence, at: int) -> bool:
        words, vocabulary = sentence.words, self._vocabulary
        return (
            vocabulary.has_relative(sentence.stems[at])
            or (at > 0 and vocabulary.has_joined(words[at - 1], words[at]))
            or (at + 1 < len(words) and vocabulary.has_joined(words[at], words[at + 1]))
        )


def own_remarks(sentence: Sentence, kind: str) -> list[Span]:
    """The ends of clauses that give the writer's "opinions", or are its "self_reports"."""
    opening, folded = phrases("support", kind), sentence.folded
    if word_set("support", "remarking", "en").isdisjoint(sentence.words) or not opening.search(
        folded
    ):
        return []
    found = ((opening.search(folded, *clause), clause) for clause in clauses(sentence, "en"))
    return [Span(sentence.start + at.start(), sentence.start + end) for at, (_, end) in found if at]


def _is_own_remark(sentence: Sentence, word: Span, term: str) -> bool:
    remarks = sentence.view(own_remarks, "self_reports")
    if term in word_set("common_words", "stems"):
        remarks = remarks + sentence.view(own_remarks, "opinions")
    return any(start <= word.start < end for start, end in remarks)


@cache
def _terms(name: str) -> frozenset[str]:
    return frozenset(map(stem, word_set("support", name, "en")))
