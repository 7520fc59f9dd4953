"""What must hold for any text. The examples are seeded, so every run sees the same ones."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from grounding_core import Report, Source, check
from tests.helpers import examples
from tests.test_cases import CASES, check_case

seeded = settings(
    max_examples=examples(120),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

ANSWERS = [case["answer"] for case in CASES]
SOURCE_TEXTS = sorted({source["text"] for case in CASES for source in case["sources"]})
AWKWARD = [
    "\ud800",
    "\0",
    "\u200b",
    "\u202e",
    "שלום",
    "👩‍👩‍👧",
    "\r\n",
    "İ",
    "ß",
    "ﬁ",
    "٣",
    "²",
    "½",
]
SYNTAX = [*"`\"'“”[](){}|/\\$%=+-*:,.#<>_\n", "```", "\n$ ", "<think>", "...", "1e999", "0", "/0"]
WORDS = sorted({word for text in ANSWERS + SOURCE_TEXTS for word in text.split()})

fragments = st.one_of(
    st.sampled_from(ANSWERS + SOURCE_TEXTS),
    st.sampled_from(WORDS).map(lambda word: f" {word} "),
    st.sampled_from(AWKWARD + SYNTAX),
    st.integers().map(str),
    st.text(max_size=6),
)
texts = st.lists(fragments, max_size=14).map("".join)

subjects = st.sampled_from(
    ["The fee", "Net income", "The adult dose", "Plan B", "Dr. Ana Ruiz's pay"]
)
verbs = st.sampled_from(
    ["is", "is not", "rose to", "fell to", "must be at least", "may not exceed", "was never"]
)
values = st.one_of(
    st.builds(
        str.format,
        st.sampled_from(["${:,}", "{}%", "{} mg", "{} days", "{}.5 million", "in src/v{}.py"]),
        st.integers(1, 3000),
    ),
    st.sampled_from(["deductible", "due on 4 March 2025", "listed as ORD-58213", '"too high"']),
)
endings = st.sampled_from(["", " in 2022", " in 2023", " for children", " before renewal"])
sentences = st.builds("{} {} {}{}.".format, subjects, verbs, values, endings)
documents = st.lists(sentences, min_size=1, max_size=4).map(" ".join)
UNRELATED = [
    "Otters sleep 11 hours a day and do not migrate. Their numbers fell 12% in 2023.",
    '{"species": "otter", "nocturnal": false, "weight_kg": 9, "habitat": null}',
    "| River | 2022 | 2023 |\n|---|---|---|\n| Otters | 14 | 17 |",
    "$ ls zoo\notters.py\nrivers.py",
]


def hard_spans(report):
    assert report.failure is None, report.detail
    return {(claim.start, claim.end) for claim in report.claims if claim.status.hard}


def supported_spans(report):
    return {(claim.start, claim.end) for claim in report.claims if claim.status == "supported"}


@seeded
@given(texts, st.lists(texts, max_size=3), st.none() | texts)
def test_any_text_gives_a_report_with_true_offsets_that_survives_json(answer, sources, question):
    report = check(answer, sources, question)

    assert report.failure is None or "within its reasoning" in report.detail, report.detail
    for claim in report.claims:
        assert answer[claim.start : claim.end] == claim.text != ""
        for quote in claim.evidence:
            if quote.source_index is not None:
                assert sources[quote.source_index][quote.start : quote.end] == quote.text
    assert Report.model_validate_json(report.model_dump_json().encode()) == report
    assert report.to_html().encode()


@seeded
@given(st.lists(st.lists(sentences, min_size=1, max_size=4), min_size=1, max_size=3), st.data())
def test_a_sentence_copied_from_a_source_is_never_blocked(sources, data):
    copied = data.draw(st.sampled_from(data.draw(st.sampled_from(sources))))

    assert hard_spans(check(copied, map(" ".join, sources))) == set()


@seeded
@given(sentences, st.lists(documents, min_size=2, max_size=4), st.randoms())
def test_the_order_of_sources_does_not_block_a_supported_claim(answer, sources, random):
    shuffled = random.sample(sources, len(sources))

    assert not supported_spans(check(answer, sources)) & hard_spans(check(answer, shuffled))


@pytest.mark.parametrize("unrelated", UNRELATED)
def test_an_unrelated_source_does_not_block_a_supported_claim(unrelated):
    for case in CASES:
        widened = {**case, "sources": [*case["sources"], {"text": unrelated}]}

        assert not supported_spans(check_case(case)) & hard_spans(check_case(widened)), case["id"]


@pytest.mark.parametrize("noise", AWKWARD)
def test_awkward_characters_keep_the_offsets_right(noise):
    answer = f"{noise} The fee is $45 and {noise} it is in src/fees.py."
    source = Source(text=f"{noise * 3} The fee is $40.", path="src/fee.py")

    flagged = {answer[flag.start : flag.end] for flag in check(answer, [source]).flags}

    assert {"$45", "src/fees.py"} <= flagged


def test_reports_are_the_same_under_any_hash_seed():
    program = (
        "import json; from tests.test_cases import CASES, check_case\n"
        "everything = [source for case in CASES[::3] for source in case['sources']]\n"
        "cases = CASES + [{**case, 'sources': everything} for case in CASES]\n"
        "print(json.dumps([check_case(case).model_dump()['claims'] for case in cases]))"
    )

    def claims(seed):
        environment = {**os.environ, "PYTHONHASHSEED": seed}
        command = [sys.executable, "-c", program]
        root = Path(__file__).parents[1]
        return json.loads(subprocess.check_output(command, env=environment, cwd=root))

    assert claims("1") == claims("2") == claims("3")
