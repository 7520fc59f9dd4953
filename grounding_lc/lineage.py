"""Which of a tree's steps led to a model call, and what they put in its prompt."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

from langchain_core.documents import Document
from langchain_core.messages import BaseMessage

from grounding_core.text.content import answer_text
from grounding_lc.messages import reply_of, spellings
from grounding_lc.runs import RETRY_TAG, Kind, Run, documents_in

_PARALLEL_BRANCH = "map:key:"
_OPENING_CHARS = 80
# Shorter texts, such as a grader's "yes", turn up in any prompt by chance.
_SHORTEST_PASTED = 12


def model_calls(steps: Sequence[Run]) -> list[Run]:
    """The model calls that succeeded."""
    return [step for step in steps if step.kind is Kind.MODEL and not step.failed]


def first_draft(call: Run) -> Run:
    """The call that a retry repeats. The retry's own prompt holds the draft and our feedback."""
    if RETRY_TAG not in call.tags:
        return call
    earlier = [step for step in model_calls(steps_of(call.owner)) if RETRY_TAG not in step.tags]
    return _nearest(call, earlier, lambda step: step.started < call.started) or call


def steps_of(owner: Run | None) -> list[Run]:
    """A copy of a run's steps, to which other threads may be adding."""
    return list(owner.steps or ()) if owner else []


def is_shown(text: str, prompt: str) -> bool:
    """Whether a prompt holds a text, and not just as part of a longer word or number."""
    for form in spellings(text) if (text := text.strip()) else ():
        start = prompt.find(form)
        while start >= 0:
            end = start + len(form)
            if not (form[-1].isalnum() and prompt[end : end + 1].isalnum()):
                return True
            start = prompt.find(form, end)
    return False


def written_by(step: Run) -> list[str]:
    """The texts, long enough to recognise, that a model call or a parser produced."""
    if step.kind is Kind.MODEL:
        reply = reply_of(step.output)
        arguments = [call["args"] for call in getattr(reply, "tool_calls", ())]
        return recognisable([str(reply.text), arguments])
    if step.kind is Kind.PARSER and not step.failed:
        return recognisable([str(step.output), step.output])
    return []


def recognisable(value: object) -> list[str]:
    """The strings in a value that would not turn up in a prompt by chance."""
    texts = (text.strip() for text in _strings(value))
    return [t for t in texts if len(t) >= _SHORTEST_PASTED or any(map(str.isdigit, t))]


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield str(value)
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(item)
    elif hasattr(type(value), "model_fields"):
        yield from _strings(vars(value))


class Lineage:
    """The steps that ended before a run began, other than those in a parallel branch.

    Attributes:
        calls: The run, if it is a model call, then each earlier call whose text it was given,
            directly or through another.
        pasted: Those texts.
        shown: All the text that the calls saw.
    """

    def __init__(self, anchor: Run) -> None:
        self.anchor = anchor
        self._own_branches = dict(
            zip(islice(anchor.lineage(), 1, None), anchor.lineage(), strict=False)
        )
        self.steps = [step for step in steps_of(anchor.owner or anchor) if self._precedes(step)]
        self.calls = [anchor] if anchor.kind is Kind.MODEL else []
        self.pasted: list[str] = []
        self._follow_pasted_text()
        self.shown = "\n".join(_prompt_text(call) for call in self.calls)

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
        prompts = [_prompt_text(call, typed_only=True) for call in self.calls]
        parsed_and_pasted = False
        for step in reversed(self.steps):
            found = [t for t in written_by(step) if any(is_shown(t, p) for p in prompts)]
            self.pasted += found
            if step.kind is Kind.PARSER:
                parsed_and_pasted |= bool(found)
            elif step.kind is Kind.MODEL and (found or parsed_and_pasted):
                parsed_and_pasted = False
                if RETRY_TAG not in step.tags:
                    self.calls.append(step)
                    prompts.append(_prompt_text(step, typed_only=True))

    def feeding(self, kind: Kind) -> list[Run]:
        """The steps of a kind that were not part of a failed try, or of another answer."""
        taken = {
            self._fork(call)[0]: call.started
            for call in model_calls(self.steps)
            if call not in self.calls
        }
        branches = ((step, self._fork(step)[0]) for step in self.steps if step.kind is kind)
        return [
            step
            for step, branch in branches
            if not (step.failed or branch.failed) and taken.get(branch, 0) < step.started
        ]

    def documents(self) -> tuple[list[Document], bool]:
        """The documents behind the prompt, and whether a retriever produced them.

        Those that a later step dropped do not count. If the prompt shows none as it was
        retrieved, they may have been reworded, and all count.
        """
        feeding = self.feeding(Kind.RETRIEVER)
        retrievals = [s for s in self.steps if s.kind is Kind.RETRIEVER and not s.failed]
        own = [document for step in feeding for document in as_retrieved(step)]
        others = [d for step in retrievals if step not in feeding for d in as_retrieved(step)]
        retrieved = [d for d in own if self._shows_part(d)] + self._shown_among(others)
        holders = [*self.anchor.lineage(), *(s for s in self.steps if s.kind is not Kind.RETRIEVER)]
        passed = [d for run in holders for d in documents_in(run.inputs) + documents_in(run.output)]
        handled = [
            d for d in self._shown_among(passed) if d.page_content.strip() not in self.pasted
        ]
        return _distinct([*(retrieved or own), *handled]), bool(retrieved or feeding)

    def _shown_among(self, documents: Sequence[Document]) -> list[Document]:
        return [d for d in _distinct(documents) if is_shown(d.page_content, self.shown)]

    def _shows_part(self, document: Document) -> bool:
        text = document.page_content.strip()
        opening = text[:_OPENING_CHARS].rpartition(" ")[0] if len(text) > _OPENING_CHARS else text
        forms = (opening or text[:_OPENING_CHARS], " ".join(opening.split()))
        return any(is_shown(form, self.shown) for form in forms) or (
            len(text) > _OPENING_CHARS and forms[0] in self.shown
        )


def as_retrieved(step: Run) -> list[Document]:
    """What a retriever returned. LangChain lets one return bare strings."""
    return [
        item if isinstance(item, Document) else Document(answer_text(item))
        for item in step.output or ()
    ]


def _is_parallel_branch(run: Run) -> bool:
    return any(tag.startswith(_PARALLEL_BRANCH) for tag in run.tags)


def _prompt_text(call: Run, *, typed_only: bool = False) -> str:
    kinds = ("ai", "AIMessageChunk", "tool") if typed_only else ("ai", "AIMessageChunk")
    return "\n".join(message.text for message in call.inputs if message.type not in kinds)


def _distinct(documents: Sequence[Document]) -> list[Document]:
    """Each document once. Equal texts from different files are different documents."""
    by_content: dict[tuple[str, str], Document] = {}
    for document in documents:
        by_content.setdefault(
            (document.page_content, str(document.metadata.get("source"))), document
        )
    return list(by_content.values())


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
