from concurrent.futures import ThreadPoolExecutor

import pytest

from grounding_core import check
from grounding_core.review import Route, risk_threshold
from tests.review.support import CONTRADICTION, Script, claim, report_of, reviewed, reviewer

GROUNDED = report_of(claims=[claim("30 days", "supported")])
CONTESTED = report_of(claims=[claim("free", "unverified")])
BLOCKED = report_of(claims=[claim("free", "fabricated")])
APPEALABLE = report_of(claims=[claim("free", "fabricated", kind="name")])
STRICT = CONTESTED.model_copy(update={"block_on": ("unverified",)})


@pytest.mark.parametrize(
    ("options", "report", "seen"),
    [
        ({}, GROUNDED, True),
        ({}, CONTESTED, True),
        ({}, STRICT, True),
        ({}, BLOCKED, False),
        ({"appeals": True}, BLOCKED, False),
        ({"appeals": True}, APPEALABLE, True),
        ({"appeals": True, "contested": True}, APPEALABLE, True),
        ({"appeals": True}, GROUNDED, True),
        ({}, APPEALABLE, False),
        ({}, report_of(" "), False),
        ({"required": True}, check("Hello! How can I help you today?", []), False),
        ({}, check("No sources.", None), False),
        ({"contested": True}, GROUNDED, False),
        ({"contested": True}, CONTESTED, True),
        ({"high_stakes": True}, CONTESTED, False),
        ({"high_stakes": True}, report_of(tags=["high-stakes"]), True),
        ({"high_stakes": True}, report_of(metadata={"high_stakes": True}), True),
        ({"high_stakes": True}, report_of(metadata={"high_stakes": False}), False),
        ({"high_stakes": True, "contested": True}, CONTESTED, True),
        ({"risk_above": GROUNDED.risk}, GROUNDED, False),
        ({"risk_above": GROUNDED.risk}, CONTESTED, True),
        ({"sample": 0}, CONTESTED, False),
        ({"sample": 1}, GROUNDED, True),
        ({"max_calls": 0}, GROUNDED, False),
    ],
)
def test_routing(options, report, seen):
    script = Script()
    after = reviewer(script, **options).review(report)
    assert bool(script.prompts) == (after.review is not None) == seen
    assert ("review" in [skipped.check for skipped in after.skipped]) != seen
    assert after.failure == report.failure
    if not options.keys() & {"max_calls", "required"}:
        assert Route(**options).selects(report) == seen


def test_sample_is_the_same_for_every_reviewer():
    reports = [report_of(f"Answer {number}.") for number in range(300)]
    first, second = (
        [each.review(report).review is not None for report in reports]
        for each in (reviewer(sample=0.1), reviewer(sample=0.1))
    )
    assert first == second
    assert 15 < sum(first) < 45


def test_budget_holds_across_threads_and_counts_repairs():
    script = Script("unreadable")
    with ThreadPoolExecutor(8) as pool:
        reports = list(pool.map(reviewer(script, max_calls=5).review, [GROUNDED] * 30))
    assert len(script.prompts) == sum(each.review.calls for each in reports if each.review) == 5


def test_budget_refills(monkeypatch):
    limited = reviewer(max_calls=1, per_seconds=60, cache=None)
    seen = []
    for now in (0, 59, 60):
        monkeypatch.setattr("time.monotonic", lambda now=now: now)
        seen.append(limited.review(GROUNDED).review is not None)
    assert seen == [True, False, True]


def test_only_a_failed_review_is_repeated():
    script = Script(TimeoutError(), '{"findings": []}')
    report = GROUNDED
    for _ in range(3):
        report = reviewer(script).review(report)
    assert (len(script.prompts), report.review.failure) == (2, None)


def test_threshold_reviews_about_the_share_asked_for():
    past = [
        report_of(claims=[claim("free", "unverified", score=number / 100)]) for number in range(80)
    ]
    past += [BLOCKED] * 20
    routed = reviewer(risk_above=risk_threshold(iter(past), share=0.05))
    assert sum(routed.review(report).review is not None for report in past) == 5


def test_threshold_keeps_equal_risks_together():
    past = [GROUNDED] * 90 + [CONTESTED] * 10
    assert risk_threshold(past, share=0.08) == GROUNDED.risk
    assert risk_threshold(past, share=0.02) == CONTESTED.risk


def test_threshold_needs_reports_from_the_rules():
    with pytest.raises(ValueError, match="pass past reports"):
        risk_threshold([BLOCKED])
    with pytest.raises(ValueError, match="unreviewed"):
        risk_threshold([reviewed(CONTRADICTION)])


@pytest.mark.parametrize(
    "options",
    [
        {"sample": 5},
        {"risk_above": -1},
        {"max_calls": -1},
        {"per_seconds": 60},
        {"timeout": 0},
        {"max_evidence_chars": 0},
        {"family": ""},
        {"sampel": 0.1},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        reviewer(**options)
