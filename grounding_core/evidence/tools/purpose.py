"""What a tool is for, by the verbs in its name, its arguments and its description."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from grounding_core.evidence.tools.names import name_words, unwrapped, word_set
from grounding_core.model import ToolCall
from grounding_core.text.lexicon import lexicon
from grounding_core.text.words import stem

_OPERATIONS = ("action", "operation", "op", "method", "service", "tool", "decision")
_SQL = re.compile(
    r"\s*(select|update|insert|delete|create|drop)\b.*\b(?:from|set|into|table)\b", re.I | re.S
)
_SIGNATURE = re.compile(r"\A\w+\(.*")
_TELLING_WORDS = 12


class Purpose(NamedTuple):
    """What a call does. One that neither looks nor has a family may do anything.

    Attributes:
        terms: The stems of the words that name it.
    """

    terms: frozenset[str]
    families: frozenset[str] = frozenset()
    only_looks: bool = False


def purpose_of(call: ToolCall) -> Purpose:
    """The purpose of a call. An argument that selects an operation outranks the tool's name."""
    call = unwrapped(call)
    texts = {name: value[:500] for name, value in call.arguments.items() if isinstance(value, str)}
    selected = [
        texts[name]
        for name in _OPERATIONS
        if texts.get(name, "post").lower() not in ("post", "put")
    ]
    selected += [
        sql[1]
        for text in map(texts.get, ("query", "sql", "statement"))
        if (sql := _SQL.match(text or ""))
    ]
    described = name_words(_SIGNATURE.sub("", call.description or "").partition(". ")[0])[
        :_TELLING_WORDS
    ]
    names = [*map(name_words, selected), name_words(call.name), described]
    purposes = [purpose_named(words) for words in names]
    terms = frozenset().union(*(purpose.terms for purpose in purposes))
    told = next((each for each in purposes if each.families or each.only_looks), None)
    is_unsure = told is None or not (selected or families_of(terms - verbs("also_nouns")))
    if is_unsure and call.arguments.keys() in ({"query"}, {"q"}):
        return Purpose(terms, only_looks=True)
    if told is None:
        return Purpose(terms)
    pays = {"pay"} if "send" in told.families and "amount" in call.arguments else set()
    return Purpose(terms, told.families | pays, told.only_looks)


def purpose_named(words: Iterable[str]) -> Purpose:
    """The purpose that some words name. The first that can only be a verb decides."""
    stems = list(map(stem, words))
    terms = frozenset(stems)
    for at, word in enumerate(stems):
        if word in verbs("look") and stems[at + 1 : at + 2] not in (["in"], ["out"]):
            return Purpose(terms, only_looks=True)
        if word not in verbs("also_nouns") and (word in verbs("light") or families_of([word])):
            own = families_of([word])
            # `cancel_order` orders nothing, but `create_refund` and `send_money` pay.
            if (
                own
                and word not in verbs("light")
                and not own & {"create", "send"}
                and "and" not in terms
            ):
                return Purpose(terms, own)
            break
    else:
        if terms & verbs("look_nouns"):
            return Purpose(terms, only_looks=True)
    return Purpose(terms, families_of(stems))


def families_of(stems: Iterable[str]) -> frozenset[str]:
    """The families of the verbs, and of the nouns for acts, among some stems."""
    return frozenset(family for word in stems for family in _families().get(word, ()))


@cache
def nouns_for_acts() -> frozenset[str]:
    """The stems that tell a family only as nouns, as "payment" does."""
    return frozenset(stem(pair.partition(":")[0]) for pair in word_set("deeds", "verbs", "nouns"))


@cache
def verbs(group: str, table: str = "verbs") -> frozenset[str]:
    """The stems of a word list."""
    return frozenset(map(stem, word_set("deeds", table, group)))


@cache
def _families() -> dict[str, list[str]]:
    pairs = [pair.split(":") for pair in word_set("deeds", "verbs", "nouns")]
    for family, words in lexicon("deeds")["families"].items():
        pairs += ([word, family] for word in words.split())
    families: dict[str, list[str]] = {}
    for word, family in pairs:
        families.setdefault(stem(word), []).append(family)
    return families
