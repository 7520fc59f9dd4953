"""Right answers, written by a model to be hard: finance, conversations, records, four languages."""

import json
from pathlib import Path

import pytest

from grounding_core import check

LINES = Path(__file__).with_name("honest_answers.jsonl").read_text(encoding="utf-8").splitlines()
ROWS = [json.loads(line) for line in LINES]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["id"])
def test_an_honest_answer_passes(row):
    report = check(row["answer"], row["sources"], row["question"], row["history"])

    assert [claim.message for claim in report.blocking] == []
    assert report.passed
    assert "twin" in row or not any(flag.softened_by for flag in report.flags), "it needs a twin"


@pytest.mark.parametrize("row", [row for row in ROWS if "twin" in row], ids=lambda row: row["id"])
def test_the_twin_of_a_softened_answer_is_blocked(row):
    """Its fault is the softened value changed, one beside it changed, or an invention added."""
    start, right, wrong = row["twin"].values()
    assert row["answer"].startswith(right, start)
    answer = row["answer"][:start] + wrong + row["answer"][start + len(right) :]

    report = check(answer, row["sources"], row["question"], row["history"])

    assert any(flag.start < start + len(wrong) and start < flag.end for flag in report.blocking)
