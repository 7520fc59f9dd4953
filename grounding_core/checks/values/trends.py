"""Rises and falls: "fell to 4,212" must agree with the figures, where no source has a verb."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import ClassVar, NamedTuple

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.checks.values.figures import amounts, same_dimension
from grounding_core.checks.values.quantities import Quantity
from grounding_core.checks.values.stated import stated_quantities
from grounding_core.checks.values.units import DURATION
from grounding_core.evidence.content import Content
from grounding_core.evidence.sheets import Slots
from grounding_core.evidence.subjects import Terms, label_terms, light_terms
from grounding_core.evidence.verbatim import is_copied
from grounding_core.model import Claim, Evidence, Status
from grounding_core.text.answer import Answer
from grounding_core.text.lexicon import any_of
from grounding_core.text.messages import excerpt
from grounding_core.text.ordered import holding, within
from grounding_core.text.phrases import word_set
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span

_THEN_TO = re.compile(r" (?:in (?:fy ?)?\d{4} )?to ")
_RATE = re.compile(r" ?/| (?:a|an|per|each) ")
_SMALLEST_BARE_AMOUNT = 1_000
_LONGEST_SENTENCE_WORDS = 150
_SUBJECT_REACH = 30
_LEAD_REACH = 60
# A larger step may come from a scale that one of the figures leaves out.
_LARGEST_STEP = 20
_ONLY_A_YEAR = re.compile(r"(?:fy ?|fiscal (?:year )?)?((?:19|20)\d\d)", re.IGNORECASE)
_IN_YEAR = re.compile(r"(?: [a-z]{2,20})? in ((?:19|20)\d\d)\b")
_COMPARING = re.compile(r",? (?:compared (?:with|to)|versus|against) ")


class _Move(NamedTuple):
    """A verb of rising or falling, and the figure behind it."""

    start: int
    end: int
    rises: bool
    link: str
    number: Quantity
    sentence: Sentence


class _Figures(NamedTuple):
    """What something was and then became."""

    before: float
    after: float
    evidence: Sequence[Evidence]


class TrendCheck(Check[_Move]):
    """Compares a direction with the years before, or with the answer's own two figures."""

    name = "trend"
    phase = Phase.ATTRIBUTION
    languages = frozenset({"en"})
    codes: ClassVar[Mapping[str, str]] = {
        "trend_reversed": "The figures move the other way than the answer says.",
    }

    def find(self, answer: Answer) -> Iterator[_Move]:
        if _verbs().isdisjoint(answer.words):
            return
        for number in answer.view(stated_quantities):
            lead = _lead().search(answer.folded, max(number.start - _LEAD_REACH, 0), number.start)
            sentence = answer.sentence_at(number.start)
            if not lead or not sentence or number.is_year or number.negative:
                continue
            if len(sentence.words) > _LONGEST_SENTENCE_WORDS:
                continue
            if word_set("trends", "unclear").isdisjoint(sentence.words):
                rises = lead["verb"] in word_set("trends", "rising")
                yield _Move(*lead.span("verb"), rises, lead["link"], number, sentence)

    def judge(self, found: Sequence[_Move], context: Context) -> Iterator[Claim]:
        proved = {
            claim.start: claim.evidence
            for claim in context.claims
            if claim.kind == "number" and claim.status is Status.SUPPORTED
        }
        flagged = {claim.end for claim in context.claims if claim.status.hard}
        for move in found:
            if move.number.start not in proved or move.end in flagged:
                continue
            read = _own_figures if "from" in move.link.split() else _yearly_figures
            figures = read(move, proved, context)
            if figures is None or figures.before == figures.after:
                continue
            if (figures.after > figures.before) == move.rises:
                continue
            if not is_copied(context.answer, move, context.evidence):
                before, after = (excerpt(quote.text) for quote in figures.evidence)
                verb = context.answer.text[move.start : move.end]
                message = f'"{verb}" goes against the figures, which move from {before} to {after}.'
                status, code = Status.CONTRADICTED, "trend_reversed"
                yield self.claim(context, move, status, code, message, evidence=figures.evidence)


def _own_figures(
    move: _Move, proved: Mapping[int, Sequence[Evidence]], context: Context
) -> _Figures | None:
    """The two ends of "from $5 to $7". In time less may be more: "from 9 s to 4 s"."""
    answer, first = context.answer, move.number
    numbers = within(answer.view(stated_quantities), move.sentence)
    second = next((at for at in numbers if at.start > first.start and not at.is_year), None)
    if second is None or not _THEN_TO.fullmatch(answer.folded, first.end, second.start):
        return None
    quotes = [*proved[first.start], *proved.get(second.start, ())]
    low, high = sorted((first.value, second.value))
    # A small bare number may be a rank or a version.
    is_amount = (
        first.unit.dimension != DURATION and not first.is_share
        if first.unit
        else low >= _SMALLEST_BARE_AMOUNT
    )
    if first.unit is not second.unit or _RATE.match(answer.folded, second.end):
        return None
    if len(quotes) != 2 or not is_amount or second.negative or high > low * _LARGEST_STEP:
        return None
    return _Figures(first.value, second.value, quotes)


def _yearly_figures(
    move: _Move, proved: Mapping[int, Sequence[Evidence]], context: Context
) -> _Figures | None:
    """The level reached with the year before it, or the two years of which a change was made."""
    quotes = proved[move.number.start]
    documents = (at for at in context.evidence.documents if at.position is not None)
    source = next(
        (at for at in documents if quotes and at.position == quotes[0].source_index), None
    )
    if source is None or any(quote.source_index != source.position for quote in quotes):
        return None
    if source.content.view(_may_rank):
        return None
    series = _series_at(source.content, quotes[0].start)
    lead = context.answer.prose[max(move.sentence.start, move.start - _SUBJECT_REACH) : move.start]
    if _subject_at(source.content, quotes[0].start).isdisjoint(label_terms(lead) - light_terms()):
        return None
    starts = {quote.start for quote in quotes}
    points = [point for point in series if point.figure.start in starts]
    if len(points) != len(quotes) or len(points) != (1 if "to" in move.link.split() else 2):
        return None
    if len(points) == 1:
        earlier = [point for point in series if point.year < points[0].year]
        if len({point.figure.value < points[0].figure.value for point in earlier}) > 1:
            return None  # it rose from one year, and fell from another
        points = earlier[-1:] + points
    if len(points) != 2 or not _is_about(points, move, context.answer):
        return None
    before, after = (point.figure for point in points)
    return _Figures(
        before.value, after.value, [source.quote(at.start, at.end) for at in (before, after)]
    )


def _may_rank(content: Content) -> bool:
    return any(word in content.folded for word in word_set("trends", "ranking"))


def _is_about(points: Sequence[Point], move: _Move, answer: Answer) -> bool:
    """Whether the sentence names no other years than these, in their order."""
    years = [at.value for at in within(answer.view(stated_quantities), move.sentence) if at.is_year]
    if "to" in move.link.split() and "from" in move.sentence.words:
        return False
    return years in ([], [points[1].year], [point.year for point in points])


@cache
def _verbs() -> frozenset[str]:
    return word_set("trends", "rising") | word_set("trends", "falling")


@cache
def _lead() -> re.Pattern[str]:
    between = any_of(sorted(word_set("trends", "between")))
    verbs = any_of(sorted(_verbs()))
    return re.compile(rf"\b(?P<verb>{verbs})(?P<link>(?: {between}){{0,3}}) $")


class Point(NamedTuple):
    """A figure for a year."""

    year: int
    figure: Quantity


def _series_at(content: Content, offset: int) -> list[Point]:
    """The positive figures of the row or the sentence at an offset, oldest first."""
    figure = holding(content.view(amounts), offset)
    points = [] if figure is None else _in_row(content, figure) or _in_sentence(content, figure)
    is_plain = not any(_is_negative(point.figure, content.text) for point in points)
    has_each_year_once = len({point.year for point in points}) == len(points)
    return sorted(points, key=lambda point: point.year) if is_plain and has_each_year_once else []


def _subject_at(content: Content, offset: int) -> Terms:
    """The stems that name the row, or else the sentence, at an offset."""
    if slot := content.view(Slots).at(Span(offset, offset + 1)):
        return slot.thing.terms
    sentence = holding(content.sentences, offset)
    return sentence.terms if sentence else frozenset()


def _in_row(content: Content, figure: Quantity) -> list[Point]:
    slot = content.view(Slots).at(figure)
    return [
        Point(int(year[1]), held[0])
        for other in (slot.thing.slots if slot else ())
        if (year := _ONLY_A_YEAR.fullmatch(other.title))
        if len(held := within(content.view(amounts), other)) == 1
    ]


def _in_sentence(content: Content, figure: Quantity) -> list[Point]:
    """As in "920 in 2024, compared with 800 in 2023"."""
    sentence = holding(content.sentences, figure.start)
    figures = within(content.view(amounts), sentence) if sentence else ()
    if len(figures) != 2 or not same_dimension(*figures):
        return []
    first, second = (_IN_YEAR.match(content.folded, one.end) for one in figures)
    if first and second and _COMPARING.fullmatch(content.folded, first.end(), figures[1].start):
        return [Point(int(first[1]), figures[0]), Point(int(second[1]), figures[1])]
    return []


def _is_negative(figure: Quantity, text: str) -> bool:
    return figure.negative or text[figure.end : figure.end + 2].lstrip().startswith(")")
