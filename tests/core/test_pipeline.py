import pytest

from grounding_core import Checker


@pytest.mark.parametrize("answer", ["<br>", "<!-- nothing to add -->"])
def test_an_answer_of_markup_alone_did_not_end_within_its_reasoning(answer):
    assert Checker().check(answer, ["The fee is $45."]).failure is None


def test_an_answer_that_ends_within_its_reasoning_is_incomplete():
    assert Checker().check("<think>The fee is", ["The fee is $45."]).reason == "incomplete_answer"
