"""What LangChain's prompt templates hold that is no evidence: examples and pasted history."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from grounding_core.runtime.conversation import Message

# A chat, as get_buffer_string and the classic chains flatten it. A blank line ends the last reply.
_FLAT_REPLY = re.compile(r"^(?:AI|Assistant): ", re.MULTILINE)
_FLAT_REQUEST = re.compile(r"^(?:Human|User|System|Tool): ", re.MULTILINE)
_LONGEST_CUE = 40


def without_examples(text: str, question: str, document: str) -> str:
    """A prompt without its worked examples.

    An example comes before the real question and documents, and has the same cue, such as
    "QUESTION:" and "Content:", before both of its own.
    """
    cues = [_cue(text, text.rfind(question)), _cue(text, text.find(document))]
    if None in cues or cues[0] == cues[1]:
        return text
    found = [cue for cue in cues if cue is not None]
    real = min(start for start, _ in found)
    firsts = [f"\n{text}".find(f"\n{cue}", 0, real) for _, cue in found]
    return text if min(firsts) < 0 else text[: min(firsts)] + text[real:]


def _cue(text: str, at: int) -> tuple[int, str] | None:
    """The start and the text of the label, ending in a colon, that comes right before a place."""
    before = text[: max(at, 0)].rstrip()
    start = before.rfind("\n") + 1
    cue = before[start:]
    return (start, cue) if cue.endswith(":") and len(cue) <= _LONGEST_CUE else None


def with_replies_apart(message: Message, documents: Sequence[str]) -> Iterator[Message]:
    """The assistant's replies that were pasted into a message, and then the rest of it."""
    text, kept, read_to = message.text, [], 0
    if "AI: " not in text and "Assistant: " not in text:
        yield message
        return
    requests = [match.start() for match in _FLAT_REQUEST.finditer(text)]
    later = iter(requests)
    following: int | None = -1
    for reply in _FLAT_REPLY.finditer(text) if requests else ():
        if reply.start() < max(read_to, requests[0]):
            continue
        while following is not None and following < reply.end():
            following = next(later, None)
        end = following if following is not None else text.find("\n\n", reply.end())
        end = len(text) if end < 0 else end
        said = text[reply.start() : end]
        # A retrieved transcript, or documents that follow the chat, must stay where they are.
        opening = said.partition("\n")[0]
        if not any(opening in document or document in said for document in documents):
            kept.append(text[read_to : reply.start()])
            read_to = end
            yield Message("assistant", text[reply.end() : end])
    yield replace(message, text="".join([*kept, text[read_to:]]))
