"""Reports as a pandas table."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from grounding_audit.loading import Reports, each_report
from grounding_audit.report_columns import columns_of
from grounding_core import Report
from grounding_core.extras import needs_extra

if TYPE_CHECKING:
    import pandas

_REPORT_COLUMNS = ("report", "run_id", "question", "verdict", "passed", "risk")
_CLAIM_COLUMNS = (
    *("kind", "text", "start", "end", "status", "code", "message", "stage", "score"),
    *("suggestions", "derivation", "source_id", "evidence", "softened_by", "blocks"),
)
_COLUMNS = {"claim": _CLAIM_COLUMNS, "answer": ("answer", "reason", "codes", "blocked")}


def to_frame(
    reports: Reports, *, per: Literal["claim", "answer"] = "claim", skip_bad: bool = False
) -> pandas.DataFrame:
    """One row for each claim, or each answer, with the model, the label and the log's columns.

    The `report` column is the report's position, from 0. A column of the log that has the name
    of one of ours gains "row_".
    """
    with needs_extra("notebook"):
        import pandas

    if per not in _COLUMNS:
        raise ValueError(f'per is {per!r}; pass "claim" or "answer"')
    rows, others = [], []
    for position, report in enumerate(each_report(reports, skip_bad=skip_bad)):
        own = [_answer_cells(report)] if per == "answer" else list(_claim_cells(report))
        rows += [(*_report_cells(position, report), *cells) for cells in own]
        others += [columns_of(report)] * len(own)
    frame = pandas.DataFrame(rows, columns=[*_REPORT_COLUMNS, *_COLUMNS[per]])
    return frame.join(pandas.DataFrame(others).rename(columns={n: f"row_{n}" for n in frame}))


def _report_cells(position: int, report: Report) -> tuple[object, ...]:
    run_id = report.run.id if report.run else None
    return position, run_id, report.question, str(report.verdict), report.passed, report.risk


def _answer_cells(report: Report) -> tuple[object, ...]:
    codes = list(dict.fromkeys(flag.code for flag in report.flags))
    return report.answer, report.reason and str(report.reason), codes, bool(report.blocking)


def _claim_cells(report: Report) -> Iterator[tuple[object, ...]]:
    blocking = set(map(id, report.blocking))
    for claim in report.claims:
        quotes = ((evidence.source_id, evidence.text) for evidence in claim.evidence)
        yield (
            *(claim.kind, claim.text, claim.start, claim.end, str(claim.status), claim.code),
            *(claim.message, str(claim.stage), claim.score, list(claim.suggestions)),
            *(claim.derivation, *next(quotes, (None, None))),
            *(claim.softened_by, id(claim) in blocking),
        )
