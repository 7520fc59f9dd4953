"""Which documents a citation's number or name stands for."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.text.citations import citation_words, mentioned_numbers
from grounding_core.text.words import WORD, fold

_NAMING_KEYS = ("title", "name", "source", "url", "id", "doc_id", "file_name", "filename")
_NUMBERED_ID = re.compile(r"(?P<label>[^\W\d_]*)[ _#:-]{0,2}(?P<number>\d{1,4})")
_FOLDER_OR_EXTENSION = re.compile(r"^.*/|\.[a-z]{2,4}$")
_PAGE_MARK = re.compile(r"(?:^|[\[(-] ?)page:? (\d{1,5})\b", re.MULTILINE)
_DIGITS = re.compile(r"\d+")
_LONGEST_NAME = 300


class Naming:
    """The documents by the labels and names that an answer may cite them under.

    Use `evidence.view(Naming)`.

    Attributes:
        by_number: The documents that each number means.
        names: Each id, title and file name, as written.
    """

    def __init__(self, evidence: EvidenceIndex) -> None:
        self._evidence = evidence
        self.by_number = _numbered(evidence.documents)
        self.names: list[str] = []
        self._by_name: defaultdict[str, list[IndexedSource]] = defaultdict(list)
        for document in evidence.documents:
            for name in _names(document):
                self.names.append(name)
                base = fold(name).rpartition("/")[2]
                for form in {_key(name), _key(base), _key(_FOLDER_OR_EXTENSION.sub("", base))}:
                    self._by_name[form].append(document)
        self._shapes = {_shape(name) for name in self.names if _DIGITS.search(name)}

    def named(self, name: str) -> list[IndexedSource]:
        """The documents with this id, title or file name, however it is punctuated."""
        return self._by_name.get(key, []) if (key := _key(name)) else []

    def looks_like_a_name(self, text: str) -> bool:
        """Whether a text differs from some document's name only in its digits."""
        return _shape(text) in self._shapes

    def is_used_within(self, number: int) -> bool:
        """Whether a source's own text has the number as a footnote or as a part's label."""
        return number in self._evidence.view(_inner_numbers)


def pages_of(content: Content) -> set[int]:
    """The pages that a document says it holds. Loaders count the metadata's from 0 or from 1."""
    given = (str(content.source.metadata.get(key)) for key in ("page", "page_label", "page_number"))
    pages = {int(page) + step for page in given if page.isdecimal() for step in (0, 1)}
    return pages.union(map(int, _PAGE_MARK.findall(content.folded)))


def _numbered(documents: list[IndexedSource]) -> dict[int, list[IndexedSource]]:
    """By the labels that the model saw, else by ids such as "doc 3", else from 1."""
    numbers = [_number(document.label) for document in documents]
    if not any(number is not None for number in numbers):
        numbers = [_number(document.id) for document in documents]
        # An id that merely counts the sources also counts the prompt and earlier answers.
        by_default = all(d.id == str((d.position or 0) + 1) for d in documents)
        if by_default or None in numbers:
            numbers = list(range(1, len(documents) + 1))
    found: defaultdict[int, list[IndexedSource]] = defaultdict(list)
    for number, document in zip(numbers, documents, strict=True):
        if number is not None:
            found[number].append(document)
    return dict(found)


def _number(label: str | None) -> int | None:
    match = _NUMBERED_ID.fullmatch(fold(label or "").strip("[]"))
    if match and (not match["label"] or match["label"] in citation_words("labels")):
        return int(match["number"])
    return None


def _names(document: IndexedSource) -> Iterator[str]:
    content = document.content
    given = (
        document.label,
        document.id,
        content.path,
        *map(content.source.metadata.get, _NAMING_KEYS),
    )
    for name in given:
        if isinstance(name, str) and not name.isdigit() and 0 < len(name) <= _LONGEST_NAME:
            yield name


def _key(name: str) -> str:
    return "".join(WORD.findall(fold(name)))


def _shape(name: str) -> str:
    return _DIGITS.sub("0", fold(name))


def _inner_numbers(evidence: EvidenceIndex) -> frozenset[int]:
    return frozenset().union(*(source.content.view(_numbers_in) for source in evidence.supporting))


def _numbers_in(content: Content) -> frozenset[int]:
    return mentioned_numbers(content.folded)
