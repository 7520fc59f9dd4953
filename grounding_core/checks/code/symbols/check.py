"""Functions, classes, members and keyword arguments: a name that the answer uses must be real."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.checks.code.cues import has_noun
from grounding_core.checks.code.foreign_names import FOREIGN_NAMES
from grounding_core.checks.code.lines.mentions import line_mentions
from grounding_core.checks.code.lines.resolve import view_file
from grounding_core.checks.code.paths.mentions import path_mentions
from grounding_core.checks.code.paths.resolve import PathIndex, Presence, Resolution
from grounding_core.checks.code.symbols.block_calls import block_calls
from grounding_core.checks.code.symbols.mentions import (
    NameMention,
    is_compound,
    name_mentions,
    own_names,
)
from grounding_core.checks.code.symbols.placements import Placement, placement_of
from grounding_core.checks.code.symbols.resolve import SymbolIndex, resolve_symbol
from grounding_core.checks.code.symbols.signatures import Signatures
from grounding_core.checks.code.usage import Usage, proposed_names, usage_of
from grounding_core.evidence.tools.activity import is_exploring
from grounding_core.evidence.tools.standard_names import is_standard_name, is_standard_namespace
from grounding_core.model import Claim, Evidence, Status
from grounding_core.text.answer import Answer
from grounding_core.text.messages import excerpt, nearest, not_in_sources
from grounding_core.text.spans import Span, SpanSet
from grounding_core.text.stance import Stance

_STUDIED_PER_ANSWER = 500
_LONGEST_NEIGHBOUR = 80
_LISTED_BEFORE = re.compile(r"`(\w++)(?:\(\))?`(?:,|,? or|,? and) `$")
_LISTED_AFTER = re.compile(r"(?:\(\))?`(?:,|,? or|,? and) `(\w++)")


class _Use(NamedTuple):
    """A name in the prose, or a call in a code block with the class that it is called on."""

    start: int
    end: int
    mention: NameMention
    in_block: bool = False
    owner: str | None = None


class _Finding(NamedTuple):
    """What is wrong with a name. It blocks only if it is `proved` and the answer asserts it."""

    span: Span
    code: str
    message: str
    proved: bool = False
    evidence: Evidence | None = None
    suggestions: tuple[str, ...] = ()


class SymbolCheck(Check[_Use]):
    """Looks each part of a dotted name up, then holds it against its class, file and signature."""

    name = "symbol"
    softeners = FOREIGN_NAMES
    phase = Phase.NAME
    reads_examples = True
    codes: ClassVar[Mapping[str, str]] = {
        "symbol_found": "The name is defined or mentioned in the evidence.",
        "symbol_not_retrieved": "The name is in the workspace, but was not retrieved.",
        "symbol_unconfirmed": "The name is not in the evidence, but it may be a library's, or in "
        "code that an agent has not read.",
        "symbol_not_found": "The name is in neither the evidence nor the workspace.",
        "symbol_not_a_member": "The class, seen whole with its ancestors, has no such method.",
        "symbol_not_in_file": "The file, seen whole, does not hold the name said to be in it.",
        "symbol_unknown_argument": "The function's signature has no such keyword argument.",
    }

    def find(self, answer: Answer) -> Iterator[_Use]:
        for mention in answer.view(name_mentions):
            if not mention.is_key:
                yield _Use(mention.start, mention.end, mention)
        for mention, owner in block_calls(answer):
            yield _Use(mention.start, mention.end, mention, in_block=True, owner=owner)

    def judge(self, found: Sequence[_Use], context: Context) -> Iterator[Claim]:
        study = _Study(context)
        for use in found:
            if context.claimed(use):
                continue
            findings = list(study.faults(use))
            for finding in findings:
                usage = usage_of(context.answer, use)
                if usage.is_claim and not _only_reasons_about(use, usage, finding, context):
                    yield self._flag(finding, usage, context)
            if not findings and (shown := study.proof(use)):
                message = f"{excerpt(context.answer.text[use.start : use.end])} is in the sources."
                yield self.claim(
                    context, use, Status.SUPPORTED, "symbol_found", message, evidence=[shown]
                )

    def _flag(self, finding: _Finding, usage: Usage, context: Context) -> Claim:
        hard = finding.proved and (usage.asserts or _cites_instance(usage, finding.span, context))
        code = finding.code
        if code == "symbol_not_found" and not hard:
            code = "symbol_unconfirmed"
        return self.claim(
            context,
            finding.span,
            Status.FABRICATED if hard else Status.UNVERIFIED,
            code,
            finding.message,
            evidence=[finding.evidence] if finding.evidence else [],
            suggestions=finding.suggestions,
        )


def _only_reasons_about(use: _Use, usage: Usage, finding: _Finding, context: Context) -> bool:
    """Whether an agent names unread code in a condition or a generality: "if I use `X`"."""
    if usage is not Usage.TENTATIVE or finding.proved or context.workspace:
        return False
    is_guess = context.answer.stance_at(use.start) is Stance.GUESS
    return not is_guess and context.evidence.view(is_exploring)


def _cites_instance(usage: Usage, span: Span, context: Context) -> bool:
    """Whether an example is a real one from the workspace, by its pointer or its company."""
    if usage is not Usage.EXAMPLE or context.workspace is None:
        return False
    sentence = context.answer.sentence_at(span.start)
    if sentence is None:
        return False
    if context.answer.view(_pointers).overlaps(span.end, min(sentence.end, span.end + 24)):
        return True
    text, index = context.answer.text, context.evidence.view(SymbolIndex)
    before = _LISTED_BEFORE.search(text, max(span.start - _LONGEST_NEIGHBOUR, 0), span.start)
    neighbours = (before, _LISTED_AFTER.match(text, span.end))
    return any(name and is_compound(name[1]) and name[1] in index for name in neighbours)


def _pointers(answer: Answer) -> SpanSet:
    return SpanSet([*answer.view(line_mentions), *answer.view(path_mentions)])


class _Study:
    """Looks up the names of one answer, each once."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._answer = context.answer
        self._index = context.evidence.view(SymbolIndex)
        self._signatures = Signatures(context.evidence, context.workspace)
        self._resolved: dict[str, Resolution] = {}
        # An agent has read a fraction of its project, and knows more of it than it has been shown.
        self._sees_all = bool(context.workspace) or not context.evidence.view(is_exploring)

    def proof(self, use: _Use) -> Evidence | None:
        """Where the evidence holds a name's last part."""
        name = self._names(use)[-1]
        if name not in self._index or (use.in_block and name in self._answer.view(own_names)):
            return None
        return self._resolve(name).evidence

    def faults(self, use: _Use) -> Iterator[_Finding]:
        """All that is wrong with a name and the call that follows it."""
        names = self._names(use)
        is_standard = len(names) > 1 and is_standard_namespace(names[0]) and not use.owner
        if is_standard and not self._signatures.definitions(names[0], "type"):
            return
        if use.in_block:
            fault = self._in_block(use, names)
        else:
            fault = self._unseen(use, names) or self._misplaced(use, names)
        if fault:
            yield fault
        if not fault or fault.code == "symbol_not_retrieved":
            yield from self._unknown_arguments(use, names)

    def _names(self, use: _Use) -> list[str]:
        return [self._answer.text[start:end] for start, end in use.mention.parts]

    def _resolve(self, name: str) -> Resolution:
        if name not in self._resolved:
            context, suggest = self._context, len(self._resolved) < _STUDIED_PER_ANSWER
            self._resolved[name] = resolve_symbol(
                name, context.evidence, context.workspace, suggest=suggest
            )
        return self._resolved[name]

    def _is_exempt(self, name: str) -> bool:
        answer = self._answer
        return (
            is_standard_name(name)
            or name in answer.view(own_names)
            or name in answer.view(proposed_names)
        )

    def _unseen(self, use: _Use, names: list[str]) -> _Finding | None:
        """The gravest of the parts that the evidence lacks."""
        findings = [
            finding
            for position, name in enumerate(names)
            if name not in self._index and not self._is_exempt(name)
            if (finding := self._unseen_part(use, names, position))
        ]
        gravest = max(findings, key=lambda found: (found.proved, found.span), default=None)
        if gravest and gravest.code != "symbol_not_retrieved":
            return gravest
        return self._misplaced(use, names) or gravest if gravest else None

    def _unseen_part(self, use: _Use, names: list[str], position: int) -> _Finding | None:
        name, span, mention = names[position], use.mention.parts[position], use.mention
        is_last = position == len(names) - 1
        members = self._signatures.members(names[position - 1]) if position else None
        specific = (
            is_compound(name)
            or members is not None
            or (
                is_last
                and len(name) > 3
                and (mention.called or has_noun(self._answer, use, "symbol_nouns"))
            )
            or (len(name) > 3 and name.istitle() and not is_last)
        )
        if not specific and not (is_last and len(name) > 3 and not mention.embedded):
            return None  # a variable of the answer's own, such as the `x` of `x.send()`
        found = self._resolve(name)
        if found.presence is Presence.EXISTS:
            message = f"{excerpt(name)} is in the workspace, but it was not retrieved."
            return _Finding(span, "symbol_not_retrieved", message, evidence=found.evidence)
        suggestions = (members and nearest(name, members.defined)) or found.suggestions
        ruled_out = found.evidence is not None or (members is not None and members.closed)
        receiver = not is_last and name.islower()
        proved = (
            specific
            and not receiver
            and (ruled_out or (self._sees_all and not self._is_foreign(names, position)))
        )
        message = not_in_sources(name, suggestions)
        return _Finding(span, "symbol_not_found", message, proved, found.evidence, suggestions)

    def _is_foreign(self, names: list[str], position: int) -> bool:
        """Whether a member is reached through something that may be another project's library."""
        root = names[0]
        if position and self._signatures.is_made_by_library(root):
            return True
        if position == 0 or not root.islower() or root in ("self", "this", "cls"):
            return False
        is_module = len(root) <= len("plt") or (position == 1 and names[1][0].isupper())
        if is_module and root not in self._index:
            if self._context.evidence.view(PathIndex).folders.find(root):
                return False
            return len(root) <= len("plt") or self._resolve(root).presence is Presence.MISSING
        return self._index.is_imported_library(root)

    def _in_block(self, use: _Use, names: list[str]) -> _Finding | None:
        members = self._signatures.members(use.owner) if use.owner else None
        name = names[-1]
        if members is None or name in members.mentioned or self._is_exempt(name):
            return None
        if self._resolve(name).presence is not Presence.MISSING:
            return self._not_a_member(use, use.owner or "", name)
        suggestions = nearest(name, members.defined)
        message = not_in_sources(f"{use.owner}.{name}", suggestions)
        proved = members.closed or self._sees_all
        return _Finding(
            use.mention.parts[-1], "symbol_not_found", message, proved, None, suggestions
        )

    def _misplaced(self, use: _Use, names: list[str]) -> _Finding | None:
        """A real name that is put in the wrong class or file."""
        name = names[-1]
        if use.mention.embedded or self._is_exempt(name):
            return None
        if len(names) > 1 and (stranger := self._not_a_member(use, names[-2], name)):
            return stranger
        placement = placement_of(self._answer, use.mention)
        return self._not_in_file(use, name, placement) if placement else None

    def _not_a_member(self, use: _Use, owner: str, name: str) -> _Finding | None:
        is_class = owner[0].isupper() and len(owner) > 1  # `G` is a graph
        members = self._signatures.members(owner) if is_class else None
        if members is None or not members.closed or name in members.mentioned:
            return None
        suggestions = nearest(name, members.defined)
        hint = f"; nearest: {', '.join(map(excerpt, suggestions))}" if suggestions else ""
        message = f"{excerpt(owner)} has no member {excerpt(name)}{hint}."
        # An attribute can be set from outside; a method that is defined elsewhere is not.
        proved = bool(self._signatures.definitions(name, "function"))
        shown = self._signatures.definitions(owner, "type")[0].quote()
        return _Finding(
            use.mention.parts[-1], "symbol_not_a_member", message, proved, shown, suggestions
        )

    def _not_in_file(self, use: _Use, name: str, placement: Placement) -> _Finding | None:
        context = self._context
        file = view_file(placement.path, context.evidence, context.workspace)
        if file.defines(name) or (not placement.defined and file.mentions(name)):
            return None
        kinds = ("function", "type")
        known = [found for kind in kinds for found in self._signatures.definitions(name, kind)]
        elsewhere = next((found for found in known if found.path), None)
        absent = file.complete and not file.mentions(name)
        if not absent and not (elsewhere and placement.defined):
            return None
        if not absent and file.exports(name):
            return None
        home = (elsewhere.path,) if elsewhere and elsewhere.path else ()
        hint = f"; it is defined in {excerpt(home[0])}" if home else ""
        verdict = "is not in" if absent else "is not seen to be defined in"
        message = f"{excerpt(name)} {verdict} {excerpt(placement.path)}{hint}."
        proved = absent and placement.defined and not file.changed
        proved = proved and not file.has_wildcard_import
        shown = elsewhere.quote() if elsewhere else None
        return _Finding(use.mention.parts[-1], "symbol_not_in_file", message, proved, shown, home)

    def _unknown_arguments(self, use: _Use, names: list[str]) -> Iterator[_Finding]:
        name = names[-1]
        if (
            not use.mention.keywords
            or self._is_exempt(name)
            or self._is_foreign(names, len(names) - 1)
        ):
            return
        signature = self._signatures.parameters(name)
        for span in use.mention.keywords:
            keyword = self._answer.text[span.start : span.end]
            if keyword in self._answer.view(proposed_names) or (
                signature and keyword in signature[0]
            ):
                continue
            unknown = self._resolve(keyword).presence is Presence.MISSING
            if signature:
                suggestions = nearest(keyword, signature[0] - {"self", "cls"}, cutoff=0)
                message = f"{excerpt(name)} takes no argument {excerpt(keyword)}."
                # Another class's method of the same name may take it.
                is_this_one = len(names) == 1 or use.owner is not None
                is_bare = is_this_one and not self._signatures.is_decorated(name)
                proved = self._sees_all and (unknown or is_bare)
                yield _Finding(
                    span,
                    "symbol_unknown_argument",
                    message,
                    proved,
                    signature[1].quote(),
                    suggestions,
                )
            elif unknown and not use.in_block and name in self._index and len(keyword) > 3:
                yield _Finding(span, "symbol_unconfirmed", not_in_sources(keyword))
