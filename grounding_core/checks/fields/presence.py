"""Whether a sentence says that a thing it mentions is there, or is not."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

from grounding_core.text.lexicon import any_of, lexicon
from grounding_core.text.phrases import word_set
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span
from grounding_core.text.words import stopwords

_TOKEN = re.compile(r"n/a|[^\W_]++(?:'[^\W_]++)*+|[,:|=(✓✔✅❌✗✘]")
_NOT_A_DENIAL = re.compile(
    r"\bnot (?:only|just)\b|\bno[- ](?:frills|doubt|wonder|extra|additional)\b"
)
_FREE_OF = re.compile(r"-(?:free|less)\b")
_NEXT_WORD = re.compile(r" ([a-z']++)")
_BRACKETED = re.compile(r"\([^()]{0,200}\)")
_CLAUSE_REACH = 240
_VERB_REACH = 3
_JOINERS = frozenset({",", "and", "or", "nor"})
_ARTICLES = frozenset({"a", "an", "any", "the"})
_OBLIGED = (["has", "to"], ["have", "to"])
_LABEL_ENDS = frozenset(":|=(")
_VERBS = frozenset({"is", "are", "was", "were", "isn't", "aren't", "wasn't", "weren't"})

field_words = partial(word_set, "fields")


class Reading(NamedTuple):
    """What a sentence says of a thing.

    Attributes:
        present: Whether it says that the thing is there, or is so.
        plain: Whether the wording leaves no other reading.
    """

    present: bool
    plain: bool


def singular(word: str) -> str:
    """A word without its plural ending. Unlike a stem, it keeps "shipped" from "shipping"."""
    if len(word) < 4 or word[-1] != "s" or word.endswith(("ss", "us", "is")):
        return word
    return f"{word[:-3]}y" if word.endswith("ies") else word[:-1].removesuffix("'")


def read_mention(sentence: Sentence, mention: Span, lead_in: str = "") -> Reading | None:
    """How a sentence puts a stretch of itself; None when it neither affirms nor denies it.

    `lead_in` is the folded line that introduces the sentence, if that is an item of a list.
    """
    start, end = mention.start - sentence.start, mention.end - sentence.start
    if _FREE_OF.match(sentence.folded, end):
        return Reading(present=False, plain=False)
    earlier = (lead_in + sentence.folded[max(start - _CLAUSE_REACH, 0) : start])[-_CLAUSE_REACH:]
    # What stands in brackets is said of what is in them.
    earlier = _BRACKETED.sub("", earlier)
    if "(" in earlier and _any("negators", _TOKEN.findall(earlier.rpartition("(")[0])):
        return None  # "no parking (garage, street)" and "no valet (street parking only)"
    before = _TOKEN.findall(_NOT_A_DENIAL.sub("", _clause_break().split(earlier)[-1]))
    later = sentence.folded[end : end + _CLAUSE_REACH]
    later = _BRACKETED.sub(_if_label, later).partition(")")[0]
    after = _TOKEN.findall(_NOT_A_DENIAL.sub("", _clause_break().split(later, maxsplit=1)[0]))
    if _states_nothing(before, after):
        return None
    if labelled := _by_label(after):
        # "No smoking: true"
        return labelled._replace(present=labelled.present != _any("key_negators", before[-1:]))
    if before[-2:] == ["out", "of"] and (len(before) == 2 or _any("before_out_of", before[-3:-2])):
        return Reading(present=False, plain=True)
    if _any("negators", before):
        return _denied_before(before, after)
    return _by_predicate(before, after)


def _if_label(brackets: re.Match[str]) -> str:
    """Keeps "(not available)", and drops "(no valet)", which is about something else."""
    words = _TOKEN.findall(brackets[0])[1:]
    return brackets[0][:-1] if _ends_there(words) else ""


def _states_nothing(before: list[str], after: list[str]) -> bool:
    clause = before + after
    if _any("unreal", clause) or before[-2:] == ["to", "be"]:
        return True
    if _any("about_data", clause) and (_any("negators", clause) or _any("absent", after)):
        return True
    if _any("prepositions", before[-1:]) or after[:2] in _OBLIGED:
        return True
    return bool(after) and singular(after[0]) in field_words("topics")


def _by_label(after: list[str]) -> Reading | None:
    """Reads "Parking: no", "| Parking | yes |" and "parking (not available)"."""
    if len(after) < 2 or after[0] not in _LABEL_ENDS:
        return None
    if after[0] == "|" and after.count("|") > 2:
        return None
    if after[1] in field_words("absent"):
        return Reading(present=False, plain=_ends_there(after[2:]))
    return Reading(present=True, plain=True) if after[1] in field_words("present") else None


def _denied_before(before: list[str], after: list[str]) -> Reading | None:
    denial = max(at for at, word in enumerate(before) if word in field_words("negators"))
    between = before[denial + 1 :]
    if _any("having", between[_VERB_REACH:]) or _any("negators", before[:denial][-_VERB_REACH:]):
        return None
    if "," in between and _VERBS.intersection(after) and _any("present", after):
        return None  # "while it has no valet, street and lot parking are available"
    if "and" in between or (after and after[0] in _VERBS and _JOINERS.intersection(between)):
        return Reading(present=False, plain=False) if not _any("present", after) else None
    nearest = next((word for word in reversed(between) if word not in _ARTICLES), None)
    bare = nearest is None or nearest in _JOINERS or nearest in field_words("having")
    in_reach = "," not in between or "or" in between + after or "nor" in between + after
    return Reading(present=False, plain=bare and in_reach and _ends_there(after))


def _by_predicate(before: list[str], after: list[str]) -> Reading | None:
    verb = next((at for at, word in enumerate(after) if word in _VERBS), None)
    predicate = after[:2] if verb is None else after[verb : verb + _VERB_REACH]
    has_verb_before = _any("having", before)
    if _any("absent", predicate) and not _JOINERS.intersection(predicate[:1]):
        if verb and has_verb_before:
            return None  # "has a lift and parking is not included" could be split at either
        rest = after[(verb or 0) + 1 :]
        return Reading(present=False, plain=not verb and _ends_there(rest))
    if _any("absent", after[:_VERB_REACH]) or (not has_verb_before and _any("absent", after)):
        return Reading(present=True, plain=False) if has_verb_before else None
    return Reading(present=True, plain=has_verb_before or _any("present", predicate))


def _ends_there(after: list[str]) -> bool:
    """Whether nothing narrows a denial, as "on Sundays" does "no parking"."""
    for word in after:
        if word in _JOINERS or word == "|":
            return True
        idle = word in _VERBS or any(word in field_words(name) for name in ("present", "absent"))
        if not idle and singular(word) not in field_words("fillers"):
            return False
    return True


def is_governed(sentence: Sentence, mention: Span) -> bool:
    """Whether a verb gives it to the subject: "is a casual café", not "for casual visitors"."""
    before = _TOKEN.findall(sentence.folded[: mention.start - sentence.start][-_CLAUSE_REACH:])
    leading = [word for word in before if word not in _ARTICLES][-2:]
    verbs = (field_words("having") | field_words("negators")) - {"for", "with"}
    is_counted = sentence.folded.startswith(" of ", mention.end - sentence.start)  # "has a lot of"
    return not is_counted and (not before or bool(verbs.intersection(leading)))


def next_noun(sentence: Sentence, mention: Span) -> str:
    """The word that a mention only qualifies, if any: the "wedding" of "intimate wedding"."""
    word = _NEXT_WORD.match(sentence.folded, mention.end - sentence.start)
    return "" if not word or word[1] in stopwords() or _ends_there([word[1]]) else word[1]


def phrase_around(sentence: Sentence, mention: Span) -> Span:
    """A mention with its verb and its noun, where they adjoin it: "has a casual dress code"."""
    start, end = mention.start - sentence.start, mention.end - sentence.start
    verb = _governing_verb().search(sentence.folded, max(start - _CLAUSE_REACH, 0), start)
    noun = _NEXT_WORD.match(sentence.folded, end)
    return Span(
        sentence.start + (verb.start() if verb else start),
        sentence.start + (noun.end() if noun and noun[1] not in stopwords() else end),
    )


def _any(name: str, words: Sequence[str]) -> bool:
    return not field_words(name).isdisjoint(words)


@cache
def _governing_verb() -> re.Pattern[str]:
    verbs = any_of(sorted(field_words("having") | field_words("negators")))
    return re.compile(rf"\b{verbs} (?:(?!(?:and|or|nor) )[a-z]{{1,20}}+ ){{0,2}}$")


@cache
def _clause_break() -> re.Pattern[str]:
    words = lexicon("fields")
    breaks, openers = any_of(words["clause_breaks"]), any_of(words["clause_openers"])
    subject = rf"(?:(?!(?:and|or|nor) )[\w-]{{1,30}}+ ){{1,3}}{any_of(words['clause_verbs'])}"
    return re.compile(
        rf"[;—]|\b{breaks}\b|, and (?=the )|(?:,|\band) (?={openers}\b)|, (?={subject}\b)"
    )
