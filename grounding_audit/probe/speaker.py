"""One way to ask any model, which asks only what it has not asked before."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeAlias

from grounding_audit.files import InputError
from grounding_audit.models import load_chat_model
from grounding_audit.probe.journal import Journal
from grounding_audit.saving import fingerprint
from grounding_core.text.model_output import answer_text

Conversation: TypeAlias = Sequence[dict[str, str]]
OnProgress: TypeAlias = Callable[[int, int], object]
_BATCH_SIZE = 8


class ModelError(InputError):
    """The user's model, retriever or system raised."""

    def __init__(self, what: str, error: Exception) -> None:
        super().__init__(
            f"{what} raised {type(error).__name__}: {error}. What was done so far is saved; "
            "run the same probe again to go on"
        )


def name_of(model: object) -> str:
    """What a model, chain or function is called in tables."""
    if isinstance(model, str):
        return model.partition(":")[2] or model
    holders = (model, getattr(model, "metadata", None))
    names = (
        getattr(at, key, None) for key in ("model_name", "model", "__name__") for at in holders
    )
    return next((name for name in names if name and isinstance(name, str)), type(model).__name__)


class Speaker:
    """A model, given as `provider:name`, a LangChain or LlamaIndex model, or a function of text.

    A named model is loaded only when a reply is missing from the journal.
    """

    def __init__(
        self, model: object, max_tokens: int | None = None, *, name: str | None = None
    ) -> None:
        usable = hasattr(model, "batch") or hasattr(model, "chat") or callable(model)
        if not isinstance(model, str) and not usable:
            raise TypeError(
                f"the model is a {type(model).__name__}; pass 'provider:name', a LangChain or "
                "LlamaIndex model, or a function from prompt to text"
            )
        self.name = name or name_of(model)
        self._given = model
        self._max_tokens = max_tokens

    @cached_property
    def _model(self) -> Any:
        if isinstance(self._given, str):
            return load_chat_model(self._given, max_tokens=self._max_tokens)
        return self._given

    def key(self, conversation: Conversation) -> str:
        """Where the reply to a conversation is kept in a journal."""
        return fingerprint(self.name, self._max_tokens, conversation)

    def replies(
        self,
        conversations: Sequence[Conversation],
        journal: Journal,
        on_progress: OnProgress | None = None,
    ) -> list[str]:
        """The reply to each conversation."""
        missing = {key: asked for asked in conversations if (key := self.key(asked)) not in journal}
        # Prompts of like length waste the least on padding.
        keys = sorted(missing, key=lambda key: sum(len(m["content"]) for m in missing[key]))
        for start in range(0, len(keys), _BATCH_SIZE):
            if on_progress:
                on_progress(start, len(keys))
            self._ask({key: missing[key] for key in keys[start : start + _BATCH_SIZE]}, journal)
        return [journal[self.key(conversation)] for conversation in conversations]

    def _ask(self, batch: dict[str, Conversation], journal: Journal) -> None:
        results = dict(zip(batch, _results(self._model, list(batch.values())), strict=True))
        for key, result in results.items():
            if not isinstance(result, Exception):
                journal[key] = answer_text(getattr(result, "content", result) or "")
        for result in results.values():
            if isinstance(result, Exception):
                raise ModelError(self.name, result) from result


def _results(model: Any, conversations: list[Conversation]) -> Sequence[object]:
    """A reply or an exception for each conversation."""
    if hasattr(model, "complete_batch"):
        return list(model.complete_batch(conversations))
    if hasattr(model, "batch"):
        return list(model.batch(conversations, return_exceptions=True))
    return [_result(model, conversation) for conversation in conversations]


def _result(model: Any, conversation: Conversation) -> object:
    try:
        if not hasattr(model, "chat"):
            return model("\n\n".join(message["content"] for message in conversation))
        from llama_index.core.llms import ChatMessage

        return model.chat([ChatMessage(**message) for message in conversation]).message
    except Exception as error:
        return error
