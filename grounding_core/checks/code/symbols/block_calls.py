"""Calls in an answer's code blocks, with what made each receiver where the block shows it."""

from __future__ import annotations

import re
from dataclasses import replace

from grounding_core.checks.code.own_code import without_strings
from grounding_core.checks.code.symbols.mentions import CALL, NameMention, mention_at
from grounding_core.evidence.tools.standard_names import standard
from grounding_core.text.answer import Answer
from grounding_core.text.spans import Span

_ASSIGNED = re.compile(
    r"(?<![\w.])(\w{1,80}+)(?:: ?\w{1,80}+)? :?= (?:await |new |&)?"
    r"(?:(?:\w{1,80}+\.)?(?:New(?=[A-Z]))?(\w{1,80}+)(?:::new)?(?=[({]))?"
)
_ENTERED = re.compile(r"\bwith (?:\w{1,80}+\.)?([A-Z]\w{0,80}+)\([^()\n]{0,200}+\) as (\w{1,80}+)")
_ANNOTATED = re.compile(r"[(,] ?(\w{1,80}+): ([A-Z]\w{0,80}+)(?=[,)])")
_BRACKET = re.compile(r"[()]")
_DEEPEST_CALL = 12
_FOLLOWED = re.compile(r"\s{0,40}+[.\[(?]")


def block_calls(answer: Answer) -> list[NameMention]:
    """The calls in the blocks that may hold a program. Use it as a view."""
    makers: dict[str, set[str | None]] = {}
    calls = []
    for block in answer.regions.code_blocks:
        if block.language and block.language not in standard("languages"):
            continue
        code = without_strings(block.text)
        closings = _closings(code)
        for variable, maker in _bindings(code, closings):
            makers.setdefault(variable, set()).add(maker)
        for call in CALL.finditer(code):
            start, end = block.start + call.start(), block.start + call.end()
            arguments = Span(end + 1, block.start + closings.get(call.end(), call.end()))
            mention = mention_at(answer.text, start, end, arguments)
            receiver, owner = mention.names[0], None
            if len(mention.names) == 2 and not code.endswith(".", 0, call.start()):
                # A variable that is bound in two ways may be of either class.
                owner, *others = makers.get(receiver, [receiver])
                owner = None if others else owner
            if owner or mention.keywords or mention.option_keys:
                calls.append(replace(mention, in_block=True, owner=owner))
    return calls


def _closings(code: str) -> dict[int, int]:
    """Where each opening parenthesis is closed, unless it is nested very deeply."""
    opened: list[int] = []
    closings: dict[int, int] = {}
    for bracket in _BRACKET.finditer(code):
        if bracket[0] == "(":
            opened.append(bracket.start())
        elif opened:
            opening = opened.pop()
            closings |= {opening: bracket.start()} if len(opened) < _DEEPEST_CALL else {}
    return closings


def _bindings(code: str, closings: dict[int, int]) -> list[tuple[str, str | None]]:
    """Each variable, with the class or function that gives its value if there is one."""
    bound = [(name, maker) for maker, name in _ENTERED.findall(code)] + _ANNOTATED.findall(code)
    for assigned in _ASSIGNED.finditer(code):
        closing = closings.get(assigned.end())
        goes_on = closing and _FOLLOWED.match(code, closing + 1)
        bound.append((assigned[1], None if goes_on else assigned[2]))
    return bound
