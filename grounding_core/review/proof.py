"""What the sources really say about a reviewer's quotes and working."""

from __future__ import annotations

import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cache
from itertools import pairwise

from grounding_core.checks.values.arithmetic.parse import Token, read_chains
from grounding_core.checks.values.arithmetic.verify import gives
from grounding_core.checks.values.figures import in_digits, in_words
from grounding_core.checks.values.quantities import Quantity, read_quantities
from grounding_core.evidence.authorship import Author
from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.model import Claim, Evidence
from grounding_core.review.locate import Searchable
from grounding_core.text.lexicon import any_of, lexicon
from grounding_core.text.spans import Span
from grounding_core.text.words import content_terms, fold

_LETTER = re.compile(r"[^\W\d_]")
_NEARBY_CHARS = 300
# Working reaches messages, so it may hold nothing of the reviewer's own words.
_ARITHMETIC = re.compile(r"[-+*/×÷−^()\d.,%$€£¥₹ ]{3,200}")
_MOST_OPERANDS = 12
# Factors that change a unit or make a percentage, and so need no source.
_FACTORS = frozenset({7, 12, 24, 52, 60, 100, 365, 1000})


class Held(IntEnum):
    """How the sources hold a text."""

    NOT = 0
    WITHIN_SENTENCE = 1  # and nothing before it in that sentence denies it
    AS_SENTENCE = 2


def find_passage(quote: str | None, sources: Sequence[IndexedSource]) -> Evidence | None:
    """Where the sources have a quote. One of only words like "the" proves nothing."""
    if quote and content_terms(quote):
        for source, span in _places(quote, sources):
            return source.quote(*span)
    return None


def how_held(text: str, sources: Sequence[IndexedSource]) -> Held:
    """The strongest way in which any source holds a text."""
    ways = (_held_at(source.content, span) for source, span in _places(text, sources))
    return max(ways, default=Held.NOT)


def holds_value(
    quote: str | None, claim: Claim, subject: frozenset[str], sources: Sequence[IndexedSource]
) -> Evidence | None:
    """A quoted passage that holds a claim's value, among words on the claim's subject."""
    subject -= content_terms(claim.text)
    for source, span in _places(quote or "", sources):
        content = source.content
        if subject.isdisjoint(content_terms(content.text[slice(*_sentences_at(content, span))])):
            continue
        if claim.kind == "number":
            stated = _quantity(claim)
            held = stated is not None and any(
                span.start <= figure.start < span.end and _is_same(stated, figure)
                for figure in _figures(source)
            )
        else:
            held = any(
                span.start <= at.start and at.end <= span.end and _held_at(content, at)
                for _, at in _places(claim.text, [source])
            )
        if held:
            return source.quote(*span)
    return None


def recompute(working: str | None, claim: Claim, evidence: EvidenceIndex) -> str | None:
    """A number's derivation, if some working comes to it from values in the evidence."""
    text = (working or "").partition("=")[0].strip()
    result = _quantity(claim)
    if result is None or not _ARITHMETIC.fullmatch(text):
        return None
    numbers = read_quantities(fold(text))
    chains = read_chains(fold(text), numbers)
    if not chains or len(chains[0][0].numbers) != len(numbers) or len(numbers) > _MOST_OPERANDS:
        return None
    calculation = chains[0][0]
    operands = list(_operands(calculation.postfix, len(numbers)))
    values = [operand.value for operand in operands]
    # With a value thrice, or the result among its own operands, working could reach anything.
    if not values or result.value in values or max(map(values.count, values)) > 2:
        return None
    figures = [figure for source in evidence.supporting for figure in _figures(source)]
    sourced = all(any(_is_same(one, figure) for figure in figures) for one in operands)
    return f"{text} = {claim.text}" if sourced and gives(calculation, result) else None


def _operands(postfix: Sequence[Token], count: int) -> Iterator[Quantity]:
    """The numbers that need a source: not one factor, a mean's divisor, or the 1 of "1 + 5%"."""
    factors = {*_FACTORS, count - 1}
    for token, following in pairwise(postfix):
        if (number := token.number) is None:
            continue
        if following.kind in ("*", "/") and number.value in factors and not number.unit:
            factors = set()
        elif not (number.value == 1 and following.number and following.number.is_share):
            yield number


def _quantity(claim: Claim) -> Quantity | None:
    quantities = read_quantities(fold(claim.text)) if claim.kind == "number" else []
    return quantities[0] if len(quantities) == 1 else None


def _figures(source: IndexedSource) -> list[Quantity]:
    """A source's amounts. Those in ids and metadata are none."""
    if source.author is Author.INDEX:
        return []
    spelled = (one for one in source.content.view(in_words) if one.value != 1)  # as in "a night"
    return [*source.content.view(in_digits), *spelled]


def _is_same(stated: Quantity, figure: Quantity) -> bool:
    """Either may leave out its unit, and a bare number its scale."""
    sizes = (figure.value, figure.value / figure.scale) if not stated.unit else (figure.value,)
    same_unit = not (stated.unit and figure.unit) or stated.unit is figure.unit
    return same_unit and any(math.isclose(stated.value, size) for size in sizes)


def _places(text: str, sources: Sequence[IndexedSource]) -> Iterator[tuple[IndexedSource, Span]]:
    for source in sources:
        for span in source.content.view(_searchable).find(text):
            yield source, span


def _searchable(content: Content) -> Searchable:
    return Searchable(content.text)


def _sentences_at(content: Content, span: Span) -> Span:
    """A span, widened to its sentences as far as they are near."""
    first, last = (
        content.sentences[max(bisect_right(content.sentences, at, key=lambda s: s.start) - 1, 0)]
        for at in (span.start, span.end - 1)
    )
    return Span(
        max(first.start, span.start - _NEARBY_CHARS), min(last.end, span.end + _NEARBY_CHARS)
    )


def _held_at(content: Content, span: Span) -> Held:
    start, end = _sentences_at(content, span)
    before, after = content.folded[start : span.start], content.folded[span.end : end]
    if not _LETTER.search(before + after):
        return Held.AS_SENTENCE
    return Held.NOT if _denial().search(before) else Held.WITHIN_SENTENCE


@cache
def _denial() -> re.Pattern[str]:
    return re.compile(rf"\b{any_of(lexicon('review')['denials'])}\b|n't\b")
