"""Finds the statements that something was done, and the errors that an answer quotes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from grounding_core.evidence.tools.names import word_set
from grounding_core.evidence.tools.purpose import families_of, nouns_for_acts, verbs
from grounding_core.text.answer import Answer
from grounding_core.text.lexicon import any_of, lexicon
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span, SpanSet
from grounding_core.text.stance import Stance
from grounding_core.text.words import content_terms, fold, stem, words_in

_CLAUSE_END = re.compile(r"[;:] | - |, (?=but|so|and|which|because)|\b(?:but|so|because)\b")
_NEW_SUBJECT = re.compile(r"(?<=ed) and (?=(?:the|an?|your) )")
_OBJECT = re.compile(r" (?:the|an?|your) [a-z]+(?![\w./-]\w)\b")
_JOINT = re.compile(r"^(?:\W|and |then )+")
_ANY_ONE = re.compile(r"\W*(?:an?|each|every|any)\b")
_MONTH = re.compile(r"\bmay \d|\d\w* may\b")
_OPENS_WITH_CONDITION = re.compile(r"\W*(?:if|once|when|until|unless|according)\b")
# A relative clause, or "that" as the subject, says nothing of how the main verb is meant.
_ASIDE = re.compile(r"\b(?:that|which) you (?:no longer )?[a-z]+ ?$|^\W*that ?$")
_NOT_AN_ACT = re.compile(
    r"\w+ (?:no|nothing|sure|that|them by|together|aside)\b"
    r"|(?:started (?:with|by|from)|moved on|added (?:\w+ )?up|ran (?:into|across)|turned out)\b"
    r"|(?:opened|downloaded) (?:\w+ ){1,2}(?:(?:web)?(?:page|site)|article|link|url)\b"
    r"|now available|held off|logged in"
)
# Another's act, or one from before the conversation.
_OF_THE_PAST = re.compile(
    r"\b(?:already|ago|times|twice|yesterday|earlier|recently|last (?:week|month|year|night))\b"
    r"|^ by (?![$€£\d]|email|text|mail)"
)
_OTHERS_WORDS = re.compile(
    r'"[^"\n]{12,600}"|^ {0,3}>.*'
    r"|(?:\Asubject:|(?<=\n)(?:dear|hi|hello|hey)\b[^\n]{0,30},$)(?s:.*)",
    re.MULTILINE,
)
_QUOTED_ERROR = re.compile(
    r"\b(?:(?:failed|crashed|exited|rejected|responded) with|returned|threw|raised|reported|gave|"
    r"i (?:got|received|hit|encountered))(?: [a-z]+){0,3}? (?:error|exception)(?: message| saying)?"
    r"""[:, ]{1,3}["`']([^"`\n]{8,300}?)["`'](?!\w)"""
    r"""|\b(?:failed with|(?:error|error message) was):? ["`]([^"`\n]{8,300})["`]"""
)
_REACH = 200
_OPENING_CHARS = 1_000


class Voice(IntEnum):
    """How plainly a statement tells of the agent's own act, and not of how things stand."""

    HINT = 0  # "Here is your chart"
    STATE = 1  # "was sent", "is booked", "now has"
    NEWS = 2  # "has been sent", "Sent it.", "is now off"
    SUCCESS = 3  # "was sent successfully"
    OWN = 4  # "I sent"


class Statement(NamedTuple):
    """That something was done.

    Attributes:
        said: The verb as it is written.
        verb: Its stem.
        families: Those of the verb or, if that is as empty as "processed", of its nouns.
        clause: What it is about, as written: its object and, in the passive, its subject.
        terms: The stems of the clause's content words.
    """

    start: int
    end: int
    said: str
    verb: str
    families: frozenset[str]
    voice: Voice
    clause: str
    terms: frozenset[str]

    @property
    def is_vague(self) -> bool:
        """Whether it names no act, as "Done" and "it is ready", and so means the one asked for."""
        return not self.families and (not self.verb or self.verb in verbs("light"))


_VOICES = {
    "own": Voice.OWN,
    "hint": Voice.HINT,
    **dict.fromkeys(("state", "result", "caption"), Voice.STATE),
    **dict.fromkeys(("news", "now", "worked", "headline"), Voice.NEWS),
}


def may_tell_of_an_act(sentence: Sentence) -> bool:
    """Whether a sentence has the form of a statement that something was done, or of an error."""
    return bool(_forms().search(sentence.folded) or _QUOTED_ERROR.search(fold(sentence.text)))


def read_statements(answer: Answer) -> Iterator[Statement]:
    """The statements that something was done: no plans, offers, conditions or denials."""
    for sentence in answer.sentences:
        voice = None
        for found in _forms().finditer(sentence.folded):
            span = Span(sentence.start + found.start(), sentence.start + found.end())
            # The second verb of "I found and deleted it" has the voice of the first.
            voice = _VOICES.get(str(found.lastgroup), voice)
            # Further down, "Items returned: 2" is a label.
            is_label = sentence.start and (
                found.lastgroup == "caption"
                or (found.lastgroup == "headline" and sentence.folded.startswith(":", found.end()))
            )
            is_late = found.lastgroup in ("result", "hint") and span.start > _OPENING_CHARS
            if voice is None or is_label or is_late or not is_report(answer, span):
                voice = None
            elif statement := _statement(sentence, found, voice):
                yield statement


def is_report(answer: Answer, span: Span) -> bool:
    """Whether some words are the answer's own report, and no goal, condition or denial."""
    sentence = answer.sentence_at(span.start)
    if sentence is None or answer.stance_at(span.start) in (Stance.INTENT, Stance.QUESTION):
        return False
    # The words' own opening may be what ends the clause before them.
    before = answer.folded[max(sentence.start, span.start - _REACH) : span.start + 5]
    before = _MONTH.sub("", _CLAUSE_END.split(before)[-1][:-5])
    if not _OPENS_WITH_CONDITION.match(before):
        before = _ASIDE.sub("", before.rpartition(", ")[2])
    is_quoted = answer.view(others_words).overlaps(span.start, span.end)
    return not is_quoted and listed("not_reported").isdisjoint(words_in(before))


def quoted_errors(answer: Answer) -> Iterator[Span]:
    """The words that the answer gives as a tool's error."""
    if "error" in answer.folded or "failed" in answer.folded or "exception" in answer.folded:
        for found in _QUOTED_ERROR.finditer(fold(answer.text)):
            if is_report(answer, Span(found.start(), found.start() + 1)):
                yield Span(*found.span(found.lastindex or 0))


def _statement(sentence: Sentence, found: re.Match[str], voice: Voice) -> Statement | None:
    words, (start, end) = words_in(found[0]), found.span()
    word = words[-1]
    is_idiom = found.lastgroup in ("worked", "result", "hint")
    before = _CLAUSE_END.split(sentence.text[max(start - _REACH, 0) : start])[-1]
    before = _NEW_SUBJECT.split(before)[-1]
    after = _CLAUSE_END.split(sentence.text[end : end + _REACH])[0]
    following = _forms().search(sentence.folded, end, end + len(after))
    if following and following.start() > end and following.lastgroup != "result":
        after = after[: following.start() - end]
    if _NOT_AN_ACT.match(word + after):
        return None
    if voice is not Voice.OWN:
        subject = _ASIDE.sub("", fold(before.rpartition(",")[2]))
        is_described = listed("described") & {*words_in(subject), *words}
        is_rule = words[0] in ("is", "are") and "now" not in words and _ANY_ONE.match(fold(before))
        if is_described or is_rule or _OF_THE_PAST.search(after):
            return None
        if "successful" in found[0] + after:
            voice = Voice.SUCCESS
    verb = "" if is_idiom else stem(_irregular().get(word, word))
    families = families_of([verb]) or families_of([re.sub(r"^(?:re|un|de)(?=.{4})", "", verb)])
    if not is_idiom and (phrasal := _phrasal().match(fold(word + after))):
        families = frozenset(str(phrasal.lastgroup).split("_"))
    elif verb in verbs("look") | verbs("mental") | nouns_for_acts():
        return None
    elif verb in verbs("light") or found.lastgroup == "worked":
        is_active = voice is Voice.OWN or not before.strip()
        named = (
            words_in(fold(after))[:5]
            if is_active and after.strip(".!")
            else words_in(fold(before)) + words[:-1]
        )
        families |= families_of(map(stem, named))
        if not families and verbs("thoughts", "words") & {*map(stem, named)}:
            return None
    if verb == "run" and (not families or "`" in after):  # which the command check reads
        return None
    is_present = found.lastgroup == "state" and words[0] not in ("was", "were")
    if is_present and families and families <= {"create", "pay", "send"}:
        voice = min(voice, Voice.HINT)  # "it is imported from"
    clause = after if voice is Voice.OWN else " ".join([before, *words[:-1], after])
    terms = content_terms(clause) - verbs("adverbs", "words")
    start = end - len(_JOINT.sub("", found[0]))
    end = thing.end() if (thing := _OBJECT.match(sentence.folded, end)) else end
    span = sentence.start + start, sentence.start + end
    return Statement(*span, word, verb, families, voice, clause, terms)


@cache
def _forms() -> re.Pattern[str]:
    adverb = rf"{any_of(listed('adverbs'))}|(?!{any_of(listed('not_now'))})[a-z]{{3,15}}ly"
    adverbs = rf"(?:(?:{adverb}) ){{0,3}}"
    done = rf"(?:(?:[a-z]{{2,12}}-)?[a-z]{{2,20}}(?<!e)ed|{any_of(_irregular())})"
    noun = r"(?:(?!is |was |not |no |i |we |you )[a-z]+ )"
    state = rf"{any_of(listed('states'))}(?! (?:the|an?|your|its|hold)\b)"
    be = rf"(?:\bis|\bare|\bwas|\bwere|(?<!here)(?<!let)'s|'re) {adverbs}"
    forms = {
        "own": rf"\b(?:i|we)(?:'ve| have)? {adverbs}(?:(?:gone|went) ahead and )?{done}"
        rf"|\bi(?: was able|(?:'ve| have)? managed) to {adverbs}[a-z]+",
        "news": rf"(?:\bhas|\bhave|'s|'ve) {adverbs}been {adverbs}{done}",
        "worked": r"\b(?:(?:went|ha(?:s|ve) gone) (?:through|out)|succeeded|worked(?=!))"
        rf"|{be}(?:successful|complete|done|taken care of)"
        r"|^\W*(?:all )?(?:done|all set|taken care of)(?=[.!,:]| -|$)",
        "now": rf"(?:\bis|\bare|'s|'re) (?:now (?:{done}|{state})|{state}(?= (?:now|again)\b)|live)"
        r"|\b(?:builds|compiles)(?= (?:success|clean|fine|without|now|again)|\.?$)",
        "result": rf"{be}(?:all set|ready(?! to| for)|on (?:its|their) way|in(?=[.!]| \(| and ))"
        r"|(?<=[\w*`] )(?<!right )(?<!for )(?<!by )(?<!of )(?<!until )now(?! that)",
        "state": rf"{be}{done}",
        "headline": rf"(?:^\W*|(?<=done)\W+){adverbs}(?!given|got){done}"
        r"(?! (?:for|in|on|at|by|with|from) )(?=$|[.!]| (?:the|an?|your|it|them)\b"
        r"| [^:]*[.!]\W*$| [^:]+ to [^:]+$)"
        rf"|\b{done}(?= successfully)"
        rf"|^\W*{noun}{{1,2}}{done}(?=[^\w:]*$|: \w)",
        "caption": rf"^\W*{noun}?{done}(?= (?:for|in|on|at|to) )",
        "hint": r"\bhere(?:'s| is) (?:your|the new)|\bwent to|\bis waiting in|^\W*(?:got it|sure)",
        "joined": rf"(?:,| and|, and| then) {adverbs}{done}",
    }
    return re.compile("|".join(rf"(?P<{name}>(?:{form})\b(?!-))" for name, form in forms.items()))


@cache
def _phrasal() -> re.Pattern[str]:
    """Verbs that take their family from a later word, as "checked you in" does."""
    groups = lexicon("deeds")["phrasal"].items()
    return re.compile("|".join(rf"(?P<{families}>{pattern})\b" for families, pattern in groups))


def others_words(answer: Answer) -> SpanSet:
    """Quotations, and a letter that the answer drafts."""
    return SpanSet([Span(*found.span()) for found in _OTHERS_WORDS.finditer(fold(answer.text))])


@cache
def cue(*groups: str) -> re.Pattern[str]:
    """The pattern for some lists of phrases, to be matched against folded text."""
    phrases = [phrase for group in groups for phrase in lexicon("deeds")["phrases"][group]]
    return re.compile(rf"(?<![\w']){any_of(phrases)}(?![\w'])")


def listed(group: str) -> frozenset[str]:
    """A list of words, as they are written."""
    return word_set("deeds", "words", group)


@cache
def _irregular() -> dict[str, str]:
    return dict(pair.split(":") for pair in word_set("deeds", "verbs", "irregular"))
