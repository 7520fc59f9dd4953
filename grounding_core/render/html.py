"""A report as an HTML fragment that needs no script."""

from __future__ import annotations

import uuid
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup, escape

from grounding_core.render.marks import pieces
from grounding_core.render.quotes import surround
from grounding_core.render.safe import printable

_TEMPLATES = Path(__file__).with_name("templates")

STYLE = (_TEMPLATES / "report.css").read_text(encoding="utf-8")


def report_html(report: object, *, with_style: bool = True) -> str:
    """The view of a `Report`. A page that shows many can hold `STYLE` once instead."""
    # The ids tie each mark to its card, and must differ when one report is shown twice.
    view_id = f"gm-{uuid.uuid4().hex[:10]}"
    fragment = _template().render(report=report, view_id=view_id)
    return f"<style>{STYLE}</style>{fragment}" if with_style else fragment


def text_html(value: object) -> Markup:
    """Users' text as HTML text."""
    # A formula cannot cross an element, which also holds where a viewer drops our classes.
    return escape(printable(str(value))).replace("$", Markup("<span>$</span>"))


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["text"] = text_html
    environment.globals.update(pieces=pieces, surround=surround)
    return environment.get_template("report.html")
