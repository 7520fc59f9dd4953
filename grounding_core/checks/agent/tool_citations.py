"""The opt-in citation policy. One table of tools gives both its prompt and its verifier."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, NamedTuple

from grounding_core.checks.agent import tool_use
from grounding_core.checks.agent.actions.deeds import Deed, deeds_in
from grounding_core.checks.agent.actions.read import cue
from grounding_core.checks.base import Check, Context, Phase
from grounding_core.checks.code.lookup import Presence, Resolution
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.outcome import Outcome
from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.asides import read_asides
from grounding_core.text.citations import read_citations
from grounding_core.text.lexicon import any_of
from grounding_core.text.messages import excerpt
from grounding_core.text.sentences import Sentence
from grounding_core.text.stance import Stance

_ARGUMENT = r"(?:[^()\n]|\([^()\n]{0,200}+\)){1,600}+"
_DENIAL = re.compile(r"\b(?:no|not|nothing|none)\b|n't\b")
_UNVERIFIED_MARK = "[unverified]"
_SUBSTANTIAL_WORDS = 25


@dataclass(frozen=True)
class CitableTool:
    """A row of the policy's table, cited as `name(argument)`.

    Attributes:
        meaning: What the citation stands for, as the model is told.
        tool: The tool that must have been called with the cited argument; by default `name`.
    """

    name: str
    argument: str
    meaning: str
    _: KW_ONLY
    tool: str | None = None

    def __post_init__(self) -> None:
        if not self.name.isidentifier():
            raise ValueError(f"a citation cannot be named {self.name!r}; use one word")

    def look_up(
        self, cited: str, evidence: EvidenceIndex, workspace: Workspace | None
    ) -> Resolution:
        """Whether the evidence records the cited use."""
        return tool_use.was_called_with(self.tool or self.name, cited, evidence)


@dataclass(frozen=True, kw_only=True)
class _BuiltinTool(CitableTool):
    find: Callable[[str, EvidenceIndex, Workspace | None], Resolution]

    def look_up(
        self, cited: str, evidence: EvidenceIndex, workspace: Workspace | None
    ) -> Resolution:
        return self.find(cited, evidence, workspace)


_BUILTIN_TOOLS = (
    _BuiltinTool("Read", "path:line", "lines that you read", find=tool_use.was_read),
    _BuiltinTool("Edit", "path:line", "a change that you made", find=tool_use.was_changed),
    _BuiltinTool("Write", "path", "a file that you wrote", find=tool_use.was_changed),
    _BuiltinTool("Bash", "command", "a command that you ran", find=tool_use.was_run),
    _BuiltinTool("Grep", "pattern", "a search that you made", find=tool_use.was_searched),
    _BuiltinTool("MCP", "server.tool", "an MCP tool that you called", find=tool_use.was_called),
)


class CitationPolicy:
    """The built-in table of citable tools, extended or overridden by name with `extra_tools`."""

    def __init__(self, extra_tools: Iterable[CitableTool] = ()) -> None:
        self.tools = tuple({tool.name: tool for tool in (*_BUILTIN_TOOLS, *extra_tools)}.values())
        self.checks: tuple[Check[Any], ...] = (ToolCitationCheck(self.tools), UncitedCheck())

    @property
    def prompt(self) -> str:
        """The text for the system prompt."""
        forms = [f"- {tool.name}({tool.argument}) for {tool.meaning}" for tool in self.tools]
        return "\n".join(
            [
                "Back each factual claim in your answer with a citation that can be checked, "
                "in the same sentence and in one of these forms:",
                *forms,
                "- [n] for the source numbered n",
                "Cite only what you really did or saw in this conversation. Where you cannot "
                f"cite a claim, put {_UNVERIFIED_MARK} at the end of its sentence.",
            ]
        )


def citation_policy(extra_tools: Iterable[CitableTool] = ()) -> str:
    """Prompt text that asks for checkable citations. `citation_policy=True` verifies them."""
    return CitationPolicy(extra_tools).prompt


class _Cited(NamedTuple):
    start: int
    end: int
    tool: CitableTool
    argument: str


class ToolCitationCheck(Check[_Cited]):
    """Looks up each citation such as `Read(app.py:12)` in the record of tool calls."""

    name = "tool_citation"
    phase = Phase.ADDRESS
    codes: ClassVar[Mapping[str, str]] = {
        "tool_citation_found": "The evidence records the cited use of the tool.",
        "tool_citation_unconfirmed": "What is cited may exist, but the evidence does not show it.",
        "tool_citation_failed": "The cited call failed, and the answer does not say so.",
        "tool_citation_not_found": "No tool call did what is cited, or the cited file or line "
        "does not exist.",
    }

    def __init__(self, tools: Sequence[CitableTool]) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._pattern = re.compile(rf"(?<![\w.])({any_of(self._tools)})\(({_ARGUMENT})\)")

    def find(self, answer: Answer) -> Iterator[_Cited]:
        for match in self._pattern.finditer(answer.regions.body):
            tool, argument = self._tools[match[1]], _unquoted(match[2].strip())
            if argument and argument != tool.argument:  # else it only names the form
                yield _Cited(*match.span(), tool, argument)

    def judge(self, found: Sequence[_Cited], context: Context) -> Iterator[Claim]:
        for cited in found:
            result = cited.tool.look_up(cited.argument, context.evidence, context.workspace)
            status, code, finding = _OUTCOMES.get(result.presence, _UNCONFIRMED)
            if status is Status.SUPPORTED and (failed := _failure_cited(cited, result, context)):
                # A failing command still shows things, so citing one is no proof of a fault.
                status = Status.UNVERIFIED if failed.in_shell else Status.CONTRADICTED
                code, finding = "tool_citation_failed", "cites a call that failed"
            hint = ", ".join(map(excerpt, result.suggestions))
            written = excerpt(context.answer.text[cited.start : cited.end])
            yield self.claim(
                context,
                cited,
                status,
                code,
                f"{written} {finding}{f'; nearest: {hint}' if hint else ''}.",
                evidence=[result.evidence] if result.evidence else (),
                suggestions=result.suggestions,
            )


def _failure_cited(cited: _Cited, found: Resolution, context: Context) -> Deed | None:
    """The call behind a citation, if it failed and the words before the citation do not say so."""
    quote, before = found.evidence, context.answer.folded[: cited.start].rpartition("\n")[2]
    if quote is None or cue("failure").search(before) or _DENIAL.search(before):
        return None
    failed = (
        deed
        for deed in context.evidence.view(deeds_in)
        if deed.outcome is Outcome.FAILED and deed.source.position == quote.source_index
        if not deed.in_shell or deed.quote().end == quote.end
    )
    return next(failed, None) if cited.tool.name != "Read" else None


_OUTCOMES = {
    Presence.SEEN: (Status.SUPPORTED, "tool_citation_found", "is in the record"),
    Presence.MISSING: (Status.FABRICATED, "tool_citation_not_found", "matches no tool call"),
}
_UNCONFIRMED = (Status.UNVERIFIED, "tool_citation_unconfirmed", "is not shown by any tool result")


class UncitedCheck(Check[Sentence]):
    """Flags a substantial answer that cites nothing, at its first statement."""

    name = "citation_policy"
    phase = Phase.SUPPORT
    whole_sentences = True
    codes: ClassVar[Mapping[str, str]] = {
        "citation_required": f"The answer has {_SUBSTANTIAL_WORDS} words or more that it does "
        "not mark unverified, and no citation.",
    }

    def find(self, answer: Answer) -> Iterator[Sentence]:
        asides = answer.view(read_asides)
        for sentence in answer.sentences:
            marked = answer.stance_at(sentence.start) is Stance.MARKED_UNVERIFIED
            if not marked and sentence not in asides:
                yield sentence

    def judge(self, found: Sequence[Sentence], context: Context) -> Iterator[Claim]:
        cites = context.answer.view(read_citations) or any(
            claim.kind == ToolCitationCheck.name for claim in context.claims
        )
        if not cites and sum(len(each.text.split()) for each in found) >= _SUBSTANTIAL_WORDS:
            message = f"The answer cites nothing; cite each claim, or mark it {_UNVERIFIED_MARK}."
            yield self.claim(context, found[0], Status.UNVERIFIED, "citation_required", message)


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'`" else text
