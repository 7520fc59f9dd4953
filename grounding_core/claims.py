"""The two halves of a check, apart: finding claims, and classifying them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import Field

from grounding_core.checker import Checker
from grounding_core.checks.base import STATEMENT_KIND, Check
from grounding_core.evidence.sources import SourceLike, as_sources
from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.model import Claim, Status
from grounding_core.report import Report, UncheckedError
from grounding_core.text.answer import Answer
from grounding_core.text.markup import plain_answer
from grounding_core.text.messages import excerpt
from grounding_core.text.model_output import answer_text
from grounding_core.text.spans import Span, SpanSet
from grounding_core.text.stance import Stance

NOT_CLASSIFIED_CODE = "not_classified"
CODES = {NOT_CLASSIFIED_CODE: "No check has ruled on the claim."}


class ExtractedClaim(Claim):
    """A claim that is not yet classified. It keeps its answer, since the words around it count."""

    answer: str = Field(repr=False)


def extract_claims(answer: object, *, checker: Checker | None = None) -> list[ExtractedClaim]:
    """The specifics and statements in an answer, in order. Each is `unverified` so far."""
    parsed = Answer(plain_answer(written := answer_text(answer)))
    found: dict[tuple[int, int, str], None] = {}
    specifics: list[Any] = []
    for check in (checker or Checker()).checks:
        if not _applies(check, parsed):
            continue
        taken = SpanSet(specifics)
        for span in check.find(parsed):
            if parsed.stance_at(span.start) is Stance.QUESTION:
                continue
            if check.whole_sentences:
                found[span.start, span.end, STATEMENT_KIND] = None
            elif not taken.overlaps(span.start, span.end):
                found[span.start, span.end, check.name] = None
                specifics.append(span)
    places = ((*parsed.markup.to_written(Span(start, end)), kind) for start, end, kind in found)
    return [
        ExtractedClaim(
            kind=kind,
            text=written[start:end],
            start=start,
            end=end,
            status=Status.UNVERIFIED,
            code=NOT_CLASSIFIED_CODE,
            message=f"{excerpt(written[start:end])} has not been checked.",
            answer=written,
        )
        for start, end, kind in sorted(places)
    ]


def classify_claims(
    claims: Iterable[Claim],
    sources: Iterable[SourceLike] | SourceLike,
    question: str | None = None,
    history: Iterable[str] = (),
    workspace: Workspace | None = None,
    *,
    checker: Checker | None = None,
) -> list[Claim]:
    """Each claim, in the order given, with the status that `check` gives its text.

    A statement takes the worst status within it. A claim that no check rules on stays
    `unverified`. One that did not come from `extract_claims` is judged by its text alone.

    Raises:
        UncheckedError: The claims could not be checked.
    """
    given = as_sources(sources)
    messages = [history] if isinstance(history, str) else list(history)
    reports: dict[str, Report] = {}
    classified = []
    for claim in claims:
        if not isinstance(claim, Claim):
            raise TypeError(f"claims holds a {type(claim).__name__}; pass extract_claims(answer)")
        answer, start = (claim.text, 0)
        if isinstance(claim, ExtractedClaim):
            answer, start = claim.answer, claim.start
        if answer not in reports:
            report = (checker or Checker()).check(answer, given, question, messages, workspace)
            if report.failure:
                raise UncheckedError(report)
            reports[answer] = report
        classified.append(_ruling(claim, start, reports[answer].claims))
    return classified


def _applies(check: Check[Any], answer: Answer) -> bool:
    return check.languages is None or answer.language in check.languages


def _ruling(claim: Claim, start: int, judged: Sequence[Claim]) -> Claim:
    end = start + len(claim.text)
    overlapping = [other for other in judged if other.start < end and start < other.end]
    within = [other for other in overlapping if start <= other.start and other.end <= end]
    candidates = [other for other in overlapping if other.kind == claim.kind] or within
    place = {"kind": claim.kind, "text": claim.text, "start": claim.start, "end": claim.end}
    if not candidates:
        message = f"No check rules on {excerpt(claim.text)}."
        return Claim.model_validate(
            {**place, "status": Status.UNVERIFIED, "code": NOT_CLASSIFIED_CODE, "message": message}
        )
    worst = max(candidates, key=lambda other: (other.status.severity, len(other.text)))
    return worst.model_copy(update=place)
