"""Takes a prompt apart: the retrieved documents, text that is no evidence, and the rest."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from grounding_core.model import Source

_LABEL = re.compile(
    r"""^[ \t#*>-]{0,8}(?:
        \[(?P<bracketed>\d{1,4})\]
      | [\[<]?(?:source|doc|document|passage|context|chunk)
        (?:[ _]?(?:id|index))?[ \t#:="']{0,4}(?P<named>\d{1,4})\b
      | (?P<listed>\d{1,4})[.):]\s*\Z
    )""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# How far ahead of a document its label may stand, behind a title or a path.
_HEADER_CHARS = 300
# A shorter text may stand inside a line by chance.
_DISTINCTIVE_CHARS = 20


class Layout(NamedTuple):
    """Retrieved documents as a prompt showed them.

    Attributes:
        documents: In the prompt's order and with its labels, where those can be told.
        rest: Each text of the prompt without the documents.
    """

    documents: list[Source]
    rest: list[str]
    numbering_known: bool


class _Place(NamedTuple):
    part: int
    start: int
    end: int
    document: int


def spellings(text: str) -> Iterator[str]:
    """A text as it is, and as it looks inside a Python repr or a JSON string."""
    yield text
    escaped = (repr(text), json.dumps(text), json.dumps(text, ensure_ascii=False))
    yield from dict.fromkeys(form[1:-1] for form in escaped if form[1:-1] != text)


def cut_once(texts: list[str], unwanted: str) -> bool:
    """Remove from the texts the last place where another was pasted; say if there was one."""
    if not (unwanted := unwanted.strip()):
        return False
    for part in reversed(range(len(texts))):
        text = texts[part]
        start = text.rfind(unwanted)
        while start >= 0:
            end = start + len(unwanted)
            if end - start >= _DISTINCTIVE_CHARS or _ends_line(text, start, end):
                texts[part] = text[:start] + text[end:]
                return True
            start = text.rfind(unwanted, 0, start)
    return False


def _ends_line(text: str, start: int, end: int) -> bool:
    following = text[end : end + 8].lstrip(" \t\"'`")[:1]
    return not text[start - 1 : start].isalnum() and following in ("", "\r", "\n", "<")


def find_documents(documents: Sequence[Source], texts: Sequence[str]) -> Layout:
    """Find the documents in the texts of a prompt. One that is not found is still kept."""
    places = _without_overlaps(_places(documents, texts))
    pieces: list[list[str]] = [[] for _ in texts]
    read_to = [0] * len(texts)
    headers = []
    for place in places:
        gap = texts[place.part][read_to[place.part] : place.start]
        pieces[place.part].append(gap)
        read_to[place.part] = place.end
        headers.append(gap[-_HEADER_CHARS:])
    rest = ["\n".join([*pieces[n], text[read_to[n] :]]) for n, text in enumerate(texts)]
    if len(places) < len(documents):
        return Layout(list(documents), rest, numbering_known=_all_labelled(documents))
    shown = [documents[place.document] for place in places]
    labels = [_label(header) for header in headers]
    if None not in labels and len(set(labels)) == len(labels):
        shown = [
            document.model_copy(update={"label": document.label or label})
            for document, label in zip(shown, labels, strict=True)
        ]
    # A digit between two documents may be a label in a form that we do not know.
    plain = not any(character.isdigit() for header in headers[1:] for character in header)
    return Layout(shown, rest, numbering_known=plain or _all_labelled(shown))


def _all_labelled(documents: Sequence[Source]) -> bool:
    return all(document.label for document in documents)


def _places(documents: Sequence[Source], texts: Sequence[str]) -> Iterable[_Place]:
    resume = [0] * len(texts)
    for number, document in enumerate(documents):
        if not (wanted := document.text.strip()):
            continue
        parts = range(len(texts) - 1, -1, -1)
        for form, part in ((form, part) for form in spellings(wanted) for part in parts):
            # Documents nearly always come in order, so one pass over the prompt finds them all.
            start = texts[part].find(form, resume[part])
            if start >= 0 or (start := texts[part].find(form)) >= 0:
                resume[part] = start + len(form)
                yield _Place(part, start, resume[part], number)
                break


def _without_overlaps(places: Iterable[_Place]) -> list[_Place]:
    kept: list[_Place] = []
    for place in sorted(places, key=lambda place: (place.part, place.start, -place.end)):
        if not kept or kept[-1].part != place.part or kept[-1].end <= place.start:
            kept.append(place)
    return kept


def _label(header: str) -> str | None:
    labels = [match[match.lastgroup or 0] for match in _LABEL.finditer(header)]
    return labels[-1] if labels else None
