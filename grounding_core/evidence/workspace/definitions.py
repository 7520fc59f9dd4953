"""The functions, types and variables that some code defines, in any of the common languages.

Evidence is mostly fragments that no parser accepts, so definitions are read line by line.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from grounding_core.text.spans import Span

IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*+")

# What tools put before a line of code: "  12\t", "12→", "src/a.py:12:", a diff's sign.
GUTTER = (
    r"(?:[ ]{0,8}+\d{1,7}+(?:\t|→|[:|-]| \||  )"
    r"|[\w./-]{1,200}?\.\w{1,5}[:-](?:\d{1,7}+[:-])?|[+>])?"
)
_MODIFIER = (
    r"(?:(?:export|default|public|private|protected|internal|static|final|abstract|async|unsafe"
    r"|extern|inline|virtual|override|readonly|declare|sealed|open|data|typedef"
    r"|pub(?:\([\w ]{1,20}\))?)[ ]++)"
)
_NAME = r"[A-Za-z_]\w{0,200}+"
_NOT_A_TYPE = (
    r"(?!(?:return|await|new|else|throw|yield|raise|if|elif|for|while|"
    r"with|assert|in|not|and|or|case|go|defer|switch|catch|match|del)\b)"
)
_PARAMETERS = r"\((?:[^()\n]|\([^()\n]{0,200}+\)){0,400}+"
_DEFINITION = re.compile(
    rf"^{GUTTER}(?P<indent>[ \t]{{0,80}}+){_MODIFIER}{{0,5}}+(?:"
    rf"(?:class|struct|interface|trait|enum|union|record|type|namespace|mod|object)[ ]++"
    rf"(?P<type>{_NAME})(?=[ ]*+(?:[:({{<=;\[\r\n]|$|extends|implements|struct|interface|func))"
    rf"|(?:def|function\*?|(?:const )?fn|fun|func(?: \([^()\n]{{1,80}}\))?|macro_rules!)[ ]++"
    rf"(?P<function>{_NAME})(?=[ ]?[(<\[{{]|$)"
    rf"|(?:const|let|var|val|#define)[ ]++(?:mut )?(?P<declared>{_NAME})"
    # A typed function (Java, C, C++), or a method of a JavaScript class.
    rf"|{_NOT_A_TYPE}(?:[\w:<>\[\],*&]{{1,80}}+[ ]++){{0,4}}[*&]{{0,2}}(?:{_NAME}::){{0,3}}"
    rf"(?P<method>{_NAME}){_PARAMETERS}\)(?:[\w :<>\[\],|.]{{0,120}}+)(?:\r?\n[ \t]{{0,40}})?\{{"
    rf"|(?:self\.|this\.|(?:module\.)?exports\.)?(?P<assigned>{_NAME})"
    rf"(?::[^=\n]{{1,120}}+|[ ]{{0,40}}+):?=(?![=>])"
    rf")",
    re.MULTILINE,
)
_ACCESS_LABEL = r"(?:public|protected|private)(?: slots)? ?:|//|/\*"
_INDENTED_LINE = re.compile(rf"^{GUTTER}([ \t]*+)(?!{_ACCESS_LABEL})([^\s#)\]{{])", re.MULTILINE)
_BRACKET = re.compile(r"[()]")
_LONGEST_SIGNATURE = 4_000
_LONGEST_BODY = 400_000


class Definition(NamedTuple):
    """A definition. The offsets are those of its name.

    Attributes:
        kind: "type", "function" or "variable".
        indent: How far its line is indented.
    """

    start: int
    end: int
    name: str
    kind: str
    indent: int


_KINDS = {"type": "type", "function": "function", "method": "function"}


def find_definitions(code: str) -> Iterator[Definition]:
    """Each definition in some code, in order."""
    for match in _DEFINITION.finditer(code):
        group = str(match.lastgroup)
        kind = _KINDS.get(group, "variable")
        yield Definition(*match.span(group), match[group], kind, len(match["indent"]))


def parenthesised(code: str, opening: int) -> Span | None:
    """What stands between the parenthesis at `opening` and its partner; None if there is none."""
    if not code.startswith("(", opening):
        return None
    depth = 0
    for bracket in _BRACKET.finditer(code, opening, opening + _LONGEST_SIGNATURE):
        depth += 1 if bracket[0] == "(" else -1
        if depth == 0:
            return Span(opening + 1, bracket.start())
    return None


def body_of(code: str, definition: Definition) -> tuple[Span, bool]:
    """A definition's text from its name on, and whether something is seen to follow it."""
    limit = min(definition.end + _LONGEST_BODY, len(code))
    for line in _INDENTED_LINE.finditer(code, definition.end, limit):
        if len(line[1]) <= definition.indent and not line[2].isdigit():
            return Span(definition.start, line.start()), True
    return Span(definition.start, limit), False
