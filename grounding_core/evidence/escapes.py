"""A source's text as it reads, where JSON or a repr has escaped some characters."""

from __future__ import annotations

import re

from grounding_core.evidence.content import Content
from grounding_core.text.words import fold

_ESCAPE = re.compile(r"\\(?:u[0-9a-f]{4}|x[0-9a-f]{2}|[nt])")
_SIGNS = frozenset("€£¥₹°µ-")


def unescaped(content: Content) -> str:
    """The folded text, with a sign or a space for each escape. Use as `content.view(unescaped)`."""
    return _ESCAPE.sub(_padded, content.folded) if "\\" in content.folded else content.folded


def _padded(escape: re.Match[str]) -> str:
    character = fold(chr(int(escape[0][2:], 16))) if len(escape[0]) > 2 else " "
    character = character if character in _SIGNS else " "
    follows_number = escape.string[escape.start() - 2 : escape.start()].strip()[-1:].isdecimal()
    pad = character.ljust if follows_number and character != "°" else character.rjust
    return pad(len(escape[0]))
