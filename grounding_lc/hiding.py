"""Keeps what inner runs write from the caller's streams."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from langchain_core.callbacks import BaseCallbackHandler, BaseCallbackManager
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config

_NO_STREAM_TAG = "nostream"


@contextmanager
def hidden(config: RunnableConfig, *tags: str) -> Iterator[RunnableConfig]:
    """A config, in force for the block, whose runs reach tracers but no stream of events.

    LangGraph's message stream honours a tag. `astream_events` does not, and is left out.
    """
    config = config.copy()
    config["tags"] = [*config.get("tags", ()), _NO_STREAM_TAG, *tags]
    if isinstance(callbacks := config.get("callbacks"), BaseCallbackManager):
        config["callbacks"] = callbacks = callbacks.copy()
        callbacks.handlers = _not_streaming(callbacks.handlers)
        callbacks.inheritable_handlers = _not_streaming(callbacks.inheritable_handlers)
    # Bindings merge in the surrounding config, which would bring the streams back.
    token = var_child_runnable_config.set(config)
    try:
        yield config
    finally:
        var_child_runnable_config.reset(token)


def _not_streaming(handlers: list[BaseCallbackHandler]) -> list[BaseCallbackHandler]:
    return [handler for handler in handlers if not hasattr(handler, "tap_output_aiter")]
