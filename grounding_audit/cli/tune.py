"""`grounding tune`: settings from an audit's marks or labels."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from grounding_audit.cli.options import as_rate
from grounding_audit.cli.output import say
from grounding_core.settings import SETTINGS_FILE


def tune(
    audit: Annotated[
        Path, typer.Argument(metavar="AUDIT", help="An audit's folder, or a file of reports.")
    ],
    target: Annotated[
        str, typer.Option(metavar="RATE", help="Block at most this share of honest answers.")
    ] = "1%",
    marks: Annotated[
        Path | None, typer.Option(help="The explorer's marks, if not beside the audit.")
    ] = None,
    group: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Keeps alike rows together.  [default: the question]"),
    ] = None,
    settings: Annotated[
        Path, typer.Option(metavar="FILE", help="The file to write. Its other keys stay.")
    ] = Path(SETTINGS_FILE),
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write nothing.")] = False,
) -> None:
    """Choose what blocks, from marks or labels, and write it to a settings file."""
    from grounding_audit.tuning import run

    tuning = run.tune(audit, marks=marks, target=as_rate(target, "--target"), group=group)
    say(str(tuning))
    if not dry_run:
        tuning.save(settings)
        say(f"\nWrote {settings}. Load it with --settings, or with Checker.from_file.")
