"""What a check is, and what it is handed."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.model import Claim, Evidence, Stage, Status
from grounding_core.text.answer import Answer
from grounding_core.text.spans import Located, SpanSet
from grounding_core.text.views import lazy

Found = TypeVar("Found", bound=Located)

STATEMENT_KIND = "statement"


class Phase(IntEnum):
    """When a check runs. It is handed the claims of all earlier phases."""

    ADDRESS = 10  # URLs, tool citations
    LOCATION = 20  # paths, lines, commands
    NAME = 30  # symbols, keys, identifiers, dates
    VALUE = 40  # numbers, quotes, proper names
    STATEMENT = 50  # polarity, record fields, refusals
    ATTRIBUTION = 60  # citations, bluffs
    SUPPORT = 70  # whole sentences
    UNREAD = 80  # what none of those could read


@dataclass(frozen=True)
class Context:
    """All that a check may look at.

    Attributes:
        claims: What the earlier phases found.
        known_commands: Commands that exist although no source lists them.
        threshold: The score above which a sentence is unverified; None for the fitted one.
        all_calls_seen: Whether the evidence holds every tool call of the conversation.
    """

    answer: Answer
    evidence: EvidenceIndex
    question: str | None = None
    workspace: Workspace | None = None
    claims: Sequence[Claim] = ()
    known_commands: frozenset[str] = frozenset()
    threshold: float | None = None
    all_calls_seen: bool = False

    def claimed(self, span: Located) -> bool:
        """Whether an earlier phase already took part of a span for a specific of its own."""
        return self._claimed.overlaps(span.start, span.end)

    @lazy
    def _claimed(self) -> SpanSet:
        return SpanSet(self.claims)


@dataclass(frozen=True, slots=True)
class Flag(Generic[Found]):
    """A hard claim, with the candidate that it was made from, as a softener sees it."""

    claim: Claim
    found: Found
    context: Context


@dataclass(frozen=True)
class Softener(Generic[Found]):
    """A named ground on which a hard flag is only `unverified`.

    The ground must lie in the claim's own sentence or list, or in the evidence.

    Attributes:
        name: Its name in `Claim.softened_by` and in `Checker(disable=...)`.
        reason: The words that the message gains, such as "offered as a guess".
        code: The softened claim's code.
        softens: The statuses and codes that it may soften.
    """

    name: str
    reason: str
    applies: Callable[[Flag[Found]], bool]
    code: str
    softens: Collection[str] = (Status.FABRICATED,)


class Check(ABC, Generic[Found]):
    """One kind of claim: `find` reads the answer, and `judge` looks each find up.

    Attributes:
        name: The `kind` of the check's claims, and its name in `Checker(disable=...)`.
        codes: Each code that the check gives, with its meaning.
        languages: The only languages that the check applies to; None for all.
        whole_sentences: Whether `find` yields sentences, not the specifics within them.
        reads_examples: Whether the check tells made-up examples from real instances itself.
            Otherwise a hard flag within an example is softened.
        softeners: The check's own grounds for lowering a hard flag, tried after the common ones.
    """

    name: ClassVar[str]
    codes: ClassVar[Mapping[str, str]] = {}
    phase: ClassVar[Phase] = Phase.VALUE
    stage: ClassVar[Stage] = Stage.RULE
    languages: ClassVar[frozenset[str] | None] = None
    whole_sentences: ClassVar[bool] = False
    reads_examples: ClassVar[bool] = False
    softeners: ClassVar[Sequence[Softener[Any]]] = ()

    @abstractmethod
    def find(self, answer: Answer) -> Iterable[Found]:
        """The candidates in an answer: any objects with `start` and `end`."""

    @abstractmethod
    def judge(self, found: Sequence[Found], context: Context) -> Iterable[Claim]:
        """The claims among the candidates. Not called when there are none."""

    def unread(self, context: Context) -> Iterable[str]:
        """Why parts of the answer that are this check's to read were not, for `Report.skipped`."""
        return ()

    def claim(
        self,
        context: Context,
        span: Located,
        status: Status,
        code: str,
        message: str,
        *,
        evidence: Iterable[Evidence] = (),
        suggestions: Iterable[str] = (),
        derivation: str | None = None,
        score: float | None = None,
    ) -> Claim:
        """A claim of this check's kind about a span of the answer."""
        return Claim(
            kind=self.name,
            text=context.answer.text[span.start : span.end],
            start=span.start,
            end=span.end,
            status=status,
            code=code,
            message=message,
            evidence=tuple(evidence),
            suggestions=tuple(suggestions),
            stage=self.stage,
            derivation=derivation,
            score=score,
        )


class Ruling(NamedTuple):
    """What a check finds of a span."""

    span: Located
    status: Status
    code: str
    message: str
    evidence: Evidence | None = None
    suggestions: tuple[str, ...] = ()

    def as_claim(self, check: Check[Any], context: Context) -> Claim:
        """The claim that a check makes of it."""
        span, status, code, message, shown, nearest = self
        evidence = [shown] if shown else []
        return check.claim(
            context, span, status, code, message, evidence=evidence, suggestions=nearest
        )


def hard_if(proved: object) -> Status:
    """The status of something missing, by whether all the places where it could be were seen."""
    return Status.FABRICATED if proved else Status.UNVERIFIED
