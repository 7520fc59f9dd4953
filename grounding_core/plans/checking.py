"""Checks all of a plan before any step runs."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from grounding_core.checker import Checker
from grounding_core.checks.agent.arguments.check import rule_on_argument
from grounding_core.checks.agent.arguments.read import Holds, read_arguments
from grounding_core.checks.code.paths.check import proposed_paths
from grounding_core.checks.code.symbols.mentions import name_mentions
from grounding_core.checks.code.usage import Usage, usage_of
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.sources import SourceLike, as_sources
from grounding_core.evidence.tools.file_names import folder_of, is_file_name, name_of, normalise
from grounding_core.evidence.tools.path_arguments import Use, fixed_part
from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.model import Claim, Source, Status, ToolCall
from grounding_core.plans.fields import CONTEXT_KEY, DEFERRED, validation_context
from grounding_core.plans.references import Refers, Resolver
from grounding_core.plans.steps import Move, Reference, Step, read_steps
from grounding_core.report import Report
from grounding_core.text.answer import Answer
from grounding_core.text.messages import excerpt

# A step's text says what to do, so only its pointers into the code can be wrong.
_PROSE_CHECKS = ("path", "line", "symbol")
# What stands for the result of an earlier step: $1, ${step.id}, #E1, {{id}}, <from step 1>.
_PLACEHOLDER = re.compile(r"\$\d$|\$[{A-Za-z_]|\$\d\.[A-Za-z]|#E\d|\{\{|^[<{].*[>}]$|(?i:step.?\d)")


def check_plan(
    plan: object,
    sources: Iterable[SourceLike] | SourceLike = (),
    *,
    workspace: Workspace | None = None,
    schema: Any = None,
    question: str | None = None,
    check_arguments: bool | Collection[str] = False,
) -> Report:
    """Check what a plan's steps refer to, allowing for what earlier steps create or remove.

    `report.feedback()` asks for a corrected plan, and `report.answer` lists what was checked.

    Args:
        plan: Steps, or a dict or model that holds them. A step is a tool call, a dict, a model
            or text. Fields count by their type (`GroundedPath`, `NewPath`, ...) or their name.
        schema: A pydantic model to parse the plan with first, from a dict or from JSON.
        question: What the user asked, which may give a step's arguments.
        check_arguments: Whether the ids, addresses and amounts that steps pass to their tools must
            come from the question or the sources. True for all tools, or the names of some.
    """
    if schema is not None:
        adapter: TypeAdapter[Any] = TypeAdapter(schema)
        parse = adapter.validate_json if isinstance(plan, str | bytes) else adapter.validate_python
        plan = parse(plan, context={CONTEXT_KEY: DEFERRED})  # type: ignore[arg-type]
    given = as_sources(sources)
    rehearsal = _Rehearsal(given, validation_context(given, workspace=workspace)[CONTEXT_KEY])
    evidence = EvidenceIndex(given, question=question)
    tools = [check_arguments] if isinstance(check_arguments, str) else check_arguments
    for step in read_steps(plan):
        if step.tool and (tools if isinstance(tools, bool) else step.tool in tools):
            rehearsal.pass_arguments(step, evidence)
        rehearsal.take(step)
    return rehearsal.report(question)


class _Rehearsal:
    """Goes through the steps in order, keeping track of what each would leave behind."""

    def __init__(self, sources: tuple[Source, ...], resolver: Resolver) -> None:
        self._sources = sources
        self._resolver = resolver
        self._made: list[Source] = []
        self._exists: dict[str, bool] = {}
        self._origins: dict[str, str] = {}
        self._text = ""
        self._claims: list[Claim] = []
        self._failed: Report | None = None

    def pass_arguments(self, step: Step, evidence: EvidenceIndex) -> None:
        arguments = to_jsonable_python(step.arguments, fallback=str)
        for argument in read_arguments(ToolCall(name=step.tool, arguments=arguments)):
            if argument.holds is not Holds.PATH and not _PLACEHOLDER.search(argument.value):
                self._text += f"{step.tool} {argument.name}: "
                self._claims.append(rule_on_argument(argument, evidence, len(self._text)))
                self._text += f"{argument.value}\n"

    def take(self, step: Step) -> None:
        moves = [self._into_folder(move) for move in step.moves]
        # What a step needs must be there before the step's own effects.
        for reference in sorted(step.references, key=lambda each: each.use is Use.CREATES):
            self._text += f"{step.tool} {reference.field}: ".lstrip()
            self._claims.append(self._rule_on(reference))
            self._text += f"{reference.value}\n"
            if reference.use is Use.CREATES:
                self._create(reference.value, step.written)
            elif reference.use is Use.REMOVES:
                self._exists[self._key(reference.value)] = False
        for origin, destination, keeps_origin in moves:
            self._create(destination)
            self._origins[f"{self._key(destination)}/"] = f"{self._key(origin)}/"
            if not keeps_origin:
                self._exists[self._key(origin)] = False
        if step.written:
            self._made.append(Source(text=step.written, id="plan"))
        if step.prose:
            self._check_prose(step.prose)

    def report(self, question: str | None) -> Report:
        failure, detail = (
            (self._failed.failure, self._failed.detail) if self._failed else (None,) * 2
        )
        if not self._text:
            detail = "no step has a path, symbol, quote or text to check; type the plan's fields"
        sources = (*self._sources, *self._made)
        report = Report(
            answer=self._text, question=question, sources=sources, failure=failure, detail=detail
        )
        return report.with_claims(self._claims)

    def _rule_on(self, reference: Reference) -> Claim:
        value, start = reference.value, len(self._text)
        planned = self._planned(value) if reference.refers is Refers.PATH else None
        if reference.use is Use.CREATES or planned:
            outcome = Status.SUPPORTED, "reference_created", "is created by the plan"
        elif planned is False:
            outcome = Status.CONTRADICTED, "reference_removed", "is removed by an earlier step"
        else:
            resolver = self._resolver
            if reference.refers is Refers.SYMBOL and self._made:
                resolver = resolver._replace(evidence=EvidenceIndex([*self._sources, *self._made]))
            return resolver.rule_on(reference.refers, value, start)
        status, code, finding = outcome
        return Claim(
            kind=Refers.PATH.value,
            text=value,
            start=start,
            end=start + len(value),
            status=status,
            code=code,
            message=f"{excerpt(value)} {finding}.",
        )

    def _planned(self, path: str) -> bool | None:
        """Whether earlier steps leave a path there; None if they do not touch it."""
        key = self._key(fixed_part(path))
        if key in self._exists:
            return self._exists[key]
        for folder, origin in self._origins.items():
            if key.startswith(folder) and self._was_there(origin + key.removeprefix(folder)):
                return True
        removed = (f"{other}/" for other, exists in self._exists.items() if not exists)
        return False if key.startswith(tuple(removed)) else None

    def _was_there(self, path: str) -> bool:
        if path in self._exists:
            return self._exists[path]
        return self._resolver.rule_on(Refers.PATH, path).status is Status.SUPPORTED

    def _into_folder(self, move: Move) -> Move:
        """A move to a folder that is there puts the thing inside it, under its own name."""
        target = self._key(move.destination)
        is_folder = not is_file_name(target) and (
            is_file_name(move.origin) or self._was_there(target)
        )
        inside = f"{target}/{name_of(self._key(move.origin))}"
        return move._replace(destination=inside) if is_folder else move

    def _create(self, path: str, content: str = "") -> None:
        key = self._key(path)
        self._made.append(Source(text=content, id="plan", path=key))
        while key and key != folder_of(key):
            self._exists[key] = True
            key = folder_of(key)

    def _key(self, path: str) -> str:
        workspace = self._resolver.workspace
        root = f"{workspace.root.as_posix()}/" if workspace else ""
        return normalise(path).removeprefix(root).lstrip("/")

    def _check_prose(self, prose: str) -> None:
        sources = [*self._sources, *self._made]
        checker = Checker(only=_PROSE_CHECKS)
        report = checker.check(prose, sources, workspace=self._resolver.workspace)
        if report.failure:
            self._failed = report
        shift = len(self._text)
        self._claims += [
            claim.model_copy(update={"start": claim.start + shift, "end": claim.end + shift})
            for claim in report.claims
        ]
        self._text += f"{prose}\n"
        parsed = Answer(prose)
        for path in proposed_paths(parsed):
            self._create(path)
        names = parsed.view(name_mentions)
        new = [name.names[-1] for name in names if usage_of(parsed, name) is Usage.PROPOSED]
        new += [claim.text for claim in report.claims if claim.softened_by == "proposal"]
        if new:
            self._made.append(Source(text=" ".join(new), id="plan"))
