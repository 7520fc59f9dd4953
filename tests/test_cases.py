"""Model-written cases, each standing for a kind of input."""

import json
from pathlib import Path

import pytest

from grounding_core import Source, check

LINES = Path(__file__).with_name("cases.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [json.loads(line) for line in LINES]


def check_case(case):
    return check(
        case["answer"],
        [Source(**source) for source in case["sources"]],
        question=case["question"],
        history=[turn["text"] for turn in case.get("history", []) if turn["role"] == "user"],
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case):
    report = check_case(case)

    assert report.failure is None, report.detail
    assert report.verdict in case["verdicts"], report
    if case.get("flag"):
        start = case["answer"].index(case["flag"])
        end = start + len(case["flag"])
        assert any(flag.start < end and start < flag.end for flag in report.flags), report
