"""Files that a release wrote must open, whole, in every later one. Never regenerate them."""

import json
import shutil
from pathlib import Path

from grounding_audit import Marks, rebuild_probe
from grounding_core import read_reports

STORED = Path(__file__).with_name("stored")


def holds(whole, part):
    if isinstance(part, dict):
        return all(holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def test_reports_of_version_1_open_whole():
    file = STORED / "reports-v1.jsonl"

    reports = list(read_reports(file))

    saved = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    assert holds([report.model_dump(mode="json") for report in reports], saved)
    assert [report.passed for report in reports] == [True, False, False, False, True]
    assert all(report.verdict in report.to_html() for report in reports)


def test_marks_of_version_1_still_find_their_flags():
    report = list(read_reports(STORED / "reports-v1.jsonl"))[2]

    marks = Marks(STORED / "marks-v1.jsonl")

    assert [marks.get(report, flag) for flag in report.flags] == [False, True]
    assert marks.allow_list() == ["billing/retry.py"]


def test_probe_records_of_version_1_are_graded_again(tmp_path):
    result = rebuild_probe(shutil.copytree(STORED / "probe-v1", tmp_path / "probe"))

    assert (result.accuracy().count, result.accuracy().total) == (3, 3)
