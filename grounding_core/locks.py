"""A lock for objects that live in servers which fork, or are sent to other processes."""

from __future__ import annotations

import os
import threading
from typing import Self
from weakref import WeakSet


class ProcessLock:
    """A re-entrant lock that is free in a forked child, and in a pickled or copied object.

    Re-entrant, because the collector may close a stream, and so start a check, at any allocation.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        _LOCKS.add(self)

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *error: object) -> None:
        self._lock.release()

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        return type(self), ()


_LOCKS: WeakSet[ProcessLock] = WeakSet()


def _free_locks() -> None:
    """Only the thread that forked lives on, so no other will release what it held."""
    for lock in _LOCKS:
        if lock._lock.acquire(blocking=False):
            lock._lock.release()
        else:
            lock._lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_free_locks)
