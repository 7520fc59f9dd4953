"""Refuses a tool call whose path argument does not exist, before the tool does any work."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.text.lexicon import lexicon
from grounding_core.text.messages import excerpt

_NAME_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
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


class ToolGuard:
    """Checks a call's path arguments against a workspace.

    Args:
        paths: The arguments that must exist. By default, those named like `path` or `file`.
        creates: The arguments that name something to be created, which are exempt. By default,
            those named like `output_path`, and those of a tool named like `write_file`.
    """

    def __init__(
        self,
        workspace: Workspace,
        *,
        paths: Collection[str] | None = None,
        creates: Collection[str] | None = None,
    ) -> None:
        if not isinstance(workspace, Workspace):
            raise TypeError(f"workspace is {workspace!r}; pass Workspace(path)")
        self.workspace = workspace
        self.paths = (paths,) if isinstance(paths, str) else paths
        self.creates = (creates,) if isinstance(creates, str) else creates

    def require_arguments(self, tool_name: str, names: Collection[str]) -> None:
        """Raise if `paths` or `creates` names an argument that the tool does not have."""
        for name in (*(self.paths or ()), *(self.creates or ())):
            if name not in names:
                raise ValueError(
                    f"{tool_name} has no argument {name!r}; its arguments are {', '.join(names)}"
                )

    def refusal(self, tool_name: str, arguments: Mapping[str, object]) -> str | None:
        """What to tell the model in place of the tool's result; None to let the call run."""
        problems = [
            self._problem(argument.path)
            for argument in path_arguments(tool_name, arguments, self.paths, self.creates)
            if argument.use is not Use.CREATES
            and not self.workspace.exists(argument.path)
            and not self.workspace.exists(fixed_part(argument.path))
        ]
        return f"{tool_name} was not run. {' '.join(problems)}" if problems else None

    def _problem(self, path: str) -> str:
        suggestions = self.workspace.nearest(fixed_part(path))
        hint = f"; nearest: {', '.join(map(excerpt, suggestions))}" if suggestions else ""
        return f"{excerpt(path)} does not exist in the workspace{hint}."


def fixed_part(path: str) -> str:
    """The path itself or, of a pattern, the folder in which it searches."""
    wildcard = _WILDCARD.search(path)
    if wildcard is None:
        return path
    return path[: wildcard.start()].replace("\\", "/").rpartition("/")[0] or "."


def path_arguments(
    tool_name: str,
    arguments: Mapping[str, object],
    paths: Collection[str] | None = None,
    creates: Collection[str] | None = None,
) -> Iterator[PathArgument]:
    """The paths in a call, nested ones included, and what the call does with each."""
    verbs = set(_name_parts(tool_name))
    for name in lexicon("tool_arguments")["operation_arguments"]:
        if isinstance(operation := arguments.get(name), str):
            verbs.update(_name_parts(operation)[:1])
    for name, value in arguments.items():
        use = _inferred_use(_name_parts(name), verbs)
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


def _name_parts(name: object) -> list[str]:
    return [part.lower() for part in _NAME_PART.findall(str(name))]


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
