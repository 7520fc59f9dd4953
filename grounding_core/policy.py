"""What happens to an answer that fails: written once, used by every adapter."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Protocol, TypeAlias, TypedDict, Unpack, get_args

from grounding_core.checker import Checker
from grounding_core.evidence.workspace import Workspace
from grounding_core.report import (
    Attempt,
    FabricationError,
    Report,
    UncheckedError,
    list_claims,
)
from grounding_core.turn import Turn

logger = logging.getLogger("grounding")

Strategy: TypeAlias = Literal["warn", "annotate", "raise", "retry"]
OnFail: TypeAlias = Strategy | Callable[[Report], str | None]
"""A strategy, or a function of the failed report. A string that it returns replaces the answer."""

# Below this size a check takes less time than handing it to a thread is worth.
_INLINE_CHARS = 20_000


class ReviewStep(Protocol):
    """A second opinion on a report."""

    def review(self, report: Report) -> Report: ...

    async def areview(self, report: Report) -> Report: ...


class Options(TypedDict, total=False):
    """The keyword options that every handler, parser, guard and evaluator takes.

    Attributes:
        checker: The settings of the check.
        workspace: What exists, whether retrieved or not.
        block_on: The statuses and codes that fail an answer; overrides the checker's.
        reviewer: A model of another family, or several, for a second opinion.
        on_report: Called with each final report. What it raises is logged.
        on_unchecked: "warn" logs an answer that could not be checked, instead of raising.
    """

    checker: Checker | None
    workspace: Workspace | None
    block_on: Collection[str] | None
    reviewer: ReviewStep | Sequence[ReviewStep] | None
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
        fabrication_error: type[FabricationError] = FabricationError,
        **options: Unpack[Options],
    ) -> None:
        _validate(on_fail, max_retries, options)
        self.on_fail = on_fail
        self.max_retries = max_retries
        self.checker = options.get("checker") or Checker()
        if (block_on := options.get("block_on")) is not None:
            self.checker = replace(self.checker, block_on=block_on)
        self.workspace = options.get("workspace")
        self.reviewer = _review_step(options.get("reviewer"))
        self._on_report = options.get("on_report")
        self._on_unchecked = options.get("on_unchecked", "raise")
        self._fabrication_error = fabrication_error

    @property
    def holds_stream(self) -> bool:
        """Whether text must be kept from the caller until it has been checked."""
        return self.on_fail not in ("warn", "annotate")

    def assess(self, turn: Turn) -> Report:
        """Check and review one draft. Nothing is raised, logged or published."""
        report = self.checker.check_turn(turn, self.workspace)
        return self.reviewer.review(report) if self.reviewer else report

    async def aassess(self, turn: Turn) -> Report:
        """`assess`, leaving the event loop free during a large check."""
        size = 4 * len(turn.answer) + sum(len(source.text) for source in turn.sources or ())
        if size > _INLINE_CHARS or self.workspace is not None:
            report = await asyncio.to_thread(self.checker.check_turn, turn, self.workspace)
        else:
            report = self.checker.check_turn(turn)
        return await self.reviewer.areview(report) if self.reviewer else report

    def settle(self, turn: Turn, redraft: Callable[[Report], str] | None = None) -> Outcome:
        """Assess a turn, retry it through `redraft` if that is the strategy, and act.

        Each new draft is checked against the first one's evidence, so feedback never counts.
        """
        drafts = [self.assess(turn)]
        while redraft and self._should_retry(drafts):
            drafts.append(self.assess(replace(turn, answer=redraft(drafts[-1]))))
        return self.act(_with_attempts(drafts))

    async def asettle(
        self, turn: Turn, redraft: Callable[[Report], Awaitable[str]] | None = None
    ) -> Outcome:
        """The async twin of `settle`."""
        drafts = [await self.aassess(turn)]
        while redraft and self._should_retry(drafts):
            drafts.append(await self.aassess(replace(turn, answer=await redraft(drafts[-1]))))
        return self.act(_with_attempts(drafts))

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

    def _should_retry(self, drafts: Sequence[Report]) -> bool:
        if self.on_fail != "retry" or not drafts[-1].blocking or len(drafts) > self.max_retries:
            return False
        return len(drafts) == 1 or _faults(drafts[-1]) != _faults(drafts[-2])


def note(report: Report) -> str:
    """What "annotate" appends to an answer that failed."""
    if not report.blocking:
        return f"\n\nNote: this answer could not be checked against its sources ({report.reason})."
    return f"\n\nNote: the sources do not support these claims:\n{list_claims(report.blocking)}"


def _faults(report: Report) -> set[tuple[str, str]]:
    return {(claim.code, claim.text) for claim in report.blocking}


def _with_attempts(drafts: Sequence[Report]) -> Report:
    if len(drafts) == 1:
        return drafts[0]
    attempts = tuple(
        Attempt(answer=draft.answer, verdict=draft.verdict, flags=tuple(draft.flags))
        for draft in drafts
    )
    return drafts[-1].model_copy(update={"attempts": attempts})


def _review_step(given: ReviewStep | Sequence[ReviewStep] | None) -> ReviewStep | None:
    return given[0] if isinstance(given, Sequence) else given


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
        if asyncio.iscoroutinefunction(function):
            raise TypeError(f"{name} is async and would never be awaited; pass a plain function")
    if max_retries < 0:
        raise ValueError(f"max_retries is {max_retries}; pass 0 or more")
    if options.get("on_unchecked", "raise") not in ("raise", "warn"):
        raise ValueError(f"on_unchecked is {options['on_unchecked']!r}; pass 'raise' or 'warn'")
    if not isinstance(options.get("workspace"), Workspace | None):
        raise TypeError(f"workspace is {options['workspace']!r}; pass Workspace(path)")
