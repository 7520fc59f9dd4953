"""What a model's reply says, and whether the model finished it."""

from __future__ import annotations

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, LLMResult

from grounding_core.runtime.endings import Draft, why_unfinished
from grounding_core.text.finish_reasons import field_of
from grounding_core.turn import Turn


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


def unfinished(reply: BaseMessage) -> str | None:
    """Why a reply is not all of an answer; None if it is. A refusal in words is whole."""
    if reply.additional_kwargs.get("refusal"):
        return None
    metadata = reply.response_metadata
    return why_unfinished(metadata, {"finish_reason": metadata.get("normalized_finish_reason")})


def as_finished(turn: Turn, reply: BaseMessage) -> Turn:
    """The turn, unchecked if its provider says that the reply is not whole."""
    return Draft(turn.answer, unfinished(reply)).ending(turn)
