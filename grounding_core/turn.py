"""What an adapter captured from one run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from grounding_core.model import Role, Source
from grounding_core.report import Reason, RunInfo

STOPPED_EARLY = "the run was cancelled, or its stream closed, before the answer was complete"


def holds_all_calls(sources: Sequence[Source], history: Sequence[str]) -> bool:
    """Whether sources that a caller put together are an agent's record of its calls.

    Where there were earlier turns, only a record that holds their answers too reaches back to them.
    """
    has_calls = any(source.tool_call or source.text.startswith("$ ") for source in sources)
    return has_calls and (not history or any(s.role is Role.EARLIER_ANSWER for s in sources))


@dataclass(frozen=True, slots=True)
class Turn:
    """An answer with all that is needed to check it.

    Attributes:
        sources: Empty when retrieval found nothing; None when no evidence was captured.
        history: The user's earlier messages.
        numbering_known: Whether `[n]` surely means the source so labelled, or else the n-th.
        failure: Set when the adapter already knows that the answer cannot be checked.
        detail: The cause of that failure, or of an empty answer, and the fix.
        all_calls_seen: Whether `sources` holds the result of every tool call in the conversation.
    """

    answer: str
    sources: Sequence[Source] | None
    question: str | None = None
    history: Sequence[str] = ()
    numbering_known: bool = True
    run: RunInfo | None = None
    failure: Reason | None = None
    detail: str | None = None
    all_calls_seen: bool = False

    def cut_short(self, error: BaseException) -> Turn:
        """This turn, of a run that an error ended."""
        if isinstance(error, Exception):
            # Only its type, since a message may hold a key or a prompt.
            detail = f"the run raised {type(error).__name__}"
            return replace(self, failure=Reason.ERROR, detail=detail)
        return replace(self, failure=Reason.INCOMPLETE_ANSWER, detail=STOPPED_EARLY)
