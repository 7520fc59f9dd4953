"""The values that every layer shares: sources, claims and reviews."""

from __future__ import annotations

import json
from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator


class Status(StrEnum):
    """What the evidence says about a claim."""

    SUPPORTED = "supported"
    UNVERIFIED = "unverified"
    FABRICATED = "fabricated"
    CONTRADICTED = "contradicted"

    @property
    def hard(self) -> bool:
        """Whether the status rests on proof, and so blocks by default."""
        return self in (Status.FABRICATED, Status.CONTRADICTED)

    @property
    def severity(self) -> int:
        """0 for supported, rising to 3 for contradicted."""
        return _SEVERITY[self]


_SEVERITY = {status: rank for rank, status in enumerate(Status)}


class Stage(StrEnum):
    """The part of the pipeline that decided a claim."""

    RULE = "rule"
    SUPPORT = "support"
    REVIEW = "review"


class Role(StrEnum):
    """Where a source came from, which decides how much it proves."""

    DOCUMENT = "document"
    TOOL_RESULT = "tool_result"
    INSTRUCTIONS = "instructions"
    USER = "user"
    EARLIER_ANSWER = "earlier_answer"


def _as_json_object(value: object) -> object:
    # Frameworks put arbitrary objects in metadata; a report must still survive JSON.
    if value is None:
        return {}
    return _as_json(value, depth=0) if isinstance(value, Mapping) else value


_MAX_METADATA_DEPTH = 32


def _as_json(value: object, depth: int) -> Any:
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        return float(value) if value - value == 0 else str(value)
    if depth > _MAX_METADATA_DEPTH:
        raise ValueError(f"nested more than {_MAX_METADATA_DEPTH} deep, or contains itself")
    if isinstance(value, Mapping):
        return {str(key): _as_json(item, depth + 1) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple):
        return [_as_json(item, depth + 1) for item in value]
    return str(value)


JsonObject = Annotated[dict[str, Any], BeforeValidator(_as_json_object)]


class Frozen(BaseModel):
    """An immutable model whose JSON also carries lone surrogates."""

    model_config = ConfigDict(frozen=True, defer_build=True, extra="forbid")

    def model_dump_json(self, *, indent: int | None = None, **options: Any) -> str:
        try:
            return super().model_dump_json(indent=indent, **options)
        except ValueError:
            # Lone surrogates have no UTF-8 form, so only the escaping encoder can write them.
            options.pop("ensure_ascii", None)
            return json.dumps(self.model_dump(**options), indent=indent)

    @classmethod
    def model_validate_json(cls, json_data: str | bytes | bytearray, **options: Any) -> Self:
        return cls.model_validate(json.loads(json_data), **options)


class ToolCall(Frozen):
    """The call that produced a tool result. Its arguments are model-written."""

    name: str
    arguments: JsonObject = Field(default_factory=dict)
    succeeded: bool = True


class Source(Frozen):
    """One piece of evidence: a retrieved document, a tool result or a prompt.

    Attributes:
        text: The content, as the model saw it.
        id: The name used in reports. Defaults to the source's position, from 1.
        path: The file that the text comes from.
        start_line: The line of that file on which the text starts.
        metadata: Title, URL, page and so on. Its values count as evidence too.
        role: Where the text came from.
        label: The citation label that the model saw, such as "3" for "[3]".
        tool_call: For a tool result, the call that produced it.
        whole_file: Whether the text is all of `path`.
        readable: False when part of the content, such as an image, is not in `text`.
    """

    text: str
    id: Annotated[str | None, BeforeValidator(lambda id: None if id is None else str(id))] = None
    path: Annotated[str | None, BeforeValidator(lambda at: None if at is None else str(at))] = None
    start_line: int | None = None
    metadata: JsonObject = Field(default_factory=dict)
    role: Role = Role.DOCUMENT
    label: str | None = None
    tool_call: ToolCall | None = None
    whole_file: bool = False
    readable: bool = True


class Evidence(Frozen):
    """A quoted stretch of a source.

    `source_index` is the position in `Report.sources`, whose text the offsets slice. It is
    None for what has no such position: the question, the history, metadata, a workspace file.
    """

    source_id: str
    start: int
    end: int
    text: str
    source_index: int | None = None


class Claim(Frozen):
    """A stretch of the answer and what the evidence says about it.

    Attributes:
        kind: What is claimed, such as "path" or "number".
        text: Always `answer[start:end]`.
        code: A stable, machine-readable reason, such as "path_not_found".
        message: One sentence, fit for a person and for a retry prompt.
        suggestions: The nearest real values.
        derivation: The working that gives a derived value.
        score: From 0 to 1, how likely the claim is to be wrong, where a model estimates that.
    """

    kind: str
    text: str
    start: int
    end: int
    status: Status
    code: str
    message: str
    evidence: tuple[Evidence, ...] = ()
    suggestions: tuple[str, ...] = ()
    stage: Stage = Stage.RULE
    derivation: str | None = None
    score: float | None = None

    @model_validator(mode="after")
    def _offsets_fit_text(self) -> Self:
        if self.start < 0 or self.end - self.start != len(self.text):
            raise ValueError("start and end must be the offsets of text in the answer")
        return self


REVIEW_CODES: Mapping[str, str] = {
    "review_unsupported": "A reviewer finds no support for the statement in the sources.",
    "review_overstated": "A reviewer finds that the statement goes further than the sources.",
    "review_contradicted": "A reviewer quotes a passage that says otherwise. Hard from a chat "
    "model, unverified from the NLI model.",
    "review_cleared": "A reviewer quotes a passage that supports what the rules left unverified.",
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
    """

    kind: FindingKind | None
    quote: str
    source_quote: str | None = None
    explanation: str | None = None
    score: float | None = None
    drop_reason: DropReason | None = None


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
