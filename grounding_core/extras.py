"""A clear error for an optional dependency that is not installed."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap imports, so that a missing package gives the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ImportError(
            f"{error.name} is not installed. It comes with the {extra!r} extra: "
            f'pip install "grounding-middleware[{extra}]" '
            f'(in a checkout: pip install ".[{extra}]")',
            name=error.name,
        ) from error
