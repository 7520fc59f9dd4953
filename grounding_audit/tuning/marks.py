"""A person's judgements of flags, and the settings that follow from them."""

from __future__ import annotations

import hashlib
import json
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from grounding_audit.files import InputError, read_text
from grounding_audit.tuning.allowing import names_a_thing
from grounding_core import Claim, Report, Stage
from grounding_core.model import Frozen

logger = logging.getLogger("grounding")

MISSED = "missed"
_THRESHOLD_STEP = 0.001
_FEWEST_SCORED_MARKS = 20


class Mark(Frozen):
    """One line of a marks file. `right` is None where a mark was taken back.

    A fault that no flag shows has the code "missed".
    """

    schema_version: Literal[1] = 1
    report: str
    start: int
    end: int
    code: str
    text: str
    stage: Stage
    score: float | None = None
    right: bool | None


_Place = tuple[int, int, str]


class Marks:
    """Marks, kept in a JSON Lines file. Lines are only added; a flag's last line counts."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self._marks: dict[str, dict[_Place, Mark]] = {}
        if self.path.exists():
            self._read()

    def __len__(self) -> int:
        return sum(map(len, self._marks.values()))

    def __iter__(self) -> Iterator[Mark]:
        return (mark for marks in self._marks.values() for mark in marks.values())

    def get(self, report: Report, flag: Claim) -> bool | None:
        """Whether a flag was marked right; None if it has no mark."""
        mark = self._marks.get(_report_key(report), {}).get((flag.start, flag.end, flag.code))
        return mark.right if mark else None

    def set(self, report: Report, flag: Claim, *, right: bool | None) -> None:
        """Mark a flag as right (a real fault) or wrong (a false alarm), and save that."""
        place = flag.model_dump(include={"start", "end", "code", "text", "stage", "score"})
        self._save(Mark(report=_report_key(report), right=right, **place))

    def misses(self, report: Report) -> list[Mark]:
        """The faults that were marked in an answer and that no flag shows."""
        marks = self._marks.get(_report_key(report), {}).values()
        return [mark for mark in marks if mark.code == MISSED]

    def set_miss(self, report: Report, text: str = "", *, missed: bool = True) -> None:
        """Mark a fault that was not flagged, in some text of the answer or anywhere in it."""
        if (start := report.answer.find(text)) < 0:
            raise ValueError(f"{text!r} is not in the answer; copy it exactly, or pass no text")
        self._save(
            Mark(
                report=_report_key(report),
                start=start,
                end=start + len(text),
                code=MISSED,
                text=text,
                stage=Stage.RULE,
                right=missed or None,
            )
        )

    def _save(self, mark: Mark) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a+b") as file:
            # An editor or a crash may have left the last line open.
            file.seek(max(file.tell() - 1, 0))
            opening = b"" if file.read(1) in (b"", b"\n") else b"\n"
            file.write(opening + mark.model_dump_json().encode() + b"\n")
        self._apply(mark)

    def allow_list(self) -> list[str]:
        """For `Checker(allow=...)`: names that were flagged wrongly, and never rightly.

        A bare value, such as "16" or "Monday", is left out: it may be a fault in the next answer.
        """
        rules = [mark for mark in self if mark.stage is Stage.RULE]
        real_faults = {mark.text.lower() for mark in rules if mark.right}
        names = {mark.text for mark in rules if names_a_thing(mark.text, mark.code)}
        return sorted(name for name in names if name.lower() not in real_faults)

    def suggested_threshold(self) -> float | None:
        """For `Checker(threshold=...)`: the lowest that agrees with most marks on sentences.

        None with fewer than 20 of them, or when no threshold agrees with more than the one that
        was used. `tune` also chooses what blocks, and measures its choice.
        """
        scored = sorted(
            (mark.score, bool(mark.right))
            for mark in self
            if mark.stage is Stage.SUPPORT and mark.score is not None
        )
        if len(scored) < _FEWEST_SCORED_MARKS:
            return None
        gain_by_score: dict[float, int] = {}
        gain = 0
        for score, right in scored:
            gain += -1 if right else 1
            gain_by_score[score] = gain
        best = max(gain_by_score, key=gain_by_score.__getitem__, default=None)
        if best is None or gain_by_score[best] <= 0:
            return None
        above = min((score for score in gain_by_score if score > best), default=1.0)
        return min(round(best + _THRESHOLD_STEP, 4), (best + above) / 2)

    def _apply(self, mark: Mark) -> None:
        marks, place = self._marks.setdefault(mark.report, {}), (mark.start, mark.end, mark.code)
        if mark.right is None:
            marks.pop(place, None)
        else:
            marks[place] = mark

    def _read(self) -> None:
        for number, line in enumerate(read_text(self.path).split("\n"), start=1):
            if not line.strip():
                continue
            try:
                self._apply(Mark.model_validate_json(line))
            except ValueError as error:
                if isinstance(error, json.JSONDecodeError) and line.startswith('{"schema'):
                    logger.warning("%s, line %d was cut short, and is skipped", self.path, number)
                    continue
                raise InputError(
                    f"{self.path}, line {number} is not a mark that this release can read; "
                    "name another file for the marks, or upgrade grounding-middleware"
                ) from error


def _report_key(report: Report) -> str:
    """The same for a report in memory and for its saved copy, which may lack the sources."""
    identity = [report.answer, report.question, report.run.id if report.run else None]
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:20]
