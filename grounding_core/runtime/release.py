"""Lets a model's text out sentence by sentence, each once it has passed."""

from __future__ import annotations

import re
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    Callable,
    Generator,
    Iterable,
    Sequence,
)
from dataclasses import replace

from grounding_core.editing.outline import Part, outline
from grounding_core.editing.repair import repair
from grounding_core.model import Claim
from grounding_core.own_words import GO_ON
from grounding_core.report import Attempt, Report
from grounding_core.runtime.endings import NO_REDRAFT, Draft
from grounding_core.runtime.policy import Outcome, Policy
from grounding_core.runtime.retries import as_attempt
from grounding_core.turn import Turn

_STOP = re.compile(r"[.!?](?!\w)|[\n。！？।؟]")
# Each look reads all that was written, so looks are spaced by a share of it. That keeps the cost
# linear, and within the first few thousand characters it is less than a sentence.
_GROWTH = 1 / 32
# What follows a blocking claim may still clear it, as its working does. This much must have come,
# or the longer stretch while a list, a table or a formula is going on.
_LOOK_AHEAD, _LONG_LOOK_AHEAD = 200, 2_000
# An answer may define these, or list its sources, at its very end.
_CLEARED_LATE = ("citation", "citation_policy", "symbol", "path", "import", "option", "config")


class Release:
    """One answer on its way out. Use `stream`, or drive it token by token:

        while True:
            for token in tokens:
                send(release.feed(token))
                if release.stopped:
                    break
            if (feedback := release.end()) is None:
                break
            tokens = ask_again(release.attempts[-1].answer, feedback)
        send(release.close())

    Args:
        read_turn: Gives the turn that ends in some text. It may be called from another thread.
        earlier: The drafts that an agent already had rejected in this turn.

    Attributes:
        released: The text that has gone out.
        stopped: Whether the draft has failed, so that the model should be stopped.
        attempts: The drafts rejected so far.
        closed: Whether `close` has been called, and so the report is not for others to publish.
        outcome: After `close`, the report and what replaced the draft.
    """

    outcome: Outcome

    def __init__(
        self, policy: Policy, read_turn: Callable[[str], Turn], earlier: Sequence[Attempt] = ()
    ) -> None:
        self._policy = policy
        self._read_turn = read_turn
        self.released = ""
        self.closed = False
        self.attempts = list(earlier)
        self._failed: dict[int, Claim] = {}  # blocking for good, by where they start
        self._begin("")

    def _begin(self, kept: str) -> None:
        self.stopped = False
        self._kept = kept
        self._tokens: list[str] = []
        self._size = self._checked = self._next_look = len(kept)
        self._saw_stop = False

    @property
    def draft(self) -> str:
        """All that the model has written; after a retry, joined to what had gone out."""
        new = "".join(self._tokens)
        if not self._kept:
            return new
        # Asked to go on, a model may still repeat itself from any sentence.
        new, kept = new.lstrip(), self._kept.rstrip()
        for start in (0, *(unit.start for unit in outline(kept).units())):
            if new.startswith(kept[start:]):
                return kept[:start] + new
        return self._kept if new in kept else self._kept + new

    @property
    def held(self) -> str:
        """The text that has not gone out, for a step that turned out to be no answer."""
        draft = self.draft
        return draft[len(self.released) :] if draft.startswith(self.released) else ""

    def feed(self, token: str) -> str:
        """Take the model's next text, and give what may go out now."""
        return self._look() if self._take(token) else ""

    async def afeed(self, token: str) -> str:
        """The async twin of `feed`."""
        return await self._policy.off_loop(self._look) if self._take(token) else ""

    def end(self, unfinished: str | None = None, *, retries: bool = True) -> str | None:
        """Judge the whole draft. Gives the feedback to send if the model is to be asked again.

        Args:
            unfinished: What `why_unfinished` says of the reply.
            retries: Whether the model can be asked again.
        """
        self._turn = self._ended(unfinished)
        return self._feedback(self._policy.assess(self._turn), retries)

    async def aend(self, unfinished: str | None = None, *, retries: bool = True) -> str | None:
        """The async twin of `end`."""
        self._turn = await self._policy.off_loop(lambda: self._ended(unfinished))
        return self._feedback(await self._policy.aassess(self._turn), retries)

    def close(self) -> str:
        """Publish the report and carry out `on_fail`. Gives the rest of the text, or raises."""
        self.closed = True
        outcome = self._policy.conclude(self._turn, self._report, self.attempts, self.released)
        return self._rest(outcome)

    async def aclose(self) -> str:
        """The async twin of `close`."""
        self.closed = True
        concluding = self._policy.aconclude(self._turn, self._report, self.attempts, self.released)
        return self._rest(await concluding)

    def stream(
        self,
        tokens: Iterable[str],
        again: Callable[[str, str], Iterable[str]] | None = None,
        unfinished: Callable[[], str | None] = lambda: None,
    ) -> Generator[str, None, None]:
        """The text to pass on. `again(draft, feedback)` streams a retry."""
        while True:
            try:
                for token in tokens:
                    if text := self.feed(token):
                        yield text
                    if self.stopped:
                        break
            finally:
                if isinstance(tokens, Generator):
                    tokens.close()
            feedback = self.end(unfinished(), retries=again is not None)
            if feedback is None or again is None:
                break
            tokens = again(self.attempts[-1].answer, feedback)
        if text := self.close():
            yield text

    async def astream(
        self,
        tokens: AsyncIterable[str],
        again: Callable[[str, str], AsyncIterable[str]] | None = None,
        unfinished: Callable[[], str | None] = lambda: None,
    ) -> AsyncGenerator[str, None]:
        """The async twin of `stream`."""
        while True:
            try:
                async for token in tokens:
                    if text := await self.afeed(token):
                        yield text
                    if self.stopped:
                        break
            finally:
                if isinstance(tokens, AsyncGenerator):
                    await tokens.aclose()
            feedback = await self.aend(unfinished(), retries=again is not None)
            if feedback is None or again is None:
                break
            tokens = again(self.attempts[-1].answer, feedback)
        if text := await self.aclose():
            yield text

    def _take(self, token: str) -> bool:
        """Whether it is time to look: a sentence may have ended, and the next has begun."""
        if self.stopped or not token:
            return False
        self._tokens.append(token)
        self._size += len(token)
        self._saw_stop = self._saw_stop or _STOP.search(token) is not None
        return self._saw_stop and self._size >= self._next_look and not token.isspace()

    def _look(self) -> str:
        draft = self.draft
        *units, last = [*outline(draft).units()] or [Part("answer", 0, 0)]
        self._next_look = self._size + int(self._size * _GROWTH)
        self._saw_stop = _STOP.search(draft, last.start) is not None or not last.end
        if not units or units[-1].end <= self._checked or units[-1].leads_in(draft):
            return ""
        self._checked = units[-1].end
        turn = self._read_turn(draft[: self._checked])
        report = self._policy.check(turn)
        if report.failure:
            return ""
        doubted = self._doubted(report, units, last)
        self._failed |= {claim.start: claim for claim in report.blocking if claim.end <= doubted}
        if self._failed and self._policy.on_fail != "repair":
            self.stopped, doubted = True, min(self._failed)
        while units and (units[-1].end > doubted or units[-1].leads_in(draft)):
            units.pop()
        text = draft[: units[-1].end] if units else ""
        if self._failed and not self.stopped:
            text, _ = repair(
                text, [c for c in self._failed.values() if c.start < len(text)], turn.question
            )
            if not self._policy.check(replace(turn, answer=text)).passed:
                return ""
        return self._let_out(text)

    def _doubted(self, report: Report, units: list[Part], last: Part) -> int:
        """Where the first blocking claim starts that the text to come might still clear."""
        text = report.answer
        line = text[text.rfind("\n") + 1 :]
        is_prose = units[-1].kind == last.kind == "sentence" and line[:1].isalpha()
        ahead = _LOOK_AHEAD if is_prose and "=" not in line else _LONG_LOOK_AHEAD
        waiting = (
            claim.start
            for claim in report.blocking
            if self._policy.judges_whole
            or claim.kind in _CLEARED_LATE
            or (claim.end + ahead > len(text) and claim.start not in self._failed)
        )
        return min(waiting, default=len(text))

    def _let_out(self, text: str) -> str:
        if not text.startswith(self.released):
            return ""
        new, self.released = text[len(self.released) :], text
        return new

    def _ended(self, unfinished: str | None) -> Turn:
        if self.stopped:  # the last sentence is cut short, perhaps within a number
            return self._read_turn(self.draft[: self._checked])
        draft = self.draft
        if self.attempts and not draft.strip():
            unfinished = NO_REDRAFT
        return Draft(draft, unfinished).ending(self._read_turn(draft))

    def _feedback(self, report: Report, retries: bool) -> str | None:
        flagged = {claim.start for claim in report.blocking}
        if cleared := [claim for start, claim in self._failed.items() if start not in flagged]:
            report = report.with_claims([*report.claims, *cleared])  # too late: they were skipped
        self._report = report
        is_out = any(claim.start < len(self.released) for claim in report.blocking)
        if is_out or not retries or not self._policy.should_retry(report, self.attempts):
            return None
        self.attempts.append(as_attempt(report))
        first, rest = self._turn, report.answer[len(self.released) :]
        self._read_turn = lambda text: replace(first, answer=text)  # feedback is no evidence
        self._failed = {}
        gap = rest[: len(rest) - len(rest.lstrip())] or " "
        self._begin(self.released and self.released + gap)
        ending = " ".join(self.released[-_LOOK_AHEAD:].split())
        return f'{report.feedback()} {GO_ON} "{ending}"' if ending else report.feedback()

    def _rest(self, outcome: Outcome) -> str:
        self.outcome = outcome
        text = outcome.report.answer if outcome.replacement is None else outcome.replacement
        if not text.startswith(self.released):  # an `on_fail` function's own words
            text = f"{self.released}\n\n{text}"
            self.outcome = replace(outcome, replacement=text)
        return self._let_out(text)
