"""`grounding compare`: two audits side by side."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from grounding_audit.cli.options import as_rate
from grounding_audit.cli.output import ExitCode, say


def compare(
    before: Annotated[Path, typer.Argument(metavar="BEFORE", help="An audit's folder.")],
    after: Annotated[Path, typer.Argument(metavar="AFTER", help="A later one.")],
    max_rise: Annotated[
        str | None,
        typer.Option(metavar="RATE", help="Exit 1 if the share that fails rises by more: 0 or 2%."),
    ] = None,
    beyond_chance: Annotated[
        bool,
        typer.Option("--beyond-chance", help="Exit 1 only if the rise's whole interval is over."),
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Compare two audits, as before and after a change of prompt or model."""
    from grounding_audit.comparison import compare_audits

    limit = as_rate(max_rise or "0", "--max-rise")
    comparison = compare_audits(before, after)
    if as_json:
        print(comparison.model_dump_json(indent=2, ensure_ascii=True))
    else:
        say(str(comparison))
    if max_rise is None and not beyond_chance:
        return
    rise = comparison.failed.interval[0] if beyond_chance else comparison.failed.rise
    over = round(rise, 12) > round(limit, 12)
    say(
        f"\nThe share that did not pass changed by {'at least ' if beyond_chance else ''}"
        f"{100 * rise:+.2f} points, which is {'over' if over else 'within'} the limit of "
        f"{100 * limit:.2f}.",
        style="bold red" if over else "bold green",
        error=as_json,
    )
    raise typer.Exit(ExitCode.BLOCKED if over else ExitCode.PASSED)
