"""Which of a tree's steps led to a model call, and what they put in its prompt."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import compress, pairwise

from langchain_core.documents import Document
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from grounding_core.text.model_output import answer_text
from grounding_lc.replies import reply_of
from grounding_lc.runs import RETRY_TAG, Run, RunKind, documents_in
from grounding_lc.shown import Prompt, recognisable

_PARALLEL_BRANCH = "map:key:"


def steps_of(owner: Run | None) -> list[Run]:
    """A copy of a run's steps, to which other threads may be adding."""
    return list(owner.steps or ()) if owner else []


def model_calls(steps: Iterable[Run]) -> list[Run]:
    """The model calls that succeeded."""
    return [step for step in steps if step.kind is RunKind.MODEL and not step.failed]


def as_retrieved(step: Run) -> list[Document]:
    """What a retriever returned. LangChain lets one return bare strings."""
    found = step.output or ()
    return [item if isinstance(item, Document) else Document(answer_text(item)) for item in found]


def first_draft(call: Run) -> Run:
    """The call that a retry repeats. The retry's own prompt holds the draft and our feedback."""
    if RETRY_TAG not in call.tags:
        return call
    drafts = [step for step in model_calls(steps_of(call.owner)) if RETRY_TAG not in step.tags]
    return _nearest(call, drafts, lambda step: step.started < call.started) or call


def call_behind(run: Run, reply: BaseMessage | str) -> Run | None:
    """The model call whose reply a run was handed, perhaps after a step that edited it."""
    text = reply if isinstance(reply, str) else reply.text
    calls = model_calls(steps_of(run.owner))
    handed = [call for call in calls if reply_of(call.output) is reply]
    return _nearest(run, handed or calls, lambda call: reply_of(call.output).text == text)


def _nearest(run: Run, calls: Sequence[Run], fits: Callable[[Run], bool]) -> Run | None:
    """The call nearest in the tree, since chains side by side may get equal replies."""
    depths = {ancestor: depth for depth, ancestor in enumerate(run.lineage())}

    def rank(call: Run) -> tuple[int, bool, int]:
        distance = next(depths[above] for above in call.lineage() if above in depths)
        return -distance, fits(call), call.started

    return max(calls, key=rank, default=None)


class Lineage:
    """The steps that ended before a run began, other than those in a parallel branch.

    Attributes:
        calls: The run, if it is a model call, then each earlier call whose text it was given,
            directly or through another.
        written: The texts that earlier model calls made up, rather than copied from a prompt.
        pasted: Those of them that `calls` were given.
        shown: All that `calls` were shown, but for the assistant's own messages.
    """

    def __init__(self, anchor: Run) -> None:
        self.anchor = anchor
        self._own_branches = {parent: child for child, parent in pairwise(anchor.lineage())}
        self.steps = [step for step in steps_of(anchor.owner or anchor) if self._precedes(step)]
        self.calls = [anchor] if anchor.kind is RunKind.MODEL else []
        self.written: set[str] = set()
        self.pasted: list[str] = []
        self._follow_pasted_text()
        messages = (message for call in self.calls for message in call.inputs)
        self.shown = _prompt(message for message in messages if not isinstance(message, AIMessage))

    def _fork(self, step: Run) -> tuple[Run, Run | None]:
        """The branches that hold a step and the anchor, below the lowest run that holds both."""
        for run in step.lineage():
            if run.parent is self.anchor:
                break
            if run.parent in self._own_branches:
                return run, self._own_branches[run.parent]
        return run, None

    def _precedes(self, step: Run) -> bool:
        branch, own = self._fork(step)
        if own is None:
            return True
        is_parallel = _is_parallel_branch(branch) and _is_parallel_branch(own)
        return not is_parallel and (step.ended or 0) < self.anchor.started

    def _follow_pasted_text(self) -> None:
        given = [message for call in self.calls for message in call.inputs]
        answered = {said.tool_call_id for said in given if isinstance(said, ToolMessage)}
        prompts = [_without_tool_results(given)]
        parsed: list[object] = []
        for step in reversed(self.steps):
            if step.kind is RunKind.PARSER and not step.failed:
                parsed += [str(step.output), step.output]
            elif step.kind is RunKind.MODEL:
                texts, parsed = _texts_of(step, parsed, answered), []
                own = _prompt(step.inputs if texts else ())
                made_up = [text for text in texts if text not in own]
                self.written.update(made_up)
                found = [text for text in texts if any(text in prompt for prompt in prompts)]
                if found and RETRY_TAG not in step.tags:
                    self.pasted += [text for text in found if text in made_up]
                    self.calls.append(step)
                    prompts.append(_without_tool_results(step.inputs))

    def feeding(self, kind: RunKind) -> list[Run]:
        """The steps of a kind that were not part of a failed try, or of another answer."""
        others = (call for call in model_calls(self.steps) if call not in self.calls)
        answered_at = {self._fork(call)[0]: call.started for call in others}
        branches = ((step, self._fork(step)[0]) for step in self.steps if step.kind is kind)
        return [
            step
            for step, branch in branches
            if not (step.failed or branch.failed) and answered_at.get(branch, 0) < step.started
        ]

    def documents(self) -> tuple[list[Document], bool]:
        """The documents behind the prompt, and whether a retriever produced them.

        Those that a later step dropped do not count. If the prompt shows none as it was
        retrieved, they may have been reworded, and all count.
        """
        feeding = self.feeding(RunKind.RETRIEVER)
        own = _distinct(document for step in feeding for document in as_retrieved(step))
        kept = list(compress(own, self.shown.shows_part([found.page_content for found in own])))
        elsewhere = (s for s in self.steps if s.kind is RunKind.RETRIEVER and s not in feeding)
        kept += self._shown([found for step in elsewhere for found in as_retrieved(step)], own)
        held = [run.inputs for run in self.anchor.lineage() if run.kind is RunKind.CHAIN]
        held += [step.output for step in self.steps if step.kind is RunKind.CHAIN]
        held += [step.inputs for step in self.steps if step.kind is RunKind.PROMPT]
        handled = [document for value in held for document in documents_in(value)]
        retrieved = kept or own
        return [*retrieved, *self._shown(handled, retrieved)], bool(kept or feeding)

    def _shown(self, documents: list[Document], known: Sequence[Document]) -> list[Document]:
        """The documents that the prompt shows, but for those known or written by a model."""
        if not documents:
            return []
        texts = {document.page_content for document in known}
        new = _distinct(document for document in documents if document.page_content not in texts)
        return [
            document
            for document in new
            if document.page_content.strip() not in self.written
            and document.page_content in self.shown
        ]


def _texts_of(call: Run, parsed: Sequence[object], answered: set[str]) -> list[str]:
    """What a call wrote. An agent's step towards a tool is in the messages, not pasted."""
    reply = reply_of(call.output)
    tool_calls = getattr(reply, "tool_calls", ())
    if any(tool_call["id"] in answered for tool_call in tool_calls):
        return []
    return recognisable([reply.text, [tool_call["args"] for tool_call in tool_calls], parsed])


def _is_parallel_branch(run: Run) -> bool:
    return any(tag.startswith(_PARALLEL_BRANCH) for tag in run.tags)


def _prompt(messages: Iterable[BaseMessage]) -> Prompt:
    return Prompt("\n".join(message.text for message in messages))


def _without_tool_results(messages: Iterable[BaseMessage]) -> Prompt:
    return _prompt(message for message in messages if not isinstance(message, ToolMessage))


def _distinct(documents: Iterable[Document]) -> list[Document]:
    """Each document once. Equal texts from different files are different documents."""
    by_content: dict[tuple[str, str], Document] = {}
    for document in documents:
        origin = str(document.metadata.get("source"))
        by_content.setdefault((document.page_content, origin), document)
    return list(by_content.values())
