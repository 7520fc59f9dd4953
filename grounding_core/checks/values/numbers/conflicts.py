"""Finds the figure that stands where an answer's own, missing number does."""

from __future__ import annotations

import re

from grounding_core.checks.values.figures import (
    Figure,
    amounts,
    in_digits,
    in_words,
    same_dimension,
    same_value,
)
from grounding_core.checks.values.hedges import hedge_of
from grounding_core.checks.values.numbers.mention import content_of, noun_after
from grounding_core.checks.values.numbers.operands import rate_unit, sheets_of
from grounding_core.checks.values.quantities import Quantity
from grounding_core.checks.values.units import TEMPERATURE
from grounding_core.checks.values.value_in_context import Wording
from grounding_core.checks.values.wrong_subject import Held
from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.records import read_fields
from grounding_core.evidence.sheets import Slot, Slots
from grounding_core.evidence.subjects import Terms, clause_of, label_terms, light_terms, years_in
from grounding_core.text.cues import cue
from grounding_core.text.ordered import within
from grounding_core.text.spans import Located, Span
from grounding_core.text.words import stem, stopwords, words_in

_PER_WEIGHT = re.compile(r"(?:/| per )(?:kg|kilogram|lb|pound)\b")
_ASSIGNED = re.compile(r"(\w+)(?:: \w+)? ?= ?$")
_RANGE_SO_FAR = re.compile(r"\d\S{0,3}(?: ?- ?| to | and )$")
_NEIGHBOURHOOD = 40
_FEWEST_SHARED_TERMS = 2
_LEAST_COVER = 0.6
_STRICT_COVER = 0.8
_MOST_SHEETS = 12
_MOST_SLOTS = 60


def stands_alike(wording: Wording[Quantity], figure: Figure) -> bool:
    """Whether a figure is in a slot, or has a word or a unit beside it that the number has."""
    content, folded = figure.source.content, wording.answer.folded
    if (wording.value.unit and figure.value.unit) or content.view(Slots).at(figure.value):
        return True
    ours = _frame(folded, wording.value, Span(0, len(folded)))
    theirs = _frame(content.folded, figure.value, Span(0, len(content.folded)))
    return bool(((ours[0] | ours[1]) & (theirs[0] | theirs[1])) - stopwords())


def is_misread(wording: Wording[Quantity], figure: Figure) -> bool:
    """Whether the answer turns a temperature's sign, or drops a dose's "per kg"."""
    number, held, theirs = wording.value, figure.value, figure.source.content.folded
    if number.unit is None or number.unit is not held.unit:
        return False
    ours = wording.answer.folded[slice(*wording.sentence)]
    if number.unit.dimension == TEMPERATURE and number.negative != held.negative:
        around = theirs[max(held.start - _NEIGHBOURHOOD, 0) : held.end + _NEIGHBOURHOOD]
        if theirs.endswith("- ", 0, held.start):
            return False
        return not cue("figures", "below_zero").search(f"{ours} {around}")
    per_body = number.unit.dimension == "mass" and _PER_WEIGHT.match(theirs, held.end)
    return bool(per_body) and not cue("figures", "body_weight").search(ours)


def conflict_in_prose(
    wording: Wording[Quantity], evidence: EvidenceIndex, *, strict: bool
) -> Figure | None:
    """The other figure of a sentence that says the same thing in nearly the same words.

    `strict` is for a number that has another explanation, and asks for closer wording.
    """
    answer, stated = wording.answer, wording.value
    sentence = answer.sentence_at(stated.start)
    if sentence is None or wording.cell:
        return None
    said = content_of(wording.terms)
    years = frozenset() if stated.is_year else years_in(wording.terms)
    frame = _frame(answer.folded, stated, sentence)
    noun = noun_after(answer.folded, stated)
    found: list[tuple[int, str, Figure]] = []
    for source, twin in evidence.closest(sentence.terms | said)[:3]:
        content = source.content
        if not stated.unit and not strict and content.view(read_fields):
            continue  # a remark within a record is no rival to its fields
        shared = len(said & twin.terms)
        cover = _STRICT_COVER if strict else _LEAST_COVER
        fewest = _FEWEST_SHARED_TERMS + 1 if strict else min(_FEWEST_SHARED_TERMS, len(said))
        if shared < max(fewest, len(said) * cover, 1) or not years <= twin.terms:
            continue
        figures = [*within(content.view(in_digits), twin), *within(content.view(in_words), twin)]
        if any(same_value(stated, figure) and figure.unit is stated.unit for figure in figures):
            return None
        for figure in figures:
            periods = {rate_unit(answer.folded, stated), rate_unit(content.folded, figure)} - {None}
            if (
                len(periods) > 1
                or _is_within(wording, figure, content)
                or _is_its_rate(wording, figure)
                or _is_other_end(wording, figure, content)
            ):
                continue
            if _could_replace(stated, figure) and not _is_stated(wording, figure):
                other = _frame(content.folded, figure, twin)
                score = len(frame[0] & other[0]) + len(frame[1] & other[1])
                counts_alike = noun and noun == noun_after(content.folded, figure)
                if _is_assigned(figure, content, said):
                    score += 3
                elif stated.unit and wording.is_plain and _has_subject(figure, twin, content, said):
                    score += 2
                if score >= 2 + strict and (
                    stated.unit or stated.is_year or counts_alike or score > 2
                ):
                    held = Held(source, figure)
                    found.append((-score, held.written, held))
    return min(found, key=lambda entry: entry[:2])[2] if found else None


def _is_assigned(figure: Quantity, content: Content, subject: Terms) -> bool:
    """Whether a line of code gives the figure to a name that the answer uses."""
    name = _ASSIGNED.search(content.folded, max(figure.start - _NEIGHBOURHOOD, 0), figure.start)
    return name is not None and len(words := label_terms(name[1])) > 1 and words <= subject


def _has_subject(figure: Quantity, sentence: Located, content: Content, subject: Terms) -> bool:
    clause = clause_of(figure, content.view(amounts), sentence, content.folded)
    return len(subject) >= _FEWEST_SHARED_TERMS and subject <= clause.terms(content.text)


def _is_within(wording: Wording[Quantity], limit: Quantity, content: Content) -> bool:
    """Whether a plain number keeps to a limit, as "two" does to "up to three"."""
    side, stated = hedge_of(content.folded, limit), wording.value
    keeps_to_it = side == ("below" if stated.value < limit.value else "above")
    return keeps_to_it and stated.unit is limit.unit and not hedge_of(wording.answer.folded, stated)


def _is_its_rate(wording: Wording[Quantity], figure: Quantity) -> bool:
    """Whether a number is the figure times another of its sentence."""
    products = (figure.value * other.value.value for other in wording.neighbours)
    return any(abs(at - wording.value.value) <= wording.value.round_step / 2 for at in products)


def _is_other_end(wording: Wording[Quantity], figure: Quantity, content: Content) -> bool:
    """Whether one of the two ends a range, and the other does not."""
    ours, theirs = (
        _RANGE_SO_FAR.search(folded, max(number.start - _NEIGHBOURHOOD, 0), number.start)
        for folded, number in ((wording.answer.folded, wording.value), (content.folded, figure))
    )
    return (ours is None) != (theirs is None)


def _could_replace(stated: Quantity, figure: Quantity) -> bool:
    if figure.in_words and figure.value <= 1 and (not figure.unit or figure.is_share):
        return False  # "one of them", "as a percent of sales"
    return same_dimension(stated, figure) and bool(stated.unit) == bool(figure.unit)


def _is_stated(wording: Wording[Quantity], figure: Quantity) -> bool:
    return any(same_value(other.value, figure) for other in wording.neighbours)


def _frame(folded: str, value: Located, sentence: Located) -> tuple[Terms, Terms]:
    """The stems of the two words on each side of a value, not counting words such as "about"."""
    before = folded[max(value.start - _NEIGHBOURHOOD, sentence.start) : value.start]
    after = folded[value.end : min(value.end + _NEIGHBOURHOOD, sentence.end)]
    before = cue("figures", "rough").sub(" ", before)
    return frozenset(map(stem, words_in(before)[-2:])), frozenset(map(stem, words_in(after)[:2]))


def conflict_in_sheets(wording: Wording[Quantity], evidence: EvidenceIndex) -> Figure | None:
    """The figure in the one slot that the answer's words name, when they name nothing else."""
    light = light_terms()
    said = wording.terms - light
    found = []
    for cells in evidence.view(sheets_of)[-_MOST_SHEETS:] if said else ():
        source, sheet = cells.source, cells.sheet
        things = sheet.things if len(sheet.things) == 1 else sheet.named_by(said)
        for slot in (slot for thing in things for slot in thing.slots[:_MOST_SLOTS]):
            if _is_named(slot, said):
                figures = within(source.content.view(in_digits), slot)
                if len(figures) == 1 and same_dimension(wording.value, figures[0]):
                    found.append(Held(source, figures[0]))
    return found[0] if len(found) == 1 and wording.is_plain else None


def _is_named(slot: Slot, said: Terms) -> bool:
    thing, light = slot.thing, light_terms()
    if slot.key == 0 or not said <= thing.terms | slot.terms:
        return False
    title = years_in(slot.terms) or slot.terms - light
    if not thing.sheet.is_table and len(thing.sheet.things) == 1:
        return bool(title) and title <= said
    return title <= said and any(name - light and name - light <= said for name in thing.names)
