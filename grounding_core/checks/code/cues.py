"""The words around a reference to code that say what is claimed of it."""

from __future__ import annotations

import re
from functools import cache

from grounding_core.text.answer import Answer
from grounding_core.text.lexicon import any_of, lexicon
from grounding_core.text.spans import Located

_WORD = re.compile(r"[a-z'-]+|[.;!?\n]")
_LONGEST_GAP = 80
_NOUN_REACH = 24
_FILLERS = frozenset({"the", "a", "an", "file", "module", "which", "both", "only"})


@cache
def cue(group: str) -> re.Pattern[str]:
    """The pattern for a list of phrases, to be matched against folded text."""
    return re.compile(rf"(?<![\w']){any_of(lexicon('code_cues')[group])}(?![\w'])")


@cache
def cue_words(group: str) -> frozenset[str]:
    """A list of single words."""
    return frozenset(lexicon("code_cues")[group].split())


def words_between(answer: Answer, first: Located, second: Located) -> str | None:
    """The words that link two references, without articles and nouns such as "function".

    None when the two are far apart, or other code stands between them.
    """
    if not 0 <= second.start - first.end <= _LONGEST_GAP:
        return None
    if "`" in answer.text[first.end : second.start].strip("`"):
        return None
    words = _WORD.findall(answer.folded, first.end, second.start)
    nouns = cue_words("symbol_nouns")
    return " ".join(word for word in words if word not in _FILLERS and word not in nouns)


def has_noun(answer: Answer, span: Located, group: str) -> bool:
    """Whether one of some nouns stands right before or after a span."""
    before = answer.folded[max(span.start - _NOUN_REACH, 0) : span.start]
    after = answer.folded[span.end : span.end + _NOUN_REACH]
    beside = _WORD.findall(before)[-1:] + _WORD.findall(after)[:1]
    return any(
        word.removesuffix("s") in cue_words(group) or word in cue_words(group) for word in beside
    )
