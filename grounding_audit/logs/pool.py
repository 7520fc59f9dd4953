"""Runs batches in order, here or on an executor, with few of them in memory at once."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from typing import NamedTuple

from grounding_audit.logs.rows import RawRow
from grounding_audit.logs.worker import Checked

_QUEUED_PER_WORKER = 2
_WORKERS_ASSUMED = 8


class Batch(NamedTuple):
    """Consecutive rows, the number of the first, and a digest of every row up to the last."""

    rows: list[RawRow]
    first_row: int
    digest: str


Check = Callable[[list[RawRow], int], Checked]


def check_batches(
    batches: Iterable[Batch], check: Check, jobs: int, executor: Executor | None, *, threads: bool
) -> Generator[tuple[Checked, str], None, None]:
    """Each batch's result with its digest, in the order of the file."""
    if executor is not None:
        yield from _in_order(batches, check, executor, max(jobs, _WORKERS_ASSUMED))
    elif threads:
        with ThreadPoolExecutor(jobs) as workers:
            yield from _in_order(batches, check, workers, jobs)
    elif jobs > 1:
        with ProcessPoolExecutor(jobs, initializer=_follow_parent) as pool:
            yield from _in_order(batches, check, pool, jobs)
    else:
        yield from ((check(rows, first), digest) for rows, first, digest in batches)


def _in_order(
    batches: Iterable[Batch], check: Check, executor: Executor, workers: int
) -> Iterator[tuple[Checked, str]]:
    queue: deque[tuple[Future[Checked], str]] = deque()
    try:
        for rows, first_row, digest in batches:
            queue.append((executor.submit(check, rows, first_row), digest))
            if len(queue) > workers * _QUEUED_PER_WORKER:
                future, digest = queue.popleft()
                yield future.result(), digest
        while queue:
            future, digest = queue.popleft()
            yield future.result(), digest
    except BrokenExecutor as error:
        raise OSError(
            "a worker died, perhaps for lack of memory; run the audit again to resume"
        ) from error
    finally:
        for future, _ in queue:
            future.cancel()


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and exit with it even if it is killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
