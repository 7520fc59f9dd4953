"""The calls and commands in the evidence that may have changed something."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from grounding_core.checks.agent.command_log import is_test_call
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.evidence.tools.actions import Action, ActionKind, actions_of
from grounding_core.evidence.tools.names import keeps_notes, leaves, name_words, word_set
from grounding_core.evidence.tools.outcome import Outcome, as_record, outcome_of
from grounding_core.evidence.tools.purpose import (
    Purpose,
    purpose_named,
    purpose_of,
    verbs,
)
from grounding_core.model import Evidence, Role, ToolCall
from grounding_core.text.spans import Span
from grounding_core.text.words import stem

_SHELL_ERROR = re.compile(
    r"^(?:fatal|error|npm err!| ! \[(?:remote )?rejected)"
    r"|: (?:permission denied|cannot |no such file)",
    re.IGNORECASE | re.MULTILINE,
)
_FILE_FAMILIES = {
    ActionKind.WRITE: frozenset({"create", "update"}),
    ActionKind.EDIT: frozenset({"update"}),
    ActionKind.DELETE: frozenset({"delete"}),
}
_RECEIPT = re.compile(r"""\b(?:ok|success\w*|(?:status|state)\W+\w+ed)\b""", re.IGNORECASE)
_LONGEST_RECEIPT = 120
_READ_CHARS = 2_000
_LONGEST_VALUE = 80


class Deed(NamedTuple):
    """A call, or a program in a command line.

    Attributes:
        outcome: None where a command failed and it is not known which of its programs did.
        values: Its short arguments, in lower case.
        in_shell: Commands fail all the time, and a later one may do the job another way.
    """

    source: IndexedSource
    name: str
    purpose: Purpose
    outcome: Outcome | None
    values: frozenset[str]
    output: Span
    in_shell: bool = False

    def quote(self) -> Evidence:
        """The start of a tool's result, or the end of a command's output."""
        start, end = self.output
        if self.in_shell:
            return self.source.quote(max(start if end > start else 0, end - 300), end)
        return self.source.quote_written(start, min(end, start + 300))

    @property
    def result(self) -> str:
        """The start of the output, in lower case."""
        start, end = self.output
        content = self.source.content
        text = content.printed if self.in_shell else content.source.text
        return text[start : min(end, start + _READ_CHARS)].lower()


def deeds_in(evidence: EvidenceIndex) -> list[Deed]:
    """Every call, look-ups included, in order. Use it as a view."""
    return [deed for source in evidence.documents for deed in _deeds_of(source)]


def _deeds_of(source: IndexedSource) -> Iterator[Deed]:
    content = source.content
    actions = content.view(actions_of)
    if actions and actions[0].kind is ActionKind.RUN:
        starts = [at for at, action in enumerate(actions) if action.kind is ActionKind.RUN]
        for start, end in zip(starts, [*starts[1:], len(actions)], strict=True):
            yield from _programs(source, actions[start], actions[start + 1 : end])
    elif call := content.source.tool_call or _implied_call(source):
        purpose = purpose_of(call)
        if keeps_notes(call) and not any("id" in name_words(name) for name in call.arguments):
            purpose = purpose._replace(only_looks=True)
        elif not purpose.families:
            purpose = purpose._replace(only_looks=_only_looks(call, purpose, content.source.text))
        values = (str(value).lower() for _, value in leaves(call.arguments))
        short = frozenset(value for value in values if len(value) <= _LONGEST_VALUE)
        whole = Span(0, len(content.source.text))
        yield Deed(source, call.name, purpose, content.view(outcome_of), short, whole)


def _only_looks(call: ToolCall, purpose: Purpose, result: str) -> bool:
    """Where a name leaves it open, an act answers with a receipt and a look-up with data."""
    record = as_record(result)
    if not purpose.only_looks:
        return isinstance(record, list) and len(record) > 1
    if purpose.terms.isdisjoint(verbs("two_faced")):
        return True
    return not (len(result) < _LONGEST_RECEIPT and _RECEIPT.search(result))


def _implied_call(source: IndexedSource) -> ToolCall | None:
    """The call behind a result that was given without one, by the name in it or by its id."""
    given = source.content.source
    record = as_record(given.text)
    fields = record if isinstance(record, dict) else {}
    if isinstance(name := fields.get("tool") or fields.get("tool_name"), str):
        return ToolCall(name=name)
    if record is not None and re.fullmatch(r"[a-z]+(?:_[a-z]+|[A-Z][a-z]+)+\d?", source.id):
        return ToolCall(name=source.id)
    is_receipt = (
        not word_set("actions", "outcome", "success_keys").isdisjoint(fields) or "error" in fields
    )
    return ToolCall(name="a tool") if is_receipt or given.role is Role.TOOL_RESULT else None


def _programs(source: IndexedSource, run: Action, parts: list[Action]) -> Iterator[Deed]:
    text, (start, end) = source.content.printed, run.output
    kinds: dict[int, list[Action]] = {}
    for part in parts:
        kinds.setdefault(id(part.calls[0]), []).append(part)
    busy = [call for call in run.calls if call.program != "cd" and not call.piped]
    failed = not run.succeeded or (
        source.content.source.tool_call is not None
        and source.content.view(outcome_of) is Outcome.FAILED
    )
    failed = failed or bool(_SHELL_ERROR.search(text, max(start, end - _READ_CHARS), end))
    for call in run.calls:
        own = kinds.get(id(call), [])
        words = [call.program, *(word for word in call.operands[:2] if word.isalpha())]
        named = [word for each in [*words[1:], call.program, run.tool] for word in name_words(each)]
        purpose = purpose_named(named)
        outcome: Outcome | None = Outcome.DONE
        if failed:
            outcome = Outcome.FAILED if busy and call is busy[-1] else None
        if changes := [part for part in own if part.kind in _FILE_FAMILIES]:
            purpose = Purpose(purpose.terms, _FILE_FAMILIES[changes[0].kind])
            outcome = Outcome.DONE if call.target else outcome
        elif own or is_test_call(call) or verbs("idle") & set(map(stem, words[:2])):
            purpose = Purpose(purpose.terms, only_looks=True)
        values = (word.lower() for word in [*call.operands, call.target or ""])
        short = frozenset(value for value in values if 0 < len(value) <= _LONGEST_VALUE)
        yield Deed(source, " ".join(words), purpose, outcome, short, run.output, in_shell=True)
