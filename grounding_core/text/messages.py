"""The nearest real values to an invented one, and how messages show values."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_LONGEST_COMPARED = 300


def nearest(
    value: str, real: Iterable[str], *, limit: int = 3, cutoff: float = 50
) -> tuple[str, ...]:
    """The real values most like `value`, best first; ties go by spelling, not by order given."""
    from rapidfuzz import fuzz, process  # slow to import

    matches = process.extract(
        value[:_LONGEST_COMPARED],
        sorted(set(real)),
        scorer=fuzz.ratio,
        limit=limit,
        score_cutoff=cutoff,
    )
    return tuple(match for match, _, _ in matches)


def excerpt(text: str, length: int = 120) -> str:
    """A text on one printable line, shortened to fit in a message."""
    line = text[: length * 4]
    is_plain = line.isascii() and line.isprintable() and "  " not in line
    line = (line if is_plain else _UNPRINTABLE.sub(" ", line)).strip()
    return line if len(line) <= length else f"{line[: length - 1].rstrip()}…"


def with_nearest(finding: str, suggestions: Sequence[str]) -> str:
    """A finding as a sentence that ends with the nearest real values, if there are any."""
    hint = f"; nearest: {', '.join(map(excerpt, suggestions))}" if suggestions else ""
    return f"{finding}{hint}."


def not_in_sources(text: str, suggestions: Sequence[str] = ()) -> str:
    """The usual message for an invented value."""
    return with_nearest(f"{excerpt(text)} is not in the sources", suggestions)
