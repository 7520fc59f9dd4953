"""What an answer's own code brings in, as against what it takes from the project."""

from __future__ import annotations

import re

from grounding_core.checks.code.symbols.mentions import STRING_OR_COMMENT, is_programming
from grounding_core.evidence.workspace.definitions import IDENTIFIER
from grounding_core.text.answer import Answer
from grounding_core.text.markdown import Code

_ARGUMENT_VALUE = re.compile(r"\w=\[([\w, ]{1,200}+)\]")
_FROM_PLACEHOLDER = re.compile(r"from (?:my|your)[\w.]{1,60}+ import ([\w, ]{1,200}+)")
_NUMBER = re.compile(r"(?<![\w.])\d{1,12}+(?:\.\d{1,6}+)?+")


def given_text(block: Code) -> str:
    """The part of a block that is the answer's own data: of a program, its strings and paths."""
    if not is_programming(block.language):
        return block.text
    words = " ".join(STRING_OR_COMMENT.findall(block.text)).split()
    return " ".join(word for word in words if not word.isalpha())


def chosen_names(answer: Answer) -> frozenset[str]:
    """The names that its programs give as strings, and the reader's own. Use as a view."""
    blocks, inline = answer.regions.code_blocks, answer.regions.inline_code
    texts = [
        text
        for block in blocks
        if is_programming(block.language)
        for text in STRING_OR_COMMENT.findall(block.text)
        if text[1:-1].isidentifier()
    ]
    for code in (*blocks, *inline):
        texts += _ARGUMENT_VALUE.findall(code.text) + _FROM_PLACEHOLDER.findall(code.text)
    return frozenset(IDENTIFIER.findall(" ".join(texts)))


def numbers_in_blocks(answer: Answer) -> frozenset[float]:
    """The numbers in its code blocks. Use as a view."""
    blocks = answer.regions.code_blocks
    return frozenset(float(number) for block in blocks for number in _NUMBER.findall(block.text))
