"""The names in a folder tree, kept up to date as files come and go."""

from __future__ import annotations

import fnmatch
import os
import re
import time
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from grounding_core.evidence.tools.file_names import is_env_file, name_of

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

Stamp = tuple[int, int] | None

_VERSION_CONTROL = (".git", ".hg", ".svn")
_CHARACTER_CLASS_OR_ESCAPE = re.compile(r"\[.*\]|\\.?")
# A file system's clock ticks coarsely, so a change this recent may be followed by an unseen one.
_SETTLED_NANOSECONDS = 50_000_000
_ALWAYS_REFRESHED_ENTRIES = 1_000
_LONGEST_PAUSE_SECONDS = 2.0
_NEIGHBOURS = 600


def stamp_of(path: str) -> Stamp:
    """What changes when a file or folder does; None when that cannot be relied on."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    settled = abs(time.time_ns() - status.st_mtime_ns) > _SETTLED_NANOSECONDS
    return (status.st_mtime_ns, status.st_size) if settled else None


class Pace:
    """Spaces out the refreshes of a large index, so that they take a tenth of the time."""

    def __init__(self) -> None:
        self._started = self._resume = 0.0

    def start(self, entries: int) -> bool:
        """Whether it is time to refresh. A small index always is."""
        self._started = time.monotonic()
        return entries <= _ALWAYS_REFRESHED_ENTRIES or self._started >= self._resume

    def finish(self) -> None:
        """Note that the refresh is over."""
        now = time.monotonic()
        self._resume = now + min(10 * (now - self._started), _LONGEST_PAUSE_SECONDS)


class SimilarNames:
    """Narrows many names to those that start or end like a given one, for fuzzy matching."""

    def __init__(self, names: Collection[str]) -> None:
        self._forwards = sorted(names)
        self._backwards = sorted(name[::-1] for name in names)

    def around(self, name: str) -> list[str]:
        """The names that sort next to `name`, read from either end."""
        same_end = _window(self._backwards, name[::-1])
        return _window(self._forwards, name) + [other[::-1] for other in same_end]


def _window(ordered: list[str], name: str) -> list[str]:
    position = bisect_left(ordered, name)
    return ordered[max(position - _NEIGHBOURS, 0) : position + _NEIGHBOURS]


@dataclass(frozen=True, slots=True)
class _IgnoreFile:
    prefix: str
    spec: GitIgnoreSpec
    # Matches every name that some rule might: trying all rules on all paths is too slow.
    concerns: re.Pattern[str]


def _read_ignore_file(file: str, prefix: str) -> list[_IgnoreFile]:
    from pathspec import GitIgnoreSpec  # only workspaces need it, and it is slow to import

    if os.path.islink(file) or not os.path.isfile(file):
        return []
    try:
        lines = Path(file).read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError:
        return []
    spec, names = GitIgnoreSpec([]), []
    for line in lines:
        if line.strip() and not line.startswith("#"):
            try:
                spec += GitIgnoreSpec.from_lines([line])
            except (ValueError, re.error):
                continue  # git skips a malformed rule too
            name = name_of(line.strip().removeprefix("!").rstrip("/"))
            names.append(fnmatch.translate(_CHARACTER_CLASS_OR_ESCAPE.sub("*", name)))
    return [_IgnoreFile(prefix, spec, re.compile("|".join(names)))] if names else []


def _is_ignored(path: str, name: str, is_folder: bool, rules: list[_IgnoreFile]) -> bool:
    for rule in reversed(rules):
        if rule.concerns.match(name):
            relative = path[len(rule.prefix) :] + "/" * is_folder
            if (ignored := rule.spec.check_file(relative).include) is not None:
                # Environment files are nearly always ignored, yet their keys are real.
                return ignored and (is_folder or not is_env_file(name))
    return name in _VERSION_CONTROL


@dataclass(slots=True)
class _Folder:
    stamp: Stamp
    inherited: list[_IgnoreFile]
    ignore_stamp: Stamp = None
    has_ignore_file: bool = False
    files: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)


class FileTree:
    """The files and folders under a root that git would not ignore. Links are not followed.

    Paths are relative to the root, which is "". Not thread-safe.
    """

    def __init__(self, root: str) -> None:
        self._root = root
        self._folders: dict[str, _Folder] = {}
        self._by_name: dict[str, set[str]] = {}
        self._similar: SimilarNames | None = None
        self._pace = Pace()
        self._scan("", [])

    def named(self, name: str) -> Collection[str]:
        """The files and folders with a name."""
        return self._by_name.get(name, ())

    def children(self, folder: str) -> Collection[str]:
        """What a folder holds."""
        known = self._folders.get(folder)
        return known.files | known.folders if known else ()

    def files(self) -> Iterator[str]:
        """Every file."""
        for folder in self._folders.values():
            yield from folder.files

    def names_like(self, name: str) -> list[str]:
        """Names of files and folders among which the most similar are likely to be."""
        self._similar = self._similar or SimilarNames(self._by_name)
        return self._similar.around(name)

    def refresh(self) -> None:
        """Read again the folders that changed."""
        if not self._pace.start(len(self._folders)):
            return
        for path, folder in list(self._folders.items()):
            if self._folders.get(path) is folder and self._has_changed(path, folder):
                self._scan(path, folder.inherited)
        self._pace.finish()

    def _has_changed(self, path: str, folder: _Folder) -> bool:
        if folder.stamp is None or folder.stamp != stamp_of(f"{self._root}/{path}"):
            return True
        return folder.has_ignore_file and self._rules_changed(path, folder)

    def _rules_changed(self, path: str, folder: _Folder) -> bool:
        stamp = stamp_of(f"{self._root}/{path}/.gitignore")
        return stamp != folder.ignore_stamp or (stamp is None and folder.has_ignore_file)

    def _scan(self, top: str, inherited: list[_IgnoreFile]) -> None:
        pending = [(top, inherited)]
        while pending:
            path, inherited = pending.pop()
            old = self._folders.get(path) or _Folder(None, inherited)
            new, rules = self._read_folder(path, inherited)
            self._folders[path] = new
            self._forget(old.files - new.files, old.folders - new.folders)
            for entry in (new.files - old.files) | (new.folders - old.folders):
                self._by_name.setdefault(name_of(entry), set()).add(entry)
                self._similar = None
            same_rules = old.inherited is inherited and old.has_ignore_file == new.has_ignore_file
            if same_rules and not (old.has_ignore_file and self._rules_changed(path, old)):
                pending += [(child, rules) for child in new.folders - old.folders]
            else:
                pending += [(child, list(rules)) for child in new.folders]

    def _read_folder(
        self, path: str, inherited: list[_IgnoreFile]
    ) -> tuple[_Folder, list[_IgnoreFile]]:
        location, prefix = f"{self._root}/{path}".rstrip("/") or "/", f"{path}/" if path else ""
        folder = _Folder(stamp_of(f"{self._root}/{path}"), inherited)
        entries = []
        with suppress(OSError):
            # A folder may have been swapped for a link since it was first seen.
            if os.path.realpath(location) == os.path.normpath(location):
                entries = list(os.scandir(location))
        rules = inherited
        if any(entry.name == ".gitignore" for entry in entries):
            folder.has_ignore_file = True
            folder.ignore_stamp = stamp_of(f"{location}/.gitignore")
            rules = inherited + _read_ignore_file(f"{location}/.gitignore", prefix)
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            if not _is_ignored(prefix + entry.name, entry.name, is_folder, rules):
                (folder.folders if is_folder else folder.files).add(prefix + entry.name)
        return folder, rules

    def _forget(self, files: Iterable[str], folders: Iterable[str]) -> None:
        pending = [*files, *folders]
        while pending:
            path = pending.pop()
            if gone := self._folders.pop(path, None):
                pending += gone.files | gone.folders
            holders = self._by_name.get(name_of(path), set())
            holders.discard(path)
            if not holders:
                self._by_name.pop(name_of(path), None)
                self._similar = None
