"""The options that several commands share."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from grounding_audit.files import InputError
from grounding_core import Checker
from grounding_core.settings import read_settings

SettingsFile = Annotated[
    Path | None,
    typer.Option("--settings", metavar="FILE", help="Such as the grounding.toml that tune writes."),
]
BlockOn = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME", help="A status or code that fails an answer, in place of the hard ones."
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Of text that is not Unicode or Windows-1252: cp1251, sjis."),
]
WorkspaceFolder = Annotated[
    Path | None, typer.Option(help="A folder whose files exist, retrieved or not.")
]


def checker_from(settings: Path | None, block_on: list[str] | None = None) -> Checker:
    """The checker of a settings file. `--block-on` takes the place of the file's."""
    keywords = read_settings(settings) if settings else {}
    if block_on:
        keywords["block_on"] = block_on
    return Checker(**keywords)


def as_rate(text: str, option: str) -> float:
    """A share written as 0.05 or 5%."""
    try:
        rate = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        rate = -1
    # At 1 a gate could never fail, and "1" more likely means 1%.
    if not 0 <= rate < 1:
        raise InputError(f"{option} is {text!r}; pass a share below 1, such as 0.05 or 5%")
    return rate
