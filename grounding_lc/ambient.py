"""One recorder for the whole process, for code that cannot attach a handler to its caller.

LangChain cannot unregister a hook, so it is registered on first use, and ignores every event
while no `Lease` is alive.
"""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable
from contextvars import ContextVar

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables import ensure_config
from langchain_core.tracers.context import register_configure_hook

from grounding_lc.runs import Recorder, Run

_LEASES: weakref.WeakSet[Lease] = weakref.WeakSet()
_ONCE = threading.Lock()


class _AmbientRecorder(Recorder):
    @property
    def ignore_chain(self) -> bool:
        return not _LEASES

    ignore_llm = ignore_chat_model = ignore_retriever = ignore_agent = ignore_chain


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
