"""Run records: one line for each answer, in `OUT/<corpus>/<model>/<arm>.jsonl`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from grounding_audit.files import InputError
from grounding_audit.probe.arms import Arm
from grounding_audit.probe.grading import Grade
from grounding_audit.probe.questions import Question
from grounding_audit.saving import fingerprint, replace_file
from grounding_core import Report, Source
from grounding_core.model import Frozen

_NOT_FOR_A_FILE_NAME = re.compile(r"[^A-Za-z0-9_-]+")
_LONGEST_FOLDER_NAME = 60


class Record(Frozen):
    """All that is needed to grade one answer again without a model.

    Attributes:
        drafts: Each answer in order; the last is graded.
        reviewed: The reviewer's report, if the grade was contested and a reviewer was given.
    """

    schema_version: int = 1
    corpus: str
    model: str
    arm: Arm
    question: Question
    passages: tuple[Source, ...]
    drafts: tuple[str, ...]
    grade: Grade
    reviewed: Report | None = None


def save_records(out: Path, records: Sequence[Record]) -> None:
    """Save the records of one arm of one model on one corpus."""
    first = records[0]
    readable = _NOT_FOR_A_FILE_NAME.sub("_", first.model)[-_LONGEST_FOLDER_NAME:]
    folder = out / first.corpus / f"{readable}-{fingerprint(first.model)[:6]}"
    lines = "".join(f"{record.model_dump_json()}\n" for record in records)
    replace_file(folder / f"{first.arm}.jsonl", lines)


def saved_records(out: Path) -> Iterator[list[Record]]:
    """The records of each arm that has been run."""
    for file in sorted(file for arm in Arm for file in out.glob(f"*/*/{arm}.jsonl")):
        try:
            records = [Record.model_validate_json(line) for line in file.read_bytes().splitlines()]
        except ValueError as error:
            raise InputError(
                f"{file} is damaged or from another release; run the probe again to rewrite it"
            ) from error
        if records:
            yield records
