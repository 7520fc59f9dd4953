"""The citation markers that products use, each rewritten as `[n]`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from grounding_core.text.edits import Edit

_NUMBERED = re.compile(
    r"##(\d{1,3})\$\$|\[ID: ?(\d{1,3})\]|\[cite: ?(\d[\d, ]{0,40})\]"
    r"|\{\{ ?(?:[A-Za-z_]{1,12} ?[:=] ?)(\d{1,3}) ?\}\}"
)
# OpenAI wraps these in private-use characters, which a copy through the clipboard loses.
RESULT_MARKER = re.compile(
    r"\ue200?(?:file)?cite(?:\ue202?turn\d{1,3}[a-z]{3,12}\d{1,3}){1,20}+(?:\ue202L[\dL-]++)?\ue201?"
)
_RESULT_NUMBER = re.compile(r"turn\d+[a-z]+(\d+)")


def marker_edits(text: str) -> Iterator[Edit]:
    """Each marker as `[n]`. OpenAI counts its results from 0."""
    for marker in _NUMBERED.finditer(text):
        yield (*marker.span(), f"[{marker[marker.lastindex or 0]}]")
    for marker in RESULT_MARKER.finditer(text) if "cite" in text else ():
        numbers = (int(number) + 1 for number in _RESULT_NUMBER.findall(marker[0]))
        yield (*marker.span(), f"[{', '.join(map(str, numbers))}]")
