"""The audit, from a log to its reports, summary and page."""

from __future__ import annotations

import hashlib
import json
import logging
import os
import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import closing, suppress
from importlib import metadata
from itertools import islice
from pathlib import Path

from grounding_audit.files import InputError
from grounding_audit.logs.columns import Columns
from grounding_audit.logs.logfile import LogFile
from grounding_audit.logs.output import PAGE_FILE, SUMMARY_FILE, Checkpoint, OutputFolder
from grounding_audit.logs.page import audit_page
from grounding_audit.logs.pool import Batch, check_batches
from grounding_audit.logs.rows import RawRow
from grounding_audit.logs.summary import AuditSummary
from grounding_audit.logs.worker import Settings
from grounding_audit.saving import fingerprint, replace_file
from grounding_core import Checker, Workspace

logger = logging.getLogger("grounding")

_BATCH_ROWS = 64
_BATCH_CHARS = 1 << 20
_MEMORY_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def audit_logs(
    file: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] | None = None,
    columns: Mapping[str, str] | None = None,
    checker: Checker | None = None,
    workspace: Workspace | None = None,
    include_sources: bool = False,
    jobs: int = 1,
    executor: Executor | None = None,
    restart: bool = False,
    on_progress: Callable[[int, float], object] | None = None,
) -> AuditSummary:
    """Check every answer in a log, and write the reports, a summary and an HTML page.

    Called again, it goes on from where it stopped, also if rows were appended meanwhile. If the
    rows already checked or the settings have changed, it starts over.

    Args:
        file: JSON Lines, JSON or CSV, gzipped or not.
        out: The output folder; by default `<file name>.audit` in the working directory.
        columns: Your own column names, such as `{"answer": "reply", "sources": "rag.chunks"}`.
        checker: The settings of the check.
        workspace: What exists, whether retrieved or not.
        include_sources: Save the sources' text in the reports, not only the quoted evidence.
        jobs: How many processes to use; with `executor`, how many workers to keep busy.
        executor: Any `concurrent.futures` executor, such as Dask's `client.get_executor()`.
        restart: Check every row again, as after editing a check of your own or the workspace.
        on_progress: Called with the rows done and the share of the file read.
    """
    if jobs < 1:
        raise InputError(f"jobs is {jobs}; pass 1 or more")
    log = LogFile(Path(file), Columns(dict(columns or {})))
    columns_found = log.preview()
    settings = Settings(log.columns, checker or Checker(), workspace, include_sources)
    folder = OutputFolder(default_out(log.path) if out is None else Path(out))
    with folder.locked():
        earlier = folder.earlier(log.path)
        checkpoint, rows = _starting_point(log, settings, None if restart else earlier)
        folder.rewind(checkpoint)
        batches = _batches(rows, first_row=checkpoint.tally.rows + 1)
        with closing(check_batches(batches, settings, jobs, executor)) as results:
            for checked, digest in results:
                folder.append(checkpoint, checked, digest)
                if on_progress:
                    on_progress(checkpoint.tally.rows, log.share_read)
        summary = AuditSummary.of(checkpoint.tally, log.path.name, columns_found)
        riskiest = folder.reports_at([offset for _, offset in checkpoint.tally.riskiest])
        replace_file(folder.path / PAGE_FILE, audit_page(summary, riskiest))
        replace_file(folder.path / SUMMARY_FILE, summary.model_dump_json(indent=2))
    return summary


def default_out(file: Path) -> Path:
    """Where the audit of a file goes unless told otherwise."""
    return Path(f"{file.name}.audit")


class _HashedRows:
    """A log's rows with their sizes, and a digest of those read so far."""

    def __init__(self, log: LogFile) -> None:
        self._rows = log.rows()
        self._hash = hashlib.sha256()

    def __iter__(self) -> Iterator[tuple[RawRow, int]]:
        for row in self._rows:
            encoded = json.dumps(row).encode()
            self._hash.update(encoded)
            yield row, len(encoded)

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()


def _starting_point(
    log: LogFile, settings: Settings, earlier: Checkpoint | None
) -> tuple[Checkpoint, _HashedRows]:
    fresh = Checkpoint(file_name=log.path.name, settings_digest=_settings_digest(settings))
    if earlier is None:
        return fresh, _HashedRows(log)
    if earlier.settings_digest == fresh.settings_digest:
        rows = _HashedRows(log)
        for _ in islice(rows, earlier.tally.rows):
            pass
        if rows.digest == earlier.rows_digest:
            return earlier, rows
    logger.warning("%s or the settings changed since the last audit; starting over", log.path.name)
    return fresh, _HashedRows(log)


def _settings_digest(settings: Settings) -> str:
    version = None
    with suppress(metadata.PackageNotFoundError):
        version = metadata.version("grounding-middleware")
    return fingerprint(version, _MEMORY_ADDRESS.sub("", repr(settings)))


def _batches(rows: _HashedRows, first_row: int) -> Iterator[Batch]:
    batch: list[RawRow] = []
    chars = 0
    for row, size in rows:
        batch.append(row)
        chars += size
        if len(batch) >= _BATCH_ROWS or chars >= _BATCH_CHARS:
            yield Batch(batch, first_row, rows.digest)
            first_row, batch, chars = first_row + len(batch), [], 0
    if batch:
        yield Batch(batch, first_row, rows.digest)
