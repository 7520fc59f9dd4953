"""Keeps what inner runs write from the caller's streams."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from langchain_core.callbacks import BaseCallbackHandler, BaseCallbackManager
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config

NO_STREAM_TAG = "nostream"


@contextmanager
def hidden(
    config: RunnableConfig, *tags: str, tap: BaseCallbackHandler | None = None, tagged: bool = True
) -> Iterator[RunnableConfig]:
    """A config, in force for the block, whose runs reach tracers but none of the caller's streams.

    Args:
        tap: A handler to add.
        tagged: Also keep them from the message stream of a graph that starts inside the block.
    """
    config = config.copy()
    config["tags"] = [*config.get("tags", ()), *([NO_STREAM_TAG] if tagged else []), *tags]
    if isinstance(callbacks := config.get("callbacks"), BaseCallbackManager):
        config["callbacks"] = callbacks = callbacks.copy()
        callbacks.handlers = _not_streaming(callbacks.handlers)
        callbacks.inheritable_handlers = _not_streaming(callbacks.inheritable_handlers)
        if tap is not None:
            callbacks.add_handler(tap)
    # Bindings merge in the surrounding config, which would bring the streams back.
    token = var_child_runnable_config.set(config)
    try:
        yield config
    finally:
        with suppress(ValueError):  # an abandoned stream is closed from another context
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
