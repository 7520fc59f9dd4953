"""Calls in an answer's code blocks, with the class of each receiver where the block shows it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from grounding_core.checks.code.symbols.mentions import (
    CALL,
    NameMention,
    is_programming,
    mention_at,
    without_strings,
)
from grounding_core.text.answer import Answer

_CONSTRUCTED = re.compile(
    r"\b(\w{1,80}+)(?::[ ]?\w{1,80}+)? :?= (?:await |new |&)?"
    r"(?:\w{1,80}+\.)?(?:New)?([A-Z]\w{0,80}+)"
    r"(?:::new)?(?:\([^()\n]{0,200}+\)(?!\.)|\(\r?$|\{)"
    r"|\bwith (?:\w{1,80}+\.)?([A-Z]\w{0,80}+)\([^()\n]{0,200}+\) as (\w{1,80}+)"
    r"|[(,] ?(\w{1,80}+): ([A-Z]\w{0,80}+)(?=[,)])",
    re.MULTILINE,
)


class BlockCall(NamedTuple):
    """A call in a code block. `owner` is the class of what it is called on, if known."""

    mention: NameMention
    owner: str | None


def block_calls(answer: Answer) -> Iterator[BlockCall]:
    """The calls that have a known owner or keyword arguments."""
    classes: dict[str, str] = {}
    for block in answer.regions.code_blocks:
        if block.language and not is_programming(block.language):
            continue
        code = without_strings(block.text)
        for made in _CONSTRUCTED.finditer(code):
            classes[made[1] or made[4] or made[5]] = made[2] or made[3] or made[6]
        for call in CALL.finditer(code):
            mention = mention_at(answer.text, block.start + call.start(), block.start + call.end())
            names = [answer.text[start:end] for start, end in mention.parts]
            owner = None
            if len(names) == 2 and not code.endswith(".", 0, call.start()):
                owner = classes.get(names[0]) or (names[0] if names[0][0].isupper() else None)
            if owner or mention.keywords:
                yield BlockCall(mention, owner)
