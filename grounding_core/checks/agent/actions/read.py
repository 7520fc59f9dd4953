"""Finds the statements that something was done, and the errors that an answer quotes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from grounding_core.evidence.tools.names import word_set
from grounding_core.evidence.tools.purpose import families_of, verbs
from grounding_core.text.answer import Answer
from grounding_core.text.lexicon import any_of
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span, SpanSet
from grounding_core.text.stance import Stance
from grounding_core.text.words import fold, stem, terms_of, words_in

_CLAUSE_END = re.compile(r"[;:] | - |, (?=but|so|and|which|because)|\b(?:but|so|because)\b")
_OBJECT = re.compile(r" (?:the|an?|your) [a-z]+(?![\w./-]\w)\b")
_BY_ANOTHER = re.compile(r" by (?![$€£\d]|email|text|sms|mail)")
_OTHERS_WORDS = re.compile(
    r'"[^"\n]{12,600}"|^ {0,3}>.*|(?:\Asubject:|(?<=\n)(?:dear|hi|hello|hey)\b[^\n]{0,30},$)(?s:.*)',
    re.MULTILINE,
)
_QUOTED_ERROR = re.compile(
    r"\b(?:(?:failed|crashed|exited|rejected|responded) with|returned|threw|raised|reported|gave|"
    r"i (?:got|received|hit|encountered))(?: [a-z]+){0,3}? (?:error|exception)(?: message| saying)?"
    r"""[:, ]{1,3}["`']([^"`\n]{8,300}?)["`'](?!\w)"""
    r"""|\b(?:failed with|(?:error|error message) was):? ["`]([^"`\n]{8,300})["`]"""
)
_REACH = 200


class Voice(IntEnum):
    """How plainly a statement tells of the agent's own act, and not of how things stand."""

    STATE = 0  # "was sent", "is booked"
    NEWS = 1  # "has been sent", "Sent it."
    SUCCESS = 2  # "was sent successfully", "is now off"
    OWN = 3  # "I sent"


class Statement(NamedTuple):
    """That something was done.

    Attributes:
        said: The verb as it is written.
        verb: Its stem.
        families: Those of the verb or, if that is as empty as "processed", of its nouns.
        clause: The folded words that it is about, its subject or its object among them.
    """

    start: int
    end: int
    said: str
    verb: str
    families: frozenset[str]
    voice: Voice
    clause: str

    @property
    def terms(self) -> frozenset[str]:
        """The stems of the clause's content words."""
        return terms_of(words_in(self.clause))


def read_statements(answer: Answer) -> Iterator[Statement]:
    """The statements that something was done: no plans, offers, conditions or denials."""
    for sentence in answer.sentences:
        taken = 0
        speaks_for_itself = None
        for found in _forms().finditer(sentence.folded):
            form = str(found.lastgroup)
            start, end = sentence.start + found.start(), sentence.start + found.end()
            if form == "joined" and speaks_for_itself is None:
                continue
            if not is_report(answer, Span(start, end)):
                speaks_for_itself = None
                continue
            voice = speaks_for_itself if form == "joined" else _VOICES[form]
            speaks_for_itself = voice
            if voice is not None and (statement := _statement(sentence, found, voice, taken)):
                yield statement
            taken = found.end() if form != "joined" else taken


def is_report(answer: Answer, span: Span) -> bool:
    """Whether some words are the answer's own report, and no goal, condition or denial."""
    sentence = answer.sentence_at(span.start)
    if sentence is None or answer.stance_at(span.start) in (Stance.INTENT, Stance.QUESTION):
        return False
    before = answer.folded[max(sentence.start, span.start - _REACH) : span.start + 4]
    before = _CLAUSE_END.split(before)[-1][:-4]
    if not re.match(r"\W*(?:if|once|when|until|unless|according)\b", before):
        before = before.rpartition(", ")[2]
    return _words("not_reported").isdisjoint(words_in(before)) and not answer.view(
        _others_words
    ).overlaps(span.start, span.end)


def quoted_errors(answer: Answer) -> Iterator[Span]:
    """The words that the answer gives as a tool's error."""
    if "error" in answer.folded or "failed" in answer.folded or "exception" in answer.folded:
        for found in _QUOTED_ERROR.finditer(fold(answer.text)):
            if is_report(answer, Span(found.start(), found.start() + 1)):
                yield Span(*found.span(found.lastindex or 0))


def _statement(
    sentence: Sentence, found: re.Match[str], voice: Voice, taken: int
) -> Statement | None:
    folded, said = sentence.folded, words_in(found[0])
    start, end = found.span()
    start += len(found[0]) - len(re.sub(r"^(?:\W|and |then )+", "", found[0]))
    word = next((w for w in reversed(said) if w not in _words("adverbs")), "")
    verb = stem(_irregular().get(word, word))
    after = _CLAUSE_END.split(fold(sentence.text[end : end + _REACH]))[0]
    before = _CLAUSE_END.split(fold(sentence.text[max(start - _REACH, 0) : start]))[-1]
    if (verb in verbs("look") and not re.match(r" (?:you )?in\b(?! )", after)) or re.match(
        r" (?:no|nothing)\b", after
    ):
        return None
    if voice is not Voice.OWN:
        if _BY_ANOTHER.match(after) or not _words("described").isdisjoint(
            words_in(before.rpartition(",")[2])
        ):
            return None
        if "already" in said or "already" in after:
            return None
        if "now" in said or "successfully" in f"{found[0]}{after[:14]}":
            voice = Voice.SUCCESS
    if joined := _forms().search(after):
        after = after[: joined.start()] if joined.start() else after
    clause = after if voice is Voice.OWN else before + after
    families = families_of([verb])
    if word in _words("states"):
        verb, families = stem(word), frozenset({"release" if word == "live" else "switch"})
    elif verb in verbs("light") or found.lastgroup == "worked":
        head = words_in(after)[:5] if voice is Voice.OWN or not before.strip() else words_in(before)
        families |= families_of(map(stem, head))
    elif word == "set" and after.startswith(" up"):
        families |= {"create", "book"}
    if thing := _OBJECT.match(folded, end):
        end = thing.end()
    return Statement(
        sentence.start + start, sentence.start + end, word, verb, families, voice, clause
    )


_VOICES = {
    "own": Voice.OWN,
    "news": Voice.NEWS,
    "now": Voice.SUCCESS,
    "state": Voice.STATE,
    "worked": Voice.NEWS,
    "headline": Voice.NEWS,
}


@cache
def _forms() -> re.Pattern[str]:
    adverbs = rf"(?:{any_of(_words('adverbs'))} ){{0,3}}"
    done = rf"(?:[a-z]{{2,20}}ed|{any_of(_irregular())})"
    forms = {
        "own": rf"\b(?:i|we)(?:'ve| have)? {adverbs}(?:(?:gone|went) ahead and )?{done}"
        rf"|\bi(?: was able|(?:'ve| have)? managed) to {adverbs}[a-z]+",
        "news": rf"(?:\bhas|\bhave|'s|'ve) {adverbs}been {adverbs}{done}",
        "worked": rf"\b(?:went through|(?:has|have) gone (?:through|out)|succeeded|"
        rf"(?:is|was|were|are) {adverbs}(?:successful|complete)|"
        r"(?:builds|compiles)(?= (?:success|clean|fine|without|now|again)|\.?$))",
        "now": rf"(?:\bis|\bare|'s|'re) now (?:{done}|{any_of(_words('states'))}(?! (?:the|an?|your)\b))",
        "state": rf"(?:\bwas|\bwere|\bis|\bare|'re) {adverbs}{done}",
        "headline": rf"(?:^\W*|(?<=done)\W+){adverbs}{done}(?= (?:the|an?|your|it|to|you)\b|[.!]|$| [^:]*[.!]$)"
        rf"|^\W*(?:done|all set)(?=[.!,:]| -|$)|{done}(?= successfully)|^\W*(?:[a-z]+ ){{1,2}}{done}(?=[^\w:]*$|!)",
        "joined": rf"(?:,| and|, and| then) {adverbs}{done}",
    }
    return re.compile("|".join(rf"(?P<{name}>(?:{form})\b(?!-))" for name, form in forms.items()))


def _others_words(answer: Answer) -> SpanSet:
    """Quotations, and a letter that the answer drafts."""
    return SpanSet([Span(*found.span()) for found in _OTHERS_WORDS.finditer(fold(answer.text))])


def _words(group: str) -> frozenset[str]:
    return word_set("deeds", "words", group)


@cache
def _irregular() -> dict[str, str]:
    return dict(pair.split(":") for pair in word_set("deeds", "verbs", "irregular"))
