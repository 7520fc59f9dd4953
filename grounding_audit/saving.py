"""Writes files so that a kill leaves either the old content or the new."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path


def replace_file(file: Path, text: str) -> None:
    """Write a file whole or not at all."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.tmp")
    draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")
    draft.replace(file)


def fingerprint(*values: object) -> str:
    """A digest of JSON values, the same in every process."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]
