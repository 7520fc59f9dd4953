"""`grounding audit`: every answer in a log."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grounding_audit.cli.output import ExitCode, say
from grounding_audit.cli.progress import showing_progress
from grounding_audit.files import InputError
from grounding_core import Checker, Workspace

if TYPE_CHECKING:
    from grounding_audit.logs.summary import AuditSummary


def audit(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="JSON Lines, JSON or CSV.")],
    out: Annotated[
        Path | None, typer.Option(help="The output folder.  [default: FILE.audit]")
    ] = None,
    mappings: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="ROLE=COLUMN", help="Such as answer=reply or sources=docs."),
    ] = None,
    jobs: Annotated[int, typer.Option("--jobs", "-j", help="Processes to use.")] = 1,
    fail_over: Annotated[
        str | None,
        typer.Option(metavar="RATE", help="Exit 1 if more rows than this fail: 0.05 or 5%."),
    ] = None,
    block_on: Annotated[
        list[str] | None,
        typer.Option(help="A status or code that fails an answer, in place of the hard ones."),
    ] = None,
    workspace: Annotated[
        Path | None, typer.Option(help="A folder whose files exist, retrieved or not.")
    ] = None,
    include_sources: Annotated[
        bool, typer.Option("--include-sources", help="Save the sources' text in the reports.")
    ] = False,
    restart: Annotated[bool, typer.Option("--restart", help="Do not resume.")] = False,
) -> None:
    """Check every answer in a log. Run it again to resume."""
    from grounding_audit.logs.run import audit_logs, default_out

    limit = None if fail_over is None else _rate(fail_over)
    out = out or default_out(file)
    with showing_progress() as show:
        summary = audit_logs(
            file,
            out=out,
            columns=_columns(mappings or []),
            checker=Checker(block_on=block_on) if block_on else None,
            workspace=Workspace(workspace) if workspace else None,
            include_sources=include_sources,
            jobs=jobs,
            restart=restart,
            on_progress=lambda rows, share: show(f"{rows:,} rows", share),
        )
    for line, problem in summary.first_bad_rows:
        say(f"{file}, line {line}: {problem}", error=True)
    if more := summary.bad_rows - len(summary.first_bad_rows):
        say(f"and {more:,} more, in {out / 'bad_rows.csv'}", error=True)
    say(f"{summary}\n\nOpen {out / 'audit.html'}; the reports are beside it.")
    raise typer.Exit(_conclude(summary, limit))


def _columns(mappings: list[str]) -> dict[str, str]:
    columns = {}
    for mapping in mappings:
        # Commas separate mappings only where each part is one, since a name may hold a comma.
        parts = mapping.split(",")
        for part in parts if all("=" in part for part in parts) else [mapping]:
            role, _, column = map(str.strip, part.partition("="))
            if not column:
                raise InputError(f"--map is {part!r}; write ROLE=COLUMN, such as answer=reply")
            columns[role] = column
    return columns


def _rate(text: str) -> float:
    try:
        rate = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        rate = -1
    # At 1 the gate could never fail, and "1" more likely means 1%.
    if not 0 <= rate < 1:
        raise InputError(f"--fail-over is {text!r}; pass a share below 1, such as 0.05 or 5%")
    return rate


def _conclude(summary: AuditSummary, limit: float | None) -> ExitCode:
    if limit is None:
        unchecked = summary.bad_rows or summary.unchecked
        return ExitCode.COULD_NOT_CHECK if unchecked else ExitCode.PASSED
    share = summary.failed.share or 0
    over = round(share, 12) > round(limit, 12)
    verdict = "over" if over else "within"
    say(
        f"{share:.2%} of the rows did not pass, which is {verdict} the limit of {limit:.2%}.",
        style="bold red" if over else "bold green",
    )
    return ExitCode.BLOCKED if over else ExitCode.PASSED
