"""Degenerate text is read without a fault. benchmarks/hostile.py times it at full size."""

import pytest

from benchmarks.hostile import hostile_texts
from grounding_core import check

TEXTS = hostile_texts(6_000)


@pytest.mark.parametrize("name", TEXTS)
def test_degenerate_text_is_checked(name):
    assert check(TEXTS[name], [TEXTS[name]]).failure is None
    assert check(TEXTS[name], ["The fee is $40."]).failure is None
    assert check("The fee is $45 in src/fees.py.", [TEXTS[name]]).verdict == "ungrounded"


@pytest.mark.parametrize(
    "text", ['{"a":' * 10_000 + "1" + "}" * 10_000, "[" * 10_000 + "]" * 10_000]
)
def test_deeply_nested_json_is_read(text):
    assert check("The fee is $45.", [text]).verdict == "ungrounded"
