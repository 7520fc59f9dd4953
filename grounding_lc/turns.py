"""From a recorded run to the `Turn` that the core checks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from grounding_core import Reason
from grounding_core.report import RunInfo
from grounding_core.runtime.concurrency import off_loop
from grounding_core.runtime.conversation import Conversation
from grounding_core.runtime.endings import crashed_turn
from grounding_core.turn import Turn
from grounding_lc.answers import ANSWER_KEYS, Found, answering_calls
from grounding_lc.evidence import read_evidence
from grounding_lc.identity import answering_model
from grounding_lc.lineage import first_draft, model_calls, steps_of
from grounding_lc.replies import as_finished, reply_of
from grounding_lc.runs import Run, RunKind

# Reading a smaller run takes less time than handing it to a thread.
_INLINE_STEPS = 30
_INLINE_CHARS = 50_000

NO_ANSWER = (
    "the run's output holds no answer; return a string, a message, or a dict with one of the "
    f"keys {', '.join(ANSWER_KEYS)}"
)
_NO_EVIDENCE = (
    "no retriever, tool or model call was seen before the answer; use the model and this step "
    "inside one chain, or call grounding_core.check with the sources"
)


def read_turn(found: Found | None, run: Run | None, instructions: str = "") -> Turn:
    """The turn that ends in an answer. A fault in reading it gives a turn that is unchecked.

    Args:
        run: The run that returned the answer, or was handed it.
        instructions: Our own text in the prompt, which is no evidence.
    """
    if found is None:
        return unchecked_turn(run, Reason.INCOMPLETE_ANSWER, NO_ANSWER)
    if run is None:
        return Turn(found.text, None, detail=found.detail or _NO_EVIDENCE)
    return guarded(run, lambda: _read_turn(found, run, instructions), found.text)


def guarded(run: Run, read: Callable[[], Turn], answer: str = "") -> Turn:
    """What `read` returns, or an unchecked turn if it raises."""
    try:
        return read()
    except Exception as error:
        return crashed_turn("reading the run", error, answer, run_info(run.root))


def _read_turn(found: Found, run: Run, instructions: str) -> Turn:
    steps = [*steps_of(run), run]
    if found.reply and not found.calls and found.key == "messages" and ends_in_outage(steps):
        return outage_turn(run, found.text)
    calls = answering_calls(found, model_calls(steps))
    conversation = _merged(
        [read_evidence(first_draft(call), instructions) for call in calls or [run]]
    )
    model = None
    if calls:
        model = answering_model(reply_of(calls[-1].output).response_metadata, calls[-1].metadata)
    turn = conversation.turn(found.text, run_info(run.root, model))
    turn = replace(turn, detail=found.detail or (_NO_EVIDENCE if turn.sources is None else None))
    # Of a call that only may have written the answer, the end tells nothing: graders are cut short.
    for call in calls if found.calls or not found.text.strip() else ():
        turn = as_finished(turn, reply_of(call.output))
    return as_finished(turn, found.reply) if found.reply else turn


def ends_in_outage(steps: Sequence[Run]) -> bool:
    """Whether the last call to a model failed."""
    return next((step.failed for step in reversed(steps) if step.kind is RunKind.MODEL), False)


def outage_turn(run: Run, notice: str) -> Turn:
    """The turn of an agent whose model failed, and which gave a notice of that instead."""
    detail = "the model call failed, and a middleware wrote this reply in its place"
    return replace(unchecked_turn(run, Reason.ERROR, detail), answer=notice)


def _merged(parts: Sequence[Conversation]) -> Conversation:
    """The evidence of several answers that one run returned together."""
    if len(parts) == 1:
        return parts[0]
    sources = {(s.text, s.role, s.path): s for part in parts for s in part.sources or ()}
    origins = dict.fromkeys(origin for part in parts for origin in part.evidence_from)
    typed = dict.fromkeys(text for part in parts for text in (*part.history, part.question) if text)
    history = tuple(text for text in typed if text != parts[0].question)
    return Conversation(parts[0].question, history, tuple(sources.values()), tuple(origins), False)


def failed_turn(run: Run, error: BaseException) -> Turn:
    """The turn of a run that raised, or was cancelled."""
    return Turn("", (), run=run_info(run.root)).cut_short(error)


def unchecked_turn(run: Run | None, reason: Reason, detail: str) -> Turn:
    """The turn of a run that left nothing that can be checked."""
    return Turn("", (), run=run_info(run.root) if run else None, failure=reason, detail=detail)


def run_info(root: Run, model: str | None = None) -> RunInfo:
    """What a report says of its run."""
    info = partial(RunInfo, id=root.id, time=datetime.now(UTC), tags=tuple(map(str, root.tags)))
    try:
        return info(model=model, metadata=dict(root.metadata))
    except ValueError:  # it contains itself, which is no reason to leave the answer unchecked
        return info(model=model)


async def without_stalling(run: Run | None, read: Callable[[], Turn]) -> Turn:
    """What `read` returns, from a thread if the run is large enough to stall the event loop."""
    steps = [*steps_of(run.owner or run), run] if run else []
    prompts = (message.content for call in model_calls(steps) for message in call.inputs)
    sizes = (len(text) if isinstance(text, str) else _INLINE_CHARS for text in prompts)
    is_small = len(steps) <= _INLINE_STEPS and sum(sizes) < _INLINE_CHARS
    return read() if is_small else await off_loop(read)
