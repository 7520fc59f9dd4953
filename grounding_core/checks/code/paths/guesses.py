"""Whether a path that no tool has shown is a fair guess from what the tools did show.

An agent knows well-known projects, and how projects are laid out. It often opens a real file
that nothing has listed yet, so absence alone is weak proof there.
"""

from __future__ import annotations

import re
from itertools import pairwise

from grounding_core.checks.code.paths.known import known_paths
from grounding_core.checks.code.paths.resolve import PathIndex
from grounding_core.checks.code.symbols.resolve import identifiers_of
from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.file_names import (
    ends_with,
    file_words,
    folder_of,
    is_file_name,
    name_of,
    without_extension,
)
from grounding_core.text.words import stem

_WORD = re.compile(r"[A-Z]?[a-z]+\d*|[A-Z]+(?![a-z])\d*|\d+")
_TEST_WORDS = frozenset({"test", "spec"})
_LONGEST_NAME = 80


def is_plausible(path: str, evidence: EvidenceIndex, about_to_look: bool) -> bool:
    """Whether a path leads from a known folder, by names that the evidence suggests.

    An agent that is `about_to_look` may try any plain name, or words of the evidence. One that
    states a path needs more: the name of a class or a module, or the tests of one.
    """
    index = evidence.view(PathIndex)
    folder, unknown = path, []
    while folder and not index.present.find(folder) and not index.modules.find(folder):
        unknown.append(name_of(folder))
        folder = folder_of(folder)
    if index.listed.find(folder):
        return False
    if path in file_words("conventional") | file_words("manifests"):
        return True
    if (not folder and len(unknown) > 1) or _is_moved(path, index, about_to_look):
        return False
    keys = [key for name in unknown if (key := _key(without_extension(name)))]
    suggested = _words_of if about_to_look else _subjects_of
    return all(
        (about_to_look and key.isalpha())
        or any(key in source.content.view(suggested) for source in evidence.supporting)
        for key in keys
    )


def _is_moved(path: str, index: PathIndex, about_to_look: bool) -> bool:
    """Whether it is a real file's path with one folder put in or changed.

    Sibling folders hold files of the same name, so an agent may look for one in the next folder.
    """
    *folders, name = path.split("/")
    if not is_file_name(name):
        return False
    reals = index.present.named(name)
    if reals and folders and "_" in without_extension(name).strip("_"):
        return True  # so particular a name is rarely used twice
    for position, folder in enumerate(folders):
        if index.present.find("/".join(folders[: position + 1])):
            continue
        outer, inner = folders[:position], [*folders[position + 1 :], name]
        may_be_sibling = about_to_look and len(inner) == 1
        if may_be_sibling and not _key(without_extension(name)):
            continue
        for real in reals:
            *rest, changed = real.split("/")[: -len(inner)] or [""]
            is_changed = changed not in ("", folder) and rest[len(rest) - len(outer) :] == outer
            if ends_with(real, "/".join(outer + inner)) or (
                is_changed and not may_be_sibling and ends_with(real, "/".join(inner))
            ):
                return True
    return False


def _stems(name: str) -> list[str]:
    return [stem(word.lower()) for word in _WORD.findall(name[:_LONGEST_NAME])]


def _key(name: str) -> str:
    """What a file's name is about: empty for `tests` and `__init__`."""
    if name in file_words("package_files"):
        return ""
    return " ".join(word for word in _stems(name) if word not in _TEST_WORDS)


def _words_of(content: Content) -> set[str]:
    """The stems of each identifier: alone, in pairs and all together."""
    words: set[str] = set()
    for name in content.view(identifiers_of):
        stems = _stems(name)
        words.update(stems, map(" ".join, pairwise(stems)), [_key(name)])
    return words


def _subjects_of(content: Content) -> set[str]:
    """What a file is likely to be named after: a class, or another file."""
    known = content.view(known_paths)
    classes = (name for name in content.view(identifiers_of) if name[0].isupper())
    return {_key(name) for name in (*classes, *known.stems)}
