"""Proper names, found by their capitals."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from grounding_core.text.lexicon import any_of
from grounding_core.text.phrases import word_set
from grounding_core.text.sentences import Sentence
from grounding_core.text.words import fold, stopwords, word_pattern

_CAPITAL = "[A-ZÀ-ÖØ-ÞČŁŠŽ]"
_REST = r"(?:[^\W\d_]{1,40}+(?:(?:-|['’](?!s\b))[^\W\d_]{1,40}+){0,3}+(?!\w)|\.)"
# What follows one of these starts with a capital, name or not.
_OPENS_A_PHRASE = re.compile(r"(?:^|[:|({\[\"“”'‘«—–/>.!?]|\s-)[^\w,]{0,8}$|^[\W\d]*$")
_ENDS_A_LABEL = re.compile(r"(?: [a-z]{1,4} [A-Z]\w{1,20})? ?:|\d|[._/(]\w")
_WORD_BEFORE = re.compile(r"(?<![^\W\d_])([^\W\d_]++)\.? $")
_LOOK_BACK = 24


@dataclass(slots=True)
class Name:
    """A run of capitalised words.

    Attributes:
        words: Its folded words, without titles and particles.
        proper_words: Those of them that owe their capital neither to their place in the sentence
            nor to being an abbreviation or very short.
        preceded_by: The folded word just before it, or its title.
    """

    start: int
    end: int
    words: tuple[str, ...]
    proper_words: tuple[str, ...]
    preceded_by: str


def read_names(sentence: Sentence, language: str = "en") -> Iterator[Name]:
    """The names in a sentence's prose. Labels such as "Key Findings:" are left out."""
    text = sentence.text
    if text[1:].islower():
        return
    for run in _name_pattern().finditer(text):
        start, end = run.span()
        if start == 0 and " " not in run[0]:
            continue
        if sentence.folded[start] == " " or _ENDS_A_LABEL.match(text, end):
            continue
        if name := _name(sentence, start, end, language):
            yield name


def _name(sentence: Sentence, start: int, end: int, language: str) -> Name | None:
    lead = sentence.text[max(start - _LOOK_BACK, 0) : start]
    previous = lead[:-1].rpartition(" ")[2]
    follows_word = previous.isalpha() and lead[-1] == " "
    before = None if follows_word else _WORD_BEFORE.search(lead)
    preceded_by = fold(previous if follows_word else before[1] if before else "")
    titles = word_set("names", "titles", language)
    may_open = not follows_word and preceded_by not in titles
    opens_phrase = may_open and _OPENS_A_PHRASE.search(lead) is not None
    words: list[re.Match[str]] = []
    lead_words, left_out = _lead_words(language), _left_out()
    for word in word_pattern(sentence.folded).finditer(sentence.folded, start, end):
        if not words and word[0] in lead_words:
            preceded_by, opens_phrase = word[0], False
        elif word[0] not in left_out and len(word[0]) > 1 and sentence.text[word.start()].isupper():
            words.append(word)
    if not words:
        return None
    proper = [
        word[0]
        for word in words
        if len(word[0]) > 2
        and sentence.text[word.start() + 1].islower()
        and not (opens_phrase and word.start() == start)
    ]
    first, last = sentence.start + words[0].start(), sentence.start + words[-1].end()
    return Name(first, last, tuple([word[0] for word in words]), tuple(proper), preceded_by)


@cache
def _lead_words(language: str) -> frozenset[str]:
    lists = (word_set("names", name, language) for name in ("titles", "controls"))
    return stopwords(language).union(*lists)


@cache
def _left_out() -> frozenset[str]:
    return word_set("names", "not_names") | word_set("names", "particles") | stopwords()


@cache
def _name_pattern() -> re.Pattern[str]:
    particle = any_of(sorted(word_set("names", "particles")))
    # "Bank of England" is one name, and "Imke Dorn of Acme" two.
    first = rf"{_CAPITAL}(?<![\w./@#$-].){_REST}(?: of(?: the)?(?= [A-Z]))?"
    return re.compile(rf"{first}(?: (?:{particle} ){{0,2}}{_CAPITAL}{_REST}){{0,7}}")
