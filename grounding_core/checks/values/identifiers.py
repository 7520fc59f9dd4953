"""Identifiers: an order number, version, section, phone number, e-mail address or DOI."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import ClassVar

from grounding_core.checks.base import Check, Context, Flag, Phase, Softener
from grounding_core.checks.code.cues import cue_words
from grounding_core.checks.values.hedges import is_proposed
from grounding_core.checks.values.read_identifiers import Form, Identifier, key_of, read_identifiers
from grounding_core.checks.values.stated import stated_identifiers
from grounding_core.checks.values.wrong_subject import Held
from grounding_core.evidence.content import Content
from grounding_core.evidence.escapes import unescaped
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.activity import is_about_code
from grounding_core.model import Claim, Evidence, Status
from grounding_core.text.answer import Answer
from grounding_core.text.cues import pooled
from grounding_core.text.messages import excerpt, nearest, not_in_sources
from grounding_core.text.words import fold, words_in

_PIECE = re.compile(r"\d+|[^\W\d_]+")
_DIGITS = re.compile(r"\d")
_SUBSECTION = re.compile(r"\(\w+\)")
_PLACEHOLDER = re.compile(r"xxx|^(?:your|name|user)\w*@|^(?:127\.0\.0\.1|0\.0\.0\.0)$")
_HASH = re.compile(r"[0-9a-f]{7,}")
# Each search reads all the evidence; past this many, a missing identifier is only unverified.
_SEARCHED_PER_ANSWER = 100
_LOCAL_PHONE_DIGITS = 9
_LABEL_REACH = 30
_SHORTEST_REFERENCE = 6
_LONGEST_GROUPED = 20
_FEWEST_SERIAL_DIGITS = 3


def _is_tools_version(flag: Flag[Identifier]) -> bool:
    """In talk of code, a version may be the next one, or a tool's that is known by heart."""
    answer, context = flag.context.answer, flag.context
    sentence = answer.sentence_at(flag.found.start)
    if flag.found.form is not Form.VERSION or sentence is None:
        return False
    is_next = not cue_words("releasing").isdisjoint(sentence.words) and context.evidence.view(
        is_about_code
    )
    return is_next or ("`" in answer.text and not flag.claim.suggestions)


_SOFTENERS = [
    Softener[Identifier](name, reason, applies, code="identifier_unconfirmed")
    for name, reason, applies in (
        (
            "proposed_value",
            "it is only proposed",
            lambda flag: is_proposed(flag.context.answer, flag.found),
        ),
        (
            "emergency_line",
            "it is an emergency line",
            lambda flag: flag.found.key in pooled("figures", "emergency_lines"),
        ),
        ("tools_version", "it may be a version of a tool", _is_tools_version),
    )
]


class IdentifierCheck(Check[Identifier]):
    """Compares identifiers by their letters and digits, whatever the punctuation between."""

    name = "identifier"
    softeners = _SOFTENERS
    phase = Phase.NAME
    codes: ClassVar[Mapping[str, str]] = {
        "identifier_found": "The identifier is in the evidence.",
        "identifier_unconfirmed": "The evidence holds the identifier only in parts, or it is "
        "short enough to be a common term.",
        "identifier_not_found": "The identifier is not in the evidence.",
    }

    def find(self, answer: Answer) -> Iterator[Identifier]:
        for identifier in answer.view(stated_identifiers):
            if not _PLACEHOLDER.search(fold(answer.text[identifier.start : identifier.end])):
                yield identifier

    def judge(self, found: Sequence[Identifier], context: Context) -> Iterator[Claim]:
        searched: dict[str, Evidence | None] = {}
        for identifier in found:
            if context.claimed(identifier):
                continue
            written = context.answer.text[identifier.start : identifier.end]
            folded = fold(written)
            if folded not in searched and len(searched) < _SEARCHED_PER_ANSWER:
                searched[folded] = _search(_pattern(folded, identifier.form), context.evidence)
            quoted = searched.get(folded) or _listed(identifier, context.evidence)
            if quoted:
                message = f"{excerpt(written)} is in the sources."
                status, code = Status.SUPPORTED, "identifier_found"
                yield self.claim(context, identifier, status, code, message, evidence=[quoted])
            elif (
                _is_labelled(identifier, context.answer) or not _is_common_term(identifier)
            ) and not _is_sample_address(folded, context.evidence):
                yield self._missing(identifier, context, was_searched=folded in searched)

    def _missing(self, identifier: Identifier, context: Context, *, was_searched: bool) -> Claim:
        written = context.answer.text[identifier.start : identifier.end]
        suggestions: tuple[str, ...] = ()
        status, code = Status.UNVERIFIED, "identifier_unconfirmed"
        if was_searched:
            known = context.evidence.view(_known).values()
            alike = [held.written for held in known if held.value.form is identifier.form]
            suggestions = nearest(written, alike, cutoff=60)
            if _is_labelled(identifier, context.answer) or _is_provably_missing(
                identifier, fold(written), suggestions, context.evidence
            ):
                status, code = Status.FABRICATED, "identifier_not_found"
        message = not_in_sources(written, suggestions)
        return self.claim(context, identifier, status, code, message, suggestions=suggestions)


def _pattern(folded: str, form: Form) -> re.Pattern[str]:
    """Finds an identifier with other punctuation. It opens with a literal, for speed."""
    if form in (Form.EMAIL, Form.DOI):
        return re.compile(rf"{re.escape(folded)}(?<![\w.-].{{{len(folded)}}})(?![\w-]|\.\w)")
    if form is Form.PHONE:  # with or without the country's and the trunk's prefixes
        gap = r"[ ()./-]{0,3}(?:[a-z]{4} \()?"  # "345-VOTE (8683)"
        return re.compile(gap.join(key_of(folded)[-_LOCAL_PHONE_DIGITS:]) + r"(?!\d)")
    if folded.isdigit() and _LOCAL_PHONE_DIGITS < len(folded) <= _LONGEST_GROUPED:
        return re.compile(rf"(?<!\d){'[ .-]{0,3}'.join(folded)}(?!\d)")  # an ISBN or an account
    pieces = _PIECE.findall(folded.removeprefix("v") if form is Form.VERSION else folded)
    if form is Form.VERSION and pieces[-1] == "x":
        pieces.pop()
    first = pieces[0]
    pattern = rf"{first}(?<!{'[0-9]' if first.isdigit() else '[a-z]'}{first})"
    for before, piece in pairwise(pieces):
        optional = form is Form.CODE or before.isdigit() != piece.isdigit()
        pattern += rf"[\W_]{{{0 if optional else 1},3}}{piece}"
    is_short_hash = form is Form.CODE and _HASH.fullmatch(folded) and not folded.isdigit()
    return re.compile(pattern + ("" if is_short_hash or not pieces[-1].isdigit() else r"(?!\d)"))


def _search(pattern: re.Pattern[str], evidence: EvidenceIndex) -> Evidence | None:
    for source in evidence.supporting:
        if match := pattern.search(source.content.view(unescaped)):
            return source.quote(*match.span())
    return None


def _identifiers_of(content: Content) -> list[Identifier]:
    return read_identifiers(content.text, content.view(unescaped))


def _known(evidence: EvidenceIndex) -> dict[str, Held[Identifier]]:
    return {
        identifier.key: Held(source, identifier)
        for source in reversed(evidence.supporting)
        for identifier in source.content.view(_identifiers_of)
    }


def _listed(identifier: Identifier, evidence: EvidenceIndex) -> Evidence | None:
    held = evidence.view(_known).get(identifier.key) if identifier.form is Form.CODE else None
    return held.quote() if held else None


def _is_common_term(identifier: Identifier) -> bool:
    """Whether a code is vocabulary, such as "CO2", "Q3" or "SHA-256", more likely than a name."""
    few_digits = len(_DIGITS.findall(identifier.key)) < 2 and identifier.form is Form.CODE
    return few_digits or identifier.key in pooled("figures", "common_codes")


def _is_sample_address(folded: str, evidence: EvidenceIndex) -> bool:
    """Whether it is at a domain kept for examples, which the sources do not use."""
    texts = (source.content.folded for source in evidence.supporting)
    return "@example." in folded and not any("@example." in text for text in texts)


def _is_labelled(identifier: Identifier, answer: Answer) -> bool:
    """Whether a code in capitals follows a word such as "form", and so is no common term."""
    written = answer.text[identifier.start : identifier.end]
    before = words_in(answer.folded[max(identifier.start - _LABEL_REACH, 0) : identifier.start])
    is_code = identifier.form is Form.CODE and written.isupper() and len(written) > 3
    return (
        is_code
        and not set(before[-2:]).isdisjoint(pooled("figures", "labels_of_codes"))
        and identifier.key not in pooled("figures", "common_codes")
    )


def _is_provably_missing(
    identifier: Identifier, folded: str, suggestions: Sequence[str], evidence: EvidenceIndex
) -> bool:
    if identifier.form is Form.SECTION and (parts := _SUBSECTION.findall(folded)):
        # Statutes print each level on a line of its own.
        number = _pattern(folded.partition("(")[0], Form.SECTION)
        apart = (re.compile(re.escape(part)) for part in parts)
        return not all(_search(pattern, evidence) for pattern in (number, *apart))
    if identifier.form is Form.SECTION:
        article, _, paragraph = folded.rpartition(".")
        numbered = re.compile(rf"(?<![\d.]){re.escape(paragraph)}[.)] ")
        if (
            article
            and _search(numbered, evidence)
            and _search(_pattern(article, Form.SECTION), evidence)
        ):
            return False  # "38.3" for the third paragraph of article 38
        return len(identifier.key) > 2 or bool(suggestions)
    if identifier.form is not Form.CODE:
        return True
    serials = [piece for piece in _PIECE.findall(folded) if piece.isdigit()]
    serial = max(serials, key=len, default="")
    if len(serial) >= _FEWEST_SERIAL_DIGITS and len(serials) == 1 and not suggestions:
        return not _search(_pattern(serial, Form.CODE), evidence)  # "ORD-58213" for order 58213
    shape = _DIGITS.sub("0", identifier.key)
    has_sibling = any(_DIGITS.sub("0", key_of(fold(real))) == shape for real in suggestions)
    # A booking reference has no fixed letters, only a length.
    is_garbled = len(shape) >= _SHORTEST_REFERENCE and any(
        len(real) == len(shape) for real in suggestions
    )
    return has_sibling or is_garbled or len("".join(serials)) > _FEWEST_SERIAL_DIGITS
