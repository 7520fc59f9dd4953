"""The citations in an answer: "[1]", "(Passages 1 and 2)", "Source 3", "[Source: faq.md]"."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

from grounding_core.text.answer import Answer
from grounding_core.text.cues import pooled
from grounding_core.text.lexicon import any_of
from grounding_core.text.model_output import cited_ids
from grounding_core.text.scanning import Openings
from grounding_core.text.spans import Span, SpanSet

_BRACKETED = re.compile(
    r"\[\[?\^?(?P<square>[^\[\]\n]{1,200}+)\]\]?"
    r"|【(?P<lenticular>[^【】\n]{1,200}+)】"
    r"|\((?P<round>[^()\[\]\n]{1,200}+)\)"
)
_BRACKETED_OR_RAISED = re.compile(
    rf"{_BRACKETED.pattern}|(?<=[.,;])(?P<raised>[¹²³⁴⁵⁶⁷⁸⁹][⁰¹²³⁴⁵⁶⁷⁸⁹]?)"
)
_RAISED_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_WORD_BEFORE = re.compile(r"(?:([^\W\d_]+)|[=:∈×\[])[ \t]*$")
_CODE_NAME_BEFORE = re.compile(
    r"(?:[a-z]_[a-z]+|[a-z][A-Z][a-z]+|\b(?:[a-z]|arg[sv]|arr|buf|nums)|[a-z]\.[a-z]+|\\)$"
)
_AUTHORS_AND_YEAR = re.compile(
    r"(?P<name>[^\W\d_][\w'-]+) (?:et al\.?|& [\w'-]+),? (?:19|20)\d\d\w?"
)
_LOOK_BACK = 24
_LONGEST_RANGE = 30
_LONGEST_NUMBER = 9


class Style(Enum):
    """How a citation is written, which decides how surely it is one."""

    MARKER = auto()  # "[1]"
    LABELLED = auto()  # "(Source 1)"
    MENTION = auto()  # "as passage 1 says"
    NAMED = auto()  # "[Source: Refund policy]"
    AUTHOR = auto()  # "(Smith et al., 2020)"
    BRACKETED_TEXT = auto()  # "[kb-12]", or as easily "[sic]"


@dataclass(frozen=True, slots=True)
class Citation:
    """A reference to sources, by their numbers or by a name (folded)."""

    start: int
    end: int
    style: Style
    numbers: tuple[int, ...] = ()
    name: str = ""


def read_citations(answer: Answer) -> list[Citation]:
    """An answer's citations, in order. Use `answer.view(read_citations)`."""
    return [
        cited for cited in answer.view(read_candidates) if cited.style is not Style.BRACKETED_TEXT
    ]


def citation_spans(answer: Answer) -> SpanSet:
    """The characters that citations cover. Use `answer.view(citation_spans)`."""
    return SpanSet(answer.view(read_citations))


def read_candidates(answer: Answer) -> list[Citation]:
    """The citations, and bracketed texts that are citations only if a source is so named."""
    marks = _BRACKETED if answer.folded.isascii() else _BRACKETED_OR_RAISED
    found = [cited for mark in marks.finditer(answer.folded) if (cited := _bracketed(answer, mark))]
    if listed := [_listed(answer, span) for span in cited_ids(answer.text)]:
        taken = SpanSet(listed)
        found = [*listed, *(cited for cited in found if not taken.overlaps(cited.start, cited.end))]
    if not citation_words("labels").isdisjoint(answer.words):
        taken = SpanSet(found)
        found += [
            cited for cited in _unbracketed(answer) if not taken.overlaps(cited.start, cited.end)
        ]
    return sorted(found, key=lambda cited: cited.start)


def mentioned_numbers(folded: str) -> frozenset[int]:
    """The numbers that a source's own text uses as citations or as labels of its parts."""
    inside = (match[1] for match in _patterns().marker.finditer(folded))
    labelled = (match["numbers"] for match in _patterns().mention.finditer(folded))
    return frozenset(number for text in (*inside, *labelled) for number in _numbers(text))


@cache
def citation_words(name: str) -> frozenset[str]:
    """A word list of all languages together: models mix them in their markers."""
    return frozenset(pooled("citations", name))


@dataclass(frozen=True)
class _Patterns:
    bare: re.Pattern[str]
    marker: re.Pattern[str]
    labelled: re.Pattern[str]
    mention: re.Pattern[str]
    labels: Openings
    named: re.Pattern[str]
    named_line: re.Pattern[str]
    number_or_range: re.Pattern[str]
    place: re.Pattern[str]


@cache
def _patterns() -> _Patterns:
    def words(*names: str) -> str:
        return any_of(sorted(word for name in names for word in citation_words(name)))

    number = r"\d{1,3}+(?![^\W_]|[.,:/]\d|%)"
    dash = rf"(?: ?- ?| {words('ranges')} )"
    joint = rf"(?:{dash}|,? {words('joiners')} |[,;] ?)"
    bare = r"\d{1,3}+(?:(?: ?- ?|[,;] ?)\d{1,3}+){0,20}+"
    label = rf"{words('labels', 'bracketed_labels')}[ _.:#=-]{{0,3}}"
    place = rf"[,;:] ?{words('places')}\b"
    return _Patterns(
        bare=re.compile(rf"(?P<numbers>{bare})(?:†.*|{place}.*)?"),
        marker=re.compile(rf"\[\^? ?({bare}) ?\]"),
        labelled=re.compile(
            rf"(?:see |from |per )?(?P<numbers>(?:{label}){{1,2}}\d{{1,3}}+"
            rf"(?:{joint}(?:{label})?\d{{1,3}}+){{0,20}}+)(?:(?:{place}|: ).*)?"
        ),
        mention=re.compile(
            rf"\b(?<!-){words('labels')} #?(?P<numbers>{number}(?:{joint}{number}){{0,20}})"
            rf"(?!-| {words('counted')}\b)"
        ),
        labels=Openings(citation_words("labels")),
        named=re.compile(rf"{words('name_labels')} ?: ?(?P<name>\S.*)"),
        named_line=re.compile(
            rf"(?:^|(?<=[.!] )) {{0,8}}+(?P<all>{words('name_labels')} ?:"
            r" (?P<name>[^\W_][^\n\[]{0,200}+))$",
            re.MULTILINE,
        ),
        number_or_range=re.compile(rf"(\d+)(?:{dash}(\d+))?"),
        place=re.compile(rf"{place}.*"),
    )


def _bracketed(answer: Answer, match: re.Match[str]) -> Citation | None:
    patterns = _patterns()
    shape = str(match.lastgroup)
    inside = match[shape].strip().translate(_RAISED_DIGITS)
    start, end = match.span()
    if shape != "round" and (bare := patterns.bare.fullmatch(inside)):
        if shape == "square" and _is_value(answer, match, bare["numbers"]):
            return None
        return Citation(start, end, Style.MARKER, _numbers(bare["numbers"]))
    if labelled := patterns.labelled.fullmatch(inside):
        return Citation(start, end, Style.LABELLED, _numbers(labelled["numbers"]))
    if named := patterns.named.fullmatch(inside):
        return Citation(start, end, Style.NAMED, name=patterns.place.sub("", named["name"]))
    if authors := _AUTHORS_AND_YEAR.fullmatch(inside):
        return Citation(start, end, Style.AUTHOR, name=authors["name"])
    if shape != "round" and not answer.text.startswith("(", end) and not _is_index(answer, start):
        return Citation(start, end, Style.BRACKETED_TEXT, name=patterns.place.sub("", inside))
    return None


def _listed(answer: Answer, span: Span) -> Citation:
    """An id in the `citations` field of structured output."""
    name = answer.folded[span.start : span.end]
    if name.isdecimal() and len(name) <= _LONGEST_NUMBER:
        return Citation(span.start, span.end, Style.LABELLED, (int(name),))
    return Citation(span.start, span.end, Style.NAMED, name=name)


def _unbracketed(answer: Answer) -> Iterator[Citation]:
    patterns = _patterns()
    mentions = [
        Citation(*match.span(), Style.MENTION, _numbers(match["numbers"]))
        for match in patterns.labels.find(patterns.mention, answer.folded)
    ]
    yield from mentions
    taken = SpanSet(mentions)
    has_label = ":" in answer.folded and not citation_words("name_labels").isdisjoint(answer.words)
    for line in patterns.named_line.finditer(answer.folded) if has_label else ():
        name = patterns.place.sub("", line["name"]).rstrip(" .*_\r")
        start, end = line.start("all"), line.start("name") + len(name)
        if patterns.bare.fullmatch(name):
            yield Citation(start, end, Style.LABELLED, _numbers(name))
        elif not taken.overlaps(start, end):
            yield Citation(start, end, Style.NAMED, name=name)


def _numbers(text: str) -> tuple[int, ...]:
    numbers: list[int] = []
    for first, last in _patterns().number_or_range.findall(text):
        low, high = int(first), int(last or first)
        numbers += range(low, high + 1) if 0 <= high - low <= _LONGEST_RANGE else (low, high)
    return tuple(dict.fromkeys(numbers))


def _is_value(answer: Answer, match: re.Match[str], numbers: str) -> bool:
    """Whether bracketed numbers are an index, a list or an interval."""
    if _is_index(answer, match.start()):
        return True
    if numbers.isdigit():
        return numbers == "0" and answer.text[match.start() - 1 : match.start()].isalnum()
    before = _WORD_BEFORE.search(answer.folded, max(match.start() - _LOOK_BACK, 0), match.start())
    is_introduced = before is not None and before[1] in (None, *citation_words("value_words"))
    listed = _patterns().number_or_range.findall(numbers)
    if is_introduced or len(set(listed)) < len(listed):
        return True
    return 0 in _numbers(numbers) or match[0].count("[") != match[0].count("]")


def _is_index(answer: Answer, start: int) -> bool:
    return _CODE_NAME_BEFORE.search(answer.text, max(start - _LOOK_BACK, 0), start) is not None
