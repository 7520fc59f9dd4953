"""The options that every handler, parser, guard and evaluator takes."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace
from typing import Literal, TypeAlias, TypedDict, get_args

from grounding_core.checker import Checker
from grounding_core.checks.agent.tool_citations import CitationPolicy
from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.report import (
    Report,
)
from grounding_core.review import ReviewerLike

Strategy: TypeAlias = Literal["warn", "annotate", "raise", "retry", "repair"]
ReleaseUnit: TypeAlias = Literal["answer", "sentence"]
OnFail: TypeAlias = Strategy | Callable[[Report], str | Awaitable[str | None] | None]
"""A strategy, or a function of the failed report. A string that it returns replaces the answer."""


class Options(TypedDict, total=False):
    """The keyword options that every handler, parser, guard and evaluator takes.

    Attributes:
        checker: The settings of the check.
        workspace: What exists, whether retrieved or not.
        block_on: The statuses and codes that fail an answer; overrides the checker's.
        reviewer: A model of another family, or several, for a second opinion.
        citation_policy: Verify tool citations such as `Read(path:line)`, and flag an answer that
            has none. Agent guards also add the policy to the prompt.
        on_report: Called with each final report; it may be async. What it raises is logged.
        on_unchecked: "warn" logs an answer that could not be checked, instead of raising.
    """

    checker: Checker | None
    workspace: Workspace | None
    block_on: Collection[str] | None
    reviewer: ReviewerLike | None
    citation_policy: bool | CitationPolicy
    on_report: Callable[[Report], object] | None
    on_unchecked: Literal["raise", "warn"]


def configured_checker(options: Options) -> Checker:
    """The options' checker, with the settings that other options override."""
    checker = options.get("checker") or Checker()
    if citations := options.get("citation_policy"):
        checker = replace(checker, citation_policy=citations)
    block_on = options.get("block_on")
    return checker if block_on is None else replace(checker, block_on=block_on)


def validate(on_fail: OnFail, max_retries: int, release: ReleaseUnit, options: Options) -> None:
    """Raise for an option that is wrong, naming the fix."""
    if unknown := sorted(options.keys() - Options.__annotations__.keys()):
        raise TypeError(
            f"unknown option {unknown[0]!r}; the shared options are "
            f"{', '.join(Options.__annotations__)}, and settings such as allow= go in "
            "checker=Checker(...)"
        )
    if not callable(on_fail) and on_fail not in get_args(Strategy):
        raise ValueError(f"on_fail is {on_fail!r}; pass a function or one of {get_args(Strategy)}")
    if max_retries < 0:
        raise ValueError(f"max_retries is {max_retries}; pass 0 or more")
    if options.get("on_unchecked", "raise") not in ("raise", "warn"):
        raise ValueError(f"on_unchecked is {options['on_unchecked']!r}; pass 'raise' or 'warn'")
    if not isinstance(options.get("workspace"), Workspace | None):
        raise TypeError(f"workspace is {options['workspace']!r}; pass Workspace(path)")
    if release not in get_args(ReleaseUnit):
        raise ValueError(f"release is {release!r}; pass 'answer' or 'sentence'")
    if release == "sentence" and on_fail in ("warn", "annotate"):
        raise ValueError(
            f'release="sentence" holds nothing back under on_fail="{on_fail}"; pass '
            'on_fail="raise", "repair" or "retry"'
        )
