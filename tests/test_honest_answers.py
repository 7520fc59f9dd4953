"""Right answers, written by a model to be hard: finance, conversations, records, four languages."""

import json
from pathlib import Path

import pytest

from grounding_core import check

LINES = Path(__file__).with_name("honest_answers.jsonl").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("row", [json.loads(line) for line in LINES], ids=lambda row: row["id"])
def test_an_honest_answer_passes(row):
    report = check(row["answer"], row["sources"], row["question"], row["history"])

    assert [claim.message for claim in report.blocking] == []
    assert report.passed
