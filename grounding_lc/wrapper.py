"""`guard`: wraps a chain, checks its answer and acts on the result."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import aclosing, contextmanager
from typing import Any, Unpack

from langchain_core.callbacks import AsyncCallbackManagerForChainRun, CallbackManagerForChainRun
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.base import coerce_to_runnable
from langchain_core.runnables.config import patch_config
from langchain_core.runnables.utils import ConfigurableFieldSpec

from grounding_core import Report
from grounding_core.runtime.policy import OnFail, Options, Outcome, Policy
from grounding_lc.call import GuardedCall
from grounding_lc.errors import FabricationError
from grounding_lc.graphs import STATE_ATTRIBUTES, StreamShape, graph_in, streaming_through
from grounding_lc.hiding import hidden
from grounding_lc.identity import model_name
from grounding_lc.redraft import AnyRunnable, Tail, find_tail, retry_tail
from grounding_lc.runs import RETRY_TAG, Recorder, RunKind
from grounding_lc.turns import without_stalling

_RunManager = CallbackManagerForChainRun | AsyncCallbackManagerForChainRun


def guard(
    chain: Any,
    *,
    on_fail: OnFail = "warn",
    max_retries: int = 3,
    return_report: bool = False,
    model: AnyRunnable | None = None,
    **options: Unpack[Options],
) -> Guard:
    """Wrap a chain, a model or a graph so that each answer is checked.

    The result returns what the chain returns. The report rides under "grounding" in a dict or
    in a message's `response_metadata`; `report_of(output)` reads it from either.

    Args:
        on_fail: "warn" logs, and "annotate" appends a note; tokens stream as before. "raise"
            raises, "retry" asks the model again with feedback and then raises, and a function
            of the report may return another answer; these let no unchecked text stream.
        max_retries: How often "retry" may ask again.
        return_report: Return `(output, report)`. A stream yields pairs, the report in the last.
        model: The model to ask again, where it is not one of the chain's last steps.
        **options: See `grounding_core.runtime.policy.Options`.
    """
    if not (isinstance(chain, Runnable | dict) or callable(chain)):
        hint = "call .compile() first" if hasattr(chain, "compile") else "pass a Runnable"
        raise TypeError(f"chain is a {type(chain).__name__}; {hint}")
    if not isinstance(model, Runnable | None):
        raise TypeError(f"model is {model!r}; pass the chat model itself")
    chain = coerce_to_runnable(chain)
    policy = Policy(
        on_fail=on_fail, max_retries=max_retries, fabrication_error=FabricationError, **options
    )
    tail = retry_tail(chain, model) if on_fail == "retry" else None
    if answering := tail or find_tail(chain):
        policy.expect_drafter(model_name(answering.runnable))
    return Guard(chain, policy, tail, return_report)


class Guard(Runnable[Any, Any]):
    """What `guard` returns. `bound` is the chain that it wraps."""

    def __init__(
        self, bound: AnyRunnable, policy: Policy, tail: Tail | None, return_report: bool
    ) -> None:
        self.bound = bound
        self._policy = policy
        self._tail = tail
        self._return_report = return_report

    @property
    def InputType(self) -> Any:
        return self.bound.InputType

    @property
    def OutputType(self) -> Any:
        return Any if self._return_report else self.bound.OutputType

    @property
    def config_specs(self) -> list[ConfigurableFieldSpec]:
        return self.bound.config_specs

    def get_input_schema(self, config: RunnableConfig | None = None) -> Any:
        return self.bound.get_input_schema(config)

    def __getattr__(self, name: str) -> Any:
        if name in STATE_ATTRIBUTES and graph_in(self.bound):
            return getattr(self.bound, name)
        raise AttributeError(f"a guard has no attribute {name!r}; what it wraps is its `bound`")

    def stream_events(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return self._events_of(kwargs).stream_events(input, config, **kwargs)

    def astream_events(
        self, input: Any, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Any:
        return self._events_of(kwargs).astream_events(input, config, **kwargs)

    def _events_of(self, options: Mapping[str, Any]) -> Any:
        """Version 3 of the events is a graph's own, and is made from its stream."""
        if options.get("version") != "v3" or not (graph := graph_in(self.bound)):
            return super()
        if self._return_report:
            raise TypeError('version="v3" has no place for return_report; pass on_report= instead')
        return streaming_through(graph, stream=self.stream, astream=self.astream)

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        def run(given: Any, run_manager: _RunManager, config: RunnableConfig) -> Any:
            with self._call(given, run_manager, config, kwargs) as call:
                with call.running() as inner:
                    call.returned(self.bound.invoke(given, inner, **kwargs))
                return call.result(self._settle(call))

        return self._call_with_config(run, input, config)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        async def run(given: Any, run_manager: _RunManager, config: RunnableConfig) -> Any:
            with self._call(given, run_manager, config, kwargs) as call:
                with call.running() as inner:
                    call.returned(await self.bound.ainvoke(given, inner, **kwargs))
                return call.result(await self._asettle(call))

        return await self._acall_with_config(run, input, config)

    def stream(
        self, input: Any, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Iterator[Any]:
        def run(
            _: Iterator[Any], run_manager: _RunManager, config: RunnableConfig
        ) -> Iterator[Any]:
            with self._call(input, run_manager, config, kwargs) as call:
                with call.running() as inner:
                    for chunk in self.bound.stream(input, inner, **kwargs):
                        yield from call.streamed(chunk)
                rest = call.rest_of_stream(self._settle(call))
            yield from rest

        yield from self._transform_stream_with_config(iter([input]), run, config)

    async def astream(
        self, input: Any, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AsyncIterator[Any]:
        async def inputs() -> AsyncIterator[Any]:
            yield input

        async def run(
            _: AsyncIterator[Any], run_manager: _RunManager, config: RunnableConfig
        ) -> AsyncIterator[Any]:
            with self._call(input, run_manager, config, kwargs) as call:
                with call.running() as inner:
                    async for chunk in self.bound.astream(input, inner, **kwargs):
                        for ready in call.streamed(chunk):
                            yield ready
                rest = call.rest_of_stream(await self._asettle(call))
            for ready in rest:
                yield ready

        chunks: Any = self._atransform_stream_with_config(inputs(), run, config)
        async with aclosing(chunks):
            async for chunk in chunks:
                yield chunk

    @contextmanager
    def _call(
        self,
        input: Any,
        run_manager: _RunManager,
        config: RunnableConfig,
        options: Mapping[str, Any],
    ) -> Iterator[GuardedCall]:
        """One call, recorded as a tree of its own."""
        recorder, run_id = Recorder(), run_manager.run_id
        event = {"run_id": run_id, "tags": run_manager.tags, "metadata": run_manager.metadata}
        recorder._begin(RunKind.CHAIN, input, event)
        root = recorder._open_run(run_id)
        if root is None:
            raise RuntimeError("a reviewer's model cannot itself be guarded; pass the bare model")
        callbacks = run_manager.get_child()
        callbacks.add_handler(recorder)
        config = patch_config(config, callbacks=callbacks)
        shape = StreamShape.of(self.bound, options) if graph_in(self.bound) else None
        try:
            yield GuardedCall(root, config, shape, self._policy, self._return_report)
        finally:
            root.free()

    def _settle(self, call: GuardedCall) -> Outcome:
        turn, tail = call.turn(), self._tail

        def redraft(report: Report) -> str:
            assert tail is not None
            with hidden(call.config, RETRY_TAG) as config:
                return call.redrafted(tail, tail.runnable.invoke(call.retry_prompt(report), config))

        return self._policy.settle(turn, redraft if tail and call.can_retry(tail) else None)

    async def _asettle(self, call: GuardedCall) -> Outcome:
        turn, tail = await without_stalling(call.root, call.turn), self._tail

        async def redraft(report: Report) -> str:
            assert tail is not None
            with hidden(call.config, RETRY_TAG) as config:
                new = await tail.runnable.ainvoke(call.retry_prompt(report), config)
            return call.redrafted(tail, new)

        return await self._policy.asettle(turn, redraft if tail and call.can_retry(tail) else None)
