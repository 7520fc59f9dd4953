"""Finds names with dots or hyphens in them, such as `--dry-run` and `server.max-age`."""

from __future__ import annotations

import re

from grounding_core.checks.code.paths.known import without_search_terms
from grounding_core.checks.code.symbols.resolve import quote_line
from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.workspace.definitions import IDENTIFIER
from grounding_core.evidence.workspace.file_tree import SimilarNames
from grounding_core.evidence.workspace.name_index import MOST_HOLDERS
from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.model import Evidence
from grounding_core.text.messages import nearest
from grounding_core.text.views import lazy

_PHRASE = re.compile(
    r"(?<![\w./<-])(?:(?:--(?:\[no-\])?|[-/])[A-Za-z]\w*+(?:[:-]\w++)*+(?!/|\.\w)"
    r"|[@A-Za-z_]\w*+(?:[./-]\w++)++)",
    re.ASCII,
)


def _phrases_of(content: Content) -> dict[str, int]:
    found = _PHRASE.finditer(content.view(without_search_terms))
    phrases = {phrase[0]: phrase.start() for phrase in found}
    for phrase in [phrase for phrase in phrases if "[" in phrase]:
        for prefix in ("no-", ""):
            phrases[phrase.replace("[no-]", prefix)] = phrases[phrase]
    return phrases


class PhraseIndex:
    """The options, slash commands and joined names in the evidence. Use the class as a view."""

    def __init__(self, evidence: EvidenceIndex) -> None:
        self._holder: dict[str, IndexedSource] = {}
        for source in reversed(evidence.supporting):
            self._holder |= dict.fromkeys(source.content.view(_phrases_of), source)

    def find(self, phrase: str) -> Evidence | None:
        """A line that holds a phrase."""
        source = self._holder.get(phrase)
        if source is None:
            return None
        return quote_line(source, source.content.text, source.content.view(_phrases_of)[phrase])

    def nearest(self, phrase: str) -> tuple[str, ...]:
        """The phrases most like a given one, and that start as it does."""
        opening = phrase[: len(phrase) - len(phrase.lstrip("-/"))]
        alike = (other for other in self._similar.around(phrase) if other.startswith(opening))
        return nearest(phrase, alike, cutoff=0 if opening else 50)

    @lazy
    def has_options(self) -> bool:
        """Whether the evidence shows any long option."""
        return any(phrase.startswith("--") for phrase in self._holder)

    @lazy
    def has_slash_commands(self) -> bool:
        """Whether the evidence shows anything spelled like a slash command."""
        return any(phrase.startswith("/") for phrase in self._holder)

    @lazy
    def _similar(self) -> SimilarNames:
        return SimilarNames(self._holder)


def may_hold(workspace: Workspace, phrase: str) -> bool:
    """Whether a workspace holds a phrase, or so many files with its words that it may."""
    for word in sorted(IDENTIFIER.findall(phrase), key=len, reverse=True)[:4]:
        texts = [text for _, text in workspace.files_with(word)]
        if any(phrase in text for text in texts):
            return True
        if len(texts) < MOST_HOLDERS:
            return False
    return True
