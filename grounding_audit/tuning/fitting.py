"""Chooses what blocks, so as to catch the most faults within a budget of honest answers."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grounding_audit.tuning.allowing import names_a_thing
from grounding_core import Claim, Report, Stage
from grounding_core.report import HARD_STATUSES, MARKED_UNVERIFIED_CODE

WEAK_SUPPORT = "weak_support"
# A doubt becomes a block only if it catches this many more faults, and more of them than not.
_FEWEST_CATCHES = 5
_FEWEST_FALSE_ALARMS_TO_ALLOW = 2
_THRESHOLDS_TRIED = 100


class Judged(NamedTuple):
    """An answer whose truth is taken as known.

    Attributes:
        report: With only its flags.
        false_alarms: The flags that were marked wrong.
        group: Answers of one group are never split between fitting and measuring.
    """

    report: Report
    faulty: bool
    false_alarms: Sequence[Claim]
    group: str


class Choice(NamedTuple):
    """Settings for `Checker`. With no threshold, the audit's own stays."""

    block_on: tuple[str, ...]
    threshold: float | None
    allow: tuple[str, ...]

    def blocks(self, report: Report) -> bool:
        """Whether a report's answer would have been blocked under these settings."""
        flags = tuple(
            flag
            for flag in _not_allowed(report, self.allow)
            if flag.code != WEAK_SUPPORT or (flag.score or 0) > (self.threshold or 0)
        )
        return bool(report.model_copy(update={"claims": flags, "block_on": self.block_on}).blocking)


class _Rule(NamedTuple):
    """A reason to block: a code's hard flags, all its flags, or those above a score."""

    code: str
    only_hard: bool = False
    above: float | None = None


def fit(answers: Sequence[Judged], target: float) -> Choice:
    """Start from the hard flags, give up the costliest if need be, and add what pays."""
    allow = _allow_list(answers)
    fires = _firings(answers, allow)
    faulty = {position for position, answer in enumerate(answers) if answer.faulty}
    allowed = target * (len(answers) - len(faulty))
    # One standard error is held back, or new answers would pass the target half the time.
    budget = max(allowed - math.sqrt(allowed), 0)

    def blocked_by(rules: Sequence[_Rule]) -> set[int]:
        return set().union(*(fires[rule] for rule in rules))

    hard = sorted(
        (rule for rule in fires if rule.only_hard),
        key=lambda rule: len(fires[rule] - faulty) / (len(fires[rule] & faulty) + 1),
    )
    chosen: list[_Rule] = []
    for rule in hard:
        if len(blocked_by([*chosen, rule]) - faulty) <= budget:
            chosen.append(rule)
    while gains := dict(_gains(fires, blocked_by(chosen), faulty, budget)):
        chosen.append(max(gains, key=gains.__getitem__))
    added = {rule.code for rule in chosen if not rule.only_hard}
    exempt = {f"-{rule.code}" for rule in hard if rule not in chosen and rule.code not in added}
    threshold = min((rule.above for rule in chosen if rule.above is not None), default=None)
    return Choice((*HARD_STATUSES, *sorted(added), *sorted(exempt)), threshold, allow)


def _gains(
    fires: dict[_Rule, set[int]], blocked: set[int], faulty: set[int], budget: float
) -> Iterator[tuple[_Rule, float]]:
    """The rules that are worth adding, each with its catches for a false block."""
    left = budget - len(blocked - faulty)
    for rule, answers in fires.items():
        catches, cost = len((answers - blocked) & faulty), len(answers - blocked - faulty)
        if catches >= _FEWEST_CATCHES and cost < catches and cost <= left:
            yield rule, catches / (cost + 1)


def _firings(answers: Sequence[Judged], allow: Sequence[str]) -> dict[_Rule, set[int]]:
    """For each rule, the positions of the answers that it would block."""
    fires: dict[_Rule, set[int]] = defaultdict(set)
    scores: dict[int, float] = {}
    for position, answer in enumerate(answers):
        for flag in _not_allowed(answer.report, allow):
            if flag.code == WEAK_SUPPORT:
                scores[position] = max(scores.get(position, 0), flag.score or 0)
            elif flag.code != MARKED_UNVERIFIED_CODE:
                fires[_Rule(flag.code)].add(position)
                if flag.status.hard:
                    fires[_Rule(flag.code, only_hard=True)].add(position)
    # Only thresholds above the audit's own are tried, since it saved no flag below that.
    levels = sorted(set(scores.values()))
    for level in levels[:: len(levels) // _THRESHOLDS_TRIED + 1]:
        fires[_Rule(WEAK_SUPPORT, above=level)] = {at for at in scores if scores[at] > level}
    return fires


def _allow_list(answers: Sequence[Judged]) -> tuple[str, ...]:
    """Names that were marked wrong in several groups, and never flagged in a faulty answer."""
    sightings = {
        (flag.text, answer.group)
        for answer in answers
        for flag in answer.false_alarms
        if flag.stage is Stage.RULE and names_a_thing(flag.text, flag.code)
    }
    wrong = Counter(text for text, _ in sightings)
    suspect = {
        flag.text.casefold()
        for answer in answers
        for flag in answer.report.claims
        if answer.faulty and flag not in answer.false_alarms
    }
    often = (text for text, count in wrong.items() if count >= _FEWEST_FALSE_ALARMS_TO_ALLOW)
    return tuple(sorted(text for text in often if text.casefold() not in suspect))


def _not_allowed(report: Report, allow: Sequence[str]) -> list[Claim]:
    allowed = set(map(str.casefold, allow))
    return [flag for flag in report.claims if flag.text.casefold() not in allowed]
