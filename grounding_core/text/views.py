"""Lets checks share what they work out from a text, without importing each other."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self, TypeVar

T = TypeVar("T")


class Viewable:
    """Something that keeps the result of each reader applied to it."""

    def __init__(self) -> None:
        self._views: dict[object, Any] = {}

    def view(self, reader: Callable[[Self], T]) -> T:
        """`reader(self)`, computed once. Pass a module-level function; never alter the result."""
        if reader not in self._views:
            self._views[reader] = reader(self)
        result: T = self._views[reader]
        return result
