"""What a recorded model call was shown."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from llama_index.core.llms import ChatMessage
from llama_index.core.prompts import ChatPromptTemplate

from grounding_core.runtime.conversation import Message
from grounding_li.convert import message_of
from grounding_li.responses import text_of
from grounding_li.tracing import Step, StepKind

# A synthesizer fills these with nodes, pieces of them, or its own earlier output.
_SYNTHESIS_VARIABLES = ("context_str", "context_msg", "existing_answer")
_PROVIDER_SIDE = (
    "built_in_tool",
    "cached_content",
    "previous_response_id",
    "track_previous_responses",
    "web_search_options",
)
_SPEAKER = re.compile(r"^(user|assistant|system|tool): ", re.MULTILINE)


def model_calls(run: Step) -> list[Step]:
    """A run's model calls; not those that only find or rank nodes."""
    if run.kind is StepKind.MODEL:
        return [run]
    return list(run.outermost(StepKind.MODEL, skipping=(StepKind.RETRIEVAL, StepKind.SELECTION)))


def calls_up_to_answer(run: Step, answer: str | None) -> list[Step]:
    """A run's model calls, the one that wrote the answer last. A grader may have followed it."""
    calls, text = model_calls(run), (answer or "").strip()

    def likeness(at: int) -> tuple[bool, bool, bool, int]:
        reply = (text_of(calls[at].result) or "").strip()
        is_streamed = calls[at].last_chunks is not None
        # An answer may be several replies joined, but a grader's "NO" may be in it by chance.
        is_part = " " in reply and reply in text
        return bool(text) and reply == text, is_streamed, is_part, at

    return calls[: max(range(len(calls)), key=likeness, default=0) + 1]


def replies_of(call: Step) -> list[Any]:
    """A call's reply, or the last chunks of its stream."""
    return [call.result] if call.last_chunks is None else list(call.last_chunks)


def unseen_context(call: Step) -> list[Message]:
    """A mark for evidence that stayed with the provider: its own tools, caches or memory."""
    settings = {**vars(call.instance), **getattr(call.instance, "additional_kwargs", {})}
    settings |= call.arguments.get("kwargs", {})
    returned = [getattr(reply, "additional_kwargs", {}) for reply in replies_of(call)]
    ran = (tool for extras in returned for tool in extras.get("built_in_tool_calls") or ())
    used = any("tool_search" not in str(getattr(tool, "type", "")) for tool in ran)
    if used or any(map(settings.get, _PROVIDER_SIDE)):
        return [Message("system", "", readable=False)]
    return []


def model_name(llm: Any) -> str | None:
    """The name of a model, where it gives one."""
    name = None if llm is None else llm.metadata.model_name
    return None if name == "unknown" else name


def chat_messages(call: Step) -> list[ChatMessage]:
    """A call's prompt, as it was sent."""
    if isinstance(call.subject, str):
        return [ChatMessage(role="user", content=call.subject)]
    return list(call.subject or ())


def is_synthesis(call: Step, run: Step) -> bool:
    """Whether a synthesizer made the call, at once or when its stream was read."""
    kinds = {step.kind for step in call.lineage()}
    lazily = not kinds.isdisjoint((StepKind.STREAM, StepKind.WRITER))
    return StepKind.SYNTHESIS in kinds or (lazily and any(run.outermost(StepKind.SYNTHESIS)))


def shown_messages(call: Step, run: Step) -> list[Message]:
    """A call's prompt with its history as messages, and without what a synthesizer filled in."""
    messages = [message_of(message) for message in chat_messages(call)]
    template = next((step for step in call.lineage() if _has_template(step)), None)
    if template is not None and is_synthesis(call, run):
        filled = map(_variables(template).get, _SYNTHESIS_VARIABLES)
        messages = _without(messages, [text for text in filled if isinstance(text, str)])
    if template is not None and isinstance(call.subject, str):
        history = _template_history(template.subject)
        messages = [*history, *_without(messages, [message.text for message in history])]
    if not any(message.role == "assistant" for message in messages):
        messages = [*_condensed_history(run), *messages]
    return [*unseen_context(call), *messages]


def _has_template(step: Step) -> bool:
    return step.kind is StepKind.TEMPLATE and "prompt" in step.arguments


def _variables(template: Step) -> Mapping[str, Any]:
    return {**template.arguments["prompt"].kwargs, **template.arguments.get("prompt_args", {})}


def _without(messages: list[Message], texts: Iterable[str]) -> list[Message]:
    kept = list(messages)
    for text in texts:
        for at, message in enumerate(kept):
            if message.role != "assistant" and text.strip() in message.text:
                kept[at] = replace(message, text=message.text.replace(text.strip(), "", 1))
                break
    return kept


def _template_history(template: object) -> list[Message]:
    # A completion model gets the history flattened into its prompt.
    if not isinstance(template, ChatPromptTemplate):
        return []
    messages = [message_of(message) for message in template.message_templates]
    answered = max((at for at, m in enumerate(messages) if m.role == "assistant"), default=-1)
    return [message for message in messages[: answered + 1] if message.role != "system"]


def _condensed_history(run: Step) -> list[Message]:
    # CondenseQuestionChatEngine shows the history only to the call that rewrites the question.
    for step in filter(_has_template, run.outermost(StepKind.TEMPLATE, skipping=(StepKind.QUERY,))):
        if isinstance(history := _variables(step).get("chat_history"), str):
            parts = _SPEAKER.split(history)[1:]
            speakers: list[Any] = parts[::2]
            return list(map(Message, speakers, parts[1::2]))
    return []
