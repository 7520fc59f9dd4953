"""The sentences of an answer: the keys and records that each speaks of, and its wrong values."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from grounding_core.checks.fields.facts import name_of, spelled_kind, words_of
from grounding_core.checks.fields.matching import Fact, FactIndex, Key, KeyMention, ValueMention
from grounding_core.checks.fields.presence import Reading, field_words, read_mention
from grounding_core.evidence.records import FieldKind, Record
from grounding_core.text.answer import Answer
from grounding_core.text.asides import is_list_item
from grounding_core.text.model_output import choices
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span
from grounding_core.text.views import lazy
from grounding_core.text.words import fold, stopwords

_CELL = re.compile(r"[^|]++")
_TABLE_RULE = re.compile(r"[ \t]*+\r?\n[ |:]{0,8}+--")
_LONGEST_LEAD_IN = 240
# These bound the work on one sentence.
_MOST_MENTIONS = 40
_MOST_SUBJECTS = 8
# Bounds the work on one very wide record.
_MOST_FIELDS = 200


class Assertion(NamedTuple):
    """A stretch of the answer that affirms or denies a key, with the words that name it."""

    key: Key
    span: Span
    words: list[str]
    reading: Reading


@dataclass
class Statement:
    """A sentence with what it mentions.

    Attributes:
        subjects: The things that it names, or else that the last sentence to name any did.
        sure_of_subjects: False when they come from an earlier sentence and may have changed.
        lead_in: For an item of a list, the folded line that introduces the list.
        header: For a row of a table, the row of column names.
    """

    sentence: Sentence
    keys: list[KeyMention]
    values: list[ValueMention]
    subjects: list[Record]
    sure_of_subjects: bool
    lead_in: str
    header: Statement | None

    def span(self, mention: KeyMention | ValueMention) -> Span:
        """The offsets of a mention in the answer."""
        spans = self.sentence.word_spans()
        return Span(spans[mention.first].start, spans[mention.after - 1].end)

    def words(self, mention: KeyMention | ValueMention) -> list[str]:
        """The folded words of a mention."""
        return self.sentence.words[mention.first : mention.after]

    def assertions(self) -> Iterator[Assertion]:
        """What it says of the keys that are true, false or null in the evidence."""
        if self.header:
            yield from self._cell_assertions(self.header)
        for mention in self.keys:
            if mention.key.by_kind and not self._is_part_of_a_value(mention):
                span = self.span(mention)
                if reading := read_mention(self.sentence, span, self.lead_in):
                    yield Assertion(mention.key, span, self.words(mention), reading)

    def own_choices(self) -> Iterator[tuple[Span, Fact]]:
        """The chosen values of structured output that its subject has under the same key."""
        for mention in self.values if self.keys and any(choices(self.sentence.text)) else ():
            for subject in self.subjects:
                fact = mention.value.by_entity.get(subject)
                if fact and any(fact.field.path in one.key.paths for one in self.keys):
                    yield self.span(mention), fact

    def _cell_assertions(self, header: Statement) -> Iterator[Assertion]:
        columns = header.keys_by_column
        for column, cell in enumerate(_CELL.finditer(self.sentence.folded)):
            kind = spelled_kind(written := cell[0].strip())
            if (mention := columns.get(column)) and kind in (FieldKind.TRUE, FieldKind.FALSE):
                start = self.sentence.start + cell.start() + cell[0].index(written)
                reading = Reading(present=kind is FieldKind.TRUE, plain=True)
                span = Span(start, start + len(written))
                yield Assertion(mention.key, span, header.words(mention), reading)

    @lazy
    def keys_by_column(self) -> dict[int, KeyMention]:
        """For a row of column names, the key that each one names."""
        row = self.sentence
        return {
            row.folded.count("|", 1, self.span(mention).start - row.start): mention
            for mention in self.keys
        }

    def _is_part_of_a_value(self, mention: KeyMention) -> bool:
        """Whether a key's words belong to a value, or one narrows them: "Mini-SIM card slot"."""
        return any(
            (one.first <= mention.first and mention.after <= one.after)
            or self.span(one).end + 1 == self.span(mention).start
            for one in self.values
            if one.first <= mention.first <= one.after
        )


def statements_about(answer: Answer, index: FactIndex, question: str) -> Iterator[Statement]:
    """The sentences of an answer, but for rows of column names. The question sets the subject."""
    asked = index.values_in(Sentence(0, question, fold(question)))
    subjects = list(dict.fromkeys(one for each in asked for one in each.value.identified))
    lead_in, header = "", None
    for sentence in answer.sentences:
        keys = list(islice(index.keys_in(sentence), _MOST_MENTIONS))
        values = list(islice(index.values_in(sentence), _MOST_MENTIONS))
        named = [one for each in values for one in each.value.identified[: _MOST_SUBJECTS + 1]]
        is_item = is_list_item(sentence, answer)
        starts_afresh = is_item and answer.text[sentence.start - 2 : sentence.start - 1] in ".)"
        subjects = list(dict.fromkeys(named)) or ([] if starts_afresh else subjects)
        follows_on = (
            is_item
            or any(choices(sentence.text))
            or not field_words("pronouns").isdisjoint(sentence.words[:1])
        )
        header = header if "|" in sentence.text else None
        statement = Statement(
            sentence,
            keys,
            values,
            subjects=subjects if len(subjects) <= _MOST_SUBJECTS else [],
            sure_of_subjects=bool(named) or (follows_on and len(subjects) == 1),
            lead_in=lead_in if is_item else "",
            header=header,
        )
        if "|" in sentence.text and _TABLE_RULE.match(answer.text, sentence.end):
            header = statement
        else:
            yield statement
        if sentence.text.endswith(":"):
            lead_in = f"{sentence.folded[-_LONGEST_LEAD_IN:].rstrip(':')} "
        elif not is_item:
            lead_in = ""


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
