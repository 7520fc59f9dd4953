"""Whether a prompt shows a text, in any of the spellings that templates give it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from pydantic import BaseModel

from grounding_core.runtime.prompt import spellings

# Enough to tell a document that was cut short from its neighbours.
_OPENING_CHARS = 40
# Shorter texts, such as a grader's "yes", turn up in any prompt by chance.
_SHORTEST_RECOGNISABLE = 12


class Prompt:
    """A prompt's text. Texts that are looked up in the order shown take one pass in all."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._resume = 0

    def place_of(self, text: str) -> tuple[int, int] | None:
        """Where the prompt holds a text, and not just as the start of a longer word or number."""
        for form in spellings(text) if (text := text.strip()) else ():
            for begin in dict.fromkeys((self._resume, 0)):
                start = self.text.find(form, begin)
                while start >= 0:
                    end = start + len(form)
                    if not (form[-1].isalnum() and self.text[end : end + 1].isalnum()):
                        self._resume = end
                        return start, end
                    start = self.text.find(form, end)
        return None

    def __contains__(self, text: str) -> bool:
        return self.place_of(text) is not None

    def shows_part(self, texts: Sequence[str]) -> list[bool]:
        """For each text, whether the prompt holds all of it, or its opening apart from those."""
        places = [self.place_of(text) for text in texts]
        if all(places):
            return [True] * len(texts)
        gaps, read_to = [], 0
        for start, end in sorted(filter(None, places)):
            gaps.append(self.text[read_to:start])
            read_to = max(read_to, end)
        rest = _one_line("\0".join([*gaps, self.text[read_to:]]))
        openings = (text.strip()[:_OPENING_CHARS] for text in texts)
        return [
            place is not None or any(_one_line(form) in rest for form in spellings(opening) if form)
            for place, opening in zip(places, openings, strict=True)
        ]


def _one_line(text: str) -> str:
    return " ".join(text.split())


def recognisable(value: object) -> list[str]:
    """The strings in a value that would not turn up in a prompt by chance."""
    texts = dict.fromkeys(text.strip() for text in _strings(value))
    return [t for t in texts if len(t) >= _SHORTEST_RECOGNISABLE or any(map(str.isdigit, t))]


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield str(value)
    elif isinstance(value, BaseModel):
        yield from _strings(dict(value))
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(item)
