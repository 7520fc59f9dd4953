"""All that an agent did in one turn, across its sources."""

from __future__ import annotations

from typing import NamedTuple

from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.tools.actions import Action, ActionKind, actions_of
from grounding_core.evidence.tools.file_names import is_source_file
from grounding_core.model import Evidence

_QUOTED_OUTPUT = 2_000


class Recorded(NamedTuple):
    """An action, and the source that records it."""

    source: IndexedSource
    action: Action

    def quote(self) -> Evidence:
        """The output, or the end of a long one; the whole record when there was none."""
        start, end = self.action.output
        return self.source.quote(max(start if end > start else 0, end - _QUOTED_OUTPUT), end)


def recorded_actions(evidence: EvidenceIndex) -> list[Recorded]:
    """Every action in the evidence, in order. Use it as a view."""
    return [
        Recorded(source, action)
        for source in evidence.documents
        for action in source.content.view(actions_of)
    ]


def is_exploring(evidence: EvidenceIndex) -> bool:
    """Whether an agent is moving about a project, of which it has seen a part. Use as a view."""
    kinds = (ActionKind.RUN, ActionKind.READ, ActionKind.LIST, ActionKind.EDIT)
    return any(
        action.kind in kinds or (action.kind is ActionKind.SEARCH and action.path is not None)
        for _, action in evidence.view(recorded_actions)
    )


def is_about_code(evidence: EvidenceIndex) -> bool:
    """Whether the evidence is a project's source files or an agent's work on them. A view."""
    paths = (source.content.path or "" for source in evidence.documents)
    return any(map(is_source_file, paths)) or evidence.view(is_exploring)
