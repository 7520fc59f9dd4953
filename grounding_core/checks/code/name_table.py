"""Names in the evidence, with the line that holds each and the names most like a missing one."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping

from grounding_core.checks.code.searches import without_search_terms
from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.workspace.definitions import IDENTIFIER
from grounding_core.evidence.workspace.file_tree import SimilarNames
from grounding_core.evidence.workspace.name_index import MOST_HOLDERS
from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.model import Evidence
from grounding_core.text.messages import nearest
from grounding_core.text.views import lazy

_QUOTED_CHARACTERS = 300
_DASHED_NAME = re.compile(
    r"(?<![\w./<-])(?:(?:--(?:\[no-\])?|[-/])[A-Za-z]\w*+(?:[:-]\w++)*+(?!/|\.\w)"
    r"|[@A-Za-z_]\w*+(?:[./-]\w++)++)",
    re.ASCII,
)


class NameTable:
    """The names that a reader finds in each source, with their offsets."""

    def __init__(self, evidence: EvidenceIndex, read: Callable[[Content], Mapping[str, int]]):
        self._read = read
        self.holders: dict[str, IndexedSource] = {}
        for source in reversed(evidence.supporting):
            self.holders |= dict.fromkeys(source.content.view(read), source)

    def __contains__(self, name: str) -> bool:
        return name in self.holders

    def find(self, name: str) -> Evidence | None:
        """A line that holds a name."""
        source = self.holders.get(name)
        if source is None:
            return None
        return quote_line(source, source.content.text, source.content.view(self._read)[name])

    def nearest(self, name: str, cutoff: float = 50) -> tuple[str, ...]:
        """The names most like a given one. For an option or a command, only others of those."""
        opening = name[: len(name) - len(name.lstrip("-/"))]
        alike = (other for other in self._similar.around(name) if other.startswith(opening))
        return nearest(name, alike, cutoff=0 if opening else cutoff)

    @lazy
    def openings(self) -> set[str]:
        """The first character of each name, and the first two."""
        return {name[:length] for name in self.holders for length in (1, 2)}

    @lazy
    def _similar(self) -> SimilarNames:
        return SimilarNames(self.holders)


def quote_line(origin: IndexedSource | str, text: str, offset: int) -> Evidence:
    """The line around an offset in a source, or in the workspace file at a path."""
    earliest = max(offset - _QUOTED_CHARACTERS // 2, 0)
    start = max(text.rfind("\n", earliest, offset) + 1, earliest)
    line = text[start : start + _QUOTED_CHARACTERS].partition("\n")[0]
    if isinstance(origin, str):
        return Evidence(source_id=origin, start=start, end=start + len(line), text=line)
    return origin.quote(start, start + len(line))


def dashed_names(evidence: EvidenceIndex) -> NameTable:
    """Names such as `--dry-run`, `/help` and `server.max-age`. Use it as a view."""
    return NameTable(evidence, _dashed_names_of)


def _dashed_names_of(content: Content) -> dict[str, int]:
    return {
        name[0].replace("[no-]", negation): name.start()
        for name in _DASHED_NAME.finditer(content.view(without_search_terms))
        for negation in ("no-", "")
    }


def may_hold(workspace: Workspace | None, phrase: str) -> bool:
    """Whether a workspace holds a phrase, or so many files with its words that it may."""
    for word in sorted(IDENTIFIER.findall(phrase), key=len, reverse=True)[:4]:
        texts = [text for _, text in workspace.files_with(word)] if workspace else []
        if any(phrase in text for text in texts):
            return True
        if len(texts) < MOST_HOLDERS:
            return False
    return workspace is not None
