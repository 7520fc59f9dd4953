"""What an English sentence affirms and denies, word by word."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache, partial
from itertools import accumulate, pairwise

from grounding_core.checks.polarity.opposites import Pole, poles_by_stem
from grounding_core.text.lexicon import lexicon
from grounding_core.text.phrases import word_set
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span
from grounding_core.text.words import stem, stopwords, words_in

_CLAUSE_MARK = re.compile(r"[-;:()|](?:(?<!-)|(?<=\s-)|-)")
_NEGATING_PREFIX = re.compile(
    r"(?:un(?<!\wun)(?!der|i)|non)(\w{2,20}(?:ed|ble|al|ful|ant|ent|ive|ar|ic|y|ous))"
)
_PREFIXED_WORD = re.compile(r" (?:un|non)[^ ]*+")
_FIGURE = re.compile(r"\d[\d.,]{0,20}(?<=\d)")
_BOUND_AXIS = "bound"
_LONGEST_PHRASE_WORDS = 3
_LONGEST_SENTENCE_WORDS = 150
_CONTEXT_WORDS = 5
_CUE_REACH = 4
_NEARBY_WORDS = 8
_FIGURE_REACH = 4

polar_words = partial(word_set, "polarity")


class Mode(Enum):
    """What the words ahead of a content word say of it."""

    PLAIN = auto()
    DENIED = auto()
    FORBIDDEN = auto()
    REQUIRED = auto()
    PERMITTED = auto()
    EXCUSED = auto()
    UNCLEAR = auto()  # somewhere behind a denial, or in a clause that may imply one


_AT_REST = (Mode.PLAIN, Mode.UNCLEAR)
NEGATIVE_MODES = frozenset({Mode.DENIED, Mode.FORBIDDEN, Mode.EXCUSED, Mode.UNCLEAR})


@dataclass(slots=True)
class Clause:
    """The content words of a clause.

    Attributes:
        first: The place of its first word in the sentence.
        stems: Those that tell which fact is meant.
        numbers: Its runs of digits.
        baselines: Those that it compares with, as in "up from 28%".
        denials: The places of the words that imply a denial, and 0 for each outright one.
    """

    sentence: Sentence
    first: int
    words: list[str]
    stems: list[str] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)
    baselines: set[str] = field(default_factory=set)
    denials: list[int] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Term:
    """A content word or a bound, in its clause.

    Attributes:
        stem: For a bound, the number that it bounds.
        bound: The offsets of a bound's phrase.
        position: Its place among the clause's words.
        left: How many of the clause's stems stand ahead of it.
        cue: The words that give it its mode, if any.
        figure: The number that follows it closely, as in "up 4.5%".
    """

    stem: str
    bound: Span | None
    poles: tuple[Pole, ...]
    clause: Clause
    position: int
    left: int
    mode: Mode
    cue: Span | None
    figure: str = ""

    @property
    def span(self) -> Span:
        """The word or phrase, in the offsets of the whole text."""
        return self.bound or self.clause.sentence.word_span(self.clause.first + self.position)

    @property
    def is_bound(self) -> bool:
        """Whether it is a phrase such as "at least"."""
        return self.bound is not None

    def before(self, count: int = _CONTEXT_WORDS) -> list[str]:
        """The stems ahead of it in its clause, nearest first."""
        return self.clause.stems[max(self.left - count, 0) : self.left][::-1]

    def after(self, count: int = _CONTEXT_WORDS) -> list[str]:
        """The stems behind it in its clause, nearest first."""
        start = self.left + (self.clause.stems[self.left : self.left + 1] == [self.stem])
        return self.clause.stems[start : start + count]

    def nearby_words(self) -> set[str]:
        """The words of any kind around it in its clause."""
        start = max(self.position - _NEARBY_WORDS, 0)
        return set(self.clause.words[start : self.position + 1 + _NEARBY_WORDS])

    def may_be_denied(self) -> bool:
        """Whether a denial stands ahead of it in its clause, or close enough behind."""
        return any(place <= self.position + _NEARBY_WORDS for place in self.clause.denials)

    def context(self) -> set[str]:
        """The stems on both sides of it."""
        return {*self.before(), *self.after()}


def read_terms(sentence: Sentence) -> list[Term]:
    """The terms of a sentence, in order; none for a run of words too long to be one."""
    if len(sentence.words) > _LONGEST_SENTENCE_WORDS:
        return []
    terms: list[Term] = []
    for first, end in _clauses(sentence):
        terms += _ClauseReader(sentence, first, end).read()
    return terms


def cued_stems(sentence: Sentence) -> set[str]:
    """The stems that a denial, an obligation or a bound may govern: a cheap, generous reading."""
    words, cues = sentence.words, polar_words("cues")
    may_have_prefix = "un" in sentence.folded or "non" in sentence.folded
    prefixed = _PREFIXED_WORD.findall(f" {' '.join(words)}") if may_have_prefix else []
    governed = _NEGATING_PREFIX.findall("".join(prefixed)) if prefixed else []
    for position, word in enumerate(() if cues.isdisjoint(words) else words):
        if word in cues:
            governed += words[position + 1 : position + 1 + _CUE_REACH]
    return set(map(stem, governed))


@cache
def _phrase_table() -> dict[tuple[str, ...], Mode | str]:
    """Each cue's words, with its mode or its kind of bound."""
    lists = lexicon("polarity")
    table: dict[tuple[str, ...], Mode | str] = {
        tuple(phrase.split()): Mode[name.upper()]
        for name, entries in lists["modes"].items()
        for phrase in entries
    }
    for name in ("at_least", "at_most", "or_more", "or_less"):
        table.update({tuple(phrase.split()): name for phrase in lists[name]})
    return table


@cache
def _phrase_openers() -> frozenset[str]:
    return frozenset(words[0] for words in _phrase_table())


def _clauses(sentence: Sentence) -> Iterator[tuple[int, int]]:
    words, breaks = sentence.words, polar_words("clause_breaks")
    pieces = _CLAUSE_MARK.split(sentence.folded)[:-1]
    starts = {0, len(words), *accumulate(len(words_in(piece)) for piece in pieces)}
    if not breaks.isdisjoint(words):
        starts.update(position for position, word in enumerate(words) if word in breaks)
    return pairwise(sorted(starts))


class _ClauseReader:
    """Walks a clause, carrying each cue to the content word that it governs."""

    def __init__(self, sentence: Sentence, first: int, end: int) -> None:
        self._sentence = sentence
        self._first = self._position = first
        self._end = end
        self._clause = Clause(sentence, first, sentence.words[first:end])
        self._terms: list[Term] = []
        self._mode = Mode.PLAIN
        self._cue: Span | None = None
        self._in_doubt = False

    def read(self) -> list[Term]:
        words, stems, openers = self._sentence.words, self._sentence.stems, _phrase_openers()
        unread, doubtful = _unread_words(), _doubtful_words()
        poles, idle = poles_by_stem(), stopwords()
        while (position := self._position) < self._end:
            word = words[position]
            if word in openers and self._read_phrase():
                continue
            if word not in unread and word[0].isdigit():
                self._read_number(word)
            elif word not in unread:
                word_stem = stems[position]
                if word[0] in "un" and word_stem not in poles:
                    word_stem = self._read_negating_prefix(word) or word_stem
                self._add(word_stem, None, poles.get(word_stem, ()))
                if word not in idle:
                    self._clause.stems.append(word_stem)
            if word in doubtful and not self._is_noun(word):
                if word not in polar_words("wishes"):
                    self._note_denial()
                self._mode, self._cue, self._in_doubt = Mode.UNCLEAR, None, True
            self._position += 1
        return self._terms

    def _is_noun(self, word: str) -> bool:
        """As in "our plans cover dental care", where nothing is only planned."""
        following = self._sentence.words[self._position + 1 : self._position + 2]
        return word in polar_words("also_nouns") and polar_words("after_wishes").isdisjoint(
            following
        )

    def _read_phrase(self) -> bool:
        words, first = self._sentence.words, self._position
        length, meaning = _phrase_at(words, first, self._end)
        if meaning is None:
            return False
        self._position += length
        span_at = self._sentence.word_span
        span = Span(span_at(first).start, span_at(self._position - 1).end)
        if not isinstance(meaning, Mode):
            self._read_bound(meaning, span)
        elif not self._sentence.folded.startswith((",", ".", "!"), span.end - self._sentence.start):
            self._mode, self._cue = Mode.UNCLEAR if self._in_doubt else meaning, span
            if meaning in NEGATIVE_MODES:
                self._clause.denials.insert(0, 0)  # "A, not B" bears on the whole clause
                self._in_doubt = True
        return True

    def _read_bound(self, kind: str, span: Span) -> None:
        trailing = self._clause.numbers[-1] if self._clause.numbers else ""
        number = trailing if kind.startswith("or_") else self._sentence.words[self._position]
        last = self._terms[-1] if self._terms else None
        if self._mode is Mode.UNCLEAR and last and last.mode in (Mode.DENIED, Mode.FORBIDDEN):
            self._mode, self._cue = last.mode, last.cue  # "do not take more than 4"
            last.mode = Mode.UNCLEAR
        pole = Pole(_BOUND_AXIS, kind in ("at_least", "or_more"), is_converse=True)
        if self._mode not in NEGATIVE_MODES:
            self._cue = None
        self._add(number, span, (pole,))

    def _read_negating_prefix(self, word: str) -> str | None:
        """Reads "unavailable" as "not available", and gives the stem that is denied."""
        if not (bare := _NEGATING_PREFIX.fullmatch(word)):
            return None
        self._mode = Mode.UNCLEAR if self._in_doubt else Mode.DENIED
        self._cue = self._sentence.word_span(self._position)
        self._note_denial()
        return stem(bare[1])

    def _read_number(self, word: str) -> None:
        span = self._sentence.word_span(self._position)
        self._clause.numbers.append(word)
        if self._position and self._sentence.words[self._position - 1] in polar_words("baselines"):
            self._clause.baselines.add(word)
        figure = _FIGURE.match(self._sentence.folded, span.start - self._sentence.start)
        for term in self._terms[-_FIGURE_REACH:]:
            term.figure = term.figure or (figure[0] if figure else "")

    def _note_denial(self) -> None:
        self._clause.denials.append(self._position - self._first)

    def _add(self, word_stem: str, bound: Span | None, poles: tuple[Pole, ...]) -> None:
        position, left = self._position - self._first, len(self._clause.stems)
        self._terms.append(
            Term(word_stem, bound, poles, self._clause, position, left, self._mode, self._cue)
        )
        self._mode, self._cue = _AT_REST[self._in_doubt], None


@cache
def _unread_words() -> frozenset[str]:
    plain = (word for word in stopwords() if stem(word) not in poles_by_stem())
    return polar_words("weak").union(plain)


@cache
def _doubtful_words() -> frozenset[str]:
    return polar_words("implicit_denials") | polar_words("wishes")


def _phrase_at(words: list[str], position: int, end: int) -> tuple[int, Mode | str | None]:
    table, ahead = _phrase_table(), tuple(words[position:end][:_LONGEST_PHRASE_WORDS])
    for length in range(len(ahead), 0, -1):
        if (meaning := table.get(ahead[:length])) is None:
            continue
        if meaning in ("at_least", "at_most") and not _is_number(words, position + length):
            continue
        if meaning is Mode.PERMITTED and _is_number(words, position + length):
            continue  # the month
        return length, meaning
    return 1, None


def _is_number(words: list[str], position: int) -> bool:
    word = words[position] if position < len(words) else " "
    return word[0].isdigit() or word in polar_words("numbers")
