"""`grounding audit --reviewer`, with the real OpenAI client and a loopback server."""

import json
import threading
import time
from pathlib import Path

import pytest

from grounding_audit import AuditSummary
from grounding_core import Reviewer, read_reports
from tests.audit.samples import jsonl
from tests.review.gateway import Served, running_gateway

POLICY = "Members get free returns. Sale items are final for everyone."
SUBTLE = "Members get free returns on sale items."
FINDING = {"kind": "contradicted", "quote": SUBTLE, "source_quote": "Sale items are final"}
FAULT, FINE = (Served(json.dumps({"findings": found})) for found in ([FINDING], []))
ROWS = [
    {"answer": answer, "contexts": [POLICY], "hallucinated": bad, "model": "claude-sonnet-4"}
    for answer, bad in [
        (SUBTLE, True),
        ("Members get free returns.", False),
        ("See https://a.test/x.", True),
    ]
]
OPTIONS = "--reviewer", "openai:gpt-4.1", "--concurrency", "1"


@pytest.fixture
def gateway(monkeypatch):
    with running_gateway() as gateway:
        for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE"):
            monkeypatch.setenv(name, gateway.url)
        monkeypatch.setenv("OPENAI_API_KEY", "test")
        gateway.script = [FAULT, FINE]
        yield gateway


@pytest.fixture
def review(command, gateway):
    def run(*options, rows=ROWS):
        Path("log.jsonl").write_text(jsonl(rows))
        return command("audit", "log.jsonl", "--out", "out", *OPTIONS, *options)

    return run


def routing():
    return AuditSummary.model_validate_json(Path("out/summary.json").read_text()).routing


def test_the_rules_alone_stand_beside_the_reviewer(review):
    code, output = review()

    alone, both = routing()["rules alone"], routing()["rules and reviewer"]
    assert (code, alone.faulty_blocked.count, both.faulty_blocked.count) == (0, 1, 2)
    assert (alone.calls, both.calls, both.input_tokens, both.output_tokens) == (0, 2, 200, 40)
    assert routing()["contested=True"].calls < both.calls
    assert "contested=True" in output
    assert "contested=True" in Path("out/audit.html").read_text(encoding="utf-8")


def test_no_reply_is_paid_for_twice(review, gateway):
    review()

    review("--restart", "--strict")

    both = routing()["rules and reviewer"]
    assert (len(gateway.requests), both.calls, both.faulty_blocked.count) == (2, 2, 2)


def test_a_failed_review_is_no_pass_and_is_asked_again(review, gateway):
    gateway.script = [FAULT, Served("No such key.", status=401), FINE]

    assert review()[0] == 2
    assert [report.reason for report in read_reports("out")] == [None, "review_failed", None]
    assert (review()[0], len(gateway.requests)) == (0, 3)


def test_the_drafter_must_be_known_and_of_another_family(review, gateway):
    unnamed = [row | {"model": None} for row in ROWS]

    assert "pass --drafter" in review(rows=unnamed)[1]
    assert review(rows=[ROWS[0] | {"model": "gpt-4o"}])[0] == 2
    assert gateway.requests == []
    assert review("--drafter", "claude", rows=unnamed)[0] == 0


def test_with_no_file_the_labelled_sample_is_reviewed(command, gateway):
    gateway.script = [FINE]

    code, _ = command("audit", "--out", "out", *OPTIONS)

    both = routing()["rules and reviewer"]
    assert (code, both.calls) == (0, len(gateway.requests))
    assert min(both.faulty_blocked.total, both.honest_blocked.total) >= 10


def test_just_so_many_answers_are_with_the_reviewer_at_once(audit):
    together, in_flight, counts = threading.Barrier(3, timeout=30), [], []

    def ask(prompt):
        in_flight.append(prompt)
        counts.append(len(in_flight))
        together.wait()
        time.sleep(0.2)  # room for a fourth call to arrive, if one were let in
        in_flight.pop()
        return FINE.text

    rows = [ROWS[1] | {"question": f"Returns {'?' * n}"} for n in range(1, 7)]
    summary = audit(jsonl(rows), reviewer=Reviewer(ask, family="gpt"), concurrency=3)

    assert (max(counts), summary.failed.count) == (3, 0)
