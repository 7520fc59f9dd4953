import csv
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster

from grounding_audit import AuditSummary
from grounding_audit.files import InputError
from grounding_audit.logs.output import OutputFolder
from grounding_audit.rates import Rate
from grounding_core import Checker
from grounding_core.sink import read_reports
from tests.audit.samples import ROWS, jsonl

HONEST, INVENTED, _ = ROWS
LONG_LOG = jsonl(ROWS * 25) + "oops\n" + jsonl(ROWS * 25)


def files(out):
    return {
        name: (out / name).read_bytes()
        for name in ("reports.jsonl", "flags.csv", "bad_rows.csv", "summary.json")
    }


@pytest.fixture
def expected(audit, tmp_path):
    audit(LONG_LOG, out=tmp_path / "expected")
    return files(tmp_path / "expected")


@pytest.mark.parametrize(
    ("count", "total", "text"),
    [(81, 263, "30.8% (25.5-36.6)"), (0, 20, "0.0% (0.0-16.1)"), (0, 0, "n/a")],
)
def test_wilson_intervals(count, total, text):
    assert Rate(count=count, total=total).text() == text


@pytest.mark.parametrize(
    ("column", "yes", "no"),
    [("hallucinated", True, False), ("Hallucinated", "YES", "0"), ("faithful", 0, 1.0)],
)
def test_labels_give_precision_and_recall(audit, out, column, yes, no):
    cases = [(INVENTED, yes), (INVENTED, no), (HONEST, yes), (HONEST, yes), (INVENTED, None)]
    summary = audit(jsonl([row | {column: label} for row, label in cases]))
    blocked = summary.against_labels["blocked"]
    assert blocked.precision == Rate(count=1, total=2)
    assert blocked.recall == Rate(count=1, total=3)
    assert blocked.false_alarms == Rate(count=1, total=1)
    assert next(read_reports(out)).run.metadata == {"row": 1, "line": 1, "hallucinated": True}
    assert AuditSummary.model_validate_json((out / "summary.json").read_text()) == summary


def test_sources_are_kept_out_of_every_file_by_default(audit, out):
    audit(jsonl(), include_sources=False)
    assert not any(b"Second, passage" in file.read_bytes() for file in out.iterdir())


def test_users_text_stays_text(audit, out):
    answer = f"<script>alert(1)</script> \ud800 {INVENTED['answer']}"
    audit(json.dumps(INVENTED | {"id": "=1+1<img>", "answer": answer}), name="<b>.json")
    page = (out / "audit.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page
    assert not any(tag in page for tag in ("<script", "<img", "<b>.json", "<link"))
    with (out / "flags.csv").open(encoding="utf-8-sig") as flags:
        assert {row["id"] for row in csv.DictReader(flags)} == {"'=1+1<img>"}


def test_processes_and_threads_give_the_same_files(audit, out, expected):
    audit(LONG_LOG, jobs=2)
    assert files(out) == expected
    with ThreadPoolExecutor(3) as threads:
        audit(LONG_LOG, executor=threads, restart=True)
    assert files(out) == expected


def test_a_dask_cluster_gives_the_same_files(audit, out, expected):
    cluster = LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        audit(LONG_LOG, executor=client.get_executor())
    assert files(out) == expected


KILLED_MID_BATCH = """
import os, signal, sys
from grounding_audit import audit_logs
from grounding_audit.logs.output import OutputFolder

save = OutputFolder._save
def save_or_die(self, checkpoint):
    if checkpoint.tally.rows > 100:
        with open(self.path / "reports.jsonl", "ab") as reports:
            reports.write(b'{"schema_version": 1, "ans')
        os.kill(os.getpid(), signal.SIGKILL)
    save(self, checkpoint)
OutputFolder._save = save_or_die
audit_logs(sys.argv[1], out=sys.argv[2], include_sources=True, jobs=2)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_audit_resumes_with_no_row_lost_or_doubled(audit, tmp_path, out, expected):
    script = [sys.executable, "-c", KILLED_MID_BATCH, tmp_path / "log.txt", out]
    # This returns only once the workers have closed the pipe, so they did not outlive the kill.
    killed = subprocess.run(script, stdout=subprocess.PIPE, timeout=120)
    assert killed.returncode == -signal.SIGKILL
    done = []
    audit(LONG_LOG, on_progress=lambda rows, share: done.append(rows))
    assert done == [128, 151]
    assert files(out) == expected


def test_only_appended_rows_are_checked(audit, out, expected):
    audit(jsonl(ROWS * 25))
    done = []
    audit(LONG_LOG, on_progress=lambda rows, share: done.append(rows))
    assert done == [139, 151]
    assert files(out) == expected


def test_a_change_of_rows_or_settings_starts_over(audit, out):
    assert audit(jsonl([INVENTED] * 2)).blocked.count == 2
    assert audit(jsonl([INVENTED, HONEST])).blocked.count == 1
    assert audit(jsonl([INVENTED])).rows == 1
    assert audit(jsonl([INVENTED]), checker=Checker(only=["refusal"])).blocked.count == 0
    (out / "reports.jsonl").unlink()
    audit(jsonl([INVENTED]), checker=Checker(only=["refusal"]))
    assert len(list(read_reports(out))) == 1


def test_files_that_are_not_this_audits_are_left_alone(audit, out, tmp_path):
    out.mkdir()
    (out / "reports.jsonl").write_text("a handler's reports")
    with pytest.raises(InputError, match="in the way"):
        audit(jsonl(), restart=True)
    assert (out / "reports.jsonl").read_text() == "a handler's reports"
    audit(jsonl(), out=tmp_path / "other")
    with pytest.raises(InputError, match=r"the audit of log\.txt"):
        audit(jsonl(), name="second.jsonl", out=tmp_path / "other")


def test_two_audits_cannot_share_a_folder(audit, out):
    with OutputFolder(out).locked(), pytest.raises(InputError, match="wait for the audit"):
        audit(jsonl())


@pytest.mark.parametrize(
    ("extra_row", "options", "code", "printed"),
    [
        ("", [], 0, "1 of 4  25.0% (4.6-69.9)"),
        ("", ["--fail-over", "25%"], 0, "within the limit"),
        ("", ["--fail-over", "0.2"], 1, "over the limit"),
        ("", ["--fail-over", "5"], 2, "0.05 or 5%"),
        ("", ["--fail-over", "nan"], 2, "0.05 or 5%"),
        ("", ["--map", "answer=question,sources=contexts", "--fail-over", "0"], 0, "within"),
        ("", ["--map", "answer"], 2, "ROLE=COLUMN"),
        ("", ["--jobs", "0"], 2, "1 or more"),
        ("oops", [], 2, "log.jsonl, line 5: it is not valid JSON"),
        ("oops", ["--fail-over", "25%"], 1, "40.00% of the rows"),
    ],
)
def test_the_command(command, tmp_path, extra_row, options, code, printed):
    (tmp_path / "log.jsonl").write_text(jsonl([*ROWS, HONEST]) + extra_row, encoding="utf-8")
    exit_code, output = command("audit", "log.jsonl", *options)
    assert printed in output
    assert exit_code == code
