"""Between sync and async code: checks off the event loop, and callbacks that may be async."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import TypeVar

T = TypeVar("T")


async def off_loop(work: Callable[[], T]) -> T:
    """Do work that only computes, in the one thread that is kept for it.

    More threads would finish no sooner, and the event loop would wait for the GIL behind each.
    """
    return await asyncio.get_running_loop().run_in_executor(worker(), copy_context().run, work)


@cache
def worker() -> ThreadPoolExecutor:
    """The thread of `off_loop`."""
    return ThreadPoolExecutor(1, thread_name_prefix="grounding")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=worker.cache_clear)


def running_loop() -> asyncio.AbstractEventLoop | None:
    """This thread's event loop, if it is in one."""
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def wait_for(result: Awaitable[T]) -> T:
    """Await from sync code, in a loop of its own."""

    async def awaited() -> T:
        return await result

    if running_loop() is None:
        return asyncio.run(awaited())
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(copy_context().run, asyncio.run, awaited()).result()
