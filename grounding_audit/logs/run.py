"""The audit, from a log to its reports, summary and page."""

from __future__ import annotations

import hashlib
import json
import logging
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing, suppress
from functools import partial
from importlib import metadata
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grounding_audit.files import InputError
from grounding_audit.logs.breakdown import break_down
from grounding_audit.logs.columns import Columns
from grounding_audit.logs.logfile import LogFile
from grounding_audit.logs.output import PAGE_FILE, SUMMARY_FILE, Checkpoint, OutputFolder
from grounding_audit.logs.page import audit_page
from grounding_audit.logs.pool import Batch, check_batches
from grounding_audit.logs.reviewing import WITH_REVIEWER, Reviewing
from grounding_audit.logs.row_check import Settings
from grounding_audit.logs.rows import RawRow
from grounding_audit.logs.summary import AuditSummary
from grounding_audit.logs.worker import check_batch
from grounding_audit.saving import fingerprint, replace_file
from grounding_core import Checker, Workspace, read_reports

if TYPE_CHECKING:
    from grounding_core.review import ReviewerLike

logger = logging.getLogger("grounding")

_BATCH_ROWS = 64
_BATCH_CHARS = 1 << 20
_MEMORY_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def audit_logs(
    file: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] | None = None,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    checker: Checker | None = None,
    workspace: Workspace | None = None,
    include_sources: bool = False,
    jobs: int = 1,
    executor: Executor | None = None,
    restart: bool = False,
    on_progress: Callable[[int, float], object] | None = None,
    by: str | Sequence[str] = (),
    encoding: str | None = None,
    reviewer: str | ReviewerLike | None = None,
    review_options: Mapping[str, Any] | None = None,
    concurrency: int = 4,
) -> AuditSummary:
    """Check every answer in a log, and write the reports, a summary and an HTML page.

    Called again, it goes on from where it stopped, also if rows were appended meanwhile. If the
    rows already checked or the settings have changed, it starts over.

    Args:
        file: Answers with their sources, chat messages or a tracer's export, as JSON Lines, JSON,
            CSV, Parquet or a workbook.
        out: The output folder; by default `<file name>.audit` in the working directory.
        columns: Your own column names, such as `{"answer": "reply", "sources": "rag.chunks"}`.
            The sources may be a list of columns.
        checker: The settings of the check.
        workspace: What exists, whether retrieved or not.
        include_sources: Save the sources' text in the reports, not only the quoted evidence.
        jobs: How many processes to use; with `executor`, how many workers to keep busy.
        executor: Any `concurrent.futures` executor, such as Dask's `client.get_executor()`.
        restart: Check every row again, as after editing a check of your own or the workspace.
        on_progress: Called with the rows done and the share of the file read.
        by: Columns to break the rates down by, such as "model".
        encoding: Of a file that is neither Unicode nor Windows-1252.
        reviewer: `provider:name`, whose replies are saved in the folder, or a reviewer.
        review_options: For `provider:name`, such as `{"drafter_family": "gpt", "strict": True}`.
        concurrency: How many answers are with the reviewer at once.
    """
    for name, count in (("jobs", jobs), ("concurrency", concurrency)):
        if count < 1:
            raise InputError(f"{name} is {count}; pass 1 or more")
    if reviewer and (jobs > 1 or executor):
        raise InputError("a reviewer runs in threads of this process; set concurrency, not jobs")
    log = LogFile(Path(file), Columns(dict(columns or {})), encoding)
    settings = Settings(log.columns, checker or Checker(), workspace, include_sources)
    folder = OutputFolder(default_out(log.path) if out is None else Path(out))
    reviewing = Reviewing(reviewer, review_options or {}, folder.path) if reviewer else None
    with folder.locked():
        earlier = folder.earlier(log.path)
        failed_reviews = earlier and earlier.tally.routes.get(WITH_REVIEWER, Counter())["failed"]
        if restart or (failed_reviews and reviewing and reviewing.keeps_replies):
            earlier = None
        checkpoint, rows = _starting_point(log, _digest(settings, reviewing), earlier)
        folder.rewind(checkpoint)
        batches = _batches(rows, checkpoint.tally.rows + 1, 1 if reviewing else _BATCH_ROWS)
        check = partial(check_batch, settings=settings, reviewing=reviewing)
        workers = concurrency if reviewing else jobs
        results = check_batches(batches, check, workers, executor, threads=bool(reviewing))
        with closing(results):
            for checked, digest in results:
                folder.append(checkpoint, checked, digest)
                if on_progress:
                    on_progress(checkpoint.tally.rows, log.share_read)
        names = [by] if isinstance(by, str) else by
        names = ["model" if name == log.found.get("model") else name for name in names]
        groups = {}
        try:
            groups = break_down(read_reports(folder.path), names)
        finally:  # a mistyped column leaves the audit finished
            summary = AuditSummary.of(checkpoint.tally, log.path.name, log.found, groups)
            page = audit_page(summary, checkpoint.tally, folder, settings.checker)
            replace_file(folder.path / PAGE_FILE, page)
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
            encoded = json.dumps(row, default=str).encode()
            self._hash.update(encoded)
            yield row, len(encoded)

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()


def _starting_point(
    log: LogFile, settings_digest: str, earlier: Checkpoint | None
) -> tuple[Checkpoint, _HashedRows]:
    fresh = Checkpoint(file_name=log.path.name, settings_digest=settings_digest)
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


def _digest(settings: Settings, reviewing: Reviewing | None) -> str:
    version = None
    with suppress(metadata.PackageNotFoundError):
        version = metadata.version("grounding-middleware")
    return fingerprint(version, _MEMORY_ADDRESS.sub("", repr((settings, reviewing))))


def _batches(rows: _HashedRows, first_row: int, most_rows: int) -> Iterator[Batch]:
    batch: list[RawRow] = []
    chars = 0
    for row, size in rows:
        batch.append(row)
        chars += size
        if len(batch) >= most_rows or chars >= _BATCH_CHARS:
            yield Batch(batch, first_row, rows.digest)
            first_row, batch, chars = first_row + len(batch), [], 0
    if batch:
        yield Batch(batch, first_row, rows.digest)
