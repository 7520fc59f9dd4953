"""`grounding check`: one answer against files."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from grounding_audit.cli.options import (
    BlockOn,
    Encoding,
    SettingsFile,
    WorkspaceFolder,
    checker_from,
)
from grounding_audit.cli.output import exit_code, print_report, say
from grounding_audit.documents import read_document, read_documents
from grounding_audit.files import InputError, decode
from grounding_core import Reason, Report, Source, Workspace

_STANDARD_INPUT = "-"


def check(
    answer: Annotated[
        str,
        typer.Argument(
            metavar="ANSWER", help="A file, - for standard input, or the answer itself in quotes."
        ),
    ],
    more_sources: Annotated[
        list[Path] | None, typer.Argument(hidden=True, metavar="MORE_SOURCES")
    ] = None,
    source: Annotated[
        list[Path] | None,
        typer.Option("--source", "-s", metavar="FILE_OR_FOLDER...", help="The evidence."),
    ] = None,
    question: Annotated[str | None, typer.Option(help="What the user asked.")] = None,
    workspace: WorkspaceFolder = None,
    block_on: BlockOn = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    settings: SettingsFile = None,
    encoding: Encoding = None,
) -> None:
    """Check an answer. Exits 0 if it passes, 1 if a claim blocks, 2 if it could not check."""
    if not source and (more_sources or not workspace):
        raise InputError("no sources; pass --source FILE_OR_FOLDER")
    paths = [*(source or ()), *(more_sources or ())]
    if answer == _STANDARD_INPUT and Path(_STANDARD_INPUT) in paths:
        raise InputError("only one of the answer and the sources can be standard input")
    report = checker_from(settings, block_on).check(
        _read_answer(answer, encoding),
        _read_sources(paths, _existing_file(answer), encoding),
        question,
        workspace=Workspace(workspace) if workspace else None,
    )
    report = _unless_excused(report)
    if as_json:
        print(report.model_dump_json(indent=2, ensure_ascii=True))
    else:
        print_report(report)
    raise typer.Exit(exit_code(report))


def _unless_excused(report: Report) -> Report:
    """An answer that passes only because a document could not be read has not been checked."""
    if not report.passed or all(flag.code != "evidence_unreadable" for flag in report.flags):
        return report
    unread = ", ".join(str(source.id) for source in report.sources if not source.readable)
    detail = f"a value is in none of the text that was read, and {unread} could not be read in full"
    return report.model_copy(update={"failure": Reason.UNREADABLE_EVIDENCE, "detail": detail})


def _existing_file(argument: str) -> Path | None:
    try:
        return Path(argument).resolve() if argument and Path(argument).exists() else None
    except (OSError, ValueError):  # too long for a file name, so it is the answer itself
        return None


def _read_answer(argument: str, encoding: str | None) -> str:
    if argument == _STANDARD_INPUT:
        return decode(sys.stdin.buffer.read(), "standard input", encoding)
    if _existing_file(argument):
        return read_document(Path(argument), encoding).text
    is_path = Path(argument).suffix[1:].isalpha() or ("/" in argument and not argument[0].isdigit())
    if len(argument.split()) == 1 and is_path and argument.isascii():
        raise InputError(
            f"there is no file {argument}; check the path, or pipe the answer in and pass -"
        )
    return argument


def _read_sources(
    paths: list[Path], answer_file: Path | None, encoding: str | None
) -> list[Source]:
    documents = read_documents((path for path in paths if str(path) != _STANDARD_INPUT), encoding)
    for problem in documents.unread:
        say(f"warning: {problem}", error=True)
    # An answer saved beside its sources would otherwise prove itself.
    sources = [
        source
        for source in documents.sources
        if Path(str(source.path)) in paths or Path(str(source.path)).resolve() != answer_file
    ]
    if Path(_STANDARD_INPUT) in paths:
        piped = decode(sys.stdin.buffer.read(), "standard input", encoding)
        sources.append(Source(text=piped, id="stdin"))
    if paths and not any(source.text.strip() for source in sources):
        names = ", ".join(map(str, paths))
        raise InputError(f"there is no text in {names}; pass text, PDF, Word or HTML files")
    return sources
