"""Tells a text's language from its function words."""

from __future__ import annotations

import re

from grounding_core.text.lexicon import languages_of
from grounding_core.text.words import WORD, stopwords

_ASCII_WORD = re.compile(r"[A-Za-z0-9]++(?:'[A-Za-z0-9]++)*+")
_SAMPLE_CHARS = 1_500
_PAST_LATIN = "\u0370"
# Plain English is known at once by how often it has these.
_COMMONEST = (" the ", " and ", " of ", " to ")
_CHARS_PER_COMMONEST = 150
# English prose of this many lower-case words all but surely has a function word.
_WORDS_TO_RULE_OUT_ENGLISH = 10


def detect_language(text: str) -> str:
    """The code of a language that has stopwords, or "und" for any other.

    Text too short to tell is taken for English when it is spelled like English.
    """
    sample = text.lstrip()[:_SAMPLE_CHARS].replace("’", "'")
    commonest = sum(map(sample.count, _COMMONEST))
    not_ascii = len(sample) - len(sample.encode("ascii", "ignore"))
    if commonest * _CHARS_PER_COMMONEST > len(sample) and not_ascii < commonest:
        return "en"
    words = (WORD if not_ascii else _ASCII_WORD).findall(sample)
    # A capital past the first word marks a name, as in "Los Angeles".
    common = [word.lower() for word in words[:1]] + [word for word in words[1:] if word.islower()]
    hits = {
        language: sum(map(stopwords(language).__contains__, common))
        for language in languages_of("stopwords")
    }
    best = max(hits, key=lambda language: (hits[language], language == "en"))
    if best != "en" and sum(word >= _PAST_LATIN for word in words) * 2 > len(words):
        return "und"  # the "e" of "e-KYC" does not make Hindi Italian
    if best != "en" and hits[best] >= 2:
        return best
    foreign = len(words) - sum(map(str.isascii, words))
    if foreign > hits["en"] and foreign * 5 > len(words):
        return best if best != "en" else "und"
    is_prose = len(common) >= _WORDS_TO_RULE_OUT_ENGLISH and text.count(",") * 4 < len(common)
    return "und" if is_prose and not hits["en"] and "\n" not in text.strip() else "en"
