"""A `Checker`'s settings as a file, `grounding.toml`."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from grounding_core.text.messages import nearest

if TYPE_CHECKING:
    from tomlkit import TOMLDocument

SETTINGS_FILE = "grounding.toml"


class _Settings(BaseModel):
    """The keys of the file: those of `Checker` that are data, with patterns apart from texts."""

    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)

    only: list[str] | None = None
    disable: list[str] | None = None
    allow: list[str] | None = None
    allow_patterns: list[re.Pattern[str]] | None = None
    known_commands: list[str] | None = None
    threshold: float | None = Field(None, ge=0, le=1)
    citation_policy: bool | None = None
    block_on: list[str] | None = None
    max_answer_chars: int | None = Field(None, gt=0)
    max_evidence_chars: int | None = Field(None, gt=0)
    max_claims: int | None = Field(None, gt=0)


def read_settings(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The keyword arguments for `Checker` that a file holds."""
    file = Path(path)
    if not file.is_file():
        raise FileNotFoundError(f"{file} does not exist; `grounding tune` writes such a file")
    settings = _validated(_document(file), file)
    if patterns := settings.pop("allow_patterns", None):
        settings["allow"] = [*settings.get("allow", ()), *patterns]
    return settings


def write_settings(path: str | os.PathLike[str], settings: Mapping[str, Any]) -> None:
    """Set some keys in a file. Its other keys and its comments stay."""
    import tomlkit

    file = Path(path)
    document = _document(file) if file.exists() else tomlkit.document()
    document.update(settings)
    _validated(document, file)
    draft = file.with_name(f".{file.name}.tmp")
    draft.write_text(document.as_string(), encoding="utf-8")
    draft.replace(file)


def _document(file: Path) -> TOMLDocument:
    import tomlkit  # slow to import, and most programs have no such file

    try:
        return tomlkit.parse(file.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"{file} is not UTF-8, which TOML must be; save it as UTF-8") from None
    except tomlkit.exceptions.TOMLKitError as error:
        raise ValueError(f"{file} is not valid TOML: {error}") from None


def _validated(document: TOMLDocument, file: Path) -> dict[str, Any]:
    try:
        return _Settings.model_validate(document.unwrap()).model_dump(exclude_none=True)
    except ValidationError as error:
        first = error.errors()[0]
        key, known = str(first["loc"][0]), list(_Settings.model_fields)
        if key in known:
            raise ValueError(f"{file}: {key} is {first['input']!r}. {first['msg']}") from None
        options = ", ".join(nearest(key, known, cutoff=60) or known)
        raise ValueError(f"{file}: there is no setting {key!r}; try: {options}") from None
