import pickle
import uuid
from datetime import UTC, datetime

import pytest
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
from langsmith import Client, evaluate
from langsmith.evaluation import run_evaluator
from langsmith.schemas import Example

from grounding_lc import grounding_evaluator
from tests.langchain_adapter.kit import (
    FAKE,
    HONEST,
    INVENTED,
    QUESTION,
    REAL,
    REFUNDS,
    calls,
    model,
    rag,
)

ASKED = {"question": QUESTION}


def example(inputs):
    return Example(
        id=uuid.uuid4(), dataset_id=uuid.uuid4(), inputs=inputs, created_at=datetime.now(UTC)
    )


@pytest.mark.parametrize(
    "given",
    [
        lambda answer: (ASKED, {"answer": answer, "context": [REFUNDS]}),
        lambda answer: (ASKED, {"result": answer, "source_documents": [REFUNDS.model_dump()]}),
        lambda answer: (ASKED, {"answer": answer, "documents": [dumpd(REFUNDS)]}),
        lambda answer: (ASKED, {"answer": answer, "sources": [REFUNDS]}),
        lambda answer: ({**ASKED, "context": HONEST}, {"output": answer}),
        lambda answer: ({**ASKED, "contexts": [{"page": REAL}]}, {"output": AIMessage(answer)}),
        lambda answer: ({**ASKED, "context": [], "desk": REAL}, {"output": answer}),
        lambda answer: (
            ASKED,
            {
                "messages": [
                    ("user", QUESTION),
                    calls("search"),
                    ToolMessage(HONEST, tool_call_id="call-1"),
                    AIMessage(answer),
                ]
            },
        ),
    ],
)
def test_it_scores_an_answer_against_the_evidence_wherever_that_is(given):
    evaluator = grounding_evaluator()
    assert evaluator(*given(HONEST))["score"] is True
    result = evaluator(*given(INVENTED))
    assert (result["key"], result["score"], result["value"]) == ("grounding", False, "ungrounded")
    assert FAKE in result["comment"]


@pytest.mark.parametrize(
    ("outputs", "reason"),
    [
        ({"answer": INVENTED}, "no_evidence_captured"),
        ({"answer": INVENTED, "sources": FAKE}, "no_evidence_captured"),
        (None, "incomplete_answer"),
        ({"output": None}, "incomplete_answer"),
    ],
)
def test_what_cannot_be_checked_fails_with_its_reason(outputs, reason):
    result = grounding_evaluator()(ASKED, outputs)
    assert (result["score"], result["value"]) == (False, "unchecked")
    assert reason in result["comment"]


@pytest.mark.parametrize(
    ("answer", "score"),
    [(HONEST, True), ("See https://acme.io/desk now.", True), (INVENTED, False)],
)
def test_it_reads_the_documents_and_the_prompt_from_the_trace(answer, score):
    tracer = RunCollectorCallbackHandler()
    chain = rag(
        model(answer), format=lambda found: f"Desk: https://acme.io/desk\n{found[0].page_content}"
    )
    chain.invoke(QUESTION, {"callbacks": [tracer]})
    result = run_evaluator(grounding_evaluator()).evaluate_run(
        tracer.traced_runs[0], example(ASKED)
    )
    assert result.score is score


class NoService:
    """Stands where LangSmith's client would, so that nothing is sent anywhere."""

    _select_eval_results = Client._select_eval_results

    def __getattr__(self, name):
        return lambda *arguments, **options: None


@pytest.mark.filterwarnings("ignore:.*upload_")
def test_langsmiths_evaluate_takes_it():
    results = evaluate(
        lambda inputs: {"answer": inputs["reply"][::-1], "context": [REFUNDS]},
        data=[example({**ASKED, "reply": reply[::-1]}) for reply in (HONEST, INVENTED)],
        evaluators=[grounding_evaluator(key="grounded")],
        client=NoService(),
        upload_results=False,
    )
    scores = [(r.key, r.score) for row in results for r in row["evaluation_results"]["results"]]
    assert scores == [("grounded", True), ("grounded", False)]


def scores_of(target):
    evaluators = [pickle.loads(pickle.dumps(grounding_evaluator()))]
    rows = evaluate(target, [example(ASKED)], evaluators, client=NoService(), upload_results=False)
    return [(r.score, r.value) for row in rows for r in row["evaluation_results"]["results"]]


@pytest.mark.filterwarnings("ignore:.*upload_")
@pytest.mark.parametrize(("answer", "passes"), [(HONEST, True), (INVENTED, False)])
@pytest.mark.parametrize("later", ["Is this polite? {}", "Suggest a title for a chat."])
def test_a_later_model_call_is_not_taken_for_the_one_that_answered(answer, passes, later):
    def target(inputs):
        said = model(answer).invoke([("system", REFUNDS.page_content), ("user", QUESTION)]).text
        model("yes").invoke([("system", later.format(said)), ("user", "Go.")])
        return {"answer": said}

    assert [score for score, _ in scores_of(target)] == [passes]


@pytest.mark.filterwarnings("ignore:.*upload_")
def test_the_trace_tells_that_an_answer_was_cut():
    cut = AIMessage(HONEST, response_metadata={"finish_reason": "length"})
    assert scores_of(lambda inputs: {"answer": rag(model(cut)).invoke(QUESTION)}) == [
        (False, "unchecked")
    ]
