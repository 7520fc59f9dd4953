"""The evidence of a thread's earlier turns, for frameworks that keep only the messages."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Iterable

from grounding_core.locks import ProcessLock
from grounding_core.model import Role, Source
from grounding_core.own_words import without_own_words
from grounding_core.runtime.conversation import Message

_MAX_CHARS = 4_000_000
_CHARS_PER_ENTRY = 500


class EarlierEvidence:
    """The documents behind the latest answers. Thread-safe, and bounded in size.

    They are recalled only for a history that holds the same question and answer, so a thread
    that was reset, or another one, does not get them.
    """

    def __init__(self, *, max_chars: int = _MAX_CHARS) -> None:
        self._max_chars = max_chars
        self._chars = 0
        self._entries: OrderedDict[int, tuple[list[Source], int]] = OrderedDict()
        self._lock = ProcessLock()

    def remember(self, question: str, answer: str, sources: Iterable[Source]) -> None:
        """Keep the documents and tool results that were fetched for an answer."""
        kept = [source for source in sources if source.role in (Role.DOCUMENT, Role.TOOL_RESULT)]
        size = _CHARS_PER_ENTRY + sum(len(s.text) + len(repr(s.metadata)) for s in kept)
        key = _key(question, answer)
        with self._lock:
            self._chars += size - self._entries.pop(key, (kept, 0))[1]
            self._entries[key] = kept, size
            while self._chars > self._max_chars:
                self._chars -= self._entries.popitem(last=False)[1][1]

    def recall(self, history: Iterable[Message]) -> list[Source]:
        """The evidence behind each answer in the history, as far as it is still kept."""
        keys, question = [], ""
        for message in history:
            if message.role == "user":
                question = message.text
            elif message.role == "assistant":
                keys.append(_key(question, message.text))
        with self._lock:
            return [source for key in keys for source in self._entries.get(key, ([], 0))[0]]


def _key(question: str, answer: str) -> int:
    return hash((question.strip(), without_own_words(answer).strip()))
