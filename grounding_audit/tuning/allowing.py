"""Which flagged texts may go on an allow list."""

from __future__ import annotations

import re

from grounding_core.text.lexicon import lexicon

# One word that starts with no digit and has a joint or a hump: a path, an address, a symbol.
_NAME_IN_CODE = re.compile(r"(?=\S*?(?:[a-z]{2}[A-Z]|\w_|[/@\\.:]\w{2})|--?[a-z])[^\s\d$€£¥₹]\S*")
_CODES_OF_VALUES = ("number", "date", "time", "arithmetic", "schedule", "citation", "line")
_CODES_OF_NAMES = ("name", "symbol", "import", "dependency", "slash_command", "path")
_CALENDAR_WORDS = ("months", "weekdays", "short_weekdays")
_WORD = re.compile(r"[^\W\d_]{2,}")


def names_a_thing(text: str, code: str) -> bool:
    """Whether a text means the same in every answer, unlike "16" or "Monday"."""
    if code.startswith(_CODES_OF_VALUES):
        return False
    calendar = " ".join(str(lexicon("calendar").get(name, "")) for name in _CALENDAR_WORDS)
    if set(_WORD.findall(text.lower())) <= set(_WORD.findall(calendar)):
        return False
    return code.startswith(_CODES_OF_NAMES) or bool(_NAME_IN_CODE.fullmatch(text.strip("`")))
