"""What the user wants done, which is what a reply's "Done" means."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, filterfalse
from typing import NamedTuple

from grounding_core.checks.agent.actions.read import cue, listed
from grounding_core.evidence.authorship import Author
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.purpose import families_of, nouns_for_acts, verbs
from grounding_core.text.sentences import Sentence
from grounding_core.text.words import stem, stopwords

_WANTS_TO_KNOW = re.compile(
    r"\W*(?:(?:please|can you|could you|and|also|hi|hello)\W+)*"
    r"(?:wh(?:at|en|ere|o|y|ich)|how|is|are|was|were|did|does|has|have (?:i|we|you)|am|do (?:i|we)"
    r"|any|show|list|find|look|check|explain|describe|(?:tell|update|give) me|get .*latest)\b"
)
_GOES_ON_TO_ASK = re.compile(r"\b(?:and|then|if so|possible)\b")
# The first word of a clause that tells someone what to do, and the word after it.
_IMPERATIVE = re.compile(
    r"(?:^\W*|[,;:] |\b(?:please|and|then|just|also|help me|(?:can|could|would) (?:you|we|i)"
    r"|(?:i|'d) (?:want|need|like)(?: you)? to) )(?=([a-z-]+) ([\w$#€£/]+))"
)
_OWN_DOING = re.compile(r"\bi(?:'ve| have)? (?:just )?(?:[a-z]+ed|did|done|ran|(?:re)?set|paid)\b")
_HANDLE = re.compile(r"[#@]\w|[a-z]-?\d\d|\w\.[a-z]{2,4}\b")
_SENTENCES_READ = 200


class Request(NamedTuple):
    """What the user wants done.

    Attributes:
        typed: The content stems of all that the user wrote.
        words: The stems of all that was asked or agreed to, without "my order" and the past.
        orders: The verbs, known or not, with which the last message orders what takes a tool.
        is_open: Whether the last message leaves it to the agent to act.
        wishes: Whether it says what the user wants, in an order or not.
        is_users_doing: Whether it tells how the user followed the agent's instructions.
    """

    typed: frozenset[str]
    words: frozenset[str]
    orders: frozenset[str]
    is_open: bool
    wishes: bool
    is_users_doing: bool


def request_in(evidence: EvidenceIndex) -> Request:
    """The request that a conversation makes. Use it as a view."""
    messages = [source.content for source in evidence.written_by(Author.USER)]
    last = [s for each in messages[-1:] for s in each.sentences[:_SENTENCES_READ] if s.words]
    before = [s for each in evidence.earlier_answers[-1:] for s in each.content.sentences]
    said, before = " ".join(sentence.folded for sentence in last), before[-_SENTENCES_READ:]
    reports = _OWN_DOING.search(said) or cue("report").search(said)
    exchange = " ".join([*(sentence.folded for sentence in before), said])
    is_instructed = any(_orders(before, has_tools=False)) and not cue("go_ahead").search(exchange)
    is_users_doing = bool(reports) and is_instructed
    agrees = any(map(consults, before)) and cue("assent", "go_ahead").search(said)
    agreed = _asked(before if agrees and not is_users_doing else ())
    orders = {word for word in agreed if families_of([word])}
    orders.update(_orders(last, has_tools=bool(evidence.documents)))
    is_for_thought = any(_wants_to_know(s) or stem(s.words[0]) in verbs("mental") for s in last)
    is_open = bool(orders or (last and not is_for_thought))
    return Request(
        frozenset().union(*(each.terms for each in messages)),
        _asked(chain.from_iterable(each.sentences for each in messages)) | agreed,
        frozenset(orders),
        is_open,
        bool(orders or (is_open and cue("wish").search(said))),
        is_users_doing,
    )


def asks_for_an_act(evidence: EvidenceIndex) -> bool:
    """Whether the user asked for anything that takes a tool."""
    words = evidence.view(request_in).words
    return bool(families_of(words - nouns_for_acts() - verbs("writing")))


def consults(sentence: Sentence) -> bool:
    """Whether one of the agent's sentences asks the user to choose, to agree or to say more."""
    text = sentence.folded
    return bool("?" in text or cue("consults").search(text)) and not cue("courtesy").search(text)


def _asked(sentences: Iterable[Sentence]) -> frozenset[str]:
    return frozenset(
        stem(word)
        for sentence in filterfalse(_wants_to_know, sentences)
        for before, word in zip(["", *sentence.words], sentence.words, strict=False)
        if not _is_past(word) and before not in listed("owners")
    )


def _orders(sentences: Sequence[Sentence], *, has_tools: bool) -> Iterator[str]:
    """A verb that may as well be done in words counts only beside a thing that words cannot be."""
    idle = verbs("look") | verbs("mental") | verbs("shows") | verbs("writing") | verbs("unspecific")
    for sentence in filterfalse(_wants_to_know, sentences):
        things = (sentence.terms - verbs("textual")) & verbs("outside", "words")
        is_outside = things or _HANDLE.search(sentence.folded)
        for word, following in _IMPERATIVE.findall(sentence.folded):
            verb = stem(word)
            if verb in idle or word in stopwords() or cue("talk").match(f"{word} {following}"):
                continue
            is_known = families_of([verb]) and verb not in nouns_for_acts()
            has_object = following in listed("objects") or not following.isalpha()
            is_verb = has_object or is_known
            takes_tool = is_outside or (is_known and (has_tools or verb not in verbs("textual")))
            if is_verb and takes_tool and not _is_past(word):
                yield verb


def _is_past(word: str) -> bool:
    return word.endswith("ed") and not word.endswith("eed")


def _wants_to_know(sentence: Sentence) -> bool:
    text = sentence.folded
    return bool(_WANTS_TO_KNOW.match(text)) and not _GOES_ON_TO_ASK.search(text)
