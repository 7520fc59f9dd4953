"""Identifiers: order numbers, versions, legal sections, phone numbers, e-mail addresses, DOIs."""

from __future__ import annotations

import re
from enum import StrEnum
from typing import NamedTuple

from grounding_core.checks.values.units import unit_named
from grounding_core.text.scanning import at_digits
from grounding_core.text.spans import Span, blank_out


class Form(StrEnum):
    """The kind of an identifier."""

    EMAIL = "email"
    DOI = "doi"
    PHONE = "phone"
    SECTION = "section"
    VERSION = "version"
    CODE = "code"


class Identifier(NamedTuple):
    """An identifier as written. `key` is its letters and digits, folded."""

    start: int
    end: int
    form: Form
    key: str


_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}+@[a-z0-9-]{1,63}+(?:\.[a-z]{1,63}+){1,6}+(?![\w-])")
# A run of characters that holds a digit, from that digit on; its start is found backwards.
_FROM_DIGIT = re.compile(r"[0-9](?:[a-z0-9]++|[-._](?=[a-z0-9])|\([a-z0-9]{1,4}\))*+")
_LEAD_REVERSED = re.compile(r"(?:[a-z]++|[-_](?=[a-z]))*+")
_DOI = re.compile(r"10\.\d{4,9}/[^\s\"<>\]*`]{1,200}+")
_PHONE = re.compile(
    r"[+(\d](?<![\w.,$/-].)(?:(?<=\+)\d{1,3}(?:[ .-]?\(?\d{1,5}\)?){2,6}+"
    r"|(?<=\()\d{2,5}\) ?\d{3,4}[ .-]?\d{3,4}"
    r"|(?<=1)[-.]\d{3}[-.]\d{3}[-.]\d{4}|(?<=\d)\d\d[-.]\d{3}[-.]\d{4}"
    r"|(?<=0)\d{1,4}(?:[ /-]\d{2,8}+){1,4}+)(?![\w-]|[.,:]\d)"
)
_PHONE_DIGITS = re.compile(r"\d(?:[ ()./-]{0,3}+\d){8}")
_SECTION = re.compile(r"\d[\d.-]*+[a-z]?(?:\([a-z0-9]{1,4}\))++")
_VERSION = re.compile(r"v?\d{1,4}(?:\.(?:\d{1,5}|x)){1,5}(?:-?[a-z]{1,8}\.?\d{0,4})?")
_THOUSANDS = re.compile(r"\d{1,3}(?:\.\d{3})++")
_MEASURE = re.compile(r"[\d.]++(?:s?[-x][\d.]++)*+(?:e-?\d++)?(?:-?[a-z]++)*+[23]?")
_COEFFICIENT = re.compile(r"\d++\.\d++[a-z]_?\d")
_WORD_THEN_NUMBER = re.compile(r"(?:[a-z]++-)++\d[\d.]*+s?(?:-[a-z]++)*+|(?:fy|cy|q\d)-?[\d-]++")
_NUMBERED = re.compile(
    r"(?:(?P<section>§|\b(?:section|article|art\.|rule|clause|regulation|artikel|artículo)s?)"
    r"|(?P<version>\b(?:version|versión|release|ver\.))"
    r"|#|\b(?:no\.|nr\.|number|id|order|invoice|ticket|form|code|isbn(?: is)?|sku))[ :#*]{0,4}$"
)
_PERIOD = re.compile(r"(?:(?:[fc]y-?\d\d(?:\d\d)?[aefp]?|q[1-4]|h[12])-?){1,4}(?:\d\d){0,2}")
_JOINING_WORD = re.compile(r"-(?:to|of|for|by|in|and)-")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]++")
_LONGEST = 80
_SHORTEST_ADDRESS = 20
_LONGEST_LABEL = 16
_FEWEST_PHONE_DIGITS = 9
_FEWEST_SERIAL_DIGITS = 4


def key_of(folded: str) -> str:
    """An identifier without its punctuation and spaces."""
    return _NOT_ALPHANUMERIC.sub("", folded)


def read_identifiers(text: str, folded: str) -> list[Identifier]:
    """The identifiers of a text, in order. Dates in digits may be among them."""
    spans = (
        [(*match.span(), Form.EMAIL) for match in _EMAIL.finditer(folded)] if "@" in text else []
    )
    if "10." in folded:
        spans += [
            (doi.start(), doi.start() + len(doi[0].rstrip(".,;:)")), Form.DOI)
            for doi in _DOI.finditer(folded)
        ]
    for phone in _PHONE.finditer(folded) if _may_hold_a_phone(folded) else ():
        if len(key_of(phone[0])) >= _FEWEST_PHONE_DIGITS:
            spans.append((phone.start(), phone.start() + len(phone[0].rstrip(")")), Form.PHONE))
    if "—" in text:  # a dash between words, which folds to a hyphen
        folded = blank_out(folded, (Span(*dash.span()) for dash in re.finditer("—", text)))
    for run in at_digits(_FROM_DIGIT, folded):
        start = _token_start(folded, run.start())
        if run.end() - start <= _LONGEST and (form := _form(text, folded, start, run.end())):
            spans.append((start, run.end(), form))
    found: list[Identifier] = []
    for start, end, form in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not found or start >= found[-1].end:
            found.append(Identifier(start, end, form, key_of(folded[start:end])))
    return found


def _may_hold_a_phone(folded: str) -> bool:
    return any(at_digits(_PHONE_DIGITS, folded))


def _token_start(folded: str, digit: int) -> int:
    if folded[digit - 1 : digit] in ("", " "):
        return digit
    lead = _LEAD_REVERSED.match(folded[max(digit - _LONGEST, 0) : digit][::-1])
    return digit - (lead.end() if lead else 0)


def _form(text: str, folded: str, start: int, end: int) -> Form | None:
    token = folded[start:end]
    if token[0].isdigit():
        return _form_of_numeral(token, folded, start, end)
    if _VERSION.fullmatch(token):
        return Form.VERSION
    if _PERIOD.fullmatch(token):
        return None
    letters = token.rstrip("0123456789.")
    if (unit := unit_named(letters)) and unit.is_money:  # "USD100"
        return None
    if _WORD_THEN_NUMBER.fullmatch(token) and not text[start : start + 2].isupper():
        return None  # "mid-2019", "top-10"
    return None if token.startswith(("fy", "x")) and token[2:].isdigit() else Form.CODE


def _form_of_numeral(token: str, folded: str, start: int, end: int) -> Form | None:
    if folded[start - 1 : start] in tuple(",$€£") or folded[end : end + 2].strip(",").isdigit():
        return None
    if token.startswith(("0x", "0o", "0b")) and len(token) < _SHORTEST_ADDRESS:
        return None
    if "(" in token:
        return Form.SECTION if _SECTION.fullmatch(token) else None
    label = _NUMBERED.search(folded, max(start - _LONGEST_LABEL, 0), start)
    if label and label["section"]:
        return Form.SECTION
    dotted = token.count(".") > 1 and not _THOUSANDS.fullmatch(token)
    if (dotted or (label and label["version"])) and _VERSION.fullmatch(token):
        return Form.VERSION
    digits = sum(map(str.isdigit, token))
    if label and digits >= _FEWEST_SERIAL_DIGITS and "." not in token:
        return Form.CODE
    if _COEFFICIENT.fullmatch(token):
        return None
    if _MEASURE.fullmatch(token):
        return Form.CODE if token.count("-") > 1 and key_of(token).isdigit() else None
    return (
        Form.CODE if digits >= _FEWEST_SERIAL_DIGITS and not _JOINING_WORD.search(token) else None
    )
