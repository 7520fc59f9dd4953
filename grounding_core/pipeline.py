"""Runs the checks over one answer, phase by phase, and gathers their claims in a report."""

from __future__ import annotations

import logging
import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice
from operator import attrgetter
from typing import Any

from grounding_core import softening
from grounding_core.checks.base import Check, Context, Flag
from grounding_core.model import Claim, Status
from grounding_core.report import SWITCHED_OFF, Reason, Report, Skipped
from grounding_core.text.answer import Answer
from grounding_core.text.edits import Edited

logger = logging.getLogger("grounding")

_NUMERAL = re.compile(r"\d[\d.,:/-]{0,20}")
_START = attrgetter("start")


class _TooManyClaimsError(Exception):
    pass


@dataclass(frozen=True)
class Pipeline:
    """The checks that are on, in order, and the settings that bear on their flags.

    Attributes:
        users_checks: Those among them that read the answer as written, markup and all.
    """

    checks: Sequence[Check[Any]]
    users_checks: Sequence[Check[Any]]
    switched_off: Sequence[str]
    allow: Sequence[softening.Allowed]
    disabled: Collection[str]
    max_claims: int

    def run(self, report: Report, read: Callable[[], Context]) -> Report:
        """The report with its claims. A fault in `read` or in a check leaves it unchecked."""
        try:
            context = read()
        except Exception as error:
            return _crashed(report, "reading the answer and its sources", error)
        is_all_thinking = context.answer.text.strip() and not context.answer.regions.visible.strip()
        if is_all_thinking and "</" not in report.answer:
            detail = "the answer ends within its reasoning; allow the model more tokens"
            return unchecked(report, Reason.INCOMPLETE_ANSWER, detail)
        try:
            self._require_few_parts(context.answer)
            return self._run_phases(context, report)
        except _TooManyClaimsError as error:
            return unchecked(report, Reason.TOO_LARGE, str(error))
        finally:
            context.answer.forget_views()
            context.evidence.forget_views()

    def _run_phases(self, context: Context, report: Report) -> Report:
        plain: list[Claim] = []
        written: list[Claim] = []
        skipped = [Skipped(check=name, reason=SWITCHED_OFF) for name in self.switched_off]
        markup, language = context.answer.markup, context.answer.language
        for _, checks in groupby(self.checks, key=attrgetter("phase")):
            if len(plain) > len(context.claims):
                context = replace(context, claims=tuple(plain))
            for check in checks:
                if check.languages is not None and language not in check.languages:
                    reason = f"reads only {', '.join(sorted(check.languages))}, not {language}"
                    skipped.append(Skipped(check=check.name, reason=reason))
                    continue
                try:
                    if check in self.users_checks and markup.text != markup.written:
                        own = replace(context, answer=Answer(markup.written), claims=tuple(written))
                        written += (claims := self._claims_of(check, own))
                        plain += _as_plain(claims, markup)
                    elif claims := self._claims_of(check, context):
                        plain += claims
                        written += as_written(claims, markup)
                    for reason in check.unread(context):
                        skipped.append(Skipped(check=check.name, reason=reason))
                except _TooManyClaimsError:
                    raise
                except Exception as error:
                    report = _crashed(report, f"the {check.name} check", error)
        report = report.with_claims(written)
        return report.model_copy(update={"skipped": tuple(skipped)}) if skipped else report

    def _claims_of(self, check: Check[Any], context: Context) -> list[Claim]:
        found = list(islice(check.find(context.answer), self.max_claims + 1))
        if not found:
            return []
        self._require_few(len(found), f"candidates for the {check.name} check")
        in_order = sorted(found, key=_START)
        claims = []
        for claim in check.judge(found, context):
            if context.answer.text[claim.start : claim.end] != claim.text:
                raise ValueError(f"a claim's text is not answer[{claim.start}:{claim.end}]")
            if claim.status is Status.SUPPORTED:
                claims.append(claim)
                continue
            last = bisect_left(in_order, claim.end, key=_START) - 1
            flag = Flag(claim, in_order[max(last, 0)], context)
            if reported := softening.as_reported(flag, check, self.allow, self.disabled):
                claims.append(reported)
        return claims

    def _require_few_parts(self, answer: Answer) -> None:
        """Refuse at once what some check would, only after the others had spent long on it."""
        if len(answer.text) > self.max_claims:
            self._require_few(len(answer.sentences), "sentences")
            self._require_few(len(answer.regions.inline_code), "stretches of code")
            self._require_few(len(_NUMERAL.findall(answer.folded)), "numbers")

    def _require_few(self, count: int, what: str) -> None:
        if count > self.max_claims:
            raise _TooManyClaimsError(
                f"the answer has more than {self.max_claims:,} {what}; "
                "raise the limit with Checker(max_claims=...)"
            )


def as_written(claims: Iterable[Claim], markup: Edited) -> list[Claim]:
    """Claims about an answer's plain text, moved to the answer as written."""
    if markup.text is markup.written:
        return list(claims)
    return [_moved(claim, markup.written, *markup.to_written(claim)) for claim in claims]


def _as_plain(claims: Iterable[Claim], markup: Edited) -> list[Claim]:
    return [_moved(claim, markup.text, *markup.to_text(claim)) for claim in claims]


def _moved(claim: Claim, text: str, start: int, end: int) -> Claim:
    return claim.model_copy(update={"start": start, "end": end, "text": text[start:end]})


def unchecked(report: Report, reason: Reason, detail: str) -> Report:
    """The report of an answer that could not be checked."""
    return report.model_copy(update={"failure": reason, "detail": detail})


def _crashed(report: Report, step: str, error: Exception) -> Report:
    logger.error("%s failed", step, exc_info=error)
    return unchecked(report, Reason.ERROR, f"{step} raised {type(error).__name__}: {error}")
