"""Turns `provider:name` into a chat model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from grounding_audit.files import InputError
from grounding_core.extras import needs_extra

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

    from grounding_lc import Reviewer

_LOCAL_PROVIDER = "huggingface"
_LOCAL_MAX_TOKENS = 256
_EXAMPLES = "such as openai:gpt-4.1-mini or huggingface:HuggingFaceTB/SmolLM2-360M-Instruct"


def load_chat_model(spec: str, *, max_tokens: int | None = None) -> BaseChatModel:
    """The LangChain chat model that `provider:name` stands for.

    `huggingface:NAME` runs on this machine, and downloads NAME unless it is a folder. Any other
    provider is one that LangChain's `init_chat_model` knows.

    Args:
        spec: The provider and the model's name.
        max_tokens: The longest reply. By default the provider's own limit, or 256 locally.
    """
    provider, _, name = (part.strip() for part in spec.partition(":"))
    if not provider or not name:
        raise InputError(f"the model is {spec!r}; write it as provider:name, {_EXAMPLES}")
    try:
        if provider == _LOCAL_PROVIDER:
            from grounding_audit.local_model import LocalChatModel

            return LocalChatModel.load(name, max_tokens=max_tokens or _LOCAL_MAX_TOKENS)
        return _hosted(provider, name, max_tokens)
    except ImportError:
        raise  # it already gives the command that installs what is missing
    except Exception as error:  # each provider has its own type for a missing key
        raise InputError(f"cannot load the model {spec}: {error}") from error


def load_reviewer(spec: str, **options: Any) -> Reviewer:
    """The reviewer that `provider:name` stands for."""
    from grounding_lc import Reviewer

    return Reviewer(load_chat_model(spec), **options)


def _hosted(provider: str, name: str, max_tokens: int | None) -> BaseChatModel:
    with needs_extra("langchain"):
        from langchain.chat_models import init_chat_model

    if max_tokens is None:
        return init_chat_model(name, model_provider=provider)
    return init_chat_model(name, model_provider=provider, max_tokens=max_tokens)
