"""Tells a report of the agent's own act from one of how things stand, or of the answer's text."""

from __future__ import annotations

import re
from collections.abc import Sequence

from grounding_core.checks.agent.actions.deeds import Deed
from grounding_core.checks.agent.actions.matching import ids_in
from grounding_core.checks.agent.actions.read import Statement
from grounding_core.evidence.authorship import Author
from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.names import word_set
from grounding_core.evidence.tools.purpose import families_of, nouns_for_acts, verbs
from grounding_core.text.sentences import Sentence
from grounding_core.text.words import content_terms, fold, stem, words_in

_WANTS_TO_KNOW = re.compile(
    r"\W*(?:(?:please|can you|could you|and|also|hi|hello)\W+)*"
    r"(?:wh(?:at|en|ere|o|y|ich)|how|is|are|was|were|did|does|has|have|am|do (?:i|we)|any|show|list"
    r"|find|look|summari[sz]e|explain|describe|(?:tell|update|give) me)\b"
)
_GOES_ON_TO_ASK = re.compile(r"\b(?:and|then|if so|possible)\b")
_NEXT_RECORD = re.compile(r"\},\s*\{|\n- |\n\n")
_KEY = re.compile(r"""(?<!\w)(\w+)["']?:""")
_FILE_NAME = re.compile(r"\w\.[a-z]{2,4}\b")
_LOOK_UPS_COMPARED = 50
_LONGEST_REQUEST = 8
_SEARCHED = 50_000


def _requests(evidence: EvidenceIndex) -> frozenset[str]:
    """The stems of what the user asked to have done, without "my order" and the past. A view."""
    owners = word_set("deeds", "words", "owners")
    return frozenset(
        stem(word)
        for source in evidence.written_by(Author.USER)
        for sentence in source.content.sentences
        if not _wants_to_know(sentence)
        for before, word in zip(["", *sentence.words], sentence.words, strict=False)
        if not word.endswith("ed") and before not in owners
    )


def asks_for_an_act(evidence: EvidenceIndex) -> bool:
    """Whether the user asked for anything that takes a tool."""
    return bool(families_of(evidence.view(_requests) - nouns_for_acts() - verbs("writing")))


def was_asked_for(said: Statement, evidence: EvidenceIndex) -> bool:
    """Whether the user asked for an act of the statement's kind."""
    asked = evidence.view(_requests)
    if said.said == "done" or (said.said == "set" and said.terms <= {"all"}):
        return bool(families_of(asked - verbs("also_nouns") - verbs("textual") - nouns_for_acts()))
    has_verb = said.verb in asked and said.verb not in verbs("light")
    return has_verb or bool(said.families & families_of(asked - nouns_for_acts()))


def wants_something_done(evidence: EvidenceIndex) -> bool:
    """Whether the user's last message asks for no facts, and so is a request. Use it as a view."""
    last = [s for source in evidence.written_by(Author.USER)[-1:] for s in source.content.sentences]
    return 0 < len(last) <= _LONGEST_REQUEST and not any(map(_wants_to_know, last))


def _wants_to_know(sentence: Sentence) -> bool:
    return bool(_WANTS_TO_KNOW.match(sentence.folded)) and not _GOES_ON_TO_ASK.search(
        sentence.folded
    )


def is_shown(said: Statement, evidence: EvidenceIndex, deeds: Sequence[Deed]) -> bool:
    """Whether a look-up, a document or the user tells of the state that a statement reports."""
    acted = {deed.source for deed in deeds}
    past = rf"(?:{re.escape(said.verb[: max(len(said.verb) - 1, 3)])}\w{{0,4}}e[dn]|{said.said})"
    if said.verb in verbs("light") or said.said in (
        "through",
        "succeeded",
        "successful",
        "complete",
    ):
        past = rf"(?:{past}|succe\w+|complete\w*|confirmed|done|paid|refunded|settled|requested)"
    as_field = re.compile(
        rf"""[:=|,] ?["']?(?:\w+[ _])?{past}["']? *(?:[,}}|\n]|$)"""
        rf"""|{past}(?:_?at|_on)?["']?: ?["']?(?:true|\d)"""
    )
    told = re.compile(rf"\b{past}\b")
    told_by_user = re.compile(rf"\b(?:i|ve|have|was|were|been|is|are|already|just) {past}\b")
    if any(told_by_user.search(s.content.folded) for s in evidence.written_by(Author.USER)):
        return True
    # One record's state says nothing of the next one's, so only the likeliest ones count.
    subject, typed = ids_in(said) or said.terms, evidence.view(typed_terms)
    records = [
        (sum(term in record for term in subject), record)
        for source in evidence.documents[-_LOOK_UPS_COMPARED:]
        if source not in acted
        for record in source.content.view(_records)
    ]
    best = max([bool(ids_in(said)), *(overlap for overlap, _ in records)])
    likely = [record for overlap, record in records if overlap == best][-_LOOK_UPS_COMPARED:]
    if 2 * best >= min(len(subject), 6) and any(told.search(as_field.sub("", r)) for r in likely):
        return True
    meant = [len(typed & content_terms(as_field.sub("", record))) for record in likely]
    most = max(meant, default=0)
    return any(n == most and as_field.search(r) for n, r in zip(meant, likely, strict=True))


def _records(content: Content) -> list[str]:
    return _NEXT_RECORD.split(content.folded[:_SEARCHED])


def relays_look_up(said: Statement, evidence: EvidenceIndex) -> bool:
    """Whether much of a statement is news from the sources, and not what the user spoke of."""
    if said.clause.lower().split()[:1] in (["your"], ["to"]):
        return False
    new = said.terms - evidence.view(typed_terms)
    texts = [source.content.folded[:_SEARCHED] for source in evidence.documents]
    learnt = sum(any(term in text for text in texts) for term in new)
    return 2 * learnt >= len(said.terms) > 0


def typed_terms(evidence: EvidenceIndex) -> frozenset[str]:
    """The content stems of all that the user wrote. Use it as a view."""
    typed = evidence.written_by(Author.USER)
    return frozenset().union(*(source.content.terms for source in typed))


def is_about_own_text(said: Statement, evidence: EvidenceIndex, calls: Sequence[Deed]) -> bool:
    """Whether the answer may itself be what was made or changed: "I've added an example"."""
    is_itinerary = said.said == "scheduled" and evidence.view(typed_terms) & {"plan", "itinerari"}
    if said.families and said.verb not in verbs("textual") and not is_itinerary:
        return False
    if said.terms & verbs("outside", "words"):
        return False
    words = words_in(fold(said.clause))
    if verbs("own_text", "words") & {*map(stem, words[:5])} or {"below", "above"} & {*words}:
        return True
    points_back = words[:1] in (["it"], ["them"], ["your"])
    terms = said.terms | evidence.view(typed_terms) if points_back else said.terms
    # What the tools are named after, or have fields for, is outside the answer.
    is_outside = terms & verbs("outside", "words") or any(
        terms & deed.purpose.terms or terms & content_terms(" ".join(_KEY.findall(deed.result)))
        for deed in calls[-_LOOK_UPS_COMPARED:]
    )
    is_named = calls and (ids_in(said) or _FILE_NAME.search(said.clause))
    return bool(said.families) and not (is_outside or is_named or "successfully" in words)
