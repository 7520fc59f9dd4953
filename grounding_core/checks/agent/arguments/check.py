"""Rules on each argument of a call, before the call runs."""

from __future__ import annotations

import re
from collections.abc import Mapping

from grounding_core.checks.agent.arguments.given import Given
from grounding_core.checks.agent.arguments.read import Argument, Holds
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.names import leaves
from grounding_core.model import Claim, Role, Source, Status, ToolCall
from grounding_core.text.messages import excerpt

KIND = "argument"
CODES = {
    "argument_given": "The user, the instructions or a tool result gave the value.",
    "argument_unconfirmed": "Nothing gave the value, but it may follow from what was given.",
    "argument_not_given": "Nothing gave the id, address, URL, path or amount in a tool call.",
}
_EXAMPLES = re.compile(r"(?:e\.g\.|such as|for example|examples?\b|\blike\b).*?(?:\. |\n|$)", re.I)


def rule_on_argument(
    argument: Argument, evidence: EvidenceIndex, start: int = 0, *, all_calls_seen: bool = False
) -> Claim:
    """The claim that a value was given. `start` is where it stands in the checked text."""
    given, value = evidence.view(Given.of), argument.value
    status, code, finding = Status.UNVERIFIED, "argument_unconfirmed", "was not given"
    suggestions: tuple[str, ...] = ()
    softened_by = None
    if quote := given.find(argument):
        status, code, finding = Status.SUPPORTED, "argument_given", "was given"
    elif given.follows(argument):
        softened_by, finding = "may_follow", "was not given, but may follow from what was"
    elif not evidence.readable:
        softened_by, finding = "evidence_unreadable", "may be in what could not be read"
    # The user may have agreed to a sum or a date. An id must still have had a source.
    elif (not all_calls_seen or argument.holds in (Holds.AMOUNT, Holds.DATE)) and Given(
        evidence.earlier_answers
    ).find(argument):
        softened_by, finding = "from_earlier_answer", "is only in an earlier answer"
    else:
        status, code, suggestions = Status.FABRICATED, "argument_not_given", given.nearest(argument)
        finding = "did not come from the user, the instructions or a tool result"
        finding += f"; nearest: {', '.join(map(excerpt, suggestions))}" if suggestions else ""
    return Claim(
        kind=KIND,
        text=value,
        start=start,
        end=start + len(value),
        status=status,
        code=code,
        message=f"{excerpt(argument.name)} {excerpt(value)} {finding}.",
        evidence=(quote,) if quote else (),
        suggestions=suggestions,
        softened_by=softened_by,
    )


def documentation(call: ToolCall, schema: Mapping[str, object] | None) -> Source:
    """What a tool says about itself, without its examples, which models are apt to copy."""
    told = [str(value) for keys, value in leaves(schema) if keys[-1] == "description"]
    text = _EXAMPLES.sub(" ", "\n".join([call.description or "", *told]))
    return Source(text=text, id=f"{call.name} description", role=Role.INSTRUCTIONS)
