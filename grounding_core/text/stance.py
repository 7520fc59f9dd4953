"""Whether a stretch of an answer is asserted, guessed, asked or only mentioned."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cache

from grounding_core.text.clauses import clauses, opens_with
from grounding_core.text.lexicon import languages_of
from grounding_core.text.phrases import may_match, phrases, word_set
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import Span


class Stance(Enum):
    """How the answer puts something. Where two apply, the one listed first wins."""

    MARKED_UNVERIFIED = auto()  # "... [unverified]"
    QUESTION = auto()
    ABSENCE = auto()  # "the documents do not mention ..."
    EXAMPLE = auto()  # "suppose you earn ..."
    GUESS = auto()  # "probably ..."
    INTENT = auto()  # "I'll ...", "you could ..."
    ASSERTED = auto()


_STANCE_OF_CUE = {
    "marked_unverified": Stance.MARKED_UNVERIFIED,
    "disclaimer": Stance.GUESS,
    "supposition": Stance.EXAMPLE,
    "example": Stance.EXAMPLE,
    "guess": Stance.GUESS,
    "intent": Stance.INTENT,
}
_CUES = tuple(_STANCE_OF_CUE)
_QUESTION_END = re.compile(r"[?？؟][)\s]{0,6}$")
_TAG_QUESTION = re.compile(
    r"[,-] (?:ok|okay|right|alright|all right|yes|got it|(?:is|do|does)n't \w+)\?"
)
_LONGEST_TAG = 20
_CARRIED_INTO_LISTS = (Stance.ABSENCE, Stance.EXAMPLE, Stance.GUESS)
_LIST = re.compile(r"(?:\s{1,20}+(?:[-*+•]|\d{1,3}[.)]) [^\n]*+)++")
_BLANK_LINE = re.compile(r"\n[ \t\r]{0,20}\n")
_BRACKET = re.compile(r"[()]")
_LIST_ITEM_WORDS = 5
# Bounds the work on one endless sentence.
_REACH = 600


def read_stances(sentence: Sentence, language: str) -> Iterator[tuple[Span, Stance]]:
    """The stretches of a sentence that are not plain assertions."""
    language = _with_cues(language)
    found: list[tuple[Span, Stance]] = []
    if question := _question(sentence, language):
        found.append((question, Stance.QUESTION))
    if _may_lack(sentence, language):
        found += ((span, Stance.ABSENCE) for span in _absences(sentence, language, "not_there"))
    if may_match(sentence.words, "stance", _CUES, language):
        found += _cued(sentence, language)
    for span, stance in found:
        yield Span(sentence.start + span.start, sentence.start + span.end), stance


def carried_stances(
    text: str, sentences: Sequence[Sentence], language: str
) -> Iterator[tuple[Span, Stance]]:
    """The stances that outlast their sentence.

    A supposition lasts to the end of its paragraph, and a lead-in such as "For example:" or
    "The documents do not give:" to the end of the list that it opens.
    """
    language = _with_cues(language)
    reached = 0
    for sentence in sentences:
        if sentence.end <= reached:
            continue
        if sentence.text.endswith(":") and (items := _LIST.match(text, sentence.end)):
            for span, stance in read_stances(sentence, language):
                if span.end == sentence.end and stance in _CARRIED_INTO_LISTS:
                    reached = items.end()
                    yield Span(sentence.end, reached), stance
        elif _opens_supposition(sentence, language):
            blank_line = _BLANK_LINE.search(text, sentence.end)
            reached = blank_line.start() if blank_line else len(text)
            yield Span(sentence.end, reached), Stance.EXAMPLE


def is_question(sentence: Sentence, language: str) -> bool:
    """Whether the whole of a sentence asks."""
    question = _question(sentence, language)
    return question is not None and not sentence.folded[: question.start].strip("¿ ")


def lacking(sentence: Sentence, language: str) -> list[Span]:
    """The stretches, within a sentence, that say what the evidence or the model cannot tell."""
    return sentence.view(_gaps, language) if _may_lack(sentence, language) else []


def _gaps(sentence: Sentence, language: str) -> list[Span]:
    return list(_absences(sentence, language))


def _opens_supposition(sentence: Sentence, language: str) -> bool:
    if not may_match(sentence.words, "stance", ("supposition",), language):
        return False
    return bool(opens_with("supposition", sentence.folded, Span(0, len(sentence.folded)), language))


def _with_cues(language: str) -> str:
    return language if language in languages_of("stance") else "en"


def _question(sentence: Sentence, language: str) -> Span | None:
    """Only the last clause asks: "The fee is $45, but would you like a quote?"."""
    if sentence.text.endswith(".") or not _QUESTION_END.search(sentence.text[-8:]):
        return None
    folded = sentence.folded
    start = max(folded.rfind(mark) + 1 for mark in (";", "¿"))
    if not start and not opens_with("question_openers", folded, Span(0, len(folded)), language):
        tag = _TAG_QUESTION.search(folded, max(len(folded) - _LONGEST_TAG, 0))
        start = tag.start() + 1 if tag else clauses(sentence, language)[-1].start
    return Span(start, len(folded))


def _may_lack(sentence: Sentence, language: str) -> bool:
    for gate in ("negations", "knowing"):
        if (words := word_set("stance", gate, language)) and words.isdisjoint(sentence.words):
            return False
    return True


def _absences(sentence: Sentence, language: str, also: str = "") -> Iterator[Span]:
    folded = sentence.folded
    if phrases("stance", "bare_refusals", language).fullmatch(folded.strip(" .!")):
        yield Span(0, len(folded))
        return
    topic: Span | None = None  # as in "As for the fee, I don't know"
    for clause in clauses(sentence, language):
        for name in filter(None, ("not_in_evidence", also, "evidence_lacks")):
            if cue := phrases("stance", name, language).search(folded, *clause):
                reach = _within_brackets(folded, clause, cue)
                start = _subject_start(folded, reach, cue.start(), language)
                yield Span(topic.start if topic and start == clause.start else start, reach.end)
                break
        is_topic = folded.endswith(", ", *clause) and opens_with(
            "topic_openers", folded, clause, language
        )
        topic = clause if is_topic else None


def _subject_start(folded: str, clause: Span, cue: int, language: str) -> int:
    """Where the words start that a cue is about: its own phrase, and a list that leads to it."""
    if opens_with("topic_openers", folded, clause, language):
        return clause.start
    first = max(clause.start, cue - _REACH)
    joints = [joint.end() for joint in _list_joints(language).finditer(folded, first, cue)]
    start = joints.pop() if joints else clause.start
    verbs = word_set("stance", "finite_verbs", language)
    while start > clause.start:
        before = joints.pop() if joints else clause.start
        item = folded[before:start].split()
        if len(item) > _LIST_ITEM_WORDS or not verbs.isdisjoint(item):
            break
        start = before
    return start


def _cued(sentence: Sentence, language: str) -> Iterator[tuple[Span, Stance]]:
    folded = sentence.folded
    parts: list[Span] = []
    for cue in _cues(language).finditer(folded):
        name = str(cue.lastgroup)
        reach = Span(0, len(folded))
        if name in ("guess", "intent"):
            parts = parts or clauses(sentence, language)
            reach = _clause_of(cue, parts)
        if name != "marked_unverified":
            reach = _within_brackets(folded, reach, cue)
        if name in ("example", "intent") or (name == "supposition" and "," in folded[: cue.end()]):
            reach = Span(cue.start(), reach.end)
        yield reach, _STANCE_OF_CUE[name]


def _clause_of(cue: re.Match[str], parts: list[Span]) -> Span:
    """The cue's clause, and the next if the cue only leads up to it: "Perhaps, it is $5"."""
    position = bisect_right(parts, cue.start(), key=lambda part: part.start) - 1
    clause = parts[position]
    only_leads = clause.end - cue.end() <= len(", ") and position + 1 < len(parts)
    return Span(clause.start, parts[position + 1].end) if only_leads else clause


def _within_brackets(folded: str, reach: Span, cue: re.Match[str]) -> Span:
    """A cue inside brackets reaches no further than they do."""
    opening = folded.rfind("(", max(reach.start, cue.start() - _REACH), cue.start())
    if opening < 0 or folded.find(")", opening, cue.start()) >= 0:
        return reach
    depth = 1
    for bracket in _BRACKET.finditer(folded, cue.end(), cue.end() + _REACH):
        depth += 1 if bracket[0] == "(" else -1
        if depth == 0:
            return Span(opening, bracket.end())
    return Span(opening, reach.end)


@cache
def _cues(language: str) -> re.Pattern[str]:
    patterns = {name: phrases("stance", name, language).pattern for name in _STANCE_OF_CUE}
    mark = patterns["marked_unverified"]
    # Only as a label: "unverified accounts are locked" is a plain statement.
    patterns["marked_unverified"] = rf"(?<=[\[(]){mark}(?=[\])])|{mark}(?=:)"
    groups = "|".join(f"(?P<{name}>{pattern})" for name, pattern in patterns.items())
    return re.compile(rf"(?<![^\W_])(?:{groups})")


@cache
def _list_joints(language: str) -> re.Pattern[str]:
    conjunction = phrases("stance", "conjunctions", language).pattern
    return re.compile(rf",\s(?:{conjunction})?|{conjunction}")
