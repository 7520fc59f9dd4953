"""`reviewer=` through each entry point."""

import pytest
from langchain.agents import create_agent
from langchain_core.documents import Document

from grounding_core.review import FamilyError
from grounding_lc import (
    FabricationError,
    GroundedOutputParser,
    GroundingCallbackHandler,
    GroundingMiddleware,
    Reviewer,
    grounding_evaluator,
    guard,
)
from tests.langchain_adapter.kit import QUESTION, Shelf, calls, collect, model, rag, texts

SOURCE = "The supplier pays the customer for the return postage."
ANSWER = "The customer pays the supplier for the return postage."
FINDING = {
    "quote": ANSWER,
    "source_quote": SOURCE,
    "explanation": "Roles swapped.",
    "kind": "contradicted",
}
SHELF = Shelf(documents=[Document(SOURCE)])


def reviewer(name="claude-sonnet-4-5"):
    reply = calls("report_findings", findings=[FINDING])
    return Reviewer(model(reply, model_name=name, answers_as=name), sample=1.0)


def test_the_handler_reviews_once_and_takes_no_review_for_an_answer(run):
    handler = GroundingCallbackHandler(reviewer=reviewer())
    assert run(rag(model(ANSWER), retriever=SHELF), callbacks=[handler]) == ANSWER
    (report,) = handler.reports
    assert "review" in [claim.stage for claim in report.blocking]


def test_the_parser_raises_on_a_reviewers_finding(run):
    with pytest.raises(FabricationError, match="A reviewer finds"):
        run(rag(model(ANSWER), GroundedOutputParser(reviewer=reviewer()), retriever=SHELF))


def test_guard_retries_on_a_finding_and_an_outer_handler_ignores_the_review(run):
    handler = GroundingCallbackHandler()
    chain = guard(rag(model(ANSWER, SOURCE), retriever=SHELF), on_fail="retry", reviewer=reviewer())
    assert run(chain, callbacks=[handler]) == SOURCE
    (report,) = handler.reports
    assert (texts(report), report.run.model) == ([SOURCE], "gpt-4o-2024-08-06")


async def test_the_middleware_reviews_without_streaming_the_review():
    reports = []
    middleware = GroundingMiddleware(reviewer=reviewer(), on_report=reports.append)
    agent = create_agent(model(ANSWER), system_prompt=SOURCE, middleware=[middleware])
    chunks = await collect(agent.astream({"messages": [QUESTION]}, stream_mode="messages"))
    assert "".join(message.text for message, _ in chunks) == ANSWER
    assert not any(message.tool_calls for message, _ in chunks)
    assert "review" in [claim.stage for claim in reports[0].blocking]


def test_the_evaluator_reviews_where_it_is_told_the_drafters_family():
    reply = calls("report_findings", findings=[FINDING])
    second = Reviewer(
        model(reply, model_name="claude-sonnet-4-5", answers_as="claude-sonnet-4-5"),
        sample=1.0,
        drafter_family="openai",
    )
    result = grounding_evaluator(reviewer=second)(
        {"question": QUESTION}, {"answer": ANSWER, "context": SOURCE}
    )
    assert "A reviewer finds" in result["comment"]


def test_a_reviewer_of_the_same_family_is_an_early_error():
    llm = model(ANSWER)
    with pytest.raises(FamilyError):
        guard(rag(llm), reviewer=reviewer("gpt-4o-mini"))
    agent = create_agent(llm, middleware=[GroundingMiddleware(reviewer=reviewer("gpt-4o-mini"))])
    with pytest.raises(FamilyError):
        agent.invoke({"messages": [QUESTION]})
    assert llm.prompts == []


def test_the_handler_keeps_the_rules_report_when_the_family_is_the_same(run):
    published = []
    handler = GroundingCallbackHandler(reviewer=reviewer("gpt-4o-mini"), on_report=published.append)
    assert run(rag(model(SOURCE), retriever=SHELF), callbacks=[handler]) == SOURCE
    assert [report.review.failure for report in handler.reports] == ["not_independent"]
    assert published == handler.reports
