"""An audit as one HTML page that loads nothing and runs no script."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from grounding_audit.logs.summary import AuditSummary
from grounding_core import Report
from grounding_core.render.html import STYLE, report_html, text_html


def audit_page(summary: AuditSummary, riskiest: Iterable[Report]) -> str:
    """The summary, then the riskiest answers with their flags."""
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["text"] = text_html
    template = environment.from_string(Path(__file__).with_suffix(".html").read_text("utf-8"))
    views = [(report.run, Markup(report_html(report, with_style=False))) for report in riskiest]
    return template.render(summary=summary, views=views, report_style=Markup(STYLE))
