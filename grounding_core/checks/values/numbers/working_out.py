"""Settles a number that is not simply found, by its written working or by a search for one."""

from __future__ import annotations

from grounding_core.checks.values.figures import in_digits
from grounding_core.checks.values.numbers import findings
from grounding_core.checks.values.numbers.calculation import Result
from grounding_core.checks.values.numbers.conflicts import conflict_in_prose
from grounding_core.checks.values.numbers.counting import counted, miscounted, time_spans
from grounding_core.checks.values.numbers.findings import Finding
from grounding_core.checks.values.numbers.ledger import Ledger
from grounding_core.checks.values.numbers.mention import Mention, Reach, content_of
from grounding_core.checks.values.numbers.pools import Pools
from grounding_core.checks.values.numbers.relevance import is_in_place_of_figure, is_retold
from grounding_core.checks.values.numbers.search import Search
from grounding_core.evidence.authorship import Author
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.text.ordered import preceding, within
from grounding_core.text.spans import Span

_NEAREST = 8
_AHEAD = 300
# How often a search may reach a number by luck, for its result to prove it, or to excuse it.
_CHANCE_OF_PROOF = 0.1
_CHANCE_OF_BLIND_PROOF = 0.03  # where no word calls for that calculation
_CHANCE_OF_EXCUSE = 0.5
_CHANCE_OF_UNEXPECTED = 0.15  # an excuse where nothing speaks of calculating


def pools_for(mention: Mention, ledger: Ledger, evidence: EvidenceIndex) -> Pools:
    """The operands for a number, as far as the answer's others are settled."""
    sentence, peers = mention.sentence, mention.peers
    ahead = within(peers, Span(sentence.end, sentence.end + _AHEAD), _NEAREST)
    near = [*reversed(preceding(peers, sentence.start, _NEAREST)), *ahead]
    own = (other for other in within(peers, sentence) if other is not mention.value)
    return Pools(mention, evidence, *(ledger.operands(some, mention.value) for some in (own, near)))


def work_out(
    mention: Mention, pools: Pools, ledger: Ledger, evidence: EvidenceIndex
) -> Finding | None:
    """What calculation proves or disproves. Failing that, the mention notes what may excuse it."""
    number, written = mention.value, mention.written
    if number.is_year and mention.sentence_terms - {mention.written}:
        typed = (
            at
            for source in evidence.written_by(Author.USER)
            for at in source.content.view(in_digits)
        )
        is_users_case = pools.typed or any(at.is_year for at in typed)
        mention.may_be_result = bool(is_users_case) and not is_retold(mention, evidence)
        return None
    if working := counted(mention, pools.rows, evidence) or next(
        time_spans(mention, evidence), None
    ):
        return findings.worked_out(written, working, ())
    if count := miscounted(mention, pools.rows):
        return findings.miscounted(written, count)
    beside = ledger.results_within(mention.passage, number)
    search = Search(mention, evidence, pools, has_results=ledger.has_results, results_beside=beside)
    is_disputed = not mention.is_put_as_result and conflict_in_prose(mention, evidence, strict=True)
    if is_disputed and not any(search.within_passage()):
        return None
    results, total = [], search.missed_total()
    for result in filter(None, search.results()):
        operands = result.term.operands
        is_own = len(operands) < 3 and not any(at.source for at in operands)
        if total and not (content_of(mention.terms) and is_own):
            continue  # a plain "Total" is of the whole list, whatever else may give the number
        if _proves(result, mention, pools, evidence) and ledger.are_supported(operands):
            return findings.derived(written, result.term)
        results.append(result)
    if total and all(result.chance > _CHANCE_OF_PROOF for result in results):
        return findings.miscalculated(written, total, number)
    for result in filter(None, search.lucky_results()):
        if _proves_unasked(result, mention, pools) and ledger.are_supported(result.term.operands):
            return findings.derived(written, result.term)
        results.append(result)
        if result.chance <= _CHANCE_OF_PROOF:
            break
    _note_excuses(mention, search, results, ledger, evidence)
    return None


def _proves(result: Result, mention: Mention, pools: Pools, evidence: EvidenceIndex) -> bool:
    """A plain figure that stands where the evidence has another needs an operand close at hand."""
    operands = result.term.operands
    is_simple = len(operands) < 3 or pools.typed or pools.rows
    is_near = any(at.source is None or at in pools.typed for at in operands)
    return result.chance <= _CHANCE_OF_PROOF and bool(
        mention.is_put_as_result
        or _is_long(mention)
        or (is_simple and (is_near or not is_in_place_of_figure(mention, evidence)))
    )


def _proves_unasked(result: Result, mention: Mention, pools: Pools) -> bool:
    """Where no word calls for a calculation, only one step to a long number will do."""
    operands = result.term.operands
    return (
        result.chance <= _CHANCE_OF_BLIND_PROOF
        and _is_long(mention)
        and len(operands) == 2
        and all(at.written for at in operands)
        and not any(rows.is_filtered for rows in pools.rows)
    )


def _is_long(mention: Mention) -> bool:
    number = mention.value
    return len(f"{number.value:.12g}".replace(".", "").strip("0")) > 2


def _note_excuses(
    mention: Mention, search: Search, results: list[Result], ledger: Ledger, evidence: EvidenceIndex
) -> None:
    """A number that stands where the evidence has another is not expected to be a result."""
    number, is_said = mention.value, mention.is_called_result
    # The records of a tool share their keys, so any of them seems to be retold.
    is_among_records = evidence.has_tool_results and search.is_calculating
    is_copy = not (is_said or is_among_records) and is_retold(mention, evidence)
    is_said = is_said or mention.is_announced
    is_displacing = not is_said and is_in_place_of_figure(mention, evidence)
    # Written working vouches only for its result.
    is_given = is_copy or ledger.is_input_of_step(number)
    is_expected = search.is_calculating and not (mention.is_introduced or is_given)
    bound = _CHANCE_OF_EXCUSE if is_expected else _CHANCE_OF_UNEXPECTED
    is_alone = not (mention.is_reply or mention.neighbours or mention.lead_in or mention.cell)
    if is_alone and not mention.is_put_as_result and number.digits < 3:
        bound = 0  # a round figure by itself, with nothing in its sentence to work it out from
    mention.may_be_result = not (is_given or is_displacing) and search.may_be_result()
    chances = (
        result.chance
        for result in results
        if not is_displacing or len(result.term.operands) < 3 or result.chance <= _CHANCE_OF_PROOF
    )
    chance = min(chances, default=1.0)
    is_repeat = any(other.value == number.value for other in ledger.tentative - {number})
    if chance <= bound or is_repeat:
        is_telling = chance <= _CHANCE_OF_PROOF and (is_expected or bool(mention.neighbours))
        mention.reach = Reach.HARDLY_BY_CHANCE if is_telling else Reach.PERHAPS_BY_CHANCE
    if mention.reach or mention.may_be_result:
        ledger.tentative.add(number)
