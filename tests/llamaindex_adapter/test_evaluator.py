import pickle

import pytest
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.base.response.schema import Response
from llama_index.core.evaluation import BatchEvalRunner
from llama_index.core.schema import TextNode

from grounding_core import Workspace
from grounding_li import GroundingEvaluator, guard
from tests.llamaindex_adapter.fakes import (
    FAKE,
    HONEST,
    INVENTED,
    POLICY,
    QUESTION,
    blocked,
    chat_engine,
    model,
    query_engine,
)


def test_it_runs_in_a_batch_without_an_llm():
    engine = query_engine(model(lambda prompt: INVENTED if "invent" in prompt else HONEST))
    runner = BatchEvalRunner({"faithfulness": GroundingEvaluator()})
    honest, invented = runner.evaluate_queries(engine, [QUESTION, "invent"])["faithfulness"]
    assert (honest.passing, honest.score, honest.contexts) == (True, 1.0, [POLICY])
    assert (invented.passing, invented.score, invented.invalid_result) == (False, 0.0, False)
    assert FAKE in invented.feedback
    assert blocked(invented.report) == [FAKE]


def test_bad_rows_are_invalid_and_do_not_abort_the_batch():
    results = BatchEvalRunner({"grounding": GroundingEvaluator()}).evaluate_response_strs(
        queries=[QUESTION] * 4,
        response_strs=[None, HONEST, HONEST, HONEST],
        contexts_list=[[POLICY], None, [object()], [POLICY]],
    )["grounding"]
    reasons = ["incomplete_answer", "no_evidence_captured", "error", None]
    assert [result.report.failure for result in results] == reasons
    assert [result.invalid_result for result in results] == [True, True, True, False]
    assert [result.passing for result in results] == [False, False, False, True]


def test_no_contexts_means_that_nothing_was_found():
    assert not GroundingEvaluator().evaluate(QUESTION, HONEST, []).passing
    response = query_engine(model(HONEST), []).query(QUESTION)
    result = GroundingEvaluator().evaluate_response(QUESTION, response)
    assert (result.passing, result.report.reason) == (True, "nothing_to_check")


def test_the_metadata_that_the_model_saw_counts():
    node = TextNode(text=POLICY, metadata={"link": FAKE})
    response = query_engine(model(INVENTED), [node]).query(QUESTION)
    assert GroundingEvaluator().evaluate_response(QUESTION, response).passing


async def test_streams_are_read():
    engine = query_engine(model(INVENTED), streaming=True)
    responses = [
        engine.query(QUESTION),
        await engine.aquery(QUESTION),
        guard(engine, on_fail="raise").query(QUESTION),
        guard(engine, on_fail="annotate").query(QUESTION),
        chat_engine("context", model(INVENTED)).stream_chat(QUESTION),
        await chat_engine("context", model(INVENTED)).astream_chat(QUESTION),
    ]
    for response in responses:
        result = await GroundingEvaluator().aevaluate_response(QUESTION, response)
        assert (result.response, blocked(result.report)) == (INVENTED, [FAKE])


@pytest.mark.parametrize("tokens_read", [1, 99])
@pytest.mark.parametrize("is_async", [False, True])
async def test_a_stream_that_was_already_read_is_no_pass(is_async, tokens_read):
    engine = query_engine(model(INVENTED), streaming=True)
    response = await engine.aquery(QUESTION) if is_async else engine.query(QUESTION)
    for _ in range(tokens_read):
        await anext(response.response_gen, None) if is_async else next(response.response_gen, None)
    result = await GroundingEvaluator().aevaluate_response(QUESTION, response)
    assert (result.invalid_result, result.report.reason) == (True, "incomplete_answer")


@pytest.mark.parametrize("response", [None, Response(None), HONEST])
def test_a_response_without_text_or_nodes_is_invalid(response):
    result = GroundingEvaluator().evaluate_response(QUESTION, response)
    assert (result.invalid_result, result.passing) == (True, False)


async def test_a_response_that_does_not_show_its_evidence_is_invalid():
    chatted = await chat_engine("simple", model(HONEST)).achat(QUESTION)
    acted = await FunctionAgent(llm=model(HONEST), tools=[]).run(QUESTION)

    for response in (chatted, acted):
        report = (await GroundingEvaluator().aevaluate_response(QUESTION, response)).report
        assert (report.answer, report.reason) == (HONEST, "no_evidence_captured")


def test_it_pickles(tmp_path):
    evaluator = pickle.loads(pickle.dumps(GroundingEvaluator(workspace=Workspace(tmp_path))))
    assert blocked(evaluator.evaluate(QUESTION, INVENTED, [POLICY]).report) == [FAKE]
