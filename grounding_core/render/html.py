"""A report as an HTML fragment that needs no script."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Protocol

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup, escape

from grounding_core.model import Claim, Status
from grounding_core.render.marks import pieces
from grounding_core.render.quotes import surround
from grounding_core.render.safe import printable
from grounding_core.text.messages import excerpt

_TEMPLATES = Path(__file__).with_name("templates")

STYLE = (_TEMPLATES / "report.css").read_text(encoding="utf-8")


class _Report(Protocol):
    @property
    def claims(self) -> Sequence[Claim]: ...

    @property
    def blocking(self) -> Sequence[Claim]: ...


def report_html(
    report: _Report, *, with_style: bool = True, card_footer: Callable[[int], Markup] | None = None
) -> str:
    """The view of a `Report`.

    Args:
        with_style: A page that shows many reports can hold `STYLE` once instead.
        card_footer: Gives what ends a flag's card, from its position among the claims.
    """
    blocking, doubted, supported = cards_order(report)
    fragment = load_template(_TEMPLATES / "report.html").render(
        report=report,
        blocking=blocking,
        doubted=doubted,
        supported=supported,
        numbers={at: number for number, at in enumerate(sorted(blocking + doubted), start=1)},
        card_footer=card_footer,
        # The ids tie each mark to its card, and must differ when one report is shown twice.
        view_id=f"gm-{uuid.uuid4().hex[:10]}",
    )
    return f"<style>{STYLE}</style>{fragment}" if with_style else fragment


def cards_order(report: _Report) -> tuple[list[int], list[int], list[int]]:
    """The positions of the claims that block, of the other flags, and of the supported claims."""
    blocking = set(map(id, report.blocking))
    groups: tuple[list[int], list[int], list[int]] = [], [], []
    for at, claim in enumerate(report.claims):
        groups[0 if id(claim) in blocking else 2 if claim.status is Status.SUPPORTED else 1].append(
            at
        )
    return groups


def text_html(value: object) -> Markup:
    """Users' text as HTML text."""
    # A formula cannot cross an element, which also holds where a viewer drops our classes.
    return escape(printable(str(value))).replace("$", Markup("<span>$</span>"))


@cache
def load_template(file: Path) -> Template:
    """A template that escapes all that it is given, with the filters `text` and `excerpt`."""
    environment = Environment(
        loader=FileSystemLoader(file.parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(text=text_html, excerpt=excerpt)
    environment.globals.update(pieces=pieces, surround=surround)
    return environment.get_template(file.name)
