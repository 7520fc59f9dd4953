"""What exists in a folder, whether it was retrieved or not."""

from __future__ import annotations

import heapq
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from grounding_core.evidence.tools.file_names import (
    ends_with,
    folder_of,
    is_env_file,
    is_file_name,
    name_of,
    normalise,
)
from grounding_core.evidence.workspace.file_tree import FileTree
from grounding_core.evidence.workspace.name_index import MOST_HOLDERS, NameIndex
from grounding_core.locks import ProcessLock
from grounding_core.text.messages import nearest

_LARGEST_FILE_BYTES = 8 * 2**20
_SNIFFED_BYTES = 8_192
_COMPARED_PER_GROUP = 500
_ENV_ENTRY = re.compile(
    r"^(?P<key>[ \t]*+(?:export[ \t]++)?[A-Za-z_][\w.-]*+[ \t]*+=)"
    r"""[ \t]*+(?:"(?:[^"\\]|\\.)*+"?|'[^']*+'?|(?:[^\n\\]|\\.)*+)[^\n]*+|[^\n]++""",
    re.MULTILINE | re.DOTALL,
)


class Workspace:
    """A folder that references are resolved against.

    It is indexed on first use and follows later changes. Nothing outside the root is read,
    through links or otherwise. Thread-safe; a pickled copy holds only the root.
    """

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = Path(root).resolve()
        if not self.root.is_dir():
            raise NotADirectoryError(f"workspace {root} is not a folder; pass the project's root")
        self._lock = ProcessLock()
        self._scanned: FileTree | None = None
        self._names = NameIndex(str(self.root))

    def __reduce__(self) -> tuple[type[Workspace], tuple[Path]]:
        return type(self), (self.root,)

    def __repr__(self) -> str:
        return f"Workspace({str(self.root)!r})"

    def exists(self, path: str | os.PathLike[str], *, rooted: bool = False) -> bool:
        """Whether a file or folder, git-ignored or not, is at a path inside the root.

        With `rooted`, "/src" may also mean "src", as it does to deepagents' tools.
        """
        inside = self._inside(os.fspath(path), rooted=rooted)
        return inside is not None and os.path.exists(self.root / inside)

    def find(self, path: str) -> list[str]:
        """The files and folders that a path may mean: itself, and those that end with it."""
        path = normalise(path)
        exact = [self._inside(path) or ""] if self.exists(path, rooted=True) else []
        if exact and "/" in path:
            return exact
        with self._lock:
            found = self._ending_with(path)
            if not exact and not found:
                self._tree.refresh()
                found = self._ending_with(path)
        return list(dict.fromkeys(exact + found))

    def nearest(self, path: str | os.PathLike[str]) -> tuple[str, ...]:
        """Up to three real paths like a given one, best first. None of them is git-ignored."""
        given = normalise(os.fspath(path))
        wanted = self._inside(given) or given
        name = name_of(wanted)
        with self._lock:
            tree = self._tree
            tree.refresh()
            namesakes = nearest(wanted, _some(tree.named(name)), cutoff=0)
            similar = nearest(name, tree.names_like(name), limit=5, cutoff=65)
            others = [other for each in similar for other in _some(tree.named(each))]
            siblings = _some(tree.children(folder_of(wanted)))
            others += filter(is_file_name, siblings) if is_file_name(wanted) else siblings
        ranked = dict.fromkeys(namesakes + nearest(wanted, others, cutoff=30))
        return tuple(filter(self.exists, ranked))[:3]

    def read(self, path: str) -> str | None:
        """A file's text, without the values if it is a .env file.

        None for what is missing, outside the root, git-ignored, binary or over 8 MB.
        """
        inside = self._inside(path)
        if inside is None or not os.path.isfile(self.root / inside) or not self._is_listed(inside):
            return None
        try:
            with open(self.root / inside, "rb") as file:
                head = file.read(_SNIFFED_BYTES)
                if b"\0" in head or os.fstat(file.fileno()).st_size > _LARGEST_FILE_BYTES:
                    return None
                text = (head + file.read()).decode("utf-8-sig", errors="replace")
        except OSError:
            return None
        secret = is_env_file(inside) or is_env_file(normalise(path))
        return _ENV_ENTRY.sub(_key_alone, text) if secret else text

    def files_with(self, name: str) -> Iterator[tuple[str, str]]:
        """The path and text of some files that hold an identifier, those that define it first."""
        tried: set[str] = set()
        found = False
        for fresh in (False, True):
            for path in self._leads(name, fresh=fresh, exhausted=len(tried) >= MOST_HOLDERS):
                tried.add(path)
                text = self.read(path)
                if text and name in text and re.search(rf"\b{re.escape(name)}\b", text, re.ASCII):
                    found = True
                    yield path, text
            if found:
                return

    def nearest_names(self, name: str) -> tuple[str, ...]:
        """Up to three defined identifiers like a given one, best first."""
        with self._lock:
            return nearest(name, self._names.names_like(name), cutoff=65)

    @property
    def _tree(self) -> FileTree:
        self._scanned = self._scanned or FileTree(str(self.root))
        return self._scanned

    def _leads(self, name: str, *, fresh: bool, exhausted: bool) -> list[str]:
        with self._lock:
            if fresh:
                if exhausted:  # the index keeps only some holders, and those have all changed
                    self._names = NameIndex(str(self.root))
                self._tree.refresh()
                self._names.refresh(self._tree.files, self.read)
            return self._names.holders(name)

    def _ending_with(self, tail: str) -> list[str]:
        named = (path for path in self._tree.named(name_of(tail)) if ends_with(path, tail))
        shallowest = heapq.nsmallest(MOST_HOLDERS, named, key=lambda path: (len(path), path))
        return list(filter(self.exists, shallowest))

    def _is_listed(self, path: str) -> bool:
        with self._lock:
            if path not in self._tree.named(name_of(path)):
                self._tree.refresh()
            return path in self._tree.named(name_of(path))

    def _inside(self, path: str, *, rooted: bool = True) -> str | None:
        """Where a path leads, relative to the root; None if that is outside it."""
        path = path.replace("\\", "/")
        for spelling in dict.fromkeys([path, path.lstrip("/") if rooted else path]):
            with suppress(OSError, ValueError):
                real = Path(os.path.realpath(os.path.join(self.root, spelling)))
                return normalise(real.relative_to(self.root).as_posix())
        return None


def _some(paths: Collection[str]) -> list[str]:
    return sorted(paths)[:_COMPARED_PER_GROUP]


def _key_alone(entry: re.Match[str]) -> str:
    return (entry["key"] or "") + "\n" * entry[0].count("\n")
