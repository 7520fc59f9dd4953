"""Looks for the working behind a number, and tells whether the turn calls for any.

A blind search finds working for almost anything. So it widens step by step, from the number's
own sentence outwards, and each result says how easily it could have come about by chance.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, islice, product

from grounding_core.checks.values.figures import same_dimension
from grounding_core.checks.values.hedges import hedge_of
from grounding_core.checks.values.numbers.calculation import Operand, Result, Target, Term
from grounding_core.checks.values.numbers.mention import (
    LARGEST_COUNT,
    Mention,
    Operation,
    Operations,
    announced_in,
    content_of,
)
from grounding_core.checks.values.numbers.operands import operand_of, sheet_groups, sheets_of
from grounding_core.checks.values.numbers.pools import Pools, distinct
from grounding_core.checks.values.numbers.relevance import fractions_of
from grounding_core.checks.values.numbers.rows import ALL_BUT
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.subjects import label_terms
from grounding_core.text.cues import cue
from grounding_core.text.views import lazy
from grounding_core.text.words import fold

_SUM = frozenset({Operation.SUM})
_STEPS = frozenset(Operation) - {Operation.MEAN}
_TOTALLING = _SUM | {Operation.PRODUCT}
_BALANCING = _TOTALLING | {Operation.CHANGE}
_RANGE = re.compile(r"\d-\W?\d")
_TUPLES = re.compile(r"\d\), \(")
_MOST_PAIRED = 14
_MOST_IN_TWO_STEPS = 9
_MOST_UNSAID = 4
_NEAR_MISS = 0.15
_SLIP = 0.05  # where several sums are tried


class Search:
    """The search for one number.

    Args:
        has_results: Whether the answer works anything out.
        results_beside: How many other numbers of its sentence or list are worked out.
    """

    def __init__(
        self,
        mention: Mention,
        evidence: EvidenceIndex,
        pools: Pools,
        *,
        has_results: bool,
        results_beside: int,
    ) -> None:
        self._mention = mention
        self._number = mention.value
        self._evidence = evidence
        self._pools = pools
        self._has_results = has_results
        self._results_beside = results_beside
        self._question = fold(mention.question)
        self._is_rough = hedge_of(mention.answer.folded, mention.value) is not None
        unit = mention.value.unit
        self._fits_cells = (
            not unit or unit.is_money or mention.value.is_share or mention.is_put_as_result
        )
        around = mention.answer.folded[max(mention.start - 2, 0) : mention.end + 2]
        self._target = Target(
            mention.value,
            rough=self._is_rough,
            in_range=not mention.clause.apart and bool(_RANGE.search(around)),
            fits_cells=self._fits_cells,
        )

    @lazy
    def is_calculating(self) -> bool:
        """Whether the turn is one for arithmetic: the user's own case, data, or working shown."""
        is_asked = announced_in(self._question, surely=True) or self._answers_how_much
        is_announced = self._mention.is_announced and self._mention.is_reply
        has_data = (
            self._mention.is_called_result
            or is_announced
            or ((self._question or self._mention.is_put_as_result) and self._has_table)
        )
        is_shown = self._mention.is_supposed and len(self._pools.own) > 1
        return bool(self._pools.typed or self._has_results or is_asked or has_data or is_shown)

    def results(self) -> Iterator[Result | None]:
        """The calculations that the words call for, simplest first. One may prove the number."""
        mention, target, pools, wanted = self._mention, self._target, self._pools, self._wanted
        is_worked = mention.is_put_as_result or (bool(pools.typed) and not mention.is_introduced)
        # A sentence that shows its operands needs no word for what it does with them.
        shown = [at for at in pools.own if is_worked or not at.quantity.in_words][:_MOST_PAIRED]
        yield target.from_pairs(
            shown, frozenset(Operation) if self._is_telling or is_worked else wanted
        )
        yield target.from_series(pools.bracketed, _SUM)
        yield from (target.restated(operand) for operand in pools.own[:_MOST_PAIRED])
        if is_worked or self._is_telling:
            yield from (target.from_series(items, wanted | _SUM) for items in pools.lists)
        yield from (
            target.from_pairs(pair, frozenset({Operation.PRODUCT})) for pair in pools.conversions
        )
        yield from self._multiples(of_stated_count=True)
        if wanted:
            yield from self._in_rows()
            yield from self._in_groups()
        if self._is_total_of_rows:
            return
        if is_worked or (self.is_calculating and self._is_telling and not mention.is_introduced):
            yield from (
                target.from_pairs(pool[:_MOST_PAIRED], _STEPS | wanted) for pool in pools.widening
            )
        if is_worked:
            yield from (
                target.from_two_steps(pool[:_MOST_IN_TWO_STEPS]) for pool in pools.widening[:2]
            )

    def lucky_results(self) -> Iterator[Result | None]:
        """What a wider search finds. It may excuse the number, and proves nothing."""
        target, pools, widest = self._target, self._pools, self._pools.widening[-1]
        if self._is_total_of_rows:
            return
        yield from (
            target.from_pairs(pair, frozenset({Operation.PRODUCT})) for pair in pools.examples
        )
        yield from self.within_passage()
        if self._question and self._has_records:
            yield from self._multiples(of_stated_count=False)
        if not self._number.unit:
            near: list[Sequence[Operand]] = [
                pools.own,
                distinct(pools.own, *pools.passages[:1]) if pools.own else (),
            ]
            near += pools.widening[1:2] if self._number.digits > 2 else ()
            yield from (
                target.from_pairs(pool[:_MOST_PAIRED], _SUM | {Operation.CHANGE}) for pool in near
            )
        if (
            self._is_telling
            and self._has_table
            and not (self._number.is_share or self._mention.is_introduced)
        ):
            rows = sheet_groups(self._evidence, self._mention.subject)
            short = (
                group.operands for group in islice(rows, _MOST_PAIRED) if len(group.operands) <= 4
            )
            yield from (target.from_pairs(cells, _SUM | {Operation.CHANGE}) for cells in short)
        if not self.is_calculating:
            if self._mention.is_put_as_result or (self._question and self._is_telling):
                beside = distinct(pools.own, *pools.passages[:1])
                narrow = (beside, pools.widening[1], widest) if pools.own else (widest,)
                yield from (target.from_pairs(pool[:_MOST_PAIRED], _STEPS) for pool in narrow)
            return
        runs = (row[:size] for row in pools.passages[:1] for size in range(3, len(row) + 1))
        yield from (target.from_series(items, _SUM) for items in (*pools.lists, *runs))
        yield from map(target.rounded_from, pools.widening[1])
        yield target.from_pairs(distinct(pools.counts, widest)[:_MOST_PAIRED], _STEPS)
        if self._is_telling and not self._mention.is_introduced:
            yield target.from_pairs(distinct(widest, pools.everything), frozenset(Operation))
            yield from (
                target.from_two_steps(pool[:_MOST_IN_TWO_STEPS]) for pool in pools.widening[1:]
            )

    def within_passage(self) -> Iterator[Result | None]:
        """The sum of two figures of the closest sentence, or the part that it gives in words."""
        first, *others = self._pools.passages or [[]]
        yield self._target.from_pairs([at for at in first if not at.is_cell], _SUM)
        parts = [at for at in first if at.quantity.is_share and at.quantity.in_words]
        for pair in product(distinct(self._pools.own, first, *others), parts[:1]):
            yield self._target.from_pairs(pair, frozenset({Operation.PRODUCT}))

    def missed_total(self) -> Term | None:
        """What the answer's own list comes to, if the number is put as that and just misses it.

        A list may hold subtotals and deductions, so its last lines are tried by themselves too.
        """
        mention, number, lists = self._mention, self._number, self._pools.lists
        wanted = announced_in(mention.said, surely=True)
        if not lists or not mention.is_put_as_result or self._is_rough or wanted - _BALANCING:
            return None
        totals = [abs(total.value) for items in lists for total in self._balances(items)]
        values = [at.value for at in lists[0][-_MOST_IN_TWO_STEPS:] if at in self._pools.own]
        totals += (
            sum(some) for size in range(2, len(values)) for some in combinations(values, size)
        )
        if any(abs(total - number.value) <= number.step for total in totals):
            return None  # a sentence also has rates, and a list subtotals or other options
        if mention.is_supposed and Operation.SUM not in wanted:
            return None  # of another case than the one listed
        items, is_called = lists[0], wanted or mention.is_called_result
        if items[0] in self._pools.own and ("=" in mention.said or not is_called):
            return None  # the inputs of other working, or one more of a series
        whole, *others = self._balances(items)
        is_listed = "\n" in mention.answer.text[items[0].quantity.start : items[1].quantity.start]
        reaches = [(whole, _SLIP if Operation.CHANGE in wanted else _NEAR_MISS)]
        reaches += ((total, _SLIP) for total in others if is_listed)
        missed = (total for total, reach in reaches if self._just_misses(total, reach))
        return next(missed, None)

    def _balances(self, items: Sequence[Operand]) -> Iterator[Term]:
        for first, deducted in product(range(len(items) - 1), (False, True)):
            yield self._target.balance_of(items[first:], deducted=deducted)

    def _just_misses(self, total: Term, reach: float) -> bool:
        """Whether the gap to the number is small, and no fee or rate at hand explains it."""
        number, gap = self._number, abs(total.value - self._number.value)
        extras = (
            total.value * at.value / 100 if at.quantity.is_share else at.value
            for at in self._pools.widening[-1]
            if at not in total.operands
            and (at.quantity.is_share or at.quantity.unit is number.unit)
        )
        return gap <= total.value * reach and all(abs(gap - at) > number.step / 2 for at in extras)

    def may_be_result(self) -> bool:
        """Whether words say that the number is calculated, and figures on its subject allow it."""
        mention, number, pools = self._mention, self._number, self._pools
        if not self.is_calculating or self._is_total_of_rows:
            return False
        if not (mention.is_put_as_result or self._is_implied()):
            return False
        figures = distinct(pools.widening[-1], pools.everything if mention.is_reply else ())
        has_alike = any(
            at.is_cell or number.is_share or same_dimension(at.quantity, number) for at in figures
        )
        if mention.is_called_result:
            return any(map(self._may_be_operand, (*figures, *pools.everything)))
        return self._has_table or (
            has_alike and len(figures) > 1 + (self._wanted == {Operation.MEAN})
        )

    def _may_be_operand(self, figure: Operand) -> bool:
        """Money comes only from money, or from a bare figure that may stand for some."""
        wanted, unit = self._number.unit, figure.quantity.unit
        if not (wanted and wanted.is_money) or figure.is_cell or figure in self._pools.typed:
            return True
        return unit.is_money if unit else figure.value > LARGEST_COUNT or figure.quantity.step < 1

    def _is_implied(self) -> bool:
        """Whether it answers "how much", or stands among results, with no plain figure for it."""
        number, beside = self._number, self._results_beside
        is_precise = number.is_share or number.scale > 1 or number.digits > 3 or number.step < 1
        in_analysis = (
            is_precise and self._has_results and (self._has_table or number.is_share or beside)
        )
        if self._mention.is_introduced or not (in_analysis or beside > 1 or self._answers_how_much):
            return False
        if (
            self._pools.typed
            or (in_analysis and (self._has_table or number.is_share))
            or beside > 1
        ):
            return True
        stated = {peer.value for peer in self._mention.peers}
        alike = (
            at.value
            for at in self._pools.widening[-1]
            if at.source and at.quantity.unit is number.unit
        )
        return not (
            number.unit
            and any(at not in stated and at / 2 <= number.value <= at * 2 for at in alike)
        )

    @lazy
    def _answers_how_much(self) -> bool:
        is_asked = cue("figures", "asking_amounts").search(self._question)
        return self._mention.is_reply and bool(
            is_asked or self._pools.typed or (self._has_results and self._has_table)
        )

    @lazy
    def _has_table(self) -> bool:
        words = content_of(self._mention.subject)
        documents, passages = self._evidence.documents, self._pools.passages
        at_hand = (
            {at.source for some in passages for at in some if at.is_cell}
            if documents[1:]
            else documents
        )
        # SQL tools print their rows as tuples, which have no headings to make a sheet of.
        closest = self._evidence.closest(words)[:1]
        return any(_TUPLES.search(at.source.content.text) for at in closest) or any(
            rows.source in at_hand or words & rows.vocabulary or rows.sheet.named_by(words)
            for rows in self._pools.rows
        )

    @lazy
    def _has_records(self) -> bool:
        return any(not cells.sheet.is_table for cells in self._evidence.view(sheets_of))

    @lazy
    def _is_telling(self) -> bool:
        """Whether the number is of a kind that is often worked out, or too long to hit by luck."""
        number, is_english = self._number, self._mention.answer.language == "en"
        is_amount = number.is_share or (number.unit is not None and number.unit.is_money)
        return is_amount or number.value >= 100 * number.round_step or not is_english

    @lazy
    def _wanted(self) -> Operations:
        wanted = announced_in(f"{self._mention.said} {self._mention.lead_in} {self._question}")
        if not self._number.is_share:
            return wanted or (_TOTALLING if self._mention.is_called_result else wanted)
        is_total = not wanted.isdisjoint((Operation.MEAN, Operation.SUM))
        return wanted | {Operation.RATIO, *([] if is_total else [Operation.CHANGE])}

    def _multiples(self, *, of_stated_count: bool) -> Iterator[Result]:
        """A figure on the subject times a count that is given, or else a low one."""
        counts = {
            at.value for at in (*self._pools.counts, *self._pools.typed) if not at.quantity.unit
        }
        for times, figure in (
            fractions_of(self._mention, self._evidence) if counts or not of_stated_count else ()
        ):
            if times in counts if of_stated_count else times <= _MOST_UNSAID:
                pair = operand_of(figure.source, figure.value), Operand.plain(times)
                if found := self._target.from_pairs(pair, frozenset({Operation.PRODUCT})):
                    yield found._replace(chance=0)

    def _in_groups(self) -> Iterator[Result | None]:
        """Within the row, the column or the passage that the words name."""
        mention, target, wanted = self._mention, self._target, self._wanted
        # A sum over the rows that the words select is no sum of any two.
        is_filtered = wanted <= _TOTALLING and any(rows.is_filtered for rows in self._pools.rows)
        named = [mention.sentence_terms] if content_of(mention.sentence_terms) else []
        for terms in dict.fromkeys(
            [*named, mention.subject, mention.subject | label_terms(mention.lead_in)]
        ):
            is_of_table = self._has_table or mention.is_put_as_result
            for operands, paired in sheet_groups(self._evidence, terms) if is_of_table else ():
                find = (
                    target.from_pairs
                    if paired and len(operands) <= _MOST_PAIRED and not is_filtered
                    else target.from_series
                )
                yield find(operands, wanted)
        yield from (
            target.from_pairs(passage, wanted)
            for passage in self._pools.passages
            if not is_filtered
        )

    def _in_rows(self) -> Iterator[Result | None]:
        """Over the counts and sums of the rows that the words select."""
        target, wanted = self._target, self._wanted
        for rows in (
            at for at in self._pools.rows if self._fits_cells and not at.source.content.is_excerpt
        ):
            columns: list[list[Operand]] = [*rows.sums, rows.counts()]
            for sums in columns:
                steps = wanted - {Operation.CHANGE} if sums is columns[-1] else wanted
                yield from (target.as_is(total) for total in sums if total.source is None)
                yield target.from_pairs([at for at in sums if ALL_BUT not in at.written], steps)
            for selection in zip(*columns, strict=False) if wanted - {Operation.CHANGE} else ():
                yield target.from_pairs(selection, frozenset({Operation.RATIO, Operation.PRODUCT}))

    @lazy
    def _is_total_of_rows(self) -> bool:
        """Whether the words ask for no more than a sum or a mean, of which all are tried."""
        is_plain = self._wanted <= _TOTALLING | {Operation.MEAN} and self._mention.is_put_as_result
        return (
            is_plain
            and not self._number.is_share
            and any(rows.explains(self._mention) for rows in self._pools.rows)
        )
