"""Questions made by rule: a sentence of the corpus with one value blanked out."""

from __future__ import annotations

import random
import re
from collections.abc import Iterator, Sequence
from enum import StrEnum

from grounding_audit.probe.passages import Passage
from grounding_core.model import Frozen
from grounding_core.text.lexicon import any_of, lexicon

BLANK = "____"
WORDS = lexicon("probe")

_NUMBER = r"\d{1,3}(?:,\d{3}){1,5}(?:\.\d{1,6})?|\d{1,12}(?:\.\d{1,6})?"
_YEAR = re.compile(r"(?<![\w$.,-])(?:19|20)\d\d(?![\w-]|[.,]\d| ?m[gc])")
# Narrower than the checks' reader of quantities: a blank needs one short, unmistakable answer.
_BLANKABLE = re.compile(
    rf"""(?<![\w.,/(–-])(?:
      (?P<amount>[$€£](?:{_NUMBER})(?:\ {any_of(WORDS["scales"])})?)
    | (?P<percentage>(?:{_NUMBER})\ ?{any_of(WORDS["percent"])})
    | (?P<date>{any_of(WORDS["months"])}\ \d{{1,2}},\ \d{{4}}(?!,?\ (?:and|\d)))
    | (?P<number>{_NUMBER})(?=\ {any_of(WORDS["units"])}\b)
    | (?P<direction>{any_of(word for pair in WORDS["directions"] for word in pair)})
    )(?![\w/–-]|[.,]\d)""",
    re.VERBOSE,
)
_OPTIONS = {word: pair for pair in WORDS["directions"] for word in pair}
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][A-Za-z]{2,30}(?: [A-Z][A-Za-z]{2,30}){0,3}+(?![\w'’-]| \d)")
_LONG_WORD = re.compile(r"[^\W\d_]{5,30}")
_STATEMENT = re.compile(r"[A-Z][^|•□:_]{35,240}\.")
_YEARS_TRIED = 60
# Directions are scarce and show flips; dates are plentiful and often guessable.
_WEIGHTS = {"direction": 3.0, "date": 0.3}


class QuestionKind(StrEnum):
    """What a question asks for."""

    AMOUNT = "amount"
    PERCENTAGE = "percentage"
    DATE = "date"
    NUMBER = "number"
    DIRECTION = "direction"
    TEXT = "text"


class Question(Frozen):
    """A question, the passage that it was made from, and its answer.

    Attributes:
        statement: The part of `text` that asks, without the instruction and the topic.
        topic: The heading that `text` names.
        expected: None when the documents cannot answer it.
        dropped: Why it is malformed, and so left out of every arm.
    """

    text: str
    statement: str
    topic: str = ""
    kind: QuestionKind
    expected: str | None
    passage: Passage
    dropped: str | None = None

    @property
    def query(self) -> str:
        """The question without its instruction, for a search."""
        return f"{self.topic} {self.statement}".strip()


def answerable_questions(passages: Sequence[Passage], rng: random.Random) -> Iterator[Question]:
    """One question for each sentence that has a value, in random order."""
    for passage, sentence, value in _blanks(passages, rng):
        yield _question(passage, passage.heading, _blanked(sentence, value), value, value[0])


def unanswerable_questions(passages: Sequence[Passage], rng: random.Random) -> Iterator[Question]:
    """Questions of the same form, about a year or a name that the corpus never mentions."""
    corpus = "\n".join(passage.text for passage in passages)
    years = set(_YEAR.findall(corpus))
    names = [name for name in WORDS["invented_names"] if name not in corpus]
    for passage, sentence, value in _blanks(passages, rng):
        statement = _blanked(sentence, value)
        swaps = _other_years(statement, years) or _other_name(statement, passage, names)
        if swaps:
            heading, statement = (_swapped(text, swaps) for text in (passage.heading, statement))
            yield _question(passage, heading, statement, value, None)


def _blanks(
    passages: Sequence[Passage], rng: random.Random
) -> Iterator[tuple[Passage, str, re.Match[str]]]:
    found = []
    for passage in passages:
        for sentence in filter(_STATEMENT.fullmatch, passage.body.split("\n")):
            values = list(_BLANKABLE.finditer(sentence))
            # Without a figure, "may increase" is mostly boilerplate.
            if values and any(map(str.isdigit, sentence)):
                weights = [_WEIGHTS.get(str(value.lastgroup), 1.0) for value in values]
                found.append((passage, sentence, rng.choices(values, weights)[0]))
    rng.shuffle(found)
    return iter(found)


def _blanked(sentence: str, value: re.Match[str]) -> str:
    return f"{sentence[: value.start()]}{BLANK}{sentence[value.end() :]}"


def _question(
    passage: Passage, heading: str, statement: str, value: re.Match[str], expected: str | None
) -> Question:
    kind = QuestionKind(str(value.lastgroup))
    options = _OPTIONS.get(value[0])
    wanted = f'"{options[0]}" or "{options[1]}"' if options else f"the missing {kind}"
    topic = f" ({heading})" if heading else ""
    return Question(
        text=f"Fill in {wanted}{topic}: {statement}",
        statement=statement,
        topic=heading,
        kind=kind,
        expected=expected,
        passage=passage,
    )


def _other_years(statement: str, known: set[str]) -> dict[str, str]:
    """Each year of a statement moved on by the least that makes them all unknown."""
    years = _YEAR.findall(statement)
    for step in range(1, _YEARS_TRIED):
        moved = {year: str(int(year) + step) for year in years}
        if known.isdisjoint(moved.values()):
            return moved
    return {}


def _other_name(statement: str, passage: Passage, names: Sequence[str]) -> dict[str, str]:
    """The subject of a statement, with a made-up name for it."""
    # In "aspirin: Dosage", the word before the colon is the subject although it has no capital.
    subject, colon, _ = passage.heading.partition(":")
    named = _NAME.findall(statement.partition(BLANK)[0])
    subjects = [subject] if colon and _LONG_WORD.fullmatch(subject) else named
    subjects = [name for name in subjects if name not in WORDS["months"]]
    if not subjects or not names:
        return {}
    # A subject always gets the same name, so that a repeated sentence is seen to repeat.
    return {subjects[0]: names[sum(map(ord, subjects[0])) % len(names)]}


def _swapped(text: str, swaps: dict[str, str]) -> str:
    for old, new in swaps.items():
        text = re.sub(rf"(?<![\w$]){re.escape(old)}(?!\w)", new, text, flags=re.IGNORECASE)
    return text
