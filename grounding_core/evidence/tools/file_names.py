"""What a path looks like, in answers and in evidence alike."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from functools import cache

from grounding_core.text.lexicon import any_of, lexicon
from grounding_core.text.spans import Span

LONGEST_PATH = 400

_NAME_CHARACTERS = r"0-9A-Za-z_À-ɏЀ-ӿ@+~$\-"
_ROUTE_SEGMENT = r"(?<=/)[\[(][\w.\[\]-]{1,40}[\])](?=/|\.\w)"  # app/[id]/page.tsx
_PATH_TOKEN = re.compile(
    rf"(?<![{_NAME_CHARACTERS}./\\])(?:[A-Za-z]:(?=[\\/]\w))?[{_NAME_CHARACTERS}]*+"
    rf"(?:[/\\]|\.(?=[\w./\\]))(?:[{_NAME_CHARACTERS}./\\]++|{_ROUTE_SEGMENT})*+"
)
_PATH_HINT = re.compile(r"[./\\](?:(?<!\.)|[\w./\\])")
_ROOTED = re.compile(r"[/~]|[A-Za-z]:/")
_SETTINGS_DOTFILE = re.compile(r"\.env\.[\w.-]+|\.[a-z]{3,}(?:rc|ignore)")
_ENV_FILE = re.compile(r"\.env(?:rc|[._-].*)?|.*\.env|\.flaskenv", re.IGNORECASE)


@cache
def file_words(group: str) -> frozenset[str]:
    """One of the word lists about files."""
    return frozenset(lexicon("files")[group].split())


@cache
def _extensions() -> frozenset[str]:
    groups = ("source_extensions", "config_extensions", "other_extensions")
    return frozenset().union(*map(file_words, groups))


@cache
def _bare_names() -> re.Pattern[str]:
    names = any_of(sorted(name for name in file_words("bare_names") if "." not in name))
    return re.compile(rf"(?<![\w./\\-]){names}(?![\w/\\-]|\.\w)")


def path_tokens(text: str) -> Iterator[Span]:
    """The runs of text that may be paths: those with a dot or a slash, and names like Makefile."""
    for token in _PATH_TOKEN.finditer(text) if _PATH_HINT.search(text) else ():
        if 1 < (length := len(token[0].rstrip(".-"))) <= LONGEST_PATH:
            yield Span(token.start(), token.start() + length)
    if "file" in text or "CODEOWNERS" in text:
        yield from (Span(*name.span()) for name in _bare_names().finditer(text))


def is_stand_in(path: str) -> bool:
    """Whether a file has a name that is made up for illustrations, such as foo.txt."""
    return name_of(path).partition(".")[0] in file_words("stand_in_names")


def normalise(path: str) -> str:
    """A path with forward slashes and without "./", repeated slashes or a closing one."""
    path = path.replace("\\", "/")
    if path[1:3] == ":/":
        path = path[0].upper() + path[1:]
    if "./" in path or "//" in path or path.endswith(("/", "/.")):
        path = posixpath.normpath(path).replace("//", "/")
    return "" if path == "." else path


def join(folder: str, path: str) -> str:
    """A path as seen from outside the folder to which it is relative."""
    path = normalise(path)
    return path if is_rooted(path) or not folder else normalise(f"{folder}/{path}")


def is_rooted(path: str) -> bool:
    """Whether a normalised path starts at a root, a drive or the home folder."""
    return _ROOTED.match(path) is not None


def name_of(path: str) -> str:
    """The last segment."""
    return path.rpartition("/")[2]


def folder_of(path: str) -> str:
    """All but the last segment."""
    return path.rpartition("/")[0]


def extension_of(path: str) -> str:
    """The extension in lower case, without its dot; empty if there is none."""
    stem, _, extension = name_of(path).rpartition(".")
    return extension.lower() if stem else ""


def without_extension(path: str) -> str:
    """The path without a known extension."""
    return path.rpartition(".")[0] if extension_of(path) in _extensions() else path


def is_file_name(path: str) -> bool:
    """Whether a path ends the way that files are named."""
    name = name_of(path)
    return (
        extension_of(name) in _extensions()
        or name in file_words("bare_names")
        or name in file_words("dotfiles")
        or _SETTINGS_DOTFILE.fullmatch(name) is not None
    )


def is_source_file(path: str) -> bool:
    """Whether a path names code."""
    return extension_of(path) in file_words("source_extensions")


def is_env_file(path: str) -> bool:
    """Whether a path names a file of environment variables, whose values are secret."""
    return _ENV_FILE.fullmatch(name_of(path)) is not None


def ends_with(path: str, tail: str) -> bool:
    """Whether `tail` is the path or its last segments."""
    return path == tail or path.endswith(f"/{tail}")


def same_file(one: str, other: str) -> bool:
    """Whether two paths may name one file, each from a different folder."""
    return ends_with(one, other) or ends_with(other, one)


def is_settings_file(path: str) -> bool:
    """Whether a path names a file of settings."""
    return extension_of(path) in file_words("config_extensions") or is_env_file(path)
