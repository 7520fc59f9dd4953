"""The one-call entry point."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from grounding_core.checker import Checker
from grounding_core.evidence.sources import SourceLike
from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.report import Report, RunInfo

if TYPE_CHECKING:
    from grounding_core.review import ReviewerLike

_DEFAULT = Checker()


def check(
    answer: object,
    sources: Iterable[SourceLike] | SourceLike | None,
    question: str | None = None,
    history: Iterable[str] = (),
    workspace: Workspace | None = None,
    *,
    reviewer: ReviewerLike | None = None,
    drafter: str | None = None,
) -> Report:
    """Classify each claim of an answer against its sources, with the default settings.

    Args:
        answer: The model's text, its content blocks, or a parsed value such as a dict.
        sources: What was retrieved: strings, JSON records or `Source` objects. An empty list
            means that retrieval found nothing; None means that it is not known.
        question: What the user asked.
        history: The user's earlier messages.
        workspace: What exists, whether retrieved or not.
        reviewer: A model of another family, or several, for a second opinion.
        drafter: The name of the model that wrote the answer.

    Raises:
        FamilyError: No reviewer is known to be of another family than the drafter.
    """
    report = _DEFAULT.check(answer, sources, question, history, workspace)
    if drafter is not None:
        report = report.model_copy(update={"run": RunInfo(model=drafter)})
    if reviewer is None:
        return report
    from grounding_core.review import as_review_step  # loads asyncio, which most callers skip

    return as_review_step(reviewer).review(report)
