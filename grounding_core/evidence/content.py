"""What is read from one source, kept between checks so that an agent's turns share it."""

from __future__ import annotations

import re
import threading
from collections import OrderedDict
from collections.abc import Iterator
from functools import cache

from grounding_core.model import Role, Source
from grounding_core.text.lexicon import any_of, lexicon
from grounding_core.text.sentences import Sentence, split_sentences
from grounding_core.text.views import Viewable, lazy
from grounding_core.text.words import fold

_PATH_KEYS = ("file_path", "filepath", "path", "source", "file_name", "filename")
_SHORTEST_ECHO = 3
_LONGEST_NOTICE = 300
_ESCAPE = re.compile(r"\\.")
_UNESCAPED = {r"\n": " \n", r"\r": "  ", r"\t": " \t", r"\"": ' "'}

CACHE_BYTES = 256_000_000
# An upper estimate of what all the views of a text take.
_BYTES_PER_CHARACTER = 200
_BYTES_PER_SOURCE = 8_000


class Content(Viewable):
    """A source's text and what checks have read from it. It does not know its position.

    Attributes:
        source: The source as given.
        printed: Its text, with real lines where a tool wrapped its output in JSON.
        text: `printed`, blank where a fruitless tool call only echoes the model's arguments.
        path: The file that it comes from, by its own field or its metadata.
    """

    def __init__(self, source: Source) -> None:
        super().__init__()
        self.source = source
        self.printed = _unwrapped(source.text) if source.tool_call else source.text
        self.text = _without_echoes(self.printed, source)
        self.path = _path_of(source)

    @lazy
    def folded(self) -> str:
        """The text in lower case with plain typography, at the same offsets."""
        return fold(self.text)

    @lazy
    def sentences(self) -> list[Sentence]:
        """The text's sentences."""
        return split_sentences(self.text, self.folded)

    @lazy
    def sentences_by_term(self) -> dict[str, list[Sentence]]:
        """For each content stem, the sentences that hold it."""
        holding: dict[str, list[Sentence]] = {}
        for sentence in self.sentences:
            for term in sentence.terms:
                if term in holding:
                    holding[term].append(sentence)
                else:
                    holding[term] = [sentence]
        return holding


def _path_of(source: Source) -> str | None:
    named = (source.path, *map(source.metadata.get, _PATH_KEYS))
    return next((at for at in named if at and isinstance(at, str) and "://" not in at), None)


def _unwrapped(text: str) -> str:
    """Output that is a string in JSON or a repr, on lines of its own and at the same offsets."""
    return _wrapped_output().sub(_as_lines, text) if text.startswith("{") else text


def _as_lines(wrapped: re.Match[str]) -> str:
    output = wrapped["double"] or wrapped["single"] or ""
    if "\\n" not in output:
        return wrapped[0]
    lines = _ESCAPE.sub(lambda escape: _UNESCAPED.get(escape[0], escape[0]), output)
    opening = "\n".rjust(len(wrapped[0]) - len(output) - 1)
    return f"{opening}{lines}\n"


@cache
def _wrapped_output() -> re.Pattern[str]:
    keys = any_of(lexicon("actions")["output"]["envelopes"].split())
    return re.compile(
        rf"""["']{keys}["']: ?"""
        r"""(?:"(?P<double>(?:[^"\\]++|\\.)*+)"|'(?P<single>(?:[^'\\]++|\\.)*+)')"""
    )


def _without_echoes(text: str, source: Source) -> str:
    call = source.tool_call
    if call is None:
        return text
    came_to_nothing = not call.succeeded or (len(text) < _LONGEST_NOTICE and _nothing().match(text))
    for argument in _argument_values(call.arguments):
        is_all = " " in argument and argument.strip() == text.strip()
        if is_all or (came_to_nothing and len(argument) >= _SHORTEST_ECHO):
            text = text.replace(argument, " " * len(argument))
    return text


@cache
def _nothing() -> re.Pattern[str]:
    """One line that tells of an error or of no results, as many tools return instead of raising."""
    notices = any_of(lexicon("actions")["output"]["nothing"])
    return re.compile(
        rf"""(?:\W{{0,4}}error\b(?!["']: ?(?:null|none|false))|.*\b{notices}\b).*$""", re.I
    )


def _argument_values(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _argument_values(item)
    else:
        yield str(value)


_Key = tuple[str, str | None, int | None, Role, bool, str]


class ContentCache:
    """The most recently used contents, within a budget of bytes."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._bytes = 0
        self._entries: OrderedDict[_Key, Content] = OrderedDict()
        self._lock = threading.RLock()  # a finaliser may start a check at any allocation

    def read(self, source: Source) -> Content:
        """The source's content, shared with any equal source seen lately."""
        # The id and label say where a source stands in one turn, so they are no part of this.
        extras = repr((source.tool_call, source.metadata))
        key = source.text, source.path, source.start_line, source.role, source.whole_file, extras
        if _estimated_bytes(key) > self._max_bytes:
            return Content(source)
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
                return self._entries[key]
            content = self._entries[key] = Content(source)
            self._bytes += _estimated_bytes(key)
            while self._bytes > self._max_bytes:
                self._bytes -= _estimated_bytes(self._entries.popitem(last=False)[0])
            return content

    def clear(self) -> None:
        """Forget every source."""
        with self._lock:
            self._entries.clear()
            self._bytes = 0


def _estimated_bytes(key: _Key) -> int:
    return _BYTES_PER_SOURCE + (len(key[0]) + len(key[-1])) * _BYTES_PER_CHARACTER


CONTENT_CACHE = ContentCache(CACHE_BYTES)
