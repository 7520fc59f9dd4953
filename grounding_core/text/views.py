"""Lets checks share what they work out from a text, without importing each other."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar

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

    def forget_views(self) -> None:
        """Many views refer back to their owner, and would wait for the garbage collector."""
        self._views.clear()


class lazy(Generic[T]):
    """A property that is computed once.

    In Python 3.11 `functools.cached_property` holds one lock for all instances, so a large
    check in one thread would stall every other check.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value
