"""Whether the evidence has a name in some other form: derived, abbreviated or misspelt."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence

from rapidfuzz import fuzz, process
from rapidfuzz.distance import LCSseq

from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex, with_text
from grounding_core.text.phrases import word_set
from grounding_core.text.words import stem

_INITIALS = re.compile(r"[A-Z](?<!\w[A-Z])(?:[A-Z]{1,5}+(?![a-rt-z])|(?:\.[A-Z]){1,3}+)")
_SHORT_FORM = re.compile(r"[A-Z](?<!\w.)[a-z]{1,3}\b")
_SHORTEST_ROOT = 4
_LONGEST_ENDING = 3  # "Austrian" is from "Austria"
_SAME_SPELLING = 88


class Spellings:
    """The evidence's words and abbreviations. Use `evidence.view(Spellings)`."""

    def __init__(self, evidence: EvidenceIndex) -> None:
        self._words = sorted(
            [one if one.isascii() else _without_accents(one) for one in evidence.terms]
        )
        found = (source.content.view(_initials) for source in with_text(evidence.supporting))
        self._initials = frozenset().union(*found)

    def has_word_like(self, word: str) -> bool:
        """Whether some word starts as this one does, or is spelt almost the same."""
        word = _without_accents(word)
        root = word[: max(_SHORTEST_ROOT, len(word) - _LONGEST_ENDING)]
        position = bisect_left(self._words, root)
        if any(known.startswith(root) for known in self._words[position : position + 1]):
            return True
        best = process.extractOne(
            stem(word), self._words, scorer=fuzz.ratio, score_cutoff=_SAME_SPELLING
        )
        return best is not None

    def has_initials_of(self, words: Sequence[str]) -> bool:
        """Whether an abbreviation may stand for some words, as "US" for "United States"."""
        spelled = "".join(word[0] for word in words)
        return len(words) > 1 and any(
            spelled in short or (len(short) > 2 and short in spelled) for short in self._initials
        )

    def has_code_for(self, word: str, *, alone: bool) -> bool:
        """Whether a short form may stand for one word: "CA" for "California", "Rd" for "Road".

        Within a longer name, only the usual short forms count.
        """
        return any(
            short[0] == word[0]
            and len(short) < len(word)
            and LCSseq.similarity(short, word) == len(short)
            for short in self._initials
            if alone or short in word_set("names", "short_forms")
        )


def _initials(content: Content) -> set[str]:
    words = {word.lower() for word in _SHORT_FORM.findall(content.text)}
    shortened = words & word_set("names", "short_forms")
    return shortened.union(
        short.replace(".", "").lower() for short in _INITIALS.findall(content.text)
    )


def _without_accents(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c))
