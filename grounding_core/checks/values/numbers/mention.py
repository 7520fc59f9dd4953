"""A number of the answer, with what the words around it say of it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import Enum, IntEnum
from functools import cache

from grounding_core.checks.values.quantities import Quantity
from grounding_core.checks.values.units import unit_named
from grounding_core.checks.values.value_in_context import Wording
from grounding_core.evidence.subjects import Terms, label_terms, light_terms
from grounding_core.text.cues import cue, pooled
from grounding_core.text.lexicon import languages_of, lexicon
from grounding_core.text.spans import Span
from grounding_core.text.views import lazy
from grounding_core.text.words import fold, stem, stopwords, terms_of, words_in

LARGEST_COUNT = 12

_NEXT_WORD = re.compile(r"[ -]{1,3}([^\W\d_]++)")
LIST_LINE = re.compile(r"\s*+(?:[-*+•|]|\d{1,3}[.)] |$)")
_JOINS_CLAUSES = re.compile(r", (?:and |but |though |(?=which ))|; ")
_INTRODUCES = re.compile(r"\b(?:an? (?:[a-z-]++ ){0,2}(?:of )?|within |every |up to )$")
_ASKED_IN = re.compile(r"\b(?:in|into|to) ([^\s?,.]++)")
_NEAR = 120
_LIST_REACH = 600
_WORDS_AFTER = 4
_WORDS_ANNOUNCING = 12
_OPENING = 40
_LONGEST_PREAMBLE = 200


class Operation(Enum):
    """A kind of calculation, by the name of its word list."""

    CHANGE = "change"
    SUM = "sum"
    MEAN = "mean"
    RATIO = "ratio"
    PRODUCT = "product"


Operations = frozenset[Operation]


class Reach(IntEnum):
    """Whether some calculation over fitting operands gives a number."""

    NO = 0
    PERHAPS_BY_CHANCE = 1
    HARDLY_BY_CHANCE = 2


@cache
def _announcing(table: str) -> dict[str, Operation]:
    return {
        stem(word): Operation(name)
        for language in languages_of("figures")
        for name, words in lexicon("figures", language).get(table, {}).items()
        for word in words.split()
    }


def announced_in(folded: str, *, surely: bool = False) -> Operations:
    """The calculations that a text speaks of. `surely` leaves out everyday words such as "up"."""
    stems = set(map(stem, words_in(folded)))
    tables = map(_announcing, ("calculations",) if surely else ("calculations", "hints"))
    return frozenset(table[term] for table in tables for term in stems & table.keys())


def noun_after(folded: str, quantity: Quantity) -> str:
    """The stem of what a bare number counts: "seat" for "35 seats". Empty if there is none."""
    word = _NEXT_WORD.match(folded, quantity.end)
    return stem(word[1]) if word and word[1] not in stopwords() and not quantity.unit else ""


def content_of(terms: Terms) -> Terms:
    """The stems that can name a subject: no figures, and no words such as "amount"."""
    return frozenset(term for term in terms if not term[0].isdigit()) - light_terms()


@dataclass(eq=False)
class Mention(Wording[Quantity]):
    """A stated number. The resolver notes on it what the softeners go by.

    Attributes:
        may_be_result: Words say that it is calculated, and the turn has figures for that.
    """

    reach: Reach = Reach.NO
    may_be_result: bool = False

    @property
    def start(self) -> int:
        """Where the number starts."""
        return self.value.start

    @property
    def end(self) -> int:
        """Where it ends."""
        return self.value.end

    @property
    def is_small_count(self) -> bool:
        """Whether a reader could have come to it by counting."""
        number = self.value
        return not number.unit and number.value <= LARGEST_COUNT and number.step == 1

    @lazy
    def said(self) -> str:
        """Its sentence, folded, and in a table its column's heading."""
        header = f" {fold(self.cell[0].header(self.cell[1]))}" if self.cell else ""
        return self.answer.folded[slice(*self.sentence)] + header

    @lazy
    def lead_in(self) -> str:
        """The line that introduces its list or table; empty outside one."""
        start = self.sentence.start
        *earlier, own = self.answer.text[max(start - _LIST_REACH, 0) : start + 1].split("\n")
        if not LIST_LINE.match(own):
            return ""
        return fold(next((line for line in reversed(earlier) if not LIST_LINE.match(line)), ""))

    @lazy
    def passage(self) -> Span:
        """Its sentence or, in a list or a table, the lines around it."""
        text, (start, end) = self.answer.text, self.sentence
        if not LIST_LINE.match(text, text.rfind("\n", max(start - _LIST_REACH, 0), start + 1) + 1):
            return self.sentence
        earliest, after = max(start - _LIST_REACH, 0), text.find("\n\n", end, end + _LIST_REACH)
        return Span(
            max(text.rfind("\n\n", earliest, start), earliest),
            after if after > 0 else end + _LIST_REACH,
        )

    @lazy
    def words_near(self) -> Terms:
        """The stems that may name its subject, within a few words on either side."""
        start, end = (
            max(self.sentence.start, self.start - _NEAR),
            min(self.sentence.end, self.end + _NEAR),
        )
        folded = self.answer.folded
        return content_of(
            terms_of(words_in(f"{folded[start : self.start]} {folded[self.end : end]}"))
        )

    @lazy
    def subject(self) -> Terms:
        """The stems of its sentence and of the question."""
        return self.sentence_terms | label_terms(self.question)

    @lazy
    def own_words(self) -> str:
        """The words that lead up to it in its clause, the few after it, and a cell's labels."""
        folded, clause = self.answer.folded, self.clause
        lead = _JOINS_CLAUSES.split(folded[slice(*clause.before)])[-1]
        after = folded[slice(*clause.after)].partition(",")[0].split()[:_WORDS_AFTER]
        labels = (self.cell[0].label, self.cell[0].header(self.cell[1])) if self.cell else ()
        return " ".join([lead, *after, *map(fold, labels)])

    @lazy
    def is_announced(self) -> bool:
        """Whether a word close to it, or one that the question shares, names a calculation."""
        near = " ".join(self.own_words.split()[-_WORDS_ANNOUNCING:])
        own, asked = (announced_in(at, surely=True) for at in (self.own_words, fold(self.question)))
        return bool(announced_in(near, surely=True) or (own and asked))

    @lazy
    def is_called_result(self) -> bool:
        """Whether words such as "comes to" leave no doubt that it is calculated."""
        asked_in = map(unit_named, _ASKED_IN.findall(fold(self.question)))
        is_converted = self.value.unit is not None and self.value.unit in asked_in
        return (
            is_converted
            or self.is_rescaled
            or bool(cue("figures", "results").search(self.own_words))
        )

    @property
    def is_rescaled(self) -> bool:
        """Whether the question asks for every figure to be changed, as of a recipe."""
        return cue("figures", "scaling").search(fold(self.question)) is not None

    @lazy
    def is_put_as_result(self) -> bool:
        """Whether its clause, its list's lead-in or the question speaks of a calculation."""
        said = announced_in(self.own_words, surely=True)
        before = words_in(self.answer.folded[slice(*self.clause.before)])
        if before and before[-1] in pooled("figures", "levels"):
            said -= {Operation.CHANGE}
        if self.is_introduced and not said:
            return False
        if said or self.is_called_result or cue("figures", "may_be_results").search(self.own_words):
            return True
        if announced_in(self.lead_in, surely=True):
            return True
        is_bare = not content_of(self.sentence_terms) and self.is_reply
        asks = announced_in(fold(self.question), surely=True)
        return is_bare or (bool(asks) and content_of(self.terms) <= label_terms(self.question))

    @lazy
    def is_reply(self) -> bool:
        """Whether it stands in the sentence that opens the reply to a question."""
        first = self.peers[0].start if self.peers else self.start
        return bool(self.question) and self.sentence.start <= min(first, _LONGEST_PREAMBLE)

    @property
    def is_supposed(self) -> bool:
        """Whether it is what some case "would" come to."""
        return "would" in self.own_words.split()

    @lazy
    def is_introduced(self) -> bool:
        """Whether it is brought in as a fact of its own: "a $45 fee", "a limit of 40"."""
        lead = self.answer.folded[max(self.start - _OPENING, 0) : self.start]
        return (
            not (self.value.is_share or self.is_supposed) and _INTRODUCES.search(lead) is not None
        )
