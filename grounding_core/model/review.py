"""A second model's opinion."""

from __future__ import annotations

from collections.abc import Mapping
from enum import StrEnum

from grounding_core.model.frozen import Frozen

REVIEW_CODES: Mapping[str, str] = {
    "review_unsupported": "A reviewer finds no support for the statement in the sources. Hard "
    "from a strict reviewer, unless it is advice.",
    "review_overstated": "A reviewer finds that the statement goes further than the sources. Hard "
    "from a strict reviewer, unless it is advice.",
    "review_contradicted": "A reviewer quotes a passage that says otherwise. Hard from a chat "
    "model, unverified from the NLI model.",
    "review_cleared": "A reviewer gives a passage, or working, for what the rules left unverified.",
    "review_appealed": "A block, lowered because a reviewer gives a passage that holds the value, "
    "or working that comes to it.",
}


class FindingKind(StrEnum):
    """What a reviewer says about a quote."""

    UNSUPPORTED = "unsupported"
    OVERSTATED = "overstated"
    CONTRADICTED = "contradicted"
    IGNORED_REQUEST = "ignored_request"
    SUPPORTED = "supported"


class DropReason(StrEnum):
    """Why a reviewer's finding was not believed."""

    MALFORMED = "malformed"
    QUOTE_NOT_FOUND = "quote_not_found"
    SOURCE_QUOTE_NOT_FOUND = "source_quote_not_found"
    SOURCES_HOLD_STATEMENT = "sources_hold_statement"
    NOT_ASSERTED = "not_asserted"
    ALLOWED = "allowed"
    PROVED_BY_RULE = "proved_by_rule"
    NOT_PROVED = "not_proved"
    NOTHING_TO_CLEAR = "nothing_to_clear"
    DUPLICATE = "duplicate"
    TOO_MANY = "too_many"


class ReviewFailure(StrEnum):
    """Why a review gave no opinion."""

    TIMEOUT = "timeout"
    RATE_LIMITED = "rate_limited"
    REFUSED = "refused"
    UNREADABLE_REPLY = "unreadable_reply"
    NOT_INDEPENDENT = "not_independent"
    ERROR = "error"


class Finding(Frozen):
    """One thing that a reviewer said, in its own words.

    Attributes:
        kind: None when the reviewer named no known kind.
        quote: From the answer or, for an ignored request, from the question.
        source_quote: The passage that contradicts or supports the quote.
        explanation: Never verified, and so never part of a claim's message.
        score: From 0 to 1, how likely the quote is to be wrong, where the reviewer gives that.
        drop_reason: Why the finding was not believed; None for one that was.
        material: False for advice or a courtesy, on which nobody would rely as on a fact.
        working: The calculation that is said to give a quoted number.
    """

    kind: FindingKind | None
    quote: str
    source_quote: str | None = None
    explanation: str | None = None
    score: float | None = None
    drop_reason: DropReason | None = None
    material: bool = True
    working: str | None = None


class Review(Frozen):
    """A second model's opinion of an answer.

    Attributes:
        model: The model that replied or, if the reply names none, the one that was asked.
        family: Its family; None for a function that names no model.
        failure: Set when there is no opinion, which is no approval; `detail` gives the cause.
        findings: What the guard verified.
        dropped: What it did not, each with its `drop_reason`.
        omitted: What the reviewer was not shown, in a sentence; None when it was shown all.
        calls: The requests made to the model.
        input_tokens: None where the model does not say, like `output_tokens`.
        seconds: The time that the review took, by the clock.
        cached: Whether the model's earlier reply to the same request served, at no cost.
    """

    model: str
    family: str | None = None
    failure: ReviewFailure | None = None
    detail: str | None = None
    findings: tuple[Finding, ...] = ()
    dropped: tuple[Finding, ...] = ()
    omitted: str | None = None
    calls: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float = 0.0
    cached: bool = False
