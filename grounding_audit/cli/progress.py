"""Progress on standard error: a bar on a terminal, and an occasional line in a log."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from grounding_audit.cli.output import say
from grounding_core.render.safe import printable

_SECONDS_BETWEEN_LINES = 30


@contextmanager
def showing_progress() -> Iterator[Callable[[str, float], None]]:
    """A function that shows a description and the share that is done."""
    console = Console(stderr=True)
    columns = BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    last_line = time.monotonic()
    # No refresh thread: worker processes may be forked while the bar is up.
    bar = Progress(*columns, console=console, transient=True, auto_refresh=False)
    task = bar.add_task("", total=1)

    def show(description: str, share: float) -> None:
        nonlocal last_line
        if console.is_terminal:
            bar.start()
            bar.update(task, description=printable(description), completed=share, refresh=True)
        elif time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            say(f"{description} ({share:.0%})", error=True)

    try:
        yield show
    finally:
        if console.is_terminal:
            bar.stop()
