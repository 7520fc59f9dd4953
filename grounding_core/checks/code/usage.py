"""Whether an answer uses a file or a name, and so says that it exists, or only speaks of it."""

from __future__ import annotations

import re
from enum import Enum, auto

from grounding_core.checks.code.cues import cue, cue_words, surroundings
from grounding_core.evidence.workspace.definitions import IDENTIFIER
from grounding_core.text.answer import Answer
from grounding_core.text.spans import Located, Span, SpanSet
from grounding_core.text.words import words_in

# Inline code is blank, so a list of names leaves only its commas.
_EARLIER_ITEMS = re.compile(r"(?<= )(?: {2,80}+,){1,8}+(?= *+(?:n?or )? *+$)")
_ITEM = r"(?:[ \t]|[-+•|│├└`]|\*(?!\*)|\d{1,3}[.)]|\S*/\s*$).*+"
_LIST = re.compile(rf"(?:[\r\n]++{_ITEM})++", re.MULTILINE)
# To the end of a paragraph and of its list. A heading or a lead-in takes in what it introduces.
_PASSAGE = re.compile(
    rf".*+(?:(?<![.!?\r])\s++.*+)?(?:\n[^\r\n].*+|[\r\n]++{_ITEM})*+", re.MULTILINE
)
_WRITING_COMMANDS = (" > ", " >> ", " -o ", "touch ", "mkdir ", "mkdir -p ")
_GOVERNED_WORDS = 9
_NEAR_WORDS = 4


class Usage(Enum):
    """What an answer does with a file or a name."""

    USED = auto()  # "the loop is in x.py", "call f()"
    PROPOSED = auto()  # "I'll add x.py"
    DENIED = auto()  # "there is no x.py"


def usage_of(answer: Answer, span: Located) -> Usage:
    """How the answer treats what stands at a span."""
    before, after = surroundings(answer, span)
    words = words_in(before)[-_GOVERNED_WORDS:]
    if (
        _is_object_of_making(words)
        or cue("naming").search(" ".join(words[-3:]))
        or cue("creating_after").match(after.lstrip("("))
        or answer.text.endswith(_WRITING_COMMANDS, 0, span.start)
        or answer.view(_lists_of_new_things).overlaps(span.start, span.end)
    ):
        return Usage.PROPOSED
    return Usage.DENIED if cue("denying_after").match(after) or _is_denied(before) else Usage.USED


def proposed_names(answer: Answer) -> frozenset[str]:
    """The identifiers in inline code that an answer proposes to add. Use it as a view."""
    codes = (c for c in answer.regions.inline_code if usage_of(answer, c) is Usage.PROPOSED)
    return frozenset(name for code in codes for name in IDENTIFIER.findall(code.text))


def proposals(answer: Answer) -> SpanSet:
    """The passages that design something, from "Extract a ..." or "Proposed:" on. A view."""
    spans = [Span(0, 0)]
    for sentence in answer.sentences:
        if sentence.end <= spans[-1].end:
            continue
        orders = cue("designing_orders").finditer(sentence.folded)
        opening = cue("designing").search(sentence.folded) or next(
            (order for order in orders if _opens_clause(sentence.folded[: order.start()][-12:])),
            None,
        )
        if opening and (passage := _PASSAGE.match(answer.text, sentence.start + opening.end())):
            spans.append(Span(*passage.span()))
    return SpanSet(spans)


def _opens_clause(before: str) -> bool:
    words = words_in(re.split(r"[,:;]", before)[-1])
    return not words or words[-1] in cue_words("before_order")


def _is_object_of_making(words: list[str]) -> bool:
    """Whether the nearest verb of making governs what follows the words."""
    preposition = ""
    for distance, word in enumerate(reversed(words)):
        if not preposition and distance < _NEAR_WORDS and word in cue_words("novel"):
            return cue_words("made").isdisjoint(words)
        if preposition in ("", "like") and word in cue_words("creating"):
            return True
        if preposition in ("to", "with", "as") and word in cue_words("renaming"):
            return True
        if word in cue_words("using"):
            return False
        if word in cue_words("locating"):
            preposition = preposition or word
    return False


def _is_denied(before: str) -> bool:
    phrase = _EARLIER_ITEMS.sub("", before).rpartition(",")[2]
    near = words_in(phrase)[-_NEAR_WORDS:]
    # "It is not in x.py" denies something else, and takes the file for granted.
    if near and near[-1] in cue_words("locating") and near[-2:] != ["instead", "of"]:
        return cue("not_found").search(phrase) is not None
    return bool(cue("denying").search(" ".join(near)) or cue("not_found").search(phrase))


def _lists_of_new_things(answer: Answer) -> SpanSet:
    """The items under a line such as "Files to create:"."""
    spans = [Span(0, 0)]
    for line in answer.sentences:
        is_lead_in = line.end > spans[-1].end and not line.text.endswith((".", "`"))
        if is_lead_in and cue("creating_headings").search(line.folded[-50:]):
            items = _LIST.match(answer.text, line.end)
            spans += [Span(*items.span())] if items else []
    return SpanSet(spans)
