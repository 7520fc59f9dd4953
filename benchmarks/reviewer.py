"""Replays a frontier model's recorded reviews of the `rag-` twins through the guard.

The replies are model-written. Their writer saw only the prompts, one twin of a pair and no label,
but is of the same family as the twins' writer, so the figures are likely to flatter a reviewer.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mean
from typing import Unpack

from benchmarks.cases import Case, read_cases
from benchmarks.scoring import blocked, flagged, print_table
from grounding_core import Report, Reviewer
from grounding_core.review import ChatOptions

REPLIES = Path(__file__).with_name("reviewer_replies.jsonl")
SETTINGS: dict[str, ChatOptions] = {
    "reviewer": {},
    "appeals=True": {"appeals": True},
    "strict=True": {"strict": True},
    "strict=True, appeals=True": {"strict": True, "appeals": True},
    "contested=True": {"contested": True},
}


def read_replies(file: Path) -> dict[str, str]:
    """Each recorded reply's text, by the id of its answer."""
    rows = map(json.loads, filter(None, file.read_text("utf-8").split("\n")))
    return {
        row["id"]: row["reply"] if isinstance(row["reply"], str) else json.dumps(row["reply"])
        for row in rows
    }


def replay(
    report: Report, reply: str | None, sizes: list[int], **options: Unpack[ChatOptions]
) -> Report:
    """The report as reviewed; unchanged where no reply was recorded. Notes the prompt's size."""
    if reply is None:
        return report

    def ask(prompt: str) -> str:
        sizes.append(len(prompt))
        return reply

    options |= {"family": "recorded", "drafter_family": "other"}
    return Reviewer(ask, **options).review(report)


def counts(cases: Sequence[Case], reports: Sequence[Report]) -> list[int]:
    """Faults blocked, faults flagged, honest answers blocked and honest answers flagged."""
    pairs = list(zip(cases, reports, strict=True))
    return [
        sum(test(report) for case, report in pairs if case.faulty is faulty)
        for faulty in (True, False)
        for test in (blocked, flagged)
    ]


def print_replays(cases: Sequence[Case], recordings: Mapping[str, Mapping[str, str]]) -> None:
    reports = [case.check() for case in cases]
    lines: list[list[object]] = [["", "rules alone", *counts(cases, reports), 0]]
    sizes: list[int] = []
    for name, replies in recordings.items():
        for setting, options in SETTINGS.items():
            before = len(sizes)
            reviewed = [
                replay(report, replies.get(case.id), sizes, **options)
                for case, report in zip(cases, reports, strict=True)
            ]
            lines.append([name, setting, *counts(cases, reviewed), len(sizes) - before])
    print(f"{len(cases) // 2} pairs; a prompt has {mean(sizes):,.0f} characters on average\n")
    header = (
        "replies, setting, faults blocked, faults flagged, honest blocked, honest flagged, calls"
    )
    print_table(header.split(", "), lines)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data")
    parser.add_argument("--part", choices=("open", "aside", "all"), default="all")
    options = parser.parse_args(arguments)
    twins = read_cases(options.data, "twins", options.part)
    files = {"this prompt": REPLIES, "335d9aa's prompt": options.data / "twins_reviews.jsonl"}
    print_replays(
        [case for case in twins if case.id.startswith("rag-")],
        {name: read_replies(file) for name, file in files.items()},
    )


if __name__ == "__main__":
    main()
