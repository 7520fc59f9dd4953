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
from grounding_core.runtime.policy import Outcome, Policy, note
from grounding_core.turn import Turn
from grounding_lc.answers import Found, answering_calls, find_answer
from grounding_lc.graphs import StreamShape
from grounding_lc.hiding import hidden
from grounding_lc.lineage import model_calls, steps_of
from grounding_lc.outputs import (
    Checked,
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
from grounding_lc.replies import reply_of
from grounding_lc.runs import RETRY_TAG, Run, RunKind
from grounding_lc.turns import failed_turn, guarded, read_turn

logger = logging.getLogger("grounding")


def feedback_messages(draft: BaseMessage, report: Report) -> list[BaseMessage]:
    """What a retry adds to the prompt. A tool call is given as text, or it would need a result."""
    arguments = [record_text(call["args"]) for call in getattr(draft, "tool_calls", ())]
    text = "\n".join(filter(None, [draft.text, *arguments])) or report.answer
    return [AIMessage(text), HumanMessage(report.feedback())]


class GuardedCall:
    """Collects what the chain gives, and shapes what the caller gets.

    Args:
        shape: That of a graph's stream; None if the chain is no graph.
    """

    def __init__(
        self,
        root: Run,
        config: RunnableConfig,
        shape: StreamShape | None,
        policy: Policy,
        return_report: bool,
    ) -> None:
        self.config = config
        self.root = root
        self._policy = policy
        self._return_report = return_report
        self._shape = shape
        self._envelope: Any = None
        self._draft: Any = None
        self._chunks: list[Any] = []
        self._sent = 0
        self._output: Any = None
        self._found: Found | None = None
        self._redrafted = False

    @contextmanager
    def running(self) -> Iterator[RunnableConfig]:
        """The config to run the chain in. If the chain does not finish, `on_report` is told."""
        holds = self._policy.holds_stream
        try:
            with hidden(self.config) if holds else nullcontext(self.config) as config:
                yield config
        except GroundingError as error:
            self._policy.publish(error.report)
            raise
        except BaseException as error:
            self._policy.publish(self._policy.checker.check_turn(failed_turn(self.root, error)))
            raise

    def returned(self, output: Any) -> None:
        """Take the chain's whole output."""
        self._output = state_in(output) if self._shape else output
        self._envelope = None if self._output is output else output

    def streamed(self, chunk: Any) -> list[Any]:
        """Take a chunk, and give those that the caller may have now."""
        self._chunks.append(chunk)
        # Nothing can be added to a whole message, so it waits for its report.
        is_whole = isinstance(chunk, BaseMessage) and not isinstance(chunk, BaseMessageChunk)
        if self._policy.holds_stream or is_whole:
            return []
        ready, self._sent = self._chunks[self._sent :], len(self._chunks)
        return [self._paired(chunk, None) for chunk in ready]

    def turn(self) -> Turn:
        """The first draft and its evidence, once the chain has ended."""
        return guarded(self.root, self._read_turn)

    def _read_turn(self) -> Turn:
        # A graph's chunks depend on its stream mode, but its run always ends with its state.
        state = self.root.child_output
        if self._chunks:
            self._output = state if self._shape else joined(self._chunks)
        self._found = find_answer(state if self._shape else self._output, steps_of(self.root))
        self._draft = answer_in(self._output, self._key)
        return read_turn(self._found, self.root, self._policy.instructions)

    def can_retry(self, tail: Tail) -> bool:
        """Whether one model call wrote the answer, and its tail would run no tool again."""
        if len(calls := self._first_calls()) != 1:
            return False
        later = {step.kind for step in steps_of(self.root) if step.started > calls[0].started}
        return tail.keys is None or later.isdisjoint(
            (RunKind.TOOL, RunKind.RETRIEVER, RunKind.MODEL)
        )

    def _first_calls(self) -> Sequence[Run]:
        calls = [c for c in model_calls(steps_of(self.root)) if RETRY_TAG not in c.tags]
        return answering_calls(self._found or Found(""), calls)

    def retry_prompt(self, report: Report) -> list[BaseMessage]:
        """The answering model's own prompt, then its last draft and the feedback."""
        first = self._first_calls()[0]
        last = model_calls(steps_of(self.root))[-1] if self._redrafted else first
        return [*first.inputs, *feedback_messages(reply_of(last.output), report)]

    def redrafted(self, tail: Tail, new: Any) -> str:
        """Take what a retry returned, and give the text to check."""
        self._redrafted = True
        self._output = tail.put(self._output, self._key, new)
        found = find_answer(self._output, steps_of(self.root))
        return found.text if found else ""

    def result(self, outcome: Outcome) -> Any:
        """What `invoke` returns."""
        output = with_report(self._acted(outcome), outcome.report)
        if self._envelope is not None:
            output = with_entry(self._envelope, "value", output)
        return self._paired(output, outcome.report)

    def rest_of_stream(self, outcome: Outcome) -> list[Any]:
        """What a stream yields after the check."""
        report, unsent = outcome.report, self._chunks[self._sent :]
        if self._shape:
            unsent = self._rest_of_graph_stream(self._shape, outcome)
        elif not self._sent and (self._redrafted or outcome.replacement is not None):
            return [self.result(outcome)]
        elif unsent := unsent or self._closing(outcome):
            unsent[-1] = with_report(unsent[-1], report)
        if not self._return_report:
            return unsent
        return [
            *(Checked(chunk, None) for chunk in unsent[:-1]),
            Checked(joined(unsent[-1:]), report),
        ]

    def _rest_of_graph_stream(self, shape: StreamShape, outcome: Outcome) -> list[Any]:
        unsent = self._chunks[self._sent :]
        if not self._redrafted and outcome.replacement is None:
            return unsent
        new = answer_in(self._acted(outcome), self._key)
        if self._policy.holds_stream:
            return list(shape.exchanged(unsent, self._draft, new))
        return [*unsent, *shape.noted(self._chunks, self._draft, new, note(outcome.report))]

    def _closing(self, outcome: Outcome) -> list[Any]:
        added = "" if outcome.replacement is None else note(outcome.report)
        chunk = closing_chunk(self._output, self._key, added)
        if added and with_note(self._output, self._key, added) == self._output:
            _log_unannotated(outcome.report)
        return [] if chunk is None or (chunk == "" and not self._return_report) else [chunk]

    def _acted(self, outcome: Outcome) -> Any:
        if outcome.replacement is None:
            return self._output
        if self._policy.on_fail != "annotate":
            return with_answer(self._output, self._key, outcome.replacement)
        noted = with_note(self._output, self._key, note(outcome.report))
        if noted == self._output:
            _log_unannotated(outcome.report)
        return noted

    @property
    def _key(self) -> str | None:
        return self._found.key if self._found else None

    def _paired(self, output: Any, report: Report | None) -> Any:
        return Checked(output, report) if self._return_report else output


def _log_unannotated(report: Report) -> None:
    logger.warning("This output has no place for a note. The answer is %s", report.summary())
