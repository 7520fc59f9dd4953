"""The observing callback handler."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from typing import Any, Unpack
from uuid import UUID

from langchain_core.outputs import LLMResult

from grounding_core import GroundingError, Reason
from grounding_core.runtime.options import Options
from grounding_core.runtime.store import (
    DEFAULT_MAX_BYTES,
    DEFAULT_MAX_REPORTS,
    Observer,
)
from grounding_core.turn import STOPPED_EARLY, Turn
from grounding_lc.answers import find_answer
from grounding_lc.lineage import model_calls, steps_of
from grounding_lc.outputs import Checked
from grounding_lc.replies import reply_of
from grounding_lc.runs import Recorder, Run, RunKind
from grounding_lc.turns import (
    failed_turn,
    guarded,
    read_turn,
    run_info,
    unchecked_turn,
    without_stalling,
)


class _SyncOrAsyncCallback:
    """A callback that is a coroutine function for LangChain's async dispatcher only.

    LangChain runs all of a handler's callbacks in the event loop, where a large check would
    stall it, or each in a thread, which is too slow for tokens. It awaits a coroutine function
    though, and looks each callback up from the frame that will call it.
    """

    def __init__(self, plain: Callable[..., Any], awaited: Callable[..., Any]) -> None:
        self._plain, self._awaited = plain, awaited

    def __get__(self, handler: object, owner: type | None = None) -> Any:
        caller = sys._getframe(1)
        is_dispatcher = caller.f_globals.get("__name__") == "langchain_core.callbacks.manager"
        awaits = is_dispatcher and caller.f_code.co_flags & inspect.CO_COROUTINE
        return (self._awaited if awaits else self._plain).__get__(handler, owner)


class GroundingCallbackHandler(Recorder, Observer):
    """Checks the final answer of each run against what the model was shown.

    Pass it in `config={"callbacks": [handler]}`. It only observes: it never changes a run or
    raises into one, and one handler serves any number of concurrent runs. Read `last`,
    `reports` or `get(run_id)`, or pass `on_report=`.

    Args:
        max_reports: How many reports to keep.
        max_bytes: About how much memory they may take.
        **options: See `grounding_core.runtime.options.Options`.
    """

    def __init__(
        self,
        *,
        max_reports: int = DEFAULT_MAX_REPORTS,
        max_bytes: int = DEFAULT_MAX_BYTES,
        **options: Unpack[Options],
    ) -> None:
        Recorder.__init__(self)
        Observer.__init__(self, max_reports=max_reports, max_bytes=max_bytes, **options)

    def _root_ended(self, root: Run, error: BaseException | None) -> None:
        if not _gives_an_answer(root):
            return
        if isinstance(error, GroundingError):  # a parser or a guard inside has checked it
            model = error.report.run.model if error.report.run else None
            origins = error.report.run.evidence_from if error.report.run else ()
            run = run_info(root, model).model_copy(update={"evidence_from": origins})
            self._keep(error.report.model_copy(update={"run": run}))
        else:
            turn = failed_turn(root, error) if error else self._turn(root)
            self._keep(self._policy.observe(turn))

    async def _aclose(self, root: Run | None) -> None:
        if root is None:
            return
        try:
            if _gives_an_answer(root):
                turn = await without_stalling(root, lambda: self._turn(root))
                await self._akeep(await self._policy.aobserve(turn))
        finally:
            root.free()

    async def _achain_end(self, outputs: Any, *, run_id: UUID, **event: Any) -> None:
        await self._aclose(self._finish_chain(run_id, outputs, event))

    async def _allm_end(self, response: LLMResult, *, run_id: UUID, **event: Any) -> None:
        await self._aclose(self._finish(run_id, response))

    on_chain_end: Any = _SyncOrAsyncCallback(Recorder.on_chain_end, _achain_end)
    on_llm_end: Any = _SyncOrAsyncCallback(Recorder.on_llm_end, _allm_end)

    def _turn(self, root: Run) -> Turn:
        # A sync stream that is closed early ends like a success, but before its last step.
        if root.streamed and (root.open_children or root.output is None):
            return unchecked_turn(root, Reason.INCOMPLETE_ANSWER, STOPPED_EARLY)
        output = reply_of(root.output) if root.kind is RunKind.MODEL else root.output
        if isinstance(output, Checked):
            output = output.output
        steps, instructions = steps_of(root), self._policy.instructions
        return guarded(root, lambda: read_turn(find_answer(output, steps), root, instructions))


def _gives_an_answer(root: Run) -> bool:
    return root.kind in (RunKind.CHAIN, RunKind.MODEL) or bool(model_calls(steps_of(root)))
