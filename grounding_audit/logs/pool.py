"""Runs batches in order, here or on an executor, with few of them in memory at once."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from typing import NamedTuple

from grounding_audit.logs.rows import RawRow
from grounding_audit.logs.worker import Checked, Settings, check_batch

_QUEUED_PER_WORKER = 2
_WORKERS_ASSUMED = 8


class Batch(NamedTuple):
    """Consecutive rows, the number of the first, and a digest of every row up to the last."""

    rows: list[RawRow]
    first_row: int
    digest: str


def check_batches(
    batches: Iterable[Batch], settings: Settings, jobs: int, executor: Executor | None
) -> Generator[tuple[Checked, str], None, None]:
    """Each batch's result with its digest, in the order of the file."""
    if executor is not None:
        yield from _in_order(batches, settings, executor, max(jobs, _WORKERS_ASSUMED))
    elif jobs > 1:
        with ProcessPoolExecutor(jobs, initializer=_follow_parent) as pool:
            yield from _in_order(batches, settings, pool, jobs)
    else:
        yield from ((check_batch(rows, first, settings), digest) for rows, first, digest in batches)


def _in_order(
    batches: Iterable[Batch], settings: Settings, executor: Executor, workers: int
) -> Iterator[tuple[Checked, str]]:
    queue: deque[tuple[Future[Checked], str]] = deque()
    try:
        for rows, first_row, digest in batches:
            queue.append((executor.submit(check_batch, rows, first_row, settings), digest))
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
