"""Drafts that did not end as they should: cut off, filtered, or lost to an error of ours."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from grounding_core.report import Reason, RunInfo
from grounding_core.text.lexicon import lexicon
from grounding_core.turn import Turn

logger = logging.getLogger("grounding")

NO_REDRAFT = "asked to correct its answer, the model gave none"
_DETAILS = {
    "cut_off": "the model was cut off ({}); allow it more tokens",
    "filtered": "the provider withheld or cut the reply ({})",
    "failed": "the provider could not finish the reply ({}); ask again",
}
_DEEPEST = 4


class Draft(NamedTuple):
    """A model's text, and what `why_unfinished` says of its reply."""

    text: str
    unfinished: str | None = None

    def ending(self, turn: Turn) -> Turn:
        """The turn, with this draft as its answer."""
        if self.unfinished is None:
            return replace(turn, answer=self.text)
        failure = Reason.INCOMPLETE_ANSWER
        return replace(turn, answer=self.text, failure=failure, detail=self.unfinished)


def why_unfinished(*metadata: object, depth: int = 0) -> str | None:
    """Why a reply is not whole, by any provider's finish reason; None if nothing says so.

    Args:
        metadata: Dicts or a client's own objects, such as a message's metadata or a raw reply.
    """
    words = lexicon("finish_reasons")
    for holder in metadata if depth <= _DEEPEST else ():
        holder = holder[0] if isinstance(holder, list | tuple) and holder else holder
        for key in words["keys"].split():
            value = _field(holder, key)
            reason = str(getattr(value, "name", value)).lower()
            for kind, detail in _DETAILS.items():
                if reason in words[kind].split():
                    return detail.format(reason)
        inner = filter(None, (_field(holder, key) for key in words["holders"].split()))
        if found := why_unfinished(*inner, depth=depth + 1):
            return found
    return None


def _field(holder: object, key: str) -> object:
    return holder.get(key) if isinstance(holder, Mapping) else getattr(holder, key, None)


def crashed_turn(step: str, error: Exception, answer: str, run: RunInfo | None = None) -> Turn:
    """The turn of a run whose reading or checking, rather than the run itself, went wrong."""
    logger.error("%s failed", step, exc_info=error)
    detail = f"{step} raised {type(error).__name__}: {error}"
    return Turn(answer, (), run=run, failure=Reason.ERROR, detail=detail)
