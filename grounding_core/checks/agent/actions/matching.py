"""Which calls a statement is about."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from grounding_core.checks.agent.actions.deeds import Deed
from grounding_core.checks.agent.actions.read import Statement, Voice
from grounding_core.evidence.tools.names import word_set
from grounding_core.evidence.tools.purpose import verbs
from grounding_core.text.words import content_terms, stem, words_in

_ID = re.compile(r"[\w.+-]{1,64}@[\w.-]+\w|(?<![\w.$-])(?=[\w-]*\d)(?=[\w-]*[a-z])\w[\w-]{4,40}")
_PARTICULAR = re.compile(r"[A-Z][\w.@/-]*\w|[\w.@/-]*[\d@/_.][\w.@/-]*\w|(?<=#)[\w-]+")


def best_fits(said: Statement, deeds: Sequence[Deed]) -> list[Deed]:
    """The calls that fit a statement best, in order: by verb, then by nouns and arguments."""

    def closeness(deed: Deed) -> int:
        by_verb = 2 * has_its_verb(said, deed) + 2 * is_of_its_kind(said, deed)
        by_value = values_named(said, deed)
        return by_verb + min(len(said.terms & deed.purpose.terms), 2) + min(3 * by_value, 6)

    scored = [(closeness(deed), deed) for deed in deeds if _is_about(said, deed)]
    best = max((score for score, _ in scored), default=0)
    return [deed for score, deed in scored if score == best]


def values_named(said: Statement, deed: Deed) -> int:
    """How many of a call's arguments a statement names: ids, addresses, files and names."""
    named = _particulars(said.clause)
    return sum(
        not named.isdisjoint([*value.lstrip("#").split()[:1], value.rpartition(".")[2]])
        for value in deed.values
    )


@lru_cache(maxsize=8)
def _particulars(clause: str) -> set[str]:
    return {word.lower() for word in _PARTICULAR.findall(clause)}


def _is_about(said: Statement, deed: Deed) -> bool:
    shares_noun = bool(said.terms & deed.purpose.terms) and not deed.in_shell
    if deed.purpose.only_looks:  # a notebook, which keeps a note and does no more
        return is_of_its_kind(said, deed) and (shares_noun or said.verb in deed.purpose.terms)
    is_act = bool(said.families) or said.verb in verbs("light")
    return is_of_its_kind(said, deed) or (
        shares_noun and is_act and said.voice > Voice.STATE and may_bring_about(said, deed)
    )


def has_its_verb(said: Statement, deed: Deed) -> bool:
    """Whether a call's name, or a value such as a new status, has the statement's verb."""
    if said.verb in verbs("light"):
        return False
    purpose = deed.purpose
    is_noun = said.families and purpose.families and not said.families & purpose.families
    in_values = not deed.in_shell and said.verb in map(stem, deed.values)
    return (said.verb in purpose.terms and not is_noun) or in_values


def is_of_its_kind(said: Statement, deed: Deed) -> bool:
    """Whether a call has the statement's verb, or one of its family."""
    return bool(said.families & deed.purpose.families) or has_its_verb(said, deed)


def bears_out(said: Statement, deed: Deed) -> bool:
    """Whether a call that fits a statement is near enough to be its proof."""
    if said.voice is Voice.HINT or not is_of_its_kind(said, deed):
        return False
    if deed.in_shell:  # "it is set in `__init__`" tells of code, and not of the last edit
        return said.voice is Voice.OWN or has_its_verb(said, deed) or shares_a_thing(said, deed)
    # Cancelling an order does not show that a subscription was cancelled.
    things = verbs("outside", "words") - verbs("light")
    told, done = said.terms & things, deed.purpose.terms & things
    seen = deed.purpose.terms | content_terms(" ".join([deed.result, *deed.values]))
    return not (told and done) or bool(said.terms & seen)


def may_bring_about(said: Statement, deed: Deed) -> bool:
    """Whether a call may have done it on the way, as cancelling an order may refund it."""
    families = deed.purpose.families
    if (
        not families
        or not said.families
        or said.verb in deed.purpose.terms
        or is_of_its_kind(said, deed)
    ):
        return True
    is_to_user = said.clause.lower().split()[:1] == ["you"]
    if "send" in said.families and (is_to_user or said.terms & verbs("by_products", "words")):
        return True
    if said.verb in verbs("deliberate"):
        return said.verb in deed.result or deed.in_shell
    causes = (word_set("deeds", "brings", family) for family in said.families)
    return any(families & cause for cause in causes) or said.verb in deed.result


def does_the_opposite(said: Statement, deed: Deed) -> bool:
    """Whether a call is named for the reverse, as `turn_off` is of "turned on"."""
    told = {said.verb, *map(stem, words_in(said.clause.lower())[:4])}
    done = deed.purpose.terms | set(map(stem, deed.values))
    pairs = ({*map(stem, pair.split(":"))} for pair in word_set("deeds", "verbs", "opposites"))
    return any(
        len(pair & told) == len(pair & done) == 1 and not pair & told & done for pair in pairs
    )


def shares_a_thing(said: Statement, deed: Deed) -> bool:
    """Whether a statement names what a call is named after, or one of its arguments."""
    return bool(said.terms & deed.purpose.terms or values_named(said, deed))


def ids_in(said: Statement) -> list[str]:
    """The ids and addresses that a statement names, in lower case."""
    return _ID.findall(said.clause.lower())


def left_out(said: Statement, worked: Sequence[Deed]) -> str | None:
    """An id that a statement names, where the calls that worked were on others of its shape."""
    values = {value.lstrip("#") for deed in worked for value in deed.values}
    shapes = {_shape(value) for value in values if _ID.fullmatch(value)}
    for id in ids_in(said):
        records = (deed.source.content.source for deed in worked)
        if _shape(id) in shapes and not any(
            id in f"{r.text}{r.tool_call}".lower() for r in records
        ):
            return id
    return None


def _shape(id: str) -> str:
    return "@" if "@" in id else re.sub(r"[a-z0-9]", "x", id)
