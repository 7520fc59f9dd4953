"""Web pages and Word files as Markdown, which keeps their tables, lists and links."""

from __future__ import annotations

import codecs
import io
import re
import zipfile
from contextlib import suppress
from copy import copy
from html import escape
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from grounding_core.extras import needs_extra

if TYPE_CHECKING:
    from bs4 import Tag

_CHARSET = re.compile(
    rb"""<(?:meta[^>]{1,200}charset|\?xml[^>]{1,50}encoding)=["']?([\w-]+)""", re.I
)
_HEAD_BYTES = 4096
_RAISED = str.maketrans("0123456789-−+", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁺")
_EXPONENT = re.compile(r"[-−+]?\d+")
_MARGIN = re.compile(r"word/(?:header|footer)\d*\.xml")
_FIELD_TAG = re.compile(rb"</?w:fldSimple\b[^>]*>")
_EQUATION = re.compile(rb"<m:(oMathPara|oMath)\b[^>]*(?<!/)>.*?</m:\1>", re.DOTALL)
_EQUATION_TEXT = re.compile(rb"<m:t\b[^>]*>([^<]*)")


def in_declared_encoding(page: bytes) -> bytes:
    """A page as UTF-8. One that was saved again as UTF-8 may still declare its old encoding."""
    with suppress(UnicodeError):
        page.decode()
        return page
    with suppress(LookupError, UnicodeError):
        if declared := _CHARSET.search(page, 0, _HEAD_BYTES):
            name = codecs.lookup(declared[1].decode()).name
            # Browsers read the first two as Windows-1252, which is the default here as well.
            if not name.startswith("utf") and name not in ("ascii", "iso8859-1"):
                return page.decode(name, "replace").encode()
    return page


def page_text(html: str) -> str:
    """A page without its scripts and styles."""
    with needs_extra("documents"):
        import lxml  # noqa: F401
        from bs4 import BeautifulSoup
        from markdownify import MarkdownConverter

    # Only lxml knows the end tags that HTML lets a page leave out, such as </td>.
    page = BeautifulSoup(html, "lxml")
    for unseen in page.select("template"):
        unseen.extract()
    for picture in page.select('img[src^="data:"]'):
        picture.replace_with(str(picture.get("alt", "")))
    for raised in page.select("sup"):  # or $40 with footnote 2 would be $402
        if _EXPONENT.fullmatch(text := raised.get_text().strip()):
            raised.replace_with(text.translate(_RAISED))
    for apart in page.select("option, button, label"):
        apart.insert_before(" ")
        apart.insert_after(" ")
    for table in page.select("table:has([rowspan])"):
        _repeat_merged_cells(table)
    return MarkdownConverter(
        strip=["b", "strong", "i", "em"],  # an editor may start these within a number
        heading_style="ATX",
        table_infer_header=True,
        escape_asterisks=False,
        escape_underscores=False,
    ).convert_soup(page)


def _repeat_merged_cells(table: Tag) -> None:
    """Markdown has no cell that spans rows, so the cells after one would change columns."""
    above: list[tuple[int, Tag]] = []
    for row in (row for row in table.select("tr") if row.find_parent("table") is table):
        own, column, below = list(row.find_all(["td", "th"], recursive=False)), 0, []
        while own or above:
            is_repeated = above and (not own or above[0][0] <= column)
            cell = above.pop(0)[1] if is_repeated else own.pop(0)
            row.append(cell)
            if (rows := _span(cell, "rowspan")) > 1:
                below.append((column, repeated := copy(cell)))
                repeated["rowspan"] = str(rows - 1)
            column += _span(cell, "colspan")
        above = below


def _span(cell: Tag, name: str) -> int:
    given = str(cell.get(name, ""))
    return int(given) if given.isdecimal() else 1


def word_text(data: bytes) -> str:
    """A Word file's body and notes, and then its headers and footers."""
    with needs_extra("documents"):
        import mammoth

    plain, margins = io.BytesIO(), []
    with zipfile.ZipFile(io.BytesIO(data)) as given, zipfile.ZipFile(plain, "w") as rewritten:
        for name in (name for name in given.namelist() if name.endswith((".xml", ".rels"))):
            part = _with_plain_runs(given.read(name))
            rewritten.writestr(name, part)
            if _MARGIN.fullmatch(name):
                margins += _paragraphs(part)
    body = mammoth.convert_to_html(plain, convert_image=lambda _: []).value
    return page_text(body + "".join(f"<p>{escape(text)}</p>" for text in dict.fromkeys(margins)))


def _with_plain_runs(part: bytes) -> bytes:
    """mammoth drops the text of fields, such as a mail merge's, and of equations."""

    def as_run(equation: re.Match[bytes]) -> bytes:
        return b"<w:r><w:t>%s</w:t></w:r>" % b" ".join(_EQUATION_TEXT.findall(equation[0]))

    return _EQUATION.sub(as_run, _FIELD_TAG.sub(b"", part))


def _paragraphs(part: bytes) -> list[str]:
    return [
        "".join(piece.text or " " for piece in paragraph.iterfind(".//{*}r/*") if _is_shown(piece))
        for paragraph in ElementTree.fromstring(part).iterfind(".//{*}p")
    ]


def _is_shown(piece: ElementTree.Element) -> bool:
    return piece.tag.endswith(("}t", "}tab", "}ptab", "}br"))
