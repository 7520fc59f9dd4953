"""An audit's output folder, which a kill at any moment leaves fit to resume from."""

from __future__ import annotations

import codecs
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pydantic import BaseModel, Field

from grounding_audit.files import InputError
from grounding_audit.logs.summary import AuditSummary
from grounding_audit.logs.tally import Tally
from grounding_audit.logs.worker import CSV_HEADERS, REPORTS_FILE, Checked, csv_bytes
from grounding_audit.saving import replace_file
from grounding_core import Report

SUMMARY_FILE, PAGE_FILE = "summary.json", "audit.html"
_CHECKPOINT_FILE = "checkpoint.json"
_RESULT_FILES = (REPORTS_FILE, *CSV_HEADERS, SUMMARY_FILE, PAGE_FILE)


class Checkpoint(BaseModel):
    """How far an audit has come. It is saved after the rows that it counts.

    Attributes:
        settings_digest: Of what decides a report.
        rows_digest: Of the rows so far, so that a log which changed is told from one that grew.
        sizes: Each file's length. Whatever a killed run wrote beyond it is cut off.
    """

    schema_version: int = 1
    file_name: str
    settings_digest: str
    rows_digest: str = ""
    sizes: dict[str, int] = Field(default_factory=dict)
    tally: Tally = Field(default_factory=Tally)


def finished_summary(folder: Path) -> AuditSummary:
    """The summary in an audit's folder, which is there only once the audit has ended."""
    if not (folder / SUMMARY_FILE).is_file():
        raise InputError(f"{folder} holds no finished audit; run `grounding audit` to its end")
    return AuditSummary.model_validate_json((folder / SUMMARY_FILE).read_bytes())


class OutputFolder:
    """The files of one audit."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep a second audit out. SQLite's lock is portable, and dies with its process."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = sqlite3.connect(self.path / ".lock", timeout=0)
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            raise InputError(
                f"cannot use {self.path} ({error}); wait for the audit that is writing there, or "
                "choose another output folder"
            ) from error
        with closing(lock):
            yield

    def earlier(self, log: Path) -> Checkpoint | None:
        """The checkpoint of an earlier audit of this log, if its files are whole."""
        results = [self.path / name for name in _RESULT_FILES if (self.path / name).exists()]
        saved = self.path / _CHECKPOINT_FILE
        if not results and not saved.exists():
            return None
        try:
            checkpoint = Checkpoint.model_validate(json.loads(saved.read_bytes()))
        except (OSError, ValueError):
            raise InputError(
                f"{(results or [saved])[0]} is in the way, and no audit's checkpoint accounts for "
                "it; choose another output folder"
            ) from None
        if checkpoint.file_name != log.name or any(map(log.samefile, results)):
            raise InputError(
                f"{self.path} holds the audit of {checkpoint.file_name}; choose another folder"
            )
        whole = all(self._size(name) >= size for name, size in checkpoint.sizes.items())
        return checkpoint if whole and checkpoint.sizes else None

    def rewind(self, checkpoint: Checkpoint) -> None:
        """Make the files hold just what a checkpoint counts. A new one empties them."""
        self._save(checkpoint)
        for name in (SUMMARY_FILE, PAGE_FILE):  # they would pass for this run's
            (self.path / name).unlink(missing_ok=True)
        for name in (REPORTS_FILE, *CSV_HEADERS):
            with (self.path / name).open("ab") as file:
                file.truncate(checkpoint.sizes.get(name, 0))
                if name in CSV_HEADERS and not checkpoint.sizes:
                    file.write(codecs.BOM_UTF8 + csv_bytes([CSV_HEADERS[name]]))  # for Excel

    def append(self, checkpoint: Checkpoint, checked: Checked, rows_digest: str) -> None:
        """Add a batch to the files, and then to the checkpoint."""
        for name, addition in checked.additions.items():
            with (self.path / name).open("ab") as file:
                file.write(addition)
                checkpoint.sizes[name] = file.tell()
        checkpoint.tally.extend(checked.tally)
        checkpoint.rows_digest = rows_digest
        self._save(checkpoint)

    def reports_at(self, offsets: list[int]) -> Iterator[Report]:
        with (self.path / REPORTS_FILE).open("rb") as file:
            for offset in offsets:
                file.seek(offset)
                yield Report.model_validate_json(file.readline())

    def _size(self, name: str) -> int:
        file = self.path / name
        return file.stat().st_size if file.exists() else -1

    def _save(self, checkpoint: Checkpoint) -> None:
        replace_file(self.path / _CHECKPOINT_FILE, json.dumps(checkpoint.model_dump()))
