"""A LlamaIndex LLM as the reviewer."""

from __future__ import annotations

import json
from typing import Any, Unpack

from llama_index.core.base.llms.types import ChatMessage, ChatResponse, ToolCallBlock
from llama_index.core.callbacks.token_counting import get_tokens_from_response
from llama_index.core.llms import LLM
from llama_index.core.llms.function_calling import FunctionCallingLLM
from llama_index.core.tools import FunctionTool, ToolMetadata

from grounding_core.review.chat import ChatOptions, ChatReviewer
from grounding_core.review.prompt import REPLY_SCHEMA, Prompt
from grounding_core.review.reply import Reply
from grounding_core.text.finish_reasons import early_stop_in, field_of


class Reviewer(ChatReviewer):
    """A second opinion from an LLM of another family than the one that answers.

    Pass it as `reviewer=`, or call `review(report)`. It misses what its model misses: the guard
    proves that a finding's quotes are real, not that the model read them rightly.

    Args:
        llm: The reviewing model. One that calls functions is asked for its findings as a call.
        options: See `grounding_core.review.ChatOptions`.

    Raises:
        FamilyError: The family is not known, or is the same as `drafter_family`.
    """

    def __init__(self, llm: LLM, **options: Unpack[ChatOptions]) -> None:
        if not isinstance(llm, LLM):
            raise TypeError(
                f"llm is a {type(llm).__name__}; pass a LlamaIndex LLM, or wrap a function in "
                "grounding_core.Reviewer"
            )
        self.llm = llm
        super().__init__(llm.metadata.model_name, llm.metadata.is_function_calling_model, **options)

    def _ask(self, prompt: Prompt) -> Reply:
        if prompt.structured and isinstance(self.llm, FunctionCallingLLM):
            return _reply(self.llm.chat_with_tools(**self._tool_request(prompt)))
        return _reply(self.llm.chat(self._messages(prompt)))

    async def _aask(self, prompt: Prompt) -> Reply:
        if prompt.structured and isinstance(self.llm, FunctionCallingLLM):
            return _reply(await self.llm.achat_with_tools(**self._tool_request(prompt)))
        return _reply(await self.llm.achat(self._messages(prompt)))

    def _messages(self, prompt: Prompt) -> list[ChatMessage]:
        return [
            ChatMessage(role=self.llm.metadata.system_role, content=prompt.instructions),
            ChatMessage(role="user", content=prompt.material),
        ]

    def _tool_request(self, prompt: Prompt) -> dict[str, Any]:
        tool = FunctionTool(fn=lambda findings: findings, metadata=_FindingsTool())
        return {"tools": [tool], "chat_history": self._messages(prompt), "tool_required": True}


class _FindingsTool(ToolMetadata):
    def __init__(self) -> None:
        super().__init__(name=REPLY_SCHEMA["title"], description=REPLY_SCHEMA["description"])

    def get_parameters_dict(self) -> dict[str, Any]:
        return {key: REPLY_SCHEMA[key] for key in ("type", "properties", "required")}


def _reply(response: ChatResponse) -> Reply:
    # Not `get_tool_calls_from_response`, which completes cut-off arguments without saying so.
    calls = [b.tool_kwargs for b in response.message.blocks if isinstance(b, ToolCallBlock)]
    arguments = [call if isinstance(call, str) else json.dumps(call) for call in calls]
    raw = response.raw
    choice = next(iter(field_of(raw, "choices") or ()), None)
    refusal = field_of(field_of(choice, "message"), "refusal")
    model = field_of(raw, "model") or field_of(raw, "model_version")
    input_tokens, output_tokens = _tokens(response)
    return Reply(
        text=refusal or "\n".join(arguments) or response.message.content or "",
        model=model if isinstance(model, str) else None,
        input_tokens=input_tokens or None,
        output_tokens=output_tokens or None,
        stop_reason="refusal" if refusal else early_stop_in(raw),
    )


def _tokens(response: ChatResponse) -> tuple[int, int]:
    try:
        return get_tokens_from_response(response)
    except (TypeError, ValueError, AttributeError):  # a raw response of an unusual shape
        return 0, 0
