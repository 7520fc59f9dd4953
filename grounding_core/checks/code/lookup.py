"""What every check of references shares: the outcome of a look-up, and the claim made of it."""

from __future__ import annotations

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import wraps
from typing import Any, TypeVar

from grounding_core.checks.base import Check, Context, Found, Phase, Ruling
from grounding_core.checks.code.usage import Usage, usage_of
from grounding_core.evidence.tools.activity import is_exploring
from grounding_core.model import Claim, Evidence, Status
from grounding_core.text.answer import Answer
from grounding_core.text.markdown import Code
from grounding_core.text.messages import excerpt, not_in_sources
from grounding_core.text.spans import Located

T = TypeVar("T")

_BUDGET = 400


class Presence(StrEnum):
    """What is known of a file, a line or a name."""

    SEEN = "seen"  # the evidence holds it
    EXISTS = "exists"  # the workspace holds it, but it was not retrieved
    UNKNOWN = "unknown"  # there is reason to think that it exists, or no way to tell
    MISSING = "missing"


@dataclass(frozen=True, slots=True)
class Resolution:
    """The outcome of a look-up.

    Attributes:
        real: The thing's full name, where it was found.
        evidence: What shows that it exists; if it is MISSING, what shows that it does not.
        suggestions: The nearest real values.
    """

    presence: Presence
    real: str | None = None
    evidence: Evidence | None = None
    suggestions: tuple[str, ...] = ()


def ruling_for(kind: str, span: Located, name: str, found: Resolution) -> Ruling:
    """The usual ruling on a look-up, with a code such as `path_not_found` for the kind "path"."""
    status, code, message = {
        Presence.SEEN: (Status.SUPPORTED, "found", "is in the sources"),
        Presence.EXISTS: (Status.UNVERIFIED, "not_retrieved", "exists, but it was not retrieved"),
        Presence.UNKNOWN: (Status.UNVERIFIED, "unconfirmed", ""),
        Presence.MISSING: (Status.FABRICATED, "not_found", ""),
    }[found.presence]
    said = f"{excerpt(name)} {message}." if message else not_in_sources(name, found.suggestions)
    return Ruling(span, status, f"{kind}_{code}", said, found.evidence, found.suggestions)


class ReferenceCheck(Check[Found]):
    """Rules on each mention. What the answer only proposes or denies is never flagged."""

    phase = Phase.LOCATION
    reads_examples = True

    @abstractmethod
    def rule_on(self, mention: Found, context: Context) -> Iterable[Ruling | None]:
        """What the evidence and the workspace say of one mention."""

    def is_asserted(self, mention: Found, answer: Answer) -> bool:
        """Whether the answer takes the thing to exist."""
        return usage_of(answer, mention) is Usage.USED

    def judge(self, found: Sequence[Found], context: Context) -> Iterator[Claim]:
        for mention in found:
            # A block is many things, of which an earlier check may have taken one.
            is_taken = context.claimed(mention) and not isinstance(mention, Code)
            rulings = () if is_taken else self.rule_on(mention, context)
            for ruling in filter(None, rulings):
                if ruling.status is Status.SUPPORTED or self.is_asserted(mention, context.answer):
                    yield ruling.as_claim(self, context)


def sees_whole_project(context: Context) -> bool:
    """False for an agent with no workspace: it knows more of its project than it was shown."""
    return context.workspace is not None or not context.evidence.view(is_exploring)


def per_answer(compute: Callable[[Context, str], T]) -> Callable[[Context, str], T]:
    """Makes a look-up run once for each name in an answer."""

    def results(_: Answer) -> dict[str, Any]:
        return {}

    @wraps(compute)
    def cached(context: Context, name: str) -> T:
        done: dict[str, T] = context.answer.view(results)
        if name not in done:
            done[name] = compute(context, name)
        return done[name]

    return cached


def within_budget(context: Context, task: str) -> bool:
    """Counts one more costly task, so that time does not grow with answer and evidence at once."""
    spent = context.answer.view(_spent)
    spent[task] += 1
    return spent[task] <= _BUDGET


def _spent(_: Answer) -> Counter[str]:
    return Counter()
