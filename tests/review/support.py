"""A small case, and reviewers that say what a test tells them to."""

import json

from grounding_core import Checker, Claim, Stage, Status
from grounding_core.report import RunInfo
from grounding_core.review import Reviewer

SOURCE = (
    "Returns are accepted within 30 days. Delivery costs five euros. "
    "The pilot may cut costs in some branches. It is not true that gift cards can be refunded."
)
ANSWER = "Returns are accepted within 30 days. Delivery is free. The pilot cuts costs everywhere."
QUESTION = "What are the terms? Answer in a table."


def finding(kind, quote, source_quote="", explanation="", **more):
    texts = {"quote": quote, "source_quote": source_quote, "explanation": explanation}
    return {"kind": kind, **texts, **more}


def reply(*findings):
    return json.dumps({"findings": findings})


CONTRADICTION = finding("contradicted", "Delivery is free", "Delivery costs five euros")


def report_of(answer=ANSWER, sources=(SOURCE,), *, claims=(), drafter="gpt-4o", **run):
    """A report that holds only the given claims, whatever the rules would find."""
    report = Checker(only=()).check(answer, sources, QUESTION).with_claims(claims)
    return report.model_copy(update={"run": RunInfo(model=drafter, **run)})


def claim(text, status, *, answer=ANSWER, kind="test", code="test", stage=Stage.RULE, score=None):
    start = answer.index(text)
    return Claim(
        kind=kind,
        text=text,
        start=start,
        end=start + len(text),
        status=Status(status),
        code=code,
        message="A test.",
        stage=stage,
        score=score,
    )


class Script:
    """Returns or raises each of its replies in turn, and then the last again."""

    def __init__(self, *replies):
        self.replies = replies or (reply(),)
        self.prompts = []

    def __call__(self, prompt):
        self.prompts.append(prompt)
        given = self.replies[min(len(self.prompts), len(self.replies)) - 1]
        if isinstance(given, Exception):
            raise given
        return given


def reviewer(function=None, **options):
    return Reviewer(function or Script(), **{"model": "claude-sonnet-4-5", **options})


def reviewed(*findings, report=None, **options):
    return reviewer(Script(reply(*findings)), **options).review(report or report_of())


def drop_reasons(report):
    return [dropped.drop_reason for dropped in report.review.dropped]
