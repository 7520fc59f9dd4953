"""What the commands print, and how they exit."""

from __future__ import annotations

from enum import IntEnum

from rich.console import Console
from rich.text import Text

from grounding_core import Report
from grounding_core.render.safe import printable
from grounding_core.render.terminal import flag_details, marked_answer


class ExitCode(IntEnum):
    """The exit status of every command."""

    PASSED = 0
    BLOCKED = 1
    COULD_NOT_CHECK = 2


def exit_code(report: Report) -> ExitCode:
    """The exit status for one report."""
    if report.failure:
        return ExitCode.COULD_NOT_CHECK
    return ExitCode.PASSED if report.passed else ExitCode.BLOCKED


def say(text: str | Text = "", *, style: str = "", error: bool = False) -> None:
    """Print text as it is: never as markup, and with escape sequences spelled out."""
    shown = Text(printable(text), style) if isinstance(text, str) else text
    Console(stderr=error, soft_wrap=True).print(shown)


def print_report(report: Report) -> None:
    """The answer with its flags marked, the evidence for each, and the verdict."""
    flags = report.flags
    blocks = [marked_answer(report.answer.rstrip(), flags)]
    blocks += [flag_details(n, flag, report.sources) for n, flag in enumerate(flags, start=1)]
    say(Text("\n\n").join(blocks))
    say()
    for skipped in report.skipped:
        say(f"skipped {skipped.check}: {skipped.reason}", style="dim")
    counts = f"{report.verdict}: {len(flags)} of {len(report.claims)} claims flagged"
    outcome = "passed" if report.passed else "did not pass"
    say(
        f"{report.summary() if report.reason else counts}; {outcome}",
        style="bold green" if report.passed else "bold red",
    )
