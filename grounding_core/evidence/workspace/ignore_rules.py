"""What git leaves out of a folder: what its rules match, unless it is tracked."""

from __future__ import annotations

import fnmatch
import os
import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from grounding_core.evidence.tools.file_names import folder_of, name_of

_CHARACTER_CLASS_OR_ESCAPE = re.compile(r"\[.*\]|\\.?")
_NAMED_CLASSES = {
    "digit": "0-9",
    "alpha": "A-Za-z",
    "alnum": "A-Za-z0-9",
    "upper": "A-Z",
    "lower": "a-z",
}
_GIT_SECONDS = 20


class _Rule(NamedTuple):
    pattern: re.Pattern[str]
    ignores: bool
    folders_only: bool


class _RuleFile(NamedTuple):
    """The rules of one file, which see a path with `above` before it and `below` taken off it."""

    above: str
    below: str
    rules: tuple[_Rule, ...]
    # Matches every name that some rule might: trying all rules on all paths is too slow.
    concerns: re.Pattern[str]


@dataclass(frozen=True, slots=True)
class IgnoreRules:
    """The rules in force in a folder. Paths are relative to the workspace's root.

    Attributes:
        tracked: The tracked files, and the folders above them.
        ignores_all: Whether the folder is itself ignored, which no rule within it can undo.
    """

    files: tuple[_RuleFile, ...] = ()
    tracked: frozenset[str] = frozenset()
    ignores_all: bool = False

    def matches(self, path: str, is_folder: bool) -> bool:
        """Whether the last rule that fits an entry of the folder ignores it."""
        if self.ignores_all:
            return True
        for above, below, rules, concerns in reversed(self.files):
            for rule in reversed(rules) if concerns.match(name_of(path)) else ():
                found = rule.pattern.search(above + path[len(below) :])
                # pathspec also matches what lies below a match, and marks that with this group.
                is_itself = found and not found.groupdict().get("ps_d")
                if is_itself and (is_folder or not rule.folders_only):
                    return rule.ignores
        return False

    def with_file(self, file: Path, *, above: str = "", below: str = "") -> IgnoreRules:
        """These rules, and after them those in a file."""
        lines: list[str] = []
        with suppress(OSError):
            if file.is_file() and not (file.name == ".gitignore" and file.is_symlink()):
                lines = file.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        rules = [(line, rule) for line in lines if (rule := _read_rule(line))]
        names = (name_of(line.removeprefix("!").rstrip().rstrip("/")) for line, _ in rules)
        globs = (fnmatch.translate(_CHARACTER_CLASS_OR_ESCAPE.sub("*", name)) for name in names)
        added = _RuleFile(
            above, below, tuple(rule for _, rule in rules), re.compile("|".join(globs))
        )
        return replace(self, files=(*self.files, added)) if rules else self


def _read_rule(line: str) -> _Rule | None:
    from pathspec import GitIgnoreSpec  # only workspaces need it, and it is slow to import

    for name, members in _NAMED_CLASSES.items():
        line = line.replace(f"[:{name}:]", members)
    folders_only = line.rstrip().endswith("/")
    with suppress(ValueError, re.error):  # git skips a malformed rule too
        glob = line.rstrip().rstrip("/") if folders_only else line
        for rule in GitIgnoreSpec.from_lines([glob]).patterns:
            if rule.include is not None and (pattern := getattr(rule, "regex", None)):
                return _Rule(pattern, rule.include, folders_only)
    return None


def repository_rules(folder: Path, prefix: str) -> tuple[IgnoreRules, list[Path]]:
    """The rules that a folder has from its repository, and the files that they depend on.

    `prefix` is the folder's own path in the workspace. Without git, nothing is known to be tracked.
    """
    lineage = [folder, *folder.parents]
    top = next((each for each in lineage if os.path.exists(each / ".git")), None)
    if top is None:
        return IgnoreRules(), []
    located = _git(folder, "rev-parse", "--git-path", "index", "--git-path", "info/exclude")
    index, exclude = located.splitlines() or (f"{top}/.git/index", f"{top}/.git/info/exclude")
    settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    personal = _git(folder, "config", "--path", "core.excludesFile") or f"{settings}/git/ignore"
    parents = lineage[1 : lineage.index(top) + 1][::-1]
    files = [(top / personal, top), (folder / exclude, top)]
    files += [(parent / ".gitignore", parent) for parent in parents]
    rules, from_top = IgnoreRules(), IgnoreRules()
    for file, home in files:
        rules = rules.with_file(file, above=_way(home, folder), below=prefix)
        from_top = from_top.with_file(file, below=_way(top, home))
    # Whoever names an ignored folder, such as a package in .venv, wants it read.
    ways = (_way(top, each).rstrip("/") for each in lineage[: lineage.index(top)])
    if any(_applying(from_top, way).matches(way, is_folder=True) for way in ways):
        rules = IgnoreRules()
    tracked = {prefix + path for path in _git(folder, "ls-files", "-z").split("\0") if path}
    above = tracked
    while above := {folder_of(path) for path in above} - tracked:
        tracked |= above
    watched = [folder / index, *(file for file, _ in files)]
    return replace(rules, tracked=frozenset(tracked)), watched


def _applying(rules: IgnoreRules, path: str) -> IgnoreRules:
    return IgnoreRules(tuple(file for file in rules.files if path.startswith(file.below)))


def _way(outer: Path, inner: Path) -> str:
    return "".join(f"{part}/" for part in inner.relative_to(outer).parts)


def _git(folder: Path, *arguments: str) -> str:
    # A repository's own settings may name a monitor, which git would run.
    command = ["git", "-c", "core.fsmonitor=", *arguments]
    try:
        done = subprocess.run(
            command, cwd=folder, capture_output=True, timeout=_GIT_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return os.fsdecode(done.stdout).removesuffix("\n")
