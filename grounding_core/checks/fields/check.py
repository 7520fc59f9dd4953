"""Fields of records: a yes stated as a no, a blank stated at all, a value in the wrong place."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from grounding_core.checks.base import Check, Context, Flag, Phase, Softener
from grounding_core.checks.fields.facts import name_of, words_of
from grounding_core.checks.fields.matching import Fact, FactIndex, Key
from grounding_core.checks.fields.presence import (
    Reading,
    field_words,
    is_governed,
    next_noun,
    phrase_around,
    singular,
)
from grounding_core.checks.fields.statements import (
    Assertion,
    Misplaced,
    Statement,
    misplaced_values,
    statements_about,
)
from grounding_core.evidence.records import Field, FieldKind, key_words
from grounding_core.evidence.vocabulary import synonyms_of
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.messages import excerpt
from grounding_core.text.model_output import choices
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span, SpanSet
from grounding_core.text.stance import Stance
from grounding_core.text.words import stem

_LONGEST_QUESTION = 1_000


def _was_changed(flag: Flag[Sentence]) -> bool:
    """Whether a tool was called to set the field that the flag quotes."""
    held = flag.claim.evidence[0].text.partition(":")[0]
    calls = (source.content.source.tool_call for source in flag.context.evidence.documents)
    keys = (key for call in calls if call and call.succeeded for key in call.arguments)
    return key_words(held) in map(key_words, keys)


class FieldCheck(Check[Sentence]):
    """Reads keys as words, so it needs no knowledge of a schema."""

    name = "field"
    phase = Phase.STATEMENT
    languages = frozenset({"en"})
    whole_sentences = True
    codes: ClassVar[Mapping[str, str]] = {
        "field_agrees": "A yes-or-no field, or the field of a choice, says what the answer says.",
        "field_contradicted": "A yes-or-no field says the opposite.",
        "field_doubtful": "A yes-or-no field seems to say the opposite, but the wording, or other "
        "text in the evidence, leaves room for doubt.",
        "field_null": "The answer states what a null field leaves unknown.",
        "field_of_other_record": "The value belongs to another record than the one named.",
        "field_differs": "The record gives another state, which may mean the same.",
    }
    softeners = (
        Softener(
            "set_by_a_call",
            "a tool call may have changed the field",
            _was_changed,
            code="field_doubtful",
            softens=(Status.FABRICATED, Status.CONTRADICTED),
        ),
    )

    def find(self, answer: Answer) -> list[Sentence]:
        return answer.sentences

    def judge(self, found: Sequence[Sentence], context: Context) -> Iterator[Claim]:
        index = context.evidence.view(FactIndex)
        question = (context.question or "")[:_LONGEST_QUESTION]
        for statement in statements_about(context.answer, index, question) if index else ():
            for assertion in statement.assertions():
                stance = context.answer.stance_at(assertion.span.start)
                if stance not in (Stance.ABSENCE, Stance.INTENT):
                    yield from self._judge_assertion(assertion, statement, context)
            for span, fact in statement.own_choices():
                yield self._agreeing(span, fact, context)
            for misplaced in misplaced_values(statement, index):
                if misplaced.borrowed or not context.claimed(misplaced.span):
                    yield self._misplaced(misplaced, context)

    def unread(self, context: Context) -> Iterator[str]:
        chosen = list(choices(context.answer.text))
        judged = SpanSet(self.judge(context.answer.sentences, context) if chosen else ())
        if keys := [one["key"] for one in chosen if not judged.overlaps(*one.span())]:
            yield f"no field of the sources settles {excerpt(', '.join(dict.fromkeys(keys)))}"

    def _judge_assertion(
        self, assertion: Assertion, statement: Statement, context: Context
    ) -> Iterator[Claim]:
        key, span, words, reading = assertion
        facts, sure = _facts_meant(key, statement)
        if agreeing := next((fact for fact in facts if _agrees(fact, reading)), None):
            yield self._agreeing(span, agreeing, context)
        elif facts:
            fact = min(facts, key=lambda fact: (fact.kind is FieldKind.NULL, fact.field.path))
            named = len(words) > 1 or _is_named_fully(fact.field, assertion, statement)
            proved = named or is_governed(statement.sentence, span)
            if not proved and not _is_about_record(assertion, statement, context):
                return
            assertion = assertion._replace(span=phrase_around(statement.sentence, span))
            # What a field denies or leaves open, a description or a review may still say.
            if not context.evidence.view(FactIndex).in_free_text(words):
                yield self._conflict(
                    assertion, fact, context, proved=proved and sure and reading.plain
                )
            elif named and reading.plain and fact.kind is not FieldKind.NULL:
                yield self._conflict(assertion, fact, context, proved=False)

    def _agreeing(self, span: Span, fact: Fact, context: Context) -> Claim:
        message, quoted = f"The sources say {_shown(fact)}.", [fact.quote()]
        return self.claim(context, span, Status.SUPPORTED, "field_agrees", message, evidence=quoted)

    def _conflict(self, said: Assertion, fact: Fact, context: Context, *, proved: bool) -> Claim:
        verb = "affirms" if said.reading.present else "denies"
        opening = f'The answer {verb} "{excerpt(" ".join(said.words))}"'
        if fact.kind is FieldKind.NULL:
            # Many schemas write null for "none", so a denial may well be right.
            status = Status.FABRICATED if proved and said.reading.present else Status.UNVERIFIED
            code, message = "field_null", f"{opening}, which is not known: {_shown(fact)}."
        else:
            status = Status.CONTRADICTED if proved else Status.UNVERIFIED
            code = "field_contradicted" if proved else "field_doubtful"
            message = f"{opening}, but the sources say {_shown(fact)}."
        return self.claim(context, said.span, status, code, message, evidence=[fact.quote()])

    def _misplaced(self, misplaced: Misplaced, context: Context) -> Claim:
        span, right, borrowed, plain = misplaced
        code = "field_of_other_record" if borrowed else "field_differs"
        fault = "belongs to another record" if borrowed else "is not in the record"
        written = excerpt(context.answer.text[span.start : span.end])
        return self.claim(
            context,
            span,
            Status.CONTRADICTED if plain else Status.UNVERIFIED,
            code,
            f'"{written}" {fault}; the sources say {_shown(right)}.',
            evidence=[right.quote()],
            suggestions=[excerpt(right.field.value)],
        )


def _facts_meant(key: Key, statement: Statement) -> tuple[list[Fact], bool]:
    """The fields that a mention may refer to, and whether it surely refers to one of them."""
    about = (record for subject in statement.subjects for record in subject.lineage())
    own = [fact for record in about for fact in key.by_entity.get(record, {}).values()]
    if own:
        all_alike = len(key.by_kind) == 1 and not key.valued
        return own, key.only_switches and (statement.sure_of_subjects or all_alike)
    if key.valued:
        return [], False
    return list(key.by_kind.values()), key.only_switches and len(key.by_entity) == 1


def _agrees(fact: Fact, reading: Reading) -> bool:
    if fact.kind is FieldKind.NULL:
        ending = map(singular, key_words(fact.field.path[-1])[-1:])
        return not reading.present and not field_words("null_means_none").isdisjoint(ending)
    return reading.present == (fact.kind is FieldKind.TRUE)


def _is_named_fully(field: Field, said: Assertion, statement: Statement) -> bool:
    """Whether one word names a field beyond doubt. In a group, that takes the group's name too."""
    group = name_of(field.path[:-1]).words
    if field.record.listed or not group or statement.header:
        return not next_noun(statement.sentence, said.span)
    stems = {*map(stem, words_of(statement.lead_in)), *statement.sentence.terms}
    return not stems.isdisjoint(synonyms_of(stem(group[-1])))


def _is_about_record(said: Assertion, statement: Statement, context: Context) -> bool:
    """False for part of a name, a thing of its own, or a quality of something in free text."""
    sentence = statement.sentence
    before = sentence.text[: said.span.start - sentence.start].rstrip().rpartition(" ")[2]
    if before.istitle() and context.answer.text[said.span.start].isupper():
        return False
    noun = next_noun(sentence, said.span)
    return not (
        context.evidence.view(FactIndex).in_free_text([noun]) if noun else before in ("a", "the")
    )


def _shown(fact: Fact) -> str:
    return excerpt(f"{'.'.join(fact.field.path[-2:])} = {fact.field.value}")
