"""Finds the parts of large evidence that bear on an answer, so that only those are parsed.

All of the evidence is searched, block by block, with calls that run in C. Every word and every
specific of the answer that occurs anywhere keeps an occurrence, so absence is still proof.
"""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from string import ascii_lowercase, digits

from grounding_core.text.edits import Edit
from grounding_core.text.sentences import sentence_spans
from grounding_core.text.spans import Span
from grounding_core.text.words import fold, stem, stopwords

_DIGITS_AND_MARKS = b"0123456789,;:|\t\n/_"
_COST_OF_DIGIT_OR_MARK = 7
HIGHEST_COST_PER_CHARACTER = 1 + _COST_OF_DIGIT_OR_MARK
_BLOCK = 500
_OVERLAP = 60
_BEST_PER_SENTENCE = 4
_BEST_PER_SPECIFIC = 3
_MOST_SCORED = 3_000
_MOST_SCANS = 100
_REACH = 400
_WORD_BYTES = bytes(c if c > 127 or chr(c) in ascii_lowercase + digits else 32 for c in range(256))
_ENDINGS = (
    "",
    "e",
    "s",
    "es",
    "ed",
    "ing",
    "y",
    "ies",
    "ied",
    "ly",
    "er",
    "al",
    "ion",
    "ation",
    "ment",
)
# A number, or a name with a digit or punctuation inside: an id, a path, an address.
_SPECIFIC = re.compile(
    r"(?:(?<![a-z])|(?=\d))(?:[a-z0-9]++(?:[-_./@:,]{1,3}+[a-z0-9]++)++|[a-z]*+\d[a-z0-9]*+)"
)
_NUMBER = re.compile(r"\d[\d,]*+(?:\.\d++)?")
_UNSPACED_PAIR = re.compile(r"(?=([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{2}))")
_RECORD_JOINT = re.compile(r"[,\[]\s*+(?=\{)")

_Block = tuple[int, int]
"""A text's position, and the offset at which the block starts."""


def digits_and_marks(text: str) -> int:
    """How many characters make numbers, cells, fields and lines, each of which is an object."""
    encoded = text.encode("ascii", "ignore")
    return len(encoded) - len(encoded.translate(None, _DIGITS_AND_MARKS))


def parsing_cost(text: str) -> int:
    """The work of parsing a text, in characters of plain prose."""
    return len(text) + _COST_OF_DIGIT_OR_MARK * digits_and_marks(text)


def _tokens(folded: str) -> list[bytes]:
    return folded.encode("utf-8", "replace").translate(_WORD_BYTES).split()


def _inflections(word: bytes) -> Iterator[bytes]:
    yield word
    if word.isalpha():
        root = stem(word.decode())
        yield from ((root.rstrip("ie") + ending).encode() for ending in _ENDINGS)


def _spellings(specific: str) -> list[str]:
    """A number with and without its commas and final zeros; a name with and without its marks."""
    if not _NUMBER.fullmatch(specific):
        return [specific, re.sub(r"[-_]", "", specific), *specific.split("/")[-1:]]
    whole, _, decimals = specific.replace(",", "").partition(".")
    tail = f".{decimals}".rstrip("0").rstrip(".")
    grouped = f"{int(whole):,}" if len(whole) < _OVERLAP else whole
    return list(dict.fromkeys([specific, whole + tail, grouped + tail]))


def _specifics(folded: str) -> Iterable[str]:
    """Each spelling of each specific in a text, once."""
    found = dict.fromkeys(_SPECIFIC.findall(folded))
    return dict.fromkeys(spelling for specific in found for spelling in _spellings(specific))


class _Search:
    """The blocks of some texts in which an answer's words occur."""

    def __init__(self, texts: Sequence[str], about: str) -> None:
        self._texts = texts
        self._scans = 0
        self.is_complete = True
        ignored = {word.encode() for word in stopwords()}
        spelled = " ".join(_specifics(about))
        words = set(_tokens(f"{about} {spelled}"))
        self._wanted = words - ignored | set(_tokens(spelled))
        forms = {form for word in self._wanted for form in _inflections(word)}
        self._holding: defaultdict[bytes, list[_Block]] = defaultdict(list)
        for position, text in enumerate(texts):
            for start in range(0, len(text), _BLOCK):
                block = position, start
                for form in forms.intersection(_tokens(self._folded(block))):
                    self._holding[form].append(block)

    def _folded(self, block: _Block) -> str:
        return fold(self._texts[block[0]][block[1] : block[1] + _BLOCK + _OVERLAP])

    def blocks_for(self, sentence: str, kept: set[_Block]) -> None:
        """Add the blocks that best match a sentence, and one for each word that they lack."""
        holding = [
            [
                block
                for form in set(_inflections(word))
                for block in self._holding.get(form, ())[:_MOST_SCORED]
            ]
            for word in sorted(self._wanted.intersection(_tokens(sentence)))
        ]
        holding += map(self._scan, _UNSPACED_PAIR.findall(sentence)[::2])
        scores: Counter[_Block] = Counter()
        for blocks in filter(None, holding):
            scores.update(dict.fromkeys(blocks, 1 / math.log2(2 + len(blocks))))
        kept.update(nlargest(_BEST_PER_SENTENCE, scores, key=scores.__getitem__))
        for spelling in _specifics(sentence):
            kept.update(self._best_with(spelling, scores))
        for blocks in holding:
            if blocks and kept.isdisjoint(blocks):
                kept.add(max(blocks, key=scores.__getitem__))

    def _best_with(self, spelling: str, scores: Counter[_Block]) -> list[_Block]:
        rarest = min((self._holding.get(token, []) for token in _tokens(spelling)), key=len)
        whole = re.compile(rf"{re.escape(spelling)}(?<!\d.{{{len(spelling)}}})(?!\d)")
        ranked = sorted(rarest, key=scores.__getitem__, reverse=True)
        found = (block for block in ranked if whole.search(self._folded(block)))
        best = [block for block, _ in zip(found, range(_BEST_PER_SPECIFIC), strict=False)]
        return best or self._scan(spelling, whole)

    def _scan(self, text: str, pattern: re.Pattern[str] | None = None) -> list[_Block]:
        """The first blocks with a text that is no word by itself, as the 250 of "250mg" is not."""
        self._scans += 1
        if self._scans > _MOST_SCANS:
            self.is_complete = self.is_complete and pattern is None
            return []
        found: list[_Block] = []
        for position, searched in enumerate(self._texts):
            if text in searched and len(found) < _BEST_PER_SPECIFIC:
                matches = zip(
                    (pattern or re.compile(text)).finditer(searched),
                    range(_BEST_PER_SPECIFIC),
                    strict=False,
                )
                found += ((position, at.start() - at.start() % _BLOCK) for at, _ in matches)
        return found


def narrow(texts: Sequence[str], about: str) -> tuple[list[list[Span]], bool]:
    """For each text, the stretches that bear on `about`; and whether every search was made."""
    folded = fold(about)
    search, kept = _Search(texts, folded), set[_Block]()
    for sentence in dict.fromkeys(folded[start:end] for start, end in sentence_spans(about)):
        search.blocks_for(sentence, kept)
    stretches: list[list[Span]] = [[] for _ in texts]
    for position, start in sorted(kept):
        stretches[position].append(Span(start, start + _BLOCK + _OVERLAP))
    return stretches, search.is_complete


def cuts_around(text: str, stretches: Iterable[Span], *, with_ends: bool) -> list[Edit]:
    """The edits that leave only whole lines or records around some stretches.

    A table's header and a command's line stay with them. `with_ends` keeps the text's opening
    and end in any case, where a tool says what it did and how that went.
    """
    kept = [_widened(text, stretch) for stretch in stretches]
    header_end = text.find("\n", 0, _REACH)
    if kept or with_ends:
        kept.append(Span(0, header_end if header_end > 0 else _widened(text, Span(0, 1)).end))
    if with_ends:
        kept.append(_widened(text, Span(max(len(text) - _OVERLAP, 0), len(text))))
    if text.startswith("$ "):
        starts = {text.rfind("\n$ ", 0, stretch.start + 2) + 1 for stretch in kept}
        kept += (_widened(text, Span(start, start + 1)) for start in starts)
    header, row = (*text[: 2 * _REACH].split("\n", 2), "")[:2]
    is_table = (
        any(header.count(mark) and mark in row and mark + " " not in row for mark in ",;\t")
        or "|" in header
    )
    cuts: list[Edit] = []
    position = 0
    for start, end in sorted(kept):
        if start > position + 1:
            cuts.append((position, start, "\n" if is_table else "\n\n"))
        position = max(position, end)
    return [*cuts, (position, len(text), "")] if position < len(text) else cuts


def _widened(text: str, stretch: Span) -> Span:
    """Out to the nearest ends of lines, or else of records, or else of sentences or words."""
    earliest, end = max(stretch.start - _REACH, 0), min(stretch.end, len(text))
    start = text.rfind("\n", earliest, stretch.start + 1) + 1
    if not start and earliest:
        joints = [
            joint.end() for joint in _RECORD_JOINT.finditer(text, earliest, stretch.start + 1)
        ]
        breaks = (text.rfind(mark, earliest, stretch.start) + len(mark) for mark in (". ", " "))
        start = joints[-1] if joints else next((at for at in breaks if at > earliest + 1), earliest)
    if end + _REACH >= len(text) and "\n" not in text[end:]:
        return Span(start, len(text))
    ends = ((text.find(mark, end, end + _REACH), mark) for mark in ("\n", "}", ". ", " "))
    return Span(start, next((at + len(mark.rstrip()) for at, mark in ends if at >= 0), end))
