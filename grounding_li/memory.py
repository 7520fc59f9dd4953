"""Keeps a rejected draft out of the memory in which the framework has already saved it."""

from __future__ import annotations

from llama_index.core.async_utils import asyncio_run
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import BaseMemory, Memory
from llama_index.core.storage.chat_store.base_db import MessageStatus


class History:
    """A conversation's memory. Anything but a LlamaIndex memory is left alone."""

    def __init__(self, memory: object) -> None:
        self._memory = memory if isinstance(memory, BaseMemory) else None

    def replace(self, draft: object, answer: object) -> None:
        """Put the answer where the draft was saved; for None, forget the draft and its question."""
        if self._memory is None or answer == draft:
            return
        if isinstance(self._memory, Memory):
            asyncio_run(self.areplace(draft, answer))
        else:
            self._memory.set(_edited(self._memory.get_all(), draft, answer))

    async def areplace(self, draft: object, answer: object) -> None:
        """The async twin of `replace`."""
        if self._memory is None or answer == draft:
            return
        if isinstance(self._memory, Memory):  # whose `set` would bring archived messages back
            active = await self._memory.aget_all(MessageStatus.ACTIVE)
            await self._memory.areset(MessageStatus.ACTIVE)
            if edited := _edited(active, draft, answer):
                await self._memory.aput_messages(edited)
        else:
            await self._memory.aset(_edited(await self._memory.aget_all(), draft, answer))


def _edited(messages: list[ChatMessage], draft: object, answer: object) -> list[ChatMessage]:
    for at in reversed(range(len(messages))):
        saved = messages[at]
        if saved.role == "assistant" and (saved.content or "").strip() == str(draft).strip():
            if answer is not None:
                final = ChatMessage(role="assistant", content=str(answer))
                return [*messages[:at], final, *messages[at + 1 :]]
            asked = at > 0 and messages[at - 1].role == "user"
            return [*messages[: at - asked], *messages[at + 1 :]]
    return list(messages)
