"""Whether a path that no tool has shown is a fair guess from what the tools did show.

An agent knows well-known projects, and how projects are laid out. It often opens a real file
that nothing has listed yet, so absence alone is weak proof there.
"""

from __future__ import annotations

import re
from itertools import pairwise

from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.known_paths import known_paths, without_search_terms
from grounding_core.evidence.paths import PathIndex, tails_of
from grounding_core.text.definitions import IDENTIFIER
from grounding_core.text.file_names import (
    ends_with,
    folder_of,
    is_file_name,
    name_of,
    without_extension,
)
from grounding_core.text.words import stem

_WORD = re.compile(r"[A-Z]?[a-z]+\d*|[A-Z]+(?![a-z])\d*|\d+")
_SAYS_NOTHING = frozenset({"test", "init"})
_LONGEST_NAME = 80


def is_plausible(path: str, evidence: EvidenceIndex, *, about_to_look: bool) -> bool:
    """Whether a path leads from a known folder, by names that are words of the evidence.

    An agent `about_to_look` into a folder of which it has seen no file may try any plain name.
    """
    index = evidence.view(PathIndex)
    folder, unknown = path, []
    while folder and not index.present.find(folder) and not index.modules.find(folder):
        unknown.append(without_extension(name_of(folder)))
        folder = folder_of(folder)
    if index.listed.find(folder) or (not folder and len(unknown) > 1):
        return False
    if len(unknown) > 1 and _is_moved(path, index, about_to_look):
        return False
    is_new_ground = folder and folder_of(path) not in evidence.view(_folders_with_files)
    if about_to_look and is_new_ground and is_file_name(path) and unknown and unknown[0].isalpha():
        unknown = unknown[1:]
    vocabulary = evidence.view(_vocabulary)
    return all(not _key(name) or " ".join(_key(name)) in vocabulary for name in unknown)


def _is_moved(path: str, index: PathIndex, about_to_look: bool) -> bool:
    """Whether it is a real file's path with one folder put in or changed.

    Sibling folders hold files of the same name, so an agent may look for one in the next folder.
    """
    *folders, name = path.split("/")
    for real in index.present.named(name) if is_file_name(name) else ():
        for position in range(len(folders) - about_to_look):
            if index.present.find("/".join(folders[: position + 1])):
                continue
            outer, inner = folders[:position], [*folders[position + 1 :], name]
            *rest, changed = real.split("/")[: -len(inner)] or [""]
            is_changed = changed and rest[len(rest) - len(outer) :] == outer
            if ends_with(real, "/".join(outer + inner)) or (
                is_changed and ends_with(real, "/".join(inner))
            ):
                return True
    return False


def _folders_with_files(evidence: EvidenceIndex) -> set[str]:
    known = (source.content.view(known_paths).present for source in evidence.supporting)
    files = (
        path for places in known for name in filter(is_file_name, places) for path in places[name]
    )
    return {tail for folder in set(map(folder_of, files)) for tail in tails_of(folder)}


def _key(name: str) -> list[str]:
    stems = (stem(word.lower()) for word in _WORD.findall(name[:_LONGEST_NAME]))
    return [word for word in stems if word not in _SAYS_NOTHING]


def _vocabulary_of(content: Content) -> set[str]:
    """The stems of each identifier: alone, in pairs and all together."""
    vocabulary = set()
    for name in set(IDENTIFIER.findall(content.view(without_search_terms))):
        stems = _key(name)
        vocabulary.update(stems, map(" ".join, pairwise(stems)), [" ".join(stems)])
    return vocabulary


def _vocabulary(evidence: EvidenceIndex) -> set[str]:
    return set().union(*(source.content.view(_vocabulary_of) for source in evidence.supporting))
