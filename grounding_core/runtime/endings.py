"""Drafts that did not end as they should: cut off, filtered, or lost to an error of ours."""

from __future__ import annotations

import logging
from dataclasses import replace
from typing import NamedTuple

from grounding_core.report import Reason, RunInfo
from grounding_core.text.finish_reasons import early_stop_in, kind_of_stop
from grounding_core.turn import Turn

logger = logging.getLogger("grounding")

NO_REDRAFT = "asked to correct its answer, the model gave none"
_DETAILS = {
    "cut_off": "the model was cut off ({}); allow it more tokens",
    "filtered": "the provider withheld or cut the reply ({})",
    "failed": "the provider could not finish the reply ({}); ask again",
}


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


def why_unfinished(*metadata: object) -> str | None:
    """Why a reply is not whole, by any provider's finish reason; None if nothing says so.

    Args:
        metadata: Dicts or a client's own objects, such as a message's metadata or a raw reply.
    """
    reason = early_stop_in(*metadata)
    kind = reason and kind_of_stop(reason)
    return _DETAILS[kind].format(reason) if kind else None


def crashed_turn(step: str, error: Exception, answer: str, run: RunInfo | None = None) -> Turn:
    """The turn of a run whose reading or checking, rather than the run itself, went wrong."""
    logger.error("%s failed", step, exc_info=error)
    detail = f"{step} raised {type(error).__name__}: {error}"
    return Turn(answer, (), run=run, failure=Reason.ERROR, detail=detail)
