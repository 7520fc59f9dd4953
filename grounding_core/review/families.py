"""A model's family, from its name. Models of one family share blind spots."""

from __future__ import annotations

import re
from functools import cache
from typing import Self

from grounding_core.report import Report
from grounding_core.text.lexicon import lexicon

Families = frozenset[str]
"""A distilled model, such as "deepseek-r1-distill-llama-70b", belongs to more than one."""

_JOINT = re.compile(r"[\s_]+")
_OPENAI_FINE_TUNE = re.compile(r"(?:^|/)ft:([^:]+)")
_LONGEST_NAME = 500


class FamilyError(Exception):
    """A reviewer is not known to be of another family than the model that wrote the answer.

    Not a ValueError, because LlamaIndex swallows those when a parser raises them.

    Attributes:
        report: Where an answer had already been checked, the rules' report with a failed review.
    """

    def __init__(self, message: str, report: Report | None = None) -> None:
        super().__init__(message)
        self.report = report

    def __reduce__(self) -> tuple[type[Self], tuple[str, Report | None]]:
        return type(self), (str(self), self.report)


def families_of(model: str | None) -> Families:
    """The families that a model's name shows; empty when it shows none."""
    name = _JOINT.sub("-", (model or "")[-_LONGEST_NAME:].lower())
    if fine_tune := _OPENAI_FINE_TUNE.search(name):
        name = fine_tune[1]  # the rest is the customer's own words
    # What stands before the last slash is a gateway, an owner or a folder: only a fallback.
    for segment in reversed(name.split("/")):
        if found := frozenset(family for family, words in _patterns() if words.search(segment)):
            return found
    return frozenset()


def declared_families(family: str | None, option: str) -> Families:
    """What `family=` means: a known family, its maker, a model's name or a name of one's own."""
    if family is None:
        return frozenset()
    if not isinstance(family, str) or not family.strip():
        raise TypeError(f'{option} is {family!r}; pass a name such as "llama"')
    name = family.strip().lower()
    by_alias = frozenset(
        known
        for known, entry in lexicon("review", "families").items()
        if name in entry.get("aliases", ())
    )
    return by_alias or families_of(name) or frozenset({name})


def family_name(families: Families) -> str | None:
    """Families as a report gives them, such as "deepseek+llama"."""
    return "+".join(sorted(families)) or None


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    return [
        (family, re.compile(rf"(?<![a-z0-9])(?:{'|'.join(entry['models'])})(?![a-z])"))
        for family, entry in lexicon("review", "families").items()
    ]
