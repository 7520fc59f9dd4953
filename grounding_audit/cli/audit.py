"""`grounding audit`: every answer in a log."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grounding_audit.cli.options import (
    BlockOn,
    Encoding,
    SettingsFile,
    WorkspaceFolder,
    as_rate,
    checker_from,
)
from grounding_audit.cli.output import ExitCode, say
from grounding_audit.cli.progress import showing_progress
from grounding_audit.files import InputError
from grounding_core import Workspace
from grounding_core.text.lexicon import DATA_FOLDER

if TYPE_CHECKING:
    from grounding_audit.logs.summary import AuditSummary

_LABELLED_SAMPLE = DATA_FOLDER / "review" / "sample.jsonl"


def audit(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="FILE",
            help="A log or a tracer's export. With --reviewer, leave it out for a labelled sample.",
        ),
    ] = None,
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
    block_on: BlockOn = None,
    workspace: WorkspaceFolder = None,
    include_sources: Annotated[
        bool, typer.Option("--include-sources", help="Save the sources' text in the reports.")
    ] = False,
    restart: Annotated[bool, typer.Option("--restart", help="Do not resume.")] = False,
    by: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Break the rates down, as by model.")
    ] = None,
    settings: SettingsFile = None,
    encoding: Encoding = None,
    reviewer: Annotated[
        str | None,
        typer.Option(metavar="PROVIDER:NAME", help="Have this model review the answers."),
    ] = None,
    drafter: Annotated[
        str | None,
        typer.Option(metavar="FAMILY", help="Who answered, such as gpt, where rows do not say."),
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="The reviewer also blocks material inventions.")
    ] = False,
    appeals: Annotated[
        bool, typer.Option("--appeals", help="The reviewer may lift a block, with proof.")
    ] = False,
    concurrency: Annotated[int, typer.Option(help="Answers with the reviewer at once.")] = 4,
) -> None:
    """Check every answer in a log. Run it again to resume."""
    from grounding_audit.logs.run import audit_logs, default_out

    if file is None:
        if reviewer is None:
            raise InputError("pass the log to audit: grounding audit FILE")
        file, drafter = _LABELLED_SAMPLE, drafter or "other"
    asked = {"drafter_family": drafter, "strict": strict, "appeals": appeals}
    if reviewer is None and any(asked.values()):
        raise InputError("--drafter, --strict and --appeals need --reviewer PROVIDER:NAME")
    limit = None if fail_over is None else as_rate(fail_over, "--fail-over")
    out = out or default_out(file)
    with showing_progress() as show:
        summary = audit_logs(
            file,
            out=out,
            columns=_columns(mappings or []),
            checker=checker_from(settings, block_on),
            workspace=Workspace(workspace) if workspace else None,
            include_sources=include_sources,
            jobs=jobs,
            restart=restart,
            on_progress=lambda rows, share: show(f"{rows:,} rows", share),
            by=by or (),
            encoding=encoding,
            reviewer=reviewer,
            review_options={name: value for name, value in asked.items() if value},
            concurrency=concurrency,
        )
    for line, problem in summary.first_bad_rows:
        say(f"{file}, line {line}: {problem}", error=True)
    if more := summary.bad_rows - len(summary.first_bad_rows):
        say(f"and {more:,} more, in {out / 'bad_rows.csv'}", error=True)
    say(f"{summary}\n\nOpen {out / 'audit.html'}; the reports are beside it.")
    raise typer.Exit(_conclude(summary, limit))


def _columns(mappings: list[str]) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for mapping in mappings:
        # Commas separate mappings only where each part is one, since a name may hold a comma.
        parts = mapping.split(",")
        for part in parts if all("=" in part for part in parts) else [mapping]:
            role, _, column = map(str.strip, part.partition("="))
            if not column:
                raise InputError(f"--map is {part!r}; write ROLE=COLUMN, such as answer=reply")
            earlier = columns.get(role, []) if role == "sources" else []
            columns[role] = [*earlier, column]
    return columns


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
