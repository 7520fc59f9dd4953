"""Records LangChain's callbacks as trees of runs, each kept only until its root ends."""

from __future__ import annotations

import itertools
import weakref
from collections import OrderedDict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.documents import Document
from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.outputs import LLMResult

from grounding_core.review import is_reviewing
from grounding_lc.reviewer import REVIEW_TAG

RETRY_TAG = "grounding:retry"
MAX_OPEN_RUNS = 50_000
# Bounds an endless run. What a model saw of a forgotten step is still in its prompt.
_STEPS_KEPT = 1_000


class RunKind(Enum):
    """What a run does."""

    CHAIN = auto()
    PROMPT = auto()
    PARSER = auto()
    MODEL = auto()
    RETRIEVER = auto()
    TOOL = auto()


_CHAIN_KINDS = {"prompt": RunKind.PROMPT, "parser": RunKind.PARSER}


@dataclass(slots=True, eq=False)
class Run:
    """One run of a runnable.

    Attributes:
        owner: The nearest retriever or tool above, or else the root. None for the root.
        steps: On an owner, the runs below it that ended and may bear on an answer, in order.
        started: The recorder's count of events when the run began; `ended` likewise.
        details: A model's name and settings; a tool's name and call id.
        child_output: What the last direct child returned.
    """

    id: str
    kind: RunKind
    parent: Run | None
    owner: Run | None
    started: int
    inputs: Any
    tags: Sequence[str]
    metadata: Mapping[str, Any]
    details: Mapping[str, Any]
    output: Any = None
    child_output: Any = None
    ended: int | None = None
    failed: bool = False
    streamed: bool = False
    open_children: int = 0
    steps: deque[Run] | None = None
    watcher: object = field(default=None, repr=False)

    def lineage(self) -> Iterator[Run]:
        """This run, its parent, and so on to the root."""
        run: Run | None = self
        while run is not None:
            yield run
            run = run.parent

    @property
    def root(self) -> Run:
        """The outermost run that the recorder saw start."""
        return self if self.owner is None else self.owner.root

    def free(self) -> None:
        """Let go of all that the tree holds. Steps that end later are not kept."""
        steps, self.steps = self.steps, None
        self.inputs = self.output = self.child_output = None
        for step in list(steps or ()):
            step.free()


class Recorder(BaseCallbackHandler):
    """Keeps concurrent runs apart by their ids, in any mix of threads and event loops.

    It takes no lock, because the garbage collector may close an abandoned stream, and so call
    back, in the middle of any callback. Each change to the table is one atomic operation.
    """

    # A hop to a thread for each token would cost more than the whole check.
    run_inline = True

    def __init__(self) -> None:
        self._open: OrderedDict[object, Run] = OrderedDict()
        self._clock = itertools.count()

    def _open_run(self, run_id: UUID | None) -> Run | None:
        """The run with this id, until it ends."""
        return self._open.get(_key(run_id))

    def _begin(
        self, kind: RunKind, inputs: object, event: Mapping[str, Any], **details: Any
    ) -> None:
        """Record the start of a run, once. One whose parent never started is a root."""
        run_id, tags = event["run_id"], event.get("tags") or ()
        if is_reviewing() or REVIEW_TAG in tags or (key := _key(run_id)) in self._open:
            return
        parent = self._open_run(event.get("parent_run_id"))
        owner = None
        if parent is not None:
            parent.open_children += 1
            owner = (
                parent
                if parent.kind in (RunKind.RETRIEVER, RunKind.TOOL)
                else parent.owner or parent
            )
        metadata = event.get("metadata") or {}
        now = next(self._clock)
        run = Run(str(run_id), kind, parent, owner, now, inputs, tags, metadata, details)
        if parent is None or kind in (RunKind.RETRIEVER, RunKind.TOOL):
            run.steps = deque(maxlen=_STEPS_KEPT)
        if isinstance(run_id, UUID):
            # A cancelled run may never end, but once its id is gone nothing can speak of it.
            run.watcher = weakref.ref(run_id, partial(self._open.pop, key))
        self._open[key] = run
        if len(self._open) > MAX_OPEN_RUNS:
            self._evict(self._open.popitem(last=False)[1])

    def _finish(self, run_id: UUID, output: object, *, failed: bool = False) -> Run | None:
        """Record the end of a run. Returns it if it is a root, which the caller must free."""
        run = self._open.pop(_key(run_id), None)
        if run is None:
            return None
        run.output, run.failed, run.ended, run.watcher = output, failed, next(self._clock), None
        if run.parent is None or run.owner is None:
            return run
        run.parent.open_children -= 1
        run.parent.child_output = output
        steps = run.owner.steps
        if steps is not None and (run.kind is not RunKind.CHAIN or documents_in(output)):
            steps.append(run)
        return None

    def _root_ended(self, root: Run, error: BaseException | None) -> None:
        """Called once for each tree, which is freed afterwards."""

    def _evict(self, run: Run) -> None:
        if run.parent is None:
            self._close(run, GeneratorExit())

    def _close(self, root: Run | None, error: BaseException | None = None) -> None:
        if root is not None:
            try:
                self._root_ended(root, error)
            finally:
                root.free()

    def _finish_chain(self, run_id: UUID, output: object, event: Mapping[str, Any]) -> Run | None:
        """`finish`, for a run that under streaming tells its real input only now."""
        if "inputs" in event and (run := self._open_run(run_id)):
            run.inputs, run.streamed = event["inputs"], True
        return self._finish(run_id, output)

    def on_chain_start(self, serialized: Any, inputs: Any, **event: Any) -> None:
        self._begin(_CHAIN_KINDS.get(event.get("run_type", ""), RunKind.CHAIN), inputs, event)

    def on_chat_model_start(
        self, serialized: Any, messages: list[list[BaseMessage]], **event: Any
    ) -> None:
        # Some clients tell a setting only as a constructor's argument, others only for the call.
        given = {k: v for k, v in (event.get("invocation_params") or {}).items() if v is not None}
        name = event.get("name") or (serialized or {}).get("name")
        settings = {**(serialized or {}).get("kwargs", {}), **given}
        self._begin(RunKind.MODEL, list(messages[0]), event, settings=settings, name=name)

    def on_llm_start(self, serialized: Any, prompts: list[str], **event: Any) -> None:
        self._begin(RunKind.MODEL, [HumanMessage(prompts[0])], event)

    def on_retriever_start(self, serialized: Any, query: str, **event: Any) -> None:
        self._begin(RunKind.RETRIEVER, query, event)

    def on_tool_start(self, serialized: Any, input_str: str, **event: Any) -> None:
        arguments = event.get("inputs")
        name = (serialized or {}).get("name") or event.get("name") or "tool"
        arguments = {"input": input_str} if arguments is None else arguments
        self._begin(RunKind.TOOL, arguments, event, name=name, call_id=event.get("tool_call_id"))

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **event: Any) -> None:
        self._close(self._finish_chain(run_id, outputs, event))

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **event: Any) -> None:
        self._close(self._finish(run_id, response))

    def on_retriever_end(self, documents: Sequence[Document], *, run_id: UUID, **_: Any) -> None:
        # A copy, because later steps may sort or empty the list in place.
        self._close(self._finish(run_id, list(documents or ())))

    def on_tool_end(self, output: Any, *, run_id: UUID, **event: Any) -> None:
        self._close(self._finish(run_id, output))

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **event: Any) -> None:
        self._close(self._finish(run_id, None, failed=True), error)

    on_llm_error = on_retriever_error = on_tool_error = on_chain_error


def _key(run_id: object) -> object:
    return run_id.int if isinstance(run_id, UUID) else run_id


def fields_of(value: object) -> Mapping[Any, Any]:
    """The entries of a dict, or of a graph's state that is an object."""
    return value if isinstance(value, Mapping) else getattr(value, "__dict__", {})


def documents_in(value: object) -> list[Document]:
    """The documents in a list, or in the lists of a dict or a state."""
    return [
        document
        for items in (value, *fields_of(value).values())
        if isinstance(items, list | tuple) and items and isinstance(items[0], Document)
        for document in items
        if isinstance(document, Document)
    ]
