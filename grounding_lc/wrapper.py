"""`guard`: wraps a chain, checks its answer and acts on the result."""

from __future__ import annotations

from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterator, Mapping
from contextlib import aclosing, closing, contextmanager
from copy import copy
from typing import Any, Unpack

from langchain_core.callbacks import AsyncCallbackManagerForChainRun, CallbackManagerForChainRun
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.base import coerce_to_runnable
from langchain_core.runnables.config import patch_config
from langchain_core.runnables.utils import ConfigurableFieldSpec

from grounding_core import Report
from grounding_core.runtime.endings import Draft
from grounding_core.runtime.options import OnFail, Options, ReleaseUnit
from grounding_core.runtime.policy import Outcome, Policy
from grounding_core.turn import Turn
from grounding_lc.call import GuardedCall
from grounding_lc.errors import FabricationError
from grounding_lc.graphs import STATE_ATTRIBUTES, StreamShape, graph_in, streaming_through
from grounding_lc.hiding import hidden, stream_handlers
from grounding_lc.identity import model_name
from grounding_lc.lanes import TokenRecorder
from grounding_lc.outputs import Checked, as_returned, joined
from grounding_lc.redraft import AnyRunnable, Tail, find_tail, retry_tail
from grounding_lc.runs import RETRY_TAG, Recorder, RunKind
from grounding_lc.sentences import flow_for
from grounding_lc.turns import without_stalling

_Options = Mapping[str, Any]
_RunManager = CallbackManagerForChainRun | AsyncCallbackManagerForChainRun


def guard(
    chain: Any,
    *,
    on_fail: OnFail = "warn",
    max_retries: int = 3,
    return_report: bool = False,
    model: AnyRunnable | None = None,
    release: ReleaseUnit = "answer",
    **options: Unpack[Options],
) -> Guard:
    """Wrap a chain, a model or a graph so that each answer is checked.

    The result returns what the chain returns. The report rides under "grounding" in a dict or
    in a message's `response_metadata`; `report_of(output)` reads it from either.

    Args:
        on_fail: "warn" logs, and "annotate" appends a note; tokens stream as before. "raise"
            raises, "retry" asks the model again with feedback and then raises, "repair" drops
            what is wrong, and a function of the report may return another answer; these let no
            unchecked text stream.
        max_retries: How often "retry" may ask again.
        return_report: Return `(output, report)`. A stream yields pairs, the report in the last.
        model: The model to ask again, where it is not one of the chain's last steps.
        release: "sentence" lets each sentence stream once it has passed; "answer" holds them all.
        **options: See `grounding_core.runtime.options.Options`.
    """
    if not (isinstance(chain, Runnable | dict) or callable(chain)):
        hint = "call .compile() first" if hasattr(chain, "compile") else "pass a Runnable"
        raise TypeError(f"chain is a {type(chain).__name__}; {hint}")
    if not isinstance(model, Runnable | None):
        raise TypeError(f"model is {model!r}; pass the chat model itself")
    chain = coerce_to_runnable(chain)
    policy = Policy(
        on_fail=on_fail,
        max_retries=max_retries,
        release=release,
        fabrication_error=FabricationError,
        **options,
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
        self._by_sentence = policy.release == "sentence"
        self._streams_as_it_returns = self._by_sentence and find_tail(bound) is not None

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
        whole = copy(self)
        whole._by_sentence = False  # its events cannot be cut into sentences
        return streaming_through(graph, stream=whole.stream, astream=whole.astream)

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        def run(given: Any, run_manager: _RunManager, config: RunnableConfig) -> Any:
            with self._call(given, run_manager, config, kwargs) as call:
                if self._is_watched(config):
                    return self._whole(call, list(self._sentences(call, given, kwargs)))
                with call.running() as inner:
                    call.returned(self.bound.invoke(given, inner, **kwargs))
                return self._paired(call.result(self._settle(call, call.turn())), call.report)

        return self._call_with_config(run, input, config)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        async def run(given: Any, run_manager: _RunManager, config: RunnableConfig) -> Any:
            with self._call(given, run_manager, config, kwargs) as call:
                if self._is_watched(config):
                    chunks = [chunk async for chunk in self._asentences(call, given, kwargs)]
                    return self._whole(call, chunks)
                with call.running() as inner:
                    call.returned(await self.bound.ainvoke(given, inner, **kwargs))
                outcome = await self._asettle(call, await without_stalling(call.root, call.turn))
                return self._paired(call.result(outcome), call.report)

        return await self._acall_with_config(run, input, config)

    def stream(
        self, input: Any, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Iterator[Any]:
        def run(
            _: Iterator[Any], run_manager: _RunManager, config: RunnableConfig
        ) -> Iterator[Any]:
            read = self._sentences if self._by_sentence else self._chunks
            with (
                self._call(input, run_manager, config, kwargs) as call,
                closing(read(call, input, kwargs)) as chunks,
            ):
                for chunk in chunks:
                    yield self._paired(chunk, None)
            yield from self._ending(call)

        yield from self._transform_stream_with_config(iter([input]), run, config)

    async def astream(
        self, input: Any, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AsyncIterator[Any]:
        async def inputs() -> AsyncIterator[Any]:
            yield input

        async def run(
            _: AsyncIterator[Any], run_manager: _RunManager, config: RunnableConfig
        ) -> AsyncIterator[Any]:
            read = self._asentences if self._by_sentence else self._achunks
            with self._call(input, run_manager, config, kwargs) as call:
                async with aclosing(read(call, input, kwargs)) as chunks:
                    async for chunk in chunks:
                        yield self._paired(chunk, None)
            for chunk in self._ending(call):
                yield chunk

        chunks: Any = self._atransform_stream_with_config(inputs(), run, config)
        async with aclosing(chunks):
            async for chunk in chunks:
                yield chunk

    @contextmanager
    def _call(
        self, input: Any, run_manager: _RunManager, config: RunnableConfig, options: _Options
    ) -> Iterator[GuardedCall]:
        """One call, recorded as a tree of its own."""
        recorder, run_id = TokenRecorder() if self._by_sentence else Recorder(), run_manager.run_id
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
            yield GuardedCall(root, recorder, config, shape, self._policy)
        finally:
            root.free()

    def _is_watched(self, config: RunnableConfig) -> bool:
        """Whether a stream further out, such as a graph's, is waiting for the model's tokens."""
        return self._streams_as_it_returns and bool(stream_handlers(config))

    def _paired(self, output: Any, report: Report | None) -> Any:
        return Checked(output, report) if self._return_report else output

    def _whole(self, call: GuardedCall, chunks: list[Any]) -> Any:
        return self._paired(as_returned(joined([*chunks, *call.rest])), call.report)

    def _ending(self, call: GuardedCall) -> list[Any]:
        """The chunks that were held until the check. The last pair has the report."""
        if not self._return_report:
            is_empty = not (call.report and call.report.answer)
            return [chunk for chunk in call.rest if not isinstance(chunk, str) or chunk or is_empty]
        *held, last = call.rest or [None]
        return [*(Checked(chunk, None) for chunk in held), Checked(last, call.report)]

    def _chunks(
        self, call: GuardedCall, input: Any, options: _Options
    ) -> Generator[Any, None, None]:
        with call.running() as inner:
            for chunk in self.bound.stream(input, inner, **options):
                yield from call.streamed(chunk)
        call.end_stream(self._settle(call, call.turn()))

    async def _achunks(
        self, call: GuardedCall, input: Any, options: _Options
    ) -> AsyncGenerator[Any, None]:
        with call.running() as inner:
            async for chunk in self.bound.astream(input, inner, **options):
                for ready in call.streamed(chunk):
                    yield ready
        call.end_stream(await self._asettle(call, await without_stalling(call.root, call.turn)))

    def _sentences(
        self, call: GuardedCall, input: Any, options: _Options
    ) -> Generator[Any, None, None]:
        with flow_for(call) as flow:
            with call.running(tagged=False) as inner:
                yield from flow.through(self.bound.stream(input, inner, **options))
            turn = None if flow.stopped else call.turn()
            if turn is not None and not flow.carries(turn):
                flow.end_apart(self._settle(call, turn, editable=flow.is_editable))
                return
            lane, tail = flow.lane, self._tail
            retries = tail is not None and call.can_retry(tail, lane.call)
            while (again := lane.end(retries=retries)) and tail:
                with hidden(call.config, RETRY_TAG) as config:
                    yield from flow.retried(
                        tail.runnable.stream([*lane.call.inputs, *again], config)
                    )
            flow.end(lane.release.close())

    async def _asentences(
        self, call: GuardedCall, input: Any, options: _Options
    ) -> AsyncGenerator[Any, None]:
        with flow_for(call) as flow:
            with call.running(tagged=False) as inner:
                async with aclosing(
                    flow.athrough(self.bound.astream(input, inner, **options))
                ) as out:
                    async for chunk in out:
                        yield chunk
            turn = None if flow.stopped else await without_stalling(call.root, call.turn)
            if turn is not None and not flow.carries(turn):
                flow.end_apart(await self._asettle(call, turn, editable=flow.is_editable))
                return
            lane, tail = flow.lane, self._tail
            retries = tail is not None and call.can_retry(tail, lane.call)
            while (again := await lane.aend(retries=retries)) and tail:
                with hidden(call.config, RETRY_TAG) as config:
                    draft = tail.runnable.astream([*lane.call.inputs, *again], config)
                    async with aclosing(flow.aretried(draft)) as out:
                        async for chunk in out:
                            yield chunk
            flow.end(await lane.release.aclose())

    def _settle(self, call: GuardedCall, turn: Turn, *, editable: bool = True) -> Outcome:
        tail = self._tail

        def redraft(report: Report) -> Draft:
            assert tail is not None
            with hidden(call.config, RETRY_TAG) as config:
                return call.redrafted(tail, tail.runnable.invoke(call.retry_prompt(report), config))

        again = redraft if editable and tail and call.can_retry(tail) else None
        return self._policy.settle(turn, again, editable=editable and call.is_text)

    async def _asettle(self, call: GuardedCall, turn: Turn, *, editable: bool = True) -> Outcome:
        tail = self._tail

        async def redraft(report: Report) -> Draft:
            assert tail is not None
            with hidden(call.config, RETRY_TAG) as config:
                new = await tail.runnable.ainvoke(call.retry_prompt(report), config)
            return call.redrafted(tail, new)

        again = redraft if editable and tail and call.can_retry(tail) else None
        return await self._policy.asettle(turn, again, editable=editable and call.is_text)
