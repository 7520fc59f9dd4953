"""Which calls a statement is about, and whether the user asked for what it tells of."""

from __future__ import annotations

import re
from collections.abc import Sequence

from grounding_core.checks.agent.actions.deeds import Deed
from grounding_core.checks.agent.actions.read import Statement
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.names import word_set
from grounding_core.evidence.tools.outcome import Outcome
from grounding_core.evidence.tools.purpose import families_of, verbs
from grounding_core.model import Role
from grounding_core.text.words import content_terms, stem

_ASKS_ABOUT = re.compile(
    r"\W*(?:what|when|where|who|why|which|how|is|are|was|were|did|does|has|have|am|do (?:i|we))\b"
)
_ID = re.compile(r"(?<![\w.$])(?=[\w-]*\d)(?=[\w-]*[a-z])[a-z0-9][\w-]{4,40}|[\w.+-]+@[\w.-]+\w")
NAMED, AKIN = 4, 2
_SEARCHED = 200_000


def closeness(statement: Statement, deed: Deed) -> int:
    """How well a call fits a statement: by its verb first, then by its nouns and arguments."""
    purpose, terms = deed.purpose, statement.terms
    is_light = statement.verb in verbs("light")
    by_verb = 0
    if not is_light and statement.verb in purpose.terms | set(map(stem, deed.values)):
        by_verb = NAMED
    elif statement.families & purpose.families:
        by_verb = AKIN
    shared = len(terms & purpose.terms - verbs("light"))
    named = sum(len(value) > 2 and _names(statement.clause, value) for value in deed.values)
    return by_verb + min(shared, 2) + min(named, 3)


def _names(clause: str, value: str) -> bool:
    return value in clause and bool(re.search(rf"(?<!\w){re.escape(value)}(?!\w)", clause))


def is_of_its_kind(statement: Statement, deed: Deed) -> bool:
    """Whether a call has the statement's verb, or one of its family."""
    return statement.verb in deed.purpose.terms or bool(statement.families & deed.purpose.families)


def may_bring_about(statement: Statement, deed: Deed) -> bool:
    """Whether a call may have done it on the way, as cancelling an order may refund it."""
    families = deed.purpose.families
    if not families or not statement.families or is_of_its_kind(statement, deed):
        return True
    causes = (word_set("deeds", "brings", family) for family in statement.families)
    return any(families & cause for cause in causes) or statement.verb in content_terms(deed.result)


def left_out(statement: Statement, deeds: Sequence[Deed]) -> str | None:
    """An id that the statement names, where the calls that worked were on others of its shape."""
    worked = [deed for deed in deeds if deed.outcome is not Outcome.FAILED]
    shapes = {
        _shape(value)
        for deed in worked
        for value in deed.values
        if _ID.fullmatch(value.lstrip("#"))
    }
    for id in _ID.findall(statement.clause):
        if _shape(id) in shapes and not any(
            id in deed.source.content.source.text.lower()
            or id in str(deed.source.content.source.tool_call).lower()
            or id in deed.values
            for deed in worked
        ):
            return str(id)
    return None


def _shape(id: str) -> str:
    return "@" if "@" in id else re.sub(r"[a-z0-9]", "x", id.lstrip("#"))


def requests(evidence: EvidenceIndex) -> frozenset[str]:
    """The stems of the user's sentences, but for questions of fact and what is past. A view."""
    return frozenset(
        stem(word)
        for source in evidence.background
        if source.content.source.role is Role.USER
        for sentence in source.content.sentences
        if not _ASKS_ABOUT.match(sentence.folded) or "possible" in sentence.words
        for word in sentence.words
        if not word.endswith("ed")
    )


def was_asked_for(statement: Statement, evidence: EvidenceIndex) -> bool:
    """Whether the user asked for an act of the statement's kind."""
    asked = evidence.view(requests)
    if statement.verb in ("done", "set") and not statement.clause.strip(" .!"):
        return bool(families_of(asked - verbs("also_nouns")))
    is_light = statement.verb in verbs("light")
    return (statement.verb in asked and not is_light) or bool(
        statement.families & families_of(asked)
    )


def is_shown(statement: Statement, evidence: EvidenceIndex, deeds: Sequence[Deed]) -> bool:
    """Whether a look-up, a document or the user tells of the state that the statement reports."""
    acted = {deed.source for deed in deeds}
    ids = _ID.findall(statement.clause)
    verb = re.escape(statement.verb[: max(len(statement.verb) - 1, 3)])
    past = rf"(?:{verb}\w{{0,4}}(?:ed|en)|{re.escape(statement.said)})"
    as_field = re.compile(
        rf"""[:=|,] ?["']?(?:\w+[ _])?{past}["']?\s*(?:[,}}|\n]|$)|{past}(?:_at|_on)?["']?: ?["']?(?:true|\d)"""
    )
    for source in evidence.documents:
        text = source.content.folded[:_SEARCHED]
        if (
            source not in acted
            and (not ids or any(id in text for id in ids))
            and as_field.search(text)
        ):
            return True
    terms = statement.terms
    told = re.compile(rf"\b{past}\b")
    return any(
        told.search(sentence.folded) and 2 * len(terms & sentence.terms) >= min(len(terms), 6)
        for source in evidence.supporting
        if source not in acted and source.content.source.role is not Role.INSTRUCTIONS
        for term in {stem(statement.said), statement.verb}
        for sentence in source.content.sentences_by_term.get(term, ())[:200]
    )
