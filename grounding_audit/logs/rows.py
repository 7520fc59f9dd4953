"""A row as it comes out of a file."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from grounding_audit.files import BadRow
from grounding_audit.traces.span import Span

# What comes with a log that was pasted from a chat or annotated by hand.
FENCE = re.compile(r"```\w*+")
REMARK = re.compile(rf"(?:#|//).*+|{FENCE.pattern}")


class RawRow(NamedTuple):
    """A row's fields, or their JSON text for a worker to parse, or why there is neither.

    Attributes:
        spans: For a trace, all its spans. The fields are then those that describe it.
    """

    line: int
    content: dict[str, Any] | str
    problem: str | None = None
    spans: Sequence[Span] = ()

    def fields(self) -> dict[str, Any]:
        """The row's values by column."""
        if self.problem:
            raise BadRow(self.problem)
        if isinstance(self.content, dict):
            return self.content
        try:
            fields = json.loads(self.content, strict=False)
        except ValueError as error:
            raise BadRow(f"it is not valid JSON ({getattr(error, 'msg', error)})") from None
        except RecursionError:
            raise BadRow("it is nested too deeply to read") from None
        if not isinstance(fields, dict):
            raise BadRow("it is not a JSON object")
        return fields
