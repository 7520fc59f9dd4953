"""Keeps what was read from recent sources, so that an agent's turns share it."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Sequence

from grounding_core.evidence.content import Content
from grounding_core.evidence.narrowing import digits_and_marks
from grounding_core.locks import ProcessLock
from grounding_core.model import Role, Source

_DEFAULT_BYTES = 256_000_000
# Upper estimates of what all the views of a text take. Each number, cell, field and line is an
# object, and so is each character of a script without spaces.
_BYTES_PER_SOURCE = 12_000
_BYTES_PER_CHARACTER = 60
_BYTES_PER_DIGIT_OR_MARK = 400
_BYTES_PER_NON_ASCII = 340

_Key = tuple[str, str | None, int | None, Role, bool, str]


class ContentCache:
    """The most recently used contents, within a budget of bytes."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._bytes = 0
        self._entries: OrderedDict[_Key, tuple[Content, int]] = OrderedDict()
        self._lock = ProcessLock()  # re-entrant: a finaliser may start a check at any allocation

    def read(self, source: Source, echoes: Sequence[str] = ()) -> Content:
        """The source's content, shared with any equal source seen lately."""
        # The id and label say where a source stands in one turn, so they are no part of this.
        has_extras = source.tool_call or source.metadata or echoes
        extras = repr((source.tool_call, source.metadata, echoes)) if has_extras else ""
        key = source.text, source.path, source.start_line, source.role, source.whole_file, extras
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
                return self._entries[key][0]
        content, size = Content(source, echoes), _estimated_bytes(source.text + extras)
        with self._lock:
            if size <= self._max_bytes and key not in self._entries:
                self._entries[key] = content, size
                self._bytes += size
                self._evict(self._max_bytes)
        return content

    def resize(self, max_bytes: int) -> None:
        """Set the budget, and forget what no longer fits."""
        with self._lock:
            self._max_bytes = max_bytes
            self._evict(max_bytes)

    def clear(self) -> None:
        """Forget every source."""
        with self._lock:
            self._evict(0)

    def _evict(self, down_to: int) -> None:
        while self._bytes > down_to:
            self._bytes -= self._entries.popitem(last=False)[1][1]


def _estimated_bytes(text: str) -> int:
    non_ascii = 0 if text.isascii() else len(text) - len(text.encode("ascii", "ignore"))
    return (
        _BYTES_PER_SOURCE
        + _BYTES_PER_CHARACTER * len(text)
        + _BYTES_PER_DIGIT_OR_MARK * digits_and_marks(text)
        + _BYTES_PER_NON_ASCII * non_ascii
    )


CONTENT_CACHE = ContentCache(_DEFAULT_BYTES)


def set_cache_size(max_bytes: int) -> None:
    """Set how much memory this process may keep of parsed sources; 256 MB at first, 0 for none."""
    if max_bytes < 0:
        raise ValueError(f"max_bytes is {max_bytes}; pass 0 or more")
    CONTENT_CACHE.resize(max_bytes)
