"""Resolves a path against the evidence and the workspace."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice

from grounding_core.checks.base import Context
from grounding_core.checks.code.lookup import Presence, Resolution, per_answer, within_budget
from grounding_core.checks.code.paths.known import KnownPaths, Places, known_paths
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.tools.file_names import (
    file_words,
    folder_of,
    is_file_name,
    is_rooted,
    is_source_file,
    name_of,
    normalise,
    same_file,
    without_extension,
)
from grounding_core.evidence.workspace.file_tree import SimilarNames
from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.model import Evidence
from grounding_core.text.messages import nearest
from grounding_core.text.spans import Span
from grounding_core.text.views import lazy

_COMPARED_PER_NAME = 100


class PathTable:
    """One kind of path from all sources, searchable by any tail."""

    def __init__(self, evidence: EvidenceIndex, kind: Callable[[KnownPaths], Places]) -> None:
        self.by_name: defaultdict[str, list[tuple[IndexedSource, dict[str, Span]]]]
        self.by_name = defaultdict(list)
        self._by_tail: dict[str, dict[str, tuple[str, IndexedSource, Span]]] = {}
        for source in evidence.supporting:
            for name, paths in kind(source.content.view(known_paths)).items():
                self.by_name[name].append((source, paths))

    def named(self, name: str) -> list[str]:
        """Some of the paths with a last segment."""
        paths = {path for path, _, _ in self._tails(name).values()}
        return sorted(paths)[:_COMPARED_PER_NAME]

    def find(self, tail: str) -> tuple[str, Evidence] | None:
        """A path that ends with `tail`, and where it stands."""
        if found := self._tails(name_of(tail)).get(tail):
            path, source, span = found
            return path, source.quote(*span)
        return None

    def holds(self, path: str) -> bool:
        """Whether exactly this path is there."""
        return self._tails(name_of(path)).get(path, ("",))[0] == path

    def _tails(self, name: str) -> dict[str, tuple[str, IndexedSource, Span]]:
        if name not in self._by_tail:
            tails = self._by_tail[name] = {}
            for source, paths in self.by_name.get(name, ()):
                for path, span in paths.items():
                    for tail in tails_of(path):
                        if tail not in tails or (tail == path and tails[tail][0] != path):
                            tails[tail] = path, source, span
        return self._by_tail[name]


def tails_of(path: str) -> Iterator[str]:
    """The path, then the path without its first segment, and so on."""
    while path:
        yield path
        path = path.partition("/")[2]


class PathIndex:
    """The paths in all of the evidence. Use the class as a view."""

    def __init__(self, evidence: EvidenceIndex) -> None:
        self.present = PathTable(evidence, lambda known: known.present)
        self.modules = PathTable(evidence, lambda known: known.modules)
        self.stems = PathTable(evidence, lambda known: known.stems)
        self.absent = PathTable(evidence, lambda known: known.absent)
        self.folders = PathTable(evidence, lambda known: known.folders)
        self.listed = PathTable(evidence, lambda known: known.listed)

    @lazy
    def _similar(self) -> SimilarNames:
        return SimilarNames(self.present.by_name)

    def nearest(self, path: str) -> tuple[str, ...]:
        """Paths like a given one, those with the same name first."""
        name, named = name_of(path), self.present.named
        alike = (n for n in self._similar.around(name) if is_file_name(n) == is_file_name(name))
        others = [at for near in nearest(name, alike, limit=5, cutoff=40) for at in named(near)]
        distinct: list[str] = []
        for other in nearest(path, named(name), cutoff=0) + nearest(path, others, cutoff=40):
            if other != path and not any(same_file(other, chosen) for chosen in distinct):
                distinct.append(other)
        return tuple(distinct[:3])


@per_answer
def find_path(context: Context, path: str) -> Resolution:
    """`resolve_path` for a path in the answer."""
    suggest = within_budget(context, "suggest a path")
    return resolve_path(path, context.evidence, context.workspace, suggest=suggest)


def has_path(context: Context, tail: str) -> bool:
    """Whether the evidence shows such a folder, or the workspace has something by that name."""
    in_workspace = context.workspace and context.workspace.find(tail)
    return bool(in_workspace or context.evidence.view(PathIndex).folders.find(tail))


def resolve_path(
    path: str, evidence: EvidenceIndex, workspace: Workspace | None = None, *, suggest: bool = True
) -> Resolution:
    """Look up a file or folder, however it is spelled. It may be cut short at the front."""
    path = normalise(path)
    index = evidence.view(PathIndex)
    tail = _without_anchor(path)
    seen = index.present.find(path) or index.present.find(tail)
    if not seen and not is_file_name(path):
        seen = index.stems.find(tail)
    real = _on_disk(path, workspace) if workspace and not seen else []
    if not seen and real:
        seen = next(filter(None, map(index.present.find, real)), None)
    if seen:
        return Resolution(Presence.SEEN, *seen)
    denial = index.absent.find(path) if index.absent.holds(path) else None
    imported = None if denial or (workspace and not real) else _imported(tail, index)
    if imported:
        return Resolution(Presence.SEEN, real[0] if real else path, imported)
    if real:
        return Resolution(Presence.EXISTS, real[0])
    if not denial and (likely := _likely(path, index, workspace)):
        return likely
    suggestions = (workspace or index).nearest(path) if suggest else ()
    return Resolution(Presence.MISSING, None, denial and denial[1], suggestions)


def _on_disk(path: str, workspace: Workspace) -> list[str]:
    tail = _without_anchor(path)
    extensions = () if is_file_name(path) else sorted(file_words("module_extensions"))
    spellings = dict.fromkeys([path, tail, *(f"{tail}.{extension}" for extension in extensions)])
    return next(filter(None, map(workspace.find, spellings)), [])


def _without_anchor(path: str) -> str:
    """A path without what says where it starts from: "/", "../", "~/" or a bundler's "@/"."""
    while path.startswith(("/", "../", "~/", "@/")):
        path = path.partition("/")[2]
    return path


def _imported(path: str, index: PathIndex) -> Evidence | None:
    """Where the evidence names a file as a module: `a.b`, `from a import b` or `./b`."""
    if is_file_name(path) and not is_source_file(path):
        return None
    is_package = name_of(without_extension(path)) in file_words("package_files")
    module = folder_of(path) if is_package else without_extension(path)
    for tail in tails_of(module):
        as_path = None if is_package or module == path else index.present.find(tail)
        found = as_path or index.modules.find(tail)
        # A bare name would match any attribute, so it has to be a whole import.
        if found and ("/" in tail or (tail == module and (as_path or index.modules.holds(tail)))):
            return found[1]
        if tail.partition("/")[0] not in file_words("layout_folders"):
            break
    return None


def _likely(path: str, index: PathIndex, workspace: Workspace | None) -> Resolution | None:
    """A path that may be real, seen from another root or put together from real parts."""
    if workspace:
        if not is_rooted(path) or path.startswith(f"{workspace.root.as_posix()}/"):
            head, _, rest = path.partition("/")
            named_root = head in (workspace.root.name, "..") and workspace.exists(rest)
            return Resolution(Presence.EXISTS, rest) if named_root else None
        return _from_another_root(path, workspace)
    for tail in islice(tails_of(path), 1, None):
        head = path[: -len(tail) - 1]
        if index.present.holds(tail) and "/" in tail:
            if is_rooted(path) and index.folders.find(head):
                return Resolution(Presence.SEEN, *index.present.find(tail) or ())
            if is_rooted(path) or index.folders.find(head):
                return Resolution(Presence.UNKNOWN, suggestions=(tail,))
    return None


def _from_another_root(path: str, workspace: Workspace) -> Resolution | None:
    """An absolute path is the project mounted elsewhere, or lies where we must not look."""
    tails = [tail for tail in tails_of(_without_anchor(path)) if "/" in tail]
    for tail in tails:
        if workspace.exists(tail):
            return Resolution(Presence.EXISTS, tail)
    inside = any(workspace.exists(folder_of(tail)) for tail in tails)
    system = path.lstrip("/").partition("/")[0] in ("etc", "usr", "var", "~")
    return None if inside and not system else Resolution(Presence.UNKNOWN)
