"""Whether a figure with the right digits is about the same thing as the answer's number."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from grounding_core.checks.values.figures import (
    Figure,
    Fit,
    amounts,
    document_figures,
    in_digits,
    is_in_name,
    same_value,
    typed_figures,
)
from grounding_core.checks.values.numbers.mention import (
    LARGEST_COUNT,
    LIST_LINE,
    Mention,
    content_of,
    noun_after,
)
from grounding_core.checks.values.quantities import Quantity
from grounding_core.checks.values.stated import stated_quantities
from grounding_core.checks.values.units import unit_named
from grounding_core.checks.values.wrong_subject import MOST_PLACES, Held
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.language import language_of
from grounding_core.evidence.sheets import Slot, Slots
from grounding_core.evidence.subjects import Terms, clause_of, label_terms
from grounding_core.text.cues import cue, pooled
from grounding_core.text.ordered import holding, within
from grounding_core.text.spans import Located
from grounding_core.text.words import stopwords, terms_of, words_in

_NEAR_NUMBER = 120
_AROUND_FIGURE = 400
_CLOSEST = 3
_MOST_IN_SENTENCE = 8
_NEXT_WORDS = re.compile(r"(?: [a-z]++){1,3}")
_RATE = re.compile(r"(?: [a-z]{1,12})?(?: ?/| per | an? | each\b)")
_CENT = 0.01
_FEWEST_RETOLD = 3
_FAR = 12_000
_HEADING = re.compile(r"[^\n]{0,120}+(?=\n)")


def could_be(mention: Mention, figure: Figure) -> bool:
    """False for an amount whose digits are part of an id or a date, or are a count of something."""
    number, content = mention.value, figure.source.content
    if number.unit is None or figure.value.unit is not None:
        return True
    if is_in_name(content, figure.value):
        return False
    slot = content.view(Slots).at(figure.value)
    is_amount = number.is_share or number.unit.is_money
    if is_amount and not slot and _counts_something(figure):
        return False
    if not slot and figure.value.digits < 3 and is_on_other_subject(mention, figure):
        return False
    return not (
        is_amount
        and slot
        and slot.title.lower().rpartition(" ")[2] in pooled("figures", "counting_keys")
    )


def is_on_other_subject(mention: Mention, figure: Figure) -> bool:
    """Whether English prose has none of the number's words, nor its unit, near a figure."""
    named = content_of(mention.subject)
    return (
        len(named) > 2 * len(named & figure.source.content.terms) + 1
        and mention.answer.language == figure.source.content.view(language_of) == "en"
        and named.isdisjoint(_words_around(figure.source, figure.value, reach=_NEAR_NUMBER))
    )


def _counts_something(figure: Figure) -> bool:
    """Whether a plural follows a bare figure, as in "95 visitors", and no unit comes after."""
    following = _NEXT_WORDS.match(figure.source.content.folded, figure.value.end)
    words = following[0].split() if following else []
    is_plural = bool(words) and words[0].endswith("s") and words[0] not in stopwords()
    return (
        is_plural
        and figure.source.content.view(language_of) == "en"
        and not any(map(unit_named, words))
    )


def is_unrelated(mention: Mention, figure: Figure, evidence: EvidenceIndex) -> bool:
    """Whether a figure has none of the subject's words near it, while a like figure has."""
    named = content_of(mention.subject) - label_terms(mention.written)
    if not named or not named.isdisjoint(
        _words_around(figure.source, figure.value, reach=_NEAR_NUMBER)
    ):
        return False
    stated = {peer.value for peer in mention.peers}
    return any(
        other.unit is figure.value.unit and other.value not in stated
        for source, sentence in evidence.closest(named)[:1]
        for other in within(source.content.view(amounts), sentence, _MOST_IN_SENTENCE)
    )


def closeness(mention: Mention, figure: Figure) -> int:
    """How many of the words near a number are also near a figure."""
    return len(mention.words_near & _own_words(figure))


def is_plainly_about(mention: Mention, figure: Figure) -> bool:
    """Whether a figure is alone in a sentence that has all the words of the number's clause."""
    content = figure.source.content
    sentence = holding(content.sentences, figure.value.start)
    said = content_of(mention.terms)
    if sentence is None or not said or not said <= sentence.terms:
        return False
    return len(within(content.view(amounts), sentence, 2)) < 2


def is_elsewhere(mention: Mention, figure: Figure, evidence: EvidenceIndex) -> bool:
    """Whether some passage is about the number's subject, and the figure stands far from it."""
    said, own, clause = mention.words_near, _own_words(figure), content_of(mention.terms)
    if 2 * len(said & own) >= len(said) or 2 * len(clause & own) >= len(clause) > 1:
        return False
    around = _words_around(figure.source, figure.value)
    shared, asked = said & around, content_of(label_terms(mention.question))
    if 2 * len(shared) >= len(said) or 2 * len(asked & around) >= len(asked) > 0:
        return False
    noun = noun_after(mention.answer.folded, mention.value)
    if noun and noun == noun_after(figure.source.content.folded, figure.value) and len(shared) > 1:
        return False
    for source, sentence in evidence.closest(said)[:1]:
        best = said & _words_around(source, sentence)
        is_apart = (
            (not shared and bool(noun))
            or source is not figure.source
            or abs(sentence.start - figure.value.start) > _FAR
        )
        return is_apart and len(best) >= max(2 * len(shared) + 1, len(said) / 2, 2)
    return False


def better_fit(
    mention: Mention, places: Sequence[Figure], evidence: EvidenceIndex
) -> Figure | None:
    """A figure that the answer leaves out, and whose words fit the number's better than its own.

    It must have all the words that tie the number to any of its places, and more.
    """
    said = content_of(mention.terms)
    if (
        places[0].value.unit is None
        or len(places) > MOST_PLACES
        or not said
        or not mention.clause.apart
        or cue("figures", "contrasting").search(mention.said)
    ):
        return None
    named = content_of(mention.subject)
    ties = [named & _words_of_passage(place) for place in places]
    fits: list[tuple[int, Figure]] = []
    for source, sentence in evidence.closest(said)[:_CLOSEST]:
        for figure in within(source.content.view(amounts), sentence, _MOST_IN_SENTENCE):
            is_alike = figure.unit is places[0].value.unit and figure.unit is not None
            if not is_alike or any(same_value(other, figure) for other in mention.peers):
                continue
            words = _words_of_clause(Held(source, figure), sentence)
            is_listed = all(_are_parallel(place, source, sentence) for place in places)
            margins = (len(said & words - tie) - (not is_listed) for tie in ties)
            if (
                all(tie <= words | sentence.terms | _heading_of(source) for tie in ties)
                and min(margins) > 0
                and len(said & words) + is_listed > 1
            ):
                fits.append((len(said & words), Held(source, figure)))
    best = [figure for fit, figure in fits if fit == max(fit for fit, _ in fits)]
    return best[0] if len({figure.value.value for figure in best}) == 1 else None


def is_retold(mention: Mention, evidence: EvidenceIndex) -> bool:
    """Whether its words retell a passage that has a like figure, which the answer leaves out."""
    said, number = mention.words_near, mention.value
    stated = {other.value for other in mention.answer.view(stated_quantities)}
    return any(
        figure.unit is number.unit
        and figure.is_year == number.is_year
        and figure.value not in stated
        and number.value / 3 <= figure.value <= 3 * number.value
        for source, sentence in evidence.closest(said)[:2]
        if len(said & sentence.terms) >= max(_FEWEST_RETOLD, len(said) / 3)
        for figure in within(source.content.view(in_digits), sentence, _MOST_IN_SENTENCE)
    )


def is_in_place_of_figure(mention: Mention, evidence: EvidenceIndex) -> bool:
    """Whether a like figure that the answer leaves out has a word of the number's clause.

    A rate does not count, nor a figure of which the number is a small multiple.
    """
    number, said = mention.value, content_of(mention.terms)
    stated = {other.value for other in mention.answer.view(stated_quantities)}
    is_rate = _RATE.match(mention.answer.folded, number.end) is not None
    may_be_total = mention.is_reply and cue("figures", "asking_amounts").search(
        mention.question.lower()
    )
    for view in (document_figures, typed_figures):
        for figure in evidence.view(view).like(number):
            content, held = figure.source.content, figure.value
            sentence, slot = holding(content.sentences, held.start), content.view(Slots).at(held)
            if slot and may_be_total and held.value < number.value and _is_listed_record(slot):
                continue
            if (
                sentence
                and held.value not in stated
                and (held.unit is number.unit or slot)
                and not (held.value < number.value and number.value % held.value == 0)
                and (is_rate or not _RATE.match(content.folded, held.end))
                and not is_in_name(content, held)
                and said & _words_of_clause(figure, sentence)
            ):
                return True
    return False


def _is_listed_record(slot: Slot) -> bool:
    return not slot.thing.sheet.is_table and len(slot.thing.sheet.things) > 2


def fractions_of(mention: Mention, evidence: EvidenceIndex) -> Iterator[tuple[int, Figure]]:
    """The prices on an amount's subject that it is a small multiple of, with the factor."""
    number, named = mention.value, content_of(mention.subject)
    is_amount = number.unit and number.unit.is_money  # twice a dose is no dose
    for times in range(2, LARGEST_COUNT + 1) if is_amount else ():
        part = Quantity(0, 0, number.value / times, _CENT, unit=number.unit)
        for fit, figure in evidence.view(document_figures).matches(part)[:MOST_PLACES]:
            is_held = fit is Fit.EXACT and not figure.value.in_words and could_be(mention, figure)
            if is_held and named & _own_words(figure):
                yield times, figure


def asked_for(mention: Mention, place: Figure) -> Figure | None:
    """The figure that the same sentence gives for the very case that the question names."""
    content, asked = place.source.content, content_of(label_terms(mention.question))
    sentence = holding(content.sentences, place.value.start) if asked and place.value.unit else None
    if sentence is None or content.view(Slots).at(place.value):
        return None
    for figure in within(content.view(amounts), sentence, _MOST_IN_SENTENCE):
        if figure.unit is place.value.unit and not any(
            same_value(at, figure) for at in mention.peers
        ):
            ours, theirs = (
                _words_of_clause(at, sentence) for at in (place, Held(place.source, figure))
            )
            if (
                figure.start > place.value.start
                and content_of(theirs - ours) <= asked
                and asked & (theirs - ours) - mention.terms
            ):
                return Held(place.source, figure)
    return None


def _are_parallel(place: Figure, source: IndexedSource, sentence: Located) -> bool:
    """Whether a figure and a sentence are lines of one list, where one word tells them apart."""
    text = source.content.text
    lines = (
        text.rfind("\n", max(at - _NEAR_NUMBER, 0), at + 1)
        for at in (place.value.start, sentence.start)
    )
    return source is place.source and all(
        line >= 0 and LIST_LINE.match(text, line + 1) for line in lines
    )


def _words_of_clause(figure: Figure, sentence: Located) -> Terms:
    content = figure.source.content
    if slot := content.view(Slots).at(figure.value):
        return slot.terms | slot.thing.terms
    return clause_of(figure.value, content.view(amounts), sentence, content.folded).terms(
        content.text
    )


def _words_of_passage(figure: Figure) -> Terms:
    return _own_words(figure) | _heading_of(figure.source)


def _heading_of(source: IndexedSource) -> Terms:
    heading = _HEADING.match(source.content.text)
    return label_terms(heading[0]) if heading else frozenset()


def _own_words(figure: Figure) -> Terms:
    content = figure.source.content
    if slot := content.view(Slots).at(figure.value):
        return slot.terms | slot.thing.terms
    sentence = holding(content.sentences, figure.value.start)
    return sentence.terms if sentence else frozenset()


def _words_around(source: IndexedSource, span: Located, reach: int = _AROUND_FIGURE) -> Terms:
    folded = source.content.folded
    around = folded[max(span.start - reach, 0) : min(span.end, span.start + reach) + reach]
    slot = source.content.view(Slots).at(span)
    names = (
        slot.terms | slot.thing.terms | label_terms(slot.thing.sheet.title) if slot else frozenset()
    )
    return terms_of(words_in(around)) | _heading_of(source) | names
