"""The settings of a check, and the limits that an answer and its evidence must keep."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from grounding_core import softening
from grounding_core.checks import builtin_checks
from grounding_core.checks.base import Check, Context
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.sources import SourceLike, as_sources
from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.model import REVIEW_CODES, Source, Status
from grounding_core.own_words import without_own_words
from grounding_core.pipeline import Pipeline, unchecked
from grounding_core.report import HARD_STATUSES, Reason, Report, Verdict
from grounding_core.retired import RETIRED_CHECKS, RETIRED_CODES
from grounding_core.text.answer import Answer
from grounding_core.text.markup import plain_answer
from grounding_core.text.messages import nearest
from grounding_core.text.model_output import answer_text
from grounding_core.text.views import lazy
from grounding_core.turn import Turn, holds_all_calls

if TYPE_CHECKING:
    from grounding_core.checks.agent.tool_citations import CitationPolicy

_ARGUMENTS = "argument"  # checked before a call runs, and so not among the checks of an answer


@dataclass(frozen=True, kw_only=True)
class Checker:
    """The settings of a check. Immutable, thread-safe and picklable.

    Attributes:
        only: Names of the only built-in checks to run; None for all.
        disable: Names of built-in checks, or of softeners, to leave out.
        extra_checks: Checks of your own.
        allow: Texts, or patterns for whole texts, that are never flagged.
        known_commands: Commands, such as "/help", that exist although no source lists them.
        threshold: From 0 to 1, the score above which a sentence is unverified. Higher flags
            less. None takes the fitted default.
        citation_policy: Verify citations such as `Read(path:line)`, and flag a substantial
            answer that has none. True takes the built-in table of tools.
        block_on: The statuses and codes that make a report fail. "-code" exempts one code.
        max_answer_chars: A longer answer is unchecked.
        max_evidence_chars: With more evidence than this, the answer is unchecked.
        max_claims: An answer with more candidates of one kind is unchecked. A megabyte of
            ordinary text has far fewer.
    """

    only: Collection[str] | None = None
    disable: Collection[str] = ()
    extra_checks: Sequence[Check[Any]] = ()
    allow: Sequence[softening.Allowed] = ()
    known_commands: Collection[str] = ()
    threshold: float | None = None
    citation_policy: CitationPolicy | bool = False
    block_on: Collection[str] = HARD_STATUSES
    max_answer_chars: int = 2**20
    max_evidence_chars: int = 50 * 2**20
    max_claims: int = 40_000

    def __post_init__(self) -> None:
        for name in ("only", "disable", "extra_checks", "allow", "known_commands", "block_on"):
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, _as_tuple(given))
        citations = _as_citation_policy(self.citation_policy) if self.citation_policy else False
        object.__setattr__(self, "citation_policy", citations)
        for extra in self.extra_checks:
            if not isinstance(extra, Check) or not hasattr(extra, "name"):
                raise TypeError(
                    f"extra_checks holds {extra!r}; pass an instance of a Check subclass that "
                    "sets `name`"
                )
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise ValueError(f"threshold is {self.threshold}; pass a number from 0 to 1")
        if self.only or self.disable:
            names = [_ARGUMENTS, *(check.name for check in builtin_checks())]
            softeners = [s.name for check in self.checks for s in softening.softeners_of(check)]
            builtin = [s.name for check in builtin_checks() for s in check.softeners]
            _require_known("check", self.only or (), names, RETIRED_CHECKS)
            _require_known("check", self.disable, [*names, *softeners, *builtin], RETIRED_CHECKS)
        if not set(self.block_on) <= set(HARD_STATUSES):
            self._validate_block_on()

    @classmethod
    def from_file(cls, path: str | os.PathLike[str] = "grounding.toml", **changes: Any) -> Self:
        """The checker that a settings file describes. Keywords take the place of the file's."""
        from grounding_core.settings import read_settings

        return cls(**{**read_settings(path), **changes})

    def _validate_block_on(self) -> None:
        if Verdict.CONTESTED in self.block_on:
            raise ValueError('"contested" is a verdict; to fail such answers block on "unverified"')
        if all(extra.codes for extra in self.extra_checks):  # else their codes are not known
            from grounding_core.checks.agent.arguments.check import CODES as ARGUMENT_CODES

            checks = (*builtin_checks(), *self.checks)
            codes = [*REVIEW_CODES, *(code for check in checks for code in check.codes)]
            statuses = [status.value for status in Status if status is not Status.SUPPORTED]
            known = [*codes, *softening.CODES, *ARGUMENT_CODES]
            exempt = [name[1:] for name in self.block_on if name.startswith("-")]
            named = [name for name in self.block_on if not name.startswith("-")]
            _require_known("status or code", named, [*statuses, *known], RETIRED_CODES)
            _require_known("code", exempt, known, RETIRED_CODES)

    @property
    def checks(self) -> list[Check[Any]]:
        """The checks that are on, in the order in which they run."""
        enabled = [check for check in builtin_checks() if self._is_on(check.name)]
        if not isinstance(self.citation_policy, bool):
            enabled += self.citation_policy.checks
        return sorted([*enabled, *self.extra_checks], key=lambda check: check.phase)

    @lazy
    def _pipeline(self) -> Pipeline:
        off = [check.name for check in builtin_checks() if not self._is_on(check.name)]
        return Pipeline(
            self.checks, self.extra_checks, off, self.allow, self.disable, self.max_claims
        )

    def _is_on(self, name: str) -> bool:
        return name not in self.disable and (self.only is None or name in self.only)

    def check(
        self,
        answer: object,
        sources: Iterable[SourceLike] | SourceLike | None,
        question: str | None = None,
        history: Iterable[str] = (),
        workspace: Workspace | None = None,
    ) -> Report:
        """Check an answer against its sources. See `grounding_core.check`."""
        if question is not None and not isinstance(question, str):
            raise TypeError(f"question is a {type(question).__name__}; pass its text")
        messages = _as_tuple(history)
        if not all(isinstance(message, str) for message in messages):
            raise TypeError("history must hold the user's earlier messages as strings")
        # A retry loop of the user's own sends our feedback back, and that repeats the bad value.
        messages = tuple(map(without_own_words, messages))
        question = question and without_own_words(question)
        if isinstance(answer, bytes):
            raise TypeError("answer is bytes; decode it to a str first")
        try:
            given = None if sources is None else as_sources(sources)
            text, all_seen = (
                "" if answer is None else answer_text(answer),
                holds_all_calls(given or (), messages),
            )
            turn = Turn(text, given, question, messages, all_calls_seen=all_seen)
        except RecursionError:
            detail = "a record is nested too deeply to read, or contains itself; flatten it"
            text = answer if isinstance(answer, str) else ""
            turn = Turn(text, (), question, failure=Reason.TOO_LARGE, detail=detail)
        if answer is None:
            detail = "the answer is None; pass the model's text"
            turn = replace(turn, failure=Reason.INCOMPLETE_ANSWER, detail=detail)
        return self.check_turn(turn, workspace)

    def check_turn(self, turn: Turn, workspace: Workspace | None = None) -> Report:
        """Check what an adapter captured. A fault in a check gives an unchecked report."""
        if workspace is not None and not isinstance(workspace, Workspace):
            raise TypeError(f"workspace is {workspace!r}; pass Workspace(path)")
        report = Report(
            answer=turn.answer,
            question=turn.question,
            sources=as_sources(turn.sources or ()),
            failure=turn.failure,
            detail=turn.detail,
            block_on=tuple(map(str, self.block_on)),
            run=turn.run,
            history=tuple(turn.history),
        )
        if turn.failure or not turn.answer.strip():
            return report
        if obstacle := self._obstacle(turn, report.sources):
            return unchecked(report, *obstacle)
        return self._pipeline.run(report, lambda: self._context(turn, report.sources, workspace))

    def _context(
        self, turn: Turn, sources: Sequence[Source], workspace: Workspace | None
    ) -> Context:
        answer = Answer(plain_answer(turn.answer))
        return Context(
            answer=answer,
            evidence=EvidenceIndex(
                sources,
                question=turn.question,
                history=turn.history,
                numbering_known=turn.numbering_known,
                # What a user's own check looks for in the sources cannot be known.
                about=None if self.extra_checks else answer.text,
            ),
            question=turn.question,
            workspace=workspace,
            known_commands=frozenset(self.known_commands),
            threshold=self.threshold,
            all_calls_seen=turn.all_calls_seen,
        )

    def _obstacle(self, turn: Turn, sources: Sequence[Source]) -> tuple[Reason, str] | None:
        if turn.sources is None:
            return Reason.NO_EVIDENCE_CAPTURED, turn.detail or (
                "no sources were given; pass them, or an empty list if retrieval found nothing"
            )
        typed = [turn.question or "", *turn.history]
        evidence_chars = sum(len(source.text) for source in sources) + sum(map(len, typed))
        for what, size, setting in (
            ("answer", len(turn.answer), "max_answer_chars"),
            ("evidence", evidence_chars, "max_evidence_chars"),
        ):
            if size > (limit := getattr(self, setting)):
                return Reason.TOO_LARGE, (
                    f"the {what} has {size:,} characters and the limit is {limit:,}; "
                    f"raise it with Checker({setting}=...)"
                )
        if sources and not any(source.readable or source.text.strip() for source in sources):
            return Reason.UNREADABLE_EVIDENCE, "no source has text; pass their text or captions"
        return None


def _as_tuple(given: object) -> tuple[Any, ...]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        return (given,)
    return tuple(sorted(given, key=str) if isinstance(given, set | frozenset) else given)


def _as_citation_policy(given: object) -> CitationPolicy:
    from grounding_core.checks.agent.tool_citations import CitationPolicy  # loads every code reader

    if not isinstance(given, CitationPolicy | bool):
        raise TypeError(
            f"citation_policy is a {type(given).__name__}; pass True or a CitationPolicy"
        )
    return given if isinstance(given, CitationPolicy) else CitationPolicy()


def _require_known(
    what: str, given: Iterable[str], known: Sequence[str], retired: Sequence[str]
) -> None:
    for name in given:
        if name not in known and name not in retired:
            options = nearest(str(name), known, cutoff=60) or sorted(set(known))
            raise ValueError(f"there is no {what} {name!r}; try: {', '.join(options)}")
