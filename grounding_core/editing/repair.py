"""Takes the blocking claims out of an answer, and leaves well-formed Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile

from grounding_core.editing.outline import Part, outline
from grounding_core.model import Claim, Frozen, Status
from grounding_core.text.answer import Answer
from grounding_core.text.citations import citation_spans
from grounding_core.text.phrases import phrases
from grounding_core.text.spans import SpanSet
from grounding_core.text.statements import read_statements
from grounding_core.text.words import content_terms, fold

# With one suggestion, these say that the evidence gives that value for the very same subject.
_PROVED_CODES = ("number_conflict", "number_wrong_subject")
_ITEM_NUMBER = re.compile(r"[ \t>]*+(\d{1,9})[.)]")
_DIGIT = re.compile(r"\d")
# A longer message is a task, which no single sentence answers.
_LONGEST_QUESTION = 300

_Edit = tuple[int, int, str]


class Repair(Frozen):
    """One change to a draft: `text` gave way to `replacement`, which is empty if it was dropped."""

    text: str
    replacement: str = ""


def repair(
    answer: str, blocking: Sequence[Claim], question: str | None
) -> tuple[str, list[Repair]]:
    """The answer without its blocking claims, and the changes. Empty if no answer is left."""
    root = outline(answer)
    proved = {(c.start, c.end): c.suggestions[0] for c in blocking if _has_proved_value(c)}
    faults = SpanSet(claim for claim in blocking if not _has_proved_value(claim))
    gone: set[Part] = set()
    is_all_gone, removed = _mark_gone(root, answer, faults, gone), SpanSet(gone)
    # A check of the user's own may flag the reasoning, which is in no part.
    is_left = any(
        not removed.overlaps(c.start, c.end) for c in blocking if not _has_proved_value(c)
    )
    if is_all_gone or is_left:
        return "", []
    pieces, repairs, position = [], [], 0
    values = [(start, end, value) for (start, end), value in proved.items()]
    for start, end, new in sorted([*_removals(root, answer, gone), *values], key=_longest_first):
        if start >= position:
            pieces += [answer[position:start], new]
            position = end
            if not new or (start, end) in proved:
                repairs.append(Repair(text=answer[start:end].strip(), replacement=new))
    kept = "".join(pieces) + answer[position:]
    dropped = " ".join(change.text for change in repairs if not change.replacement)
    return (kept, repairs) if not dropped or _still_answers(kept, dropped, question) else ("", [])


def _longest_first(edit: _Edit) -> tuple[int, int]:
    return edit[0], -edit[1]


def _has_proved_value(claim: Claim) -> bool:
    is_conflict = claim.status is Status.CONTRADICTED and claim.code in _PROVED_CODES
    return is_conflict and len(claim.suggestions) == 1


def _mark_gone(part: Part, answer: str, faults: SpanSet, gone: set[Part]) -> bool:
    """Whether a part goes whole. The parts within it that go are added to `gone`."""
    parts = part.parts
    if not parts:
        return faults.overlaps(part.start, part.end)
    gone.update([inner for inner in parts if _mark_gone(inner, answer, faults, gone)])
    if part.kind == "list_item" and next(part.units()) in gone:
        return True  # the rest of an item speaks of what its first sentence names
    if part.kind == "table":
        return parts[0] in gone or (len(parts) > 1 and gone.issuperset(parts[1:]))
    for at in reversed(range(len(parts) - 1)):
        if parts[at + 1] in gone:
            _mark_orphan(parts, at, answer, gone)
    return gone.issuperset(parts)


def _mark_orphan(parts: list[Part], at: int, answer: str, gone: set[Part]) -> None:
    """A heading goes with all of its section, and a lead-in with the block that it announces."""
    part = parts[at]
    if part.kind == "heading":
        following = (parts[later] for later in range(at + 1, len(parts)))
        section = takewhile(lambda later: not 0 < later.level <= part.level, following)
        if all(later in gone for later in section):
            gone.add(part)
    elif part.kind == "paragraph" and part.parts and part.parts[-1].leads_in(answer):
        gone.add(part.parts[-1])
        if gone.issuperset(part.parts):
            gone.add(part)
    elif part.kind == "sentence" and part.leads_in(answer) and gone.issuperset(parts[at + 1 :]):
        gone.add(part)


def _removals(part: Part, answer: str, gone: set[Part]) -> Iterator[_Edit]:
    runs = [list(run) for _, run in groupby(part.parts, gone.__contains__)]
    for at, run in enumerate(runs):
        if run[0] not in gone:
            for kept in run:
                yield from _removals(kept, answer, gone)
            continue
        start, end = run[0].start, run[-1].end
        before = runs[at - 1][-1].end if at else None
        after = runs[at + 1][0].start if at + 1 < len(runs) else None
        # Of the two gaps around it, the wider stays.
        if before is not None and (
            after is None or answer.count("\n", before, start) < answer.count("\n", end, after)
        ):
            yield before, end, ""
        else:
            yield start, after or end, ""
    if part.kind == "ordered_list":
        yield from _renumbering(part, answer, gone)


def _renumbering(items: Part, answer: str, gone: set[Part]) -> Iterator[_Edit]:
    missing = 0
    for place, item in enumerate(items.parts):
        number = _ITEM_NUMBER.match(answer, item.start)
        if item in gone:
            missing += 1
        elif missing and number and int(number[1]) > place:  # some lists number every item 1
            yield *number.span(1), str(int(number[1]) - missing)


def _still_answers(kept: str, dropped: str, question: str | None) -> bool:
    rest = Answer(kept)
    if not read_statements(rest):
        return False
    question = fold(question or "")
    if len(question) > _LONGEST_QUESTION or phrases("repair", "asks_for_account").search(question):
        return True
    if phrases("repair", "asks_for_figure").search(question) and _DIGIT.search(dropped):
        cited = rest.view(citation_spans)
        if all(cited.overlaps(*digit.span()) for digit in _DIGIT.finditer(rest.prose)):
            return False
    asked = content_terms(question)
    still_met = asked & content_terms(kept)
    return len((asked & content_terms(dropped)) - still_met) <= len(still_met)
