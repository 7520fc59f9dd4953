"""`grounding probe`: test a model on questions made from documents."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from grounding_audit.cli.options import Encoding, SettingsFile, checker_from
from grounding_audit.cli.output import say
from grounding_audit.cli.progress import showing_progress
from grounding_audit.files import InputError
from grounding_audit.models import load_reviewer

_MODEL = "PROVIDER:NAME"


def probe(
    documents: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FOLDER...", help="A folder or file; each is a corpus of its own."),
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(metavar=_MODEL, help="A model to test. Repeat for more.")
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder for records.")] = Path("probe"),
    questions: Annotated[int, typer.Option(help="Questions for each corpus.")] = 40,
    unanswerable: Annotated[float, typer.Option(help="The share with no answer.")] = 0.2,
    question_model: Annotated[
        str | None, typer.Option(metavar=_MODEL, help="Writes the questions, in place of rules.")
    ] = None,
    reviewer: Annotated[
        str | None, typer.Option(metavar=_MODEL, help="Another family, for contested grades.")
    ] = None,
    passage_chars: Annotated[int, typer.Option(help="The longest passage.")] = 600,
    top_k: Annotated[int, typer.Option(help="Passages that BM25 retrieves.")] = 5,
    max_tokens: Annotated[int | None, typer.Option(min=1, help="The longest answer.")] = None,
    max_retries: Annotated[int, typer.Option(help="Further drafts in the retry arm.")] = 3,
    arm: Annotated[
        list[str] | None, typer.Option(help="Only retrieved, right_passage or retry.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Decides which questions are made.")] = 0,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Only grade the records in --out again.")
    ] = False,
    settings: SettingsFile = None,
    encoding: Encoding = None,
) -> None:
    """Test models on questions made from documents. Run it again to resume."""
    from grounding_audit.probe.run import probe_corpus, rebuild_probe

    checker = checker_from(settings)
    if rebuild:
        if documents or model:
            raise InputError("--rebuild takes only --out, the folder of an earlier run")
        say(str(rebuild_probe(out, checker=checker)))
        return
    if not documents or not model:
        raise InputError("pass the documents and a model: grounding probe FOLDER --model " + _MODEL)
    second_opinion = load_reviewer(reviewer) if reviewer else None
    with showing_progress() as show:
        for spec in model:
            result = probe_corpus(
                documents,
                out=out,
                model=spec,
                questions=questions,
                unanswerable=unanswerable,
                question_model=question_model,
                reviewer=second_opinion,
                passage_chars=passage_chars,
                top_k=top_k,
                max_tokens=max_tokens,
                max_retries=max_retries,
                arms=arm,
                seed=seed,
                checker=checker,
                encoding=encoding,
                on_progress=lambda step, done, total: show(step, done / total),
            )
    say(str(result))
    say(f"\nThe records are in {out}; each corpus's questions.json lists what was dropped.")
