"""The names in a folder tree, kept up to date as files come and go."""

from __future__ import annotations

import os
import time
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from grounding_core.evidence.tools.file_names import is_env_file, name_of
from grounding_core.evidence.workspace.ignore_rules import IgnoreRules, repository_rules

Stamp = tuple[int, int] | None

_VERSION_CONTROL = (".git", ".hg", ".svn")
# A file system's clock ticks coarsely, so a change this recent may be followed by an unseen one.
_SETTLED_NANOSECONDS = 50_000_000
_ALWAYS_REFRESHED_ENTRIES = 1_000
_LONGEST_PAUSE_SECONDS = 2.0
_NEIGHBOURS = 600
_NO_FILE = (0, -1)


def stamp_of(path: str | Path) -> Stamp:
    """What changes when a file or folder does; None when that cannot be relied on."""
    try:
        status = os.lstat(path)
    except OSError:
        return _NO_FILE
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


@dataclass(slots=True)
class _Folder:
    """`stamps` has the folder's own, and those of the files that its rules come from."""

    inherited: IgnoreRules
    rules: IgnoreRules
    stamps: dict[str, Stamp] = field(default_factory=dict)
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
        self._scan("", IgnoreRules())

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
            changed = (not old or old != stamp_of(at) for at, old in folder.stamps.items())
            if self._folders.get(path) is folder and any(changed):
                self._scan(path, folder.inherited)
        self._pace.finish()

    def _scan(self, top: str, inherited: IgnoreRules) -> None:
        pending = [(top, inherited)]
        while pending:
            path, inherited = pending.pop()
            old = self._folders.get(path) or _Folder(inherited, inherited)
            new = self._folders[path] = self._read_folder(path, inherited)
            self._forget(old.files - new.files, old.folders - new.folders)
            for entry in (new.files - old.files) | (new.folders - old.folders):
                self._by_name.setdefault(name_of(entry), set()).add(entry)
                self._similar = None
            unchanged = old.folders if old.rules == new.rules else set()
            pending += [(child, new.rules) for child in new.folders - unchanged]

    def _read_folder(self, path: str, inherited: IgnoreRules) -> _Folder:
        location, prefix = f"{self._root}/{path}".rstrip("/") or "/", f"{path}/" if path else ""
        stamps, rules, watched = {location: stamp_of(location)}, inherited, list[Path]()
        entries = {}
        with suppress(OSError):
            # A folder may have been swapped for a link since it was first seen.
            if os.path.realpath(location) == os.path.normpath(location):
                entries = {e.name: e.is_dir(follow_symlinks=False) for e in os.scandir(location)}
        if not path or ".git" in entries:
            rules, watched = repository_rules(Path(location), prefix)
        elif inherited.matches(path, is_folder=True):
            rules = replace(rules, ignores_all=True)
        if ".gitignore" in entries:
            watched.append(Path(location, ".gitignore"))
            rules = rules.with_file(watched[-1], below=prefix)
        folder = _Folder(inherited, rules, stamps | {str(at): stamp_of(at) for at in watched})
        for name, is_folder in entries.items():
            entry = prefix + name
            is_listed = entry in rules.tracked or not rules.matches(entry, is_folder)
            # Environment files are nearly always ignored, yet their keys are real.
            if (
                is_listed or (not is_folder and is_env_file(name))
            ) and name not in _VERSION_CONTROL:
                (folder.folders if is_folder else folder.files).add(entry)
        return folder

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
