"""Rules on one path, symbol or quote that a field holds."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

from grounding_core.checks.code.lookup import Presence, Resolution
from grounding_core.checks.code.paths.resolve import resolve_path
from grounding_core.checks.code.symbols.resolve import resolve_symbol
from grounding_core.checks.prose.quotes import quote_finder
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.path_arguments import fixed_part, is_in_workspace
from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.model import Claim, Status
from grounding_core.text.messages import excerpt, nearest, not_in_sources
from grounding_core.text.words import content_terms

CODES = {
    "reference_found": "A field's path, symbol or quote is in the evidence or the workspace.",
    "reference_created": "A plan's step, or an earlier one, creates the path.",
    "reference_unconfirmed": "A field's path may exist, but nothing shows that it does.",
    "reference_not_found": "A field's path, symbol or quote is in neither.",
    "reference_removed": "An earlier step of the plan removes the path.",
}


class Refers(StrEnum):
    """What a field's value must resolve to."""

    PATH = "path"
    NEW_PATH = "new_path"
    SYMBOL = "symbol"
    QUOTE = "quote"


class Resolver(NamedTuple):
    """The evidence and the workspace that fields are resolved against."""

    evidence: EvidenceIndex
    workspace: Workspace | None

    def rule_on(self, refers: Refers, value: str, start: int = 0) -> Claim:
        """The claim that a value exists. Real is enough: a field need not have been retrieved."""
        found = self._resolve(refers, value) if value.strip() else Resolution(Presence.MISSING)
        status, code = Status.SUPPORTED, "reference_found"
        message = f"{excerpt(value)} exists."
        if found.presence is Presence.MISSING:
            status, code = Status.FABRICATED, "reference_not_found"
            message = not_in_sources(value or '""', found.suggestions)
        if found.presence is Presence.UNKNOWN or (status.hard and not self.evidence.readable):
            status, code = Status.UNVERIFIED, "reference_unconfirmed"
            message = f"Nothing shows that {excerpt(value)} exists."
        return Claim(
            kind=refers.value,
            text=value,
            start=start,
            end=start + len(value),
            status=status,
            code=code,
            message=message,
            evidence=(found.evidence,) if found.evidence else (),
            suggestions=found.suggestions,
        )

    def _resolve(self, refers: Refers, value: str) -> Resolution:
        if refers is Refers.SYMBOL:
            return resolve_symbol(value, self.evidence, self.workspace)
        return self._quote(value) if refers is Refers.QUOTE else self._path(value)

    def _path(self, path: str) -> Resolution:
        # Code will open this path, so a workspace must have it as it is spelled.
        if self.workspace is not None:
            if is_in_workspace(path, self.workspace):
                return Resolution(Presence.EXISTS, path)
            return Resolution(Presence.MISSING, suggestions=self.workspace.nearest(path))
        if fixed_part(path) in (".", "./"):
            return Resolution(Presence.EXISTS, path)
        found = resolve_path(path, self.evidence)
        if found.presence is Presence.MISSING and fixed_part(path) != path:
            return resolve_path(fixed_part(path), self.evidence)
        return found

    def _quote(self, quote: str) -> Resolution:
        for source in self.evidence.documents:
            if span := source.content.view(quote_finder).find(quote):
                return Resolution(Presence.SEEN, quote, source.quote(*span))
        close = (passage.sentence.text for passage in self.evidence.closest(content_terms(quote)))
        return Resolution(Presence.MISSING, suggestions=nearest(quote, close, limit=1, cutoff=30))
