"""`grounding check`: one answer against files."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from grounding_audit.cli.output import exit_code, print_report, say
from grounding_audit.files import InputError, decode, read_documents, read_text
from grounding_core import Checker, Source, Workspace

_STANDARD_INPUT = "-"
# Binary files that may well hold what the answer says, unlike a logo or a compiled module.
_DOCUMENT_SUFFIXES = frozenset(
    {".doc", ".docx", ".epub", ".odt", ".pdf", ".ppt", ".pptx", ".txt", ".xls", ".xlsx"}
)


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
    workspace: Annotated[
        Path | None, typer.Option(help="A folder whose files exist, retrieved or not.")
    ] = None,
    block_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A status or code that fails the answer, in place of the hard ones.",
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Check an answer. Exits 0 if it passes, 1 if a claim blocks, 2 if it could not check."""
    if not source and (more_sources or not workspace):
        raise InputError("no sources; pass --source FILE_OR_FOLDER")
    paths = [*(source or ()), *(more_sources or ())]
    if answer == _STANDARD_INPUT and Path(_STANDARD_INPUT) in paths:
        raise InputError("only one of the answer and the sources can be standard input")
    checker = Checker(block_on=block_on) if block_on else Checker()
    report = checker.check(
        _read_answer(answer),
        _read_sources(paths, answer_file=_existing_file(answer)),
        question,
        workspace=Workspace(workspace) if workspace else None,
    )
    if as_json:
        print(report.model_dump_json(indent=2, ensure_ascii=True))
    else:
        print_report(report)
    raise typer.Exit(exit_code(report))


def _existing_file(argument: str) -> Path | None:
    try:
        return Path(argument).resolve() if argument and Path(argument).exists() else None
    except (OSError, ValueError):  # too long for a file name, so it is the answer itself
        return None


def _read_answer(argument: str) -> str:
    if argument == _STANDARD_INPUT:
        return decode(sys.stdin.buffer.read(), "standard input")
    if _existing_file(argument):
        return read_text(Path(argument))
    is_path = Path(argument).suffix[1:].isalpha() or ("/" in argument and not argument[0].isdigit())
    if len(argument.split()) == 1 and is_path and argument.isascii():
        raise InputError(
            f"there is no file {argument}; check the path, or pipe the answer in and pass -"
        )
    return argument


def _read_sources(paths: list[Path], answer_file: Path | None) -> list[Source]:
    documents = read_documents(path for path in paths if str(path) != _STANDARD_INPUT)
    # An answer saved beside its sources would otherwise prove itself.
    sources = [
        source
        for source in documents.sources
        if Path(str(source.path)) in paths or Path(str(source.path)).resolve() != answer_file
    ]
    if Path(_STANDARD_INPUT) in paths:
        sources.append(Source(text=decode(sys.stdin.buffer.read(), "standard input"), id="stdin"))
    if paths and not any(source.text.strip() for source in sources):
        names = ", ".join(map(str, paths))
        raise InputError(f"there is no text in {names}; pass the documents as text")
    for file in documents.not_text:
        is_document = file.suffix.lower() in _DOCUMENT_SUFFIXES
        effect = "a missing value is only unverified" if is_document else "only its name counts"
        say(f"warning: {file} is not text, so {effect}", error=True)
        name = file.as_posix()
        sources.append(Source(text="", id=name, path=name, readable=not is_document))
    return sources
