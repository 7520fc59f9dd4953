"""One source as plain text, with what the checks have read from it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from grounding_core.evidence.authorship import without_echoes
from grounding_core.model import Source
from grounding_core.text.cues import pooled
from grounding_core.text.edits import Edit, Edited
from grounding_core.text.lexicon import any_of, lexicon
from grounding_core.text.markup import plain_source
from grounding_core.text.sentences import Sentence, split_sentences
from grounding_core.text.spans import Located, Span
from grounding_core.text.views import Viewable, lazy
from grounding_core.text.words import fold

_PATH_KEYS = ("file_path", "filepath", "path", "source", "file_name", "filename")
_SUFFIX = re.compile(r"\.([A-Za-z]\w{0,5})$")
_NAMES_FILE_OR_COMMAND = re.compile("path|file|dir|command|cmd|code|script|pattern", re.IGNORECASE)
_OPENS_AS_DATA = re.compile(r"\$ |\{|\[\s*+[\[{(\"']|Traceback ")
_CODE_LINE = re.compile(
    r"\n(?:(?<=[{}]\n)|(?<=\);\n)|\s*+"
    r"(?:def \w++\(|class \w++[(:]|import \w|from \S++ import |#include))"
)
_SAMPLE_CHARS = 3_000
_UNEDITED = Edited("")  # maps every offset to itself
_ESCAPE = re.compile(r"\\.")
_UNESCAPED = {r"\n": " \n", r"\r": "  ", r"\t": " \t", r"\"": ' "'}


class Content(Viewable):
    """A source's text and what checks have read from it. It does not know its position.

    Attributes:
        source: The source as given.
        printed: Its plain text, with real lines where a tool wrapped its output in JSON.
        text: `printed`, blank where it only echoes the model's arguments.
        path: The file that it comes from, by its own field or its metadata.
        is_excerpt: Whether the texts hold only the parts of a large source that bear on an answer.
    """

    def __init__(
        self, source: Source, echoes: Sequence[str] = (), cuts: Sequence[Edit] = ()
    ) -> None:
        super().__init__()
        self.source = source
        self.path = path_of(source)
        self.is_excerpt = bool(cuts)
        excerpt = Edited(source.text, cuts) if cuts else None
        kept = excerpt.text if excerpt else source.text
        self._excerpt = excerpt if excerpt and kept else _UNEDITED
        printed = _unwrapped(kept) if source.tool_call else kept
        text = without_echoes(printed, echoes)
        if not text or _is_verbatim(source, self.path):
            self._markup, self.printed, self.text = _UNEDITED, printed, text
        else:
            keeps_lines = (
                source.whole_file
                or source.start_line is not None
                or bool(self.path and self.path.endswith(".md"))
            )
            self._markup = plain_source(text, keeps_lines=keeps_lines)
            self.text = self._markup.text
            self.printed = printed if self.text == text else self.text

    def to_written(self, span: Located) -> Span:
        """The stretch of the source's own text that a stretch of `text` stands for."""
        if self.text is self.source.text:
            return Span(span.start, span.end)
        return self._excerpt.to_written(self._markup.to_written(span))

    def to_text(self, span: Located) -> Span:
        """The stretch of `text` that stands for a stretch of the source's own."""
        return self._markup.to_text(self._excerpt.to_text(span))

    @lazy
    def folded(self) -> str:
        """The text in lower case with plain typography, at the same offsets."""
        return fold(self.text)

    @lazy
    def sentences(self) -> list[Sentence]:
        """The text's sentences."""
        return split_sentences(self.text, self.folded)

    @lazy
    def terms(self) -> frozenset[str]:
        """The content stems of all its sentences."""
        return frozenset().union(*[sentence.terms for sentence in self.sentences])


def path_of(source: Source) -> str | None:
    """The file that a source comes from, by its own field or its metadata."""
    named = (source.path, *map(source.metadata.get, _PATH_KEYS))
    return next((at for at in named if at and isinstance(at, str) and "://" not in at), None)


def _is_verbatim(source: Source, path: str | None) -> bool:
    """Whether a source is code, a record or a program's output, where every character counts."""
    suffix = _SUFFIX.search(path or "")
    if suffix and suffix[1].lower() not in pooled("markup", "document_suffixes"):
        return True
    arguments = source.tool_call.arguments if source.tool_call else ()
    if any(map(_NAMES_FILE_OR_COMMAND.search, arguments)):
        return True
    opening = source.text[:_SAMPLE_CHARS].lstrip()
    is_marked_up = opening.startswith("<") or "```" in opening
    return bool(_OPENS_AS_DATA.match(opening) or (not is_marked_up and _CODE_LINE.search(opening)))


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
