"""Calls a reviewer's model: marked as a review, within a time limit, its errors named."""

from __future__ import annotations

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

from grounding_core.model import ReviewFailure
from grounding_core.text.finish_reasons import field_of

T = TypeVar("T")

_REVIEWING: ContextVar[bool] = ContextVar("grounding_reviewing", default=False)

# Clients share no exception types, but they do share status codes and words.
_FAILURE_BY_STATUS = {
    408: ReviewFailure.TIMEOUT,
    429: ReviewFailure.RATE_LIMITED,
    504: ReviewFailure.TIMEOUT,
}
_FAILURE_BY_WORD = {
    "timeout": ReviewFailure.TIMEOUT,
    "deadlineexceeded": ReviewFailure.TIMEOUT,
    "ratelimit": ReviewFailure.RATE_LIMITED,
    "throttling": ReviewFailure.RATE_LIMITED,
    "resourceexhausted": ReviewFailure.RATE_LIMITED,
    "refusal": ReviewFailure.REFUSED,
    "contentfilter": ReviewFailure.REFUSED,
    "lengthfinishreason": ReviewFailure.UNREADABLE_REPLY,
}
_REJECTED_STATUSES = (400, 404, 422, 501)


def is_reviewing() -> bool:
    """Whether a reviewer's model is being called here. Handlers ignore such a call."""
    return _REVIEWING.get()


def call(function: Callable[[], T | Awaitable[T]], timeout: float | None) -> T:
    """The function's result. Past the time limit it is left to finish in its thread."""
    future: Future[T] = Future()
    _start(function, future)
    if not wait([future], timeout).done:
        raise _timed_out(timeout)
    return future.result()


async def acall(function: Callable[[], Awaitable[T]], timeout: float | None) -> T:
    """The async twin of `call`. Past the time limit the function is cancelled."""
    limit = asyncio.timeout(timeout)
    try:
        async with limit:
            with _reviewing():
                return await function()
    except TimeoutError:
        if limit.expired():
            raise _timed_out(timeout) from None
        raise


async def off_loop(function: Callable[[], T | Awaitable[T]]) -> T:
    """The result of a function that may block, or may return something to await."""
    future: Future[list[T | Awaitable[T]]] = Future()
    _start(lambda: [function()], future)  # the list keeps an awaitable for this loop
    [result] = await asyncio.wrap_future(future)
    return await result if inspect.isawaitable(result) else result


def failure_of(error: Exception) -> ReviewFailure:
    """What kind of failure a client's exception stands for."""
    in_botocore = field_of(field_of(field_of(error, "response"), "Error"), "Code")
    code = str(in_botocore or field_of(error, "code")).replace("_", "")
    words = " ".join([code, *(kind.__name__ for kind in type(error).__mro__)]).lower()
    named = (failure for word, failure in _FAILURE_BY_WORD.items() if word in words)
    return _FAILURE_BY_STATUS.get(_status_of(error)) or next(named, ReviewFailure.ERROR)


def rejects_request(error: Exception) -> bool:
    """Whether an error may mean that the model or its endpoint lacks structured output."""
    return failure_of(error) is ReviewFailure.ERROR and (
        isinstance(error, NotImplementedError | ValueError | TypeError)
        or _status_of(error) in _REJECTED_STATUSES
    )


def _status_of(error: Exception) -> int:
    response = field_of(error, "response")
    codes = (
        field_of(holder, name)
        for holder in (error, response, field_of(response, "ResponseMetadata"))
        for name in ("status_code", "code", "HTTPStatusCode")
    )
    return next((code for code in codes if isinstance(code, int)), 0)


def _timed_out(timeout: float | None) -> TimeoutError:
    return TimeoutError(f"no reply within {timeout:g} seconds; timeout= raises the limit")


@contextmanager
def _reviewing() -> Iterator[None]:
    token = _REVIEWING.set(True)
    try:
        yield
    finally:
        _REVIEWING.reset(token)


def _start(function: Callable[[], T | Awaitable[T]], future: Future[T]) -> None:
    """Run a function in a daemon thread, so that one which hangs cannot hold up the exit."""

    async def awaited(result: Awaitable[T]) -> T:
        return await result

    def run() -> None:
        if not future.set_running_or_notify_cancel():
            return
        try:
            with _reviewing():
                result = function()
                final = asyncio.run(awaited(result)) if inspect.isawaitable(result) else result
            future.set_result(final)
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
