"""Tuning: from an audit and its marks or labels to settings, measured on other rows."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from grounding_audit.files import InputError
from grounding_audit.loading import Reports, each_report, marks_file
from grounding_audit.rates import Rate
from grounding_audit.report_columns import NO_VALUE, columns_of, no_such_column, value_in
from grounding_audit.saving import fingerprint
from grounding_audit.tables import Printed, text_table
from grounding_audit.tuning.fitting import WEAK_SUPPORT, Choice, Judged, fit
from grounding_audit.tuning.marks import Marks
from grounding_core import Report
from grounding_core.model import Frozen
from grounding_core.report import HARD_STATUSES
from grounding_core.settings import SETTINGS_FILE, read_settings, write_settings

_FOLDS = 5
_FEWEST_FAULTS = 20
# With fewer than 3 / target honest answers, even no false block leaves the target in doubt.
_RULE_OF_THREE = 3


class TooFewMarksError(InputError):
    """The marks or labels cannot support a choice. The message says how many more are needed."""


class Blocking(Frozen):
    """The shares of honest and of faulty answers that some settings block."""

    honest: Rate
    faulty: Rate


class Tuning(Printed, Frozen):
    """The chosen settings, and what they do. Printing it gives a table.

    Attributes:
        before: As the audit ran.
        after: Each answer under settings that were fitted without it or its group.
        from_labels: False where the truth comes from marks alone.
    """

    target: float
    block_on: tuple[str, ...]
    threshold: float | None
    allow: tuple[str, ...]
    before: Blocking
    after: Blocking
    from_labels: bool

    def save(self, path: str | os.PathLike[str] = SETTINGS_FILE) -> None:
        """Write the settings for `Checker.from_file`. What else the file holds stays."""
        settings: dict[str, Any] = {"block_on": list(self.block_on)}
        if self.threshold is not None:
            settings["threshold"] = self.threshold
        kept = read_settings(path).get("allow", ()) if Path(path).exists() else ()
        if self.allow:
            texts = [entry for entry in kept if isinstance(entry, str)]
            settings["allow"] = list(dict.fromkeys([*texts, *self.allow]))
        write_settings(path, settings)

    def __str__(self) -> str:
        honest, faulty = self.before.honest.total, self.before.faulty.total
        truth = "labels" if self.from_labels else "marks; an answer with no marked fault is honest"
        lines = [
            f"Target: block at most {100 * self.target:g}% of honest answers.",
            f"{honest:,} honest and {faulty:,} faulty answers, by your {truth}.",
            "",
            *text_table(
                [
                    ("Blocked", "before", "after"),
                    ("honest answers", self.before.honest.text(), self.after.honest.text()),
                    ("faulty answers", self.before.faulty.text(), self.after.faulty.text()),
                ]
            ),
            "",
            "Each answer is measured under settings fitted without it. Intervals are at 95%.",
        ]
        if (self.after.honest.share or 0) > self.target:
            lines.append("The target was missed on those answers; judge more, or lower it.")
        return "\n".join([*lines, "", *(self._changes() or ["The default settings are best."])])

    def _changes(self) -> list[str]:
        names = [name for name in self.block_on if name not in (*HARD_STATUSES, WEAK_SUPPORT)]
        listed = {
            "Do not block": [name[1:] for name in names if name.startswith("-")],
            "Also block": [name for name in names if not name.startswith("-")],
            "Block sentences that score above": [str(self.threshold)] if self.threshold else [],
            "Allow": self.allow,
        }
        return [f"{title}: {', '.join(items)}" for title, items in listed.items() if items]


def tune(
    reports: Reports,
    *,
    marks: Marks | str | os.PathLike[str] | None = None,
    target: float = 0.01,
    group: str | None = None,
) -> Tuning:
    """Choose the threshold, the codes that block and the names to allow.

    Args:
        reports: An audit's folder, a saved file, a handler or its reports.
        marks: The explorer's marks or their file; by default where `explore` keeps them. If rows
            have labels, those rows are used, and a marked fault overrules a label.
        target: The largest share of honest answers that may be blocked.
        group: A column whose rows are alike, such as a document or a session, and so must not be
            split between fitting and measuring. By default, the question.

    Raises:
        TooFewMarksError: The marks or labels are too few for this target.
    """
    if not 0 < target < 1:
        raise InputError(f"the target is {target}; pass a share between 0 and 1, such as 0.01")
    if not isinstance(marks, Marks):
        if marks is not None and not Path(marks).is_file():
            raise InputError(f"{marks} does not exist; pass the file of the explorer's marks")
        marks = Marks(marks or marks_file(reports))
    checked = [_only_flags(report) for report in each_report(reports) if not report.failure]
    labelled = [report for report in checked if _label(report) is not None]
    answers = _judged(labelled or checked, marks, group)
    _require_enough(answers, target, None if labelled else marks)
    return Tuning(
        target=target,
        **fit(answers, target)._asdict(),
        before=_blocking(answers, [bool(answer.report.blocking) for answer in answers]),
        after=_blocking(answers, _out_of_fold(answers, target)),
        from_labels=bool(labelled),
    )


def _only_flags(report: Report) -> Report:
    flags = tuple(flag.model_copy(update={"evidence": ()}) for flag in report.flags)
    return report.model_copy(update={"claims": flags, "sources": ()})


def _label(report: Report) -> bool | None:
    label = report.run.metadata.get("hallucinated") if report.run else None
    return label if isinstance(label, bool) else None


def _judged(reports: Sequence[Report], marks: Marks, group: str | None) -> list[Judged]:
    if group is None:
        # One instruction for many rows, such as "Summarise this", does not make them alike.
        asked = Counter(report.question for report in reports)
        shared = {question for question, n in asked.items() if n * _FOLDS * 2 > len(reports)}
        groups = [(r.question not in shared and r.question) or r.answer for r in reports]
    else:
        groups = [value_in(columns_of(report), group) for report in reports]
        if set(groups) == {NO_VALUE}:
            raise no_such_column(group, {name for r in reports for name in columns_of(r)})
        if len(set(groups)) < _FOLDS:
            raise InputError(f"{group!r} has under {_FOLDS} values; pass a finer column as group")
    judged = []
    for report, name in zip(reports, groups, strict=True):
        rights = [marks.get(report, flag) for flag in report.claims]
        faulty = bool(_label(report) or any(rights) or marks.misses(report))
        wrong = [flag for flag, right in zip(report.claims, rights, strict=True) if right is False]
        judged.append(Judged(report, faulty, wrong, name))
    return judged


def _require_enough(answers: Sequence[Judged], target: float, marks: Marks | None) -> None:
    """Raise with all that is lacking. `marks` is None where the rows have labels."""
    honest = [answer for answer in answers if not answer.faulty]
    faults, needed = len(answers) - len(honest), math.ceil(round(_RULE_OF_THREE / target, 6))
    verb = "label" if marks is None else "mark"
    lacking = []
    if faults < _FEWEST_FAULTS:
        lacking.append(f"{verb} at least {_FEWEST_FAULTS} faulty answers (there are {faults})")
    if len(honest) < needed:
        lacking.append(f"have at least {needed:,} honest answers (there are {len(honest):,})")
    if marks is not None:
        # They count as honest, and must not be what uses up the target.
        unmarked = sum(_has_unmarked_block(answer) for answer in honest)
        if (excess := unmarked - math.floor(target * len(honest) / 4)) > 0:
            lacking.append(f"mark {excess:,} more of the {unmarked:,} unmarked blocked answers")
    if lacking:
        raise TooFewMarksError(
            f"too few {verb}s to tune for {100 * target:g}%; {', and '.join(lacking)}"
        )


def _has_unmarked_block(answer: Judged) -> bool:
    hard = [flag for flag in answer.report.claims if flag.status.hard]
    return bool(hard) and not any(flag in answer.false_alarms for flag in hard)


def _out_of_fold(answers: Sequence[Judged], target: float) -> list[bool]:
    groups = sorted({answer.group for answer in answers}, key=fingerprint)
    folds = {group: position % _FOLDS for position, group in enumerate(groups)}
    choices: list[Choice] = [
        fit([answer for answer in answers if folds[answer.group] != fold], target)
        for fold in range(_FOLDS)
    ]
    return [choices[folds[answer.group]].blocks(answer.report) for answer in answers]


def _blocking(answers: Sequence[Judged], blocked: Sequence[bool]) -> Blocking:
    def rate(faulty: bool) -> Rate:
        among = [on for answer, on in zip(answers, blocked, strict=True) if answer.faulty == faulty]
        return Rate(count=sum(among), total=len(among))

    return Blocking(honest=rate(False), faulty=rate(True))
