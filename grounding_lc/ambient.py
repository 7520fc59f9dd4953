"""One recorder for the whole process, for code that cannot attach a handler to its caller.

LangChain cannot unregister a hook, so it is registered on first use, and ignores every event
while no `Lease` is alive.
"""

from __future__ import annotations

import threading
import weakref
from collections import OrderedDict, deque
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import replace
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.outputs import LLMResult
from langchain_core.runnables import ensure_config
from langchain_core.tracers.context import register_configure_hook

from grounding_lc.lineage import model_calls, steps_of
from grounding_lc.replies import reply_of
from grounding_lc.runs import Recorder, Run

_LEASES: weakref.WeakSet[Lease] = weakref.WeakSet()
_GUARDED_TOOLS: weakref.WeakValueDictionary[str, ToolWatch] = weakref.WeakValueDictionary()
_ONCE = threading.Lock()
_WAITING_KEPT = 256


class _AmbientRecorder(Recorder):
    """Also keeps the model calls that asked for a guarded tool, until the tool runs.

    That may be in another run: after an interrupt, or in a loop of the user's own.
    """

    def __init__(self) -> None:
        super().__init__()
        self.waiting: OrderedDict[object, Run] = OrderedDict()

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **event: Any) -> None:
        run = self._open_run(run_id)
        for call in getattr(reply_of(response), "tool_calls", ()) if run else ():
            if run and call["name"] in _GUARDED_TOOLS:
                apart = replace(run, parent=None, owner=None, steps=deque(), output=response)
                self.waiting[_call_key(run.metadata, call["id"], call["args"])] = apart
                if len(self.waiting) > _WAITING_KEPT:
                    self.waiting.popitem(last=False)
        super().on_llm_end(response, run_id=run_id, **event)

    @property
    def ignore_chain(self) -> bool:
        return not _LEASES

    ignore_llm = ignore_chat_model = ignore_retriever = ignore_agent = ignore_chain


def _call_key(metadata: Mapping[str, Any], call_id: str | None, arguments: object) -> object:
    """Some providers number their calls from 0, so the id alone would mix conversations."""
    return call_id, str(metadata.get("thread_id") or arguments)


RECORDER = _AmbientRecorder()
# As the default, since a value that is set would be lost in the user's threads.
_HOOK: ContextVar[BaseCallbackHandler | None] = ContextVar("grounding", default=RECORDER)


class Lease:
    """Keeps the recorder listening for as long as it is alive."""

    def __init__(self) -> None:
        if _ONCE.acquire(blocking=False):
            register_configure_hook(_HOOK, inheritable=True)
        _LEASES.add(self)

    def __reduce__(self) -> tuple[Callable[[], Lease], tuple[()]]:
        return Lease, ()

    def current_run(self) -> Run | None:
        """The run that the calling code is part of."""
        return RECORDER._open_run(getattr(ensure_config().get("callbacks"), "parent_run_id", None))


class ToolWatch(Lease):
    """A lease that also finds the model call behind a call to a tool."""

    def asking_call(
        self, callbacks: object, call_id: str | None, arguments: Mapping[str, Any]
    ) -> Run | None:
        """The model call that asked for a tool; for a call without an id, the latest."""
        run = RECORDER._open_run(getattr(callbacks, "parent_run_id", None)) or self.current_run()
        waited = RECORDER.waiting.pop(
            _call_key(run.metadata if run else {}, call_id, arguments), None
        )
        for call in reversed(model_calls(steps_of(run.owner or run) if run else ())):
            asked = getattr(reply_of(call.output), "tool_calls", ())
            if call_id is None or any(made["id"] == call_id for made in asked):
                return call
        return waited


def watch_tool(name: str) -> ToolWatch:
    """Keeps the recorder listening for calls to a tool, for as long as the result is alive."""
    return _GUARDED_TOOLS.setdefault(name, ToolWatch())
