"""Turns the bytes of users' files into text."""

from __future__ import annotations

import codecs
import io
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_SAMPLE_BYTES = 1 << 16
# A log may be ASCII for a gigabyte, or be appended to by several programs, so each byte that is
# not UTF-8 is read as Windows wrote it.
_AS_WINDOWS = "grounding-cp1252"


class InputError(ValueError):
    """What the user gave cannot be read. The message names the cause and the fix."""


class NotTextError(InputError):
    """A file holds no text that can be read."""


class BadRow(ValueError):
    """One row of a log cannot be read. The others can."""


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_AS_WINDOWS, _as_windows_text)


@contextmanager
def text_stream(data: BinaryIO, name: str, encoding: str | None) -> Iterator[io.TextIOWrapper]:
    """Bytes as text, with `\\n` for line ends."""
    errors = "strict" if encoding else _AS_WINDOWS
    encoding = encoding or _detected(data, name)
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        text = io.TextIOWrapper(data, codec, errors)
    except LookupError:
        raise InputError(f"there is no encoding {encoding!r}; try utf-8 or cp1251") from None
    try:
        with text:
            yield text
    except UnicodeError:
        raise InputError(f"{name} is not valid {encoding}; pass its --encoding") from None


def _detected(data: BinaryIO, name: str) -> str:
    import chardet

    sample = data.read(_SAMPLE_BYTES)
    data.seek(0)
    found = chardet.detect(sample, include_encodings=_UNICODE, no_match_encoding="utf-8")
    if not found["encoding"] and b"\0" in sample:
        raise NotTextError(f"{name} is not a text file; extract its text and pass that")
    return found["encoding"] or "utf-8"


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """The text of a file's bytes."""
    with text_stream(io.BytesIO(data), name, encoding) as text:
        return unicodedata.normalize("NFC", text.read())


def read_bytes(file: Path) -> bytes:
    """The content of a file."""
    try:
        return file.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}; check the path") from error


def read_text(file: Path, encoding: str | None = None) -> str:
    """The text of a text file."""
    return decode(read_bytes(file), str(file), encoding)
