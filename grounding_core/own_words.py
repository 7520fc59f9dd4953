"""Recognises what this library itself wrote into a conversation."""

from __future__ import annotations

import re

from grounding_core.report import FEEDBACK_OPENING

GO_ON = (
    "The user has already been shown the start of your answer. Do not repeat it: write only what "
    "follows these last words of it:"
)
_NOTE_OPENINGS = (
    "Note: the sources do not support these claims:",
    "Note: this answer could not be checked against its sources",
)
_BULLETS = r"(?:\r?\n- [^\n]*+)*+"
_FEEDBACK = re.compile(rf"{re.escape(FEEDBACK_OPENING)}{_BULLETS}(?:\nAnswer again [^\n]*+)?")
_ERROR = re.compile(r"The answer is (?:ungrounded|contested)(?:\n- [^\n]*+)++")
_NOTE = re.compile(rf"(?:\n\n)?(?:{'|'.join(map(re.escape, _NOTE_OPENINGS))})[^\n]*+{_BULLETS}")


def without_own_words(text: str) -> str:
    """The text without our feedback, errors and "annotate" notes, which repeat bad values."""
    text = _ERROR.sub("", _FEEDBACK.sub("", text))
    return _NOTE.sub("", text) if any(opening in text for opening in _NOTE_OPENINGS) else text
