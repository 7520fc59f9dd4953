"""A Hugging Face model on this machine, as a LangChain chat model that really batches.

`ChatHuggingFace` echoes the prompt by default, names no model in its replies, and runs a batch one
prompt at a time, which on a CPU is several times slower.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

from grounding_core.extras import needs_extra

with needs_extra("langchain"):
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage, BaseMessage, convert_to_openai_messages
    from langchain_core.outputs import ChatGeneration, ChatResult

_BATCH_SIZE = 8


class LocalChatModel(BaseChatModel):
    """Greedy decoding with `transformers`."""

    model_name: str
    max_tokens: int
    pipeline: Any

    @classmethod
    def load(cls, name: str, *, max_tokens: int) -> Self:
        """Load a model by its name on the hub, or from a folder."""
        with needs_extra("nli"):
            import torch
            import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        # Half precision is emulated on most CPUs, and far slower there.
        dtype = "auto" if torch.cuda.is_available() else torch.float32
        pipeline = transformers.pipeline("text-generation", model=name, dtype=dtype)
        tokenizer = pipeline.tokenizer
        if not tokenizer.chat_template:
            raise ValueError(f"{name} has no chat template; name an instruction-tuned model")
        tokenizer.padding_side = "left"
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        return cls(model_name=name, max_tokens=max_tokens, pipeline=pipeline)

    @property
    def _llm_type(self) -> str:
        return "huggingface-local"

    def complete_batch(self, conversations: Sequence[Sequence[dict[str, str]]]) -> list[str]:
        """The replies to several conversations, generated together."""
        outputs = self.pipeline(
            [list(conversation) for conversation in conversations],
            batch_size=_BATCH_SIZE,
            max_new_tokens=self.max_tokens,
            do_sample=False,
            return_full_text=False,
        )
        return [output[0]["generated_text"].strip() for output in outputs]

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> ChatResult:
        [text] = self.complete_batch([convert_to_openai_messages(messages)])
        for marker in stop or ():
            text = text.partition(marker)[0]
        message = AIMessage(text, response_metadata={"model_name": self.model_name})
        return ChatResult(generations=[ChatGeneration(message=message)])
