"""Tells a fence around the answer's own statements from one around code."""

from __future__ import annotations

import json
import re

from grounding_core.text.cues import cue
from grounding_core.text.markdown import Code

_OF_PROSE = ("markdown", "md", "latex", "math", "html")
_UNNAMED = ("", "text", "txt", "plaintext")
_TABLE = re.compile(r"[^\n]*\|[^\n]*\n[ |:]*+-[ |:-]++\r?\n")
_SENTENCES = re.compile(r"\s*+[A-Z][^{};=<>\\]*[.!]\s*")
_LEAD_IN = 200


def holds_prose(block: Code, answer: str) -> bool:
    """Whether a block holds a table, a record or sentences that the answer itself gives."""
    lead_in = answer[max(block.outer.start - _LEAD_IN, 0) : block.outer.start].strip()
    if block.language in _UNNAMED and _TABLE.match(block.text):
        return True
    if "`" in lead_in or cue("markup", "leads_to_code").search(lead_in.lower()):
        return False
    if block.language in ("json", *_UNNAMED) and block.text.lstrip().startswith(("{", "[")):
        return _is_json(block.text)
    if block.language in _UNNAMED:
        return _SENTENCES.fullmatch(block.text) is not None
    return block.language in _OF_PROSE and (block.language != "html" or not lead_in)


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
