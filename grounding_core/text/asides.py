"""The sentences of an answer that assert nothing about the world."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache

from grounding_core.text.answer import Answer
from grounding_core.text.clauses import clauses
from grounding_core.text.lexicon import languages_of
from grounding_core.text.model_output import choices
from grounding_core.text.phrases import phrases, word_set
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span, blank_out
from grounding_core.text.stance import is_question, lacking
from grounding_core.text.words import stopwords, word_pattern

_HEADING_MARK = re.compile(r"(?:^|\n)[ \t]{0,3}#{1,6}[ \t][^\w\n]{0,8}(?:\d{1,3}[.)][* \t]{1,4})?$")
_TABLE_RULE = re.compile(r"\s{1,8}\|[ :]{0,4}-{2}")
_LINE_END = re.compile(r" {0,8}\r?\n")
_ITEM_MARK = re.compile(r"(?:^|\n)[ \t]*+(?:[-*+•]|\d{1,3}[.)])[ \t]++$")
_LONGEST_MARK = 32
_LONGEST_LABEL_WORDS = 5
# Too few words to tell the language by.
_SHORT_ANSWER_WORDS = 16


class Aside(Enum):
    """What a sentence does instead of asserting."""

    HEADING = auto()
    LEAD_IN = auto()  # "Here is a summary:"
    SMALL_TALK = auto()  # thanks, apologies, offers of help
    QUESTION = auto()
    REQUEST = auto()  # an item after "Please provide:"
    CHOICE = auto()  # a boolean or an enum member of structured output
    REFUSAL = auto()  # "The documents do not say."


def read_asides(answer: Answer) -> dict[Sentence, Aside]:
    """The sentences that assert nothing, each with its kind. Use `answer.view(read_asides)`.

    A sentence that also asserts something, as in "I'm not sure, but it is $5", is no aside.
    """
    languages = likely_languages(answer)
    asides = {}
    requested = False
    for sentence in answer.sentences:
        requested = requested and is_list_item(sentence, answer)
        kind = Aside.REQUEST if requested else _frame(answer, sentence, languages[0])
        if sentence.text.endswith(":"):
            requested |= bool(phrases("asides", "requests", languages[0]).search(sentence.folded))
        for language in languages:
            kind = kind or _set_phrase(sentence, language)
        if kind:
            asides[sentence] = kind
    return asides


def is_list_item(sentence: Sentence, answer: Answer) -> bool:
    """Whether a sentence opens an item of a list."""
    start = max(sentence.start - _LONGEST_MARK, 0)
    near_line_start = start == 0 or "\n" in answer.text[start : sentence.start]
    return near_line_start and _ITEM_MARK.search(answer.text, start, sentence.start) is not None


def likely_languages(answer: Answer) -> list[str]:
    """The languages in which to look for set phrases, the likeliest first."""
    known = languages_of("asides")
    first = answer.language if answer.language in known else "en"
    if sum([len(sentence.words) for sentence in answer.sentences]) >= _SHORT_ANSWER_WORDS:
        return [first]
    return [first, *(other for other in known if other != first)]


def asserting_clauses(sentence: Sentence, language: str) -> Iterator[Span]:
    """The clauses within a sentence that are more than courtesy, an offer or a refusal."""
    rest = blank_out(sentence.folded, lacking(sentence, language))
    offers, requests = (phrases("asides", name, language) for name in ("offers", "requests"))
    for clause in clauses(sentence, language):
        if requests.search(rest, *clause) and not any(map(str.isdigit, rest[slice(*clause)])):
            continue
        offer = offers.search(rest, *clause)
        if offer and not any(map(str.isdigit, rest[offer.end() : clause.end])):
            clause = Span(clause.start, offer.start())
        if not _empty_words(language).issuperset(word_pattern(rest).findall(rest, *clause)):
            yield clause


def _frame(answer: Answer, sentence: Sentence, language: str) -> Aside | None:
    """The asides that are known by their layout and punctuation."""
    if _is_heading(answer, sentence):
        return Aside.HEADING
    if (0, len(sentence.text)) in map(re.Match.span, choices(sentence.text)):
        return Aside.CHOICE
    if is_question(sentence, language):
        return Aside.QUESTION
    if not sentence.text.endswith((":", "：")) or lacking(sentence, language):
        return None
    is_label = len(set(sentence.words) - _empty_words(language)) <= _LONGEST_LABEL_WORDS
    announces = phrases("asides", "lead_ins", language).search(sentence.folded)
    is_lead_in = is_label or (announces and len(clauses(sentence, language)) == 1)
    return Aside.LEAD_IN if is_lead_in else None


def _set_phrase(sentence: Sentence, language: str) -> Aside | None:
    if lacking(sentence, language):
        kind = Aside.REFUSAL
    elif _may_be_small_talk(sentence, language):
        kind = Aside.SMALL_TALK
    else:
        return None
    return None if any(asserting_clauses(sentence, language)) else kind


def _is_heading(answer: Answer, sentence: Sentence) -> bool:
    before = answer.text[max(sentence.start - _LONGEST_MARK, 0) : sentence.start]
    if "#" in before and _HEADING_MARK.search(before):
        return True
    if sentence.text.startswith("|"):
        return _TABLE_RULE.match(answer.text, sentence.end) is not None
    # An answer that is only "Paris" has no body for it to head.
    is_own_line = before[-1:] in ("", "\n") and _LINE_END.match(answer.text, sentence.end)
    if not is_own_line or sentence is answer.sentences[-1]:
        return False
    rare = len(sentence.terms - word_set("common_words", "stems"))
    return (
        len(sentence.words) <= _LONGEST_LABEL_WORDS
        and sentence.text[-1].isalpha()
        and ":" not in sentence.text
        and rare <= (len(sentence.terms) // 2 if sentence.text.istitle() else 0)
    )


def _may_be_small_talk(sentence: Sentence, language: str) -> bool:
    if word_set("asides", "courtesies", language).isdisjoint(sentence.words):
        return not sentence.words and "`" not in sentence.text
    return _empty_words(language).issuperset(sentence.words) or any(
        phrases("asides", name, language).search(sentence.folded) for name in ("offers", "requests")
    )


@cache
def _empty_words(language: str) -> frozenset[str]:
    return stopwords(language).union(
        word_set("asides", "courtesies", language), word_set("asides", "fillers", language)
    )
