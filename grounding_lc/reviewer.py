"""A LangChain chat model as the reviewer."""

from __future__ import annotations

import json
from typing import Any, Unpack

from langchain_core.language_models import BaseChatModel, BaseLanguageModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.runnables import (
    Runnable,
    RunnableConfig,
    RunnableWithFallbacks,
    ensure_config,
)
from langchain_core.runnables.base import RunnableBindingBase

from grounding_core.report import Report
from grounding_core.review.chat import ChatOptions, ChatReviewer
from grounding_core.review.prompt import REPLY_SCHEMA, Prompt
from grounding_core.review.reply import Reply
from grounding_core.text.finish_reasons import early_stop_in, field_of
from grounding_lc.identity import answering_model, model_name

REVIEW_TAG = "grounding:review"
_TAGS = ("nostream", REVIEW_TAG)


class Reviewer(ChatReviewer, Runnable[Report, Report]):
    """A second opinion from a chat model of another family than the one that answers.

    Pass it as `reviewer=`, or use it as a Runnable from a report to the reviewed report. It misses
    what its model misses: the guard proves that a finding's quotes are real, not that the model
    read them rightly.

    Args:
        chat_model: The reviewing model, alone or with bound options, retries or fallbacks.
        options: See `grounding_core.review.ChatOptions`.

    Raises:
        FamilyError: The family is not known, or is the same as `drafter_family`.
    """

    def __init__(self, chat_model: Runnable[Any, Any], **options: Unpack[ChatOptions]) -> None:
        if not isinstance(chat_model, Runnable):
            raise TypeError(
                f"chat_model is a {type(chat_model).__name__}; pass a LangChain chat model, as "
                "from init_chat_model(name), or wrap a function in grounding_core.Reviewer"
            )
        self._plain = _without_streaming(chat_model)
        self._with_schema = _with_schema(self._plain)
        super().__init__(model_name(chat_model), self._with_schema is not None, **options)

    def invoke(self, input: Report, config: RunnableConfig | None = None, **kwargs: Any) -> Report:
        """Review a report, as a run of its own."""
        return self._call_with_config(self.review, _as_report(input), _tagged(config))

    async def ainvoke(
        self, input: Report, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Report:
        """The async twin of `invoke`."""
        return await self._acall_with_config(self.areview, _as_report(input), _tagged(config))

    def _ask(self, prompt: Prompt) -> object:
        return _reply(self._runnable(prompt).invoke(_messages(prompt), _tagged(None)))

    async def _aask(self, prompt: Prompt) -> object:
        return _reply(await self._runnable(prompt).ainvoke(_messages(prompt), _tagged(None)))

    def _runnable(self, prompt: Prompt) -> Runnable[Any, Any]:
        return self._with_schema if prompt.structured and self._with_schema else self._plain


def _as_report(given: object) -> Report:
    if not isinstance(given, Report):
        raise TypeError(
            f"a Reviewer takes a Report, not a {type(given).__name__}; pass what check() returned, "
            "or give the reviewer to guard(chain, reviewer=...)"
        )
    return given


def _tagged(config: RunnableConfig | None) -> RunnableConfig:
    full = ensure_config(config)
    return {**full, "tags": list(dict.fromkeys([*full.get("tags", ()), *_TAGS]))}


def _without_streaming(model: Runnable[Any, Any]) -> Runnable[Any, Any]:
    """The model, unable to emit tokens: only LangGraph heeds "nostream", not `astream_events`."""
    if isinstance(model, RunnableBindingBase):
        return model.model_copy(update={"bound": _without_streaming(model.bound)})
    if isinstance(model, RunnableWithFallbacks):
        first, *others = map(_without_streaming, model.runnables)
        return model.model_copy(update={"runnable": first, "fallbacks": others})
    if isinstance(model, BaseChatModel) and any(
        getattr(type(model), hook) is not getattr(BaseChatModel, hook)
        for hook in ("_stream", "_astream")
    ):
        # Left on, a client's own `streaming` would still ask its server for a stream.
        own_switch = {"streaming": False} if "streaming" in type(model).model_fields else {}
        return model.model_copy(update={"disable_streaming": True, **own_switch})
    return model


def _with_schema(model: Runnable[Any, Any]) -> Runnable[Any, Any] | None:
    """The model asking for structured output; None where it has none.

    A wrapped model is asked for plain JSON, since the schema would undo what was bound to it.
    """
    if not isinstance(model, BaseLanguageModel):
        return None
    try:
        return model.with_structured_output(REPLY_SCHEMA, include_raw=True)
    except (NotImplementedError, ValueError, TypeError):
        return None


def _messages(prompt: Prompt) -> list[BaseMessage]:
    return [SystemMessage(prompt.instructions), HumanMessage(prompt.material)]


def _reply(output: object) -> object:
    """The reply in a model's output. The raw message is read, as parsers mend cut-off JSON."""
    message = output.get("raw") if isinstance(output, dict) else output
    if not isinstance(message, AIMessage):
        return output
    arguments = [json.dumps(call["args"]) for call in message.tool_calls]
    arguments += [call["args"] or "" for call in message.invalid_tool_calls]
    metadata = message.response_metadata
    refusals = (
        field_of(part, "refusal") for part in (message.additional_kwargs, *_blocks(message))
    )
    refusal = next(filter(None, refusals), None)
    return Reply(
        text=refusal or "\n".join(arguments) or message.text,
        model=answering_model(metadata),
        input_tokens=field_of(message.usage_metadata, "input_tokens"),
        output_tokens=field_of(message.usage_metadata, "output_tokens"),
        stop_reason="refusal" if refusal else early_stop_in(metadata),
    )


def _blocks(message: AIMessage) -> list[Any]:
    return message.content if isinstance(message.content, list) else []
