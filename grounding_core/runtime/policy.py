"""What happens to an answer that fails: written once, used by every adapter."""

from __future__ import annotations

import asyncio
import inspect
import logging
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, TypedDict, Unpack, get_args

from grounding_core.checker import Checker
from grounding_core.checks.agent.tool_citations import CitationPolicy
from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.model import Claim, Role
from grounding_core.report import (
    Attempt,
    FabricationError,
    Reason,
    Report,
    UncheckedError,
    list_claims,
)
from grounding_core.review import FamilyError, ReviewerLike, as_review_step
from grounding_core.turn import Turn

logger = logging.getLogger("grounding")

Strategy: TypeAlias = Literal["warn", "annotate", "raise", "retry"]
OnFail: TypeAlias = Strategy | Callable[[Report], str | None]
"""A strategy, or a function of the failed report. A string that it returns replaces the answer."""

# Below this size a check takes less time than handing it to a thread is worth.
_INLINE_CHARS = 20_000
_REJECTED_KEPT = 1_000

REPORT_KEY = "grounding"
"""Where a report rides on a dict, or in a message's or a response's metadata."""
QUESTION_TOOLS = ("ask_user", "ask_human", "AskUserQuestion")
"""The usual names of tools with which an agent puts a question to the user."""


class Options(TypedDict, total=False):
    """The keyword options that every handler, parser, guard and evaluator takes.

    Attributes:
        checker: The settings of the check.
        workspace: What exists, whether retrieved or not.
        block_on: The statuses and codes that fail an answer; overrides the checker's.
        reviewer: A model of another family, or several, for a second opinion.
        citation_policy: Verify tool citations such as `Read(path:line)`, and flag an answer that
            has none. Agent guards also add the policy to the prompt.
        on_report: Called with each final report. What it raises is logged.
        on_unchecked: "warn" logs an answer that could not be checked, instead of raising.
    """

    checker: Checker | None
    workspace: Workspace | None
    block_on: Collection[str] | None
    reviewer: ReviewerLike | None
    citation_policy: bool | CitationPolicy
    on_report: Callable[[Report], object] | None
    on_unchecked: Literal["raise", "warn"]


@dataclass(frozen=True, slots=True)
class Outcome:
    """The final report, and the text to return instead of the last draft, if any."""

    report: Report
    replacement: str | None = None


class Policy:
    """Checks a turn, retries it if asked to, and acts on the result."""

    def __init__(
        self,
        *,
        on_fail: OnFail = "warn",
        max_retries: int = 3,
        question_tools: Collection[str] = QUESTION_TOOLS,
        fabrication_error: type[FabricationError] = FabricationError,
        **options: Unpack[Options],
    ) -> None:
        _validate(on_fail, max_retries, options)
        self.on_fail = on_fail
        self.max_retries = max_retries
        self.question_tools = (
            {question_tools} if isinstance(question_tools, str) else set(question_tools)
        )
        self.checker = _configured_checker(options)
        self.workspace = options.get("workspace")
        reviewer = options.get("reviewer")
        self.reviewer = None if reviewer is None else as_review_step(reviewer)
        self._on_report = options.get("on_report")
        self._on_unchecked = options.get("on_unchecked", "raise")
        self._fabrication_error = fabrication_error
        self._rejected: deque[int] = deque(maxlen=_REJECTED_KEPT)

    @property
    def holds_stream(self) -> bool:
        """Whether text must be kept from the caller until it has been checked."""
        return self.on_fail not in ("warn", "annotate")

    @property
    def instructions(self) -> str:
        """The citation policy's text for the system prompt; empty without a policy."""
        citations = self.checker.citation_policy
        return citations.prompt if isinstance(citations, CitationPolicy) else ""

    def expect_drafter(self, model_name: str | None) -> None:
        """Raise `FamilyError` now, if no reviewer is of another family than this model."""
        if self.reviewer:
            self.reviewer.expect_drafter(model_name)

    def is_slow(self, turn: Turn) -> bool:
        """Whether assessing a turn may take long enough to stall an event loop."""
        return self.reviewer is not None or self._is_slow_to_check(turn)

    def assess(self, turn: Turn) -> Report:
        """Check and review one draft, without acting on the result."""
        report = self._check(turn)
        with self._publishing_unreviewed():
            return self.reviewer.review(report) if self.reviewer else report

    async def aassess(self, turn: Turn) -> Report:
        """`assess`, leaving the event loop free during a large check."""
        if self._is_slow_to_check(turn):
            report = await asyncio.to_thread(self._check, turn)
        else:
            report = self._check(turn)
        with self._publishing_unreviewed():
            return await self.reviewer.areview(report) if self.reviewer else report

    def settle(
        self,
        turn: Turn,
        redraft: Callable[[Report], str] | None = None,
        *,
        earlier: Sequence[Attempt] = (),
    ) -> Outcome:
        """Assess a turn, retry it through `redraft` if that is the strategy, and act.

        Each new draft is checked against the first one's evidence, so feedback never counts.
        `earlier` holds the drafts that an agent already had rejected in this turn.
        """
        report = self.assess(turn)
        while redraft and self._should_retry(report, earlier):
            earlier = (*earlier, as_attempt(report))
            report = self.assess(_redrafted(turn, redraft(report)))
        return self.act(_with_attempts(report, earlier))

    async def asettle(
        self,
        turn: Turn,
        redraft: Callable[[Report], Awaitable[str]] | None = None,
        *,
        earlier: Sequence[Attempt] = (),
    ) -> Outcome:
        """The async twin of `settle`."""
        report = await self.aassess(turn)
        while redraft and self._should_retry(report, earlier):
            earlier = (*earlier, as_attempt(report))
            report = await self.aassess(_redrafted(turn, await redraft(report)))
        return self.act(_with_attempts(report, earlier))

    def publish(self, report: Report) -> None:
        """Hand a final report to `on_report`, which may not break the run."""
        if self._on_report is not None:
            try:
                self._on_report(report)
            except Exception:
                logger.exception("on_report raised; the report itself is unaffected")

    def act(self, report: Report) -> Outcome:
        """Publish a final report, and carry out `on_fail` if it failed."""
        self.publish(report)
        if report.passed:
            return Outcome(report)
        if callable(self.on_fail):
            replacement = self.on_fail(report)
            return Outcome(report, replacement if isinstance(replacement, str) else None)
        if self.on_fail == "annotate":
            return Outcome(report, report.answer + note(report))
        if self.on_fail != "warn":
            if report.failure is None:
                raise self._fabrication_error(report)
            if self._on_unchecked == "raise":
                raise UncheckedError(report)
            if report.blocking:  # one check failed, but another has its proof
                raise self._fabrication_error(report)
        logger.warning("The answer is %s", report.summary())
        return Outcome(report)

    def _check(self, turn: Turn) -> Report:
        """A chain may have saved a rejected draft in its history, where it would excuse itself."""
        if self._rejected and turn.sources:
            rejected = self._rejected.copy()
            kept = [
                source
                for source in turn.sources
                if source.role is not Role.EARLIER_ANSWER or hash(source.text) not in rejected
            ]
            turn = replace(turn, sources=kept)
        report = self.checker.check_turn(turn, self.workspace)
        if self.holds_stream and report.blocking:
            self._rejected.append(hash(turn.answer.strip()))
        return report

    def _should_retry(self, report: Report, earlier: Sequence[Attempt]) -> bool:
        if self.on_fail != "retry" or not report.blocking or len(earlier) >= self.max_retries:
            return False
        return not earlier or _faults(report.flags) != _faults(earlier[-1].flags)

    def _is_slow_to_check(self, turn: Turn) -> bool:
        size = 4 * len(turn.answer) + sum(len(source.text) for source in turn.sources or ())
        return size > _INLINE_CHARS or self.workspace is not None

    @contextmanager
    def _publishing_unreviewed(self) -> Iterator[None]:
        """Keeps the rules' report from being lost when no reviewer is fit to see it."""
        try:
            yield
        except FamilyError as error:
            if error.report is not None:
                self.publish(error.report)
            raise


def note(report: Report) -> str:
    """What "annotate" appends to an answer that failed."""
    if not report.blocking:
        return f"\n\nNote: this answer could not be checked against its sources ({report.reason})."
    return f"\n\nNote: the sources do not support these claims:\n{list_claims(report.blocking)}"


def as_attempt(report: Report) -> Attempt:
    """A draft's report, as `Report.attempts` keeps it."""
    return Attempt(answer=report.answer, verdict=report.verdict, flags=tuple(report.flags))


def _redrafted(turn: Turn, draft: str) -> Turn:
    if draft.strip():
        return replace(turn, answer=draft)
    detail = "asked to correct its answer, the model gave none"
    return replace(turn, answer=draft, failure=Reason.INCOMPLETE_ANSWER, detail=detail)


def _faults(flags: Sequence[Claim]) -> set[tuple[str, str]]:
    return {(flag.code, flag.text) for flag in flags}


def _with_attempts(report: Report, earlier: Sequence[Attempt]) -> Report:
    if not earlier:
        return report
    return report.model_copy(update={"attempts": (*earlier, as_attempt(report))})


def _configured_checker(options: Options) -> Checker:
    checker = options.get("checker") or Checker()
    if citations := options.get("citation_policy"):
        checker = replace(checker, citation_policy=citations)
    block_on = options.get("block_on")
    return checker if block_on is None else replace(checker, block_on=block_on)


def _validate(on_fail: OnFail, max_retries: int, options: Options) -> None:
    if unknown := sorted(options.keys() - Options.__annotations__.keys()):
        raise TypeError(
            f"unknown option {unknown[0]!r}; the shared options are "
            f"{', '.join(Options.__annotations__)}, and settings such as allow= go in "
            "checker=Checker(...)"
        )
    if not callable(on_fail) and on_fail not in get_args(Strategy):
        raise ValueError(f"on_fail is {on_fail!r}; pass a function or one of {get_args(Strategy)}")
    for name, function in (("on_fail", on_fail), ("on_report", options.get("on_report"))):
        if inspect.iscoroutinefunction(function):
            raise TypeError(f"{name} is async and would never be awaited; pass a plain function")
    if max_retries < 0:
        raise ValueError(f"max_retries is {max_retries}; pass 0 or more")
    if options.get("on_unchecked", "raise") not in ("raise", "warn"):
        raise ValueError(f"on_unchecked is {options['on_unchecked']!r}; pass 'raise' or 'warn'")
    if not isinstance(options.get("workspace"), Workspace | None):
        raise TypeError(f"workspace is {options['workspace']!r}; pass Workspace(path)")
