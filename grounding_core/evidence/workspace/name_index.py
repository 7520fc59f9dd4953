"""Which files of a workspace define or mention each identifier."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from grounding_core.evidence.tools.file_names import is_source_file
from grounding_core.evidence.workspace.definitions import IDENTIFIER, find_definitions
from grounding_core.evidence.workspace.file_tree import Pace, SimilarNames, Stamp, stamp_of

# A name that this many files hold is common, and more of them would only take memory.
MOST_HOLDERS = 12


class NameIndex:
    """Leads, not facts: a file may have lost a name since. Not thread-safe."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._stamps: dict[str, Stamp] = {}
        self._defining: dict[str, tuple[str, ...]] = {}
        self._mentioning: dict[str, tuple[str, ...]] = {}
        self._similar: SimilarNames | None = None
        self._pace = Pace()

    def holders(self, name: str) -> list[str]:
        """Files that held a name when they were last read, those that define it first."""
        return list(dict.fromkeys(self._defining.get(name, ()) + self._mentioning.get(name, ())))

    def names_like(self, name: str) -> list[str]:
        """Defined names among which the most similar are likely to be."""
        self._similar = self._similar or SimilarNames(self._defining)
        return self._similar.around(name)

    def refresh(
        self, files: Callable[[], Iterable[str]], read: Callable[[str], str | None]
    ) -> None:
        """Read the files that are new or have changed."""
        if not self._pace.start(len(self._stamps)):
            return
        for path in sorted(files()):
            stamp = stamp_of(f"{self._root}/{path}")
            if stamp is None or stamp != self._stamps.get(path):
                self._stamps[path] = stamp
                self._add(path, read(path) or "")
        self._pace.finish()

    def _add(self, path: str, text: str) -> None:
        _note(self._mentioning, set(IDENTIFIER.findall(text)), path)
        if is_source_file(path):
            found = find_definitions(text)
            names = {each.name for each in found if each.kind != "variable" or not each.indent}
            _note(self._defining, names, path)
            self._similar = None


def _note(holders: dict[str, tuple[str, ...]], names: Iterable[str], path: str) -> None:
    alone = (path,)
    for name in names:
        known = holders.setdefault(name, alone)
        if len(known) < MOST_HOLDERS and path not in known:
            holders[name] = known + alone
