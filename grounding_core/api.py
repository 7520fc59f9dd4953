"""The one-call entry point."""

from __future__ import annotations

from collections.abc import Iterable

from grounding_core.checker import Checker
from grounding_core.evidence.sources import SourceLike
from grounding_core.evidence.workspace import Workspace
from grounding_core.report import Report

_DEFAULT = Checker()


def check(
    answer: object,
    sources: Iterable[SourceLike] | SourceLike | None,
    question: str | None = None,
    history: Iterable[str] = (),
    workspace: Workspace | None = None,
) -> Report:
    """Classify each claim of an answer against its sources, with the default settings.

    Args:
        answer: The model's text, its content blocks, or a parsed value such as a dict.
        sources: What was retrieved: strings, JSON records or `Source` objects. An empty list
            means that retrieval found nothing; None means that it is not known.
        question: What the user asked.
        history: The user's earlier messages.
        workspace: What exists, whether retrieved or not.
    """
    return _DEFAULT.check(answer, sources, question, history, workspace)
