"""The files and folders that an answer names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from grounding_core.checks.code.cues import has_noun
from grounding_core.evidence.tools.file_names import (
    extension_of,
    file_words,
    is_file_name,
    is_stand_in,
    name_of,
    normalise,
    path_tokens,
)
from grounding_core.evidence.tools.standard_names import is_standard_namespace
from grounding_core.text.answer import Answer
from grounding_core.text.lexicon import lexicon
from grounding_core.text.spans import Span, SpanSet, blank_out

_FOLDER_NOUN = re.compile(r"`? (?:sub)?(?:folder|director(?:y|ies))\b")
_PATH_MARKS = ("/", "\\", "`", "file", "CODEOWNERS")
_EXTENSION = re.compile(r"\.[A-Za-z]")
_DOTTED = re.compile(r"[a-z_]\w*+(?:\.[a-z_]\w*+)++")
_HOST = re.compile(r"[\w.-]+\.(?:com|org|net|io|dev|ai|co|gov|edu|app|de|uk|fr|in)(?:/|$)", re.I)
_SYSTEM_HEADER = re.compile(r"(?:sys|arpa|netinet)/\w+\.h")
_PATH_WITH_SPACES = re.compile(
    r"(?:[A-Za-z]:)?(?:[\w.~-]*+(?: [A-Z(\d][\w.()-]*+){0,5}+[/\\]?){1,20}+"
)
_PRODUCT = re.compile(r"[A-Z][A-Za-z0-9]*\.(?:js|JS)")
_WORDY_SEGMENT = re.compile(r"[^\W\d]{2}")
_ESCAPE_OR_LATEX = re.compile(r"\\[A-Za-z]+(?:\\[A-Za-z]+)*$|[^\\]*\\[nrt](?:\\[nrt])*$")


class Shape(Enum):
    """How surely some text is a path."""

    FILE = auto()
    FOLDER = auto()
    SLASHED = auto()  # `a/b`, which only the evidence can tell from a fraction or a choice
    DOUBTFUL = auto()  # "main.c" in prose, `job.log`


@dataclass(frozen=True, slots=True)
class PathMention:
    """A path in an answer. `path` is normalised."""

    start: int
    end: int
    path: str
    shape: Shape


def path_mentions(answer: Answer) -> list[PathMention]:
    """The paths in an answer's prose, inline code and links, in order. Use it as a view."""
    regions = answer.regions
    if not any(mark in regions.body for mark in _PATH_MARKS) and not _EXTENSION.search(
        regions.body
    ):
        return []
    text = blank_out(regions.body, regions.urls) if regions.urls else regions.body
    marked = SpanSet([*regions.inline_code, *regions.link_targets])
    mentions = list(_paths_with_spaces(answer))
    spaced = SpanSet(mentions)
    for token in sorted(path_tokens(text)):
        if spaced.overlaps(*token):
            continue
        in_code = marked.overlaps(*token)
        start, end = token.start + (not in_code and text[token.start] == "@"), token.end
        if shape := _shape(answer, Span(start, end), in_code):
            mentions.append(PathMention(start, end, normalise(text[start:end]), shape))
    for code in regions.inline_code:
        is_dotted = _DOTTED.fullmatch(code.text) and not is_file_name(code.text)
        if code.text.isidentifier() and _FOLDER_NOUN.match(text, code.end):
            mentions.append(PathMention(code.start, code.end, code.text, Shape.FOLDER))
        elif is_dotted and has_noun(answer, code, "module_nouns"):
            path = code.text.replace(".", "/")
            mentions.append(PathMention(code.start, code.end, path, Shape.SLASHED))
    return sorted(mentions, key=lambda mention: mention.start)


def file_mentions(answer: Answer) -> list[PathMention]:
    """The paths that name files, in order. Use it as a view."""
    return [mention for mention in answer.view(path_mentions) if is_file_name(mention.path)]


def _paths_with_spaces(answer: Answer) -> Iterator[PathMention]:
    """Inline code such as `My Notes/Plan B.md`. Capitals tell it from a command."""
    for code in answer.regions.inline_code:
        opens_as_path = not code.text.partition(" ")[0].isalpha() or code.text[0].isupper()
        is_spaced = " " in code.text and opens_as_path and _PATH_WITH_SPACES.fullmatch(code.text)
        if is_spaced and is_file_name(path := normalise(code.text)):
            yield PathMention(code.start, code.end, path, Shape.DOUBTFUL)


def _shape(answer: Answer, token: Span, in_code: bool) -> Shape | None:
    text = answer.text
    written = text[token.start : token.end]
    path = normalise(written)
    if not name_of(path).strip(".") or _is_pattern(text, token) or _HOST.match(path):
        return None
    if is_file_name(path):
        return _file_shape(answer, token, in_code)
    if "/" not in written and ("\\" not in written or _ESCAPE_OR_LATEX.match(written)):
        return None
    if not _WORDY_SEGMENT.search(path) or path.partition("/")[0] in file_words("media_types"):
        return None
    named = has_noun(answer, token, "folder_nouns")
    if in_code:
        alone = text[token.start - 1] in "`(" and text[token.end : token.end + 1] in "`)"
        closed = alone and written[-1] in "/\\" and written[0] != "/"
        return Shape.FOLDER if named or closed else Shape.SLASHED
    if written.endswith("/") and (named or "/" in path):
        return Shape.FOLDER if named else Shape.SLASHED
    return Shape.SLASHED if named or path.count("/") > 1 else None


def _file_shape(answer: Answer, token: Span, in_code: bool) -> Shape | None:
    text = answer.text
    written = text[token.start : token.end]
    segments = normalise(written).split("/")
    name = segments[-1]
    if text.startswith("(", token.end) or "@" in name[1:]:
        return None
    if written in file_words("standard_headers") or _SYSTEM_HEADER.fullmatch(written):
        return None
    if name.lower() in file_words("products") and not (in_code and len(segments) > 1):
        return None
    if is_stand_in(name):
        return Shape.DOUBTFUL
    if len(segments) > 1:
        listed = any(map(is_file_name, segments[:-1])) and not written.startswith(".")
        return Shape.DOUBTFUL if listed or len(name) <= len("a.b") else Shape.FILE
    if has_noun(answer, token, "file_nouns"):
        return Shape.FILE
    extension = extension_of(name)
    if name.rpartition(".")[2].istitle() and is_standard_namespace(name.partition(".")[0]):
        return None  # threading.Lock
    attribute_like = extension in file_words("attribute_extensions")
    if attribute_like and name.partition(".")[0] in file_words("receivers"):
        return None
    if in_code and text[token.start - 1] in "'\"":
        return Shape.DOUBTFUL  # a string in an expression, which is data
    if in_code:
        attribute = (attribute_like and extension != "json") or len(name) <= len("ab.c")
        return Shape.DOUBTFUL if attribute else Shape.FILE
    # A missing space gives "the end.Go on", and initials give "p.m".
    if not name.endswith(extension) or _PRODUCT.fullmatch(name) or len(name) <= len("ab.c"):
        return None
    ambiguous = extension in file_words("ambiguous_extensions") and "_" not in name
    return Shape.DOUBTFUL if ambiguous or not extension else Shape.FILE


def _is_pattern(text: str, token: Span) -> bool:
    """Whether the token is a placeholder, or a piece of a glob or a template."""
    written = text[token.start : token.end]
    before, after = text[token.start - 1 : token.start], text[token.end : token.end + 1]
    if before and before in "*}>])%" and written[0] in "._/-":
        return True
    if after and after in "*{<[" and written[-1] in "_/":
        return True
    if (before == "<" and written[0] == "/") or (before == ":" and written.startswith("//")):
        return True
    return any(placeholder in written for placeholder in lexicon("files")["placeholders"])
