"""Arithmetic that an answer writes out."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from grounding_core.checks.values.quantities import Quantity
from grounding_core.text.cues import whole
from grounding_core.text.lexicon import any_of, lexicon

NUMBER, EQUALS, NEGATE = "number", "=", "negate"
_WORD, _BREAK, _UNKNOWN, _SIGN = "word", "break", "unknown", "sign"
_SYMBOLS = {
    "+": ["+"],
    "-": ["-"],
    "*": ["*", "×", "·", "⋅", "✕"],
    "/": ["/", "÷"],
    "^": ["^"],
    "(": ["(", "[", "{"],
    ")": [")", "]", "}"],
    EQUALS: ["=", "≈", "≅", "=~"],
    _UNKNOWN: ["==", "<=", ">=", "!=", "=>", "->", *"<>≤≥√∑²³±!…", "...", "\\"],
    _BREAK: ["\n", "|", ":", ";", ",", ". ", "→", "⇒"],
}
PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, NEGATE: 3, "^": 4}
_ASIDE = re.compile(r"\((?:[a-z][a-z '-]{0,40}+)?(?:(?:19|20)\d\d)?[a-z '-]{0,40}+\)(?<!\(\))")
_SPACED_OPERATOR = re.compile(r"[-x*](?<=\s.)\s")
_OPERATOR_SIGNS = (*"=≈÷×+/", "equals", "minus", "plus", "divided", "multiplied")
_ALGEBRA = re.compile(r"(?!x(?![a-z^]))[a-z_]")
_IN_NAME = re.compile(r"[a-wyz_]")
_LONGEST_GAP = 160
_TAIL = 24
_MOST_LABEL_WORDS = 4
_MOST_TOKENS = 200


class Token(NamedTuple):
    """An operator, a bracket, a word or a number.

    Attributes:
        bracketed: Whether a number stands alone in brackets, as accounts write a negative one.
    """

    kind: str
    number: Quantity | None = None
    bracketed: bool = False


@dataclass(frozen=True, slots=True)
class Expression:
    """Numbers and operators, in postfix order.

    Attributes:
        whole: False when it may be only the end, or the start, of a longer expression.
    """

    postfix: tuple[Token, ...]
    numbers: tuple[Quantity, ...]
    whole: bool

    @property
    def start(self) -> int:
        """Where its first number starts."""
        return self.numbers[0].start

    @property
    def end(self) -> int:
        """Where its last number ends."""
        return self.numbers[-1].end


def read_chains(folded: str, numbers: Sequence[Quantity]) -> list[list[Expression]]:
    """Each run of expressions joined by equals signs, and each calculation that stands alone."""
    if len(numbers) < 2 or not (
        any(map(folded.__contains__, _OPERATOR_SIGNS)) or _SPACED_OPERATOR.search(folded)
    ):
        return []
    chains: list[list[Expression]] = []
    for linked, expression in _expressions(_tokens(folded, numbers)):
        if linked and chains:
            chains[-1].append(expression)
        else:
            chains.append([expression])
    return [chain for chain in chains if any(len(side.numbers) > 1 for side in chain)]


@cache
def _kinds() -> dict[str, str]:
    lists = (*_SYMBOLS.items(), *lexicon("figures")["operators"].items())
    return {spelling: kind for kind, spellings in lists for spelling in spellings}


@cache
def _token_pattern() -> re.Pattern[str]:
    words = whole(any_of(spelling for spelling in _kinds() if spelling[0].isalpha()))
    symbols = any_of(spelling for spelling in _kinds() if not spelling[0].isalpha())
    return re.compile(
        r"(?P<skip>\n\s{0,20}+(?=[=≈]))"
        rf"|(?P<symbol>{words}|(?!/[a-z]){symbols})"
        r"|/?[^\W\d_][\w']*+(?:-[^\W\d_]++)*+"
    )


def _tokens(folded: str, numbers: Sequence[Quantity]) -> list[Token]:
    tokens: list[Token] = []
    position = 0
    for number in numbers:
        if number.is_year and _is_label(number, folded):
            continue
        if number.start - position > _LONGEST_GAP:
            tokens += [*_gap_tokens(folded[position : position + _TAIL]), Token(_BREAK)]
            position = number.start - _LONGEST_GAP
        gap = folded[position : number.start]
        last = tokens[-1].number if tokens else None
        tokens += [Token("*")] if gap == " of " and last and last.is_share else _gap_tokens(gap)
        tokens += _number_tokens(number, folded)
        if _ALGEBRA.match(folded, number.end):
            tokens.append(Token(_UNKNOWN))
        position = number.end
    tokens += _gap_tokens(folded[position : position + _TAIL])
    return tokens


def _is_label(year: Quantity, folded: str) -> bool:
    """Whether a year only labels something, as in "$500 (2019)" or "2019 sales"."""
    before, after = folded[max(year.start - 4, 0) : year.start], folded[year.end : year.end + 3]
    bracketed = before.endswith("(") and after.startswith(")")
    return bracketed or before.endswith((" in ", "for ", "fy", "_(")) or after[1:].isalpha()


def _number_tokens(number: Quantity, folded: str) -> Iterator[Token]:
    written = folded[number.start : number.end]
    bracketed = "(" in folded[max(number.start - 1, 0) : number.end] and (
        ")" in folded[number.start : number.end + 1]
    )
    yield from [Token(_UNKNOWN)] * bool(
        _IN_NAME.match(folded, max(number.start - 1, 0), number.start)
    )
    yield from [Token(_SIGN)] * number.negative
    yield from [Token("(")] * written.count("(")
    if len(number.parts) == 2 and "/" in written:
        yield from (Token(NUMBER, number.parts[0]), Token("/"), Token(NUMBER, number.parts[1]))
    else:
        yield Token(NUMBER, number, bracketed)
    yield from [Token(")")] * written.count(")")


def _gap_tokens(gap: str) -> Iterator[Token]:
    for match in _token_pattern().finditer(_ASIDE.sub(" ", gap) if "(" in gap else gap):
        if match.lastgroup == "symbol":
            yield Token(_kinds().get(match[0], _BREAK))
        elif match.lastgroup is None:
            yield Token(_WORD)


def _expressions(tokens: list[Token]) -> Iterator[tuple[bool, Expression]]:
    """Each expression, and whether an equals sign joins it to the one before."""
    linked = False
    for run, starts_cleanly, ending in _runs(tokens):
        expression = _parse(run, whole=starts_cleanly and ending != _UNKNOWN)
        if expression:
            yield linked, expression
        linked = ending == EQUALS and expression is not None


def _runs(tokens: list[Token]) -> Iterator[tuple[list[Token], bool, str]]:
    """The stretches of numbers and operators: each, whether it starts cleanly, and what ends it.

    A few words may label a number, as in "3 seats × $12 a month".
    """
    run: list[Token] = []
    whole, words = True, 0
    for token in tokens:
        after_value = bool(run) and run[-1].kind in (NUMBER, ")")
        if token.kind == _WORD and run and words < _MOST_LABEL_WORDS:
            whole, words = whole and (after_value or run[-1].kind == "("), words + 1
            continue
        words = 0
        if token.kind in (_WORD, _BREAK, EQUALS, _UNKNOWN):
            yield run, whole, token.kind
            dangling = bool(run) and run[-1].kind in PRECEDENCE and token.kind == _BREAK
            run, whole = [], token.kind != _UNKNOWN and not dangling
        elif after_value and token.kind in (NUMBER, "("):  # "2(3 + 4)" may be a product
            yield run, whole, token.kind
            run, whole = [token], False
        else:
            run.append(token)
    yield run, whole, _BREAK


def _parse(run: list[Token], *, whole: bool) -> Expression | None:
    """The shunting-yard algorithm, forgiving loose ends but noting them."""
    numbers = tuple(token.number for token in run if token.number)
    if not numbers or len(run) > _MOST_TOKENS:
        return None
    kinds = [token.kind for token in run]
    first = next(place for place, kind in enumerate(kinds) if kind in (NUMBER, "(", _SIGN))
    last = max(place for place, kind in enumerate(kinds) if kind in (NUMBER, ")"))
    loose_ends = set(kinds[:first] + kinds[last + 1 :]) - {"(", ")"}
    # Writers leave the brackets out of "36 + 38 / 2".
    careless = "/" in kinds and "(" not in kinds and not {"+", "-", _SIGN}.isdisjoint(kinds[1:])
    output: list[Token] = []
    pending: list[str] = []
    wants_value = True
    for token in run[first : last + 1]:
        kind = (NEGATE if wants_value else "-") if token.kind in ("-", _SIGN) else token.kind
        if wants_value and kind == "+":
            continue
        if wants_value != (kind in (NUMBER, "(", NEGATE)):
            return None
        wants_value = kind not in (NUMBER, ")")
        if kind == NUMBER:
            output.append(token)
        else:
            _shunt(kind, pending, output)
    output += (Token(kind) for kind in reversed(pending) if kind != "(")
    opens_a_tuple = kinds.count("(") > kinds.count(")") and len(numbers) == 1  # "= (0, 3)"
    is_whole = whole and not (loose_ends or careless or opens_a_tuple)
    return Expression(tuple(output), numbers, is_whole)


def _shunt(kind: str, pending: list[str], output: list[Token]) -> None:
    if kind not in ("(", NEGATE):
        least = PRECEDENCE.get(kind, 0)
        while pending and pending[-1] != "(" and PRECEDENCE[pending[-1]] >= least:
            output.append(Token(pending.pop()))
    if kind != ")":
        pending.append(kind)
    elif pending:
        pending.pop()
