"""What happens to an answer that fails: written once, used by every adapter."""

from __future__ import annotations

import asyncio
import inspect
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import TypeVar, Unpack

from grounding_core.checks.agent.tool_citations import CitationPolicy
from grounding_core.editing.outline import outline
from grounding_core.editing.repair import Repair, repair
from grounding_core.model import Claim, Role
from grounding_core.report import (
    Attempt,
    FabricationError,
    Reason,
    Report,
    UncheckedError,
    list_claims,
)
from grounding_core.review import FamilyError, as_review_step
from grounding_core.runtime.concurrency import off_loop, running_loop, wait_for
from grounding_core.runtime.endings import NO_REDRAFT, Draft, crashed_turn
from grounding_core.runtime.options import OnFail as OnFail
from grounding_core.runtime.options import Options as Options
from grounding_core.runtime.options import ReleaseUnit as ReleaseUnit
from grounding_core.runtime.options import configured_checker, validate
from grounding_core.runtime.retries import as_attempt as as_attempt
from grounding_core.turn import Turn

logger = logging.getLogger("grounding")

T = TypeVar("T")

# Below this size a check takes less time than handing it to a thread is worth.
_INLINE_CHARS = 20_000
# Past this one it would keep the other checks waiting too long, and gets a thread of its own.
_QUEUED_CHARS = 2_000_000
_REJECTED_KEPT = 1_000
# Dropping a sentence can leave another without its ground, such as a total without its parts.
_REPAIR_ROUNDS = 3
_PUBLISHING: dict[Future[None], Policy] = {}

REPORT_KEY = "grounding"
"""Where a report rides on a dict, or in a message's or a response's metadata."""
QUESTION_TOOLS = ("ask_user", "ask_human", "AskUserQuestion")
"""The usual names of tools with which an agent puts a question to the user."""


@dataclass(frozen=True, slots=True)
class Outcome:
    """The final report, and the text to return instead of the last draft, if any.

    Attributes:
        suffix: Where the replacement only adds a note to the draft, that note.
    """

    report: Report
    replacement: str | None = None
    suffix: str = ""


class Policy:
    """Checks a turn, retries it if asked to, and acts on the result."""

    def __init__(
        self,
        *,
        on_fail: OnFail = "warn",
        max_retries: int = 3,
        question_tools: Collection[str] = QUESTION_TOOLS,
        release: ReleaseUnit = "answer",
        fabrication_error: type[FabricationError] = FabricationError,
        **options: Unpack[Options],
    ) -> None:
        validate(on_fail, max_retries, release, options)
        self.on_fail = on_fail
        self.max_retries = max_retries
        self.question_tools = (
            {question_tools} if isinstance(question_tools, str) else set(question_tools)
        )
        self.checker = configured_checker(options)
        self.workspace = options.get("workspace")
        reviewer = options.get("reviewer")
        self.reviewer = None if reviewer is None else as_review_step(reviewer)
        self.release = release
        if release == "sentence" and self.reviewer and self.reviewer.required:
            raise ValueError(
                'release="sentence" lets text out before the reviewer has seen it; pass '
                'release="answer", or drop required=True'
            )
        self._on_report = options.get("on_report")
        self._on_unchecked = options.get("on_unchecked", "raise")
        self._fabrication_error = fabrication_error
        self._rejected: deque[int] = deque(maxlen=_REJECTED_KEPT)

    @property
    def holds_stream(self) -> bool:
        """Whether text must be kept from the caller until it has been checked."""
        return self.on_fail not in ("warn", "annotate")

    @property
    def judges_whole(self) -> bool:
        """Whether a function or an appeal may yet let a blocked answer out, once it is whole."""
        return callable(self.on_fail) or bool(self.reviewer and self.reviewer.appeals)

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
        waits = self.reviewer is not None or self.workspace is not None
        return waits or _size(turn) > _INLINE_CHARS

    async def off_loop(self, work: Callable[[], T], size: int = 0) -> T:
        """Do a check's work in a thread, so that the event loop stays free."""
        may_wait = self.workspace is not None or self.checker.extra_checks
        return await (asyncio.to_thread if may_wait or size > _QUEUED_CHARS else off_loop)(work)

    def check(self, turn: Turn) -> Report:
        """The rules' report on one draft."""
        if self._rejected and turn.sources:
            # A chain may have saved a rejected draft in its history, where it would excuse itself.
            rejected = self._rejected.copy()
            kept = [
                source
                for source in turn.sources
                if source.role is not Role.EARLIER_ANSWER or hash(source.text) not in rejected
            ]
            turn = replace(turn, sources=kept)
        started = time.perf_counter()
        report = self.checker.check_turn(turn, self.workspace)
        if turn.failure is Reason.INCOMPLETE_ANSWER and self._on_unchecked == "warn":
            # It is going to be let through, so all but its last, cut sentence must be sound.
            ends = [0, 0, *(unit.end for unit in outline(turn.answer).units())]
            whole = replace(turn, answer=turn.answer[: ends[-2]], failure=None)
            report = report.with_claims(self.checker.check_turn(whole, self.workspace).claims)
        if report.run is None:
            return report
        timed = report.run.model_copy(update={"check_seconds": time.perf_counter() - started})
        return report.model_copy(update={"run": timed})

    def assess(self, turn: Turn) -> Report:
        """Check and review one draft, without acting on the result."""
        try:
            return self._noted(self._reviewed(turn))
        except FamilyError as error:
            if error.report is not None:  # the rules' report is not to be lost
                self.publish(error.report)
            raise

    async def aassess(self, turn: Turn) -> Report:
        """`assess`, leaving the event loop free during a large check."""
        try:
            return self._noted(await self._areviewed(turn))
        except FamilyError as error:
            if error.report is not None:
                await self.apublish(error.report)
            raise

    def observe(self, turn: Turn) -> Report:
        """`assess` for handlers and evaluators: it publishes nothing, and never raises."""
        try:
            return self._reviewed(turn)
        except Exception as error:
            return self._despite(error, turn)

    async def aobserve(self, turn: Turn) -> Report:
        """The async twin of `observe`."""
        try:
            return await self._areviewed(turn)
        except Exception as error:
            return self._despite(error, turn)

    def settle(
        self,
        turn: Turn,
        redraft: Callable[[Report], str | Draft] | None = None,
        *,
        earlier: Sequence[Attempt] = (),
        editable: bool = True,
    ) -> Outcome:
        """Assess a turn, retry it through `redraft` if that is the strategy, and act.

        Each new draft is checked against the first one's evidence, so feedback never counts.

        Args:
            earlier: The drafts that an agent already had rejected in this turn.
            editable: False for a structured answer, which no text can replace.
        """
        earlier, report = tuple(earlier), self.assess(turn)
        while redraft and self.should_retry(report, earlier):
            earlier = (*earlier, as_attempt(report))
            report = self.assess(_redrafted(turn, redraft(report)))
        if not editable:
            return self.act(_with_attempts(report, earlier))
        return self.conclude(turn, report, earlier)

    async def asettle(
        self,
        turn: Turn,
        redraft: Callable[[Report], Awaitable[str | Draft]] | None = None,
        *,
        earlier: Sequence[Attempt] = (),
        editable: bool = True,
    ) -> Outcome:
        """The async twin of `settle`."""
        earlier, report = tuple(earlier), await self.aassess(turn)
        while redraft and self.should_retry(report, earlier):
            earlier = (*earlier, as_attempt(report))
            report = await self.aassess(_redrafted(turn, await redraft(report)))
        if not editable:
            return await self.aact(_with_attempts(report, earlier))
        return await self.aconclude(turn, report, earlier)

    def should_retry(self, report: Report, earlier: Sequence[Attempt]) -> bool:
        """Whether to ask again: tries are left, and the last one changed something."""
        if self.on_fail != "retry" or not report.blocking or len(earlier) >= self.max_retries:
            return False
        if report.failure is Reason.REVIEW_FAILED:
            return False
        return not earlier or _faults(report.flags) != _faults(earlier[-1].flags)

    def conclude(
        self, turn: Turn, report: Report, earlier: Sequence[Attempt], released: str = ""
    ) -> Outcome:
        """Repair the last draft if that is the strategy, leaving what was `released`, and act."""
        drafts, repairs = [report], list[Repair]()
        while text := self._repaired(drafts, repairs, released):
            drafts.append(self.assess(replace(turn, answer=text)))
        return self.act(_final(drafts, repairs, earlier))

    async def aconclude(
        self, turn: Turn, report: Report, earlier: Sequence[Attempt], released: str = ""
    ) -> Outcome:
        """The async twin of `conclude`."""
        drafts, repairs = [report], list[Repair]()
        while text := self._repaired(drafts, repairs, released):
            drafts.append(await self.aassess(replace(turn, answer=text)))
        return await self.aact(_final(drafts, repairs, earlier))

    def publish(self, report: Report, loop: asyncio.AbstractEventLoop | None = None) -> None:
        """Hand a final report to `on_report`, which may not break the run.

        Sync code cannot wait for its own event loop, or for `loop`, so there an async `on_report`
        becomes a task.
        """
        loop = loop or running_loop()
        if loop and loop.is_running() and inspect.iscoroutinefunction(self._on_report):
            task = asyncio.run_coroutine_threadsafe(self.apublish(report), loop)
            _PUBLISHING[task] = self
            task.add_done_callback(_PUBLISHING.pop)
            return
        try:
            if self._on_report is not None and inspect.isawaitable(sent := self._on_report(report)):
                wait_for(sent)
        except Exception:
            logger.exception("on_report raised; the report itself is unaffected")

    async def apublish(self, report: Report) -> None:
        """The async twin of `publish`."""
        try:
            if self._on_report is not None and inspect.isawaitable(sent := self._on_report(report)):
                await sent
        except Exception:
            logger.exception("on_report raised; the report itself is unaffected")

    async def drain(self) -> None:
        """Wait for the tasks that `publish` made."""
        tasks = [task for task, policy in _PUBLISHING.copy().items() if policy is self]
        await asyncio.gather(*map(asyncio.wrap_future, tasks))

    def act(self, report: Report) -> Outcome:
        """Publish a final report, and carry out `on_fail` if it failed."""
        self.publish(report)
        if report.passed or not callable(self.on_fail):
            return self._by_strategy(report)
        given = self.on_fail(report)
        return _replaced(report, wait_for(given) if inspect.isawaitable(given) else given)

    async def aact(self, report: Report) -> Outcome:
        """The async twin of `act`."""
        await self.apublish(report)
        if report.passed or not callable(self.on_fail):
            return self._by_strategy(report)
        given = self.on_fail(report)
        return _replaced(report, await given if inspect.isawaitable(given) else given)

    def _by_strategy(self, report: Report) -> Outcome:
        if report.passed:
            return Outcome(report, report.answer if report.repairs else None)
        if self.on_fail == "annotate":
            return Outcome(report, report.answer + note(report), note(report))
        if self.on_fail != "warn":
            if report.failure is None:
                raise self._fabrication_error(report)
            if self._on_unchecked == "raise" or report.failure is Reason.REVIEW_FAILED:
                raise UncheckedError(report)
            if report.blocking:  # one check failed, but another has its proof
                raise self._fabrication_error(report)
        logger.warning("The answer is %s", report.summary())
        return Outcome(report, report.answer if report.repairs else None)

    def _reviewed(self, turn: Turn) -> Report:
        report = self.check(turn)
        return self.reviewer.review(report) if self.reviewer else report

    async def _areviewed(self, turn: Turn) -> Report:
        if (size := _size(turn)) > _INLINE_CHARS or self.workspace is not None:
            report = await self.off_loop(lambda: self.check(turn), size)
        else:
            report = self.check(turn)
        return await self.reviewer.areview(report) if self.reviewer else report

    def _noted(self, report: Report) -> Report:
        if self.holds_stream and report.blocking:
            self._rejected.append(hash(report.answer.strip()))
        return report

    def _despite(self, error: Exception, turn: Turn) -> Report:
        if isinstance(error, FamilyError) and error.report is not None:
            logger.error("%s", error)
            return error.report
        return self.checker.check_turn(crashed_turn("the check", error, turn.answer, turn.run))

    def _repaired(self, drafts: list[Report], repairs: list[Repair], released: str) -> str:
        """The last draft after one more round of repair, which is added to `repairs`; or empty."""
        last = drafts[-1]
        if self.on_fail != "repair" or last.passed or last.failure or len(drafts) > _REPAIR_ROUNDS:
            return ""
        text, changes = repair(last.answer, last.blocking, last.question)
        if not changes or not text.startswith(released):
            return ""
        repairs += changes
        return text


def note(report: Report) -> str:
    """What "annotate" appends to an answer that failed."""
    if not report.blocking:
        return f"\n\nNote: this answer could not be checked against its sources ({report.reason})."
    return f"\n\nNote: the sources do not support these claims:\n{list_claims(report.blocking)}"


def _size(turn: Turn) -> int:
    return 4 * len(turn.answer) + sum(len(source.text) for source in turn.sources or ())


def _replaced(report: Report, given: object) -> Outcome:
    return Outcome(report, given if isinstance(given, str) else None)


def _redrafted(turn: Turn, draft: str | Draft) -> Turn:
    text, unfinished = Draft(draft) if isinstance(draft, str) else draft
    return Draft(text, unfinished or (None if text.strip() else NO_REDRAFT)).ending(turn)


def _final(drafts: list[Report], repairs: list[Repair], earlier: Sequence[Attempt]) -> Report:
    report = drafts[-1].model_copy(update={"repairs": tuple(repairs)}) if repairs else drafts[-1]
    return _with_attempts(report, [*earlier, *map(as_attempt, drafts[:-1])])


def _faults(flags: Sequence[Claim]) -> set[tuple[str, str]]:
    return {(flag.code, flag.text) for flag in flags}


def _with_attempts(report: Report, earlier: Sequence[Attempt]) -> Report:
    if not earlier:
        return report
    return report.model_copy(update={"attempts": (*earlier, as_attempt(report))})
