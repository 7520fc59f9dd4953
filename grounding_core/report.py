"""The result of a check, and the errors that carry it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from pydantic import Field, computed_field, model_validator

from grounding_core.editing.citing import Citation, Marker, find_citations, with_markers
from grounding_core.editing.repair import Repair, repair
from grounding_core.model import Claim, Frozen, JsonObject, Review, Source, Status
from grounding_core.risk import estimate_risk

SCHEMA_VERSION = 2
HARD_STATUSES = (Status.FABRICATED.value, Status.CONTRADICTED.value)
REFUSAL_KIND = "refusal"
MARKED_UNVERIFIED_CODE = "marked_unverified"
FEEDBACK_OPENING = "Your previous answer made claims that the sources do not support:"
SWITCHED_OFF = "switched off"
_LISTED_CLAIMS = 20


class Verdict(StrEnum):
    """The result for a whole answer."""

    UNCHECKED = "unchecked"
    UNGROUNDED = "ungrounded"
    CONTESTED = "contested"
    ABSTAINED = "abstained"
    GROUNDED = "grounded"


class Reason(StrEnum):
    """Why an answer is unchecked."""

    NO_EVIDENCE_CAPTURED = "no_evidence_captured"
    UNREADABLE_EVIDENCE = "unreadable_evidence"
    TOO_LARGE = "too_large"
    INCOMPLETE_ANSWER = "incomplete_answer"
    REVIEW_FAILED = "review_failed"
    ERROR = "error"
    NOTHING_TO_CHECK = "nothing_to_check"


class EvidenceOrigin(StrEnum):
    """Where an adapter found the evidence."""

    RETRIEVER = "retriever"
    TOOL = "tool"
    PROMPT = "prompt"
    EARLIER_TURN = "earlier_turn"
    CALLER = "caller"


class RunInfo(Frozen):
    """The framework run that produced an answer.

    Attributes:
        check_seconds: How long the rules took. A report with no run is the same each time.
    """

    id: str | None = None
    time: datetime | None = None
    tags: tuple[str, ...] = ()
    metadata: JsonObject = Field(default_factory=dict)
    model: str | None = None
    evidence_from: tuple[EvidenceOrigin, ...] = ()
    check_seconds: float | None = None


class Skipped(Frozen):
    """A check that did not apply, and why."""

    check: str
    reason: str


class Attempt(Frozen):
    """One draft of an answer that was retried."""

    answer: str
    verdict: Verdict
    flags: tuple[Claim, ...] = ()


class Report(Frozen):
    """An answer, its sources, and what was found about each claim.

    `verdict`, `reason`, `risk`, `passed` and `flags` follow from the other fields, so they
    cannot disagree with the claims.

    Attributes:
        failure: Set when the answer could not be checked; `detail` then names the cause.
        block_on: The statuses and codes that make `passed` false. "-code" never blocks.
        attempts: After a retry or a repair, every draft in order, this answer last.
        history: The user's earlier messages.
        repairs: What `on_fail="repair"` changed in the model's draft to give this answer.
    """

    schema_version: int = SCHEMA_VERSION
    answer: str
    question: str | None = None
    sources: tuple[Source, ...] = ()
    claims: tuple[Claim, ...] = ()
    failure: Reason | None = None
    detail: str | None = None
    block_on: tuple[str, ...] = HARD_STATUSES
    skipped: tuple[Skipped, ...] = ()
    review: Review | None = None
    attempts: tuple[Attempt, ...] = ()
    run: RunInfo | None = None
    history: tuple[str, ...] = ()
    repairs: tuple[Repair, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _read_saved(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        version = fields.get("schema_version", SCHEMA_VERSION)
        # Each version has only added fields, so an earlier report needs no migration.
        if version not in range(1, SCHEMA_VERSION + 1):
            raise ValueError(
                f"this report has schema version {version}, and this release reads up to "
                f"{SCHEMA_VERSION}; upgrade grounding-middleware"
            )
        return {name: value for name, value in fields.items() if name not in _DERIVED_FIELDS}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def flags(self) -> list[Claim]:
        """The claims that are not supported."""
        return [claim for claim in self.claims if claim.status is not Status.SUPPORTED]

    @property
    def blocking(self) -> list[Claim]:
        """The flags that `block_on` names. Naming "unverified" takes in the graver statuses."""
        every = Status.UNVERIFIED in self.block_on
        return [
            flag
            for flag in self.flags
            if (every or flag.status in self.block_on or flag.code in self.block_on)
            and flag.code != MARKED_UNVERIFIED_CODE
            and f"-{flag.code}" not in self.block_on
        ]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Verdict:
        """The result for the whole answer."""
        if self.failure or not self.claims:
            return Verdict.UNCHECKED
        if flags := self.flags:
            hard = any(flag.status.hard for flag in flags)
            return Verdict.UNGROUNDED if hard else Verdict.CONTESTED
        declines = any(claim.kind == REFUSAL_KIND for claim in self.claims)
        return Verdict.ABSTAINED if declines else Verdict.GROUNDED

    @computed_field  # type: ignore[prop-decorator]
    @property
    def reason(self) -> Reason | None:
        """Why the verdict is `unchecked`; None for any other verdict."""
        return self.failure or (None if self.claims else Reason.NOTHING_TO_CHECK)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def risk(self) -> float:
        """From 0 to 1, for ranking. An answer that could not be checked has risk 1."""
        return 1.0 if self.failure else estimate_risk(self.claims, self.schema_version)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        """Whether the answer could be checked and nothing blocks it."""
        return self.failure is None and not self.blocking

    def with_claims(self, claims: Iterable[Claim]) -> Self:
        """A copy that holds these claims instead, in the order of the answer."""
        ordered = sorted(claims, key=lambda claim: (claim.start, claim.end, claim.kind))
        return self.model_copy(update={"claims": tuple(ordered)})

    def feedback(self) -> str:
        """A prompt that asks the model to correct its answer; empty when nothing is flagged."""
        flags = self.blocking or self.flags
        if not flags:
            return ""
        return (
            f"{FEEDBACK_OPENING}\n{list_claims(flags)}\n"
            "Answer again using only the sources. Correct or leave out each of these claims, "
            "and say so if the sources do not hold the answer."
        )

    def repaired(self) -> str:
        """The answer without the sentences, list items and rows that hold a blocking claim.

        A wrong number is corrected instead where the evidence gives one value for that very
        subject. The text is empty when what was dropped was the answer itself.

        Raises:
            UncheckedError: The answer could not be checked, so no part of it is known to be sound.
        """
        if self.failure:
            raise UncheckedError(self)
        return self.answer if self.passed else repair(self.answer, self.blocking, self.question)[0]

    def citations(self) -> list[Citation]:
        """Each supported sentence or row, with the source that supports it."""
        return list(find_citations(self.answer, self.claims, self.sources))

    def cited(self, marker: Marker = "[{label}]") -> str:
        """The answer with a marker on each supported sentence that does not cite already.

        Args:
            marker: A function of a `Citation`, or a template that may name `{label}`, `{id}`
                and keys of the source's metadata.
        """
        return with_markers(self.answer, self.citations(), self.claims, marker)

    def summary(self) -> str:
        """The verdict, a line for each flag, and one for whatever was not checked."""
        if self.reason:
            cause = f": {self.detail}" if self.detail else ""
            return f"{self.verdict} ({self.reason}){cause}"
        lines = [self.verdict, list_claims(self.blocking or self.flags), *self._gaps()]
        return "\n".join(filter(None, lines))

    def _gaps(self) -> Iterator[str]:
        if self.repairs:
            yield f"Repaired: {len(self.repairs)} of the draft's parts dropped or corrected"
        checks_by_reason: dict[str, list[str]] = {}
        for skipped in self.skipped:
            if skipped.reason != SWITCHED_OFF:
                checks_by_reason.setdefault(skipped.reason, []).append(skipped.check)
        for reason, checks in checks_by_reason.items():
            yield f"Not checked ({', '.join(checks)}): {reason}"
        if self.review and self.review.failure:
            yield f"Not reviewed ({self.review.failure}): {self.review.detail or 'no opinion'}"

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        # The default would print every source, and those are private.
        return f"<Report {self.verdict}: {len(self.claims)} claims, {len(self.flags)} flagged>"

    def to_html(self) -> str:
        """The notebook view, as an HTML fragment with its own styles and no script."""
        from grounding_core.render.html import report_html  # Jinja is slow to import

        return report_html(self)

    def _repr_html_(self) -> str:
        return self.to_html()


_DERIVED_FIELDS = frozenset({"flags", "verdict", "reason", "risk", "passed"})


def list_claims(claims: Sequence[Claim]) -> str:
    """One bullet for each distinct message."""
    messages = list(dict.fromkeys(claim.message for claim in claims))
    lines = [f"- {message}" for message in messages[:_LISTED_CLAIMS]]
    if len(messages) > _LISTED_CLAIMS:
        lines.append(f"- and {len(messages) - _LISTED_CLAIMS} more")
    return "\n".join(lines)


class GroundingError(Exception):
    """An answer did not pass. `report` says why.

    Not a ValueError, because LlamaIndex swallows those when a parser raises them.
    """

    def __init__(self, report: Report) -> None:
        Exception.__init__(self, f"The answer is {report.summary()}")
        self.report = report

    def __reduce__(self) -> tuple[type[Self], tuple[Report]]:
        return type(self), (self.report,)


class FabricationError(GroundingError):
    """A claim in the answer blocks it."""


class UncheckedError(GroundingError):
    """The answer could not be checked. `on_unchecked="warn"` logs this instead."""
