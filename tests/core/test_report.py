import json
from pathlib import Path

import pytest
from pydantic import ValidationError

from grounding_core import Claim, Report, Source, check


def claim(status, kind="number"):
    return Claim(
        kind=kind, text="5", start=0, end=1, status=status, code=f"is_{status}", message=status
    )


@pytest.mark.parametrize(
    ("claims", "verdict", "passed"),
    [
        ([], "unchecked", True),
        ([claim("supported")], "grounded", True),
        ([claim("supported"), claim("supported", "refusal")], "abstained", True),
        ([claim("unverified"), claim("supported", "refusal")], "contested", True),
        ([claim("unverified"), claim("fabricated")], "ungrounded", False),
        ([claim("contradicted")], "ungrounded", False),
    ],
)
def test_verdict(claims, verdict, passed):
    report = Report(answer="5", claims=claims)

    assert (report.verdict, report.passed) == (verdict, passed)


@pytest.mark.parametrize(
    ("block_on", "passed"), [("unverified", False), ("is_unverified", False), ("fabricated", True)]
)
def test_block_on_takes_statuses_and_codes(block_on, passed):
    assert Report(answer="5", claims=[claim("unverified")], block_on=[block_on]).passed is passed


def test_json_round_trip_of_awkward_values():
    metadata = {"at": Path("a"), "tags": {"b", "a"}, "score": float("nan"), 3: (1.5, None)}
    source = Source(text="A lone \ud800 and a NUL \0.", id=7, metadata=metadata)
    report = check("See https://a.test/b \udfff.", [source])

    saved = report.model_dump_json()

    assert Report.model_validate_json(saved.encode()) == report
    assert json.loads(saved)["verdict"] == "ungrounded"
    assert source.metadata == {"at": "a", "tags": ["a", "b"], "score": "nan", "3": [1.5, None]}


def test_a_report_from_a_later_release_says_to_upgrade():
    with pytest.raises(ValidationError, match="upgrade grounding-middleware"):
        Report.model_validate({"schema_version": 99, "answer": ""})


def test_feedback_names_each_bad_claim_and_the_nearest_value():
    feedback = check("See https://a.test/faqs.", ["See https://a.test/faq."]).feedback()

    assert "https://a.test/faqs is not in the sources; nearest: https://a.test/faq" in feedback


def test_printing_a_report_does_not_show_its_sources():
    report = check("See https://a.test/b.", ["Private notes."])

    assert "Private" not in f"{report!r} {report}"
