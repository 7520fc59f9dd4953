"""A handler that checks every answer, and never changes or breaks a run."""

from __future__ import annotations

import asyncio
import os
import threading
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from typing import NoReturn, Self, Unpack

from grounding_core.locks import ProcessLock
from grounding_core.report import Report
from grounding_core.runtime.concurrency import running_loop
from grounding_core.runtime.policy import Options
from grounding_core.runtime.store import DEFAULT_MAX_BYTES, DEFAULT_MAX_REPORTS, Observer
from grounding_core.turn import Turn
from grounding_li import observer, tracing
from grounding_li.observer import Finding
from grounding_li.streams import run_deferred

_WORKERS = 8
# Past this backlog a check runs where its answer ended, which slows the runs that feed it.
_MAX_BACKLOG = 256


class GroundingCallbackHandler(Observer):
    """Checks each answer of a query engine, chat engine, agent, synthesizer or model.

    While attached, by a `with` block or `attach()`, it sees the runs of the whole process. An
    engine that runs inside another is evidence for that one and gets no report of its own.

    In async code a large or reviewed check runs in a thread. `reports`, `last` and `get` wait
    for those; `await handler.drain()` waits without holding up the event loop.

    Args:
        max_reports: How many reports to keep.
        max_bytes: About how much memory they may take.
    """

    def __init__(
        self,
        *,
        max_reports: int = DEFAULT_MAX_REPORTS,
        max_bytes: int = DEFAULT_MAX_BYTES,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(max_reports=max_reports, max_bytes=max_bytes, **options)
        self._process = 0
        self._checking = threading.local()
        self._blocks = 0
        self._attached = False
        self._attaching = ProcessLock()

    def attach(self) -> Self:
        """Check answers from now until `detach()`."""
        with self._attaching:
            self._attached = True
            observer.subscribe(self._receive)
        return self

    def detach(self) -> None:
        """Undo `attach()`. The reports stay."""
        with self._attaching:
            self._attached = False
            self._leave_if_unused()

    def __enter__(self) -> Self:
        with self._attaching:
            self._blocks += 1
            observer.subscribe(self._receive)
        return self

    def __exit__(self, *error: object) -> None:
        with self._attaching:
            self._blocks -= 1
            self._leave_if_unused()

    def _refuse_callback_manager(self, *args: object) -> NoReturn:
        raise TypeError(
            "GroundingCallbackHandler does not go in a CallbackManager, which mixes concurrent "
            "runs; use `with GroundingCallbackHandler() as handler:` or `handler.attach()`"
        )

    # What a CallbackManager uses first.
    start_trace = _refuse_callback_manager
    event_starts_to_ignore = property(_refuse_callback_manager)

    def _refuse_langchain(self) -> NoReturn:
        raise TypeError("this handler is for LlamaIndex; import the one from grounding_lc")

    # What LangChain reads first.
    raise_error = property(_refuse_langchain)

    def _leave_if_unused(self) -> None:
        if not self._attached and not self._blocks:
            observer.unsubscribe(self._receive)

    @property
    def reports(self) -> list[Report]:
        """The reports, oldest first."""
        self._catch_up()
        return super().reports

    @property
    def last(self) -> Report | None:
        """The newest report."""
        self._catch_up()
        return super().last

    async def drain(self) -> None:
        """Wait until every answer that has ended has its report, and `on_report` has seen it."""
        await asyncio.to_thread(self._catch_up)
        await self._policy.drain()

    def _start_workers(self) -> None:
        with self._attaching:
            if self._process != os.getpid():  # a forked child has none of its parent's threads
                self._workers = ThreadPoolExecutor(_WORKERS, thread_name_prefix="grounding")
                self._backlog: set[Future[None]] = set()
                self._process = os.getpid()

    def _catch_up(self) -> None:
        if not getattr(self._checking, "here", False):  # on_report must not wait for itself
            self._start_workers()
            run_deferred()
            wait(self._backlog.copy())

    def _receive(self, finding: Finding) -> None:
        self._start_workers()
        ahead, loop = self._backlog.copy(), running_loop()
        is_slow = self._policy.is_slow(finding) if isinstance(finding, Turn) else callable(finding)
        if (ahead or is_slow) and loop and len(ahead) < _MAX_BACKLOG:
            pending = self._workers.submit(copy_context().run, self._record, finding, ahead, loop)
            self._backlog.add(pending)
            pending.add_done_callback(self._backlog.discard)
        else:
            self._record(finding)

    def _record(
        self,
        finding: Finding,
        ahead: Collection[Future[None]] = (),
        loop: asyncio.AbstractEventLoop | None = None,
    ) -> None:
        self._checking.here = True
        try:
            with tracing.muted():
                if self._policy.reviewer is None:
                    wait(ahead)  # together, checks would end no sooner and starve the event loop
                found = finding() if callable(finding) else finding
                report = self._policy.observe(found) if isinstance(found, Turn) else found
                wait(ahead)  # reports keep the order in which their answers ended
                self.add(report)
                self._policy.publish(report, loop)
        finally:
            self._checking.here = False
