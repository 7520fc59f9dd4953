"""Keeps a rejected draft out of the memory in which the framework has already saved it."""

from __future__ import annotations

from llama_index.core.async_utils import asyncio_run
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import BaseMemory, Memory
from llama_index.core.storage.chat_store.base_db import MessageStatus


class History:
    """A conversation's memory. Anything but a LlamaIndex memory is left alone.

    Attributes:
        was_stopped: Whether the draft's stream was stopped, so that it may not have been saved.
    """

    def __init__(self, memory: object, question: object = None) -> None:
        self._memory = memory if isinstance(memory, BaseMemory) else None
        self._question = question
        self.was_stopped = False

    @classmethod
    def of(cls, engine: object, question: object) -> History:
        """The memory that a chat engine holds, for which LlamaIndex has no accessor."""
        held = (part for part in vars(engine).values() if isinstance(part, BaseMemory))
        return cls(next(held, None), question)

    def replace(self, draft: object, answer: object) -> None:
        """Put the answer where the draft was saved; for None, forget the draft and its question."""
        if self._memory is None or answer == draft:
            return
        if isinstance(self._memory, Memory):
            asyncio_run(self.areplace(draft, answer))
        else:
            self._memory.set(self._edited(self._memory.get_all(), draft, answer))

    async def areplace(self, draft: object, answer: object) -> None:
        """The async twin of `replace`."""
        if self._memory is None or answer == draft:
            return
        if isinstance(self._memory, Memory):  # whose `set` would bring archived messages back
            active = await self._memory.aget_all(MessageStatus.ACTIVE)
            await self._memory.areset(MessageStatus.ACTIVE)
            if edited := self._edited(active, draft, answer):
                await self._memory.aput_messages(edited)
        else:
            await self._memory.aset(self._edited(await self._memory.aget_all(), draft, answer))

    def _edited(self, saved: list[ChatMessage], draft: object, answer: object) -> list[ChatMessage]:
        final = [] if answer is None else [ChatMessage(role="assistant", content=str(answer))]
        written = str(draft).strip()
        if self.was_stopped:
            kept = list(saved)
            for role, start in (("assistant", written), ("user", str(self._question).strip())):
                if kept and kept[-1].role == role and _text(kept[-1]).startswith(start):
                    kept.pop()
            asked_again = [ChatMessage(role="user", content=self._question)] if final else []
            return [*kept, *asked_again, *final]
        for at in reversed(range(len(saved))):
            if saved[at].role == "assistant" and _text(saved[at]) == written:
                asked = not final and at > 0 and saved[at - 1].role == "user"
                return [*saved[: at - asked], *final, *saved[at + 1 :]]
        return list(saved)


def _text(message: ChatMessage) -> str:
    return (message.content or "").strip()
