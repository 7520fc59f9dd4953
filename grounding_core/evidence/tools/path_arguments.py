"""The paths in a tool call, and what the call does with each."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

from grounding_core.evidence.tools.names import name_words
from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.text.lexicon import lexicon

# Brackets alone are more often a route, as in app/[id]/page.tsx.
_WILDCARD = re.compile(r"[*?{]|\[(?=.*[*?]|\w-\w)")


class Use(Enum):
    """What a call does with a path."""

    NEEDS = auto()
    CREATES = auto()
    REMOVES = auto()


class PathArgument(NamedTuple):
    """A path in a tool call."""

    name: str
    path: str
    use: Use


def fixed_part(path: str) -> str:
    """The path itself or, of a pattern, the folder in which it searches."""
    wildcard = _WILDCARD.search(path)
    if wildcard is None:
        return path
    return path[: wildcard.start()].replace("\\", "/").rpartition("/")[0] or "."


def is_in_workspace(path: str, workspace: Workspace) -> bool:
    """Whether a tool would find a path there or, for a pattern, the folder that it searches."""
    return any(workspace.exists(at, rooted=True) for at in (path, fixed_part(path)))


def path_arguments(
    tool_name: str,
    arguments: Mapping[str, object],
    paths: Collection[str] | None = None,
    creates: Collection[str] | None = None,
) -> Iterator[PathArgument]:
    """The paths in a call, nested ones included, and what the call does with each."""
    verbs = set(name_words(tool_name))
    for name in lexicon("tool_arguments")["operation_arguments"]:
        if isinstance(operation := arguments.get(name), str):
            verbs.update(name_words(operation)[:1])
    for name, value in arguments.items():
        use = _inferred_use(name_words(str(name)), verbs)
        if creates is not None and name in creates:
            use = Use.CREATES
        elif paths is not None:
            use = Use.NEEDS if name in paths else None
        elif creates is not None and use is Use.CREATES:
            use = Use.NEEDS
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, Mapping):
                yield from path_arguments(tool_name, item, paths, creates)
            elif use and isinstance(item, str | os.PathLike) and item and "://" not in str(item):
                yield PathArgument(name, str(item), use)


def _inferred_use(parts: list[str], verbs: set[str]) -> Use | None:
    words = lexicon("tool_arguments")

    def tool_is(group: str) -> bool:
        return not verbs.isdisjoint(words[f"{group}_verbs"])

    def named(group: str) -> bool:
        return any(part in words[group] for part in parts)

    is_path = bool(parts) and (
        parts[-1] in words["path_nouns"] or (parts[-1] == "name" and named("path_nouns"))
    )
    if tool_is("probing") or named("not_on_disk"):
        return None
    if (tool_is("copying") or tool_is("moving")) and (is_path or len(parts) == 1):
        if named("destinations"):
            return Use.CREATES
        if is_path or named("origins"):
            return Use.REMOVES if tool_is("moving") else Use.NEEDS
    if not is_path:
        return None
    if named("new_qualifiers") or (tool_is("creating") and not named("origins")):
        return Use.CREATES
    return Use.REMOVES if tool_is("removing") else Use.NEEDS
