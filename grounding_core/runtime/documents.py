"""A framework's document as a source."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from grounding_core.model import Source

_PATH_KEYS = ("file_path", "source", "file_name")


def document_source(text: str, metadata: Mapping[str, Any], /, **fields: Any) -> Source:
    """A source with the file and line that a document's metadata names. `fields` override."""
    named = (str(at) for key in _PATH_KEYS if isinstance(at := metadata.get(key), str | PurePath))
    line = metadata.get("start_line")
    found: dict[str, Any] = {
        "metadata": metadata,
        "path": next((at for at in named if at and "://" not in at), None),
        "start_line": line if isinstance(line, int) else None,
    }
    return Source(text=text, **found | fields)
