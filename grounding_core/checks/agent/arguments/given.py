"""What an agent was given, and whether a value is in it or follows from it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import combinations, islice
from typing import NamedTuple

from grounding_core.checks.agent.arguments.read import EMAIL, Argument, Holds
from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.tools.names import keeps_notes, leaves, name_words, word_set
from grounding_core.evidence.tools.outcome import Outcome, outcome_of
from grounding_core.evidence.tools.transcripts import notice
from grounding_core.model import Evidence, Role
from grounding_core.text.messages import nearest
from grounding_core.text.words import fold

# An escaped line break may stand right before a value.
_START = r"(?:(?<![a-z0-9])|(?<=\\[nrt]))"
_RUN = re.compile(r"[^\W_]+")
_KEYED = re.compile(
    r"""(?<!\w)(\w{1,40}+)\\?["']?[:=] ?\[?\\?["']?([^\s"'\\,{}\[\]][^\n"'\\,}\]]{0,79})"""
)
_NUMBER = re.compile(
    r"(?<![\w.:/-])-?(\d{1,3}(?:,\d{3})+|\d{1,12})(\.\d+|,\d\d\b)?(k\b|(?![\w:/]|-\d))"
)
_TOKEN = re.compile(r"[\w#+][\w.@/:+-]{2,200}(?<![.:])")
_SHORT_NUMBER = 4
_OPERANDS = 60
_CANDIDATES = 20_000


class _Text(NamedTuple):
    source: IndexedSource
    folded: str
    typed: bool


class Given:
    """The user's words, the instructions and the tool results, without the model's own words."""

    def __init__(self, sources: Iterable[IndexedSource]) -> None:
        self._texts = [
            _Text(source, source.content.view(_not_echoed), source.content.source.role is Role.USER)
            for source in sources
        ]

    @classmethod
    def of(cls, evidence: EvidenceIndex) -> Given:
        """What some evidence gives. Use it as a view."""
        return cls(evidence.supporting)

    def find(self, argument: Argument) -> Evidence | None:
        """Where a value stands, in any spelling that means the same."""
        value = fold(argument.value)
        if argument.holds is Holds.AMOUNT:
            wanted = abs(_amount(value))
            return next(
                (quote for n, quote in self._numbers() if wanted in (n, round(n * 100))), None
            )
        if argument.holds is Holds.ID and value.isdigit() and len(value) <= _SHORT_NUMBER:
            return self._short_id(value, argument.name)
        if argument.holds is Holds.EMAIL:
            return self._search(rf"(?<![.+_-]){re.escape(value)}(?![\w-]|\.\w)", value)
        if argument.holds in (Holds.URL, Holds.PATH):
            value = re.sub(r"^(?:\w+://)?(?:www\.)?(?:\./)?|/$|#.*", "", value)
            return self._search(rf"{re.escape(value)}(?![\w-]|\.\w)", value)
        if argument.holds is Holds.DATE:
            return self._search(value[:10], value[:10])
        runs = _RUN.findall(value)
        # People group the digits of a long number as they like.
        gap = r"[ ().-]{0,2}" if sum(map(str.isdigit, value)) > 6 else ""
        pieces = (gap.join(piece) for run in runs for piece in re.findall(r"\d+|\D+", run))
        pattern = r"[\W_]{0,3}".join(pieces) + r"(?![a-z0-9]|_[a-z0-9])"
        return self._search(
            pattern, "" if gap else re.split(r"(?<=\D)\d|(?<=\d)\D", "".join(runs[:1]))[0]
        )

    def follows(self, argument: Argument) -> bool:
        """Whether a value that stands nowhere may be put together from what does."""
        value, holds = fold(argument.value), argument.holds
        if holds is Holds.AMOUNT:
            return self._may_be_calculated(abs(_amount(value)))
        if holds is Holds.DATE:
            return self._may_be_meant(value)
        if holds is Holds.STREET:
            return self._has_all(set(_RUN.findall(value)) - _words("street"))
        if holds is Holds.PATH:
            return self._has_all(
                part for part in re.split(r"[/\\]", value) if not set(part) & set("*?")
            )
        if holds is Holds.URL:
            host, _, path = re.sub(r"^\w+://|[?#].*", "", value).partition("/")
            site = host.removeprefix("www.")
            if not path:
                return self._has_all([site]) or (
                    self._has_all(site.split(".")[:1], typed=True) and not self._rivals(argument)
                )
            return self._has_all([site, *path.split("/")])
        if holds is Holds.EMAIL:
            return False
        # The user may leave out a prefix or a country code.
        if digits := re.fullmatch(r"[a-z]+[_#-]?(\d{3,})|\+\d{1,3}?[ -]?0?([\d -]{9,12})", value):
            bare = "[ ().-]{0,2}".join(filter(str.isdigit, digits[1] or digits[2]))
            return bool(self._search(rf"(?<![_-])0?{bare}(?![\w-])", "", typed=bool(digits[1])))
        parts = re.split(r"[/:]", value) if re.search(r"[\d/]", value) else _RUN.findall(value)
        return len(parts) > 1 and self._has_all(parts) and not self._rivals(argument)

    def nearest(self, argument: Argument) -> tuple[str, ...]:
        """The real values that the model may have meant."""
        if rivals := self._rivals(argument):
            return nearest(argument.value, rivals, cutoff=0)
        if argument.holds is Holds.AMOUNT:
            keyed = self._keyed(word_set("tool_arguments", "holds", "amount"))
            return nearest(argument.value, keyed, cutoff=0)
        return nearest(argument.value, self._matches(_TOKEN), cutoff=60)

    def _rivals(self, argument: Argument) -> list[str]:
        """The values of the same sort that were given."""
        if argument.holds is Holds.EMAIL:
            return self._matches(EMAIL)
        if argument.holds is Holds.URL:
            return self._matches(re.compile(r"(?:https?://|www\.)[^\s\"'\\<>)]+"))
        words = name_words(argument.name)
        names = ["".join(words).removesuffix("s"), words[0], words[-1].removesuffix("s")]
        return next(filter(None, (self._keyed({name}) for name in names)), [])

    def _keyed(self, names: frozenset[str] | set[str]) -> list[str]:
        return [
            value
            for text in self._texts
            for key, value, _ in text.source.content.view(_fields)
            if "".join(key) in names
        ][-_CANDIDATES:]

    def _matches(self, pattern: re.Pattern[str]) -> list[str]:
        found = (
            text.source.content.source.text[match.start() : match.end()]
            for text in reversed(self._texts)
            for match in pattern.finditer(text.folded)
        )
        return list(islice(found, _CANDIDATES))

    def _search(self, pattern: str, literal: str, *, typed: bool = False) -> Evidence | None:
        compiled = re.compile(_START + pattern)
        for source, folded, by_user in self._texts:
            if by_user >= typed and literal in folded and (found := compiled.search(folded)):
                return source.quote(*found.span())
        return None

    def _has_all(self, parts: Iterable[str], *, typed: bool = False) -> bool:
        return all(
            self._search(rf"{re.escape(part)}(?![a-z0-9])", part, typed=typed)
            for part in parts
            if part.strip(".~")
        )

    def _short_id(self, value: str, name: str) -> Evidence | None:
        """Small numbers are everywhere, so where a result labels its ids only those count."""
        alone = re.compile(rf"(?<![\w.,:$-]){value}(?![\w%]|[.,:/-]\d)|(?<=[a-z][,:-]){value}\b")
        labels = {"id", "number", "no", *name_words(name)}
        for source, folded, typed in self._texts:
            fields = () if typed else source.content.view(_fields)
            ids = [(held, at) for key, held, at in fields if labels.intersection(key[-1:])]
            if at := next((at for held, at in ids if re.match(rf"{value}\b(?![.:-]\d)", held)), 0):
                return source.quote(at, at + len(value))
            marked = re.compile(rf"(?:#|/|\b(?:{'|'.join(labels)})s?\W{{1,6}}){value}\b")
            if found := (marked if ids else alone).search(folded):
                return source.quote(*found.span())
        return None

    def _numbers(self) -> Iterator[tuple[float, Evidence]]:
        for source, folded, _ in reversed(self._texts):
            for found in _NUMBER.finditer(folded):
                number = float(found[1].replace(",", "") + (found[2] or "").replace(",", "."))
                yield number * (1000 if found[3] else 1), source.quote(*found.span())

    def _may_be_calculated(self, wanted: float) -> bool:
        """Whether it is a sum, difference, multiple, share or percentage of given numbers."""
        numbers = list(dict.fromkeys(n for n, _ in islice(self._numbers(), _CANDIDATES) if n))
        few = numbers[:_OPERANDS]
        reached = [n * k for n in few for k in (0.5, 2, 3, 4, 1 / 3, 0.25)]
        reached += map(sum, combinations(few[: _OPERANDS // 2], 3))
        for a, b in combinations(few, 2):
            small, large = sorted((a, b))
            share = a * b / 100
            reached += [a + b, large - small, a * b, large / small, share, share + small]
            reached += [a + share, b + share, abs(a - share), abs(b - share)]
        return not wanted or any(abs(n - wanted) < 0.006 or n * 100 == wanted for n in reached)

    def _may_be_meant(self, date: str) -> bool:
        """A date is wrong only beside others that the user gave outright."""
        typed = " ".join(text.folded for text in self._texts if text.typed)
        is_relative = not _words("relative_time").isdisjoint(_RUN.findall(typed))
        day = rf"0?{int(date[8:10])}(?:st|nd|rd|th)?(?![a-z0-9])"
        has_dates = re.search(r"\b20\d\d\b", typed)
        return is_relative or not has_dates or bool(self._search(rf"(?<!:){day}(?!:)", ""))


def _words(group: str) -> frozenset[str]:
    return word_set("tool_arguments", "words", group)


def _amount(value: str) -> float:
    return float(re.sub(r"[^\d.]", "", value))


def _fields(content: Content) -> list[tuple[list[str], str, int]]:
    """The `key: value` pairs of a result in any notation, with the offset of each value."""
    text = content.source.text
    return [
        (
            name_words(text[slice(*found.span(1))]),
            text[slice(*found.span(2))].strip(),
            found.start(2),
        )
        for found in islice(_KEYED.finditer(content.view(_not_echoed)), _CANDIDATES)
    ]


def _not_echoed(content: Content) -> str:
    """A source's folded text, blank where it repeats arguments that the call did not bear out."""
    call, text = content.source.tool_call, fold(content.source.text)
    if call is None:
        return text
    in_vain = keeps_notes(call) or content.view(outcome_of) is Outcome.FAILED
    in_vain = in_vain or (len(text) < 300 and bool(notice("nothing").search(text) or "[]" in text))
    free = word_set("tool_arguments", "holds", "free_text")
    for keys, value in leaves(call.arguments):
        echo = fold(str(value))
        is_prose = not free.isdisjoint(name_words(keys[-1])) and " " in echo
        if echo.strip() and (in_vain or is_prose) and echo in text:
            text = re.sub(rf"(?<!\w){re.escape(echo)}(?!\w)", " " * len(echo), text)
    return text
