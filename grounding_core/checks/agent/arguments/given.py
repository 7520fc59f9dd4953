"""What an agent was given, and whether a value is in it or follows from it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from grounding_core.checks.agent.arguments.amounts import Figure, may_be_calculated
from grounding_core.checks.agent.arguments.read import EMAIL, Argument, Holds
from grounding_core.checks.values.quantities import read_quantities, read_spelled_quantities
from grounding_core.evidence.authorship import Author, echoes_in, without_echoes
from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.tools.actions import ActionKind, actions_of
from grounding_core.evidence.tools.names import keeps_notes, leaves, name_words, word_set
from grounding_core.evidence.tools.outcome import Outcome, outcome_of
from grounding_core.evidence.tools.path_arguments import fixed_part
from grounding_core.evidence.tools.purpose import purpose_of
from grounding_core.evidence.tools.transcripts import notice
from grounding_core.model import Evidence, Source
from grounding_core.text.language import detect_language
from grounding_core.text.lexicon import lexicon
from grounding_core.text.messages import nearest
from grounding_core.text.spans import Span
from grounding_core.text.words import fold

# An escaped line break may stand right before a value.
_START = r"(?:(?<![a-z0-9])|(?<=\\[nrt]))"
_RUN = re.compile(r"[^\W_]+")
_KEYED = re.compile(
    r"""(?<!\w)(\w{1,40}+)\\?["']?[:=] ?\[?\\?["']?([^\s"'\\,{}\[\]][^\n"'\\,}\]]{0,79})"""
)
_NUMBER = re.compile(
    r"(?:(?<![\w./-])(?<!\d:)|(?<=usd|eur|gbp))-?"
    r"(?:(?P<comma>\d{1,3}(?:\.\d{3})*,\d\d(?= ?(?:€|eur)))"
    r"|(?:\d{1,3}(?:,\d{3})+|\d{1,12})(?:\.\d+)?)(?![\w:/]|-\d)"
)
_TOKEN = re.compile(r"[\w#+][\w.@/:+-]{2,200}(?<![.:])")
_PUBLIC_SUFFIX = re.compile(r"(?:\.(?:co|com|org|gov|ac))?\.\w+$")
_SHORT_NUMBER = 4
_CANDIDATES = 20_000


class _Text(NamedTuple):
    source: IndexedSource
    folded: str
    typed: bool


class Given:
    """The user's words, the instructions and the tool results, without the model's own words."""

    def __init__(self, sources: Sequence[IndexedSource]) -> None:
        echoes = echoes_in([source.content.source for source in sources])
        self._texts = [
            _Text(
                source,
                without_echoes(source.content.view(_not_echoed), [*map(fold, echoed)]),
                source.author is Author.USER,
            )
            for source, echoed in zip(sources, echoes, strict=True)
        ]

    @classmethod
    def of(cls, evidence: EvidenceIndex) -> Given:
        """What some evidence gives. Use it as a view."""
        # The text that a call wrote is the model's own, but the names that it made are real.
        made = [
            IndexedSource(Content(Source(text=names)), f"{source.id} call")
            for source in evidence.documents
            if (names := source.content.view(_names_made))
        ]
        told = [
            s
            for s in evidence.background
            if s.position is not None or s.author is not Author.APPLICATION
        ]
        return cls([*evidence.documents, *told, *made])

    def find(self, argument: Argument) -> Evidence | None:
        """Where a value stands, in any spelling that means the same."""
        value = fold(argument.value)
        if argument.holds is Holds.AMOUNT:
            wanted = abs(_amount(value))
            equal = (
                text.source.quote_written(*found)
                for number, text, found in self._numbers()
                if wanted in (number, round(number * 100), number / 100)
            )
            return next(equal, None)
        if argument.holds is Holds.ID and value.isdigit() and len(value) <= _SHORT_NUMBER:
            return self._short_id(value, argument.name)
        if argument.holds is Holds.EMAIL:
            return self._search(rf"(?<![.+_-]){re.escape(value)}(?![\w-]|\.\w)", value)
        if argument.holds in (Holds.URL, Holds.PATH):
            value = re.sub(r"^(?:\w+://)?(?:www\.)?(?:\./)?|/$|#.*", "", value)
            return self._search(rf"{re.escape(value)}(?![\w-]|\.\w)", value)
        if argument.holds is Holds.DATE:
            return self._search(value[:10], value[:10])
        escaped = json.dumps(argument.value)[1:-1].lower()
        return self._spelled(value) or (None if value.isascii() else self._spelled(escaped))

    def _spelled(self, value: str) -> Evidence | None:
        """Where the letters and digits of a value stand, however they are separated."""
        pieces = re.findall(r"\d+|[^\W\d_]+", value)
        # People group the digits of a long number as they like.
        gap = r"[ ().-]{0,2}" if sum(map(str.isdigit, value)) > 6 else ""
        pattern = r"[\W_]{0,3}".join(map(gap.join, pieces)) + r"(?![a-z0-9]|_[a-z0-9])"
        return self._search(pattern, "" if gap else max(pieces, key=len, default=""))

    def follows(self, argument: Argument) -> bool:
        """Whether a value that stands nowhere may be put together from what does."""
        value, holds = fold(argument.value), argument.holds
        if holds is Holds.AMOUNT:
            figures = [
                Figure(n, text.folded[max(a - 24, 0) : a], text.folded[a : b + 8], text.typed)
                for n, text, (a, b) in islice(self._numbers(), _CANDIDATES)
            ]
            return may_be_calculated(_amount(value), figures)
        if holds is Holds.DATE:
            return self._may_be_meant(value)
        if holds is Holds.STREET:
            # The rest may be spelled out, shortened or completed from general knowledge.
            house = re.search(r"\d+\w?,? (?:[nsew]\b|north|south|east|west)?\W*[^\W\d]{3}", value)
            start = r"\W+".join(_RUN.findall(house[0] if house else " ".join(value.split()[:-2])))
            return self._has_all(re.findall(r"\d+", value)) and bool(self._search(start, ""))
        if holds is Holds.CODE and not self._has_look_alike(value):
            return True
        if holds is Holds.PATH:
            *folders, file = re.split(r"[/\\]", fixed_part(value))
            is_named = self._has_all([file]) or self._has_all(file.split(".")[:1], typed=True)
            return is_named and self._has_all(folders)
        if holds is Holds.URL:
            return self._may_be_built(value, argument)
        if holds is Holds.EMAIL:
            spoken = re.escape(value).replace("@", " at ").replace(r"\.", r"(?:\.| dot )")
            return bool(self._search(rf"{spoken}\b", " at ", typed=True)) or self._mends(value)
        return self._may_be_completed(value, argument)

    def _may_be_completed(self, value: str, argument: Argument) -> bool:
        # The user may leave out a prefix, leading zeros or a country code.
        if bare := re.fullmatch(r"#?[a-z]+[_#-]?0*(\d{2,})", value):
            return bool(self._search(rf"(?<![_$.-])0*{bare[1]}(?![\w-])", bare[1], typed=True))
        if re.fullmatch(r"(?=.*[a-f])[\da-f]{7,12}", value):  # the start of a hash
            return bool(self._search(rf"{value}[\da-f]{{8}}", value))
        if re.fullmatch(r"\+[\d ()-]{10,20}", value):
            digits = re.sub(r"\D", "", value)
            return any(self._spelled(zero + digits[n:]) for n in (1, 2, 3) for zero in ("", "0"))
        if self._rivals(argument):
            return False
        if re.search(r"[\d/]", value):
            return len(parts := re.split(r"[/:]", value)) > 1 and self._has_all(parts)
        # Where none was listed, a name may be made of the user's words, or tried in a look-up.
        is_made = not value.isalpha() and self._has_all(_RUN.findall(value.split(".", 1)[-1]))
        return is_made or argument.is_for_look_up

    def _may_be_built(self, url: str, argument: Argument) -> bool:
        """Whether a URL is of given parts, or is tried on a site that the user knows by name."""
        host, _, path = re.sub(r"^\w+://|[?#].*", "", url).partition("/")
        site = host.removeprefix("www.").partition(":")[0]
        if self._has_all([site, *(part.removesuffix("s") for part in path.split("/"))]):
            return True
        *prefixes, name = _PUBLIC_SUFFIX.sub("", site).split(".")
        names = "|".join(map(re.escape, [name] if path else [name, *prefixes]))
        if not self._search(rf"(?<![./@-])(?:{names})(?![\w-]|\.\w)", "", typed=True):
            return False
        known = [each for each in self._rivals(argument) if name in each.lower()]
        if not argument.is_for_look_up:
            return not path and not known
        return not path or "?" in url or not any(re.search(r"\w/\w", each) for each in known)

    def nearest(self, argument: Argument) -> tuple[str, ...]:
        """The real values that the model may have meant."""
        if argument.holds is Holds.AMOUNT:
            sums = self._keyed(word_set("tool_arguments", "holds", "amount"))
            return nearest(argument.value, filter(_has_digit, sums), cutoff=0)
        rivals = self._rivals(argument)
        alike = nearest(argument.value, rivals, cutoff=60)
        alike = alike or nearest(argument.value, self._matches(_TOKEN), cutoff=60)
        return alike or nearest(argument.value, rivals, cutoff=0)

    def _mends(self, email: str) -> bool:
        """Whether it is a given address with a slip in its domain put right, as others spell it."""
        name, _, domain = email.partition("@")
        given = [each.lower().partition("@")[::2] for each in self._matches(EMAIL)]
        slips = [host for who, host in given if who == name]
        return any(host == domain for _, host in given) and bool(nearest(domain, slips, cutoff=90))

    def _has_look_alike(self, value: str) -> bool:
        """Whether something given is so like a value that the value must be a reference too."""
        tokens = {token.lower() for token in self._matches(_TOKEN) if _has_digit(token)}
        prefix = re.match(r"[a-z]{2,}[_-]", value)
        is_kin = prefix and any(token.startswith(prefix[0]) for token in tokens)
        return bool(is_kin or nearest(value, tokens, limit=1, cutoff=75))

    def _rivals(self, argument: Argument) -> list[str]:
        """The values of the same sort that were given."""
        if argument.holds is Holds.EMAIL:
            return self._matches(EMAIL)
        if argument.holds is Holds.URL:
            return self._matches(re.compile(r"(?:https?://|www\.)[^\s\"'\\<>)]*[\w/=]"))
        words = name_words(argument.name)
        names = ["".join(words).removesuffix("s"), words[0], words[-1].removesuffix("s")]
        has_digit = _has_digit(argument.value)
        keyed = ([v for v in self._keyed({name}) if _has_digit(v) >= has_digit] for name in names)
        return next(filter(None, keyed), [])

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
                return source.quote_written(*found.span())
        return None

    def _has_all(self, parts: Iterable[str], *, typed: bool = False) -> bool:
        return all(
            self._search(rf"{re.escape(part)}s?(?![a-z0-9])", part, typed=typed)
            for part in parts
            if part.strip(".~") and part not in _words("conventional")
        )

    def _short_id(self, value: str, name: str) -> Evidence | None:
        """Small numbers are everywhere, so where a result labels its ids only those count."""
        alone = re.compile(rf"(?<![\w.,:$-]){value}(?![\w%]|[.,:/-]\d)|(?<=[a-z][,:-]){value}\b")
        labels = {"id", "pk", "key", "index", "number", "no", *name_words(name)}
        marked = re.compile(
            rf"(?:#|/|\b(?:{'|'.join(labels)})s?\W{{1,6}}){value}\b"
            rf"""|(?:[\[({{,|]|^-?) ?["']?{value}["']?(?:$| ?[,|)\]]|: )""",
            re.MULTILINE,
        )
        ids = [
            (text.source, held, at)
            for text in self._texts
            for key, held, at in (() if text.typed else text.source.content.view(_fields))
            if labels.intersection(key[-1:]) or key[:1] == name_words(name)[:1]
        ]
        for source, held, at in ids:
            if re.match(rf"{value}\b(?![.:-]\d)", held):
                return source.quote_written(at, at + len(value))
        for source, folded, typed in self._texts:
            if found := (marked if ids and not typed else alone).search(folded):
                return source.quote_written(*found.span())
        return None

    def _numbers(self) -> Iterator[tuple[float, _Text, Span]]:
        for text in self._texts:
            if text.typed:  # people write "fifty" and "1.5 million"
                language = detect_language(text.folded).replace("und", "en")
                read = read_quantities(text.folded, language)
                for each in read + read_spelled_quantities(text.folded, language):
                    yield from ((n.value, text, Span(each.start, each.end)) for n in each.readings)
            for found in _NUMBER.finditer(text.folded):
                digits = found[0].replace(".", "").replace(",", ".") if found["comma"] else found[0]
                yield _amount(digits), text, Span(*found.span())

    def _may_be_meant(self, date: str) -> bool:
        """A date is wrong only beside others of its month that the user gave outright."""
        typed = " ".join(text.folded for text in self._texts if text.typed)
        is_relative = not _words("relative_time").isdisjoint(_RUN.findall(typed))
        month = lexicon("tool_arguments")["words"]["months"].split()[(int(date[5:7]) - 1) % 12]
        named = rf"{date[:8]}|\b{month}\w*\.? \d\d?(?!\d)|\b\d\d?(?:\w\w)? (?:of )?{month}"
        has_dates = re.search(r"\b20\d\d\b", typed) and re.search(named, typed)
        day = rf"0?{int(date[8:10])}(?:st|nd|rd|th)?(?![a-z0-9])"
        return is_relative or not has_dates or bool(self._search(rf"(?<!:){day}(?!:)", ""))


def _words(group: str) -> frozenset[str]:
    return word_set("tool_arguments", "words", group)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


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


def _names_made(content: Content) -> str:
    """The files that a call wrote, and the names that it was passed, if it changed something."""
    made = (ActionKind.WRITE, ActionKind.EDIT)
    names = [a.path or "" for a in content.view(actions_of) if a.succeeded and a.kind in made]
    call = content.source.tool_call
    if call and purpose_of(call).families and not keeps_notes(call):
        names += (str(value) for _, value in leaves(call.arguments) if " " not in str(value))
    return "" if call and content.view(outcome_of) is Outcome.FAILED else "\n".join(names)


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
