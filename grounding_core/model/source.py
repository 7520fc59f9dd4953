"""A piece of evidence, and the tool call that produced it."""

from __future__ import annotations

from enum import StrEnum
from typing import Annotated

from pydantic import BeforeValidator, Field

from grounding_core.model.frozen import Frozen, JsonObject


class Role(StrEnum):
    """Where a source came from, which decides how much it proves."""

    DOCUMENT = "document"
    TOOL_RESULT = "tool_result"
    INSTRUCTIONS = "instructions"
    USER = "user"
    EARLIER_ANSWER = "earlier_answer"


class ToolCall(Frozen):
    """The call that produced a tool result. Its arguments are model-written.

    Attributes:
        description: What the tool says that it does, where that is known.
    """

    name: str
    arguments: JsonObject = Field(default_factory=dict)
    succeeded: bool = True
    description: str | None = None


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
