"""An answer with its flags marked, for a terminal."""

from __future__ import annotations

from collections.abc import Sequence

from rich.text import Text

from grounding_core.model import Claim, Source, Status
from grounding_core.render.marks import pieces
from grounding_core.render.quotes import surround
from grounding_core.render.safe import printable

_COLOURS = {
    Status.UNVERIFIED: "yellow",
    Status.FABRICATED: "red",
    Status.CONTRADICTED: "magenta",
}
_QUOTES_SHOWN = 2


def marked_answer(answer: str, flags: Sequence[Claim]) -> Text:
    """The answer with a numbered label after each flag, so that it reads without colour."""
    text = Text()
    for piece in pieces(answer, flags):
        style = None if piece.top is None else f"underline {_COLOURS[flags[piece.top].status]}"
        text.append(printable(piece.text), style)
        for position in piece.ending:
            status = flags[position].status
            text.append(f" <{position + 1}: {status}>", f"bold {_COLOURS[status]}")
    return text


def flag_details(number: int, flag: Claim, sources: Sequence[Source]) -> Text:
    """A flag's status, message and evidence."""
    text = Text()
    text.append(f"{number}. {flag.status}", f"bold {_COLOURS[flag.status]}")
    text.append(f" ({printable(flag.code)})", "dim")
    text.append(f"\n   {printable(flag.message)}")
    if flag.derivation:
        text.append(f"\n   working: {printable(flag.derivation)}")
    for evidence in flag.evidence[:_QUOTES_SHOWN]:
        source_id, before, match, after = (
            printable(part).replace("\n", "\n     ") for part in surround(evidence, sources)
        )
        text.append(f"\n   {source_id}: ", "dim")
        text.append(before).append(match, "bold").append(after)
    return text
