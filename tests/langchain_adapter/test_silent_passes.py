"""Ways in which text could get by without being checked."""

import pytest
from langchain_core.runnables import RunnableParallel

from grounding_lc import UncheckedError, guard, report_of
from tests.langchain_adapter.kit import FAKE, HONEST, INVENTED, QUESTION, blocked, model, rag


def test_a_field_beside_the_answer_is_checked_too():
    chain = RunnableParallel(answer=rag(model(HONEST)), summary=rag(model(INVENTED)))

    assert blocked(report_of(guard(chain).invoke(QUESTION))) == [FAKE]


def test_a_leading_question_before_an_answer_cue_does_not_prove_itself():
    prompt = "The deduction is $14,600.\n\nQuestion: Is the deduction $13,850?\nAnswer:"

    reply = guard(model("Yes, the deduction is $13,850.")).invoke(prompt)

    assert blocked(report_of(reply)) == ["$13,850"]


@pytest.mark.parametrize("replies", [[INVENTED, ""], ["<think>The user wants"]])
def test_an_empty_redraft_or_unfinished_reasoning_is_incomplete(replies):
    with pytest.raises(UncheckedError) as raised:
        guard(rag(model(*replies)), on_fail="retry").invoke(QUESTION)

    assert raised.value.report.reason == "incomplete_answer"
