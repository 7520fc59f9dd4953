"""The words around a reference to code that say what is claimed of it."""

from __future__ import annotations

import re
from functools import partial

from grounding_core.text.answer import Answer
from grounding_core.text.phrases import phrases, word_set
from grounding_core.text.spans import Located

_WORD = re.compile(r"[a-z'-]+|[.;!?\n]")
_CLAUSE_BREAK = re.compile(r"[;—]|\b(?:but|however|because|although)\b")
_LONGEST_GAP = 80
_NOUN_REACH = 24
_CLAUSE_REACH = 160

# Patterns are matched against folded text.
cue = partial(phrases, "code_cues")
cue_words = partial(word_set, "code_cues")


def surroundings(answer: Answer, span: Located) -> tuple[str, str]:
    """The folded prose of a span's clause, before and after it. Inline code is blank."""
    sentence = answer.sentence_at(span.start)
    if sentence is None:
        return "", ""
    before = answer.folded[max(sentence.start, span.start - _CLAUSE_REACH) : span.start]
    after = answer.folded[span.end : min(sentence.end, span.end + _CLAUSE_REACH)]
    return _CLAUSE_BREAK.split(before)[-1], _CLAUSE_BREAK.split(after)[0].lstrip(" \"'")


def words_between(answer: Answer, first: Located, second: Located) -> str | None:
    """The words that link two references, without articles and nouns such as "function".

    None when the two are far apart, or other code stands between them.
    """
    gap = second.start - first.end
    if not 0 <= gap <= _LONGEST_GAP or "`" in answer.text[first.end : second.start].strip("`"):
        return None
    skipped = cue_words("fillers") | cue_words("symbol_nouns")
    words = _WORD.findall(answer.folded, first.end, second.start)
    return " ".join(word for word in words if word not in skipped)


def is_linked(answer: Answer, first: Located, group: str, second: Located) -> bool:
    """Whether two references are joined by one of some phrases, such as "is defined in"."""
    return cue(group).fullmatch(words_between(answer, first, second) or "") is not None


def has_noun(answer: Answer, span: Located, group: str) -> bool:
    """Whether one of some nouns stands right before or after a span."""
    before = answer.folded[max(span.start - _NOUN_REACH, 0) : span.start]
    after = answer.folded[span.end : span.end + _NOUN_REACH]
    beside = _WORD.findall(before)[-1:] + _WORD.findall(after)[:1]
    return any({word, word.removesuffix("s")} & cue_words(group) for word in beside)
