"""Keeps what inner runs write from the caller's streams."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from langchain_core.callbacks import BaseCallbackHandler, BaseCallbackManager
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config

NO_STREAM_TAG = "nostream"


@contextmanager
def hidden(config: RunnableConfig, *tags: str) -> Iterator[RunnableConfig]:
    """A config, in force for the block, whose runs reach tracers but no stream of events.

    LangGraph's message stream honours a tag. `astream_events` does not, and is left out.
    """
    config = config.copy()
    config["tags"] = [*config.get("tags", ()), NO_STREAM_TAG, *tags]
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


def stream_handlers(config: RunnableConfig) -> list[BaseCallbackHandler]:
    """The handlers that feed the caller's streams of messages and of events."""
    return [h for h in getattr(config.get("callbacks"), "handlers", ()) if _is_streaming(h)]


def tags_in(config: RunnableConfig) -> set[str]:
    """The tags that a run under this config would have."""
    return {*config.get("tags", ()), *getattr(config.get("callbacks"), "inheritable_tags", ())}


def _is_streaming(handler: BaseCallbackHandler) -> bool:
    return hasattr(handler, "tap_output_aiter")


def _not_streaming(handlers: list[BaseCallbackHandler]) -> list[BaseCallbackHandler]:
    return [handler for handler in handlers if not _is_streaming(handler)]
