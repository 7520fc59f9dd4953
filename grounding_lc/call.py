"""The state of one call to a guarded chain: its output, its drafts and its stream."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, BaseMessageChunk, HumanMessage
from langchain_core.runnables import RunnableConfig

from grounding_core import GroundingError, Report
from grounding_core.evidence.sources import record_text
from grounding_core.runtime.endings import Draft
from grounding_core.runtime.policy import Outcome, Policy
from grounding_core.turn import Turn
from grounding_lc.answers import Found, answering_calls, find_answer
from grounding_lc.graphs import StreamShape
from grounding_lc.hiding import hidden
from grounding_lc.lineage import model_calls, steps_of
from grounding_lc.outputs import (
    answer_in,
    closing_chunk,
    joined,
    state_in,
    with_answer,
    with_entry,
    with_note,
    with_report,
)
from grounding_lc.redraft import Tail
from grounding_lc.replies import reply_of, unfinished, words_of
from grounding_lc.runs import RETRY_TAG, Recorder, Run, RunKind
from grounding_lc.turns import failed_turn, guarded, read_turn

logger = logging.getLogger("grounding")


def draft_text(draft: BaseMessage, report: Report) -> str:
    """A rejected reply for a retry's prompt. A tool call is text, or it would need a result."""
    arguments = [record_text(call["args"]) for call in getattr(draft, "tool_calls", ())]
    return "\n".join(filter(None, [draft.text, *arguments])) or report.answer


def feedback_messages(draft: str, feedback: str) -> list[BaseMessage]:
    """What a retry adds to the prompt."""
    return [AIMessage(draft), HumanMessage(feedback)]


class GuardedCall:
    """Collects what the chain gives, and shapes what the caller gets.

    Args:
        shape: That of a graph's stream; None if the chain is no graph.

    Attributes:
        chunks: All that the chain has streamed.
        unsent: Those that the caller has yet to get.
        rest: What a stream yields after the check.
    """

    def __init__(
        self,
        root: Run,
        recorder: Recorder,
        config: RunnableConfig,
        shape: StreamShape | None,
        policy: Policy,
    ) -> None:
        self.config = config
        self.root = root
        self.recorder = recorder
        self.report: Report | None = None
        self.rest: list[Any] = []
        self.policy = policy
        self.shape = shape
        self._envelope: Any = None
        self._draft: Any = None
        self.chunks: list[Any] = []
        self.unsent: list[Any] = []
        self._output: Any = None
        self._found: Found | None = None
        self._redrafted = False

    @contextmanager
    def running(self, *, tagged: bool = True) -> Iterator[RunnableConfig]:
        """The config to run the chain in. If the chain does not finish, `on_report` is told."""
        holds = self.policy.holds_stream
        try:
            with (
                hidden(self.config, tagged=tagged) if holds else nullcontext(self.config) as config
            ):
                yield config
        except GroundingError as error:
            self.policy.publish(error.report)
            raise
        except BaseException as error:
            self.policy.publish(self.policy.checker.check_turn(failed_turn(self.root, error)))
            raise

    def returned(self, output: Any) -> None:
        """Take the chain's whole output."""
        self._output = state_in(output) if self.shape else output
        self._envelope = None if self._output is output else output

    def streamed(self, chunk: Any) -> list[Any]:
        """Take a chunk, and give those that the caller may have now."""
        self.chunks.append(chunk)
        self.unsent.append(chunk)
        # Nothing can be added to a whole message, so it waits for its report.
        is_whole = isinstance(chunk, BaseMessage) and not isinstance(chunk, BaseMessageChunk)
        if self.policy.holds_stream or is_whole:
            return []
        ready, self.unsent = self.unsent, []
        return ready

    def turn(self) -> Turn:
        """The first draft and its evidence, once the chain has ended."""
        return guarded(self.root, self._read_turn)

    def _read_turn(self) -> Turn:
        # A graph's chunks depend on its stream mode, but its run always ends with its state.
        state = self.root.child_output
        if self.chunks:
            self._output = state if self.shape else joined(self.chunks)
        self._found = find_answer(state if self.shape else self._output, steps_of(self.root))
        self._draft = answer_in(self._output, self._key)
        return read_turn(self._found, self.root, self.policy.instructions)

    @property
    def is_text(self) -> bool:
        """Whether the answer is text that stands in one place, so that another can replace it."""
        draft = words_of(self._draft) if isinstance(self._draft, BaseMessage) else self._draft
        return isinstance(draft, str) and self._found is not None and draft == self._found.text

    def can_retry(self, tail: Tail, writer: Run | None = None) -> bool:
        """Whether one model call wrote the answer, and its tail would run no tool again."""
        if len(calls := [writer] if writer else self._first_calls()) != 1:
            return False
        later = {step.kind for step in steps_of(self.root) if step.started > calls[0].started}
        return tail.keys is None or later.isdisjoint(
            (RunKind.TOOL, RunKind.RETRIEVER, RunKind.MODEL)
        )

    def _first_calls(self) -> Sequence[Run]:
        calls = [c for c in model_calls(steps_of(self.root)) if RETRY_TAG not in c.tags]
        return answering_calls(self._found or Found(""), calls)

    @property
    def last_reply(self) -> BaseMessage:
        """The reply of the last model call, which after a retry is the new draft."""
        calls = model_calls(steps_of(self.root))
        return reply_of(calls[-1].output if calls else None)

    def retry_prompt(self, report: Report) -> list[BaseMessage]:
        """The answering model's own prompt, then its last draft and the feedback."""
        first = self._first_calls()[0]
        draft = self.last_reply if self._redrafted else reply_of(first.output)
        return [*first.inputs, *feedback_messages(draft_text(draft, report), report.feedback())]

    def redrafted(self, tail: Tail, new: Any) -> Draft:
        """Take what a retry returned, and give the text to check."""
        self._redrafted = True
        self._output = tail.put(self._output, self._key, new)
        found = find_answer(self._output, steps_of(self.root))
        return Draft(found.text if found else "", unfinished(self.last_reply))

    def result(self, outcome: Outcome) -> Any:
        """What `invoke` returns."""
        self.report = outcome.report
        output = with_report(self._acted(outcome), outcome.report)
        return output if self._envelope is None else with_entry(self._envelope, "value", output)

    def end_stream(self, outcome: Outcome) -> None:
        """Take the result of the check, and set `rest`."""
        self.report, self.rest = outcome.report, self._rest(outcome)

    def _rest(self, outcome: Outcome) -> list[Any]:
        is_changed = self._redrafted or outcome.replacement is not None
        if self.shape and is_changed:
            new = answer_in(self._acted(outcome), self._key)
            if outcome.suffix:
                return list(self.shape.noted(self.chunks, self._draft, new, outcome.suffix))
            return list(self.shape.exchanged(self.unsent, self._draft, new))
        if self.shape:
            return self.unsent
        if is_changed and len(self.unsent) == len(self.chunks):
            return [self.result(outcome)]
        *rest, last = self.unsent or [self._closing(outcome)]
        return [] if last is None else [*rest, with_report(last, outcome.report)]

    def _closing(self, outcome: Outcome) -> Any:
        if outcome.suffix and with_note(self._output, self._key, outcome.suffix) == self._output:
            _log_unannotated(outcome.report)
        return closing_chunk(self._output, self._key, outcome.suffix)

    def _acted(self, outcome: Outcome) -> Any:
        if outcome.replacement is None:
            return self._output
        if not outcome.suffix:
            return with_answer(self._output, self._key, outcome.replacement)
        noted = with_note(self._output, self._key, outcome.suffix)
        if noted == self._output:
            _log_unannotated(outcome.report)
        return noted

    @property
    def _key(self) -> str | None:
        return self._found.key if self._found else None


def _log_unannotated(report: Report) -> None:
    logger.warning("This output has no place for a note. The answer is %s", report.summary())
