"""Citations: the source must exist, and must hold what it is cited for."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import ClassVar, NamedTuple

from grounding_core.checks.base import Check, Context, Phase, Ruling, hard_if
from grounding_core.checks.prose.cited_documents import Naming, pages_of
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.language import may_translate
from grounding_core.model import Claim, Evidence, Status
from grounding_core.text.answer import Answer
from grounding_core.text.asides import read_asides
from grounding_core.text.citations import Citation, Style, citation_words, read_candidates
from grounding_core.text.messages import excerpt, nearest, with_nearest
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import SpanSet
from grounding_core.text.speech import reporting_terms
from grounding_core.text.stance import Stance
from grounding_core.text.words import content_terms, stem

_BETWEEN_MARKERS = re.compile(r"[ ,;]{0,3}")
_REFERENCE_ENTRY = re.compile(r"^[ \t*-]{0,8}\[\^?(\d{1,3})\]:? ", re.MULTILINE)
_NAME_SEPARATOR = re.compile(r"[,;|] ?| - | and ")
_ID_OR_FILE = re.compile(r"\S*(?:\d|[a-z][._][a-z])\S*")
_PAGE = re.compile(r"[,;:] ?(?:page|p\.) ?(\d{1,5})\b")
_NAME_AND_PAGE = re.compile(rf"\((?P<name>[^(),;\n]{{1,120}}+){_PAGE.pattern}\)")
_PLACEHOLDER = re.compile(
    r"(?:source|doc|document|citation|chunk)(?:[ _-]?(?:id|name|number|n|x))?"
)
_UNCLEAR = "It is not clear which source {} means."
_UNSUPPORTED = "does not support the statement that cites it"
_RUN_ON = 20
_FEWEST_TERMS = 3
# Shares of a statement's content words.
_HOLDS = 0.5
_BARELY_HOLDS = 0.34
_CLEARLY_HOLDS = 0.7
_NAMES_SEARCHED = 200


class _Cited(NamedTuple):
    citation: Citation
    sources: list[IndexedSource]


class CitationCheck(Check[Citation]):
    """Resolves each citation, then compares its statement's words with the cited source's."""

    name = "citation"
    phase = Phase.ATTRIBUTION
    codes: ClassVar[Mapping[str, str]] = {
        "citation_found": "The cited source exists and holds the statement's words.",
        "citation_not_found": "No source has that number, id or author.",
        "citation_unresolved": "It cannot be told which source, if any, is meant.",
        "citation_wrong_source": "The statement is in another source than the cited one.",
        "citation_unsupported": "The cited source has almost none of the statement's words.",
    }

    def find(self, answer: Answer) -> list[Citation]:
        found = answer.view(read_candidates)
        taken = SpanSet(found)
        paged = (
            Citation(*match.span(), Style.BRACKETED_TEXT, name=match["name"])
            for match in _NAME_AND_PAGE.finditer(answer.folded)
            if not taken.overlaps(*match.span())
        )
        return sorted([*found, *paged], key=lambda citation: citation.start)

    def judge(self, found: Sequence[Citation], context: Context) -> Iterator[Claim]:
        naming = context.evidence.view(Naming)
        cited = []
        for number, citation in enumerate(found):
            if citation.numbers:
                sources = [s for n in citation.numbers for s in naming.by_number.get(n, ())]
                flag = _unknown_number(citation, naming, context)
            else:
                sources = _named_sources(citation.name, naming)
                search = not sources and number < _NAMES_SEARCHED
                flag = _unknown_name(citation, naming, context) if search else None
            if flag := flag or _other_page(citation, sources, context):
                yield flag.as_claim(self, context)
            elif sources:
                cited.append(_Cited(citation, sources))
        for terms, group in _statements(cited, context.answer):
            yield from (each.as_claim(self, context) for each in _support(terms, group, context))


def _written(citation: Citation, context: Context) -> str:
    return excerpt(context.answer.text[citation.start : citation.end])


def _unresolved(citation: Citation, finding: str, context: Context) -> Ruling:
    message = finding.format(_written(citation, context))
    return Ruling(citation, Status.UNVERIFIED, "citation_unresolved", message)


def _other_page(
    citation: Citation, sources: list[IndexedSource], context: Context
) -> Ruling | None:
    page = _PAGE.search(context.answer.folded, citation.start, citation.end)
    known = [pages_of(source.content) for source in sources] if page else []
    if not page or not known or not all(known) or any(int(page[1]) in one for one in known):
        return None
    return _unresolved(citation, "{} cites a page of that source that was not retrieved.", context)


def _unknown_number(citation: Citation, naming: Naming, context: Context) -> Ruling | None:
    unknown = [n for n in citation.numbers if n not in naming.by_number]
    if not unknown or all(map(naming.is_used_within, unknown)):
        return None
    written, first = _written(citation, context), max(citation.numbers[0], 1)
    # In "passage 1 or 450 °F" the list has run on, and "(ID: 4)" is a record's id.
    runs_on = citation.style is Style.MENTION and unknown[0] > _RUN_ON * first
    if runs_on or written.lower().startswith("(id"):
        return None
    count = len(context.evidence.documents)
    own_list = context.answer.view(_own_references)
    # The model may count from 0, by position, or by the records within a tool's result.
    reach = count if context.evidence.numbering_known else context.evidence.view(_most_parts)
    if all(number <= reach or number in own_list for number in unknown):
        return _unresolved(citation, _UNCLEAR, context)
    real = tuple(f"[{number}]" for number in sorted(naming.by_number)[:10])
    there = "there is 1 source" if count == 1 else f"there are {count or 'no'} sources"
    message = f"{written} cites a source that does not exist; {there}."
    return Ruling(citation, Status.FABRICATED, "citation_not_found", message, None, real)


def _unknown_name(citation: Citation, naming: Naming, context: Context) -> Ruling | None:
    if _PLACEHOLDER.fullmatch(citation.name):
        return _unresolved(citation, "{} is a placeholder, and names no source.", context)
    like_an_id = naming.looks_like_a_name(citation.name)
    if context.claimed(citation) or (citation.style is Style.BRACKETED_TEXT and not like_an_id):
        return None
    terms = content_terms(citation.name) - set(map(stem, citation_words("generic")))
    if any(citation.name in source.content.folded for source in context.evidence.supporting):
        return None
    if not like_an_id and terms <= context.evidence.terms:
        return None
    is_specific = naming.names and _ID_OR_FILE.fullmatch(citation.name)
    status = hard_if(like_an_id or is_specific or citation.style is Style.AUTHOR)
    code = "citation_not_found" if status.hard else "citation_unresolved"
    near = nearest(citation.name, naming.names, cutoff=40)
    message = with_nearest(f"{_written(citation, context)} names none of the sources", near)
    return Ruling(citation, status, code, message, None, near)


def _support(terms: frozenset[str], group: Sequence[_Cited], context: Context) -> Iterator[Ruling]:
    sources = [source for cited in group for source in cited.sources]
    held = frozenset().union(*(source.content.terms & terms for source in sources))
    rival = _rival(terms, held, sources, context)
    for citation, _ in group:
        if rival:
            yield _miscited(citation, rival, context)
        elif len(held) >= _HOLDS * len(terms):
            closest = (at.quote() for at in context.evidence.closest(terms) if at.source in sources)
            message = f"{_written(citation, context)} holds the statement's words."
            yield Ruling(citation, Status.SUPPORTED, "citation_found", message, next(closest, None))
        elif citation.style is not Style.MENTION and _is_unrelated(terms, held, context):
            message = f"{_written(citation, context)} {_UNSUPPORTED}."
            yield Ruling(citation, Status.UNVERIFIED, "citation_unsupported", message)


def _miscited(citation: Citation, rival: Evidence, context: Context) -> Ruling:
    by_number = context.evidence.view(Naming).by_number
    numbers = (n for n, found in by_number.items() if found[0].position == rival.source_index)
    right = next((f"[{n}]" for n in numbers if citation.numbers), rival.source_id)
    if citation.numbers and not context.evidence.numbering_known:
        doubt = _unresolved(citation, _UNCLEAR, context)
        return doubt._replace(evidence=rival, suggestions=(right,))
    message = f"{_written(citation, context)} {_UNSUPPORTED}; {excerpt(right)} does."
    return Ruling(citation, Status.UNVERIFIED, "citation_wrong_source", message, rival, (right,))


def _named_sources(name: str, naming: Naming) -> list[IndexedSource]:
    parts = _NAME_SEPARATOR.split(name)
    return naming.named(name) or [source for part in parts for source in naming.named(part)]


def _own_references(answer: Answer) -> frozenset[int]:
    """The numbers that the answer itself assigns, in a list of references."""
    return frozenset(map(int, _REFERENCE_ENTRY.findall(answer.regions.visible)))


def _most_parts(evidence: EvidenceIndex) -> int:
    """The highest number that any way of counting the evidence's parts could reach."""
    texts = (document.content.text for document in evidence.documents)
    return sum(1 + max(text.count("\n\n"), text.count("},"), text.count('", "')) for text in texts)


def _statements(
    cited: Sequence[_Cited], answer: Answer
) -> Iterator[tuple[frozenset[str], list[_Cited]]]:
    """Each statement's content words, with the citations that stand for it together."""
    asides = answer.view(read_asides)
    for sentence, found in groupby(cited, key=lambda item: _sentence_of(item.citation, answer)):
        group = list(found)
        if sentence is None or sentence in asides:
            continue
        if _REFERENCE_ENTRY.match(sentence.text) and sentence.start == group[0].citation.start:
            continue
        runs = _runs(group, answer)
        start = sentence.start
        for run in runs:
            end = run[-1].citation.end if run is not runs[-1] else sentence.end
            if answer.stance_at(run[0].citation.start) is not Stance.ABSENCE:
                yield _terms(answer, start, end, run), run
            start = end


def _sentence_of(citation: Citation, answer: Answer) -> Sentence | None:
    """A marker that follows a full stop on the same line belongs to the sentence before."""
    sentence = answer.sentence_at(citation.start)
    if sentence and sentence.start == citation.start and citation.style is not Style.MENTION:
        return answer.sentence_at(citation.start - 2) or sentence
    return sentence


def _runs(group: list[_Cited], answer: Answer) -> list[list[_Cited]]:
    """Markers that stand side by side. A mention may precede its statement, so it splits none."""
    if any(cited.citation.style is Style.MENTION for cited in group):
        return [group]
    runs = [[group[0]]]
    for cited in group[1:]:
        if _BETWEEN_MARKERS.fullmatch(answer.text, runs[-1][-1].citation.end, cited.citation.start):
            runs[-1].append(cited)
        else:
            runs.append([cited])
    return runs


def _terms(answer: Answer, start: int, end: int, run: Sequence[_Cited]) -> frozenset[str]:
    pieces = []
    for citation, _ in run:
        pieces.append(answer.regions.body[start : min(citation.start, end)])
        start = citation.end
    pieces.append(answer.regions.body[start:end])
    return content_terms(" ".join(pieces)) - reporting_terms()


def _rival(
    terms: frozenset[str], held: frozenset[str], sources: Sequence[IndexedSource], context: Context
) -> Evidence | None:
    """Where another document clearly has the statement, or the figure, that the cited ones lack."""
    missing = terms - held
    lacks_figure = any(term.isdigit() and len(term) > 1 for term in missing)
    if len(terms) < 2 or (len(held) > _BARELY_HOLDS * len(terms) and not lacks_figure):
        return None
    for passage in context.evidence.closest(terms):
        if passage.source not in sources and passage.source in context.evidence.documents:
            there = passage.source.content.terms & terms
            if len(there) >= _CLEARLY_HOLDS * len(terms) and (
                len(held) <= _BARELY_HOLDS * len(terms) or held < there & passage.sentence.terms
            ):
                return passage.quote()
    return None


def _is_unrelated(terms: frozenset[str], held: frozenset[str], context: Context) -> bool:
    return (
        len(terms) >= _FEWEST_TERMS
        and len(held) * 5 < len(terms)
        and context.evidence.readable
        and not may_translate(context.answer, context.evidence)
    )
