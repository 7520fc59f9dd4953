"""Takes the tokens of an agent's model, which the agent itself only invokes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessageChunk
from langchain_core.runnables import RunnableConfig
from langgraph.errors import GraphBubbleUp

from grounding_core.report import Attempt
from grounding_core.runtime.policy import Policy
from grounding_lc.ambient import RECORDER
from grounding_lc.hiding import NO_STREAM_TAG
from grounding_lc.lanes import Lane
from grounding_lc.runs import RETRY_TAG, Run

# Text that leads up to a tool call is not held to the sources, and is hardly ever this long.
_LONGEST_NARRATION = 1_000


class StopModel(GraphBubbleUp):
    """Ends a model's stream. Middleware that retries, or falls back, lets this kind through."""


class Tap(BaseCallbackHandler):
    """Feeds the model's tokens to a lane.

    Attributes:
        lane: That of the latest reply; None until a token has come.
    """

    run_inline = raise_error = True

    def __init__(
        self, policy: Policy, config: RunnableConfig, earlier: Sequence[Attempt], has_tools: bool
    ) -> None:
        self.lane: Lane | None = None
        self._policy, self._config, self._earlier = policy, config, earlier
        self._longest_narration = _LONGEST_NARRATION if has_tools else 0
        self._writer: Run | None = None

    def tap_output_iter(self, run_id: UUID, output: Any) -> Any:
        """A handler that has this method and its twin makes an invoked model stream."""
        return output

    tap_output_aiter = tap_output_iter

    def on_llm_new_token(self, token: Any, *, run_id: UUID, chunk: Any = None, **_: Any) -> Any:
        if lane := self._lane_for(run_id, chunk):
            lane.feed(chunk.message)
            self._stop_if_failed(lane)

    def _lane_for(self, run_id: UUID, chunk: Any) -> Lane | None:
        call = RECORDER._open_run(run_id)
        if call is None or not isinstance(getattr(chunk, "message", None), AIMessageChunk):
            return None
        # Another middleware's own call, or a reply that it has yet to redact.
        if NO_STREAM_TAG in call.tags or "lc_source" in call.metadata:
            return None
        is_ours = RETRY_TAG in call.tags
        if self.lane is None or (call is not self._writer and not is_ours):
            if self.lane is not None:
                self.lane.abandon(StopModel())  # another middleware asks again
            self.lane = Lane(self._policy, call, self._config, self._earlier)
        self._writer = call
        return self.lane

    def _stop_if_failed(self, lane: Lane) -> None:
        is_answer = len(lane.written) > self._longest_narration and not lane.calls_tools
        if lane.release.stopped and is_answer:
            raise StopModel("a sentence failed its check, so the model is stopped")


class AsyncTap(Tap):
    """The same, with the checks off the event loop."""

    async def on_llm_new_token(
        self, token: Any, *, run_id: UUID, chunk: Any = None, **_: Any
    ) -> None:
        if lane := self._lane_for(run_id, chunk):
            await lane.afeed(chunk.message)
            self._stop_if_failed(lane)
