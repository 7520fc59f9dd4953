"""The numbers at hand for working one out: the user's, the answer's own, and the sources'."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import islice, product, starmap

from grounding_core.checks.values.figures import amounts, in_words, is_in_name
from grounding_core.checks.values.numbers.calculation import Operand
from grounding_core.checks.values.numbers.mention import LARGEST_COUNT, LIST_LINE, Mention
from grounding_core.checks.values.numbers.operands import (
    operand_of,
    passage_operands,
    period_named,
    rate_unit,
)
from grounding_core.checks.values.numbers.rows import Rows, rows_for
from grounding_core.checks.values.quantities import Quantity
from grounding_core.checks.values.units import DURATION, Unit, unit_named
from grounding_core.evidence.authorship import Author
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.language import may_translate
from grounding_core.text.cues import cue
from grounding_core.text.views import lazy
from grounding_core.text.words import fold, words_in

_MOST_FROM_USER = 5
_FEW_FIGURES = 8
_MOST_FIGURES = 40
_LONGEST_LINE = 400
_BRACKETS = re.compile(r"[a-z ]{0,30}(\([^()]{1,120}\))")


def users_numbers(evidence: EvidenceIndex) -> list[Operand]:
    """The last few amounts that the user typed. Use as a view."""
    typed = [
        operand_of(source, number)
        for source in evidence.written_by(Author.USER)
        for number in (*source.content.view(amounts), *source.content.view(in_words))
        if number.start >= _own_words_start(source.content.text, evidence)
        and not is_in_name(source.content, number)
        and (number.value != 1 or not number.in_words)
    ]
    return typed[-_MOST_FROM_USER:]


def _own_words_start(message: str, evidence: EvidenceIndex) -> int:
    """Where a message goes on after the material that was pasted into it, and is a document."""
    pasted = (source.content.text for source in evidence.documents[:_MOST_FROM_USER])
    return max(
        (len(text) for text in pasted if "\n" in message and message.startswith(text)), default=0
    )


def distinct(*operands: Iterable[Operand]) -> list[Operand]:
    """Some operands in order, each value once."""
    found: dict[object, Operand] = {}
    for operand in (operand for some in operands for operand in some):
        found.setdefault((operand.value, operand.quantity.unit), operand)
    return list(found.values())


class Pools:
    """The operands for one number.

    Attributes:
        own: Those of its sentence that stand so far.
        near: Those of the sentences around it, nearest first.
        typed: The user's.
    """

    def __init__(
        self,
        mention: Mention,
        evidence: EvidenceIndex,
        own: Sequence[Operand],
        near: Sequence[Operand],
    ) -> None:
        self._mention = mention
        self._evidence = evidence
        self.own = own
        self.near = near
        self.typed = [at for at in evidence.view(users_numbers) if at.value != mention.value.value]

    @lazy
    def widening(self) -> list[list[Operand]]:
        """The sentence's and the user's; then with the answer's; then with the sources'."""
        own = distinct(self.own, self.typed, self._constants())
        return [own, distinct(own, self.near), distinct(own, self.near[:3], self._held, self.near)]

    @lazy
    def passages(self) -> list[list[Operand]]:
        """The figures of each passage that is close to the subject."""
        return list(passage_operands(self._evidence, self._mention.subject))

    @lazy
    def rows(self) -> list[Rows]:
        """The tables and lists of records that the number may be about."""
        return rows_for(self._mention, self._evidence)

    @lazy
    def everything(self) -> list[Operand]:
        """The first figures of the documents, from those closest to the subject on."""
        closest = [passage.source for passage in self._evidence.closest(self._mention.subject)]
        sources = dict.fromkeys([*closest, *self._evidence.documents[:_MOST_FIGURES]])
        figures = (
            operand_of(source, number)
            for source in sources
            for number in source.content.view(amounts)
            if not is_in_name(source.content, number)
        )
        return list(islice(figures, _MOST_FIGURES))

    @lazy
    def lists(self) -> list[list[Operand]]:
        """The answer's amounts that the number may be the sum of: one a line, or a sentence's."""
        mention, answer = self._mention, self._mention.answer
        alike = (at for at in (*self.own, *self.near) if at.quantity.unit is mention.value.unit)
        lines: dict[bool, dict[int, Operand]] = {}
        sentences: dict[object, list[Operand]] = {}
        for operand in sorted(alike, key=lambda at: at.quantity.start):
            start = operand.quantity.start
            line = answer.text.rfind("\n", max(start - _LONGEST_LINE, 0), start) + 1
            if LIST_LINE.match(answer.text, line) and operand not in self.own:
                lines.setdefault(start < mention.start, {})[line] = operand
            else:
                sentences.setdefault(answer.sentence_at(start), []).append(operand)
        listed = [list(items.values()) for items in lines.values() if len(items) > 1]
        return listed + [items for items in sentences.values() if len(items) > 2]

    @property
    def counts(self) -> list[Operand]:
        """The small counts of its sentence, such as "three tickets", which need no source."""
        numbers = (other.value for other in self._mention.neighbours)
        return [
            Operand.plain(at.value)
            for at in numbers
            if not at.unit and at.step == 1 < at.value <= LARGEST_COUNT
        ]

    @property
    def bracketed(self) -> list[Operand]:
        """Those in the brackets after the number, as in "24 people (12 jurors, 12 alternates)"."""
        brackets = _BRACKETS.match(self._mention.answer.folded, self._mention.end)
        return [
            at
            for at in self.own
            if brackets and brackets.start(1) <= at.quantity.start < brackets.end()
        ]

    @property
    def examples(self) -> list[list[Operand]]:
        """Each like amount of the sentence with each rate of the sources: a worked example."""
        unit = self._mention.value.unit
        alike = (
            [at.value for at in self._mention.neighbours if at.value.unit is unit]
            if unit and unit.is_money
            else []
        )
        rates = [at for at in self._held if at.quantity.is_share] if alike else []
        return [[Operand(at, at.value, ""), rate] for at in alike for rate in rates]

    @property
    def conversions(self) -> list[list[Operand]]:
        """Each rate for another period than the number's, with the factor between the two."""
        own = rate_unit(self._mention.answer.folded, self._mention.value)
        rates = (*self.own, *self.near, *self._held) if own else ()
        return [
            [rate, Operand.plain(factor)] for rate in rates if (factor := _times(rate.per, own))
        ]

    @lazy
    def _held(self) -> list[Operand]:
        close = [operand for passage in self.passages for operand in passage]
        if len(self.everything) <= _FEW_FIGURES or may_translate(
            self._mention.answer, self._evidence
        ):
            return close + self.everything
        same_chunk = (
            at for at in self.everything[:_FEW_FIGURES] if close and at.source is close[0].source
        )
        return [*close, *same_chunk]

    def _constants(self) -> list[Operand]:
        """The 12 between a month and a year, the 2 of "half", and the whole that a share is of."""
        mention = self._mention
        said = f"{mention.said} {fold(mention.question)}"
        texts = [
            said,
            *(at.source.content.folded[:_LONGEST_LINE] for at in self._held[:1] if at.source),
        ]
        factors = {2} if any(map(cue("figures", "halving").search, texts)) else set()
        own = rate_unit(mention.answer.folded, mention.value)
        meant = {own} if own else set(map(unit_named, words_in(said)))
        rates = {at.per for at in (*self.own, *self.typed, *self.near, *self._held)}
        rates.update(period_named(word) for word in words_in(mention.said) if own)
        factors.update(filter(None, starmap(_times, product(rates, meant))))
        is_rest = mention.value.is_share and cue("figures", "the_rest").search(said) is not None
        whole = Operand(Quantity(0, 0, 100, unit=unit_named("%")), 100, "100%")
        return [*map(Operand.plain, sorted(factors)), *[whole] * is_rest]


def _times(one: Unit | None, other: Unit | None) -> int | None:
    """How often the shorter of two periods goes into the longer."""
    if not one or not other or one is other or not one.dimension == other.dimension == DURATION:
        return None
    return round(max(one.size / other.size, other.size / one.size))
