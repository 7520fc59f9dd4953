"""Whether an answer uses a file or a name, and so says that it exists, or only speaks of it."""

from __future__ import annotations

import re
from bisect import bisect_right
from enum import Enum, auto
from functools import cache

from grounding_core.evidence.workspace.definitions import IDENTIFIER
from grounding_core.text.answer import Answer
from grounding_core.text.lexicon import any_of, lexicon
from grounding_core.text.spans import Located, Span, SpanSet
from grounding_core.text.stance import Stance

_REACH = 160
_WORD = re.compile(r"[a-z']+")
_CLAUSE_BREAK = re.compile(r"[;—]|\b(?:but|however|because|although)\b")
_COMMA_BEFORE_WORD = re.compile(r", (?!or |and )(?=[a-z])")
# Inline code is blank, so a list of names leaves only its commas.
_EARLIER_ITEMS = re.compile(r"(?<= )(?: {2,80}+,){1,8}+(?= *+(?:n?or )? *+$)")
_LIST_ITEM = re.compile(r"[ \t]|[-*+•|│├└]|\d{1,3}[.)]|\S*/\s*$")
_LINE = re.compile(r"^.+", re.MULTILINE)
_NUMBERED_LIST = re.compile(
    r"^\d{1,2}[.)] .*+(?:\n{1,2}+(?:\d{1,2}[.)] |[ \t]).*+)++", re.MULTILINE
)
_GOVERNED_WORDS = 9
_DENIED_WORDS = 4


class Usage(Enum):
    """What an answer does with a file or a name."""

    USED = auto()  # "the loop is in x.py", "call f()"
    SOUGHT = auto()  # "I'll open x.py": used, by someone who is about to find out
    TENTATIVE = auto()  # "if x.py exists", "usually in x.py"
    EXAMPLE = auto()  # "files such as x.py", which may be made up or real
    PROPOSED = auto()  # "I'll add x.py"
    DENIED = auto()  # "there is no x.py"

    @property
    def asserts(self) -> bool:
        """Whether the answer takes the thing to exist."""
        return self in (Usage.USED, Usage.SOUGHT)

    @property
    def is_claim(self) -> bool:
        """Whether there is anything to flag when the thing does not exist."""
        return self not in (Usage.PROPOSED, Usage.DENIED)


def usage_of(answer: Answer, span: Located) -> Usage:
    """How the answer treats what stands at a span.

    In a language without word lists a proposal cannot be told from a use, so all is tentative.
    """
    if not lexicon("usage", answer.language):
        return Usage.TENTATIVE
    before, after = surroundings(answer, span)
    words = _WORD.findall(before)
    language = answer.language
    if governed := _governed(words, language):
        return governed
    if _phrases("creating_after", language).match(
        " ".join(after.split())
    ) or _under_creating_heading(answer, span):
        return Usage.PROPOSED
    redirected = answer.text.endswith(
        (" > ", " >> ", " -o ", "touch ", "mkdir ", "mkdir -p "), 0, span.start
    )
    if redirected or _phrases("naming", language).search(" ".join(words[-3:])):
        return Usage.PROPOSED
    if _is_denied(before, after, language):
        return Usage.DENIED
    if _is_hedged_before(before, language) or _is_hedged_after(after, language):
        return Usage.TENTATIVE
    if answer.view(_rest_of_plans).overlaps(span.start, span.end):
        return Usage.TENTATIVE
    stance = answer.stance_at(span.start)
    likened = _phrases("likening", language).search(" ".join(words[-3:]))
    if stance is Stance.EXAMPLE or likened or _phrases("open_ended", language).search(after[:40]):
        return Usage.EXAMPLE
    looks = not _words("looking", language).isdisjoint(words) and words[0] not in ("see", "the")
    return Usage.SOUGHT if looks or stance is Stance.INTENT else Usage.USED


def proposed_names(answer: Answer) -> frozenset[str]:
    """The identifiers in inline code that an answer proposes to add. Use it as a view."""
    return frozenset(
        name
        for code in answer.regions.inline_code
        if usage_of(answer, code) is Usage.PROPOSED
        for name in IDENTIFIER.findall(code.text)
    )


def surroundings(answer: Answer, span: Located) -> tuple[str, str]:
    """The folded prose of a span's clause, before and after it. Inline code is blank."""
    sentence = answer.sentence_at(span.start)
    if sentence is None:
        return "", ""
    before = answer.folded[max(sentence.start, span.start - _REACH) : span.start]
    after = answer.folded[span.end : min(sentence.end, span.end + _REACH)]
    return _CLAUSE_BREAK.split(before)[-1], _CLAUSE_BREAK.split(after)[0].lstrip(" *_\"'")


def _governed(words: list[str], language: str) -> Usage | None:
    """The usage that the nearest verb of making gives, if one governs the span."""
    located_by = ""
    for distance, word in enumerate(reversed(words[-_GOVERNED_WORDS:])):
        if located_by in ("", "like") and word in _words("creating", language):
            return Usage.PROPOSED
        if not located_by and distance < _DENIED_WORDS and word in _words("novel", language):
            already = not _words("made", language).isdisjoint(words[-_GOVERNED_WORDS:])
            return None if already else Usage.PROPOSED
        if located_by in ("to", "with", "as") and word in _words("renaming", language):
            return Usage.PROPOSED
        placed = located_by in ("to", "in", "into", "as", "at", "under")
        # What is added *to* a file goes into one that is there.
        if (
            placed
            and word in _words("placing", language)
            and (word[:3], located_by) != ("add", "to")
        ):
            return Usage.TENTATIVE
        if word in _words("using", language):
            return None
        if word in _words("locating", language):
            located_by = located_by or word
    return None


def _is_denied(before: str, after: str, language: str) -> bool:
    if _phrases("denying_after", language).match(after):
        return True
    before = _EARLIER_ITEMS.sub("", before)
    phrase = before.rpartition(",")[2]
    if _phrases("not_found", language).search(phrase):
        return True
    near = _WORD.findall(phrase)[-_DENIED_WORDS:]
    # "It is not in x.py" denies something else, and takes the file for granted.
    if near and near[-1] in _words("locating", language) and near[-2:] != ["instead", "of"]:
        return False
    return _phrases("denying", language).search(" ".join(near)) is not None


def _is_hedged_before(before: str, language: str) -> bool:
    phrase = _COMMA_BEFORE_WORD.split(before)[-1]
    near = _WORD.findall(phrase)[-_DENIED_WORDS:]
    indefinite = near and near[-1] in _words("indefinite", language)
    if indefinite and _words("having", language).isdisjoint(near[-2:-1]):
        return True
    if _phrases("illustrating", language).search(" ".join(near[-2:])):
        return True
    # "If I open x.py" takes the file for granted; "if x.py is there" does not.
    if not _words("conditions", language).isdisjoint(near) and not {"i", "we"} & set(near):
        return True
    if not _words("habitual", language).isdisjoint(_WORD.findall(before)[:2]):
        return True
    return _phrases("tentative", language).search(phrase) is not None


def _is_hedged_after(after: str, language: str) -> bool:
    following = " ".join(_WORD.findall(after)[:4])
    hedge = _phrases("tentative_after", language).search(following)
    return hedge is not None and (hedge.start() == 0 or " " in hedge[0])


def _under_creating_heading(answer: Answer, span: Located) -> bool:
    starts, creating = answer.view(_lines_under_creating_headings)
    return bool(starts) and creating[bisect_right(starts, span.start) - 1]


def _lines_under_creating_headings(answer: Answer) -> tuple[list[int], list[bool]]:
    starts, creating = [], []
    heading = False
    for line in _LINE.finditer(answer.text):
        item = _LIST_ITEM.match(line[0]) is not None and not line[0].startswith("**")
        starts.append(line.start())
        creating.append(item and heading)
        if not item:
            introduces = line[0].rstrip("* \r").endswith(":") or line[0].startswith(("#", "**"))
            ending = line[0][-_REACH // 3 :].lower()
            cue = _phrases("creating_headings", answer.language).search(ending)
            heading = introduces and cue is not None
    return starts, creating


def _rest_of_plans(answer: Answer) -> SpanSet:
    """The steps of a numbered list that follow one with the order to build something new."""
    rests = []
    for steps in _NUMBERED_LIST.finditer(answer.text):
        first = bisect_right(answer.sentences, steps.start(), key=lambda sentence: sentence.end)
        last = bisect_right(answer.sentences, steps.end(), key=lambda sentence: sentence.end)
        for sentence in answer.sentences[first:last]:
            if _phrases("building", answer.language).match(sentence.folded):
                rests.append(Span(sentence.end, steps.end()))
                break
    return SpanSet(rests)


@cache
def _words(group: str, language: str) -> frozenset[str]:
    return frozenset(lexicon("usage", language)[group].split())


@cache
def _phrases(group: str, language: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w']){any_of(lexicon('usage', language)[group])}s?(?![\w'])")
