"""Fields of records: a yes stated as a no, a blank stated at all, a value in the wrong place."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from rapidfuzz import fuzz

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.evidence.fact_index import Fact, FactIndex, KeyMention, ValueMention
from grounding_core.evidence.facts import is_identifier, name_of, words_of
from grounding_core.evidence.records import Field, Kind, Record, key_words
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.mentions import (
    Reading,
    field_words,
    is_list_item,
    is_thing,
    read_mention,
    singular,
)
from grounding_core.text.nearest import excerpt
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span
from grounding_core.text.stance import Stance
from grounding_core.text.words import fold, stopwords

_PRONOUNS = frozenset({"it", "it's", "its", "this", "he", "she", "his", "her"})
_MOST_SUBJECTS = 8
_MOST_MENTIONS = 40
_MOST_FIELDS = 200
_SAME_WORD = 85
_LONGEST_LEAD_IN = 240


@dataclass
class _Statement:
    """A sentence of the answer, with the keys and values that it mentions.

    Attributes:
        subjects: The things that it names, or else that the last sentence to name any did.
        sure_of_subjects: False when they come from an earlier sentence and may have changed.
    """

    sentence: Sentence
    keys: list[KeyMention]
    values: list[ValueMention]
    subjects: list[Record]
    sure_of_subjects: bool
    lead_in: str

    def span(self, mention: KeyMention | ValueMention) -> Span:
        return Span(self._word_spans[mention.first].start, self._word_spans[mention.after - 1].end)

    def words(self, mention: KeyMention | ValueMention) -> list[str]:
        return self.sentence.words[mention.first : mention.after]

    @cached_property
    def _word_spans(self) -> list[Span]:
        return self.sentence.word_spans()


class FieldCheck(Check[Sentence]):
    """Reads keys as words, so it needs no knowledge of a schema."""

    name = "field"
    phase = Phase.STATEMENT
    languages = frozenset({"en"})
    whole_sentences = True
    codes: ClassVar[Mapping[str, str]] = {
        "field_agrees": "A yes-or-no field says what the answer says.",
        "field_contradicted": "A yes-or-no field says the opposite.",
        "field_null": "The answer states what a null field leaves unknown.",
        "field_doubtful": "A yes-or-no field seems to say the opposite, but the wording, or other "
        "text in the evidence, leaves room for doubt.",
        "field_of_other_record": "The value belongs to another record than the one named.",
        "field_of_other_key": "The value belongs to another field than the one named.",
    }

    def find(self, answer: Answer) -> list[Sentence]:
        return answer.sentences

    def judge(self, found: Sequence[Sentence], context: Context) -> Iterator[Claim]:
        index = context.evidence.view(FactIndex)
        for statement in _statements(found, context.answer, index) if index else ():
            for mention in statement.keys:
                if mention.key.by_kind:
                    yield from self._judge_switch(statement, mention, context)
            if statement.values and _is_simple(statement):
                yield from self._judge_values(statement, context)

    def _judge_switch(
        self, statement: _Statement, mention: KeyMention, context: Context
    ) -> Iterator[Claim]:
        span = statement.span(mention)
        facts, sure = _facts_meant(statement, mention)
        if not facts or context.answer.stance_at(span.start) in (Stance.ABSENCE, Stance.INTENT):
            return
        reading = read_mention(statement.sentence, span, statement.lead_in)
        if reading is None or _is_part_of_a_value(statement, mention):
            return
        if agreeing := next((fact for fact in facts if _agrees(fact, reading)), None):
            message = f"The sources say {_shown(agreeing)}."
            evidence = [agreeing.quote()]
            yield self.claim(
                context, span, Status.SUPPORTED, "field_agrees", message, evidence=evidence
            )
            return
        fact = min(facts, key=lambda fact: (fact.kind is Kind.NULL, fact.field.path))
        in_text = context.evidence.view(FactIndex).in_free_text(statement.words(mention))
        named = _is_named_fully(statement, mention, fact.field)
        if not named and is_thing(statement.sentence, span):
            return
        if in_text and (fact.kind is Kind.NULL or not (named and reading.plain)):
            return
        proved = sure and reading.plain and not in_text
        yield self._conflict(context, span, fact, reading, proved)

    def _conflict(
        self, context: Context, span: Span, fact: Fact, reading: Reading, proved: bool
    ) -> Claim:
        said = f"The answer {'affirms' if reading.present else 'denies'} "
        said += f'"{excerpt(context.answer.text[span.start : span.end])}"'
        if fact.kind is Kind.NULL:
            # Many schemas write null for "none", so a denial may well be right.
            status = Status.FABRICATED if proved and reading.present else Status.UNVERIFIED
            code, message = "field_null", f"{said}, which the sources leave open: {_shown(fact)}."
        else:
            status = Status.CONTRADICTED if proved else Status.UNVERIFIED
            code = "field_contradicted" if proved else "field_doubtful"
            message = f"{said}, but the sources say {_shown(fact)}."
        return self.claim(context, span, status, code, message, evidence=[fact.quote()])

    def _judge_values(self, statement: _Statement, context: Context) -> Iterator[Claim]:
        for mention in statement.values:
            code, right = "field_of_other_record", _own_value(statement, mention)
            if right is None:
                code, right = "field_of_other_key", _value_of_named_key(statement, mention)
            if right is None or _is_mentioned(right.field, statement):
                continue
            span = statement.span(mention)
            written = excerpt(context.answer.text[span.start : span.end])
            owner = "record" if code == "field_of_other_record" else "field"
            yield self.claim(
                context,
                span,
                Status.CONTRADICTED if _is_bare(statement) else Status.UNVERIFIED,
                code,
                f'"{written}" belongs to another {owner}; the sources say {_shown(right)}.',
                evidence=[right.quote()],
                suggestions=[right.field.value],
            )


def _statements(
    sentences: Sequence[Sentence], answer: Answer, index: FactIndex
) -> Iterator[_Statement]:
    subjects: list[Record] = []
    lead_in = ""
    for sentence in sentences:
        values = list(index.values_in(sentence))[:_MOST_MENTIONS]
        named = [one for each in values for one in each.value.identified[: _MOST_SUBJECTS + 1]]
        subjects = list(dict.fromkeys(named)) or subjects
        is_item = is_list_item(sentence, answer)
        follows_on = is_item or not _PRONOUNS.isdisjoint(sentence.words[:1])
        sure = bool(named) or (follows_on and len(subjects) == 1)
        keys = list(index.keys_in(sentence))[:_MOST_MENTIONS]
        if not _is_table_header(sentence, answer):
            known = subjects if len(subjects) <= _MOST_SUBJECTS else []
            yield _Statement(sentence, keys, values, known, sure, lead_in if is_item else "")
        if sentence.text.rstrip("*").endswith(":"):
            lead_in = f"{sentence.folded[-_LONGEST_LEAD_IN:].rstrip('*:')} "
        elif not is_item:
            lead_in = ""


def _is_table_header(sentence: Sentence, answer: Answer) -> bool:
    following = answer.text[sentence.end : sentence.end + 10]
    return "|" in sentence.text and following.lstrip("\r\n |:").startswith("--")


def _facts_meant(statement: _Statement, mention: KeyMention) -> tuple[list[Fact], bool]:
    """The fields that a mention may refer to, and whether it surely refers to one of them."""
    key = mention.key
    every = list(key.by_kind.values())[:_MOST_FIELDS]
    # A key that elsewhere holds a text or a number is no plain yes or no.
    only_switches = len({path for _, path in key.by_kind}) == len(key.paths)
    about = (record for subject in statement.subjects for record in subject.lineage())
    own = [fact for record in about for fact in key.by_entity.get(record, ())[:_MOST_FIELDS]]
    if own:
        unanimous = len({fact.kind for fact in every}) == 1
        return own, only_switches and (statement.sure_of_subjects or unanimous)
    return every, only_switches and len(key.by_entity) == 1


def _agrees(fact: Fact, reading: Reading) -> bool:
    if fact.kind is Kind.NULL:
        ending = key_words(fact.field.path[-1])[-1:]
        return not reading.present and any(
            singular(word) in field_words("null_means_none") for word in ending
        )
    return reading.present == (fact.kind is Kind.TRUE)


def _is_part_of_a_value(statement: _Statement, mention: KeyMention) -> bool:
    """Whether a key's word belongs to a name, as in "Garden Street"."""
    return any(
        value.first <= mention.first and mention.after <= value.after for value in statement.values
    )


def _is_named_fully(statement: _Statement, mention: KeyMention, field: Field) -> bool:
    """Whether a key is named beyond doubt. One word in a group needs the group's name too."""
    if field.record.listed or mention.after - mention.first > 1 or len(field.path) < 2:
        return True
    group = name_of(field.path[:-1]).words[-1:]
    return any(
        fuzz.ratio(name, word, score_cutoff=_SAME_WORD)
        for name in group
        for word in words_of(statement.lead_in) + tuple(statement.sentence.words[:_MOST_FIELDS])
    )


def _is_simple(statement: _Statement) -> bool:
    words = statement.sentence.words
    return field_words("negators").isdisjoint(words) and field_words("unreal").isdisjoint(words)


def _is_bare(statement: _Statement) -> bool:
    """Whether a sentence says little beyond its keys and values, so can mean nothing else."""
    mentions: list[KeyMention | ValueMention] = [*statement.keys, *statement.values]
    used = {word for mention in mentions for word in statement.words(mention)}
    return len(set(statement.sentence.words) - used - stopwords() - field_words("links")) <= 1


def _own_value(statement: _Statement, mention: ValueMention) -> Fact | None:
    """What the one thing named has, where the sentence gives it a like record's value."""
    value = mention.value
    if len(statement.subjects) != 1 or not statement.sure_of_subjects or value.identified:
        return None
    subject = statement.subjects[0]
    if len(value.paths) > 1 or any(record in value.by_entity for record in subject.lineage()):
        return None
    other = next(iter(value.by_entity.values()))
    own = [fact for fact in _facts_of(subject, statement) if fact.field.path == other.field.path]
    said = " ".join(statement.words(mention))
    if len(own) != 1 or any(said in fold(item.raw) for item in subject.fields[:_MOST_FIELDS]):
        return None
    return own[0]


def _value_of_named_key(statement: _Statement, mention: ValueMention) -> Fact | None:
    """What a key holds, where the sentence says "KEY is VALUE" with a sister field's value."""
    key = next((key for key in reversed(statement.keys) if key.after <= mention.first), None)
    if key is None or key.key.paths & mention.value.paths or len(mention.value.by_entity) > 1:
        return None
    between = statement.sentence.words[key.after : mention.first]
    gap = Span(statement.span(key).end, statement.span(mention).start)
    offset = statement.sentence.start
    has_colon = ":" in statement.sentence.folded[gap.start - offset : gap.end - offset]
    if not (between or has_colon) or not field_words("links").issuperset(between):
        return None
    source, field = next(iter(mention.value.by_entity.values()))
    held = [item for item in field.record.fields[:_MOST_FIELDS] if item.path in key.key.paths]
    said = " ".join(statement.words(mention))
    if len(held) != 1 or held[0].kind is not Kind.TEXT or said in fold(held[0].raw):
        return None
    return None if is_identifier(field) else Fact(source, held[0])


def _facts_of(subject: Record, statement: _Statement) -> list[Fact]:
    named = next(
        (m.value.by_entity.get(subject) for m in statement.values if m.value.identified), None
    )
    if named is None:
        return []
    fields = subject.fields[:_MOST_FIELDS]
    return [Fact(named.source, item) for item in fields if item.kind is Kind.TEXT]


def _is_mentioned(field: Field, statement: _Statement) -> bool:
    return not set(words_of(fold(field.value))).isdisjoint(
        set(statement.sentence.words) - stopwords()
    )


def _shown(fact: Fact) -> str:
    return excerpt(f"{'.'.join(fact.field.path[-2:])} = {fact.field.value}")


CHECK = FieldCheck()
