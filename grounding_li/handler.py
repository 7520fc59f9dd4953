"""A handler that checks every answer, and never changes or breaks a run."""

from __future__ import annotations

import asyncio
import logging
import threading
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from typing import NoReturn, Self, Unpack

from grounding_core.report import Reason, Report
from grounding_core.review import FamilyError
from grounding_core.runtime.policy import Options, Policy
from grounding_core.runtime.store import DEFAULT_MAX_BYTES, DEFAULT_MAX_REPORTS, ReportStore
from grounding_core.turn import Turn
from grounding_li import observer, tracing
from grounding_li.streams import run_deferred

logger = logging.getLogger("grounding")

_WORKERS = 8
# Past this backlog a check runs where its answer ended, which slows the runs that feed it.
_MAX_BACKLOG = 256


class GroundingCallbackHandler(ReportStore):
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
        if "on_fail" in options:
            raise TypeError("a handler only observes; for on_fail, use guard(engine, on_fail=...)")
        super().__init__(max_reports=max_reports, max_bytes=max_bytes)
        # A report is stored before it is announced, so the check itself must announce nothing.
        self._announcer = Policy(on_report=options.pop("on_report", None))
        self._policy = Policy(**options)
        self._workers = ThreadPoolExecutor(_WORKERS, thread_name_prefix="grounding")
        self._backlog: set[Future[None]] = set()
        self._checking = threading.local()
        self._blocks = 0
        self._attached = False
        self._attaching = threading.Lock()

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
        """Wait until every answer that has ended has its report."""
        await asyncio.to_thread(self._catch_up)

    def _catch_up(self) -> None:
        if not getattr(self._checking, "here", False):  # on_report must not wait for itself
            run_deferred()
            wait(self._backlog.copy())

    def _receive(self, finding: Turn | Report) -> None:
        ahead = self._backlog.copy()
        must_wait = ahead or (isinstance(finding, Turn) and self._policy.is_slow(finding))
        if must_wait and _in_event_loop() and len(ahead) < _MAX_BACKLOG:
            pending = self._workers.submit(copy_context().run, self._record, finding, ahead)
            self._backlog.add(pending)
            pending.add_done_callback(self._backlog.discard)
        else:
            self._record(finding)

    def _record(self, finding: Turn | Report, ahead: Collection[Future[None]] = ()) -> None:
        self._checking.here = True
        try:
            with tracing.muted():
                report = self._assessed(finding) if isinstance(finding, Turn) else finding
                wait(ahead)  # reports keep the order in which their answers ended
                self.add(report)
                self._announcer.publish(report)
        finally:
            self._checking.here = False

    def _assessed(self, turn: Turn) -> Report:
        try:
            return self._policy.assess(turn)
        except Exception as error:
            logger.exception("a check or its review failed; the run itself is unaffected")
            if isinstance(error, FamilyError) and error.report is not None:
                return error.report
            detail = f"the check raised {type(error).__name__}: {error}"
            return Report(answer=turn.answer, run=turn.run, failure=Reason.ERROR, detail=detail)


def _in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
