"""`reviewer=` through each way in."""

import json

import pytest
from llama_index.core.agent.workflow import FunctionAgent

from grounding_core.review import FamilyError
from grounding_li import (
    FabricationError,
    GroundedOutputParser,
    GroundingCallbackHandler,
    GroundingEvaluator,
    Reviewer,
    guard,
)
from tests.llamaindex_adapter.fakes import MODES, ask, engine_for, model, query_engine

SOURCE = "The museum lends wheelchairs to its visitors."
WRONG = "The museum sells wheelchairs to its visitors."


def judge(prompt):
    finding = {"quote": WRONG, "source_quote": SOURCE, "explanation": "It lends them."}
    found = [{**finding, "kind": "contradicted"}] if WRONG in prompt else []
    return json.dumps({"findings": found})


def reviewer(name="claude-sonnet-4-5"):
    return Reviewer(model(judge, name=name))


def stages(report):
    return [claim.stage for claim in report.blocking]


@pytest.mark.parametrize("mode", MODES)
async def test_handler(mode):
    with GroundingCallbackHandler(reviewer=reviewer()) as handler:
        await ask(engine_for("query", mode, model(WRONG), [SOURCE]), mode)
        await handler.drain()
    [report] = handler.reports
    assert (stages(report), report.run.model) == (["review"], "gpt-4o")


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("kind", ["query", "context"])
async def test_guard_retries_on_a_finding_and_the_review_is_no_run(handler, kind, mode):
    engine = engine_for(kind, mode, model(WRONG, SOURCE), [SOURCE])
    response, text = await ask(guard(engine, on_fail="retry", reviewer=reviewer()), mode)
    assert text == SOURCE
    assert response.metadata["grounding"].review.failure is None
    assert [(report.answer, report.run.model) for report in handler.reports] == [(SOURCE, "gpt-4o")]


async def test_agent():
    agent = FunctionAgent(llm=model(WRONG), system_prompt=SOURCE)
    result = await guard(agent, reviewer=reviewer()).run("Wheelchairs?")
    assert stages(result["grounding"]) == ["review"]


def test_parser():
    llm = model(WRONG, output_parser=GroundedOutputParser(reviewer=reviewer()))
    with pytest.raises(FabricationError) as raised:
        query_engine(llm, [SOURCE]).query("Wheelchairs?")
    assert stages(raised.value.report) == ["review"]


def test_evaluator_must_be_told_who_answered():
    told = Reviewer(model(judge, name="claude-sonnet-4-5"), drafter_family="gpt")
    result = GroundingEvaluator(reviewer=told).evaluate("Wheelchairs?", WRONG, [SOURCE])
    assert stages(result.report) == ["review"]
    result = GroundingEvaluator(reviewer=reviewer()).evaluate("Wheelchairs?", SOURCE, [SOURCE])
    assert (result.invalid_result, result.passing) == (True, False)
    assert "drafter_family" in result.invalid_reason


@pytest.mark.parametrize("kind", ["query", "context", "condense_question"])
def test_a_guard_refuses_the_same_family_at_construction(kind):
    with pytest.raises(FamilyError):
        guard(engine_for(kind, "sync", model(WRONG)), reviewer=reviewer("gpt-4o-mini"))


def test_a_handler_keeps_the_rules_report_when_the_family_is_the_same():
    seen = []
    with GroundingCallbackHandler(reviewer=reviewer("gpt-4o-mini"), on_report=seen.append) as on:
        assert str(query_engine(model(WRONG), [SOURCE]).query("Wheelchairs?")) == WRONG
    assert seen == on.reports
    assert on.last.review.failure == "not_independent"
