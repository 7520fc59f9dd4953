"""What a file imports, and which packages a project's manifests list."""

from __future__ import annotations

import re

from grounding_core.checks.code.dashed_names import PhraseIndex
from grounding_core.checks.code.imports.statements import Import
from grounding_core.checks.code.lines.resolve import FileView, view_file
from grounding_core.checks.code.paths.resolve import Presence
from grounding_core.checks.code.symbols.resolve import quote_line, resolve_symbol
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.file_names import (
    file_words,
    is_file_name,
    name_of,
    without_extension,
)
from grounding_core.evidence.workspace.definitions import IDENTIFIER
from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.model import Evidence
from grounding_core.text.views import lazy

_SEPARATORS = re.compile(r"[-_.]")


def import_in(file: FileView, name: str, module: str | None = None) -> Evidence | None:
    """The statement by which a file imports a name, a module or a file."""
    for shown, statement in file.imports:
        if _covers(statement, name) and (module is None or _covers(statement, module)):
            return quote_line(shown.origin, shown.text, statement.start)
    return None


def _covers(statement: Import, name: str) -> bool:
    """Imports are often relative, so a module's last part is all that must match."""
    bare = without_extension(name) if is_file_name(name) else name
    parts = [part for part in IDENTIFIER.findall(bare) if part not in file_words("package_files")]
    if "-" in name_of(bare):
        return name_of(bare) in statement.module
    return bool(parts) and parts[-1] in statement.names


class Manifests:
    """The manifests in the evidence and the workspace: pyproject.toml, package.json and so on."""

    def __init__(self, evidence: EvidenceIndex, workspace: Workspace | None) -> None:
        self._evidence = evidence
        self._workspace = workspace

    def files(self, path: str = "") -> list[FileView]:
        """The manifest at a path, or all of them."""
        if not path:
            return self._all
        file = view_file(path, self._evidence, self._workspace)
        return [file] if file.texts else []

    def entry(self, package: str, files: list[FileView]) -> Evidence | None:
        """The line that lists a package, whatever its letter case and separators."""
        spelled = "[-_.]".join(map(re.escape, _SEPARATORS.split(package)))
        entry = re.compile(rf"(?<![\w-]){spelled}(?![\w-])", re.IGNORECASE)
        for shown in (shown for file in files for shown in file.shown_texts):
            if found := entry.search(shown.text, *shown.span):
                return quote_line(shown.origin, shown.text, found.start())
        return None

    def is_named_elsewhere(self, package: str) -> bool:
        """Whether anything else knows the name: a package may be imported under another."""
        if self._evidence.view(PhraseIndex).find(package):
            return True
        spellings = {package.replace("-", "_"), package.replace("-", "_").lower()}
        return any(
            resolve_symbol(name, self._evidence, self._workspace, suggest=False).presence
            is not Presence.MISSING
            for name in spellings
        )

    @lazy
    def _all(self) -> list[FileView]:
        return [file for name in sorted(file_words("manifests")) for file in self.files(name)]
