"""Reads text files as people save them, and folders of documents."""

from __future__ import annotations

import codecs
import os
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from grounding_core import Source

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_BINARY_SIGNATURES = (b"%PDF-", b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"\x1f\x8b")
_GENERATED_FOLDERS = frozenset({"__pycache__", "node_modules"})
SNIFFED_BYTES = 4096


class InputError(ValueError):
    """What the user gave cannot be read. The message names the cause and the fix."""


class NotTextError(InputError):
    """A file is binary."""


def detect_encoding(head: bytes, name: str) -> str:
    """The encoding of a file that starts with these bytes."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return encoding
    sample = head[:SNIFFED_BYTES]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) * 4 > len(sample) > min(even, odd) * 20:
        return "utf-16-be" if even > odd else "utf-16-le"
    if head.startswith(_BINARY_SIGNATURES) or (even + odd) * 100 > len(sample):
        raise NotTextError(f"{name} is not a text file; extract its text and pass that")
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8"


def decode(data: bytes, name: str) -> str:
    """The text of a file's bytes, with `\\n` for line ends."""
    encoding = detect_encoding(data, name)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise NotTextError(
            f"{name} is not valid {encoding} at byte {error.start}; save it as UTF-8"
        ) from error
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def read_text(file: Path) -> str:
    """The text of a file."""
    try:
        return decode(file.read_bytes(), str(file))
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}; check the path") from error


@dataclass
class Documents:
    """The text files under some paths, and the files in folders that are not text."""

    sources: list[Source] = field(default_factory=list)
    not_text: list[Path] = field(default_factory=list)


def read_documents(paths: Iterable[Path]) -> Documents:
    """Read files, and folders in name order without their hidden and generated entries."""
    documents = Documents()
    seen: set[Path] = set()
    for path in paths:
        for file in _files_in(path) if path.is_dir() else [path]:
            if file.resolve() in seen:
                continue
            seen.add(file.resolve())
            try:
                documents.sources.append(_as_source(file))
            except NotTextError:
                if file == path:
                    raise
                documents.not_text.append(file)
    return documents


def _as_source(file: Path) -> Source:
    name = file.as_posix()
    return Source(text=read_text(file), id=name, path=name, start_line=1, whole_file=True)


def _files_in(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"cannot list {error.filename}: {error.strerror}") from error

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(n for n in folders if n[0] != "." and n not in _GENERATED_FOLDERS)
        files = (Path(parent, name) for name in sorted(names) if name[0] != ".")
        yield from (file for file in files if file.is_file())
