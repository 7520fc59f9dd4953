"""The words that say what a value belongs to."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from grounding_core.text.cues import cue, pooled
from grounding_core.text.dates import read_dates
from grounding_core.text.lexicon import languages_of
from grounding_core.text.spans import Located, Span
from grounding_core.text.words import fold, stem, stopwords, words_in

Terms = frozenset[str]

_DIGIT = re.compile(r"\d")
_FISCAL_YEAR = re.compile(r"f(?<!\wf)[y ]? ?'?(?:20)?(\d\d)\b")
_FOOTNOTE = re.compile(r"\(\w\)")
_LETTER_A = re.compile(r"\w A\b")
_YEAR = re.compile(r"(?:19|20)\d\d")
_PUNCTUATION = re.compile(r",\s|[()]|\s-\s")
_LONGEST_CLAUSE = 240
_LONGEST_TEXT = 2_000


@cache
def _silent_words() -> frozenset[str]:
    listed = frozenset().union(*map(stopwords, languages_of("figures")))
    return listed - set(pooled("figures", "telling"))


@cache
def light_terms() -> Terms:
    """Stems that name no subject, such as "amount" and "total"."""
    return frozenset(map(stem, pooled("figures", "light")))


def ordered_terms(text: str) -> list[str]:
    """The stems of a label or clause, with "FY19" as "2019" and the "A" of "Plan A"."""
    text = text[:_LONGEST_TEXT]
    folded = fold(text)
    if _DIGIT.search(folded):
        folded = _FISCAL_YEAR.sub(r"20\1", _FOOTNOTE.sub(" ", _with_plain_dates(text, folded)))
    folded = folded.replace("'s ", " ")
    silent = _silent_words()
    terms = [stem(word) for word in words_in(folded) if word not in silent]
    return [*terms, "a"] if " A" in text and _LETTER_A.search(text) else terms


def _with_plain_dates(text: str, folded: str) -> str:
    """The text with each date as its year and a word for its day, however it was written."""
    for date in reversed(read_dates(text, folded)):
        year, month, day = date.readings[0]
        words = f"{year or ''} month{month} " + (f"month{month}day{day}" if day else "")
        folded = f"{folded[: date.start]} {words} {folded[date.end :]}"
    return folded


def label_terms(text: str) -> Terms:
    """The stems of a label or clause, as a set."""
    return _short_label_terms(text) if len(text) <= _LONGEST_CLAUSE else Terms(ordered_terms(text))


@lru_cache(maxsize=2048)
def _short_label_terms(text: str) -> Terms:
    return Terms(ordered_terms(text))


def years_in(terms: Terms) -> Terms:
    """The terms that are years."""
    return frozenset(term for term in terms if len(term) == 4 and _YEAR.fullmatch(term))


class Clause(NamedTuple):
    """The stretch of a sentence that speaks of one value.

    Attributes:
        apart: False when it runs into a neighbouring value's, as in "5 of 20" or "5 to 20".
    """

    before: Span
    after: Span
    apart: bool

    def terms(self, text: str) -> Terms:
        """Its stems, without the value's own."""
        return label_terms(text[slice(*self.before)]) | label_terms(text[slice(*self.after)])


def clause_of(value: Located, peers: Sequence[Located], sentence: Located, folded: str) -> Clause:
    """A value's clause. `peers` are the values of its kind in the text, in order."""
    place = bisect_left(peers, value.start, key=lambda peer: peer.start)
    following = place + (place < len(peers) and peers[place].start < value.end)
    start = max(sentence.start, value.start - _LONGEST_CLAUSE)
    end = min(sentence.end, value.end + _LONGEST_CLAUSE)
    apart = True
    if place and (previous_end := peers[place - 1].end) > start:
        boundary = _last_break(folded, previous_end, value.start)
        start, apart = (previous_end, False) if boundary is None else (boundary, True)
    if following < len(peers) and (next_start := peers[following].start) < end:
        boundary = _last_break(folded, value.end, next_start)
        end, apart = (next_start, False) if boundary is None else (boundary, apart)
    else:
        breaks = (pattern.search(folded, value.end, end) for pattern in _breaks()[::2])
        end = min((found.start() for found in breaks if found), default=end)
    return Clause(
        Span(min(start, value.start), value.start), Span(value.end, max(end, value.end)), apart
    )


@cache
def _breaks() -> tuple[re.Pattern[str], ...]:
    strong = re.compile(f";|{cue('figures', 'strong_breaks').pattern}")
    return strong, cue("figures", "weak_breaks"), _PUNCTUATION


def _last_break(folded: str, start: int, end: int) -> int | None:
    for pattern in _breaks():
        if found := [match.start() for match in pattern.finditer(folded, start, end)]:
            return found[-1]
    return None
