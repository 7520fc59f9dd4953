"""The `grounding` command."""

from __future__ import annotations

import importlib.metadata
import io
import sys
import traceback
from typing import Annotated

import typer

from grounding_audit.cli.audit import audit
from grounding_audit.cli.check import check
from grounding_audit.cli.compare import compare
from grounding_audit.cli.demo import demo
from grounding_audit.cli.output import ExitCode, say
from grounding_audit.cli.probe import probe
from grounding_audit.cli.tune import tune

app = typer.Typer(
    help="Check an LLM's answers against their sources.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (check, demo, audit, compare, tune, probe):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        say(importlib.metadata.version("grounding-middleware"))
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run the command line. Whatever stops a check exits 2, since 1 means a blocked answer."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for terminals that are not UTF-8
    try:
        app(prog_name="grounding")
    except (ValueError, OSError, ImportError) as error:
        say(f"error: {error}", error=True)
        sys.exit(ExitCode.COULD_NOT_CHECK)
    except Exception:
        say(traceback.format_exc(), error=True)
        sys.exit(ExitCode.COULD_NOT_CHECK)
