"""Reads documents, and folders of them, as sources: text, PDF, Word and HTML."""

from __future__ import annotations

import io
import logging
import os
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from grounding_audit.files import InputError, NotTextError, decode, read_bytes
from grounding_audit.markup import in_declared_encoding, page_text, word_text
from grounding_core import Source
from grounding_core.extras import needs_extra

logger = logging.getLogger("grounding")

_GENERATED_FOLDERS = frozenset({"__pycache__", "node_modules"})
_WEB_PAGES = (".html", ".htm", ".xhtml")
_ESCAPED_FORMATS = (".mht", ".mhtml", ".rtf")
# Files that may well hold what an answer says, unlike a logo or a compiled module.
_DOCUMENTS = (".doc", ".docx", ".epub", ".odt", ".pdf", ".ppt", ".pptx", ".txt", ".xls", ".xlsx")

_PageReader = Callable[[bytes], list[str | None]]


@dataclass
class Documents:
    """The files under some paths.

    Attributes:
        unread: For each file in a folder that gave no text, why. Its source has only its name.
    """

    sources: list[Source] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)


def read_documents(paths: Iterable[Path], encoding: str | None = None) -> Documents:
    """Read files, and folders in name order without their hidden and generated entries."""
    documents = Documents()
    seen: set[Path] = set()
    for path in paths:
        for file in _files_in(path) if path.is_dir() else [path]:
            if file.resolve() in seen:
                continue
            seen.add(file.resolve())
            try:
                source = read_document(file, encoding)
            except NotTextError as error:
                if file == path:
                    raise
                documents.unread.append(str(error))
                source = _named(file, "", readable=file.suffix.lower() not in _DOCUMENTS)
            documents.sources.append(source)
    return documents


def read_document(file: Path, encoding: str | None = None) -> Source:
    """One file. It is not `readable` if some of its pages are only pictures."""
    data, suffix = read_bytes(file), file.suffix.lower()
    if read_pages := _pdf_pages if data.startswith(b"%PDF-") else _PAGE_READERS.get(suffix):
        return _from_pages(file, data, read_pages)
    if suffix in _WEB_PAGES and not encoding:
        data = in_declared_encoding(data)
    text = decode(data, str(file), encoding)
    if suffix in _ESCAPED_FORMATS:
        logger.warning("%s is read with its markup; save it as docx, HTML or text", file)
    if suffix in _WEB_PAGES:
        try:
            return _named(file, page_text(text))
        except (ImportError, RecursionError) as error:
            logger.warning("%s is read with its markup: %s", file, error)
    return _named(file, text).model_copy(update={"start_line": 1, "whole_file": True})


def _named(file: Path, text: str, *, readable: bool = True) -> Source:
    return Source(text=text, id=file.as_posix(), path=file.as_posix(), readable=readable)


def _from_pages(file: Path, data: bytes, read_pages: _PageReader) -> Source:
    try:
        pages = read_pages(data)
    except ImportError as error:
        raise NotTextError(f"{file} was not read: {error}") from error
    except Exception as error:  # these libraries raise all kinds on a damaged or locked file
        raise NotTextError(
            f"{file} cannot be opened ({error}); extract its text and pass that"
        ) from error
    text = unicodedata.normalize("NFC", "\n\n".join(filter(None, pages)))
    if not text.strip():
        raise NotTextError(f"{file} holds no text; if it is a scan, run OCR on it first")
    if None in pages:
        logger.warning("%s, page %d is only a picture, and is unread", file, pages.index(None) + 1)
    return _named(file, text, readable=None not in pages)


def _pdf_pages(data: bytes) -> list[str | None]:
    with needs_extra("documents"):
        from pypdf import PdfReader

    pdf = PdfReader(io.BytesIO(data))
    if pdf.is_encrypted and not pdf.decrypt(""):
        raise ValueError("it needs a password")
    pages = [
        page.extract_text().strip() or (None if len(page.images) else "") for page in pdf.pages
    ]
    filled = (pdf.get_form_text_fields() or {}).items()  # these are in no page's text
    return [*pages, "\n".join(f"{name}: {value}" for name, value in filled if value)]


def _word_pages(data: bytes) -> list[str | None]:
    return [word_text(data)]


_PAGE_READERS: dict[str, _PageReader] = {
    ".pdf": _pdf_pages,
    ".docx": _word_pages,
    ".docm": _word_pages,
}


def _files_in(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"cannot list {error.filename}: {error.strerror}") from error

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(n for n in folders if n[0] != "." and n not in _GENERATED_FOLDERS)
        # Word keeps a lock file, "~$name.docx", beside an open document.
        files = (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$")))
        yield from (file for file in files if file.is_file())
