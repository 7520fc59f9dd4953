"""Text values that a sentence gives to a field which holds another."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from grounding_core.checks.fields.facts import is_identifier, name_of, words_of
from grounding_core.checks.fields.matching import Fact, FactIndex, KeyMention, ValueMention
from grounding_core.checks.fields.presence import Reading, field_words, read_mention
from grounding_core.checks.fields.statements import Statement
from grounding_core.evidence.records import FieldKind, Record
from grounding_core.text.spans import Span
from grounding_core.text.words import fold, stopwords

# Bounds the work on one very wide record.
_MOST_FIELDS = 200


class Origin(Enum):
    """Where a wrong value comes from."""

    OTHER_RECORD = auto()
    OTHER_KEY = auto()
    NOWHERE = auto()


class Misplaced(NamedTuple):
    """A wrong value in the answer, and the field that holds the right one.

    Attributes:
        plain: Whether the sentence says so little else that it can mean nothing else.
    """

    span: Span
    origin: Origin
    right: Fact
    plain: bool


def misplaced_values(statement: Statement, index: FactIndex) -> Iterator[Misplaced]:
    """The wrong values in a sentence that neither denies nor supposes anything."""
    words = set(statement.sentence.words)
    if words & field_words("negators") or words & field_words("unreal"):
        return
    for span, origin, right in _candidates(statement, index):
        if right and words.isdisjoint(set(words_of(fold(right.field.value))) - stopwords()):
            names_subject = any(mention.value.identified for mention in statement.values)
            is_proved = origin is Origin.OTHER_KEY or (
                origin is Origin.OTHER_RECORD and names_subject
            )
            plain = is_proved and _says_little_else(statement)
            yield Misplaced(span, origin, right, plain)


def _candidates(
    statement: Statement, index: FactIndex
) -> Iterator[tuple[Span, Origin, Fact | None]]:
    for mention in statement.values:
        if right := _own_value(statement, mention, index):
            yield statement.span(mention), Origin.OTHER_RECORD, right
        elif right := _value_of_named_key(statement, mention, index):
            yield statement.span(mention), Origin.OTHER_KEY, right
    if unknown := _unknown_state(statement, index):
        yield unknown[0], Origin.NOWHERE, unknown[1]


def _own_value(statement: Statement, mention: ValueMention, index: FactIndex) -> Fact | None:
    """What the one thing named has, where the sentence gives it a like record's value."""
    value = mention.value
    if len(statement.subjects) != 1 or not statement.sure_of_subjects or value.identified:
        return None
    subject, other = statement.subjects[0], next(iter(value.by_entity.values()))
    if len(value.paths) > 1 or any(record in value.by_entity for record in subject.lineage()):
        return None
    facts = index.texts_of(subject)[:_MOST_FIELDS]
    said = " ".join(statement.words(mention))
    if any(said in " ".join(words_of(fold(fact.field.raw))) for fact in facts):
        return None
    own = [fact for fact in facts if fact.field.path == other.field.path]
    return own[0] if len(own) == 1 else None


def _value_of_named_key(
    statement: Statement, mention: ValueMention, index: FactIndex
) -> Fact | None:
    """What a key holds, where the sentence says "KEY is VALUE" with a sister field's value."""
    key = next((key for key in reversed(statement.keys) if key.after <= mention.first), None)
    if key is None or key.key.paths & mention.value.paths or len(mention.value.by_entity) > 1:
        return None
    other = next(iter(mention.value.by_entity.values()))
    if _value_start(statement, key) != mention.first or is_identifier(other.field):
        return None
    return _held(key, other.entity, index)


def _unknown_state(statement: Statement, index: FactIndex) -> tuple[Span, Fact | None] | None:
    """A state, such as "delivered", that the evidence nowhere has, where it has another."""
    states, words = field_words("states"), statement.sentence.words
    at = next((at for at, word in enumerate(words) if word in states), None)
    subject = None if at is None else _only_subject(statement, index)
    if at is None or subject is None or index.in_free_text([words[at]]):
        return None
    span = statement.word_spans[at]
    if read_mention(statement.sentence, span) != Reading(present=True, plain=True):
        return None
    facts = index.texts_of(subject)[:_MOST_FIELDS]
    return span, next((fact for fact in facts if _is_state(fact)), None)


def _is_state(fact: Fact) -> bool:
    is_status = not field_words("state_keys").isdisjoint(name_of(fact.field.path).words)
    return is_status and fold(fact.field.raw) in field_words("states")


def _only_subject(statement: Statement, index: FactIndex) -> Record | None:
    if len(statement.subjects) == 1 and statement.sure_of_subjects:
        return statement.subjects[0]
    return index.only_entity


def _value_start(statement: Statement, key: KeyMention) -> int | None:
    """The position of the word that a colon or a verb such as "is" links to a key."""
    sentence, at = statement.sentence, key.after
    while at < len(sentence.words) and sentence.words[at] in field_words("links"):
        at += 1
    rest = statement.span(key).end - sentence.start
    linked = at > key.after or sentence.folded[rest : rest + 4].lstrip("*").startswith(":")
    return at if linked and at < len(sentence.words) else None


def _held(key: KeyMention, entity: Record, index: FactIndex) -> Fact | None:
    facts = index.texts_of(entity)[:_MOST_FIELDS]
    held = [fact for fact in facts if fact.field.path in key.key.paths]
    return held[0] if len(held) == 1 and held[0].kind is FieldKind.TEXT else None


def _says_little_else(statement: Statement) -> bool:
    mentions: list[KeyMention | ValueMention] = [*statement.keys, *statement.values]
    used = {word for mention in mentions for word in statement.words(mention)}
    other = set(statement.sentence.words) - used - field_words("links")
    return len(other - stopwords()) <= 1 and other.isdisjoint(field_words("relations"))
