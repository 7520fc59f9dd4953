"""What a model's reply says, and whether the model finished it."""

from __future__ import annotations

from dataclasses import replace

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, LLMResult

from grounding_core import Reason
from grounding_core.review.reply import field_of, stop_reason_in
from grounding_core.turn import Turn

_CUT_OFF = ("length", "max_tokens", "max_output_tokens", "model_context_window_exceeded")
_STOPPED = ("content_filter", "refusal", "error")


def reply_of(result: object) -> BaseMessage:
    """What a model run returned, as a message."""
    if not isinstance(result, LLMResult) or not any(result.generations):
        return AIMessage("")
    generation = result.generations[0][0]
    if isinstance(generation, ChatGeneration):
        return generation.message
    metadata = {**(result.llm_output or {}), **(generation.generation_info or {})}
    return AIMessage(generation.text, response_metadata=metadata)


def words_of(reply: BaseMessage) -> str:
    """A reply's text, or else the transcript of its speech, or else the words of its refusal."""
    extras = reply.additional_kwargs
    spoken = field_of(extras.get("audio"), "transcript")
    return str(reply.text or spoken or extras.get("refusal") or "")


def as_finished(turn: Turn, reply: BaseMessage) -> Turn:
    """The turn, unchecked if the provider says that the reply is not all of the answer."""
    metadata = reply.response_metadata
    reason = metadata.get("normalized_finish_reason") or stop_reason_in(metadata) or ""
    if reason.lower() in _CUT_OFF:
        detail = "the model reached its limit on tokens; allow it more"
    elif reason.lower() in _STOPPED and not (reason == "refusal" and words_of(reply)):
        detail = f"the provider stopped the reply ({stop_reason_in(metadata) or reason})"
    else:
        return turn
    return replace(turn, failure=Reason.INCOMPLETE_ANSWER, detail=detail)
