"""Reports as a pandas table."""

from __future__ import annotations

from typing import TYPE_CHECKING

from grounding_audit.notebook.loading import Reports, load_reports
from grounding_core import Claim, Report
from grounding_core.extras import needs_extra

if TYPE_CHECKING:
    import pandas

_REPORT_COLUMNS = ("report", "run_id", "question", "verdict", "passed", "risk")
_CLAIM_COLUMNS = (
    *("kind", "text", "start", "end", "status", "code", "message", "stage", "score"),
    *("suggestions", "derivation", "source_id", "evidence"),
)


def to_frame(reports: Reports) -> pandas.DataFrame:
    """One row for each claim. The `report` column is its report's position, from 0."""
    with needs_extra("notebook"):
        import pandas

    rows = []
    for position, report in enumerate(load_reports(reports)):
        shared = _report_cells(position, report)
        rows += [(*shared, *_claim_cells(claim)) for claim in report.claims]
    return pandas.DataFrame(rows, columns=[*_REPORT_COLUMNS, *_CLAIM_COLUMNS])


def _report_cells(position: int, report: Report) -> tuple[object, ...]:
    run_id = report.run.id if report.run else None
    return position, run_id, report.question, str(report.verdict), report.passed, report.risk


def _claim_cells(claim: Claim) -> tuple[object, ...]:
    quote = (claim.evidence[0].source_id, claim.evidence[0].text) if claim.evidence else (None,) * 2
    return (
        *(claim.kind, claim.text, claim.start, claim.end, str(claim.status), claim.code),
        *(claim.message, str(claim.stage), claim.score, list(claim.suggestions), claim.derivation),
        *quote,
    )
