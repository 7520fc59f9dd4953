"""Text values that a sentence gives to a record which holds another."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from grounding_core.checks.fields.facts import name_of, words_of
from grounding_core.checks.fields.matching import Fact, FactIndex, KeyMention, ValueMention
from grounding_core.checks.fields.presence import Reading, field_words, read_mention
from grounding_core.checks.fields.statements import Statement
from grounding_core.evidence.records import Record
from grounding_core.text.spans import Span
from grounding_core.text.words import fold, stopwords

# Bounds the work on one very wide record.
_MOST_FIELDS = 200


class Misplaced(NamedTuple):
    """A wrong value in the answer, and the field that holds the right one.

    Attributes:
        borrowed: Whether it is another record's, and not one that the evidence nowhere has.
        plain: Whether the sentence names the record and says so little else that it is proved.
    """

    span: Span
    right: Fact
    borrowed: bool
    plain: bool = False


def misplaced_values(statement: Statement, index: FactIndex) -> Iterator[Misplaced]:
    """The wrong values in a sentence that neither denies nor supposes anything."""
    words = set(statement.sentence.words)
    is_named = len(statement.subjects) == 1 and statement.sure_of_subjects
    subject = statement.subjects[0] if is_named else index.only_entity
    if subject is None or words & field_words("negators") or words & field_words("unreal"):
        return
    facts = index.texts_of(subject)[:_MOST_FIELDS]
    found = [
        Misplaced(statement.span(mention), right, borrowed=True, plain=_is_plain(statement))
        for mention in statement.values
        if (right := _own_value(statement, mention, subject, facts))
    ]
    for one in (*found, *_unknown_state(statement, facts, index)):
        if words.isdisjoint(set(words_of(fold(one.right.field.value))) - stopwords()):
            yield one


def _own_value(
    statement: Statement, mention: ValueMention, subject: Record, facts: list[Fact]
) -> Fact | None:
    """What the subject has, where the sentence gives it a like record's value."""
    value, said = mention.value, " ".join(statement.words(mention))
    is_its_own = any(record in value.by_entity for record in subject.lineage())
    if value.identified or is_its_own or len(value.paths) > 1:
        return None
    if any(said in " ".join(words_of(fold(fact.field.raw))) for fact in facts):
        return None
    own = [fact for fact in facts if fact.field.path in value.paths]
    return own[0] if len(own) == 1 else None


def _unknown_state(statement: Statement, facts: list[Fact], index: FactIndex) -> list[Misplaced]:
    """A state, such as "delivered", that the evidence nowhere has, where the status is another."""
    states, sentence = field_words("states"), statement.sentence
    said = next((word for word in sentence.words if word in states), None)
    if said is None or index.in_free_text([said]):
        return []
    span = sentence.word_span(sentence.words.index(said))
    return [
        Misplaced(span, fact, borrowed=False)
        for fact in facts
        if fold(fact.field.raw) in states
        and not field_words("state_keys").isdisjoint(name_of(fact.field.path).words)
        and read_mention(sentence, span) == Reading(present=True, plain=True)
    ][:1]


def _is_plain(statement: Statement) -> bool:
    mentions: list[KeyMention | ValueMention] = [*statement.keys, *statement.values]
    used = {word for mention in mentions for word in statement.words(mention)}
    other = set(statement.sentence.words) - used - field_words("links")
    return (
        any(mention.value.identified for mention in statement.values)
        and len(other - stopwords()) <= 1
        and other.isdisjoint(field_words("relations"))
    )
