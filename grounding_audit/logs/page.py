"""An audit as one HTML page that loads nothing and runs no script."""

from __future__ import annotations

from pathlib import Path

from markupsafe import Markup

from grounding_audit.codes import code_meanings
from grounding_audit.logs.output import OutputFolder
from grounding_audit.logs.summary import AuditSummary
from grounding_audit.logs.tally import Tally
from grounding_audit.tables import scale_of
from grounding_core import Checker
from grounding_core.render.html import STYLE, load_template, report_html


def audit_page(summary: AuditSummary, tally: Tally, folder: OutputFolder, checker: Checker) -> str:
    """The figures, each of which opens on to the answers behind it."""
    return load_template(Path(__file__).with_suffix(".html")).render(
        summary=summary,
        meanings=code_meanings(checker),
        examples={name: list(folder.reports_at(at)) for name, at in tally.examples.items()},
        riskiest=list(folder.reports_at([offset for _, offset in tally.riskiest])),
        view=lambda report: Markup(report_html(report, with_style=False)),
        scale_of=scale_of,
        report_style=Markup(STYLE),
    )
